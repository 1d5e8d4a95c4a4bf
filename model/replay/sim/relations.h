/* How the log's jobs are related: by requeues, dependencies and array throttles. Private to the
 * simulator. */
#ifndef MODEL_REPLAY_SIM_RELATIONS_H
#define MODEL_REPLAY_SIM_RELATIONS_H

#include "model/replay/sim/workload.h"

struct job_relations {
    struct relations shared;
    /* By job of the dataset. */
    bool *is_later_attempt;
    double *ready; /* as in struct sim_job */
    uint32_t *dependency, *throttle;
};

/* A job that a dependency waits for. */
struct dependency_edge {
    uint32_t job, dependency;
};

typedef ARRAY(struct dependency_edge) dependency_edges;

/* Fills in `first_awaited` and `awaited`, for a dataset of so many jobs. */
void relations_index_edges(struct relations *shared, const dependency_edges *edges, size_t jobs);

struct id_link {
    uint32_t job, next;
};

/* Lists of the jobs with each id, or each array's id; the latest first. Zero it to start. */
struct id_index {
    struct numbering ids;
    ARRAY(struct id_link) links;
    index_array first_link;
};

void id_index_add(struct id_index *index, const struct job *job, uint32_t number);
/* Appends those that the job's dependency names, as in afterok:12:13_4,afterany:14. */
void id_index_find(const struct id_index *index, const struct job *job, index_array *found);
void id_index_release(struct id_index *index);

/* So many indices, all NO_INDEX, for the caller to free. */
uint32_t *no_indices(size_t count);

/* It lasts as long as the dataset. Textbook policies have no relations. */
const struct job_relations *relations_of(const struct cluster *cluster);

#endif
