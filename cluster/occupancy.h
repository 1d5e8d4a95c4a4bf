/* The state of the machine, rebuilt from the log and moved forward through time: what is in use on
 * each node, in each partition and by each user. */
#ifndef CLUSTER_OCCUPANCY_H
#define CLUSTER_OCCUPANCY_H

#include "cluster/machine.h"

enum resource { RESOURCE_CPUS, RESOURCE_GPUS, RESOURCE_MEM, RESOURCE_JOBS, RESOURCE_COUNT };

struct amounts {
    double of[RESOURCE_COUNT];
};

/* What a job holds; 0 where the log does not say. */
struct amounts job_amounts(const struct job *job);

/* Totals that are kept for sets of jobs. */
enum ledger { LEDGER_CLUSTER, LEDGER_PARTITION, LEDGER_USER, LEDGER_COUNT };

struct occupancy {
    const struct dataset *data;
    const struct machine *machine;
    double now;
    struct amounts *on_node;
    struct numbering accounts; /* of ledger keys */
    ARRAY(struct amounts) tallies;
    struct numbering weeks; /* of tally and week */
    ARRAY(struct amounts) peaks;
    uint32_t (*tallies_of_job)[LEDGER_COUNT];
    uint32_t *by_start, *by_stop; /* the placed jobs */
    size_t placed, started, stopped;
};

void occupancy_init(struct occupancy *occupancy, const struct dataset *data);
void occupancy_release(struct occupancy *occupancy);
/* Applies every start and stop up to and including `time`, which must not go back. */
void occupancy_advance(struct occupancy *occupancy, double time);

/* What is held in the job's cluster, in its partition, or by its user within that partition. */
struct amounts occupancy_held(const struct occupancy *occupancy, size_t job, enum ledger ledger);
/* The most of that in the present week and `weeks_around` on each side of it. */
struct amounts occupancy_peak(const struct occupancy *occupancy, size_t job, enum ledger ledger,
                              int weeks_around);

#endif
