/* How long jobs waited, and how many gave up. */
#include "base/util/numbering.h"
#include "report/charting.h"
#include "report/partition_phrase.h"
#include "report/thresholds.h"

typedef ARRAY(double) numbers;

struct waiting {
    numbers waits;
    numbers first_starts; /* the shortest wait of each submission */
    struct total sum, gave_up_s;
    double long_waits, within_target, gave_up, still_pending;
};

/* Among jobs submitted in the same second, those with the same key count as one submission. */
static uint64_t submission_of(const struct job *job)
{
    uint64_t key = key_mix(key_pair(job->cluster, job->user), job->partition);
    return key_mix(key, job_array_id(job));
}

/* Each partition's target in seconds, by name. */
static int read_targets(const struct dataset *data, double *targets_s, struct error *error)
{
    const struct settings *settings = dataset_settings(data);
    for (size_t id = 0; id < names_limit(&data->names); id++)
        targets_s[id] = settings->wait_target_minutes * MINUTE_S;
    EACH (wait_target, settings->wait_targets) {
        struct setting_pair target = *wait_target;
        name_id partition = names_find(&data->names, span_of(target.key));
        double minutes;
        if (!span_number(span_of(target.value), &minutes))
            return misuse(error, "wait_target_minutes.%s takes a number, not '%s'", target.key,
                          target.value);
        if (partition)
            targets_s[partition] = minutes * MINUTE_S;
    }
    return 0;
}

