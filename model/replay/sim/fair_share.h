/* Each association's decaying usage, and the fair-share factor that follows. Private to the
 * simulator.
 */
#ifndef MODEL_REPLAY_SIM_FAIR_SHARE_H
#define MODEL_REPLAY_SIM_FAIR_SHARE_H

#include "cluster/rules/accounts.h"

struct fair_share {
    const struct cluster *cluster;
    struct account_tree tree;
    double active_users;
    double updated_at, next_reset;
    struct association_usage *usages; /* by association of the request set */
    size_t associations;
    struct share_node *nodes;       /* parallel to the tree's */
    uint32_t *children;             /* each node's, one after another */
    ARRAY(struct sibling) siblings; /* room for Fair Tree to sort them in */
};

/* Usage starts from an sshare that was taken at about `now`, and otherwise from nothing. */
void fair_share_init(struct fair_share *share, const struct cluster *cluster, double active_users,
                     double now);
/* Follows a change of the cluster's rules. The usage is kept. */
void fair_share_read_tree(struct fair_share *share);
void fair_share_release(struct fair_share *share);
/* From `now`, the association is charged `rate` more for each second; or less, if it is negative.
 */
void fair_share_charge(struct fair_share *share, uint32_t association, double rate, double now);
/* Brings the usage up to `now`, and works out the factors anew. */
void fair_share_update(struct fair_share *share, double now);
/* Each association's usage as of the last update. */
void fair_share_get_usages(const struct fair_share *share, double *usages);
void fair_share_set_usages(struct fair_share *share, const double *usages);
/* From 0 to 1, as of the last update. */
double fair_share_factor(const struct fair_share *share, uint32_t association);

#endif
