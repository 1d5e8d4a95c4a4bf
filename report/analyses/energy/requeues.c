/* What preemption, requeues and lost nodes cost: the work that was cut off, and the delay. */
#include "report/analyses/energy/waste_table.h"

static bool was_cut_off(const struct job *job)
{
    return job_ran(job) && (job->state == STATE_PREEMPTED || job->state == STATE_REQUEUED ||
                            job->state == STATE_NODE_FAIL);
}

/* For each attempt that was cut off, in order: when the same job next started, or missing. */
struct restarts {
    struct numbering attempts; /* of job indices */
    ARRAY(double) times;
};

static void find_restarts(const struct dataset *data, struct restarts *restarts)
{
    struct numbering ids = {0};
    ARRAY(uint32_t) waiting = {0}; /* by job id: its attempt that awaits a restart, or NO_INDEX */
    for (size_t i = 0; i < data->count; i++) {
        const struct job *job = &data->jobs[i];
        bool cut_off = was_cut_off(job);
        if (!job_ran(job) || !job_is_identified(job) || job->resized || (!cut_off && !ids.count))
            continue;
        /* A requeue keeps the id; the user guards against ids that have wrapped round. */
        uint64_t key = key_pair(job->cluster, job->user);
        key = job->id ? key ^ span_hash(span_of(job->id)) : key_mix(key, job->raw_id);
        uint32_t id = cut_off ? numbering_add(&ids, key) : numbering_find(&ids, key);
        if (id == NO_INDEX)
            continue;
        if (id >= waiting.count)
            PUSH(waiting, NO_INDEX);
        if (waiting.items[id] < restarts->times.count)
            restarts->times.items[waiting.items[id]] = job->start;
        waiting.items[id] = cut_off ? numbering_add(&restarts->attempts, i) : NO_INDEX;
        if (cut_off)
            PUSH(restarts->times, MISSING);
    }
    free(waiting.items);
    numbering_release(&ids);
}

static void add_rows(const struct query *query, const struct energy_adder *adder,
                     const struct restarts *restarts, const struct groups *groups,
                     const struct group *group, struct table *table)
{
    struct energy_sums sums[STATE_COUNT] = {{0}};
    bool by_period = table_has_column(table, "running_jobs");
    struct total delay_s[STATE_COUNT] = {{0}};
    EACH_JOB (job, &group->selection) {
        uint32_t attempt =
            numbering_find(&restarts->attempts, job_index(group->selection.data, job));
        energy_sums_add(&sums[job->state], adder, group, job);
        bool counted = by_period ? selection_holds(&group->selection, job_booked_end(job))
                                 : selection_saw_run(&group->selection, job);
        if (attempt < restarts->times.count && counted)
            total_add(&delay_s[job->state], restarts->times.items[attempt] - job->end);
    }
    for (int state = 0; state < STATE_COUNT; state++) {
        if (!sums[state].any)
            continue;
        group_row(groups, group, table);
        table_cause(table, state);
        count_cells(table, sums[state].jobs, sums[state].running_jobs);
        TABLE_NUMBERS(table, sums[state].cpu_s > 0 ? sums[state].cpu_s / HOUR_S : MISSING);
        figure_cells(table, query, energy_sums_wasted(&sums[state]));
        TABLE_NUMBERS(table, energy_sums_part(&sums[state], energy_sums_apart(&sums[state])),
                      restarts->times.count ? (double)delay_s[state].count : MISSING,
                      total_mean(delay_s[state]));
    }
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct energy_adder adder;
    struct restarts restarts = {.times = {0}};
    struct groups groups;
    struct query cut_off = *query;
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    KEEP_JOBS(&cut_off.selection, job, was_cut_off(job));
    if (cut_off.selection.count && dataset_has(query->data, HAS(START)))
        find_restarts(query->data, &restarts);
    groups_begin(&groups, &cut_off, table);
    TABLE_COLUMNS(table, {"cause", "Cause", UNIT_TEXT});
    count_columns(query, "attempts", "Attempts", table);
    TABLE_COLUMNS(table, {"cpu_hours", "Allocated CPU-hours", UNIT_NUMBER});
    figure_columns(query, "wasted_kwh", table);
    TABLE_COLUMNS(table, APART_COLUMN, {"restarted", "Started again", UNIT_COUNT},
                  {"restart_mean_s", "Mean time until then", UNIT_SECONDS});
    table->key_count++;
    EACH_GROUP (group, &groups)
        add_rows(query, &adder, &restarts, &groups, group, table);
    groups_release(&groups);
    table_note(table, "sacct shows a requeued job's earlier attempts only with --duplicates. The "
                      "log cannot tell whether an attempt saved its work.");
    if (cut_off.selection.count)
        note_waste(query, table);
    query_release(&cut_off);
    free(restarts.times.items);
    numbering_release(&restarts.attempts);
    return 0;
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    double kwh = 0, preempted = 0, estimated = 0, nominal = 0, cpu_hours = 0;
    for (size_t row = 0; row < table_rows(table); row++) {
        struct energy_figure own = figure_of_rows(table, "wasted_kwh", row, row + 1);
        if (row_cause(table, row) == STATE_NODE_FAIL || !(own.kwh > 0))
            continue;
        kwh += own.kwh;
        preempted += row_cause(table, row) == STATE_PREEMPTED ? own.kwh : 0;
        estimated += own.estimated_kwh;
        nominal += own.nominal_kwh;
        cpu_hours += table_number_at(table, row, "cpu_hours");
    }
    if (!(share_of_energy(query, kwh) >= LEAST_ENERGY_SHARE))
        return;
    const char *held =
        arena_format(&findings->texts, " held %s CPU-hours and", say_number(cpu_hours).text);
    findings_add(
        findings, share_of_energy(query, kwh),
        "Attempts that were preempted or requeued had%s used %s. The log cannot tell "
        "whether they saved their work.",
        known(cpu_hours) ? held : "",
        say_energy_and_cost(query->data, (struct energy_figure){kwh, estimated, nominal}).text);
    findings_advise(findings, "%s",
                    cause_of(preempted >= kwh / 2 ? STATE_PREEMPTED : STATE_REQUEUED).advice);
}

const struct analysis requeues_analysis = {
    .name = "requeues",
    .columns = "cause,attempts,cpu_hours,wasted_kwh,wasted_low_kwh,wasted_high_kwh,restart_mean_s",
    .title = "Requeues and preemption",
    .about =
        "Attempts that the scheduler or a lost node cut off, and how long until they ran again.",
    .section = SECTION_WASTE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(STATE),
    .by = "partition",
    .order = "wasted_kwh",
    .run = run,
    .findings = findings,
};
