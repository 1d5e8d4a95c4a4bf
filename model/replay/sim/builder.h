/* Turns the log's jobs into the simulator's. Private to the simulator. */
#ifndef MODEL_REPLAY_SIM_BUILDER_H
#define MODEL_REPLAY_SIM_BUILDER_H

#include "model/replay/sim/workload.h"

struct workload_builder {
    struct workload *workload;
    const struct cluster *cluster;
    const struct request_set *set;
    struct numbering lists; /* of a request and a list of partitions */
    index_array list_requests;
};

/* Gives the workload the log's requests, and no job. */
void builder_init(struct workload_builder *builder, struct workload *workload,
                  const struct cluster *cluster, const struct relations *relations);
/* The job with the log's request number `request`, and with no dependency or throttle. Its own
 * `request` is NO_INDEX if none of its partitions is simulated. */
struct sim_job builder_job(struct workload_builder *builder, uint32_t index, uint32_t request,
                           double ready, double run_s);
/* Adds the jobs that never ran and left the queue after `since`, puts all in order, and releases
 * the builder. */
void builder_finish(struct workload_builder *builder, double since);

#endif
