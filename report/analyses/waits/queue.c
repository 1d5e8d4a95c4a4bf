/* The jobs that are waiting: why, and when they will start. */
#include "features/queue/wait_causes.h"
#include "ingest/slurm/arrays.h"
#include "model/forecast/queue/start_times.h"
#include "model/replay/calibrate/replay.h"
#include "report/analysis.h"
#include "report/thresholds.h"

enum reason {
    REASON_NODES,
    REASON_PRIORITY,
    REASON_LIMIT,
    REASON_RESERVATION,
    REASON_OUTAGE,
    REASON_DEPENDENCY,
    REASON_THROTTLE,
    REASON_BEGIN,
    REASON_HELD,
    REASON_UNKNOWN
};

struct label {
    const char *name, *label;
};

static const struct label reasons[] = {[REASON_NODES] = {"nodes", "Nodes busy"},
                                       [REASON_PRIORITY] = {"priority", "Priority"},
                                       [REASON_LIMIT] = {"limit", "Limit"},
                                       [REASON_RESERVATION] = {"reservation", "Reservation"},
                                       [REASON_OUTAGE] = {"outage", "Outage"},
                                       [REASON_DEPENDENCY] = {"dependency", "Dependency"},
                                       [REASON_THROTTLE] = {"array_throttle", "Array throttle"},
                                       [REASON_BEGIN] = {"begin_time", "Begin time"},
                                       [REASON_HELD] = {"held", "Held"},
                                       [REASON_UNKNOWN] = {"unknown", "Unknown"}};

static const struct label bases[] = {[START_UNKNOWN] = {"", ""},
                                     [START_SIMULATED] = {"simulation", "Simulation"},
                                     [START_BLENDED] = {"both", "Both"},
                                     [START_FROM_PAST_WAITS] = {"past_waits", "Past waits"}};

struct lister {
    const struct dataset *data;
    const struct wait_causes *causes;
    struct table *table;
    bool *has_blocked;       /* by partition: one of its waiting jobs does not fit */
    struct numbering arrays; /* that have running tasks */
    ARRAY(double) running;   /* how many */
};

struct why {
    enum reason reason;
    const char *subject;
};

static uint64_t array_key(const struct job *job)
{
    return key_mix(key_pair(job->cluster, job->user), job_array_id(job));
}

static const struct bottleneck *latest_bottleneck(const struct lister *lister,
                                                  const struct job *job)
{
    size_t slices = wait_slice_count(lister->causes, job);
    return slices ? wait_slice_at(lister->causes, job, slices - 1).bottleneck : NULL;
}

static void survey(struct lister *lister)
{
    const struct dataset *data = lister->data;
    lister->has_blocked = xcalloc(cluster_of(data)->partitions.count, sizeof(bool));
    for (const struct job *job = data->jobs; job < data->jobs + data->count; job++) {
        const struct bottleneck *bottleneck =
            job_is_waiting(job) ? latest_bottleneck(lister, job) : NULL;
        if (bottleneck && bottleneck->kind == BOTTLENECK_NODES)
            lister->has_blocked[bottleneck->partition] = true;
        if (job_is_over(job) || !job_ran(job) || !known(job_array_id(job)))
            continue;
        uint32_t at = numbering_add(&lister->arrays, array_key(job));
        if (at == lister->running.count)
            PUSH(lister->running, 0);
        lister->running.items[at]++;
    }
}

