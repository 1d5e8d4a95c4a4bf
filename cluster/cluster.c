/* Building, copying and releasing the description. */
#include "cluster/build.h"
#include "cluster/change/change.h"
#include "cluster/infer/infer.h"
#include "cluster/request.h"
#include "cluster/rules/limits.h"

static void add_outage(struct cluster *cluster, uint32_t node, struct interval time,
                       enum basis basis)
{
    double to = lesser(time.to, cluster->data->last);
    if (time.from < to)
        PUSH(cluster->outages, (struct outage){time.from, to, node, basis, .share = 1});
}

static void add_node_outages(struct cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[i];
        EACH (down, node->down)
            add_outage(cluster, i, *down, BASIS_STATED);
        enum basis basis = node->presence_stated ? BASIS_STATED : BASIS_INFERRED;
        add_outage(cluster, i, (struct interval){0, node->present.from}, basis);
        add_outage(cluster, i, (struct interval){node->present.to, INFINITY}, basis);
    }
}

/* A rule that cannot be applied is left out, since most tables do not depend on it. */
static void apply_site_file(struct cluster *cluster)
{
    EACH (rule, dataset_settings(cluster->data)->scheduler) {
        struct change change;
        struct error error;
        if ((change_parse(&change, span_of(rule->key), span_of(rule->value), &cluster->record.arena,
                          &error) ||
             change_describes_site(&change, &error) || change_apply(&change, cluster, &error)) &&
            !*cluster->rule_error.message) {
            cluster->rule_error = error;
            error_prefix(&cluster->rule_error, "in the settings of [scheduler]");
        }
    }
}

static void *build(const struct dataset *data, const void *textbook)
{
    struct cluster *cluster = xmalloc(1, sizeof(*cluster));
    *cluster = (struct cluster){
        .data = data, .textbook = textbook, .cpus_per_node = MISSING, .limits = limits_none()};
    double first = MISSING;
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++)
        first = lesser(first, job_has_run_times(job) ? job_ready(job) : MISSING);
    cluster->week_origin = period_start(&data->context->zone, PERIOD_WEEK, or_else(first, 0));
    cluster_add_nodes(cluster);
    cluster_add_partitions(cluster);
    if (cluster->on_nodes)
        add_node_outages(cluster);
    else
        cluster_add_pools(cluster);
    cluster_read_rules(cluster);
    apply_site_file(cluster);
    return cluster;
}

static void free_copy(void *cluster)
{
    cluster_release(cluster);
    free(cluster);
}

static void free_original(void *result)
{
    struct cluster *cluster = result;
    EACH (node, cluster->nodes) {
        free(node->down.items);
        free(node->asleep.items);
    }
    free(cluster->record.partition_of_job);
    free(cluster->record.list_of_job);
    free(cluster->record.lists.items);
    free(cluster->record.clusters.items);
    free(cluster->record.rule_dates.items);
    numbering_release(&cluster->record.node_numbers);
    names_release(&cluster->record.node_names);
    arena_release(&cluster->record.arena);
    free_copy(cluster);
}

static const struct derivation stated = {build, free_original};

const struct cluster *cluster_of(const struct dataset *data)
{
    return dataset_derived(data, &stated, 0, NULL);
}

const struct cluster *cluster_textbook(const struct dataset *data)
{
    return dataset_derived(data, &stated, 1, "textbook");
}

static void *infer(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct cluster *cluster = xmalloc(1, sizeof(*cluster));
    cluster_copy(cluster, cluster_of(data));
    if (cluster->used_partitions) {
        infer_downtime(cluster);
        infer_caps_and_outages(cluster);
    }
    return cluster;
}

const struct cluster *cluster_inferred(const struct dataset *data)
{
    static const struct derivation inferred = {infer, free_copy};
    return dataset_derived(data, &inferred, 0, NULL);
}

void cluster_copy(struct cluster *copy, const struct cluster *cluster)
{
    *copy = *cluster;
    copy->texts = (struct arena){0};
    DUPLICATE(copy->nodes);
    DUPLICATE(copy->partitions);
    DUPLICATE(copy->pools);
    DUPLICATE(copy->outages);
    DUPLICATE(copy->downtimes);
    DUPLICATE(copy->caps);
    DUPLICATE(copy->todays_caps);
    DUPLICATE(copy->rules);
    EACH (partition, copy->partitions)
        DUPLICATE(partition->nodes);
}

void cluster_release(struct cluster *copy)
{
    EACH (partition, copy->partitions)
        free(partition->nodes.items);
    free(copy->nodes.items);
    free(copy->partitions.items);
    free(copy->pools.items);
    free(copy->outages.items);
    free(copy->downtimes.items);
    free(copy->caps.items);
    free(copy->todays_caps.items);
    free(copy->rules.items);
    arena_release(&copy->texts);
    *copy = (struct cluster){0};
}

uint32_t cluster_find_node(const struct cluster *cluster, name_id cluster_id, struct span name)
{
    uint32_t found = cluster_described_node(cluster, dataset_name(cluster->data, cluster_id), name);
    for (uint32_t i = cluster->record.node_numbers.count;
         i < cluster->nodes.count && found == NO_INDEX; i++)
        found = span_is(name, cluster->nodes.items[i].name) ? i : NO_INDEX;
    return found;
}

/* An array's own throttle is no such limit, since it ends before its task is eligible. */
bool reason_names_limit(const char *reason)
{
    return patterns_match("QOS*,Assoc*,Max*", reason);
}
