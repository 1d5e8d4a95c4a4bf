/* Giving a cluster another set of rules: those of an earlier date, or of a scenario. */
#ifndef CLUSTER_RULES_ADOPT_H
#define CLUSTER_RULES_ADOPT_H

#include "cluster/cluster.h"

/* The rules that a site's dumps give for a time; INFINITY for the latest. Each kind of which it has
 * no dump is taken from the cluster's own rules. For the caller to free. */
rule_set rules_from_site(const struct cluster *cluster, const struct site *site, double time);
/* The rules that held at a time of the log, with the site file's. For the caller to free. */
rule_set rules_at(const struct cluster *cluster, double time);
/* The first date after `time` at which they changed, or INFINITY. */
double rules_next_date(const struct cluster *cluster, double time);

/* Takes over `rules`, and sets all that they give differently from the cluster's own. The rest
 * stays as it was stated, fitted or changed. */
void cluster_adopt_rules(struct cluster *cluster, rule_set rules);
/* Makes today's rules hold for the whole log. Returns whether any earlier ones differed. */
bool cluster_use_todays_rules(struct cluster *cluster);

/* Appends the settings that affect scheduling and are not modelled, as a comma list. */
void cluster_list_not_modelled(const struct cluster *cluster, struct strbuf *out);

#endif