static struct why why_not_eligible(const struct lister *lister, const struct start_forecast *start)
{
    const struct job *job = &lister->data->jobs[start->job];
    struct arena *texts = &lister->table->texts;
    uint32_t array = numbering_find(&lister->arrays, array_key(job));
    if (start->waits_for != NO_INDEX)
        return (struct why){
            REASON_DEPENDENCY,
            arena_format(texts, "job %s%s",
                         job_id_text(&lister->data->jobs[start->waits_for], texts),
                         start->readiness == READY_AFTER_GUESS ? " (inferred)" : "")};
    if (start->readiness == NOT_READY)
        return job->reason && strstr(dataset_name(lister->data, job->reason), "Depend")
                   ? (struct why){REASON_DEPENDENCY, "a job that has failed, or is not in the log"}
                   : (struct why){REASON_HELD, "its release, a dependency or a begin time"};
    if (job->eligible >= lister->data->last)
        return (struct why){REASON_BEGIN, "the time that it asked for"};
    if (array < lister->running.count && lister->running.items[array] >= job->array_throttle)
        return (struct why){REASON_THROTTLE,
                            arena_format(texts, "the end of one of its %s",
                                         say_counted(job->array_throttle, "task").text)};
    return (struct why){REASON_UNKNOWN, NULL};
}

static struct why why_waiting(const struct lister *lister, const struct start_forecast *start)
{
    static const enum reason of_kind[BOTTLENECK_KINDS] = {[BOTTLENECK_NODES] = REASON_NODES,
                                                          [BOTTLENECK_LIMIT] = REASON_LIMIT,
                                                          [BOTTLENECK_WIDE_JOB] = REASON_PRIORITY,
                                                          [BOTTLENECK_TIME_LIMIT] = REASON_PRIORITY,
                                                          [BOTTLENECK_RESERVATION] =
                                                              REASON_RESERVATION,
                                                          [BOTTLENECK_OUTAGE] = REASON_OUTAGE,
                                                          [BOTTLENECK_UNKNOWN] = REASON_UNKNOWN};
    struct why why = why_not_eligible(lister, start);
    const struct bottleneck *bottleneck =
        latest_bottleneck(lister, &lister->data->jobs[start->job]);
    if (why.subject || !bottleneck)
        return (struct why){why.reason, why.subject ? why.subject : "the scheduler's next pass"};
    /* It fits. The job for which the room is kept has yet to start, so no start in the log shows
     * it. */
    if ((bottleneck->kind == BOTTLENECK_UNKNOWN ||
         (bottleneck->kind == BOTTLENECK_OUTAGE && bottleneck->inferred)) &&
        lister->has_blocked[bottleneck->partition])
        return (struct why){REASON_PRIORITY, "jobs that do not fit yet (inferred)"};
    return (struct why){of_kind[bottleneck->kind],
                        bottleneck->inferred ? arena_format(&lister->table->texts, "%s (inferred)",
                                                            bottleneck->subject)
                                             : bottleneck->subject};
}

static void add_rows(struct lister *lister, const struct queue_forecast *forecast)
{
    const struct dataset *data = lister->data;
    struct table *table = lister->table;
    struct why why = {REASON_UNKNOWN, ""};
    index_array tasks = {0};
    EACH (start, forecast->starts) {
        const struct job *job = &data->jobs[start->job];
        if (!start->task) {
            why = why_waiting(lister, start);
            tasks.count = 0;
            if (job->id && start->readiness < NOT_READY)
                array_list_tasks(span_of(job->id), MOST_WAITING_TASKS, &tasks);
        }
        if (start->task < tasks.count)
            table_textf(table, "%.0f_%u", job_array_id(job), tasks.items[start->task]);
        else
            table_job_id(table, job);
        TABLE_NUMBERS(table,
                      start->task < tasks.count ? tasks.items[start->task] : job_array_index(job));
        table_text(table, dataset_name(data, job->cluster));
        table_text(table, dataset_name(data, job->user));
        table_text(table, dataset_name(data, job->partition));
        TABLE_NUMBERS(table, job->submit);
        table_term(table, reasons[why.reason].name, reasons[why.reason].label);
        table_text(table, why.subject);
        TABLE_NUMBERS(table, start->median, start->bound);
        table_term(table, bases[start->basis].name, bases[start->basis].label);
        table_text(table, dataset_name(data, job->reason));
        if (start->basis == START_FROM_PAST_WAITS)
            table_note(table,
                       "Some jobs would start at once by all that is known, and yet have been "
                       "waiting. Their times go only by how much longer other jobs waited.");
        if (start->basis == START_BLENDED)
            table_note(table,
                       "The replay has only %s of the past waits of over ten minutes within a "
                       "factor of two. So the times are rough, and are partly from how much longer "
                       "other jobs waited.",
                       say_share(forecast->agreement).text);

        if (start->readiness == NOT_READY)
            table_note(table, "A job that is held, or depends on one that is, has no start time.");
        else if (!known(start->median))
            table_note(table, "A job has no start time if it fits none of the nodes or limits that "
                              "are known, or would wait for over a year.");
        if (!known(job->tasks) || job->tasks > MOST_WAITING_TASKS)
            table_note(table,
                       "Not all the tasks of %.40s are counted, so other jobs may wait longer.",
                       job->id ? job->id : "an array");
    }
    free(tasks.items);
}

