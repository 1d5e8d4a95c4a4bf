/* The log replayed under the rules that it had, and how near that comes to what was recorded. */
#ifndef MODEL_REPLAY_REPLAY_H
#define MODEL_REPLAY_REPLAY_H

#include "model/replay/simulate.h"

#define REPLAY_BLOCK_S (2 * WEEK_S)

/* What a replay reads. */
#define REPLAY_FIELDS                                                                              \
    (HAS(ID) | HAS(USER) | HAS(ACCOUNT) | HAS(QOS) | HAS(PRIORITY) | HAS(TIMELIMIT) | HAS(NODES) | \
     HAS(NODES_REQ) | HAS(CPUS) | HAS(CPUS_REQ) | HAS(GPUS) | HAS(GPUS_REQ) | HAS(GPU_TYPE) |      \
     HAS(MEM) | HAS(MEM_REQ) | HAS(NODE_LIST) | HAS(RESERVATION) | HAS(CONSTRAINTS))

struct replay {
    struct error error; /* why there is none, if `failed` */
    bool failed;
    bool calibrated;
    bool partial; /* only the latest jobs */
    struct plan plan;
    struct result result;
    float *waits_s;    /* by job, counted as its recorded wait is; missing if it was not replayed */
    size_t replayed;   /* how many have one */
    double later_from; /* when the later half begins, which nothing was fitted to */
    const char *order; /* of the queue, in words */
    double lowered_s;  /* CPU-seconds taken off days of low capacity */
    double empty_share; /* of the recorded waiting, the part during which nothing ran */
    bool blind;         /* that is so much that no replay can be trusted */
};

/* The replay of at most about `most_jobs` of the latest jobs; it lasts as long as the dataset. */
const struct replay *replay_of(const struct dataset *data, double most_jobs, struct error *error);

/* What is added to a task's wait in the queue: its hold, where waits count from submission. */
double replay_held_s(const struct dataset *data, const struct job *job);

struct fidelity {
    double jobs;                   /* of the later half */
    double recorded_s, replayed_s; /* their mean waits */
    double error; /* the sum over 14-day blocks of |replayed - recorded|, over all that recorded */
    double whole_error; /* the same over both halves; the verdict goes by the greater */
    bool trusted;
    const char *verdict;
};

/* Over the selection's jobs in the later half; over all of them if it has few there. */
struct fidelity replay_fidelity(const struct replay *replay, const struct selection *selection);

#endif
