/* The features that a model may know about a job, when each becomes known, and their values as a
 * matrix. features.def lists them. */
#ifndef FEATURES_FEATURES_H
#define FEATURES_FEATURES_H

#include "base/data/matrix.h"
#include "base/data/table.h"
#include "features/queue/sweep.h"

/* FEATURE_ and then the feature's own name: FEATURE_mem_req, FEATURE_user_last_wait. */
enum feature_id {
#define FEATURE(name, ...) FEATURE_##name,
#include "features/features.def"
    FEATURE_COUNT
};

enum known_at { KNOWN_AT_SUBMISSION, KNOWN_AT_START, KNOWN_AT_END };

enum feature_trait {
    TRAIT_FROM_JOB = 1 << 0,    /* it can be read from the job's record */
    TRAIT_FROM_QUEUE = 1 << 1,  /* features_from_queue gives it, even for a job not yet submitted */
    TRAIT_TIMELESS = 1 << 2,    /* it has a value even for a job whose arrival time is unknown */
    TRAIT_CATEGORICAL = 1 << 3, /* its values are codes for names, with no order */
    TRAIT_WAIT_ONLY = 1 << 4,   /* it is of no use in forecasting how a job will end */
    TRAIT_ENDINGS = 1 << 5,     /* it tells how earlier jobs ended, and is not used for the wait */
    TRAIT_ASSUMED = 1 << 6,     /* `predict` assumes it: a single job, and not held */
    /* It comes from earlier jobs, which a new job may not have: */
    TRAIT_OF_USER = 1 << 7,    /* its user's or account's */
    TRAIT_OF_REQUEST = 1 << 8, /* its user's with the same request */
    TRAIT_OF_SIZE = 1 << 9,    /* its partition's of similar size */
    TRAIT_OF_NODES = 1 << 10,  /* it needs the nodes to be stated */
};

struct feature {
    enum feature_id id;
    const char *name;  /* for scripts, and so a contract */
    const char *label; /* for people: use feature_label */
    enum unit unit;
    const char *group; /* features of a group say much the same thing */
    enum known_at known_at;
    unsigned traits; /* a set of enum feature_trait */
    uint64_t needs;  /* fields that the log must have */
};

extern const struct feature all_features[FEATURE_COUNT];

struct feature_set {
    const struct feature *items[FEATURE_COUNT];
    size_t count;
};

/* The features in a comma list of names, or all of them for null, that the log can give and that
 * are known by `moment`. This is the one gate against leakage: with null, a feature that is known
 * later is left out. Naming one aborts, as does an unknown name. */
struct feature_set features_select(const struct dataset *data, const char *names,
                                   enum known_at moment);
/* Those that a job not yet submitted has too, but for any with one of the `unwanted` traits. */
struct feature_set features_for_forecast(const struct dataset *data, unsigned unwanted);
/* The feature's column in the set, or -1. */
int feature_column(const struct feature_set *set, enum feature_id id);

const char *feature_label(const struct dataset *data, const struct feature *feature);
/* A value as people read it: 4, 16 GB, 08:00, Monday. */
struct words feature_say(const struct feature *feature, double value, const struct zone *zone);

/* A column for each feature and a row for each job. Features of the queue cost a sweep of the whole
 * log, however few the jobs, so ask for all at once. */
struct matrix features_matrix(const struct dataset *data, const struct feature_set *set,
                              const uint32_t *jobs, size_t count);
/* The same from a sweep under way, which must not have reached any of the jobs. */
struct matrix features_sweep(struct queue_sweep *sweep, const struct feature_set *set,
                             const uint32_t *jobs, size_t count);
/* Writes the FEATURE_COUNT values, by feature_id, of a job that would join the queue now. Those
 * without TRAIT_FROM_QUEUE are missing. */
void features_from_queue(const struct queue_state *queue, const struct queue_request *request,
                         const struct zone *zone, float *values);

typedef ARRAY(uint32_t) job_indices;

/* The features of some jobs, computed in one sweep for several matrices. Set `data` and `set`, add
 * the jobs, and then fill `x` for `jobs` by features_matrix or features_sweep. */
struct feature_cache {
    const struct dataset *data;
    struct feature_set set;
    job_indices jobs;
    struct numbering rows; /* of `jobs` and `x`, by job */
    struct matrix x;
};

void feature_cache_add(struct feature_cache *cache, const job_indices *jobs);
/* As features_matrix. The cache must hold the jobs, and those features that take a sweep. */
struct matrix feature_cache_matrix(const struct feature_cache *cache, const struct feature_set *set,
                                   const uint32_t *jobs, size_t count);
void feature_cache_release(struct feature_cache *cache);

/* 0 for Monday, from local days since 1970, which began on a Thursday. */
static inline double weekday_of(double local_days)
{
    return known(local_days) ? (double)(((int64_t)floor(local_days) + 3) % 7) : MISSING;
}

#endif
