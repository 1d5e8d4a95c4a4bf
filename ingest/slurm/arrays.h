/* The id that sacct prints for several tasks of an array at once, such as 12_[1-19:3,25%4]. */
#ifndef INGEST_SLURM_ARRAYS_H
#define INGEST_SLURM_ARRAYS_H

#include "base/text/span.h"
#include "base/util/memory.h"

struct array_tasks {
    double count, last; /* missing for any other kind of id, and for a truncated list */
    bool has;           /* whether `task` is among them */
};

/* `task` may be missing. */
struct array_tasks array_tasks_of(struct span id, double task);
/* Fills an empty array with the first `most` of them. It stays empty where they are unknown. */
void array_list_tasks(struct span id, size_t most, index_array *tasks);
/* How many tasks may run at once: the 5 of 12_[1-9%5] or of --array=1-9%5; else missing. */
double array_throttle_of(struct span list);

#endif
