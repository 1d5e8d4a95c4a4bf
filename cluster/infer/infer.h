/* What the recorded waits show of rules and down time that no source states. Inferring too finely
 * would only copy those waits into a replay. So capacity is inferred by the day and caps by the
 * week, each only from waiting that the other cannot explain. Private to cluster/. */
#ifndef CLUSTER_INFER_INFER_H
#define CLUSTER_INFER_INFER_H

#include "cluster/occupancy.h"

/* Adds the hours in which a partition never starts a job, and the downtimes of whole clusters. */
void infer_downtime(struct cluster *cluster);
/* After that, adds caps on users, and outages for the days on which capacity stood unused. */
void infer_caps_and_outages(struct cluster *cluster);
/* The last step of that. Where the limits are stated, it drops the caps that did not last, which
 * are noise. And it finds the caps of today. */
void infer_lasting_caps(struct cluster *cluster, const struct occupancy *occupancy);

#endif
