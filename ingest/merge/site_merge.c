#include "ingest/merge/site_merge.h"

#include "base/text/hostlist.h"
#include "base/text/say.h"
#include "base/time/timestamp.h"
#include "base/util/stats.h"
#include "ingest/merge/site_rules.h"
#include "ingest/slurm/values.h"

/* Rising, with missing first. */
static int compare_numbers(double a, double b)
{
    return known(a) != known(b) ? known(a) - known(b) : (a > b) - (a < b);
}

static int compare_kinds(const struct gpu_kind *a, const struct gpu_kind *b)
{
    for (size_t i = 0; i < GPU_KINDS_PER_NODE; i++) {
        if (!a[i].type || !b[i].type)
            return !!a[i].type - !!b[i].type;
        int order = strcmp(a[i].type, b[i].type);
        if (order || (order = compare_numbers(a[i].count, b[i].count)))
            return order;
    }
    return 0;
}

static int compare_member(const struct site_member *member, const void *a, const void *b)
{
    if (member->type == MEMBER_GPU_KINDS)
        return compare_kinds(((const struct site_node *)a)->gpu_kinds,
                             ((const struct site_node *)b)->gpu_kinds);
    if (member->type != MEMBER_TEXT)
        return compare_numbers(member_number(member, a), member_number(member, b));
    return strverscmp(member_text(member, a), member_text(member, b));
}

/* The first member in which two rows differ, or the end of the list. */
static const struct site_member *first_difference(const struct site_table *table, const void *a,
                                                  const void *b)
{
    const struct site_member *member = table->members;
    while (member->name && !compare_member(member, a, b))
        member++;
    return member;
}

static int by_content(const void *a, const void *b, void *table)
{
    const struct site_member *member = first_difference(table, a, b);
    return member->name ? compare_member(member, a, b) : 0;
}

void site_drop_repeats(struct site *site, const struct site_table *table)
{
    struct site_rows rows = site_rows_get(site, table);
    size_t kept = 0, size = table->row_size;
    if (!rows.count)
        return;
    qsort_r(rows.items, rows.count, size, by_content, (void *)table);
    for (size_t i = 1; i < rows.count; i++) {
        const struct site_member *member =
            first_difference(table, rows.items + kept * size, rows.items + i * size);
        kept += member->name && !(table->seen_offset && member->offset == table->seen_offset);
        memmove(rows.items + kept * size, rows.items + i * size, size);
    }
    rows.count = kept + 1;
    site_rows_set(site, table, rows);
}

static double seen_of(const struct site_table *table, const void *row)
{
    return table->seen_offset ? *(const double *)((const char *)row + table->seen_offset) : 0;
}

static int compare_keys(const struct site_table *table, const void *a, const void *b)
{
    int order = 0;
    for (size_t i = 0; i < table->key_count && !order; i++)
        order = compare_member(&table->members[i], a, b);
    return order;
}

/* By key and cluster, then the latest first, then the one with the greatest values. */
static int by_preference(const void *a, const void *b, void *context)
{
    const struct site_table *table = context;
    int order = compare_keys(table, a, b);
    order = order ? order : compare_member(&table->members[table->key_count], a, b);
    order = order ? order : compare_numbers(seen_of(table, b), seen_of(table, a));
    for (size_t i = table->key_count; !order && table->members[i].name; i++)
        order = compare_member(&table->members[i], b, a);
    return order ? order : by_content(b, a, context);
}

/* A row with no cluster takes that of the other rows with its key, if they all have the same. */
static void fill_in_clusters(const struct site_table *table, struct site_rows rows)
{
    const struct site_member *cluster = &table->members[table->key_count];
    char *end = rows.items + rows.count * table->row_size;
    for (char *from = rows.items, *to; from < end; from = to) {
        const char *only = "";
        bool several = false;
        for (to = from; to < end && !compare_keys(table, from, to); to += table->row_size) {
            several |= *only && strcmp(only, member_text(cluster, to)) != 0;
            only = member_text(cluster, to);
        }
        for (char *row = from; !several && row < to; row += table->row_size)
            member_set_text(cluster, row, only);
    }
}

static void fill_gaps(const struct site_table *table, void *row, const void *other)
{
    /* A source that only lists a partition's nodes leaves its flags false. So a true flag is kept,
     * unless a later description, full enough to have PriorityTier, says false. */
    bool outdated = table == &site_tables[SITE_PARTITIONS] &&
                    known(((const struct site_partition *)row)->priority_tier) &&
                    seen_of(table, other) > 0 && seen_of(table, other) < seen_of(table, row);
    for (const struct site_member *member = table->members; member->name; member++) {
        if (member->type == MEMBER_TEXT) {
            if (!*member_text(member, row))
                member_set_text(member, row, member_text(member, other));
        } else if (member->type == MEMBER_GPU_KINDS) {
            struct site_node *node = row;
            const struct site_node *typed = other;
            if (node->gpus == typed->gpus && compare_member(member, row, other) < 0 &&
                !(node->gpu_kinds[0].type && *node->gpu_kinds[0].type))
                memcpy(node->gpu_kinds, typed->gpu_kinds, sizeof(node->gpu_kinds));
        } else if (member->type == MEMBER_BOOL ? !member_number(member, row) && !outdated
                                               : !known(member_number(member, row))) {
            member_set_number(member, row, member_number(member, other));
        }
    }
}

