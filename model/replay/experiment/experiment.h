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
};

struct experiment {
    const struct dataset *data;
    const struct replay *replay;
    const struct scenarios *scenarios;
    struct interval period; /* over which use and energy are counted */
    int runs;
    struct cluster today; /* the replay's, with today's rules for the whole log */
    bool rules_differed;  /* from those, at some time in the log */
    struct resource_use *recorded_use;
    struct scenario_runs *baseline; /* under today's rules; each scenario's follow it */
    struct survival survival;
};

/* Runs every scenario, on all threads. Release it either way. */
int experiment_run(struct experiment *experiment, const struct dataset *data,
                   const struct scenarios *scenarios, struct interval period, struct error *error);
void experiment_release(struct experiment *experiment);

static inline const struct scenario_runs *experiment_scenario(const struct experiment *experiment,
                                                              size_t scenario)
{
    return &experiment->baseline[scenario + 1];
}

enum side { SIDE_RECORDED, SIDE_REPLAYED, SIDE_SCENARIO, SIDE_COUNT };
enum wait_figure {
    WAIT_MEAN,
    WAIT_P50,
    WAIT_P90,
    WAIT_P99,
    WAIT_SLOWDOWN,
    WAIT_GAVE_UP,
    WAIT_FIGURES
};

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
/* The recorded figure, moved as the replay's was: down in proportion, or up by as much. */
double comparison_expected(const struct comparison *comparison, enum wait_figure figure);
/* How many of all the log's jobs run in the replay but not in the scenario. */
double experiment_cannot_run(const struct experiment *experiment, size_t scenario);
/* Whether the scenario leaves every wait, and the CPUs and energy, as they were. */
bool experiment_changes_nothing(const struct experiment *experiment, size_t scenario);
/* How much later than in the replay, and than the period's end, its last job starts. */
double experiment_backlog_s(const struct experiment *experiment, size_t scenario);

#endif
