#ifndef REPORT_THRESHOLDS_CLUSTER_H
#define REPORT_THRESHOLDS_CLUSTER_H

/* Capacity, causes of waiting and what-ifs. */

/* A doubt about less than this share of the capacity moves no share enough to mention. */
#define DOUBTFUL_CAPACITY_SHARE 0.02
/* Days with no submission are a gap in the log only if they outlast a long weekend, and this many
 * submissions were to be expected in them. */
enum { LOG_GAP_DAYS = 5, LOG_GAP_SUBMISSIONS = 200 };
/* Any busy partition has some queue, so demand is a finding only from this share of its CPUs. */
#define FINDING_WAITED_FOR_SHARE 0.1
/* Backfill drains nodes for wide jobs, so less idle time beside waiting jobs than this is normal.
 */
#define FINDING_IDLE_WAITING_SHARE 0.1
/* Power saving makes jobs wait for a boot, which a smaller share of all energy does not repay. */
#define FINDING_SLEEP_SHARE 0.05
/* A partition's main cause of waiting is named only if it has this share of all the waiting, and
 * this many hours of it: less is a few jobs. */
#define FINDING_WAITING_SHARE 0.05
#define FINDING_WAITING_HOURS 24
/* A scenario whose last job starts this share of the period late may not be keeping up. */
#define BACKLOG_SHARE 0.1

#endif
