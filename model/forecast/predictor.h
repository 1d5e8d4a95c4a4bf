/* All that is needed to forecast a job not yet submitted: fitted models, the state of the queue at
 * one moment, and what each partition has run. It does not refer to the dataset that it came from.
 */
#ifndef MODEL_FORECAST_PREDICTOR_H
#define MODEL_FORECAST_PREDICTOR_H

#include "model/forecast/targets.h"

/* The ways in which a request can be too large. */
enum measure {
    MEASURE_CPUS,
    MEASURE_NODES,
    MEASURE_GPUS,
    MEASURE_TIME,
    MEASURE_NODE_CPUS,
    MEASURE_NODE_GPUS,
    MEASURE_NODE_MEM,
    MEASURE_COUNT
};

void ask_measures(const struct ask *ask, double *measures);

struct partition_facts {
    char cluster[128], name[128];
    char gpu_types[256]; /* that its jobs used, as a comma list */
    uint64_t cluster_key, key, usual_qos;
    bool is_default;
    double jobs, gpu_jobs, last_start; /* of those that started */
    double seen[MEASURE_COUNT];        /* the greatest among them */
    double allowed[MEASURE_COUNT];     /* by the description of the nodes; or missing */
    double timelimit_s, mem_per_cpu;   /* the defaults, or else what is usual */
    double joules_per_cpu_s;           /* from readings and estimates alike */
};

struct habit {
    uint64_t user, account; /* a user's latest */
};

struct fitted {
    struct fitted_facts {
        size_t jobs;                          /* that it learnt from; 0 if there is no model */
        size_t trial_jobs;                    /* the latest, on which an earlier fit was tried */
        double log_error, baseline_log_error; /* there; the baseline is the training median */
        double bound_shift;                   /* that made the bound cover 90% there */
        double least_margin; /* from a median of over a minute to its bound, in logs */
        size_t columns;
        int sights[MOST_FEATURES];
    } facts;
    struct boost median, bound;
};

struct predictor {
    struct predictor_facts {
        double moment;  /* it knows only what happened before this */
        double log_end; /* for times counted back from it */
        bool latest;    /* the log is complete no further than `moment` */
        uint64_t fields;
    } facts;
    struct queue queue;
    struct fitted wait, energy;
    ARRAY(struct partition_facts) partitions; /* by cluster and name */
    ARRAY(struct habit) habits;
};

/* As of `at`, or of the end of the log's complete part if that is earlier or `at` is missing. */
const struct predictor *predictor_of(const struct dataset *data, double at);
/* Fills in `partitions` and `habits`. */
void predictor_survey(struct predictor *predictor, const struct dataset *data);
void predictor_release(struct predictor *predictor);

/* As bytes that only this build can read, with a checksum that covers `key` as well. */
void predictor_pack(const struct predictor *predictor, struct span key, struct strbuf *out);
/* False if the bytes are damaged or were packed for another key. Release it either way. */
bool predictor_unpack(struct predictor *predictor, struct span key, struct span bytes);

struct forecast {
    double median, bound;      /* missing with no model */
    double parts[SIGHT_COUNT]; /* how far each sight moved ln(1 + median) */
};

/* Sets of sights that the models have learnt to do without: all of a set may be given as missing.
 */
enum blind_spot { BLIND_NOWHERE, BLIND_USER = 1, BLIND_TWINS = 2, BLIND_SIZE = 4 };

enum blind_spot sight_blind_spot(int sight);
struct forecast fitted_forecast(const struct fitted *fitted, const float *sights);

static inline bool fitted_has_skill(const struct fitted *fitted)
{
    return fitted->facts.log_error <= 0.95 * fitted->facts.baseline_log_error;
}

#endif
