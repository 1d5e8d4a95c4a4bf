#include "ingest/load.h"

#include "base/text/say.h"
#include "base/time/window.h"
#include "ingest/cluster.h"
#include "ingest/merge.h"
#include "ingest/nodes/site_merge.h"
#include "ingest/pseudonyms.h"
#include "ingest/settle.h"
#include "ingest/signs.h"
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

static void keep_samples_within(struct site *site, struct window horizon)
{
    size_t kept = 0;
    for (size_t i = 0; i < site->gpu_samples.count; i++)
        if (time_within(site->gpu_samples.items[i].time, horizon.from, horizon.to))
            site->gpu_samples.items[kept++] = site->gpu_samples.items[i];
    site->gpu_samples.count = kept;
}

/* Adds the stores among the sources, and merges all. */
static int add_stores(struct intake *intake, struct window horizon, struct error *error)
{
    /* Merging compares every field, but a lone store is merged already. */
    bool lone = intake->stores.count == 1 && !intake->jobs.count && !intake->strays.count;
    for (size_t i = 0; i < intake->stores.count; i++)
        if (store_load(intake, intake->stores.items[i], horizon,
                       lone ? intake->options->fields : EVERY_FIELD, error))
            return -1;
    if (!lone)
        merge_records(intake);
    return 0;
}

static bool has_several_logs(const struct intake *intake)
{
    const struct provenance *provenance = &intake->data->provenance;
    size_t logs = 0;
    for (size_t i = 0; i < provenance->sources.count; i++)
        logs += provenance->sources.items[i].job_rows > 0;
    return logs > 1 || intake->stores.count;
}

/* Reads and merges all sources. `last` gets the latest moment that any of them tells of. */
static int gather(struct intake *intake, double *last, struct error *error)
{
    struct window horizon;
    if (sources_read(intake, error) || (intake->options->sacct && cluster_ask(intake, NULL, error)))
        return -1;
    *last = latest_time(intake);
    for (size_t i = 0; i < intake->stores.count; i++)
        if (store_raise_last(intake, intake->stores.items[i], last, error))
            return -1;
    if (find_horizon(intake, *last, &horizon, error) || add_stores(intake, horizon, error))
        return -1;
    merge_strays(intake);
    if (has_several_logs(intake))
        signs_of_two_zones(intake);
    if (intake_check(intake, error))
        return -1;
    if (known(horizon.from) || known(horizon.to)) {
        keep_within(&intake->jobs, horizon);
        keep_samples_within(&intake->data->site, horizon);
    }
    site_settle(&intake->data->site, &intake->data->provenance);
    return 0;
}

static int refuse_empty(const struct intake *intake, double last, struct error *error)
{
    const struct provenance *provenance = &intake->data->provenance;
    if (known(last))
        return fail(error, "no job is in or near the window; the log ends on %s",
                    say_date(&intake->data->context->zone, last).text);
    if (intake->asked_cluster)
        return fail(error, "sacct gave no job in that period");
    if (provenance->sources.count == 1)
        return fail(error, "%s: no job rows", provenance->sources.items[0].name);
    return fail(error, "no job rows in any of the sources");
}

int load_dataset(struct dataset *data, const struct read_options *options, struct error *error)
{
    struct intake intake;
    double last = MISSING;
    intake_init(&intake, options, data);
    int status = gather(&intake, &last, error);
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

/* Stray steps wait, as their jobs may be in the store. */
static int gather_for_store(struct intake *intake, const char *path, struct error *error)
{
    const struct read_options *options = intake->options;
    if ((options->since || options->until) && !options->sacct)
        return misuse(error, "with ingest, --since and --until say only what --sacct asks for; a "
                             "store takes the whole of any other source");
    if (sources_read(intake, error) || (options->sacct && cluster_ask(intake, path, error)) ||
        add_stores(intake, (struct window){MISSING, MISSING}, error) || intake_check(intake, error))
        return -1;
    bool nothing = !intake->jobs.count && !intake->strays.count && !site_size(&intake->data->site);
    return nothing && !options->sacct ? refuse_empty(intake, MISSING, error) : 0;
}

int load_into_store(struct dataset *data, const struct read_options *options, const char *path,
                    struct store_change *change, struct error *error)
{
    struct intake intake;
    intake_init(&intake, options, data);
    int status = gather_for_store(&intake, path, error);
    *change = (struct store_change){.read = intake.jobs.count, .site_rows = site_size(&data->site)};
    if (!status)
        status = store_add(&intake, path, &change->added, &change->total, error);
    intake_release(&intake);
    return status;
}
