/* The scheduler, event by event. */
#ifndef MODEL_REPLAY_SIMULATE_H
#define MODEL_REPLAY_SIMULATE_H

#include "model/replay/plan.h"

/* What one task held of one host or pool. */
struct holding {
    uint32_t task, unit;
    double from, to;
    double cpus, gpus, mem_bytes;
};

/* Zero it for the whole plan, as it is. */
struct trial {
    size_t first, count;  /* the tasks to run; a count of 0 is all */
    uint64_t jitter_seed; /* unless 0, each job's run time moves by up to 1%, or a second */
    void (*watch)(void *context, const struct holding *holding);
    void *context;
};

struct result {
    float *waits_s; /* by task, from the trial's first; missing for one that cannot run */
    /* Within the plan's period: */
    double *busy_s;       /* CPU-seconds by host, or by pool */
    double *queue_busy_s; /* CPU-seconds by queue */
    double *down_s;       /* seconds out of service, by host */
    double *off_s;        /* and powered down while in service */
};

void simulate(const struct plan *plan, struct trial trial, struct result *result);
void result_release(struct result *result);

#endif
