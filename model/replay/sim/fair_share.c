#include "model/replay/sim/fair_share.h"

struct association_usage {
    double usage;   /* as of the last update */
    double rate;    /* of its running jobs */
    double pending; /* the usage since then, less `rate` times the time since then */
};

struct share_node {
    uint32_t parent; /* the nearest above it that has shares of its own */
    uint32_t first_child, children;
    double shares, children_shares;
    double usage, users; /* of all below it */
    double factor;
    double normalised_shares, effective_usage; /* for the classic factor */
};

struct sibling {
    double level; /* LevelFS */
    uint32_t node;
    bool is_user;
};

void fair_share_read_tree(struct fair_share *share)
{
    account_tree_release(&share->tree);
    free(share->nodes);
    free(share->children);
    account_tree_init(&share->tree, share->cluster, &share->cluster->rules);
    const struct account_node *stated = share->tree.nodes.items;
    uint32_t count = (uint32_t)share->tree.nodes.count, next = 0;
    struct share_node *nodes = share->nodes = xcalloc(count, sizeof(*nodes));
    share->children = xmalloc(count, sizeof(*share->children));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t parent = stated[i].parent;
        if (parent != NO_INDEX && !known(stated[parent].shares) && nodes[parent].parent != NO_INDEX)
            parent = nodes[parent].parent;
        nodes[i] = (struct share_node){parent, .shares = stated[i].shares, .factor = 1};
        if (parent != NO_INDEX) {
            nodes[parent].children++;
            nodes[parent].children_shares += or_else(stated[i].shares, 0);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        nodes[i].first_child = next;
        next += nodes[i].children;
        nodes[i].children = 0;
        if (nodes[i].parent != NO_INDEX)
            share
                ->children[nodes[nodes[i].parent].first_child + nodes[nodes[i].parent].children++] =
                i;
    }
}

static double next_reset(const struct cluster *cluster, double now)
{
    const struct zone *zone = &cluster->data->context->zone;
    enum reset_period period = (enum reset_period)cluster->policy.reset_period;
    if (period == RESET_NEVER)
        return INFINITY;
    if (period == RESET_DAILY)
        return period_end(zone, PERIOD_DAY, now);
    /* Slurm's week starts on Sunday. */
    if (period == RESET_WEEKLY)
        return period_end(zone, PERIOD_WEEK, now + DAY_S) - DAY_S;
    int months = period == RESET_MONTHLY ? 1 : period == RESET_QUARTERLY ? 3 : 12;
    do
        now = period_end(zone, PERIOD_MONTH, now);
    while ((civil_from(zone_local(zone, now)).month - 1) % months);
    return now;
}

/* A later sshare includes usage that the replay will charge again, and an undated one may be later.
 */
static void read_initial_usage(struct fair_share *share, double now)
{
    const struct cluster *cluster = share->cluster;
    struct numbering keys = {0};
    index_array association_of_key = {0};
    for (uint32_t i = 0; i < share->associations; i++)
        if (numbering_add(&keys, share->tree.nodes.items[share->tree.node_of_association[i]].key) ==
            association_of_key.count)
            PUSH(association_of_key, i);
    EACH (partition, cluster->partitions) {
        struct site_rules usage = site_rules_at(
            &cluster->data->site, dataset_name(cluster->data, partition->cluster), "usage", now);
        EACH (rule, usage) {
            uint32_t at = numbering_find(&keys, account_key(partition->cluster, rule->subject));
            double value;
            if (at < association_of_key.count && rule->seen > 0 && rule->seen <= now + DAY_S &&
                !strcmp(rule->key, "RawUsage") && span_number(span_of(rule->value), &value))
                share->usages[association_of_key.items[at]].usage =
                    value * exp2(lesser(rule->seen - now, 0) / cluster->policy.half_life_s);
        }
    }
    free(association_of_key.items);
    numbering_release(&keys);
}

