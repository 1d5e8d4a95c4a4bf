#include "ingest/period.h"

#include "ingest/merge/finalize.h"
#include "ingest/merge/site_tables.h"
#include "ingest/store/store.h"

/* Jobs that come later tell how busy the cluster was while a job waited and ran. */
#define AFTER_JOB_S DAY_S

bool period_is_limited(const struct read_options *options)
{
    return options->since || options->until || options->history.most;
}

/* The submit time of the job that is `count` places before `time`, in the source that has them
 * latest; missing if none has so many. */
static int submit_before(const struct ingest *ingest, double time, size_t count, double *submit,
                         struct error *error)
{
    number_list earlier = {0};
    EACH (job, ingest->jobs)
        if (job->submit < time)
            PUSH(earlier, job->submit);
    *submit = earlier.count && earlier.count >= count
                  ? earlier.items[sort_values(earlier.items, earlier.count) - count]
                  : MISSING;
    free(earlier.items);

    EACH (path, ingest->stores) {
        double own;
        if (store_submit_before(ingest, *path, time, count, &own, error))
            return -1;
        *submit = greater(*submit, own);
    }
    return 0;
}

static int history_before(const struct ingest *ingest, double time, double *from,
                          struct error *error)
{
    const struct history *history = &ingest->options->history;
    double at_least = time, at_most;
    if ((history->least && submit_before(ingest, floor(time), history->least, &at_least, error)) ||
        submit_before(ingest, floor(time), history->most, &at_most, error))
        return -1;
    *from = known(at_least) && isfinite(history->days)
                ? greater(lesser(time - history->days * DAY_S, at_least), at_most)
                : at_most;
    return 0;
}

static int refuse_job(const struct ingest *ingest, struct window searched, struct error *error)
{
    const struct zone *zone = &ingest->data->context->zone;
    if (!(searched.from <= searched.to))
        return fail(error, "there is no job %s in the log", ingest->options->job_text);
    return fail(error, "there is no job %s in the period that was searched, from %s to %s",
                ingest->options->job_text, say_time(zone, searched.from).text,
                say_time(zone, searched.to).text);
}

/* From the first submission of the records with the id to their last time. */
static int find_job(const struct ingest *ingest, struct window within, double last,
                    struct window *life, struct error *error)
{
    job_list found = {0};
    double first = ingest->fetched_cluster ? 0 : MISSING;
    int status = 0;
    bool any = false;
    EACH (job, ingest->jobs) {
        first = lesser(first, job->submit);
        if (job_id_names(ingest->options->job, job))
            PUSH(found, *job);
    }
    EACH (path, ingest->stores)
        status = status || store_find_job(ingest, *path, &found, &first, error);
    *life = (struct window){MISSING, MISSING};
    EACH (job, found) {
        double until = job_is_over(job) ? record_last_time(job) : last;
        if (job->submit > last || job->submit >= within.to || until < within.from)
            continue;
        *life = (struct window){lesser(life->from, job->submit), greater(life->to, until)};
        any = true;
    }
    free(found.items);
    if (status || any)
        return status;
    return refuse_job(ingest, (struct window){greater(first, within.from), lesser(last, within.to)},
                      error);
}

int period_find(const struct ingest *ingest, double *last, struct window *period,
                struct error *error)
{
    const struct read_options *options = ingest->options;
    const struct context *context = ingest->data->context;
    double now;
    if (moment_parse("--now", options->now, &context->zone, floor(*last) + 1, &now, error))
        return -1;
    *last = lesser(*last, now);
    if (window_parse(period, options->since, options->until, &context->zone, floor(*last) + 1,
                     error))
        return -1;
    if (options->job_text) {
        struct window life;
        if (find_job(ingest, *period, *last, &life, error))
            return -1;
        period->to = life.to + AFTER_JOB_S;
        return history_before(ingest, life.from, &period->from, error) ? -1 : 0;
    }
    period->from -= context->settings.window_margin_days * DAY_S;
    period->to += context->settings.window_margin_days * DAY_S;
    if (!options->history.most || options->since)
        return 0;
    period->to = lesser(period->to, now + 1);
    return history_before(ingest, lesser(*last, period->to), &period->from, error);
}

void period_keep(struct ingest *ingest, struct window period)
{
    size_t kept = 0;
    if (!known(period.from) && !known(period.to))
        return;
    EACH (job, ingest->jobs)
        if (!(job->submit >= period.to) &&
            !(job_is_over(job) && record_last_time(job) < period.from))
            ingest->jobs.items[kept++] = *job;
    ingest->jobs.count = kept;
    site_keep_samples(&ingest->data->site, period.from, period.to);
}
