#include "ingest/merge/site_tables.h"

#include "base/data/job.h"
#include "ingest/slurm/values.h"

// clang-format off
#define TYPE_OF(member)                                                                 \
    _Generic(member, double: MEMBER_DOUBLE, float: MEMBER_FLOAT, bool: MEMBER_BOOL,     \
             const char *: MEMBER_TEXT, struct gpu_kind *: MEMBER_GPU_KINDS)
#define MEMBER(row, name) {#name, TYPE_OF(((struct row *)0)->name), offsetof(struct row, name)}
#define MEMBERS(...) (const struct site_member[]){__VA_ARGS__, {0}}
// clang-format on
#define NODE(name) MEMBER(site_node, name)
#define PARTITION(name) MEMBER(site_partition, name)
#define OUTAGE(name) MEMBER(site_outage, name)
#define SAMPLE(name) MEMBER(gpu_sample, name)
#define SUMMARY(name) MEMBER(gpu_summary, name)
#define POWER(name) MEMBER(power_sample, name)
#define LETTER(name) MEMBER(sent_letter, name)
#define ROWS(array, row) #array, offsetof(struct site, array), sizeof(struct row)

/* Between equally recent descriptions, the members are compared in this order. */
const struct site_table site_tables[SITE_TABLE_COUNT] = {
    [SITE_NODES] = {ROWS(nodes, site_node), 1, offsetof(struct site_node, seen),
                    .members = MEMBERS(NODE(name), NODE(cluster), NODE(exists), NODE(cpus),
                                       NODE(gpus), NODE(mem_bytes), NODE(gpu_kinds), NODE(cores),
                                       NODE(sockets), NODE(weight), NODE(features),
                                       NODE(system_cpus), NODE(system_mem_bytes), NODE(seen))},
    [SITE_PARTITIONS] = {ROWS(partitions, site_partition), 1, offsetof(struct site_partition, seen),
                         .members =
                             MEMBERS(PARTITION(name), PARTITION(cluster), PARTITION(max_time_s),
                                     PARTITION(default_time_s), PARTITION(priority_tier),
                                     PARTITION(priority_job_factor),
                                     PARTITION(default_mem_per_cpu_bytes), PARTITION(is_default),
                                     PARTITION(exclusive), PARTITION(nodes), PARTITION(seen))},
    [SITE_OUTAGES] = {ROWS(outages, site_outage), 2, 0,
                      .members = MEMBERS(OUTAGE(node), OUTAGE(from), OUTAGE(cluster), OUTAGE(to),
                                         OUTAGE(state), OUTAGE(reason))},
    [SITE_GPU_SAMPLES] = {ROWS(gpu_samples, gpu_sample), 0, 0,
                          MEMBERS(SAMPLE(time), SAMPLE(node), SAMPLE(index), SAMPLE(util),
                                  SAMPLE(mem_used_bytes), SAMPLE(mem_total_bytes)),
                          offsetof(struct gpu_sample, time)},
    [SITE_GPU_SUMMARIES] = {ROWS(gpu_summaries, gpu_summary), 0, 0,
                            .members = MEMBERS(SUMMARY(job_id), SUMMARY(cluster), SUMMARY(util),
                                               SUMMARY(mem_used_bytes), SUMMARY(mem_total_bytes))},
    [SITE_POWER_SAMPLES] = {ROWS(power_samples, power_sample), 0, 0,
                            MEMBERS(POWER(meter), POWER(time), POWER(watts), POWER(joules)),
                            offsetof(struct power_sample, time)},
    [SITE_LETTERS] = {ROWS(letters, sent_letter),
                      .members = MEMBERS(LETTER(topic), LETTER(kind), LETTER(name),
                                         LETTER(judged_to), LETTER(sent))},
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

void site_keep_samples(struct site *site, double from, double to)
{
    for (const struct site_table *it = site_tables; it < site_tables + SITE_TABLE_COUNT; it++) {
        struct site_rows rows = site_rows_get(site, it);
        size_t kept = 0;
        if (!it->time_offset)
            continue;
        for (size_t i = 0; i < rows.count; i++)
            if (time_within(sample_time(it, rows, i), from, to))
                memmove(rows.items + kept++ * it->row_size, rows.items + i * it->row_size,
                        it->row_size);
        rows.count = kept;
        site_rows_set(site, it, rows);
    }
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

void site_label_new(struct site *site, const struct site *before, const char *cluster, double seen)
{
    for (const struct site_table *it = site_tables; it < site_tables + SITE_TABLE_COUNT; it++) {
        struct site_rows rows = site_rows_get(site, it);
        for (size_t i = site_rows_get(before, it).count; it->seen_offset && i < rows.count; i++) {
            char *row = rows.items + i * it->row_size;
            member_set_text(&it->members[it->key_count], row, cluster);
            *(double *)(row + it->seen_offset) = seen;
        }
    }
    for (size_t i = before->rules.count; i < site->rules.count; i++) {
        struct site_rule *rule = &site->rules.items[i];
        rule->cluster = *rule->cluster ? rule->cluster : cluster;
        rule->seen = seen;
    }
}

static int by_type(const void *a, const void *b)
{
    return strcmp(((const struct gpu_kind *)a)->type, ((const struct gpu_kind *)b)->type);
}

/* A type may be listed once for each socket. Types for which there is no room count only in the
 * total. */
double gpu_kinds_parse(struct gpu_kind *kinds, struct span list, struct site *site)
{
    struct span type;
    size_t kind_count = 0;
    double total = 0;
    memset(kinds, 0, GPU_KINDS_PER_NODE * sizeof(*kinds));
    for (double count; gres_take_gpus(&list, &type, &count);) {
        const char *text = site_text(site, type);
        size_t at = 0;
        if (!(count >= 1 && count <= 1e6))
            continue;
        while (at < kind_count && strcmp(kinds[at].type, text) != 0)
            at++;
        total += floor(count);
        if (at == GPU_KINDS_PER_NODE)
            continue;
        kind_count += at == kind_count;
        kinds[at] = (struct gpu_kind){text, kinds[at].count + floor(count)};
    }
    qsort(kinds, kind_count, sizeof(*kinds), by_type);
    return total;
}

const char *gpu_kinds_format(const struct gpu_kind *kinds, struct strbuf *out)
{
    strbuf_cut(out, 0);
    for (size_t i = 0; i < GPU_KINDS_PER_NODE && kinds[i].type; i++)
        strbuf_addf(out, "%sgpu:%s%s%.0f", i ? "," : "", kinds[i].type, *kinds[i].type ? ":" : "",
                    kinds[i].count);
    return strbuf_text(out);
}
