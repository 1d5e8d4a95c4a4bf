/* The thresholds by which the models and statistical tests reach a verdict. Those that a site may
 * change are settings, and a learner's hyper-parameters stand beside it. */
#ifndef MODEL_THRESHOLDS_H
#define MODEL_THRESHOLDS_H

/* Skill on later jobs. */

/* A model that explains under a tenth of the variance ranks its features mostly by noise. */
#define SKILL_MIN_R2 0.1
/* The share by which a log error must be below a constant's; a smaller gain is often luck. */
#define SKILL_MIN_GAIN 0.05
/* On fewer test jobs, one burst can decide the score. */
#define SKILL_MIN_JOBS 30
/* The gain's interval, at this customary confidence, must lie above 0. */
#define SKILL_CONFIDENCE 0.95
/* A model that knows nothing wins on all of fewer submissions too often, and no resampling shows
 * it. */
#define SKILL_MIN_SUBMISSIONS 10

/* The validation jobs are few, and come when the training set is at its smallest, which favours the
 * simple learners. So boosting is chosen unless another has an error that is lower by this share.
 */
#define LEARNER_MIN_GAIN 0.2

/* Drivers. */

/* Fewer training jobs cannot fill two leaves of a tree. */
#define DRIVERS_MIN_TRAINING_JOBS 10
/* Some twenty features get an interval each, so at 95% one would often exclude 0 by chance. */
#define DRIVERS_CONFIDENCE 0.99
/* At this rank correlation one feature can stand in for another, so they are shuffled together. */
#define GROUPED_MIN_CORRELATION 0.8
/* At this rank correlation a model cannot tell two features apart, and the table says so. */
#define NEAR_COPY_MIN_CORRELATION 0.95
/* The effect curve of a less important feature is mostly noise. */
#define EFFECT_MIN_IMPORTANCE 0.05
/* A rule must cover enough jobs to have a 90th percentile, and to be worth reading. */
#define RULE_MIN_JOBS 20
#define RULE_MIN_JOB_SHARE 0.02
/* A split that takes less than this share off the squared error only lengthens the rules. */
#define RULE_MIN_GAIN 0.01

/* Forecasts. */

/* The share of jobs that a forecast's upper bound should cover: the column is named p90_s. */
#define BOUND_COVERAGE 0.9
/* Long waits come in spells, in which a bound fails for many jobs before any of them shows it. So
 * for a predicted wait of over a minute, the bound aims at this. */
#define BOUND_COVERAGE_OF_WAITERS 0.93
/* And it is at least so many times the median, since the two are separate models. */
#define BOUND_MIN_FACTOR 2
/* Fewer jobs leave too few for validation once a fifth is held out. */
#define FORECAST_MIN_JOBS 20
/* With fewer separate submissions, the later tasks of arrays are needed as training jobs too. */
#define FORECAST_MIN_SUBMISSIONS 200

/* The simulated scheduler errs too, which no draw shows. So the bound on a waiting job's start is
 * put this many times as far off as the simulations have it, and later by Slurm's own delay. */
#define QUEUE_BOUND_FACTOR 1.3
#define QUEUE_BOUND_SLACK_S 300
/* A job that has waited this long, and that the simulations start at once, is held by something
 * that they lack. */
#define UNEXPLAINED_WAIT_S 600
/* The simulations are relied on alone if the replay has this share of such waits within
 * ONE_WAIT_MOST_FACTOR. Where the rules are stated, misses come mostly from chance, which the runs
 * do show, and a lower share will do. */
#define QUEUE_MIN_AGREEMENT 0.9
#define QUEUE_MIN_AGREEMENT_IF_STATED 0.4
/* If one job's simulated wait is off by more than this factor, the simulation cannot say what
 * another request would have changed. */
#define ONE_WAIT_MOST_FACTOR 2

/* Nodes that fail jobs. */

/* One or two users' failures on a node may be their own doing. */
#define SUSPECT_MIN_USERS 3
/* A fault of the whole cluster can be over in half an hour, so a job is compared with those that
 * started or ended within this of it. */
#define SUSPECT_SAME_TIME_S 900
/* If this share of the users fail on other nodes at that time, the fault is the cluster's. A lower
 * share comes by chance too often, and allowing for it would hide bad nodes. */
#define SUSPECT_CLUSTER_FAULT_SHARE 0.5
/* All who fail on a node between two successes on other nodes count as this many users, which is
 * too few to make a suspect: they may all have met one fault of the cluster. */
#define SUSPECT_UNCOMPARED_USERS (SUSPECT_MIN_USERS - 1)

/* Before and after a change. */

/* Each side must hold every day of the week. */
#define SHIFT_MIN_DAYS 7
/* One block of days says nothing of how much a side varies. */
#define SHIFT_MIN_BLOCKS 2
/* The customary chance that any of a table's intervals misses. */
#define SHIFT_FALSE_ALARM 0.05
/* Another day must explain this many times as much, since the best of many gains by chance. */
#define SHIFT_OTHER_DAY_RATIO 1.25
/* A queue takes days to respond, so a shift this near the given day is put down to it. */
#define SHIFT_SAME_DAY_WITHIN 3

#endif
