#include "features/gpu/gpu_models.h"

#include "features/energy/power.h"

/* Drivers keep a little of a card's memory, and not always the same. */
#define SAME_SIZE 1.1

/* The part of a card that a MIG profile such as a100_3g.20gb names; 1 for any other type. */
static double compute_of(const char *type)
{
    return gpu_type_is_slice(type) ? lesser(gpu_type_cards(type), 0.999) : 1;
}

/* The last size in a name such as a100_80gb, a100-40g or a100_80gb_1g.10gb. */
static double bytes_in_name(const char *type)
{
    double bytes = MISSING;
    for (struct span rest = span_of(type); rest.length;) {
        int64_t number;
        bool apart = rest.at == type || !is_letter(rest.at[-1]);
        if (!span_take_whole(&rest, &number))
            rest = span_skip(rest, 1);
        else if (apart && number > 0 && number < 1024 && (rest.at[0] | 32) == 'g' &&
                 ((rest.at[1] | 32) == 'b' || (!rest.at[1] && number > 7)))
            bytes = (double)number * BYTES_PER_GB;
    }
    return bytes;
}

static double stated_bytes(const struct dataset *data, const char *type)
{
    const setting_map *map = &dataset_settings(data)->gpu_memory;
    for (size_t i = 0; i < map->count; i++) {
        double gb;
        if (span_is_nocase(span_of(type), map->items[i].key) &&
            span_number(span_of(map->items[i].value), &gb) && gb > 0)
            return gb * BYTES_PER_GB;
    }
    return strchr(type, '+') ? MISSING : bytes_in_name(type);
}

static const char *type_of_nodes(const struct cluster *cluster, size_t job)
{
    struct index_list nodes = cluster_job_nodes(cluster, job);
    const char *type = NULL;
    for (size_t i = 0; i < nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[nodes.items[i]];
        if (node->basis[RESOURCE_GPUS] != BASIS_STATED || !node->gpu_kinds[0].type ||
            node->gpu_kinds[1].type || (type && strcmp(type, node->gpu_kinds[0].type) != 0))
            return "";
        type = node->gpu_kinds[0].type;
    }
    return type ? type : "";
}

const char *job_gpu_type(const struct dataset *data, const struct job *job)
{
    return job->gpu_type || !(job->gpus > 0) || !data->site.nodes.count
               ? dataset_name(data, job->gpu_type)
               : type_of_nodes(cluster_of(data), job_index(data, job));
}

void gpu_name_types(const struct dataset *data, struct gpu_uses *uses)
{
    for (size_t i = 0; i < data->count; i++) {
        if (!uses->slots[i])
            continue;
        struct gpu_use *use = &uses->all.items[uses->slots[i] - 1];
        use->type = job_gpu_type(data, &data->jobs[i]);
        use->slice = compute_of(use->type) < 1;
    }
}

/* What is known of one type's memory, on some nodes or on all. */
struct size {
    double stated, least, most;
    bool listed;
};

struct sizes {
    struct numbering numbers;
    ARRAY(struct size) all;
};

static uint32_t size_for(struct sizes *sizes, const struct dataset *data, const struct job *job,
                         const char *type, name_id nodes)
{
    uint64_t key = key_mix(key_mix(span_hash(span_of(type)), job->cluster), nodes);
    uint32_t number = numbering_add(&sizes->numbers, key);
    if (number >= sizes->all.count)
        PUSH(sizes->all, (struct size){stated_bytes(data, type), MISSING, MISSING, false});
    return number;
}

static double agreed(const struct size *size)
{
    return size->most <= size->least * SAME_SIZE ? size->most : MISSING;
}

void gpu_size_cards(const struct dataset *data, struct gpu_uses *uses)
{
    struct sizes sizes = {.all = {0}};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < data->count; i++) {
            const struct job *job = &data->jobs[i];
            if (!uses->slots[i])
                continue;
            struct gpu_use *use = &uses->all.items[uses->slots[i] - 1];
            uint32_t here = size_for(&sizes, data, job, use->type, job->node_list),
                     anywhere = size_for(&sizes, data, job, use->type, 0);
            struct size *near = &sizes.all.items[here], *any = &sizes.all.items[anywhere];
            bool named = *use->type && !strchr(use->type, '+');
            double own = use->mem_total_bytes / job->gpus,
                   of_type = or_else(any->stated, named ? agreed(any) : MISSING);
            if (!pass) {
                *near = (struct size){near->stated, lesser(near->least, own),
                                      greater(near->most, own), false};
                *any = (struct size){any->stated, lesser(any->least, own), greater(any->most, own),
                                     false};
                continue;
            }
            if (!known(own))
                use->mem_total_bytes =
                    job->gpus * or_else(job->node_list ? agreed(near) : MISSING, of_type);
            /* More in use than there is: that size was not this card's. */
            if (use->mem_used_bytes > use->mem_total_bytes * SAME_SIZE)
                use->mem_total_bytes = MISSING;
            if (named && known(of_type) && !any->listed)
                PUSH(uses->models,
                     (struct gpu_model){use->type, job->cluster, of_type, compute_of(use->type)});
            any->listed = true;
        }
    }
    numbering_release(&sizes.numbers);
    free(sizes.all.items);
}

const struct gpu_model *gpu_smaller_model(const struct dataset *data, const struct gpu_uses *uses,
                                          const struct job *job)
{
    const struct gpu_use *use = gpu_use_at(uses, job_index(data, job));
    const struct gpu_model *best = NULL;
    double headroom = dataset_settings(data)->size_headroom;
    for (size_t i = 0; use && !use->caveat && i < uses->models.count; i++) {
        const struct gpu_model *model = &uses->models.items[i];
        bool strong_enough =
            model->compute == 1 ||
            (job->gpus == 1 && use->util_ceiling * compute_of(use->type) <= model->compute);
        if (model->cluster == job->cluster && strong_enough &&
            model->mem_bytes * SAME_SIZE < use->mem_total_bytes / job->gpus &&
            model->mem_bytes >= use->card_peak_bytes * headroom &&
            (!best || model->mem_bytes < best->mem_bytes))
            best = model;
    }
    return best;
}
