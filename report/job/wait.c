/* A job's wait: what it waited for and when, who went first, and when it will start. */
#include "cluster/cluster.h"
#include "features/queue/wait_causes.h"
#include "report/job/teller.h"

/* With more stretches than this, those of one cause are summed. */
enum { MOST_STRETCHES = 6, MOST_NAMED = 3 };

struct stretch {
    double from, seconds;
    const struct bottleneck *bottleneck;
    bool summed;
};

typedef ARRAY(struct stretch) stretches;

static void add_slice(stretches *all, struct wait_slice slice, bool sum_by_cause)
{
    for (size_t i = all->count; i-- && (sum_by_cause || i + 1 == all->count);) {
        if (all->items[i].bottleneck != slice.bottleneck)
            continue;
        all->items[i].seconds += slice.to - slice.from;
        all->items[i].summed |= i + 1 < all->count;
        return;
    }
    PUSH(*all, (struct stretch){slice.from, slice.to - slice.from, slice.bottleneck, false});
}

static void say_cause(const struct bottleneck *cause, struct strbuf *out)
{
    static const char *const phrases[BOTTLENECK_KINDS] = {
        [BOTTLENECK_NODES] = "waiting for room on", [BOTTLENECK_LIMIT] = "held by",
        [BOTTLENECK_WIDE_JOB] = "behind",           [BOTTLENECK_RESERVATION] = "kept out by",
        [BOTTLENECK_OUTAGE] = "waiting for",        [BOTTLENECK_UNKNOWN] = "waiting for"};
    if (cause->kind == BOTTLENECK_TIME_LIMIT) {
        strbuf_adds(out, "nodes were free, but were needed for another job before its time limit "
                         "would have run out.");
    } else if (cause->kind == BOTTLENECK_WIDE_JOB) {
        strbuf_addf(
            out, "nodes were free, but were kept for a job that was ahead and did not fit yet%s.",
            cause->inferred ? " (inferred)" : "");
    } else if (cause->reason && cause->kind != BOTTLENECK_LIMIT) {
        strbuf_addf(out, "held back, with Slurm's reason %s.", cause->subject);
    } else {
        strbuf_addf(out, "%s %s%s.", phrases[cause->kind], cause->subject,
                    cause->inferred ? " (inferred)" : "");
        if (*cause->detail && (cause->kind != BOTTLENECK_NODES || cause->scarce))
            strbuf_addf(out, " %s", cause->detail);
    }
}

static struct words say_minute(const struct zone *zone, double time)
{
    struct words words = say_time(zone, time), minute = {""};
    memcpy(minute.text, words.text + strlen("2025-"), strlen("03-01 08:00"));
    return minute;
}

static void tell_timeline(struct teller *teller, const struct job *job)
{
    bool never_eligible = job_was_never_eligible(teller->data, job);
    double held_s =
        (never_eligible ? job->stop : lesser(job_ready(job), job_dequeued(job))) - job->submit;
    if (held_s > 0)
        tell(teller, say_minute(teller->zone, job->submit).text,
             "%s: not eligible, because of %s%s.", say_seconds(held_s).text,
             job->dependency ? "its dependency "
             : job->array_throttle > 0
                 ? "its array's throttle"
                 : "a hold, a dependency, a begin time or an array's throttle",
             job->dependency ? job->dependency : "");
    if (never_eligible || !known(job_dequeued(job) - job_ready(job)))
        return;
    if (job_ran(job) && job_dequeued(job) - job_ready(job) <= MINUTE_S) {
        tell(teller, "", "It started within a minute%s.",
             held_s > 0 ? " of becoming eligible" : "");
        return;
    }
    if (!dataset_has(teller->data, HAS(START) | HAS(ELAPSED) | HAS(CPUS))) {
        tell(teller, "", "The log lacks the run times or CPUs that would show what it waited for.");
        return;
    }
    const struct wait_causes *causes = wait_causes_of(teller->data);
    stretches all = {0};
    for (int summed = 0; summed < 2 && (!summed || all.count > MOST_STRETCHES); summed++) {
        all.count = 0;
        for (size_t i = 0; i < wait_slice_count(causes, job); i++)
            add_slice(&all, wait_slice_at(causes, job, i), summed);
    }
    EACH (stretch, all) {
        struct strbuf text = {0};
        strbuf_addf(&text, "%s%s%s: ", all.count > 1 ? "about " : "",
                    say_seconds(stretch->seconds).text, stretch->summed ? " in all" : "");
        say_cause(stretch->bottleneck, &text);
        tell_text(teller, say_minute(teller->zone, stretch->from).text, &text);
    }
    free(all.items);
}

/* The other jobs that competed with one for its nodes while it waited. */
struct competitors {
    double running, earlier, later, own;
    double cpu_s;       /* that those which started meanwhile used during its wait */
    double *user_cpu_s; /* the same with the running ones, by name */
};

static struct competitors find_competitors(const struct dataset *data, const struct job *job)
{
    const struct cluster *cluster = cluster_of(data);
    const struct partition *partition = cluster_job_partition(cluster, job_index(data, job));
    bool *overlaps = xmalloc(cluster->partitions.count, sizeof(*overlaps));
    struct competitors found = {.user_cpu_s = xcalloc(names_limit(&data->names), sizeof(double))};
    double from = job_ready(job), to = job_dequeued(job);
    EACH (other, cluster->partitions)
        overlaps[other->original] =
            other == partition || partitions_overlap(cluster, partition, other);
    for (const struct job *other = data->jobs; other < data->jobs + data->count; other++) {
        if (other == job || !overlaps[cluster->record.partition_of_job[job_index(data, other)]])
            continue;
        double cpu_s = job_is_placed(other)
                           ? or_else(other->cpus, 0) * overlap(other->start, other->stop, from, to)
                           : 0;
        found.user_cpu_s[other->user] += cpu_s;
        found.running += job_is_placed(other) && other->start < from && other->stop > from;
        if (!job_is_placed(other) || !(other->start >= from && other->start < to))
            continue;
        *(job_ready(other) <= from ? &found.earlier : &found.later) += 1;
        found.own += other->user && other->user == job->user;
        found.cpu_s += cpu_s;
    }
    free(overlaps);
    return found;
}

