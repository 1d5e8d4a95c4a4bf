#include "cluster/rules/accounts.h"

/* Slurm allows no loop of parents, but an edited dump may have one. */
enum { DEEPEST = 64 };

struct builder {
    struct account_tree *tree;
    const rule_set *rules;
    struct numbering numbers; /* of the nodes' keys */
};

uint64_t account_key(name_id cluster, const char *subject)
{
    return key_mix(span_hash(span_of(subject)), cluster);
}

/* Adds ACCOUNT|USER|PARTITION if it is new, after its ancestors. */
static uint32_t add_node(struct builder *builder, name_id cluster, const char *subject, int depth)
{
    uint64_t key = account_key(cluster, subject);
    uint32_t index = numbering_find(&builder->numbers, key), parent = NO_INDEX;
    if (index != NO_INDEX)
        return index;
    struct rule_list rules = rules_about(builder->rules, RULE_ASSOCIATION, cluster, subject);
    struct span rest = span_of(subject), account = span_take(&rest, '|');
    bool is_user = span_take(&rest, '|').length;
    if (is_user || !span_is(account, "root")) {
        struct span above = is_user ? account : span_of(rule_text(rules, "Parent"));
        char *name = above.length && depth < DEEPEST
                         ? xformat("%.*s||", (int)above.length, above.at)
                         : xstrdup("root||");
        parent = add_node(builder, cluster, name, depth + 1);
        free(name);
    }
    index = numbering_add(&builder->numbers, key);
    bool inherits = !strcmp(rule_text(rules, "Fairshare"), "parent");
    if (index == builder->tree->nodes.count)
        PUSH(builder->tree->nodes,
             (struct account_node){parent, is_user,
                                   inherits ? MISSING : rule_number(rules, "Fairshare", 1), rules,
                                   key});
    return index;
}

/* The subject of the association that Slurm would choose, for the caller to free. In a log without
 * accounts it is the user's first. */
static char *subject_of(const struct cluster *cluster, const rule_set *rules,
                        const struct association *association)
{
    const struct dataset *data = cluster->data;
    const struct partition *partition = &cluster->partitions.items[association->partition];
    const char *account = dataset_name(data, association->account),
               *user = dataset_name(data, association->user);
    if (!*user)
        return xformat("%s|#%u|", account, association->counter);
    char *subject = xformat("%s|%s|%s", account, user, dataset_name(data, partition->name));
    if (rules_about(rules, RULE_ASSOCIATION, partition->cluster, subject).count)
        return subject;
    strrchr(subject, '|')[1] = 0;
    struct rule_list all = rules_about(rules, RULE_ASSOCIATION, partition->cluster, NULL);
    for (size_t i = 0; i < all.count && !*account; i++) {
        if (span_ends(span_of(all.items[i].subject), subject)) {
            free(subject);
            return xstrdup(all.items[i].subject);
        }
    }
    return subject;
}

void account_tree_init(struct account_tree *tree, const struct cluster *cluster,
                       const rule_set *rules)
{
    const struct request_set *set = request_set_of(cluster);
    struct builder builder = {tree, rules, {0}};
    *tree = (struct account_tree){.node_of_association =
                                      xmalloc(set->associations.count, sizeof(uint32_t))};
    EACH (rule, *rules)
        if (rule->kind == RULE_ASSOCIATION)
            add_node(&builder, rule->cluster, rule->subject, 0);
    EACH (association, set->associations) {
        char *subject = subject_of(cluster, rules, association);
        tree->node_of_association[association - set->associations.items] = add_node(
            &builder, cluster->partitions.items[association->partition].cluster, subject, 0);
        free(subject);
    }
    numbering_release(&builder.numbers);
}

void account_tree_release(struct account_tree *tree)
{
    free(tree->nodes.items);
    free(tree->node_of_association);
    *tree = (struct account_tree){0};
}

double request_billing(const struct cluster *cluster, const rule_set *rules,
                       const struct job_request *request)
{
    const struct partition *partition = &cluster->partitions.items[request->partition];
    struct span weights =
        span_of(rule_text(partition_rules(cluster, rules, partition), "TRESBillingWeights"));
    if (!weights.length)
        return request->amount.cpus;
    double greatest = 0, sum = 0;
    for (struct tres tres; tres_take(&weights, &tres);) {
        if (tres.resource >= TRES_COUNT ||
            (tres.gpu_type.length &&
             !span_is(tres.gpu_type, dataset_name(cluster->data, request->had_gpu_type))))
            continue;
        double part = or_else(tres.number, 0) * request->amount.of[tres.resource] /
                      (tres.resource == RESOURCE_MEM ? tres.unit_bytes : 1);
        if (cluster->policy.bill_greatest > 0 &&
            !(cluster->policy.bill_gpus_apart > 0 && tres.resource == RESOURCE_GPUS))
            greatest = greater(greatest, part);
        else
            sum += part;
    }
    return greatest + sum;
}
