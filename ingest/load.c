#include "ingest/load.h"

#include "base/text/say.h"
#include "base/time/window.h"
#include "ingest/checks.h"
#include "ingest/io/sources.h"
#include "ingest/merge/finalize.h"
#include "ingest/merge/merge.h"
#include "ingest/merge/site_merge.h"
#include "ingest/period.h"
#include "ingest/pseudonyms.h"
#include "ingest/reconcile/reconcile.h"
#include "ingest/rewind.h"
#include "ingest/slurm/fetch.h"
#include "ingest/slurm/squeue.h"
#include "ingest/store/new_store.h"
#include "ingest/store/store.h"

static void keep_cluster(struct ingest *ingest, const char *name)
{
    name_id own = names_find(&ingest->data->names, span_of(name));
    struct site *site = &ingest->data->site;
    size_t kept = 0;
    EACH (job, ingest->jobs)
        if (own && job->cluster == own)
            ingest->jobs.items[kept++] = *job;
    if (!kept)
        return;
    ingest->jobs.count = kept;
    kept = 0;
    EACH (node, site->nodes)
        if (!node->cluster || !*node->cluster || !strcmp(node->cluster, name))
            site->nodes.items[kept++] = *node;
    site->nodes.count = kept;
}

/* Adds the stores among the sources, and merges all. */
static int add_stores(struct ingest *ingest, struct window period, struct error *error)
{
    bool lone = ingest->stores.count == 1 && !ingest->jobs.count && !ingest->orphans.count;
    EACH (store, ingest->stores)
        if (store_load(ingest, *store, period, lone, error))
            return -1;
    if (!lone)
        merge_records(ingest);
    return 0;
}

static bool has_several_logs(const struct ingest *ingest)
{
    const struct provenance *provenance = &ingest->data->provenance;
    size_t logs = 0;
    EACH (source, provenance->sources)
        logs += source->job_rows > 0;
    return logs > 1 || ingest->stores.count;
}

/* Sets `last` to the latest time in any source. `whole` is set unless only the window need be
 * loaded from the stores. A wrong date can be told only from the whole log, and would move a window
 * that counts back from its end. */
static int survey_stores(const struct ingest *ingest, double *last, bool *whole,
                         struct error *error)
{
    double logs_last = records_last_time(ingest), stores_last = MISSING;
    *whole = !ingest->stores.count || !period_is_limited(ingest->options);
    EACH (path, ingest->stores) {
        struct store_summary store;
        bool gaps = false;
        if (store_summarise(*path, dataset_settings(ingest->data)->store_patience_s, &store,
                            error) ||
            (!*whole && store_find_gaps(ingest, *path, &gaps, error)))
            return -1;
        stores_last = greater(stores_last, store.last);
        *whole |= gaps;
    }
    *whole |= logs_last - stores_last >= DOUBTFUL_GAP_S;
    *last = greater(logs_last, stores_last);
    return 0;
}

/* Reads and merges all sources. `last` gets the latest time in any of them, or that of --now. */
static int gather(struct ingest *ingest, double *last, struct error *error)
{
    struct window period = {MISSING, MISSING};
    bool whole;
    if (sources_read(ingest, error) ||
        (ingest->options->sacct && slurm_fetch(ingest, NULL, error)) ||
        survey_stores(ingest, last, &whole, error))
        return -1;
    double log_end = *last;
    if ((!whole && period_find(ingest, last, &period, error)) || add_stores(ingest, period, error))
        return -1;
    merge_orphans(ingest);
    squeue_override(ingest);
    if (has_several_logs(ingest))
        check_time_zones(ingest);
    if (ingest_check(ingest, error))
        return -1;
    federation_drop_copies(ingest);
    if (!whole)
        period_keep(ingest, period);
    if (dates_check(ingest, whole) && whole)
        log_end = *last = records_last_time(ingest);
    /* The stores have been loaded, and must not count again. */
    ingest->stores.count = whole ? 0 : ingest->stores.count;
    if (whole && period_find(ingest, last, &period, error))
        return -1;
    period_keep(ingest, period);
    if (*last < log_end)
        rewind_to(ingest, *last);
    site_merge(&ingest->data->site, &ingest->data->provenance);
    if (ingest->options->only_cluster)
        keep_cluster(ingest, ingest->options->only_cluster);
    return 0;
}

