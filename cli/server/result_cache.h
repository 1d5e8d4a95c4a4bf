/* The state that the server's threads share: the current snapshot of the dataset, and the most
 * recently used results. Safe from any thread. Its lock is not held while a table is computed. */
#ifndef CLI_SERVER_RESULT_CACHE_H
#define CLI_SERVER_RESULT_CACHE_H

#include "cli/server/result.h"

struct result_cache {
    pthread_mutex_t lock; /* guards the rest, and each result's `readers` and `bytes` */
    struct snapshot *snapshot;
    ARRAY(struct table_result *) results; /* the least recently used first */
    struct error reload_error; /* why the last reload failed; its message is empty if none did */
};

/* Takes over the contents of `data`. */
void result_cache_init(struct result_cache *cache, struct dataset *data);
void result_cache_release(struct result_cache *cache);
/* Records how a reload ended. If `failure` is null it takes over the contents of `data`, and
 * otherwise it keeps the old snapshot. Results that are in use stay valid. */
void result_cache_reloaded(struct result_cache *cache, struct dataset *data,
                           const struct error *failure);

/* The current snapshot, for the caller to unref. `reload_error`, unless null, gets a copy. */
struct snapshot *result_cache_snapshot(struct result_cache *cache, struct error *reload_error);
/* The result of an analysis, which may not be computed yet, for the caller to check in. */
struct table_result *result_cache_check_out(struct result_cache *cache,
                                            const struct analysis *analysis,
                                            const struct request *request);
void result_cache_check_in(struct result_cache *cache, struct table_result *result);

#endif
