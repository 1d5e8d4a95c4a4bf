/* The tree of accounts and users, and what each job's QOS and billing are. */
#ifndef CLUSTER_RULES_ACCOUNTS_H
#define CLUSTER_RULES_ACCOUNTS_H

#include "cluster/request.h"

/* An account or a user within one: what Slurm calls an association. */
struct account_node {
    uint32_t parent; /* NO_INDEX for a cluster's root */
    bool is_user;
    double shares;          /* missing for Fairshare=parent */
    struct rule_list rules; /* none if only the log knows of it */
    uint64_t key;           /* the same in every tree */
};

/* The stated associations, and one for each job whose own is not stated. */
struct account_tree {
    ARRAY(struct account_node) nodes; /* each after its parent */
    uint32_t *node_of_association;    /* by the request set's */
};

/* It refers to `rules`, which must not change while it is in use. */
void account_tree_init(struct account_tree *tree, const struct cluster *cluster,
                       const rule_set *rules);
void account_tree_release(struct account_tree *tree);
/* The key of the node with this subject. */
uint64_t account_key(name_id cluster, const char *subject);

/* A job's QOS. Its rules are none if it is not stated. */
static inline struct rule_list qos_rules(const struct cluster *cluster, const rule_set *rules,
                                         name_id qos)
{
    return rules_about(rules, RULE_QOS, 0, dataset_name(cluster->data, qos));
}

static inline struct rule_list partition_rules(const struct cluster *cluster, const rule_set *rules,
                                               const struct partition *partition)
{
    return rules_about(rules, RULE_PARTITION, partition->cluster,
                       dataset_name(cluster->data, partition->name));
}

/* Its billing TRES: its CPUs, or what its partition's TRESBillingWeights make of it. */
double request_billing(const struct cluster *cluster, const rule_set *rules,
                       const struct job_request *request);

#endif
