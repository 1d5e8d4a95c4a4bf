#include "ingest/load.h"

#include "base/say.h"
#include "base/window.h"
#include "ingest/merge.h"
#include "ingest/pseudonyms.h"
#include "ingest/settle.h"
#include "ingest/sources.h"
#include "ingest/store/store.h"

static double latest_time(const struct intake *intake)
{
    double last = -INFINITY;
#pragma omp parallel for num_threads(intake->data->context->threads) reduction(max : last)
    for (size_t i = 0; i < intake->jobs.count; i++)
        last = greater(last, record_last_time(&intake->jobs.items[i]));
    return isfinite(last) ? last : MISSING;
}

/* The window and its margin: the same jobs are kept from a log as a store is asked for. */
static int find_horizon(const struct intake *intake, double last, struct window *horizon,
                        struct error *error)
{
    const struct context *context = intake->data->context;
    if (window_parse(horizon, intake->options->since, intake->options->until, &context->zone,
                     floor(last) + 1, error))
        return -1;
    horizon->from -= context->settings.window_margin_days * DAY_S;
    horizon->to += context->settings.window_margin_days * DAY_S;
    return 0;
}

static void keep_within(job_list *jobs, struct window horizon)
{
    size_t kept = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = &jobs->items[i];
        if (!(job->submit >= horizon.to) &&
            !(job_is_over(job) && record_last_time(job) < horizon.from))
            jobs->items[kept++] = *job;
    }
    jobs->count = kept;
}

static int check_faults(const struct intake *intake, struct error *error)
{
    const struct provenance *provenance = &intake->data->provenance;
    for (size_t i = 0; intake->options->strict && i < provenance->faults.count; i++) {
        if (provenance->faults.items[i].severity == FAULT_NOTICE)
            continue;
        char *description = provenance_describe(provenance, &provenance->faults.items[i]);
        error_set(error, false, "%s With --strict, that is fatal", description);
        free(description);
        return -1;
    }
    return 0;
}

/* A file of which every row was rejected is not the log that it was taken for. */
static int check_usable(const struct intake *intake, struct error *error)
{
    const struct provenance *provenance = &intake->data->provenance;
    for (size_t i = 0; i < provenance->sources.count; i++) {
        const struct source *source = &provenance->sources.items[i];
        if (source->rejected_rows && !source->job_rows && !intake->jobs.count)
            return fail(error, "%s: no usable job row", source->name);
    }
    return 0;
}

/* Reads and merges all sources. `last` gets the latest moment that any of them tells of. */
static int gather(struct intake *intake, bool for_store, double *last, struct error *error)
{
    struct window horizon;
    if (sources_read(intake, error))
        return -1;
    bool lone_store = intake->stores.count == 1 && !intake->jobs.count && !intake->strays.count;
    *last = latest_time(intake);
    for (size_t i = 0; i < intake->stores.count; i++) {
        struct store_summary summary;
        if (store_summarise(intake->stores.items[i], &summary, error))
            return -1;
        *last = greater(*last, summary.last);
    }
    if (find_horizon(intake, *last, &horizon, error))
        return -1;
    /* Merging compares every field, but a lone store is merged already. */
    for (size_t i = 0; i < intake->stores.count; i++)
        if (store_load(intake, intake->stores.items[i], horizon,
                       lone_store ? intake->options->fields : EVERY_FIELD, error))
            return -1;
    if (!lone_store)
        merge_records(intake);
    /* The jobs of stray steps may be in the store. */
    if (!for_store || intake->options->strict)
        merge_strays(intake);
    if (check_faults(intake, error) || check_usable(intake, error))
        return -1;
    if (known(horizon.from) || known(horizon.to))
        keep_within(&intake->jobs, horizon);
    return 0;
}

static int refuse_empty(const struct intake *intake, double last, struct error *error)
{
    const struct provenance *provenance = &intake->data->provenance;
    if (known(last))
        return fail(error, "no job is in or near the window; the log ends on %s",
                    say_date(&intake->data->context->zone, last).text);
    if (provenance->sources.count == 1)
        return fail(error, "%s: no job rows", provenance->sources.items[0].name);
    return fail(error, "no job rows in any of the sources");
}

int load_dataset(struct dataset *data, const struct read_options *options, struct error *error)
{
    struct intake intake;
    double last = MISSING;
    intake_init(&intake, options, data);
    int status = gather(&intake, false, &last, error);
    if (!status && !intake.jobs.count)
        status = refuse_empty(&intake, last, error);
    if (!status) {
        data->count = intake.jobs.count;
        data->jobs = xrealloc(intake.jobs.items, data->count, sizeof(struct job));
        intake.jobs = (job_list){0};
        settle_dataset(data, last);
    }
    if (!status && options->anonymous)
        status = pseudonyms_apply(data, error);
    intake_release(&intake);
    return status;
}

int load_into_store(struct dataset *data, const struct read_options *options, const char *path,
                    struct store_change *change, struct error *error)
{
    struct intake intake;
    double last;
    intake_init(&intake, options, data);
    int status = gather(&intake, true, &last, error);
    *change = (struct store_change){.read = intake.jobs.count};
    if (!status)
        status = store_add(&intake, path, &change->added, &change->total, error);
    intake_release(&intake);
    return status;
}
