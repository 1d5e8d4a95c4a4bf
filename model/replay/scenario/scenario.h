/* Scenarios: named lists of changes to a cluster and its workload. This is the one place that reads
 * them, whether from options, from a file or as a sweep. */
#ifndef MODEL_REPLAY_SCENARIO_SCENARIO_H
#define MODEL_REPLAY_SCENARIO_SCENARIO_H

#include "cluster/change/change.h"
#include "model/replay/sim/workload.h"

struct scenario {
    const char *name;
    ARRAY(struct change) changes;
    double swept_value; /* in a sweep: its value as a number, with durations in hours; or missing */
};

/* Zero it to start. */
struct scenarios {
    ARRAY(struct scenario) all;
    bool named; /* they came from files */
    /* An edited configuration, which every scenario starts from; or null. The caller sets it. */
    const struct site *proposal;
    /* In a sweep: the key, the partition that it names or null, and how its last value was written.
     */
    const char *swept_key, *swept_partition;
    bool swept_relative, swept_percent, swept_duration;
    struct arena texts;
};

/* Each of these fails with misuse on text that it cannot read. Call them in this order. */

/* Adds a scenario for each section of an INI file. Keys before any section are part of each, or are
 * the only scenario if there is no section. */
int scenarios_read(struct scenarios *scenarios, const char *path, struct error *error);
/* With no scenario yet, starts one that is named after a proposed file. */
void scenarios_name_proposal(struct scenarios *scenarios, const char *path);
/* Adds KEY=VALUE to every scenario. With none, it starts one that is named after its changes. */
int scenarios_add_change(struct scenarios *scenarios, const char *text, struct error *error);
/* Reads KEY=A,B,C or KEY=FROM..TO[:STEP], and replaces the one scenario, if there is one, by a copy
 * of it for each value. */
int scenarios_sweep(struct scenarios *scenarios, const char *text, struct error *error);
void scenarios_release(struct scenarios *scenarios);

/* A wait to stay within, as in p90=4h. */
struct wait_target {
    const char *measure; /* mean, p50, p90 or p99 */
    double wait_s;
};

/* Null gives p90 and a missing wait. */
int wait_target_parse(struct wait_target *target, const char *text, struct error *error);

/* Makes the changes in order, to copies. It fails on one that they cannot take. */
int scenario_apply(const struct scenario *scenario, struct workload *workload,
                   struct cluster *cluster, struct error *error);
/* Appends a line for each change that does not do just what it seems to. `before` is the cluster
 * without the scenario, and the other two are with it. */
void scenario_cautions(const struct scenario *scenario, const struct cluster *before,
                       const struct workload *workload, const struct cluster *after,
                       struct strbuf *out);

#endif
