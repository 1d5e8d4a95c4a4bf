#include "cli/server/edition.h"

#include <stdatomic.h>

/* An edition lasts for 24 selections with models, or 16 times as many without. */
enum { HEAVY_WEAR = 16, MOST_WEAR = 24 * HEAVY_WEAR };

struct shared_log {
    struct dataset data;
    atomic_size_t editions;
};

static struct edition *edition_over(struct shared_log *log, unsigned load, unsigned renewal)
{
    struct edition *edition = xmalloc(1, sizeof(*edition));
    *edition = (struct edition){
        .data = log->data, .load = load, .renewal = renewal, .log = log, .references = 1};
    dataset_init(&edition->memo_holder, log->data.context);
    edition->data.memo = edition->memo_holder.memo;
    pthread_mutex_init(&edition->lock, NULL);
    atomic_fetch_add(&log->editions, 1);
    return edition;
}

struct edition *edition_new(struct dataset *data, unsigned load)
{
    struct shared_log *log = xmalloc(1, sizeof(*log));
    log->data = *data;
    atomic_init(&log->editions, 0);
    dataset_init(data, data->context);
    return edition_over(log, load, 0);
}

struct edition *edition_renew(const struct edition *worn)
{
    return edition_over(worn->log, worn->load, worn->renewal + 1);
}

struct edition *edition_hold(struct edition *edition)
{
    pthread_mutex_lock(&edition->lock);
    edition->references++;
    pthread_mutex_unlock(&edition->lock);
    return edition;
}

void edition_drop(struct edition *edition)
{
    pthread_mutex_lock(&edition->lock);
    size_t left = --edition->references;
    pthread_mutex_unlock(&edition->lock);
    if (left)
        return;
    dataset_release(&edition->memo_holder);
    if (atomic_fetch_sub(&edition->log->editions, 1) == 1) {
        dataset_release(&edition->log->data);
        free(edition->log);
    }
    numbering_release(&edition->selections);
    pthread_mutex_destroy(&edition->lock);
    free(edition);
}

void edition_use(struct edition *edition, const struct selection *selection, bool heavy)
{
    uint64_t key = key_mix(selection_key(selection), heavy);
    pthread_mutex_lock(&edition->lock);
    uint32_t before = edition->selections.count;
    if (numbering_add(&edition->selections, key) == before)
        edition->wear += heavy ? HEAVY_WEAR : 1;
    pthread_mutex_unlock(&edition->lock);
}

bool edition_is_worn(struct edition *edition)
{
    pthread_mutex_lock(&edition->lock);
    bool worn = edition->wear >= MOST_WEAR;
    pthread_mutex_unlock(&edition->lock);
    return worn;
}
