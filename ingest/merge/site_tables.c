#include "ingest/merge/site_tables.h"

#include "ingest/slurm/values.h"

#define MEMBER(row, name, type)                          \
    {                                                    \
#name, MEMBER_##type, offsetof(struct row, name) \
    }

static const struct site_member node_members[] = {
    MEMBER(site_node, name, TEXT),        MEMBER(site_node, cluster, TEXT),
    MEMBER(site_node, cpus, DOUBLE),      MEMBER(site_node, gpus, DOUBLE),
    MEMBER(site_node, mem_bytes, DOUBLE), MEMBER(site_node, gpu_kinds, GPU_KINDS),
    MEMBER(site_node, cores, DOUBLE),     MEMBER(site_node, sockets, DOUBLE),
    MEMBER(site_node, weight, DOUBLE),    MEMBER(site_node, features, TEXT),
    MEMBER(site_node, seen, DOUBLE),      {0}};

static const struct site_member partition_members[] = {
    MEMBER(site_partition, name, TEXT),
    MEMBER(site_partition, cluster, TEXT),
    MEMBER(site_partition, max_time_s, DOUBLE),
    MEMBER(site_partition, default_time_s, DOUBLE),
    MEMBER(site_partition, priority_tier, DOUBLE),
    MEMBER(site_partition, priority_job_factor, DOUBLE),
    MEMBER(site_partition, default_mem_per_cpu_bytes, DOUBLE),
    MEMBER(site_partition, is_default, BOOL),
    MEMBER(site_partition, exclusive, BOOL),
    MEMBER(site_partition, nodes, TEXT),
    MEMBER(site_partition, seen, DOUBLE),
    {0}};

static const struct site_member option_members[] = {MEMBER(site_option, key, TEXT),
                                                    MEMBER(site_option, cluster, TEXT),
                                                    MEMBER(site_option, value, TEXT),
                                                    MEMBER(site_option, seen, DOUBLE),
                                                    {0}};

static const struct site_member outage_members[] = {MEMBER(site_outage, node, TEXT),
                                                    MEMBER(site_outage, from, DOUBLE),
                                                    MEMBER(site_outage, cluster, TEXT),
                                                    MEMBER(site_outage, to, DOUBLE),
                                                    MEMBER(site_outage, state, TEXT),
                                                    MEMBER(site_outage, reason, TEXT),
                                                    {0}};

static const struct site_member sample_members[] = {MEMBER(gpu_sample, time, DOUBLE),
                                                    MEMBER(gpu_sample, node, TEXT),
                                                    MEMBER(gpu_sample, index, FLOAT),
                                                    MEMBER(gpu_sample, util, FLOAT),
                                                    MEMBER(gpu_sample, mem_used_bytes, FLOAT),
                                                    MEMBER(gpu_sample, mem_total_bytes, FLOAT),
                                                    {0}};

static const struct site_member summary_members[] = {MEMBER(gpu_summary, job_id, TEXT),
                                                     MEMBER(gpu_summary, cluster, TEXT),
                                                     MEMBER(gpu_summary, util, DOUBLE),
                                                     MEMBER(gpu_summary, mem_used_bytes, DOUBLE),
                                                     MEMBER(gpu_summary, mem_total_bytes, DOUBLE),
                                                     {0}};

#define ROWS(array, row) #array, offsetof(struct site, array), sizeof(struct row)

const struct site_table site_tables[SITE_TABLE_COUNT] = {
    [SITE_NODES] = {ROWS(nodes, site_node), 1, true, node_members},
    [SITE_PARTITIONS] = {ROWS(partitions, site_partition), 1, true, partition_members},
    [SITE_OPTIONS] = {ROWS(options, site_option), 1, true, option_members},
    [SITE_OUTAGES] = {ROWS(outages, site_outage), 2, false, outage_members},
    [SITE_GPU_SAMPLES] = {ROWS(gpu_samples, gpu_sample), 0, false, sample_members},
    [SITE_GPU_SUMMARIES] = {ROWS(gpu_summaries, gpu_summary), 0, false, summary_members},
};

struct site_rows site_rows_get(const struct site *site, const struct site_table *table)
{
    struct site_rows rows;
    memcpy(&rows, (const char *)site + table->array, sizeof(rows));
    return rows;
}

void site_rows_set(struct site *site, const struct site_table *table, struct site_rows rows)
{
    memcpy((char *)site + table->array, &rows, sizeof(rows));
}

double member_number(const struct site_member *member, const void *row)
{
    const void *at = (const char *)row + member->offset;
    if (member->type == MEMBER_BOOL)
        return *(const bool *)at;
    return member->type == MEMBER_FLOAT ? *(const float *)at : *(const double *)at;
}

void member_set_number(const struct site_member *member, void *row, double value)
{
    void *at = (char *)row + member->offset;
    if (member->type == MEMBER_BOOL)
        *(bool *)at = value > 0;
    else if (member->type == MEMBER_FLOAT)
        *(float *)at = (float)value;
    else
        *(double *)at = value;
}

static int by_type(const void *a, const void *b)
{
    return strcmp(((const struct gpu_kind *)a)->type, ((const struct gpu_kind *)b)->type);
}

/* A type may be listed once for each socket. Kinds past the last place count only in the total. */
void node_set_gres(struct site *site, struct site_node *node, struct span list)
{
    struct span type;
    size_t kinds = 0;
    node->gpus = 0;
    memset(node->gpu_kinds, 0, sizeof(node->gpu_kinds));
    for (double count; gres_take_gpus(&list, &type, &count);) {
        const char *text = site_text(site, type);
        size_t at = 0;
        if (!(count >= 1 && count <= 1e6))
            continue;
        while (at < kinds && strcmp(node->gpu_kinds[at].type, text) != 0)
            at++;
        node->gpus += floor(count);
        if (at == GPU_KINDS_PER_NODE)
            continue;
        kinds += at == kinds;
        node->gpu_kinds[at] = (struct gpu_kind){text, node->gpu_kinds[at].count + floor(count)};
    }
    qsort(node->gpu_kinds, kinds, sizeof(*node->gpu_kinds), by_type);
}

void node_add_gres(struct strbuf *out, const struct site_node *node)
{
    for (size_t i = 0; i < GPU_KINDS_PER_NODE && node->gpu_kinds[i].type; i++)
        strbuf_addf(out, "%sgpu:%s%s%.0f", i ? "," : "", node->gpu_kinds[i].type,
                    *node->gpu_kinds[i].type ? ":" : "", node->gpu_kinds[i].count);
}
