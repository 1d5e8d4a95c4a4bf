#include "features/energy/power.h"

double job_cards(const struct gpu_uses *gpus, const struct job *job, size_t index)
{
    const struct gpu_use *use = gpu_use_at(gpus, index);
    return or_else(job->gpus, 0) * (use && use->slice ? gpu_type_cards(use->type) : 1);
}

static double node_cores_per_cpu(const struct settings *settings, const struct node *node)
{
    double stated = node ? ratio(node->cores, node->cpus) : MISSING;
    return stated > 0 ? fmin(stated, 1) : 1 / settings->threads_per_core;
}

double job_cores_per_cpu(const struct cluster *cluster, size_t job)
{
    struct index_list nodes = cluster_job_nodes(cluster, job);
    return node_cores_per_cpu(dataset_settings(cluster->data),
                              nodes.count ? &cluster->nodes.items[nodes.items[0]] : NULL);
}

double node_cards(const struct node *node)
{
    double cards = or_else(node->gpus, 0);
    for (size_t i = 0; i < GPU_KINDS_PER_NODE && node->gpu_kinds[i].type; i++)
        cards -=
            or_else(node->gpu_kinds[i].count, 0) * (1 - gpu_type_cards(node->gpu_kinds[i].type));
    return cards;
}

double node_nominal_w(const struct settings *settings, const struct node *node)
{
    return node->cpus * node_cores_per_cpu(settings, node) * settings->core_w +
           node_cards(node) * settings->gpu_w +
           or_else(node->mem_bytes, 0) / BYTES_PER_GB * settings->mem_gb_w;
}

uint64_t node_type_key(const struct node *node)
{
    uint64_t key = node->cluster;
    for (const char *c = node->name; *c; c++)
        key = is_digit(*c) ? key : key_mix(key, *c);
    if (!node_size_is_stated(node))
        return key_mix(key, node->gpus > 0);
    const char *gpu_type =
        node->basis[RESOURCE_GPUS] == BASIS_STATED ? node->gpu_kinds[0].type : NULL;
    /* Like nodes report slightly different memory. */
    key = key_mix(key ^ span_hash(span_of(gpu_type ? gpu_type : "")),
                  node->basis[RESOURCE_MEM] == BASIS_STATED ? round(log2(node->mem_bytes) - 0.2)
                                                            : MISSING);
    return key_mix(key_mix(key, node->cpus), or_else(node->gpus, 0));
}
