/* The log replayed under its own rules: each job's wait, and how faithful the whole is. */
#include "report/charting.h"
#include "report/whatif/describe.h"

static int run_jobs(const struct query *query, struct table *table, struct error *error)
{
    const struct dataset *data = query->data;
    const struct replay *replay = replay_of(data, INFINITY, error);
    if (!replay)
        return -1;
    TABLE_COLUMNS(table, {"job_id", "Job", UNIT_TEXT}, {"cluster", "Cluster", UNIT_TEXT},
                  {"submit", "Submit", UNIT_TIME}, {"partition", "Partition", UNIT_TEXT},
                  {"wait_s", "Recorded wait", UNIT_SECONDS},
                  {"replayed_s", "Replayed wait", UNIT_SECONDS});
    table->key_count = 1;
    EACH_JOB (job, &query->selection) {
        if (!job_ran(job) || !selection_holds(&query->selection, job_booked_start(job)))
            continue;
        table_job_id(table, job);
        table_text(table, dataset_name(data, job->cluster));
        TABLE_NUMBERS(table, job->submit);
        table_text(table, dataset_name(data, job->partition));
        TABLE_NUMBERS(table, job->wait_s, replay->waits_s[job_index(data, job)]);
    }
    replay_note_error(replay, &query->selection, table);
    replay_note_model(replay, table);
    return 0;
}

const struct analysis replay_analysis = {
    .name = "replay",
    .columns = "submit,partition,wait_s,replayed_s",
    .title = "Each job's replayed wait",
    .about = "The wait that each job gets when the log is run through a simulated scheduler.",
    .section = SECTION_POLICY,
    .flags = ANALYSIS_PER_JOB,
    .reads = REPLAY_FIELDS,
    .run = run_jobs,
};

static const struct replay *latest(const struct query *query, struct error *error)
{
    return replay_of(query->data, dataset_settings(query->data)->replay_summary_jobs, error);
}

static int run_error(const struct query *query, struct table *table, struct error *error)
{
    const struct replay *replay = latest(query, error);
    struct groups groups;
    if (!replay)
        return -1;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"jobs", "Jobs judged", UNIT_COUNT},
                  {"recorded_s", "Recorded", UNIT_SECONDS},
                  {"replayed_s", "Replayed", UNIT_SECONDS}, {"replay_error", "Error", UNIT_SHARE},
                  {"trusted", "Trusted", UNIT_FLAG}, {"verdict", "Verdict", UNIT_TEXT});
    EACH_GROUP (group, &groups) {
        struct fidelity fidelity = replay_fidelity(replay, &group->selection);
        if (!(fidelity.jobs > 0))
            continue;
        group_row(&groups, group, table);
        TABLE_NUMBERS(table, fidelity.jobs, fidelity.recorded_s, fidelity.replayed_s,
                      fidelity.error, fidelity.trusted);
        table_text(table, fidelity.verdict);
    }
    groups_release(&groups);
    replay_note_error(replay, &query->selection, table);
    replay_note_model(replay, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    double top_s = table_number_at(table, (size_t)table_top_row(table, "recorded_s"), "recorded_s");
    bool in_hours = top_s > 3 * HOUR_S;
    chart_table(query, table, charts,
                (struct table_chart){.title = "Recorded and replayed wait",
                                     .axis = in_hours ? "Mean wait (hours)" : "Mean wait (minutes)",
                                     .columns = "recorded_s,replayed_s",
                                     .scale = 1 / (in_hours ? HOUR_S : MINUTE_S)});
}

const struct analysis replay_error_analysis = {
    .name = "replay-error",
    .title = "Can a replay be trusted?",
    .about = "`qwatt whatif` tries a change on a simulated scheduler. That is worth something only "
             "where the simulation first reproduces the waits that were recorded.",
    .section = SECTION_POLICY,
    .reads = REPLAY_FIELDS,
    .by = "partition",
    .order = "jobs",
    .run = run_error,
    .chart = chart,
};

static int run_history(const struct query *query, struct table *table, struct error *error)
{
    const struct replay *replay = latest(query, error);
    struct groups groups;
    if (!replay)
        return -1;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"jobs", "Jobs", UNIT_COUNT}, {"recorded_s", "Recorded", UNIT_SECONDS},
                  {"replayed_s", "Replayed", UNIT_SECONDS});
    EACH_GROUP (group, &groups) {
        struct total recorded = {0}, replayed = {0};
        EACH_JOB (job, &group->selection) {
            double wait_s = replay->waits_s[job_index(query->data, job)];
            if (known(wait_s + job->wait_s) && !(job_ready(job) < replay->workload.period.from) &&
                selection_holds(&group->selection, job_ready(job))) {
                total_add(&recorded, job->wait_s);
                total_add(&replayed, wait_s);
            }
        }
        if (recorded.count) {
            group_row(&groups, group, table);
            TABLE_NUMBERS(table, (double)recorded.count, total_mean(recorded),
                          total_mean(replayed));
        }
    }
    groups_release(&groups);
    replay_note_stretch(replay, table);
    return 0;
}

const struct analysis replay_history_analysis = {
    .name = "replay-history",
    .title = "Recorded against replayed",
    .about = "The mean wait of the jobs that joined the queue in each period, as it was and as "
             "the replay has it.",
    .section = SECTION_POLICY,
    .reads = REPLAY_FIELDS,
    .by = "week",
    .run = run_history,
    .chart = chart,
};

static int run_model(const struct query *query, struct table *table, struct error *error)
{
    const struct replay *replay = latest(query, error);
    if (replay)
        replay_describe(replay, table);
    return replay ? 0 : -1;
}

const struct analysis replay_model_analysis = {
    .name = "replay-model",
    .title = "What the replay assumes",
    .about = "Each rule of the simulated scheduler, where it came from, and the key by which a "
             "scenario changes it.",
    .section = SECTION_POLICY,
    .flags = ANALYSIS_DETAIL,
    .reads = REPLAY_FIELDS,
    .run = run_model,
};