static int refuse_empty(const struct ingest *ingest, double last, struct error *error)
{
    const struct provenance *provenance = &ingest->data->provenance;
    if (known(last) && ingest->options->now)
        return fail(error, "no job had been submitted by %s",
                    say_time(&ingest->data->context->zone, last).text);
    if (known(last) && (ingest->options->since || ingest->options->until))
        return fail(error, "no job is in or near the window; the log ends on %s",
                    say_date(&ingest->data->context->zone, last).text);
    if (ingest->fetched_cluster)
        return fail(error, "sacct gave no job in that period");
    if (provenance->sources.count == 1)
        return fail(error, "%s: no job rows", provenance->sources.items[0].name);
    return fail(error, "no job rows in any of the sources");
}

int load_dataset(struct dataset *data, const struct read_options *options, struct error *error)
{
    struct ingest ingest;
    double last = MISSING;
    ingest_init(&ingest, options, data);
    int status = gather(&ingest, &last, error);
    if (!status && !ingest.jobs.count)
        status = refuse_empty(&ingest, last, error);
    if (!status) {
        finalize_dataset(&ingest, last);
        status = ingest_check(&ingest, error);
    }
    if (!status && options->anonymous)
        status = pseudonyms_apply(data, error);
    ingest_release(&ingest);
    return status;
}

static int refuse_job_logs(const struct ingest *ingest, struct error *error)
{
    const char *name = ingest->stores.count ? ingest->stores.items[0] : NULL;
    EACH (source, ingest->data->provenance.sources)
        if (!name && (source->job_rows || source->step_rows))
            name = source->name;
    return name ? misuse(error, "%s: a log of jobs, where only descriptions of the cluster belong",
                         name)
                : 0;
}

static int refuse_faults(const struct provenance *provenance, struct error *error)
{
    EACH (fault, provenance->faults) {
        const char *name = provenance->sources.items[fault->source].name;
        if (fault->severity != FAULT_NOTICE)
            return fail(error, "%s:%zu: %s%s%s%s", name, fault->lines[0], fault->cause,
                        *fault->example ? " ('" : "", fault->example, *fault->example ? "')" : "");
    }
    return 0;
}

int load_site(struct site *site, const struct context *context, const char *const *paths,
              size_t count, struct error *error)
{
    struct read_options options = {0};
    struct dataset data;
    struct ingest ingest;
    for (size_t i = 0; i < count; i++)
        PUSH(options.sources, paths[i]);
    dataset_init(&data, context);
    ingest_init(&ingest, &options, &data);
    int status = sources_read(&ingest, error) || refuse_job_logs(&ingest, error) ||
                         refuse_faults(&data.provenance, error)
                     ? -1
                     : 0;
    if (!status && !site_size(&data.site))
        status = fail(error, "%s: no description of the cluster is there", count ? paths[0] : "");
    *site = (struct site){0};
    if (!status) {
        site_merge(&data.site, &data.provenance);
        *site = data.site;
        data.site = (struct site){0};
    }
    ingest_release(&ingest);
    dataset_release(&data);
    free(options.sources.items);
    return status;
}

/* Orphan steps are left for store_add, as their jobs may be in the store. */
static int gather_for_store(struct ingest *ingest, const char *path, struct error *error)
{
    const struct read_options *options = ingest->options;
    if ((options->since || options->until) && !options->sacct)
        return misuse(error, "with ingest, --since and --until say only what --sacct asks for; a "
                             "store takes the whole of any other source");
    if (store_check_path(path, error) || sources_read(ingest, error) ||
        (options->sacct && slurm_fetch(ingest, path, error)) ||
        add_stores(ingest, (struct window){MISSING, MISSING}, error) || ingest_check(ingest, error))
        return -1;
    bool nothing = !ingest->jobs.count && !ingest->orphans.count && !site_size(&ingest->data->site);
    return nothing && !options->sacct ? refuse_empty(ingest, MISSING, error) : 0;
}

int load_into_store(struct dataset *data, const struct read_options *options, const char *path,
                    struct store_change *change, struct error *error)
{
    struct ingest ingest;
    ingest_init(&ingest, options, data);
    ingest.undated = clock_now();
    int status = gather_for_store(&ingest, path, error);
    *change = (struct store_change){.read = ingest.jobs.count, .site_rows = site_size(&data->site)};
    if (!status)
        status = store_add(&ingest, path, &change->added, &change->total, error);
    ingest_release(&ingest);
    return status;
}

int add_site_to_store(struct dataset *data, const char *path, struct error *error)
{
    struct ingest ingest;
    struct store_summary summary;
    size_t added, total;
    const struct read_options options = {.fields = EVERY_FIELD};
    ingest_init(&ingest, &options, data);
    int status = store_summarise(path, dataset_settings(data)->store_patience_s, &summary, error) ||
                 store_add(&ingest, path, &added, &total, error);
    ingest_release(&ingest);
    return status ? -1 : 0;
}
