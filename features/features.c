#include "features/features.h"

const struct feature all_features[FEATURE_COUNT] = {
#define FEATURE(name, label, unit, group, known_at, traits, needs, ...) \
    [FEATURE_##name] = {FEATURE_##name, #name, label, unit, group, known_at, traits, needs},
#include "features/features.def"
};

static const struct feature *feature_named(struct span name)
{
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        if (span_is(name, all_features[i].name))
            return &all_features[i];
    abort();
}

struct feature_set features_select(const struct dataset *data, const char *names,
                                   enum known_at moment)
{
    struct feature_set set = {.count = 0};
    struct span rest = span_of(names ? names : "");
    for (size_t i = 0; names ? rest.length > 0 : i < FEATURE_COUNT; i++) {
        const struct feature *feature =
            names ? feature_named(span_take(&rest, ',')) : &all_features[i];
        if (names && feature->known_at > moment)
            abort();
        if (feature->known_at <= moment && dataset_has(data, feature->needs))
            set.items[set.count++] = feature;
    }
    return set;
}

struct feature_set features_for_forecast(const struct dataset *data, unsigned unwanted)
{
    struct feature_set all = features_select(data, NULL, KNOWN_AT_SUBMISSION), set = {.count = 0};
    unwanted |= data->site.nodes.count ? 0 : TRAIT_OF_NODES;
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->traits & TRAIT_FROM_QUEUE && !(all.items[i]->traits & unwanted))
            set.items[set.count++] = all.items[i];
    return set;
}

int feature_column(const struct feature_set *set, enum feature_id id)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i]->id == id)
            return (int)i;
    return -1;
}

const char *feature_label(const struct dataset *data, const struct feature *feature)
{
    bool allocated = feature->id == FEATURE_cpu_time && !dataset_has(data, HAS(CPU_USED));
    return allocated ? "Allocated CPU time" : feature->label;
}

struct words feature_say(const struct feature *feature, double value, const struct zone *zone)
{
    static const char *const days[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};
    struct words words = say_value(feature->unit, value, zone);
    if (!strcmp(feature->group, "hour") && value >= 0 && value < 24)
        snprintf(words.text, sizeof(words.text), "%02d:%02d", (int)value, (int)(value * 60) % 60);
    else if (!strcmp(feature->group, "weekday") && value >= 0 && value < 7)
        snprintf(words.text, sizeof(words.text), "%s", days[(int)value]);
    return words;
}

/* For every job, the earlier rows of its cluster that were submitted in the last so many hours. */
static void *count_submits(const struct dataset *data, const void *hours)
{
    float *counts = xmalloc(data->count, sizeof(*counts));
    uint32_t *recent = xcalloc(names_limit(&data->names), sizeof(*recent));
    for (size_t i = 0, oldest = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        for (; data->jobs[oldest].submit < job->submit - *(const int *)hours * HOUR_S; oldest++)
            recent[data->jobs[oldest].cluster]--;
        counts[i] = known(job->submit) ? (float)recent[job->cluster]++ : NAN;
    }
    free(recent);
    return counts;
}

/* `*counts` starts as null, and saves looking them up again for each job of a column. */
static double recent_submits(const struct dataset *data, const struct job *job, int hours,
                             const float **counts)
{
    static const struct derivation derivation = {count_submits, free};
    if (!*counts)
        *counts = dataset_derived(data, &derivation, hours, &hours);
    return (*counts)[job_index(data, job)];
}

static double hour_of(double local_s)
{
    return known(local_s) ? (double)((int64_t)floor(local_s / HOUR_S) % 24) : MISSING;
}

