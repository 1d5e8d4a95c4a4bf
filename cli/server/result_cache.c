#include "cli/server/result_cache.h"

enum { MOST_RESULTS = 32, SPARE_BYTES = 64 << 20 };

void result_cache_init(struct result_cache *cache, struct dataset *data)
{
    *cache = (struct result_cache){.snapshot = snapshot_new(data, 1)};
    pthread_mutex_init(&cache->lock, NULL);
}

void result_cache_release(struct result_cache *cache)
{
    EACH (result, cache->results)
        result_free(*result);
    free(cache->results.items);
    snapshot_unref(cache->snapshot);
    pthread_mutex_destroy(&cache->lock);
}

/* Frees the results that are not in use and are out of date, or over the limits on count and bytes.
 * There is always room for a table of every job. Results of the previous generation stay, or a slow
 * table could be computed a second time for its own chart. */
static void evict(struct result_cache *cache)
{
    const struct snapshot *current = cache->snapshot;
    size_t room = SPARE_BYTES + 2 * current->data.count * sizeof(struct job), bytes = 0, kept = 0;
    for (size_t i = 0; i < cache->results.count; i++)
        bytes += cache->results.items[i]->bytes;
    for (size_t i = 0; i < cache->results.count; i++) {
        struct table_result *result = cache->results.items[i];
        size_t later = cache->results.count - i - 1;
        bool stale = result->snapshot->load_number != current->load_number ||
                     result->snapshot->generation + 1 < current->generation;
        if (result->readers || !(stale || !result->computed || kept + later >= MOST_RESULTS ||
                                 (later && bytes > room))) {
            cache->results.items[kept++] = result;
            continue;
        }
        bytes -= result->bytes;
        result_free(result);
    }
    cache->results.count = kept;
}

static void set_snapshot(struct result_cache *cache, struct snapshot *snapshot)
{
    snapshot_unref(cache->snapshot);
    cache->snapshot = snapshot;
    evict(cache);
}

void result_cache_reloaded(struct result_cache *cache, struct dataset *data,
                           const struct error *failure)
{
    pthread_mutex_lock(&cache->lock);
    cache->reload_error = failure ? *failure : (struct error){.message = ""};
    if (!failure)
        set_snapshot(cache, snapshot_new(data, cache->snapshot->load_number + 1));
    pthread_mutex_unlock(&cache->lock);
}

static struct snapshot *current_snapshot(struct result_cache *cache)
{
    if (snapshot_cache_is_full(cache->snapshot))
        set_snapshot(cache, snapshot_next_generation(cache->snapshot));
    return cache->snapshot;
}

struct snapshot *result_cache_snapshot(struct result_cache *cache, struct error *reload_error)
{
    pthread_mutex_lock(&cache->lock);
    struct snapshot *snapshot = snapshot_ref(current_snapshot(cache));
    if (reload_error)
        *reload_error = cache->reload_error;
    pthread_mutex_unlock(&cache->lock);
    return snapshot;
}

/* Takes the matching result out of the list and returns it; or null. */
static struct table_result *remove_matching(struct result_cache *cache,
                                            const struct analysis *analysis,
                                            const struct request *request)
{
    for (size_t i = 0; i < cache->results.count; i++) {
        struct table_result **place = &cache->results.items[i], *result = *place;
        if (result->snapshot->load_number == cache->snapshot->load_number &&
            result_matches(result, analysis, request)) {
            memmove(place, place + 1, (--cache->results.count - i) * sizeof(*place));
            return result;
        }
    }
    return NULL;
}

struct table_result *result_cache_check_out(struct result_cache *cache,
                                            const struct analysis *analysis,
                                            const struct request *request)
{
    pthread_mutex_lock(&cache->lock);
    struct table_result *result = remove_matching(cache, analysis, request);
    if (!result)
        result = result_new(current_snapshot(cache), analysis, request);
    result->readers++;
    PUSH(cache->results, result);
    pthread_mutex_unlock(&cache->lock);
    return result;
}

void result_cache_check_in(struct result_cache *cache, struct table_result *result)
{
    pthread_mutex_lock(&cache->lock);
    result->readers--;
    result->bytes = result->computed ? result_bytes(result) : 0;
    evict(cache);
    pthread_mutex_unlock(&cache->lock);
}
