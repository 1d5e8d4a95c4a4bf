/* Merging the rules that come from several dumps and dates. Neither their order nor repeats change
 * the result. */
#ifndef INGEST_MERGE_SITE_RULES_H
#define INGEST_MERGE_SITE_RULES_H

#include "base/data/provenance.h"
#include "base/data/site.h"

/* Whether two rules are of one cluster and kind; and also of one date. */
bool rules_share_kind(const struct site_rule *a, const struct site_rule *b);
bool rules_share_snapshot(const struct site_rule *a, const struct site_rule *b);
/* The snapshot that starts at this index of the sorted rules. */
struct site_rules rules_snapshot_from(const struct site *site, size_t first);

/* Counts the rules on which dumps of one date disagree. Zero it to start. */
struct rule_disputes {
    size_t count;
    struct site_rule example;
};

/* Of two values that dumps of one date give `rule`, the one to keep: the greater. */
const char *rule_settle(struct rule_disputes *disputes, const struct site_rule *rule,
                        const char *other);
void rule_disputes_note(const struct rule_disputes *disputes, struct provenance *provenance);

/* Sorts the rules, and unites the dumps of each snapshot. This is what a store takes. */
void site_rules_unite(struct site *site, struct provenance *provenance);
/* Leaves the rules as a dataset has them; see struct site. Also gives rules of an unknown cluster
 * to site_only_cluster, and takes from sshare what no dump of associations tells. */
void site_rules_merge(struct site *site, struct provenance *provenance);

#endif
