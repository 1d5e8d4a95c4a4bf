#include "model/replay/sim/priority.h"

#include "cluster/rules/adopt.h"

struct request_priority {
    double priority; /* of its partition and its TRES */
    double size, billing;
};

struct association_priority {
    double priority; /* of its QOS and its own Priority */
    double usage_factor;
};

bool priorities_change(const struct policy *policy)
{
    double others =
        policy->size + policy->partition + policy->qos + policy->association + policy->recorded;
    for (int r = 0; r < TRES_COUNT; r++)
        others += policy->tres[r];
    return policy->fairshare > 0 || policy->expansion > 0 || (policy->age > 0 && others > 0);
}

/* Each factor is divided by the greatest that is configured, whether or not any job has it. */
static void find_greatest(struct priorities *priorities)
{
    const struct cluster *cluster = priorities->cluster;
    double top[RULE_KINDS] = {0};
    EACH (partition, cluster->partitions)
        top[RULE_PARTITION] = greater(top[RULE_PARTITION], partition->policy.factor);
    EACH (rule, cluster->rules)
        if (!strcmp(rule->key, "Priority") || !strcmp(rule->key, "PriorityJobFactor"))
            top[rule->kind] =
                greater(top[rule->kind], rule_number((struct rule_list){rule, 1}, rule->key, 0));
    priorities->top_partition =
        cluster->policy.raw_partition > 0 ? 1 : greater(top[RULE_PARTITION], 1);
    priorities->top_qos = cluster->policy.raw_qos > 0 ? 1 : greater(top[RULE_QOS], 1);
    priorities->top_association =
        cluster->policy.raw_association > 0 ? 1 : greater(top[RULE_ASSOCIATION], 1);
}

void priorities_read_rules(struct priorities *priorities)
{
    find_greatest(priorities);
    for (size_t i = 0; i < priorities->workload->requests.count; i++)
        priorities->of_request[i].priority = MISSING;
    for (size_t i = 0; i < request_set_of(priorities->cluster)->associations.count; i++)
        priorities->of_association[i].priority = MISSING;
    if (priorities->share.nodes)
        fair_share_read_tree(&priorities->share);
}

void priorities_init(struct priorities *priorities, const struct workload *workload,
                     const struct cluster *cluster, double now)
{
    *priorities = (struct priorities){
        workload,
        cluster,
        .uses_share = cluster->policy.fairshare > 0 || isfinite(rules_next_date(cluster, now)),
        xmalloc(workload->requests.count, sizeof(struct request_priority)),
        xmalloc(request_set_of(cluster)->associations.count, sizeof(struct association_priority)),
        cluster_cpus(cluster),
        (double)cluster->nodes.count};
    priorities_read_rules(priorities);
    if (priorities->uses_share || cluster->policy.association > 0)
        fair_share_init(&priorities->share, cluster, workload->active_users, now);
}

void priorities_release(struct priorities *priorities)
{
    fair_share_release(&priorities->share);
    free(priorities->of_request);
    free(priorities->of_association);
}

/* Each TRES that is asked for, as a share of what the partition has. */
static double tres_priority(const struct cluster *cluster, const struct job_request *request)
{
    const struct policy *policy = &cluster->policy;
    union resources all = {{0}}, asked = request->amount;
    double priority = 0;
    for (int r = 0; r < TRES_COUNT; r++)
        priority += policy->tres[r];
    if (priority == 0)
        return 0;
    EACH (index, cluster->partitions.items[request->partition].nodes) {
        const struct node *node = &cluster->nodes.items[*index];
        resources_add(&all,
                      &(union resources){{or_else(node->cpus, 0), or_else(node->gpus, 0),
                                          or_else(node->mem_bytes, 0), 1}},
                      1);
    }
    if (policy->raw_tres > 0)
        all = (union resources){{1, 1, BYTES_PER_GB / 1024, 1}};
    priority = 0;
    for (int r = 0; r < TRES_COUNT; r++)
        priority += policy->tres[r] * or_else(ratio(asked.of[r], all.of[r]), 0);
    return priority;
}

static const struct request_priority *part_of_request(struct priorities *priorities, uint32_t index)
{
    const struct cluster *cluster = priorities->cluster;
    const struct job_request *request = &priorities->workload->requests.items[index];
    struct request_priority *part = &priorities->of_request[index];
    if (known(part->priority))
        return part;
    double cpu_share = request->amount.cpus / priorities->cpus,
           node_share = request->amount.nodes / priorities->nodes;
    part->size = !cluster->on_nodes || request->spread ? cpu_share
                 : cluster->policy.size_over_time > 0  ? greater(cpu_share, node_share)
                                                       : (cpu_share + node_share) / 2;
    part->billing = request_billing(cluster, &cluster->rules, request);
    part->priority = cluster->policy.partition *
                         cluster->partitions.items[request->partition].policy.factor /
                         priorities->top_partition +
                     tres_priority(cluster, request);
    return part;
}

static const struct association_priority *part_of_association(struct priorities *priorities,
                                                              uint32_t index)
{
    const struct cluster *cluster = priorities->cluster;
    const struct account_tree *tree = &priorities->share.tree;
    struct association_priority *part = &priorities->of_association[index];
    if (known(part->priority))
        return part;
    struct rule_list qos =
        qos_rules(cluster, &cluster->rules, priorities->workload->associations[index].qos);
    double own = MISSING;
    for (uint32_t at = tree->node_of_association ? tree->node_of_association[index] : NO_INDEX;
         at != NO_INDEX && !known(own); at = tree->nodes.items[at].parent)
        own = rule_number(tree->nodes.items[at].rules, "Priority", MISSING);
    part->priority = cluster->policy.qos * rule_number(qos, "Priority", 0) / priorities->top_qos +
                     cluster->policy.association * or_else(own, 0) / priorities->top_association;
    part->usage_factor = rule_number(qos, "UsageFactor", 1);
    return part;
}

double priorities_rate(struct priorities *priorities, uint32_t association, uint32_t request)
{
    return priorities->uses_share ? part_of_request(priorities, request)->billing *
                                        part_of_association(priorities, association)->usage_factor
                                  : 0;
}

void priorities_charge(struct priorities *priorities, uint32_t association, double rate, double now)
{
    if (priorities->uses_share)
        fair_share_charge(&priorities->share, association, rate, now);
}

void priorities_update(struct priorities *priorities, double now)
{
    if (priorities->cluster->policy.fairshare > 0)
        fair_share_update(&priorities->share, now);
}

double priority_of(struct priorities *priorities, const struct sim_job *job, uint32_t request,
                   double age_s)
{
    const struct cluster *cluster = priorities->cluster;
    const struct policy *policy = &cluster->policy;
    const struct request_priority *part = part_of_request(priorities, request);
    double size = policy->size_over_time > 0
                      ? lesser(part->size / greater(job->limit_s / MINUTE_S, 1), 1)
                      : part->size;
    double priority = policy->age * lesser(age_s / policy->max_age_s, 1) +
                      policy->size * (policy->favor_small > 0 ? 1 - size : size) + part->priority +
                      policy->recorded * job->priority +
                      policy->expansion * greater(age_s, 0) / greater(job->limit_s, 10 * MINUTE_S) +
                      part_of_association(priorities, job->association)->priority;
    if (policy->fairshare > 0)
        priority += policy->fairshare * fair_share_factor(&priorities->share, job->association);
    return priority - (policy->recorded > 0 ? 0 : job->nice);
}