static void note_method(const struct dataset *data, const struct queue_forecast *forecast,
                        struct table *table)
{
    const struct cluster *cluster = cluster_of(data);
    table_note(table,
               "Start times are estimates, from %zu simulations that begin with the queue as it "
               "stood at %s. "
               "Run times are drawn from like jobs, and new jobs from earlier days.",
               forecast->runs, say_time(&data->context->zone, forecast->moment).text);
    if (cluster->order_basis == BASIS_UNKNOWN || cluster->limits_basis != BASIS_STATED)
        table_note(table, "The scheduler's rules are not all stated, so they are inferred, and the "
                          "times are rougher. "
                          "Name slurm.conf and sacctmgr's dumps as sources, or use --sacct.");
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct dataset *data = query->data;
    struct queue_forecast forecast;
    TABLE_COLUMNS(table, {"job_id", "Job", UNIT_TEXT}, {"array_index", "Array index", UNIT_PLAIN},
                  {"cluster", "Cluster", UNIT_TEXT}, {"user", "User", UNIT_TEXT},
                  {"partition", "Partition", UNIT_TEXT}, {"submit", "Submit", UNIT_TIME},
                  {"reason", "Why", UNIT_TEXT}, {"waiting_for", "Waiting for", UNIT_TEXT},
                  {"start_p50", "Median start", UNIT_TIME},
                  {"start_p90", "90% start by", UNIT_TIME}, {"basis", "Based on", UNIT_TEXT},
                  {"slurm_reason", "Slurm's reason", UNIT_TEXT});
    table->key_count = 1;
    int status = queue_forecast_init(&forecast, &query->selection, error);
    if (!status && forecast.starts.count) {
        struct lister lister = {data, wait_causes_of(data), .table = table};
        survey(&lister);
        note_method(data, &forecast, table);
        add_rows(&lister, &forecast);
        table_sort(table, "start_p50", false);
        free(lister.has_blocked);
        free(lister.running.items);
        numbering_release(&lister.arrays);
    } else if (!status) {
        table_note(table,
                   "No job%s was waiting at %s. For an earlier moment, give --now; for the live "
                   "queue, --sacct.",
                   query->filtered ? " that the filters admit" : "",
                   say_time(&data->context->zone, forecast.moment).text);
    }
    free(forecast.starts.items);
    return status;
}

const struct analysis queue_analysis = {
    .name = "queue",
    .columns = "user,partition,waiting_for,start_p50,start_p90",
    .title = "The waiting jobs, and when they will start",
    .about = "Each job that waits at the log's end, or at --now: why, and its start as a median "
             "and a 90% bound.",
    .section = SECTION_WAITS,
    .flags = ANALYSIS_SHOW_ONLY | ANALYSIS_OF_PRESENT,
    .needs = HAS(SUBMIT) | HAS(START) | HAS(ELAPSED) | HAS(CPUS),
    .reads = REPLAY_FIELDS | HAS(NAME),
    .run = run,
};
