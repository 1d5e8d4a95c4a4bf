#include "report/places.h"

struct places {
    const char **by_name; /* null for a name that is no job's partition */
    struct arena texts;
};

static void *word_places(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct places *places = xcalloc(1, sizeof(*places));
    places->by_name = xcalloc(names_limit(&data->names), sizeof(*places->by_name));
    places->by_name[0] = "the cluster";
    for (size_t i = 0; i < data->count; i++) {
        name_id id = data->jobs[i].partition;
        const char *name = dataset_name(data, id);
        if (!places->by_name[id])
            places->by_name[id] = name[strspn(name, "0123456789")]
                                      ? name
                                      : arena_format(&places->texts, "partition %s", name);
    }
    return places;
}

static void free_places(void *result)
{
    struct places *places = result;
    free(places->by_name);
    arena_release(&places->texts);
    free(places);
}

const char *place_of(const struct dataset *data, name_id partition)
{
    static const struct derivation derivation = {word_places, free_places};
    const struct places *places = dataset_derived(data, &derivation, 0, NULL);
    return places->by_name[partition] ? places->by_name[partition] : dataset_name(data, partition);
}

const char *place_named(const struct dataset *data, const char *partition)
{
    name_id id = names_find(&data->names, span_of(partition));
    return id || !*partition ? place_of(data, id) : partition;
}
