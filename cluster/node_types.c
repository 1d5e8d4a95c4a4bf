#include "cluster/node_types.h"

#include "cluster/request.h"

#include <stdio.h>

static void add_node(struct node_types *types, struct numbering *numbers, const struct node *node)
{
    size_t at = (size_t)lesser(numbering_add(numbers, node_type(node)), MOST_NODE_TYPES - 1);
    struct stated_node_type *type = &types->all[at];
    const double sizes[RESOURCE_NODES] = {node->cpus, node->gpus, node->mem_bytes};
    types->count += type->size.nodes++ == 0;
    for (int r = 0; r < RESOURCE_NODES; r++)
        type->size.of[r] =
            greater(type->size.of[r], node->basis[r] == BASIS_STATED ? sizes[r] : INFINITY);
    for (int k = 0; k < GPU_KINDS_PER_NODE && node->gpu_kinds[k].type; k++) {
        snprintf(type->gpus[k].type, sizeof(type->gpus[k].type), "%s",
                 at + 1 < MOST_NODE_TYPES ? node->gpu_kinds[k].type : "");
        type->gpus[k].count = greater(type->gpus[k].count, node->gpu_kinds[k].count);
    }
}

static void *list_types(const struct dataset *data, const void *unused)
{
    (void)unused;
    const struct cluster *cluster = cluster_of(data);
    struct node_types *all = xcalloc(cluster->partitions.count, sizeof(*all));
    EACH (partition, cluster->partitions) {
        struct numbering numbers = {0};
        EACH (node, partition->nodes)
            if (*partition->stated->nodes)
                add_node(&all[partition->original], &numbers, &cluster->nodes.items[*node]);
        numbering_release(&numbers);
    }
    return all;
}

const struct node_types *node_types_of(const struct dataset *data)
{
    static const struct derivation derivation = {list_types, free};
    return data->site.nodes.count ? dataset_derived(data, &derivation, 0, NULL) : NULL;
}

static struct node_fit fit_for(const struct node_types *types, union resources amount,
                               const char *gpu_type)
{
    const struct job_request request = {.amount = amount};
    struct node_fit fit = {0};
    for (size_t i = 0; i < types->count; i++) {
        const struct stated_node_type *type = &types->all[i];
        union resources offer = type->size;
        offer.gpus = isinf(offer.gpus) ? INFINITY : 0;
        for (int k = 0; k < GPU_KINDS_PER_NODE && amount.gpus > 0; k++)
            offer.gpus += type->gpus[k].count > 0 && gpu_type_serves(type->gpus[k].type, gpu_type)
                              ? type->gpus[k].count
                              : 0;
        if (request_part(&request, &amount, &offer).nodes > 0)
            fit = (struct node_fit){
                fit.types | 1u << i, fit.nodes + offer.nodes, fit.cpus + offer.nodes * offer.cpus,
                fit.gpus + offer.nodes * offer.gpus, fit.mem_bytes + offer.nodes * offer.mem_bytes};
    }
    return fit;
}

struct node_fit node_types_fit(const struct node_types *types, union resources amount,
                               const char *gpu_type)
{
    if (!types || !types->count)
        return (struct node_fit){0, MISSING, MISSING, MISSING, MISSING};
    amount = (union resources){{or_else(amount.cpus, 1), or_else(amount.gpus, 0),
                                or_else(amount.mem_bytes, 0), greater(amount.nodes, 1)}};
    struct node_fit fit = fit_for(types, amount, *gpu_type ? gpu_type : ANY_WHOLE_GPU);
    return fit.types || *gpu_type ? fit : fit_for(types, amount, "");
}
