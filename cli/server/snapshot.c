#include "cli/server/snapshot.h"

/* A cache is full after 24 selections with models, or 16 times as many without. */
enum { MODEL_COST = 16, MOST_COST = 24 * MODEL_COST };

static struct snapshot *allocate(const struct context *context)
{
    struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));
    dataset_init(&snapshot->owned, context);
    pthread_mutex_init(&snapshot->lock, NULL);
    return snapshot;
}

static struct snapshot *new_generation(struct snapshot *owner, unsigned generation)
{
    struct snapshot *snapshot = allocate(owner->owned.context);
    snapshot->owner = snapshot_ref(owner);
    snapshot->data = owner->owned;
    snapshot->data.memo = snapshot->owned.memo;
    snapshot->load_number = owner->load_number;
    snapshot->generation = generation;
    return snapshot_ref(snapshot);
}

struct snapshot *snapshot_new(struct dataset *data, unsigned load_number)
{
    struct snapshot *owner = allocate(data->context);
    struct dataset empty = owner->owned;
    owner->owned = *data;
    owner->load_number = load_number;
    *data = empty;
    return new_generation(owner, 0);
}

struct snapshot *snapshot_next_generation(const struct snapshot *snapshot)
{
    return new_generation(snapshot->owner, snapshot->generation + 1);
}

struct snapshot *snapshot_ref(struct snapshot *snapshot)
{
    atomic_fetch_add(&snapshot->references, 1);
    return snapshot;
}

void snapshot_unref(struct snapshot *snapshot)
{
    if (atomic_fetch_sub(&snapshot->references, 1) > 1)
        return;
    dataset_release(&snapshot->owned);
    if (snapshot->owner)
        snapshot_unref(snapshot->owner);
    numbering_release(&snapshot->selections);
    pthread_mutex_destroy(&snapshot->lock);
    free(snapshot);
}

void snapshot_count_query(struct snapshot *snapshot, const struct selection *selection,
                          bool may_fit_models)
{
    uint64_t key = key_mix(selection_key(selection), may_fit_models);
    pthread_mutex_lock(&snapshot->lock);
    uint32_t next_number = snapshot->selections.count;
    if (numbering_add(&snapshot->selections, key) == next_number)
        snapshot->cache_cost += may_fit_models ? MODEL_COST : 1;
    pthread_mutex_unlock(&snapshot->lock);
}

bool snapshot_cache_is_full(const struct snapshot *snapshot)
{
    return snapshot->cache_cost >= MOST_COST;
}
