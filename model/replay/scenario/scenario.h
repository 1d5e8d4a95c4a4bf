/* Scenarios: named lists of changes to a cluster and its workload. This is the one place that reads
 * them, whether from options, from a file or as a sweep. */
#ifndef MODEL_REPLAY_SCENARIO_SCENARIO_H
#define MODEL_REPLAY_SCENARIO_SCENARIO_H

#include "cluster/change/change.h"
#include "model/replay/sim/workload.h"

struct scenario {
    const char *name;
    ARRAY(struct change) changes;
    /* In a sweep: the first key's value as it was written, and as a number, with durations in
     * hours, or missing; and the other keys with their values, or "". */
    const char *swept_text;
    double swept_value;
    const char *series;
};

/* Zero it to start. */
struct scenarios {
    ARRAY(struct scenario) all;
    bool named; /* they came from files */
    /* An edited configuration, which every scenario starts from; or null. The caller sets it. */
    const struct site *proposal;
    /* In a sweep: its first key, how many values that has, the partition that every key names or
     * null, and how the first key's last value was written. */
    const char *swept_key, *swept_partition;
    size_t swept_values;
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
 * of it for each value. A further call makes a grid, in which the first key varies fastest. */
int scenarios_sweep(struct scenarios *scenarios, const char *text, struct error *error);
/* Adds a scenario whose name is its changes, parted by ';'. */
int scenarios_add(struct scenarios *scenarios, const char *changes, struct error *error);
void scenarios_release(struct scenarios *scenarios);

/* Figures of some jobs' waits. Those up to WAIT_P99 can be targets. */
enum wait_figure {
    WAIT_MEAN,
    WAIT_P50,
    WAIT_P90,
    WAIT_P99,
    WAIT_SLOWDOWN,
    WAIT_GAVE_UP,
    WAIT_FIGURES
};

/* A wait to stay within, as in p90=4h. */
struct wait_target {
    enum wait_figure figure;
    const char *measure; /* mean, p50, p90 or p99 */
    double wait_s;
};

/* Null gives p90 and a missing wait. `option` is for the error. */
int wait_target_parse(struct wait_target *target, const char *option, const char *text,
                      struct error *error);

/* Makes the changes in order, to copies. It fails on one that they cannot take. */
int scenario_apply(const struct scenario *scenario, struct workload *workload,
                   struct cluster *cluster, struct error *error);
/* Appends a line for each change that does not do just what it seems to. `before` is the cluster
 * without the scenario, and the other two are with it. */
void scenario_cautions(const struct scenario *scenario, const struct cluster *before,
                       const struct workload *workload, const struct cluster *after,
                       struct strbuf *out);

#endif