/* Gives the first of a partition's descriptions the nodes of them all. */
static void unite_members(struct site *site, struct site_partition *run, size_t count)
{
    struct names hosts = {0};
    struct strbuf list = {0};
    bool all = false;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(run[i].nodes, "ALL") != 0)
            hostlist_add_to(span_of(run[i].nodes), &hosts);
        else
            all = true;
    }
    if (all)
        site_add_all_nodes(site, 0, run->cluster, &hosts);
    hostlist_compress_pool(&list, &hosts);
    run->nodes = site_text(site, strbuf_span(&list));
    strbuf_release(&list);
    names_release(&hosts);
}

/* A partition's rule as a number, or as seconds if it is a duration; missing if it is unset. */
static double number_in(struct site_rules rules, const char *key)
{
    const char *text = site_rule_value(rules, rules.items->subject, key);
    double value;
    return text && duration_parse(span_of(text), 1, &value) ? value : MISSING;
}

static bool rule_is(struct site_rules rules, const char *key, const char *value)
{
    const char *text = site_rule_value(rules, rules.items->subject, key);
    return text && !strcmp(text, value);
}

/* Describes each partition once more, as the latest rules have it. In a store those have a date
 * even where the descriptions have none. */
static void add_latest_partitions(struct site *site)
{
    EACH (rule, site->rules) {
        if (strcmp(rule->kind, "partition") != 0 || strcmp(rule->key, "Name") != 0)
            continue;
        struct site_rules own =
            site_rules_of(site_rules_at(site, rule->cluster, "partition", INFINITY), rule->subject);
        if (own.count && rules_share_snapshot(own.items, rule))
            PUSH(site->partitions,
                 (struct site_partition){
                     rule->cluster, rule->subject, "", number_in(own, "MaxTime"),
                     number_in(own, "DefaultTime"), number_in(own, "PriorityTier"),
                     number_in(own, "PriorityJobFactor"),
                     number_in(own, "DefMemPerCPU") * BYTES_PER_MB, rule_is(own, "Default", "YES"),
                     rule_is(own, "OverSubscribe", "EXCLUSIVE"), rule->seen});
    }
}

/* Whether a later and whole description of the partition has replaced this one, so that a limit
 * which it lacks was lifted. */
static bool is_replaced(const struct site *site, const struct site_partition *partition)
{
    struct site_rules latest = site_rules_of(
        site_rules_at(site, partition->cluster, "partition", INFINITY), partition->name);
    return latest.count && partition->seen < latest.items->seen;
}

/* Takes what is set aside for the system off the descriptions of a node that do not know of it. */
static void share_set_aside(struct site_node *run, size_t count)
{
    for (const struct site_node *told = run; told < run + count; told++) {
        for (struct site_node *node = run; node < run + count; node++) {
            if (!known(node->system_cpus) && told->system_cpus > 0 && node->cpus > told->cpus) {
                double usable = greater(node->cpus - told->system_cpus, told->cpus);
                node->cores = ceil(node->cores * usable / node->cpus);
                node->cpus = usable;
            }
            if (!known(node->system_mem_bytes) && told->system_mem_bytes > 0 &&
                node->mem_bytes > told->mem_bytes)
                node->mem_bytes =
                    greater(node->mem_bytes - told->system_mem_bytes, told->mem_bytes);
            node->system_cpus = or_else(node->system_cpus, told->system_cpus);
            node->system_mem_bytes = or_else(node->system_mem_bytes, told->system_mem_bytes);
        }
    }
}

static bool sizes_differ(const struct site_node *run, size_t count)
{
    for (const struct site_node *other = run + 1; other < run + count; other++)
        if (fabs(run->cpus - other->cpus) > 0 || fabs(run->gpus - other->gpus) > 0 ||
            fabs(run->mem_bytes - other->mem_bytes) > run->mem_bytes / 20)
            return true;
    return false;
}

static void merge_table(struct site *site, const struct site_table *table,
                        struct provenance *provenance)
{
    struct site_rows rows = site_rows_get(site, table);
    size_t kept = 0, size = table->row_size, disputed = 0;
    const char *example = NULL;
    if (!rows.count || !table->key_count)
        return;
    qsort_r(rows.items, rows.count, size, by_preference, (void *)table);
    fill_in_clusters(table, rows);
    qsort_r(rows.items, rows.count, size, by_preference, (void *)table);
    for (size_t from = 0, to; from < rows.count; from = to) {
        void *best = rows.items + from * size;
        for (to = from + 1; to < rows.count; to++) {
            const void *other = rows.items + to * size;
            if (compare_keys(table, best, other) ||
                compare_member(&table->members[table->key_count], best, other))
                break;
        }
        if (table == &site_tables[SITE_NODES])
            share_set_aside(best, to - from);
        for (size_t i = from + 1; i < to; i++) {
            const void *other = rows.items + i * size;
            if (table != &site_tables[SITE_PARTITIONS] || !is_replaced(site, other))
                fill_gaps(table, best, other);
        }
        if (table == &site_tables[SITE_NODES] && sizes_differ(best, to - from) && !disputed++)
            example = ((struct site_node *)best)->name;
        if (table == &site_tables[SITE_PARTITIONS])
            unite_members(site, best, to - from);
        memmove(rows.items + kept++ * size, best, size);
    }
    rows.count = kept;
    site_rows_set(site, table, rows);
    if (disputed)
        provenance_note(provenance,
                        "Descriptions differ on the size of %s, such as %s; the latest, or else "
                        "the largest, is used for the whole period.",
                        say_counted((double)disputed, "node").text, example);
}

void site_merge(struct site *site, struct provenance *provenance)
{
    site_rules_merge(site, provenance);
    add_latest_partitions(site);
    for (size_t i = 0; i < SITE_TABLE_COUNT; i++) {
        site_drop_repeats(site, &site_tables[i]);
        merge_table(site, &site_tables[i], provenance);
    }
}
