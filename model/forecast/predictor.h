/* All that is needed to forecast a job not yet submitted: fitted models, the state of the queue at
 * one moment, and what each partition has run. It can be saved, and used without the log. */
#ifndef MODEL_FORECAST_PREDICTOR_H
#define MODEL_FORECAST_PREDICTOR_H

#include "cluster/request.h"
#include "features/energy/cost.h"
#include "model/forecast/targets.h"
#include "model/thresholds.h"

/* The ways in which a request can be too large. */
enum request_measure {
    MEASURE_CPUS,
    MEASURE_NODES,
    MEASURE_GPUS,
    MEASURE_TIME,
    MEASURE_NODE_CPUS,
    MEASURE_NODE_GPUS,
    MEASURE_NODE_MEM,
    MEASURE_COUNT
};

void request_measures(const struct queue_request *request, double *measures);

struct predictor_partition {
    char cluster[128], name[128];
    char gpu_types[256];                    /* that its jobs used, as a comma list */
    uint64_t cluster_hash, hash, usual_qos; /* by name_hash */
    bool is_default;
    double jobs, gpu_jobs, last_start; /* of those that started */
    double seen[MEASURE_COUNT];        /* the greatest among them */
    double allowed[MEASURE_COUNT];     /* by the description of the nodes; or missing */
    struct node_types node_types;      /* likewise; or none */
    union resources users_peak;      /* the most that any one user had running in the last weeks */
    double timelimit_s, mem_per_cpu; /* the defaults, or else what is usual */
    double joules_per_cpu_s;         /* from readings and estimates alike */
    struct energy_range nominal_factors; /* on that, if it rests on nominal watts; or missing */
};

struct predictor_user {
    uint64_t hash, last_account; /* by name_hash */
};

/* The models of one target's median and of its bounds. */
struct forecaster {
    struct forecaster_info {
        size_t training_jobs;   /* 0 if there are no models */
        size_t validation_jobs; /* the latest, on which models of the earlier ones were scored */
        double log_error, baseline_log_error; /* there; the baseline is the training median */
        bool has_skill;
        /* What is added to each bound so that it covers enough of the validation jobs, on the scale
         * of ln(1 + value). The upper has one for each class of wait. */
        double bound_shifts[WAIT_CLASSES], low_shift;
        size_t columns;
        enum feature_id features[FEATURE_COUNT]; /* by column */
    } info;
    struct boost median, bound, low; /* only energy has the last, a lower bound */
};

struct predictor {
    struct predictor_info {
        double moment;   /* it knows only what happened before this */
        double log_end;  /* for times counted back from it */
        bool latest;     /* the log is complete no further than `moment` */
        uint64_t fields; /* that the log has */
    } info;
    struct queue_state queue;
    struct forecaster wait, energy;
    ARRAY(struct predictor_partition) partitions; /* by cluster and name */
    ARRAY(struct predictor_user) users;
    ARRAY(uint64_t) accounts, qos; /* that jobs have had, by name_hash */
};

/* As of `at`, or of the end of the log's complete part if that is earlier or `at` is missing. */
const struct predictor *predictor_of(const struct dataset *data, double at);
/* The part of that which fills in `partitions` and all that follows it. */
void predictor_add_partitions(struct predictor *predictor, const struct dataset *data);
void predictor_release(struct predictor *predictor);

/* As bytes that only this build can read, with a checksum that covers `key` as well. */
void predictor_pack(const struct predictor *predictor, struct span key, struct strbuf *out);
/* False if the bytes are damaged or were packed for another key. Release it either way. */
bool predictor_unpack(struct predictor *predictor, struct span key, struct span bytes);

enum { MAX_CONTRIBUTIONS = 3 };

struct job_forecast {
    double wait_s, wait_bound_s, joules; /* medians, but for the bound; missing with no model */
    struct energy_range joules_range;    /* that four in five such jobs are within */
    double likely_elapsed_s;             /* going by similar jobs; missing if the log cannot tell */
    double shortest_s, longest_s;        /* of the latest of those; missing if there are few */
    /* The groups of features that moved the wait's median most, greatest first. */
    struct contribution {
        const struct feature *feature; /* the group's strongest */
        double value;                  /* that feature's */
        double log_factor;             /* the whole group's, on ln(1 + wait) */
    } contributions[MAX_CONTRIBUTIONS];
};

/* For a job submitted `at` a time no earlier than the predictor's moment. With `any_user`, no
 * user's earlier jobs count. */
struct job_forecast predictor_forecast(const struct predictor *predictor,
                                       struct queue_request request, bool any_user,
                                       const struct zone *zone, double at);

#endif
