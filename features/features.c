#include "features/features.h"

#include "features/queue/sweep.h"

#define FILL(name)                                                                                \
    static void name(const struct dataset *data, int variant, const uint32_t *jobs, size_t count, \
                     float *out)

FILL(fill_field)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (float)job_number(&data->jobs[jobs[i]], variant);
}

/* The request, else the allocation. */
FILL(fill_request)
{
    enum field allocated = variant + (FIELD_CPUS - FIELD_CPUS_REQ);
    for (size_t i = 0; i < count; i++) {
        const struct job *job = &data->jobs[jobs[i]];
        out[i] = (float)or_else(job_number(job, variant), job_number(job, allocated));
    }
}

_Static_assert(FIELD_MEM - FIELD_MEM_REQ == FIELD_CPUS - FIELD_CPUS_REQ,
               "requests and allocations pair up");

FILL(fill_cpu_time)
{
    (void)variant;
    fill_field(data, dataset_has(data, HAS(CPU_USED)) ? FIELD_CPU_USED : FIELD_CPU_ALLOC, jobs,
               count, out);
}

enum { HOUR, WEEKDAY };

FILL(fill_calendar)
{
    for (size_t i = 0; i < count; i++) {
        double local = zone_local(&data->context->zone, data->jobs[jobs[i]].submit);
        double hours = floor(local / HOUR_S);
        /* 1970 began on a Thursday. */
        out[i] = !known(local) ? NAN
                               : (float)(variant == HOUR ? (int64_t)hours % 24
                                                         : ((int64_t)hours / 24 + 3) % 7);
    }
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

FILL(fill_submits)
{
    static const struct derivation derivation = {count_submits, free};
    const float *counts = dataset_derived(data, &derivation, variant, &variant);
    for (size_t i = 0; i < count; i++)
        out[i] = counts[jobs[i]];
}

enum { CPU_EFF, MEM_EFF, TIME_EFF };

FILL(fill_efficiency)
{
    double (*const efficiency[])(const struct job *) = {job_cpu_eff, job_mem_eff, job_time_eff};
    for (size_t i = 0; i < count; i++)
        out[i] = (float)efficiency[variant](&data->jobs[jobs[i]]);
}

#define SUBMISSION KNOWN_AT_SUBMISSION

static const struct feature features[] = {
    {"mem_req", "Requested memory", UNIT_BYTES, "memory", SUBMISSION, HAS(MEM), fill_request,
     FIELD_MEM_REQ, SIGHT_MEM},
    {"gpus", "Requested GPUs", UNIT_COUNT, "gpus", SUBMISSION, HAS(GPUS), fill_request,
     FIELD_GPUS_REQ, SIGHT_GPUS},
    {"cpus", "Requested CPUs", UNIT_COUNT, "size", SUBMISSION, HAS(CPUS), fill_request,
     FIELD_CPUS_REQ, SIGHT_CPUS},
    {"nodes", "Requested nodes", UNIT_COUNT, "size", SUBMISSION, HAS(NODES), fill_request,
     FIELD_NODES_REQ, SIGHT_NODES},
    {"timelimit", "Time limit", UNIT_SECONDS, "time limit", SUBMISSION, HAS(TIMELIMIT), fill_field,
     FIELD_TIMELIMIT, SIGHT_TIMELIMIT},
    /* An array task's is recorded as it starts, and includes its age. */
    {"priority", "Priority", UNIT_NUMBER, "priority", KNOWN_AT_START, HAS(PRIORITY), fill_field,
     FIELD_PRIORITY, NO_SIGHT},
    {"submits_1h", "Submissions in the last hour", UNIT_COUNT, "load", SUBMISSION, HAS(SUBMIT),
     fill_submits, 1, NO_SIGHT},
    {"submits_3h", "Submissions in the last 3 hours", UNIT_COUNT, "load", SUBMISSION, HAS(SUBMIT),
     fill_submits, 3, NO_SIGHT},
    {"submits_6h", "Submissions in the last 6 hours", UNIT_COUNT, "load", SUBMISSION, HAS(SUBMIT),
     fill_submits, 6, NO_SIGHT},
    {"hour", "Hour of submission", UNIT_PLAIN, "hour", SUBMISSION, HAS(SUBMIT), fill_calendar, HOUR,
     NO_SIGHT},
    {"weekday", "Weekday of submission", UNIT_PLAIN, "weekday", SUBMISSION, HAS(SUBMIT),
     fill_calendar, WEEKDAY, NO_SIGHT},
    {"elapsed", "Run time", UNIT_SECONDS, "run time", KNOWN_AT_END, HAS(ELAPSED), fill_field,
     FIELD_ELAPSED, NO_SIGHT},
    {"cpu_time", "CPU time used", UNIT_SECONDS, "cpu time", KNOWN_AT_END, HAS(CPU_ALLOC),
     fill_cpu_time, 0, NO_SIGHT},
    {"cpu_eff", "CPU efficiency", UNIT_SHARE, "efficiency", KNOWN_AT_END,
     HAS(CPU_USED) | HAS(ELAPSED), fill_efficiency, CPU_EFF, NO_SIGHT},
    {"mem_eff", "Memory efficiency", UNIT_SHARE, "efficiency", KNOWN_AT_END,
     HAS(MEM_USED) | HAS(MEM), fill_efficiency, MEM_EFF, NO_SIGHT},
    {"time_eff", "Time efficiency", UNIT_SHARE, "efficiency", KNOWN_AT_END,
     HAS(ELAPSED) | HAS(TIMELIMIT), fill_efficiency, TIME_EFF, NO_SIGHT},
#define SIGHT(id, name, label, unit, group, needs) \
    {name, label, unit, group, SUBMISSION, needs, NULL, 0, SIGHT_##id},
#include "features/queue/sights.def"
};

_Static_assert(COUNT_OF(features) <= MOST_FEATURES, "a set can hold every feature");

static const struct feature *feature_named(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (span_is(name, features[i].name))
            return &features[i];
    abort();
}

struct feature_set features_select(const struct dataset *data, const char *names,
                                   enum known_at moment)
{
    struct feature_set set = {.count = 0};
    struct span rest = span_of(names ? names : "");
    for (size_t i = 0; names ? rest.length > 0 : i < COUNT_OF(features); i++) {
        const struct feature *feature = names ? feature_named(span_take(&rest, ',')) : &features[i];
        if (names && feature->known_at > moment)
            abort();
        if (feature->known_at <= moment && dataset_has(data, feature->needs))
            set.items[set.count++] = feature;
    }
    return set;
}

struct feature_set features_foreseen(const struct dataset *data, bool with_history)
{
    struct feature_set all = features_select(data, NULL, KNOWN_AT_SUBMISSION), set = {.count = 0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->sight && (with_history || all.items[i]->sight < FIRST_HISTORY_SIGHT))
            set.items[set.count++] = all.items[i];
    return set;
}

const struct feature *feature_of_sight(int sight)
{
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].sight == sight)
            return &features[i];
    abort();
}

