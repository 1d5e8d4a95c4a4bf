/* The dataset as it was loaded at one time, shared by the server's threads and freed when the last
 * of them lets go. A reload makes a new snapshot, while requests in progress finish on the old one.
 *
 * A dataset caches all that is derived from it, such as a model for each selection, and never
 * evicts. To bound that memory, the server replaces a snapshot whose cache is full by the next
 * generation, which has the same jobs and an empty cache. */
#ifndef CLI_SERVER_SNAPSHOT_H
#define CLI_SERVER_SNAPSHOT_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

#include <pthread.h>
#include <stdatomic.h>

struct snapshot {
    struct dataset data;  /* to run queries on */
    unsigned load_number; /* 1 for the sources as first read, and one more for each reload */
    unsigned generation;  /* how many snapshots of this load came before it */

    atomic_size_t references;
    struct snapshot *owner; /* keeps the jobs alive for all generations; null in the owner itself */
    struct dataset owned;   /* what is freed with it: the owner's jobs, or a generation's cache */
    pthread_mutex_t lock;   /* guards `selections` */
    struct numbering selections; /* those that have been queried */
    atomic_size_t cache_cost;    /* their total cost; see snapshot_count_query */
};

/* Each of these three returns a reference, for snapshot_unref. The first takes over the contents of
 * `data`, and leaves it empty. */
struct snapshot *snapshot_new(struct dataset *data, unsigned load_number);
struct snapshot *snapshot_next_generation(const struct snapshot *snapshot);
struct snapshot *snapshot_ref(struct snapshot *snapshot);
void snapshot_unref(struct snapshot *snapshot);

/* Counts a query on this selection towards the cache's limit, unless it was counted before. */
void snapshot_count_query(struct snapshot *snapshot, const struct selection *selection,
                          bool may_fit_models);
bool snapshot_cache_is_full(const struct snapshot *snapshot);

#endif
