#include "report/analyses/gpu/gpu_query.h"

#include "base/time/timestamp.h"

int gpu_check_log(const struct dataset *data, struct error *error)
{
    const setting_map *sizes = &dataset_settings(data)->gpu_memory;
    double gb;
    EACH (size, *sizes)
        if (!span_number(span_of(size->value), &gb) || gb <= 0)
            return misuse(error, "gpu_memory.%s takes a number of GB, not '%s'", size->key,
                          size->value);
    if (gpu_uses_of(data)->all.count)
        return 0;
    return fail(error, "the log shows no GPU; if jobs had some, ask sacct for AllocTRES, which "
                       "needs gres/gpu in slurm.conf's AccountingStorageTRES");
}

/* A flag for each job. It is cached, as it is much quicker to scan than the jobs themselves. */
static void *mark_gpu_jobs(const struct dataset *data, const void *unused)
{
    (void)unused;
    bool *marks = xmalloc(data->count, sizeof(*marks));
    for (size_t i = 0; i < data->count; i++)
        marks[i] = data->jobs[i].gpus > 0;
    return marks;
}

/* Gives the query a new list of jobs, without freeing the old one. */
static void keep_gpu_jobs(struct query *query)
{
    static const struct derivation derivation = {mark_gpu_jobs, free};
    const bool *marks = dataset_derived(query->data, &derivation, 0, NULL);
    uint32_t *jobs = xmalloc(query->selection.count, sizeof(*jobs));
    size_t count = 0;
    for (size_t i = 0; i < query->selection.count; i++)
        if (marks[query->selection.jobs[i]])
            jobs[count++] = query->selection.jobs[i];
    query->selection.jobs = jobs;
    query->selection.count = count;
}

static int select_between(struct query *narrowed, const struct query *query, const char *since,
                          const char *until, struct error *error)
{
    struct request request = query->request;
    struct query wide;
    request.since = since;
    request.until = until;
    int status = query_init(&wide, query->data, &request, error);
    query_release(narrowed);
    *narrowed = wide;
    narrowed->by = query->by;
    narrowed->request = query->request;
    keep_gpu_jobs(narrowed);
    query_release(&wide);
    return status;
}

static int fall_back(struct query *narrowed, const struct query *query, double length_s,
                     struct table *table, struct error *error)
{
    const struct zone *zone = &query->data->context->zone;
    double last = MISSING;
    if (select_between(narrowed, query, NULL, NULL, error))
        return -1;
    EACH_JOB (job, &narrowed->selection)
        last = greater(last, job_ran(job) ? job->stop + 1 : MISSING);
    if (!known(last)) {
        narrowed->selection.count = 0;
        return 0;
    }
    double first = greater(last - length_s, 0);
    if (table)
        table_note(table,
                   "No GPU job is in the last %s, so this is the latest such window that has one: "
                   "%s to %s.",
                   say_seconds(length_s).text, say_time(zone, first).text,
                   say_time(zone, last).text);
    return select_between(narrowed, query, say_iso(first).text, say_iso(last).text, error);
}

int gpu_query_init(struct query *narrowed, const struct query *query, struct table *table,
                   struct error *error)
{
    double length_s;
    *narrowed = *query;
    keep_gpu_jobs(narrowed);
    if (gpu_check_log(query->data, error))
        return -1;
    if (!narrowed->selection.count && query->request.since && !query->request.until &&
        duration_parse_unit(span_of(query->request.since), &length_s) &&
        fall_back(narrowed, query, length_s, table, error))
        return -1;
    return narrowed->selection.count ? 0
                                     : fail(error, "no GPU job matches the window and the filters");
}

double cluster_gpu_hours(const struct query *query)
{
    const struct gpu_uses *uses = gpu_uses_of(query->data);
    struct group all = {.selection = query->selection};
    double hours = 0;
    for (size_t i = 0; i < query->data->count; i++)
        if (uses->slots[i])
            hours += or_else(group_gpu_hours(&all, &query->data->jobs[i]), 0);
    return hours;
}