void fair_share_init(struct fair_share *share, const struct cluster *cluster, double active_users,
                     double now)
{
    size_t count = request_set_of(cluster)->associations.count;
    *share = (struct fair_share){cluster,
                                 .active_users = active_users,
                                 now,
                                 next_reset(cluster, now),
                                 xcalloc(count, sizeof(struct association_usage)),
                                 count};
    fair_share_read_tree(share);
    read_initial_usage(share, now);
}

void fair_share_release(struct fair_share *share)
{
    account_tree_release(&share->tree);
    free(share->usages);
    free(share->nodes);
    free(share->children);
    free(share->siblings.items);
}

static void decay(struct fair_share *share, double now)
{
    double passed_s = now - share->updated_at,
           halvings = passed_s / share->cluster->policy.half_life_s;
    /* What was used meanwhile is taken to be spread evenly, and has decayed accordingly. */
    double kept = exp2(-halvings),
           kept_of_new = halvings > 1e-9 ? (1 - kept) / (halvings * M_LN2) : 1;
    for (struct association_usage *own = share->usages; own < share->usages + share->associations;
         own++) {
        own->usage = own->usage * kept + (own->pending + own->rate * passed_s) * kept_of_new;
        own->pending = 0;
    }
    share->updated_at = now;
}

static void reset_if_due(struct fair_share *share, double now)
{
    for (; now >= share->next_reset;
         share->next_reset = next_reset(share->cluster, share->next_reset)) {
        decay(share, share->next_reset);
        for (size_t i = 0; i < share->associations; i++)
            share->usages[i].usage = 0;
    }
}

void fair_share_charge(struct fair_share *share, uint32_t association, double rate, double now)
{
    /* Usage is spread evenly between updates, so they must not be far apart. */
    reset_if_due(share, now);
    if (now - share->updated_at > share->cluster->policy.half_life_s / 8)
        decay(share, now);
    struct association_usage *own = &share->usages[association];
    own->rate += rate;
    own->pending -= rate * (now - share->updated_at);
}

static int by_level(const void *first, const void *second)
{
    const struct sibling *a = first, *b = second;
    return a->level != b->level ? (a->level < b->level ? 1 : -1) : b->is_user - a->is_user;
}

static void add_children(struct fair_share *share, uint32_t parent)
{
    const struct share_node *above = &share->nodes[parent];
    for (uint32_t i = above->first_child; i < above->first_child + above->children; i++) {
        const struct share_node *node = &share->nodes[share->children[i]];
        bool is_user = share->tree.nodes.items[share->children[i]].is_user;
        double level = node->shares == 0 ? 0
                       : known(node->shares) && node->usage > 0
                           ? node->shares / above->children_shares / (node->usage / above->usage)
                           : INFINITY;
        if (is_user || known(node->shares))
            PUSH(share->siblings, (struct sibling){level, share->children[i], is_user});
    }
}

/* Fair Tree's walk, as it gives out ranks from the number of users downward. */
struct ranking {
    double users, rank, next_rank;
};

/* Ranks the users under the siblings from `first` on. Users who tie share a rank, and the children
 * of accounts that tie are ranked together. `tied` says that their parent tied with the user before
 * it. */
static void rank_siblings(struct fair_share *share, size_t first, bool tied,
                          struct ranking *ranking)
{
    size_t end = share->siblings.count;
    if (end - first > 1)
        qsort(share->siblings.items + first, end - first, sizeof(struct sibling), by_level);
    for (size_t i = first; i < end; i++) {
        struct sibling own = share->siblings.items[i];
        tied = i == first ? tied : own.level == share->siblings.items[i - 1].level;
        if (own.is_user) {
            ranking->rank = tied ? ranking->rank : ranking->next_rank;
            ranking->next_rank--;
            share->nodes[own.node].factor = ranking->rank / ranking->users;
            continue;
        }
        add_children(share, own.node);
        while (i + 1 < end && share->siblings.items[i + 1].level == own.level)
            add_children(share, share->siblings.items[++i].node);
        rank_siblings(share, end, tied, ranking);
        share->siblings.count = end;
    }
}