static void gather(const struct selection *selection, const double *targets_s,
                   struct waiting *waiting)
{
    struct numbering submissions = {0}; /* those of the current second */
    size_t first_of_second = 0;
    double second = MISSING;
    EACH_JOB (job, selection) {
        if (!job_ran(job) && !job_is_over(job)) {
            waiting->still_pending += job->submit < selection->to || !known(job->submit);
        } else if (!job_ran(job) && selection_holds(selection, job_booked_end(job))) {
            waiting->gave_up++;
            total_add(&waiting->gave_up_s,
                      job->stop < job_ready(job) ? 0 : job->stop - job_ready(job));
        }
        if (!known(job->wait_s) || !selection_holds(selection, job_booked_start(job)))
            continue;
        PUSH(waiting->waits, job->wait_s);
        total_add(&waiting->sum, job->wait_s);
        waiting->long_waits += job->wait_s > LONG_WAIT_S;
        waiting->within_target += job->wait_s <= targets_s[job->partition];
        if (job->submit != second) {
            numbering_release(&submissions);
            first_of_second = waiting->first_starts.count;
            second = job->submit;
        }
        size_t at = first_of_second + numbering_add(&submissions, submission_of(job));
        if (at == waiting->first_starts.count)
            PUSH(waiting->first_starts, job->wait_s);
        waiting->first_starts.items[at] = fmin(waiting->first_starts.items[at], job->wait_s);
    }
    numbering_release(&submissions);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    const struct settings *settings = dataset_settings(query->data);
    double *targets_s = xmalloc(names_limit(&query->data->names), sizeof(*targets_s));
    struct groups groups;
    if (read_targets(query->data, targets_s, error)) {
        free(targets_s);
        return -1;
    }
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"jobs", "Jobs started", UNIT_COUNT}, {"mean_s", "Mean", UNIT_SECONDS},
                  {"p50_s", "Median", UNIT_SECONDS}, {"p90_s", "90th percentile", UNIT_SECONDS},
                  {"p99_s", "99th percentile", UNIT_SECONDS},
                  {"over_minute_share", "Over a minute", UNIT_SHARE},
                  {"within_target_share", "Within target", UNIT_SHARE},
                  {"submissions", "Submissions", UNIT_COUNT},
                  {"first_start_p50_s", "First start, median", UNIT_SECONDS},
                  {"first_start_p90_s", "First start, 90th", UNIT_SECONDS},
                  {"gave_up", "Gave up", UNIT_COUNT},
                  {"gave_up_mean_s", "Gave up after", UNIT_SECONDS},
                  {"still_pending", "Still pending", UNIT_COUNT});
    EACH_GROUP (group, &groups) {
        struct waiting w = {.gave_up = 0};
        gather(&group->selection, targets_s, &w);
        size_t count = sort_values(w.waits.items, w.waits.count);
        size_t firsts = sort_values(w.first_starts.items, w.first_starts.count);
        if (count || w.gave_up > 0 || w.still_pending > 0 || !query->by.count) {
            group_row(&groups, group, table);
            TABLE_NUMBERS(
                table, (double)count, total_mean(w.sum), percentile(w.waits.items, count, 0.5),
                percentile(w.waits.items, count, 0.9), percentile(w.waits.items, count, 0.99),
                ratio(w.long_waits, (double)count), ratio(w.within_target, (double)count),
                (double)firsts, percentile(w.first_starts.items, firsts, 0.5),
                percentile(w.first_starts.items, firsts, 0.9), w.gave_up, total_mean(w.gave_up_s),
                w.still_pending);
        }
        free(w.waits.items);
        free(w.first_starts.items);
    }
    groups_release(&groups);
    free(targets_s);
    table_note(table, "The target is a wait of %s%s.",
               say_seconds(settings->wait_target_minutes * MINUTE_S).text,
               settings->wait_targets.count ? ", or the partition's own" : "");
    if (!dataset_has(query->data, HAS(START)))
        table_note(
            table,
            "The log has no start times, so waits are Slurm's own Planned or Reserved figure.");
    else if (!dataset_has(query->data, HAS(ELIGIBLE)) ||
             !strcmp(dataset_settings(query->data)->wait_from, "submit"))
        table_note(table, "Waits count from submission, so they include holds and dependencies.");
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    bool in_hours = table_max(table, "p90_s") > HOURS_AXIS_S;
    chart_table(query, table, charts,
                (struct table_chart){.title = "Wait",
                                     .axis = in_hours ? "Wait (hours)" : "Wait (minutes)",
                                     .columns = "p90_s,p50_s",
                                     .scale = 1 / (in_hours ? HOUR_S : MINUTE_S)});
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    (void)query;
    double jobs = table_sum(table, "jobs"), long_waits = 0, all_s = 0, most_s = 0;
    size_t worst = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        double count = table_number_at(table, row, "jobs"),
               seconds = or_else(count * table_number_at(table, row, "mean_s"), 0);
        long_waits += or_else(count * table_number_at(table, row, "over_minute_share"), 0);
        all_s += seconds;
        worst = seconds > most_s ? row : worst;
        most_s = fmax(most_s, seconds);
    }
    if (!(jobs > 0))
        return;
    struct strbuf where = {0};
    if (table_rows(table) > 1 && most_s > 0)
        strbuf_addf(&where, " %s of all waiting was in %s,", say_share(most_s / all_s).text,
                    PARTITION_PHRASE(table_text_at(table, worst, "partition")));
    findings_add(findings, WAITS_BASE_WEIGHT + long_waits / jobs / 2,
                 "%s of %s waited over a minute.%s%s the median wait was %s and one job in ten "
                 "waited over %s.",
                 say_share(long_waits / jobs).text, say_counted(jobs, "started job").text,
                 strbuf_text(&where), where.length ? " where" : " Over all,",
                 say_seconds(table_number_at(table, worst, "p50_s")).text,
                 say_seconds(table_number_at(table, worst, "p90_s")).text);
    strbuf_release(&where);
}

const struct analysis waits_analysis = {
    .name = "waits",
    .columns = "jobs,mean_s,p50_s,p90_s,p99_s,within_target_share,gave_up",
    .terms = "queue time, wait time",
    .title = "Waits",
    .about =
        "From becoming eligible to starting. Arrays and bursts swamp figures for single jobs, so "
        "\"first start\" counts each submission once.",
    .section = SECTION_WAITS,
    .needs = HAS(WAIT),
    .reads = HAS(ID) | HAS(USER),
    .by = "partition",
    .also_by = "week",
    .order = "jobs",
    .run = run,
    .chart = chart,
    .findings = findings,
};