const char *feature_label(const struct dataset *data, const struct feature *feature)
{
    bool allocated = feature->fill == fill_cpu_time && !dataset_has(data, HAS(CPU_USED));
    return allocated ? "Allocated CPU time" : feature->label;
}

bool feature_is_code(const struct feature *feature)
{
    return feature->sight >= SIGHT_PARTITION && feature->sight <= SIGHT_ACCOUNT;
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

static struct matrix fill_unswept(const struct dataset *data, const struct feature_set *set,
                                  const uint32_t *jobs, size_t count)
{
    struct matrix matrix = matrix_make(count, set->count);
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i]->fill)
            set->items[i]->fill(data, set->items[i]->variant, jobs, count,
                                matrix_column(&matrix, i));
    return matrix;
}

struct matrix features_sweep(struct sweep *sweep, const struct feature_set *set,
                             const uint32_t *jobs, size_t count)
{
    /* A block of rows at a time, since the matrix runs by columns. */
    enum { BLOCK = 64 };
    struct matrix matrix = fill_unswept(sweep->data, set, jobs, count);
    double *places = xmalloc(count, sizeof(*places));
    float sights[BLOCK][SIGHT_COUNT];
    for (size_t i = 0; i < count; i++)
        places[i] = sweep->arrivals->place[jobs[i]];
    uint32_t *order = order_by(places, count);
    for (size_t from = 0; from < count; from += BLOCK) {
        size_t rows = count - from < BLOCK ? count - from : BLOCK;
        for (size_t i = 0; i < rows; i++)
            sweep_observe(sweep, jobs[order[from + i]], sights[i]);
        for (size_t k = 0; k < set->count; k++)
            for (size_t i = 0; !set->items[k]->fill && i < rows; i++)
                matrix_column(&matrix, k)[order[from + i]] = sights[i][set->items[k]->sight];
    }
    free(order);
    free(places);
    return matrix;
}

struct matrix features_matrix(const struct dataset *data, const struct feature_set *set,
                              const uint32_t *jobs, size_t count)
{
    bool swept = false, with_history = false;
    for (size_t i = 0; i < set->count; i++) {
        swept |= !set->items[i]->fill;
        with_history |= set->items[i]->sight >= FIRST_HISTORY_SIGHT;
    }
    if (!swept)
        return fill_unswept(data, set, jobs, count);
    struct sweep sweep;
    sweep_init(&sweep, data, with_history);
    struct matrix matrix = features_sweep(&sweep, set, jobs, count);
    sweep_release(&sweep);
    return matrix;
}