static void run_fair_tree(struct fair_share *share)
{
    const struct account_node *stated = share->tree.nodes.items;
    for (uint32_t root = 0; root < share->tree.nodes.count; root++) {
        if (stated[root].parent != NO_INDEX)
            continue;
        double users = share->nodes[root].users;
        share->siblings.count = 0;
        add_children(share, root);
        rank_siblings(share, 0, false, &(struct ranking){users, users, users});
    }
}

/* 2^(-effective usage / normalised shares / dampening). */
static void run_classic(struct fair_share *share)
{
    struct share_node *nodes = share->nodes;
    for (struct share_node *node = nodes; node < nodes + share->tree.nodes.count; node++) {
        const struct share_node *parent = node->parent == NO_INDEX ? NULL : &nodes[node->parent];
        if (!parent) {
            node->normalised_shares = 1;
            node->effective_usage = MISSING;
            continue;
        }
        const struct share_node *root = parent;
        while (root->parent != NO_INDEX)
            root = &nodes[root->parent];
        double part =
            known(node->shares) ? or_else(ratio(node->shares, parent->children_shares), 0) : 1;
        double usage = or_else(ratio(node->usage, root->usage), 0);
        node->normalised_shares = parent->normalised_shares * part;
        node->effective_usage = usage + (or_else(parent->effective_usage, usage) - usage) * part;
        node->factor = or_else(exp2(-ratio(node->effective_usage, node->normalised_shares) /
                                    share->cluster->policy.dampening),
                               0);
    }
}

/* Where nothing is stated of fair share, every user who is active in a usual week has an equal
 * share. */
static void run_equal_shares(struct fair_share *share)
{
    const struct request_set *set = request_set_of(share->cluster);
    double *by_user = xcalloc(set->counters, sizeof(*by_user)), all = 0;
    for (size_t i = 0; i < share->associations; i++) {
        by_user[set->associations.items[i].counter] += share->usages[i].usage;
        all += share->usages[i].usage;
    }
    for (size_t i = 0; i < share->associations; i++)
        share->nodes[share->tree.node_of_association[i]].factor =
            all > 0 ? exp2(-by_user[set->associations.items[i].counter] / all * share->active_users)
                    : 1;
    free(by_user);
}

void fair_share_update(struct fair_share *share, double now)
{
    struct share_node *nodes = share->nodes;
    size_t count = share->tree.nodes.count;
    reset_if_due(share, now);
    decay(share, now);
    if (!(share->cluster->policy.fair_tree > 0) && !share->cluster->has_accounts) {
        run_equal_shares(share);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        nodes[i].usage = 0;
        nodes[i].users = share->tree.nodes.items[i].is_user;
    }
    for (size_t i = 0; i < share->associations; i++)
        nodes[share->tree.node_of_association[i]].usage += greater(share->usages[i].usage, 0);
    for (size_t i = count; i--;) {
        if (nodes[i].parent != NO_INDEX) {
            nodes[nodes[i].parent].usage += nodes[i].usage;
            nodes[nodes[i].parent].users += nodes[i].users;
        }
    }
    (share->cluster->policy.fair_tree > 0 ? run_fair_tree : run_classic)(share);
}

void fair_share_get_usages(const struct fair_share *share, double *usages)
{
    for (size_t i = 0; i < share->associations; i++)
        usages[i] = share->usages[i].usage;
}

void fair_share_set_usages(struct fair_share *share, const double *usages)
{
    for (size_t i = 0; i < share->associations; i++)
        share->usages[i].usage = usages[i];
}

double fair_share_factor(const struct fair_share *share, uint32_t association)
{
    return share->nodes[share->tree.node_of_association[association]].factor;
}
