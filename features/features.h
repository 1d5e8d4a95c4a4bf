/* What a model may know about a job, and from when. */
#ifndef FEATURES_FEATURES_H
#define FEATURES_FEATURES_H

#include "base/data/dataset.h"
#include "base/data/matrix.h"
#include "base/data/table.h"

enum known_at { KNOWN_AT_SUBMISSION, KNOWN_AT_START, KNOWN_AT_END };

struct feature {
    const char *name;  /* for scripts, and so a contract */
    const char *label; /* for people: use feature_label */
    enum unit unit;
    const char *group; /* features of a group say much the same thing */
    enum known_at known_at;
    uint64_t needs; /* fields that the log must have */
    /* Writes the feature's value for each of `count` jobs. Null for one that takes a sweep. */
    void (*fill)(const struct dataset *data, int variant, const uint32_t *jobs, size_t count,
                 float *out);
    int variant; /* tells apart features that share `fill` */
    int sight;   /* its place among the queue's sights (queue.h), or 0 */
};

enum { MOST_FEATURES = 160 };

struct feature_set {
    const struct feature *items[MOST_FEATURES];
    size_t count;
};

/* The features in a comma list of names, or all of them for null, that the log can give and that
 * are known by `moment`. This is the one gate against leakage: a later feature is left out of all,
 * and naming one aborts, as does an unknown name. */
struct feature_set features_select(const struct dataset *data, const char *names,
                                   enum known_at moment);
/* Those that a job not yet submitted has too: the request and the queue's sights. */
struct feature_set features_foreseen(const struct dataset *data, bool with_history);
/* The feature with this place among the sights. */
const struct feature *feature_of_sight(int sight);
const char *feature_label(const struct dataset *data, const struct feature *feature);
/* Whether its values only tell names apart, and mean nothing as numbers. */
bool feature_is_code(const struct feature *feature);
/* A value as people read it: 4, 16 GB, 08:00, Monday. */
struct words feature_say(const struct feature *feature, double value, const struct zone *zone);
/* A column for each feature and a row for each job. The queue's sights cost a sweep of the whole
 * log, however few the jobs, so ask for all at once. */
struct matrix features_matrix(const struct dataset *data, const struct feature_set *set,
                              const uint32_t *jobs, size_t count);
/* The same from a sweep under way, for jobs that are yet to arrive in it. */
struct sweep;
struct matrix features_sweep(struct sweep *sweep, const struct feature_set *set,
                             const uint32_t *jobs, size_t count);

/* The paper method's features. */
#define PAPER_WAIT_FEATURES \
    "mem_req,gpus,cpus,nodes,timelimit,priority,submits_1h,submits_3h,submits_6h,hour,weekday"
#define PAPER_ENERGY_FEATURES "elapsed,cpu_time,cpus,mem_req,gpus,nodes"

#endif
