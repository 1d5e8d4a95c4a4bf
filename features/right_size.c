#include "features/right_size.h"

#include "features/energy/outcomes.h"

#define BYTES_PER_MIB 1048576.0

struct need {
    double submit, used, requested;
    double scale; /* from a difference in the request to what is saved */
};

static struct need need_of(const struct job *job, enum request_kind kind)
{
    if (kind == SIZE_TIME)
        return (struct need){job->submit,
                             job->state == STATE_COMPLETED
                                 ? job->elapsed_s + or_else(job->earlier_s, 0)
                             : job->state == STATE_TIMEOUT ? INFINITY
                                                           : MISSING,
                             job->timelimit_s, job->cpus / HOUR_S};
    double parts = kind == SIZE_MEM_PER_CPU ? job->cpus : job->nodes;
    /* Jobs too short to be sampled read zero. */
    double peak = job_reached_its_peak(job) && job->mem_used_bytes > 0 && !job->mem_may_be_more
                      ? job->mem_used_bytes
                      : MISSING;
    return (struct need){
        job->submit, job->state == STATE_OUT_OF_MEMORY ? INFINITY : ratio(peak, parts),
        ratio(job->mem_bytes, parts), parts * job->elapsed_s / HOUR_S / BYTES_PER_GB};
}

double right_size_round(const struct settings *settings, enum request_kind kind, double used)
{
    double value = used * settings->size_headroom, step;
    if (kind == SIZE_TIME)
        step = value <= HOUR_S ? 5 * MINUTE_S : value <= 6 * HOUR_S ? 15 * MINUTE_S : HOUR_S;
    else
        step = value <= 4 * BYTES_PER_GB ? 128 * BYTES_PER_MIB : BYTES_PER_GB;
    return known(value) ? greater(ceil(value / step - 1e-9), 1) * step : MISSING;
}

static void check(const struct need *later, size_t count, double *room, struct right_size *size)
{
    double served = 0;
    for (size_t i = 0; i < count; i++) {
        bool serves = later[i].used <= size->suggested;
        room[i] = later[i].requested;
        served += serves;
        double less = later[i].requested - size->suggested;
        if (known(less))
            size->saved = add_known(size->saved, (serves && less > 0 ? less : 0) * later[i].scale);
    }
    size->later_jobs = (double)count;
    size->requested = percentile(room, sort_values(room, count), 0.5);
    size->served_share = served / (double)count;
}

struct right_size right_size_of(const struct selection *selection, enum request_kind kind)
{
    const struct settings *settings = dataset_settings(selection->data);
    struct right_size size = {0, MISSING, MISSING, MISSING, MISSING, MISSING};
    if ((double)selection->count < settings->size_jobs)
        return size;
    struct need *needs = xmalloc(selection->count, sizeof(*needs));
    double *values = xmalloc(selection->count, sizeof(*values));
    size_t count = 0;
    EACH_JOB (job, selection) {
        needs[count] = need_of(job, kind);
        values[count] = needs[count].used;
        count +=
            known(values[count]) && job_ran(job) && selection_holds(selection, job_booked_end(job));
    }
    /* Tasks of one array are alike, so they must not check each other. */
    size_t earlier = count * 2 / 3;
    while (earlier && earlier < count && needs[earlier].submit == needs[earlier - 1].submit)
        earlier++;
    if ((double)count >= settings->size_jobs && earlier && (count - earlier) * 10 >= count) {
        sort_values(values, earlier);
        double used = values[(size_t)ceil(settings->size_share * (double)earlier - 1e-9) - 1];
        size.suggested = isfinite(used) ? right_size_round(settings, kind, used) : MISSING;
        check(needs + earlier, count - earlier, values, &size);
        size.holds = size.served_share >= settings->size_share - SERVED_SLACK - 1e-9;
        if (!known(size.suggested))
            size.served_share = size.holds = size.saved = MISSING;
    }
    free(values);
    free(needs);
    return size;
}

double right_size_next(const struct selection *own, const struct selection *like,
                       enum request_kind kind)
{
    const struct settings *settings = dataset_settings(own->data);
    double most = MISSING, doubled = MISSING, *needs = xmalloc(like->count, sizeof(*needs));
    size_t count = 0;
    EACH_JOB (job, own) {
        struct need need = need_of(job, kind);
        doubled = greater(doubled, isinf(need.used) ? 2 * need.requested : MISSING);
        most = greater(most, need.used);
    }
    /* One that was killed needed more than it asked for. */
    EACH_JOB (job, like) {
        struct need need = need_of(job, kind);
        needs[count++] = isinf(need.used) ? need.requested : need.used;
    }
    count = sort_values(needs, count);
    double of_like =
        count ? needs[(size_t)greater(ceil(settings->size_share * (double)count - 1e-9), 1) - 1]
              : MISSING;
    free(needs);
    if (isinf(most))
        return known(doubled) ? greater(doubled, right_size_round(settings, kind, of_like))
                              : MISSING;
    double needed = greater(most, of_like),
           asked = need_of(&own->data->jobs[own->jobs[0]], kind).requested;
    /* The next job may well need more than the most among a few, and run times vary more than
     * memory. */
    double suggested = right_size_round(
        settings, kind,
        needed * (1 + (kind == SIZE_TIME ? 1 : 0.5) / sqrt((double)(count + own->count))));
    /* A request that served is not raised. */
    return !known(most) ? MISSING : lesser(suggested, asked);
}
