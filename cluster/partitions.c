/* The partitions: one for each pair of cluster and partition that jobs name, with its nodes. */
#include "base/text/hostlist.h"
#include "cluster/build.h"
#include "cluster/request.h"
#include "cluster/rules/limits.h"

/* Jobs are placed on nodes if at least this share of them are in partitions with known nodes. */
#define NEARLY_ALL_JOBS 0.995

struct builder {
    struct cluster *cluster;
    struct numbering numbers;               /* of cluster and partition name */
    const struct site_partition *described; /* whose host list is being expanded */
};

static const struct site_partition *find_stated(const struct cluster *cluster, name_id cluster_id,
                                                name_id name)
{
    const struct dataset *data = cluster->data;
    const struct site_partition *found = &site_partition_blank;
    EACH (stated, data->site.partitions)
        if (!cluster->textbook && !strcmp(stated->name, dataset_name(data, name)) &&
            (!*stated->cluster || !cluster_id ||
             !strcmp(stated->cluster, dataset_name(data, cluster_id))))
            found = stated;
    return found;
}

static uint32_t add_partition(struct builder *builder, name_id cluster_id, name_id name)
{
    struct cluster *cluster = builder->cluster;
    uint32_t index = numbering_add(&builder->numbers, key_pair(cluster_id, name));
    if (index < cluster->partitions.count)
        return index;
    const struct site_partition *stated = find_stated(cluster, cluster_id, name);
    const char *select_type = site_option(&cluster->data->site, "SelectType");
    struct partition_policy policy = partition_policy_from_rules(&(rule_set){0}, 0, "");
    policy.tier = or_else(stated->priority_tier, 1);
    policy.factor = or_else(stated->priority_job_factor, 1);
    policy.exclusive = stated->exclusive ||
                       (!cluster->textbook && select_type && strcasestr(select_type, "linear"));
    PUSH(cluster->partitions, (struct partition){.cluster = cluster_id,
                                                 .name = name,
                                                 .stated = stated,
                                                 .pools = {NO_INDEX, NO_INDEX, NO_INDEX},
                                                 .policy = policy,
                                                 .limits = limits_none(),

                                                 .growth = 1,
                                                 .original = index});
    return index;
}

static void add_partitions_of_jobs(struct builder *builder, bool started)
{
    struct cluster *cluster = builder->cluster;
    struct numbering lists = {0}; /* of partition and node list, so that each is added once */
    for (size_t i = 0; i < cluster->data->count; i++) {
        const struct job *job = &cluster->data->jobs[i];
        if (job_has_run_times(job) != started)
            continue;
        uint32_t index = cluster->record.partition_of_job[i] =
            add_partition(builder, cluster_of_job(cluster, job), job->partition);
        struct index_list nodes = cluster_job_nodes(cluster, i);
        uint32_t unseen = lists.count;
        if (nodes.count &&
            numbering_add(&lists, key_pair(index, cluster->record.list_of_job[i])) == unseen)
            EACH (node, nodes)
                PUSH(cluster->partitions.items[index].nodes, *node);
    }
    numbering_release(&lists);
}

/* A node whose cluster is unknown joins the partition of that name in every cluster. */
static void add_described_node(void *context, struct span host)
{
    struct builder *builder = context;
    struct cluster *cluster = builder->cluster;
    uint32_t node = cluster_described_node(cluster, builder->described->cluster, host);
    if (node == NO_INDEX)
        return;
    name_id name = names_find(&cluster->data->names, span_of(builder->described->name));
    name_id own = cluster->nodes.items[node].cluster;
    add_partition(builder, own, name);
    EACH (partition, cluster->partitions)
        if (partition->name == name && (partition->cluster == own || !partition->cluster || !own))
            PUSH(partition->nodes, node);
}

/* Gives a list of partitions the nodes of each, and puts the nodes in order without repeats. */
static void finish_nodes(const struct cluster *cluster, struct partition *partition, bool *marks)
{
    const char *list = dataset_name(cluster->data, partition->name);
    EACH (other, cluster->partitions)
        if (other == partition ||
            (other->cluster == partition->cluster && strchr(list, ',') &&
             list_has(list, ',', span_of(dataset_name(cluster->data, other->name)))))
            EACH (node, other->nodes)
                marks[*node] = true;
    partition->nodes.count = 0;
    for (uint32_t i = 0; i < cluster->nodes.count; marks[i++] = false)
        if (marks[i])
            PUSH(partition->nodes, i);
}

static bool nodes_are_known(const struct cluster *cluster)
{
    size_t sized = 0, jobs = 0, with_nodes = 0;
    EACH (node, cluster->nodes)
        sized += node->cpus >= 1;
    for (size_t i = 0; i < cluster->data->count; i++) {
        bool started = job_has_run_times(&cluster->data->jobs[i]);
        jobs += started;
        with_nodes += started && cluster_job_partition(cluster, i)->nodes.count;
    }
    return 2 * sized > cluster->nodes.count && (double)with_nodes >= NEARLY_ALL_JOBS * (double)jobs;
}

void cluster_add_partitions(struct cluster *cluster)
{
    struct builder builder = {.cluster = cluster};
    cluster->record.partition_of_job = xmalloc(cluster->data->count, sizeof(uint32_t));
    add_partitions_of_jobs(&builder, true);
    cluster->used_partitions = cluster->partitions.count;
    add_partitions_of_jobs(&builder, false);
    EACH (described, cluster->data->site.partitions) {
        builder.described = described;
        if (names_find(&cluster->data->names, span_of(described->name)))
            hostlist_each(span_of(described->nodes), add_described_node, &builder);
    }
    bool *marks = xcalloc(cluster->nodes.count, sizeof(*marks));
    EACH (partition, cluster->partitions)
        finish_nodes(cluster, partition, marks);
    free(marks);
    numbering_release(&builder.numbers);
    cluster->on_nodes = !cluster->textbook && nodes_are_known(cluster);
}
