/* An experiment: scenarios simulated beside the replay under today's rules, several times each,
 * and how they compare. */
#ifndef MODEL_REPLAY_EXPERIMENT_EXPERIMENT_H
#define MODEL_REPLAY_EXPERIMENT_EXPERIMENT_H

#include "model/replay/calibrate/replay.h"
#include "model/replay/experiment/resource_use.h"
#include "model/replay/scenario/scenario.h"
#include "model/stats/bootstrap.h"
#include "model/stats/survival.h"

/* One scenario, or the replay, over all its runs. */
struct scenario_runs {
    /* By run, then job: missing for a job that is not there, INFINITY for one that cannot run. */
    float **waits_s;
    struct resource_use *use;  /* in the first run */
    struct strbuf differences; /* between a proposed configuration and today's, a line each */
    struct strbuf cautions;    /* on its changes, a line each */
    bool failed;               /* the cluster cannot take its changes, so it has nothing else */
};

/* Is told of an experiment's progress, from any thread, and cancels it by returning false. */
struct observer {
    bool (*report)(void *context, const char *task, double done);
    void *context;
};

struct experiment {
    const struct dataset *data;
    const struct replay *replay;
    struct workload
        workload;         /* the replay's, over the period in which use and energy are counted */
    struct cluster today; /* the replay's, with today's rules for the whole log */
    bool rules_differed;  /* from those, at some time in the log */
    struct resource_use *recorded_use;
    struct energy_baseline energy;
    struct survival survival;
    struct scenario_runs baseline; /* under today's rules; as many runs as the site file says */
    int baseline_runs;

    /* What experiment_run was last given, and found. */
    const struct scenarios *scenarios;
    int runs;
    ARRAY(struct scenario_runs) results;
    _Atomic bool cancelled; /* from then on, every scenario fails */

    /* The caller may set these. */
    struct observer observer; /* also before experiment_init */
    bool skips_failures;
    const char *task;          /* for the line of progress, */
    double done_from, done_to; /* on which one call of experiment_run covers this stretch */
};

/* Calibrates the replay of the latest `most_jobs`, and runs the baseline. The experiment starts as
 * zeros. Release the experiment either way. */
int experiment_init(struct experiment *experiment, const struct dataset *data, double most_jobs,
                    struct interval period, struct error *error);
/* Runs every scenario, on all threads, in place of any that it ran before. `runs` is at most the
 * baseline's. */
int experiment_run(struct experiment *experiment, const struct scenarios *scenarios, int runs,
                   struct error *error);
void experiment_release(struct experiment *experiment);
/* Today's cluster with a scenario's changes, and no proposal. Release it either way. */
int experiment_changed_cluster(const struct experiment *experiment, const struct scenario *scenario,
                               struct cluster *cluster, struct error *error);

static inline const struct scenario_runs *experiment_scenario(const struct experiment *experiment,
                                                              size_t scenario)
{
    return &experiment->results.items[scenario];
}

enum side { SIDE_RECORDED, SIDE_REPLAYED, SIDE_SCENARIO, SIDE_COUNT };

/* Figures are over the jobs that run on all three sides, so that turning jobs away does not pass
 * for shorter waits. */
struct comparison {
    double jobs;
    double cannot_run; /* jobs that run in the replay, and not in the scenario */
    double figures[SIDE_COUNT][WAIT_FIGURES]; /* means over the runs */
    double as_it_was[WAIT_FIGURES]; /* in the replay under the rules that held at the time */
    /* For the relative change in total wait: 90%, over the runs and resampled blocks of time. */
    struct confidence_interval change;
    double gain_share, lose_share; /* of jobs whose wait moves by over a minute and over a tenth */
};

struct comparison experiment_compare(const struct experiment *experiment, size_t scenario,
                                     const struct selection *selection);

enum effect { EFFECT_BETTER, EFFECT_WORSE, EFFECT_NONE, EFFECT_UNCLEAR };
/* Why an effect is unclear. */
enum unclarity { UNCLEAR_NOISE, UNCLEAR_ERROR, UNCLEAR_REPLAY, UNCLEAR_JOBS_BARRED };

extern const char *const effect_names[];

/* The relative change in the mean wait. */
double comparison_change(const struct comparison *comparison);
/* What the scenario does to the mean wait. It is unclear unless it is beyond both the scatter
 * between runs and blocks of time, and the replay's error on the same jobs. `why` may be null. */
enum effect comparison_effect(const struct comparison *comparison, const struct fidelity *fidelity,
                              enum unclarity *why);
/* The recorded figure, moved as the replay's was: down in proportion, or up by as much. */
double comparison_expected(const struct comparison *comparison, enum wait_figure figure);
/* How many of all the log's jobs run in the replay but not in the scenario. */
double experiment_cannot_run(const struct experiment *experiment, size_t scenario);
/* Whether the scenario leaves every wait, and the CPUs and energy, as they were. */
bool experiment_changes_nothing(const struct experiment *experiment, size_t scenario);
/* How much later than in the replay, and than the period's end, its last job starts. */
double experiment_backlog_s(const struct experiment *experiment, size_t scenario);
/* The change in all the cluster's energy, or missing. */
double experiment_change_kwh(const struct experiment *experiment, size_t scenario);

#endif
