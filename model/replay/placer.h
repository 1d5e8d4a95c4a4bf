/* Where jobs go: on nodes, or in pools. The simulator decides only their order. */
#ifndef MODEL_REPLAY_PLACER_H
#define MODEL_REPLAY_PLACER_H

#include "model/replay/simulate.h"

/* A job that wants to start now. */
struct claim {
    uint32_t task, shape;
    double now, run_s, limit_s;
};

struct placer {
    void *(*open)(const struct plan *plan, const struct trial *trial, struct result *result);
    void (*close)(void *state);
    /* A closure begins (1) or ends (-1). */
    void (*change)(void *state, const struct closure *closure, int sign);
    /* Forgets the places kept so far. */
    void (*begin_pass)(void *state);
    /* Whether anything at all could start in the queue. */
    bool (*has_any)(void *state, uint32_t queue);
    /* Whether enough is free, whatever is kept for others. */
    bool (*has_room)(void *state, const struct claim *claim);
    /* Keeps the earliest place for a job that cannot start. */
    void (*keep)(void *state, const struct claim *claim);
    /* Starts a job that has room, unless that would delay a kept place: then NO_INDEX. Otherwise
     * a handle, and in `delay_s` how long its nodes take to boot. */
    uint32_t (*take)(void *state, const struct claim *claim, double *delay_s);
    void (*give_back)(void *state, uint32_t handle, double now);
};

extern const struct placer pool_placer, node_placer;

static inline double expected_end(const struct policy *policy, double end)
{
    return policy->resolution_s > 0 ? ceil(end / policy->resolution_s) * policy->resolution_s : end;
}

#endif
