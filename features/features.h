/* What a model may know about a job, and from when. */
#ifndef FEATURES_FEATURES_H
#define FEATURES_FEATURES_H

#include "base/dataset.h"
#include "base/matrix.h"
#include "base/table.h"

enum known_at { KNOWN_AT_SUBMISSION, KNOWN_AT_START, KNOWN_AT_END };

struct feature {
    const char *name;  /* for scripts, and so a contract */
    const char *label; /* for people: use feature_label */
    enum unit unit;
    const char *group; /* features of a group say much the same thing */
    enum known_at known_at;
    uint64_t needs; /* fields that the log must have */
    /* Writes the feature's value for each of `count` jobs. */
    void (*fill)(const struct dataset *data, int variant, const uint32_t *jobs, size_t count,
                 float *out);
    int variant; /* tells apart features that share `fill` */
};

enum { MOST_FEATURES = 128 };

struct feature_set {
    const struct feature *items[MOST_FEATURES];
    size_t count;
};

/* The features in a comma list of names, or all of them for null, that the log can give and that
 * are known by `moment`. This is the one gate against leakage: a later feature is left out of all,
 * and naming one aborts, as does an unknown name. */
struct feature_set features_select(const struct dataset *data, const char *names,
                                   enum known_at moment);
const char *feature_label(const struct dataset *data, const struct feature *feature);
/* A column for each feature and a row for each job. */
struct matrix features_matrix(const struct dataset *data, const struct feature_set *set,
                              const uint32_t *jobs, size_t count);

/* The paper method's features. */
#define PAPER_WAIT_FEATURES \
    "mem_req,gpus,cpus,nodes,timelimit,priority,submits_1h,submits_3h,submits_6h,hour,weekday"
#define PAPER_ENERGY_FEATURES "elapsed,cpu_time,cpus,mem_req,gpus,nodes"

#endif
