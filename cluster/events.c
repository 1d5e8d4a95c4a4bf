#include "cluster/events.h"

void job_events_of(const struct dataset *data, struct index_list jobs, job_events *events)
{
    double *times = xmalloc(2 * jobs.count, sizeof(*times));
    events->count = 0;
    for (size_t i = 0; i < jobs.count; i++) {
        const struct job *job = &data->jobs[jobs.items[i]];
        bool lasted = job_ran(job) && job->stop > job->start;
        times[i] = lasted ? job->stop : MISSING;
        times[jobs.count + i] = lasted ? job->start : MISSING;
        events->count += lasted ? 2 : 0;
    }
    uint32_t *order = order_by(times, 2 * jobs.count);
    RESERVE(*events, events->count);
    for (size_t i = 0; i < events->count; i++) {
        bool starts = order[i] >= jobs.count;
        int16_t sign = starts ? 1 : -1;
        events->items[i] = (struct job_event){
            times[order[i]], jobs.items[order[i] - (starts ? jobs.count : 0)], sign, sign};
    }
    free(order);
    free(times);
}

/* Within a second, whatever is given up comes first. */
static int by_time(const void *first, const void *second)
{
    const struct job_event *a = first, *b = second;
    int order = (a->time > b->time) - (a->time < b->time);
    order = order ? order : (a->sign + a->running > 0) - (b->sign + b->running > 0);
    return order ? order : (a->job > b->job) - (a->job < b->job);
}

void job_events_with_pauses(const struct dataset *data, struct index_list jobs, job_events *events)
{
    job_events_of(data, jobs, events);
    size_t plain = events->count;
    for (size_t i = 0; data->has_pauses && i < plain; i++) {
        struct job_event event = events->items[i];
        const struct job *job = &data->jobs[event.job];
        EACH_PAUSE (pause, job) {
            double edge = event.sign > 0 ? pause->from : pause->to;
            if (edge == event.time)
                events->items[i].running = 0;
            else
                PUSH(*events, (struct job_event){edge, event.job, 0, (int16_t)-event.sign});
        }
    }
    if (events->count > plain)
        qsort(events->items, events->count, sizeof(*events->items), by_time);
}

union resources peak_use(const struct cluster *cluster, struct index_list jobs, bool on_one_node)
{
    union resources held = {{0}}, peak = {{MISSING, MISSING, MISSING, MISSING, MISSING}};
    job_events events = {0};
    job_events_with_pauses(cluster->data, jobs, &events);
    EACH (event, events) {
        const struct job *job = &cluster->data->jobs[event->job];
        const double amounts[RESOURCE_NODES] = {job->cpus, job->gpus, job->mem_bytes};
        for (int r = 0; r < RESOURCE_NODES; r++) {
            if (!known(amounts[r]))
                continue;
            /* Rounded down, since an even spread may overstate what a job has on this node. */
            held.of[r] +=
                (r == RESOURCE_CPUS ? event->running : event->sign) *
                (on_one_node ? floor(per_node(cluster, event->job, amounts[r])) : amounts[r]);
            peak.of[r] = greater(peak.of[r], held.of[r]);
        }
    }
    free(events.items);
    return peak;
}