/* Aborts for a feature that takes a sweep. */
static double job_value(enum feature_id id, const struct dataset *data, const struct job *job,
                        const float **submits)
{
#define FEATURE(name, label, unit, group, known_at, traits, needs, from_job, from_queue) \
    if ((traits)&TRAIT_FROM_JOB && id == FEATURE_##name)                                 \
        return from_job;
#include "features/features.def"
    abort();
}

static void fill_from_jobs(const struct dataset *data, const struct feature *feature,
                           const uint32_t *jobs, size_t count, float *column)
{
    const float *submits = NULL;
    for (size_t i = 0; i < count; i++)
        column[i] = (float)job_value(feature->id, data, &data->jobs[jobs[i]], &submits);
}

/* Leaves unset the columns that only a sweep can fill. */
static struct matrix job_columns(const struct dataset *data, const struct feature_set *set,
                                 const uint32_t *jobs, size_t count)
{
    struct matrix x = matrix_make(count, set->count);
    for (size_t k = 0; k < set->count; k++)
        if (set->items[k]->traits & TRAIT_FROM_JOB)
            fill_from_jobs(data, set->items[k], jobs, count, matrix_column(&x, k));
    return x;
}

static void sweep_row(struct queue_sweep *sweep, uint32_t job, float *values)
{
    struct queue_request request = sweep_to_job(sweep, job);
    bool timed = known(request.time);
    request.time = or_else(request.time, 0);
    features_from_queue(&sweep->queue, &request, &sweep->data->context->zone, values);
    for (size_t id = 0; !timed && id < FEATURE_COUNT; id++)
        values[id] = all_features[id].traits & TRAIT_TIMELESS ? values[id] : NAN;
}

struct matrix features_sweep(struct queue_sweep *sweep, const struct feature_set *set,
                             const uint32_t *jobs, size_t count)
{
    /* A block of rows at a time, since the matrix is stored by columns. */
    enum { BLOCK = 64 };
    struct matrix x = job_columns(sweep->data, set, jobs, count);
    double *ranks = xmalloc(count, sizeof(*ranks));
    float block[BLOCK][FEATURE_COUNT];
    for (size_t i = 0; i < count; i++)
        ranks[i] = sweep->arrivals->rank[jobs[i]];
    uint32_t *order = order_by(ranks, count);
    for (size_t from = 0; from < count; from += BLOCK) {
        size_t rows = count - from < BLOCK ? count - from : BLOCK;
        for (size_t i = 0; i < rows; i++)
            sweep_row(sweep, jobs[order[from + i]], block[i]);
        for (size_t k = 0; k < set->count; k++)
            for (size_t i = 0; !(set->items[k]->traits & TRAIT_FROM_JOB) && i < rows; i++)
                matrix_column(&x, k)[order[from + i]] = block[i][set->items[k]->id];
    }
    free(order);
    free(ranks);
    return x;
}

struct matrix features_matrix(const struct dataset *data, const struct feature_set *set,
                              const uint32_t *jobs, size_t count)
{
    bool needs_sweep = false, needs_energy = false;
    for (size_t i = 0; i < set->count; i++) {
        needs_sweep |= !(set->items[i]->traits & TRAIT_FROM_JOB);
        needs_energy |= set->items[i]->traits & TRAIT_ENDINGS;
    }
    if (!needs_sweep)
        return job_columns(data, set, jobs, count);
    struct queue_sweep sweep;
    sweep_init(&sweep, data, needs_energy);
    struct matrix x = features_sweep(&sweep, set, jobs, count);
    sweep_release(&sweep);
    return x;
}

void feature_cache_add(struct feature_cache *cache, const job_indices *jobs)
{
    EACH (job, *jobs)
        if (numbering_add(&cache->rows, *job) == cache->jobs.count)
            PUSH(cache->jobs, *job);
}

struct matrix feature_cache_matrix(const struct feature_cache *cache, const struct feature_set *set,
                                   const uint32_t *jobs, size_t count)
{
    struct matrix x = matrix_make(count, set->count);
    uint32_t *rows = xmalloc(count, sizeof(*rows));
    for (size_t i = 0; i < count; i++)
        rows[i] = numbering_find(&cache->rows, jobs[i]);
    for (size_t k = 0; k < set->count; k++) {
        int cached = feature_column(&cache->set, set->items[k]->id);
        if (cached < 0)
            fill_from_jobs(cache->data, set->items[k], jobs, count, matrix_column(&x, k));
        for (size_t i = 0; cached >= 0 && i < count; i++)
            matrix_column(&x, k)[i] = matrix_column(&cache->x, cached)[rows[i]];
    }
    free(rows);
    return x;
}

void feature_cache_release(struct feature_cache *cache)
{
    numbering_release(&cache->rows);
    free(cache->jobs.items);
    free(cache->x.values);
}