static void tell_competitors(struct teller *teller, const struct job *job)
{
    const struct dataset *data = teller->data;
    struct competitors found = find_competitors(data, job);
    struct strbuf text = {0};
    if (found.running + found.earlier + found.later == 0) {
        tell(teller, "Behind",
             "No other job ran in its partition or on its nodes while it waited.");
        free(found.user_cpu_s);
        return;
    }
    strbuf_addf(&text, "%s running in its partition or on its nodes. %s started while it waited",
                found.running == 1 ? "1 job was"
                                   : arena_format(&teller->facts->texts, "%s jobs were",
                                                  say_count(found.running).text),
                say_counted(found.earlier + found.later, "more job").text);
    if (found.earlier + found.later > 0)
        strbuf_addf(&text,
                    ", of which %s came after it and %s %s its user's own. They used %s CPU-hours "
                    "in that time",
                    say_count(found.later).text, say_count(found.own).text,
                    found.own == 1 ? "was" : "were", say_number(found.cpu_s / HOUR_S).text);
    strbuf_addc(&text, '.');
    tell_text(teller, "Behind", &text);
    for (int named = 0; teller->with_names && named < MOST_NAMED; named++) {
        name_id most = 1;
        for (name_id user = 1; user < names_limit(&data->names); user++)
            most = found.user_cpu_s[user] > found.user_cpu_s[most] ? user : most;
        if (most >= names_limit(&data->names) || !(found.user_cpu_s[most] > 0))
            break;
        strbuf_addf(&text, "%s%s (%s CPU-hours)", named ? ", " : "", dataset_name(data, most),
                    say_number(found.user_cpu_s[most] / HOUR_S).text);
        found.user_cpu_s[most] = 0;
    }
    tell_text(teller, "Used by", &text);
    free(found.user_cpu_s);
}

static void tell_start(struct teller *teller, const char *item, size_t row)
{
    const struct table *queue = &teller->queue;
    double median = table_number_at(queue, row, "start_p50"),
           bound = table_number_at(queue, row, "start_p90");
    if (!known(median))
        tell(teller, item, "There is no estimate. %s", queue->notes.items[queue->notes.count - 1]);
    else
        tell(teller, item, "about %s, which is in %s; 90%% sure by %s. This is %s.",
             say_time(teller->zone, median).text,
             say_seconds(greater(median - (teller->data->last - 1), 0)).text,
             known(bound) ? say_time(teller->zone, bound).text : "no known time",
             strcmp(table_text_at(queue, row, "basis"), "simulation") != 0
                 ? "a rough estimate, from how long other jobs waited"
                 : "an estimate, from simulations of the queue");
}

static void tell_forecast(struct teller *teller, const struct query *query)
{
    struct query waiting = *query;
    struct error error;
    KEEP_JOBS(&waiting.selection, job, job_is_waiting(job));
    if (waiting.selection.count &&
        analysis_run(&queue_analysis, &waiting, NULL, &teller->queue, &error)) {
        tell(teller, "Will start", "There is no estimate: %s.", error.message);
        teller->queue.cells.count = 0;
    }
    size_t rows = table_rows(&teller->queue);
    if (rows) {
        tell(teller, "Now", "As of %s, it waits for %s.",
             say_time(teller->zone, teller->data->last - 1).text,
             table_text_at(&teller->queue, 0, "waiting_for"));
        tell_start(teller, rows > 1 ? "Next task" : "Will start", 0);
    }
    if (rows > 1)
        tell_start(teller, "Last task", rows - 1);
    query_release(&waiting);
}

static double queued_s(const struct job *job)
{
    return or_else(job_dequeued(job) - job->submit, 0);
}

void tell_wait(struct teller *teller, const struct query *query)
{
    const struct job *longest = teller->last;
    double *waits_s = xmalloc(teller->latest.count, sizeof(*waits_s));
    size_t count = 0;
    teller->section = "Wait";
    EACH_JOB (job, &teller->records)
        longest = queued_s(job) > queued_s(longest) ? job : longest;
    EACH_JOB (job, &teller->latest)
        waits_s[count++] = job->wait_s;
    count = sort_values(waits_s, count);
    if (count > 1)
        tell(teller, "Tasks", "Those that started waited from %s to %s, with a median of %s.",
             say_seconds(waits_s[0]).text, say_seconds(waits_s[count - 1]).text,
             say_seconds(percentile(waits_s, count, 0.5)).text);
    if (teller->records.count > 1)
        tell(teller, "", "This is the longest wait, that of %s%s:",
             teller->latest.count > 1 ? "" : "an attempt of ",
             job_id_text(longest, &teller->facts->texts));
    if (!known(longest->submit))
        tell(teller, "", "The log does not say when it was submitted.");
    else
        tell_timeline(teller, longest);
    if (job_dequeued(longest) - job_ready(longest) > MINUTE_S &&
        !job_was_never_eligible(teller->data, longest) &&
        dataset_has(teller->data, HAS(START) | HAS(ELAPSED)))
        tell_competitors(teller, longest);
    tell_forecast(teller, query);
    free(waits_s);
}
