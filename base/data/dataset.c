#include "base/data/dataset.h"

#include "base/util/keyed_hash.h"
#include "base/util/numbering.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

struct memo_entry {
    const struct derivation *derivation;
    uint64_t key;
    pthread_mutex_t computing;
    void *_Atomic result; /* null until computed */
    struct memo_entry *next;
};

struct memo {
    pthread_mutex_t listing; /* for adding to the list; reading it takes no lock */
    struct memo_entry *_Atomic entries;
};

void dataset_init(struct dataset *data, const struct context *context)
{
    *data = (struct dataset){.context = context, .memo = xcalloc(1, sizeof(struct memo))};
    data->first = data->last = data->complete_from = data->complete_to = MISSING;
    pthread_mutex_init(&data->memo->listing, NULL);
}

void dataset_release(struct dataset *data)
{
    for (struct memo_entry *entry = data->memo->entries, *next; entry; entry = next) {
        next = entry->next;
        if (entry->result)
            entry->derivation->free(entry->result);
        pthread_mutex_destroy(&entry->computing);
        free(entry);
    }
    pthread_mutex_destroy(&data->memo->listing);
    free(data->memo);
    free(data->jobs);
    names_release(&data->names);
    names_release(&data->sibling_clusters);
    site_release(&data->site);
    provenance_release(&data->provenance);
    arena_release(&data->texts);
}

const char *dataset_alias(const struct dataset *data, enum field field, const char *name,
                          struct words *room)
{
    static const char *const kinds[FIELD_COUNT] = {[FIELD_USER] = "user",
                                                   [FIELD_ACCOUNT] = "account",
                                                   [FIELD_NAME] = "job",
                                                   [FIELD_RESERVATION] = "reservation"};
    if (!data->anonymous || !kinds[field] || !*name)
        return name;
    /* Each kind has its own key, so that a user and an account of one name cannot be linked. */
    const uint64_t key[] = {data->pseudonym_key[0] ^ span_hash(span_of(kinds[field])),
                            data->pseudonym_key[1]};
    snprintf(room->text, sizeof(room->text), "%s-%012llx", kinds[field],
             (unsigned long long)(keyed_hash(key, span_of(name)) >> 16));
    return room->text;
}

void dataset_alias_list(const struct dataset *data, enum field field, const char *list,
                        struct strbuf *out)
{
    for (struct span rest = span_of(list); rest.length;) {
        struct span real = span_trim(span_take(&rest, ','));
        struct words room;
        char *terminated = xformat("%.*s", (int)real.length, real.at);
        strbuf_addf(out, "%s%s", dataset_alias(data, field, terminated, &room),
                    rest.length ? "," : "");
        free(terminated);
    }
}

bool dataset_name_listed(const struct dataset *data, enum field field, name_id id, const char *list)
{
    struct strbuf aliases = {0};
    if (data->anonymous)
        dataset_alias_list(data, field, list, &aliases);
    bool found = patterns_match(list, dataset_name(data, id)) ||
                 patterns_match(strbuf_text(&aliases), dataset_name(data, id));
    strbuf_release(&aliases);
    return found;
}

static struct memo_entry *find_entry(const struct memo *memo, const struct derivation *derivation,
                                     uint64_t key)
{
    struct memo_entry *entry = memo->entries;
    while (entry && (entry->derivation != derivation || entry->key != key))
        entry = entry->next;
    return entry;
}

static struct memo_entry *entry_for(struct memo *memo, const struct derivation *derivation,
                                    uint64_t key)
{
    pthread_mutex_lock(&memo->listing);
    struct memo_entry *entry = find_entry(memo, derivation, key);
    if (!entry) {
        entry = xmalloc(1, sizeof(*entry));
        *entry = (struct memo_entry){.derivation = derivation, .key = key, .next = memo->entries};
        pthread_mutex_init(&entry->computing, NULL);
        memo->entries = entry;
    }
    pthread_mutex_unlock(&memo->listing);
    return entry;
}

const void *dataset_derived(const struct dataset *data, const struct derivation *derivation,
                            uint64_t key, const void *argument)
{
    struct memo_entry *entry = find_entry(data->memo, derivation, key);
    if (entry && entry->result)
        return entry->result;
    entry = entry_for(data->memo, derivation, key);
    pthread_mutex_lock(&entry->computing);
    if (!entry->result)
        entry->result = derivation->compute(data, argument);
    const void *result = entry->result;
    pthread_mutex_unlock(&entry->computing);
    return result;
}

uint64_t selection_key(const struct selection *selection)
{
    struct span indices = {(const char *)selection->jobs, selection->count * sizeof(uint32_t)};
    return key_mix(key_mix(span_hash(indices), selection->from), selection->to);
}

bool *selection_mask(const struct selection *selection)
{
    bool *mask = xcalloc(selection->data->count, sizeof(*mask));
    for (size_t i = 0; i < selection->count; i++)
        mask[selection->jobs[i]] = true;
    return mask;
}
