/* Time spent in the queue, and how deep the queue was. */
#include "features/hours.h"
#include "report/charting.h"

/* The waits of one group. The arrays are reused from group to group. */
struct queue_times {
    ARRAY(double) starts, ends, tasks;
    double jobs, started_s, unstarted_s, waiting_s;
};

/* The mean depth is over `complete`, the part of the window in which the log is complete. */
static void add_job(const struct selection *window, struct interval complete, const struct job *job,
                    struct queue_times *queue)
{
    double tasks = or_else(job->tasks, 1), queued_s = job_queued_s(job, window->from, window->to);
    struct interval waiting = job_waiting_within(window->data, job, window->from, window->to);
    queue->jobs += queued_s > 0;
    *(job_ran(job) ? &queue->started_s : &queue->unstarted_s) += queued_s * tasks;
    queue->waiting_s += overlap(waiting.from, waiting.to, complete.from, complete.to) * tasks;
    if (waiting.to > waiting.from) {
        PUSH(queue->starts, waiting.from);
        PUSH(queue->ends, waiting.to);
        PUSH(queue->tasks, tasks);
    }
}

static double peak_depth(const struct queue_times *queue)
{
    size_t count = queue->tasks.count;
    if (!count)
        return 0;
    uint32_t *arrivals = order_by(queue->starts.items, count);
    uint32_t *departures = order_by(queue->ends.items, count);
    double depth = 0, peak = 0;
    for (size_t i = 0, left = 0; i < count; i++) {
        for (; queue->ends.items[departures[left]] <= queue->starts.items[arrivals[i]]; left++)
            depth -= queue->tasks.items[departures[left]];
        depth += queue->tasks.items[arrivals[i]];
        peak = greater(peak, depth);
    }
    free(arrivals);
    free(departures);
    return peak;
}

static void fill(const struct query *query, const struct groups *groups, struct table *table)
{
    struct queue_times queue = {.jobs = 0};
    TABLE_COLUMNS(table, {"queueing_jobs", "Queueing", UNIT_COUNT},
                  {"queueing_hours", "Hours queueing, then started", UNIT_NUMBER},
                  {"unstarted_hours", "Hours queueing, not started", UNIT_NUMBER},
                  {"mean_depth", "Mean depth", UNIT_NUMBER},
                  {"peak_depth", "Peak depth", UNIT_COUNT});
    EACH_GROUP (group, groups) {
        struct selection window = group->selection;
        struct interval complete = {greater(window.from, query->capacity_from),
                                    lesser(window.to, query->capacity_to)};
        queue.starts.count = queue.ends.count = queue.tasks.count = 0;
        queue.jobs = queue.started_s = queue.unstarted_s = queue.waiting_s = 0;
        EACH_JOB (job, &window)
            add_job(&window, complete, job, &queue);
        group_row(groups, group, table);
        TABLE_NUMBERS(table, queue.jobs, queue.started_s / HOUR_S, queue.unstarted_s / HOUR_S,
                      ratio(queue.waiting_s, complete.to - complete.from), peak_depth(&queue));
    }
    free(queue.starts.items);
    free(queue.ends.items);
    free(queue.tasks.items);
    const struct zone *zone = &query->data->context->zone;
    table_note(table, "Mean depth covers %s to %s.", say_time(zone, query->capacity_from).text,
               say_time(zone, query->capacity_to).text);
    if (keys_have(&query->by, KEY_NODE))
        table_note(table, "A job counts in full for each node that it went on to run on.");
}

const struct analysis queueing_analysis = {
    .name = "queueing",
    .title = "Time queueing and queue depth",
    .about = "Hours from submission to start that fall within the window, holds included. Depth is "
             "the number of eligible jobs waiting; each task of a pending array counts.",
    .section = SECTION_WAITS,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(SUBMIT) | HAS(WAIT),
    .reads = HAS(ID) | HAS(TASKS),
    .by = "partition",
    .also_by = "day",
    .order = "queueing_hours",
    .fill = fill,
    .table_charts = TABLE_CHARTS({.title = "Time spent queueing",
                                  .axis = "Hours, summed over jobs",
                                  .columns = "queueing_hours,unstarted_hours",
                                  .subject = "hours",
                                  .stacked = true,
                                  .additive = true},
                                 {.title = "Queue depth",
                                  .axis = "Eligible jobs waiting",
                                  .columns = "peak_depth,mean_depth",
                                  .subject = "depth"}),
};
