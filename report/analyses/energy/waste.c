/* Wasted energy by its cause: the state in which the job ended. */
#include "report/analyses/energy/waste_table.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct failures failures;
    if (failures_begin(&failures, query, query->by, table, error))
        return -1;
    TABLE_COLUMNS(table, {"cause", "Cause", UNIT_TEXT}, {"jobs", "Jobs that ended", UNIT_COUNT});
    waste_columns(query, table);
    TABLE_COLUMNS(table, {"reported_wasted_kwh", "Reported waste", UNIT_KWH});
    ranged_column(uses_nominal_watts(query),
                  (struct column){"avoidable_kwh", "Avoidable", UNIT_KWH}, table);
    TABLE_COLUMNS(table, {"metered_share", "Metered", UNIT_SHARE});
    cost_columns(query, false, table);
    TABLE_COLUMNS(table, RUNNING_COLUMN);
    table->key_count++;
    EACH_GROUP (group, &failures.groups) {
        struct energy_sums by_state[STATE_COUNT] = {{0}};
        EACH_JOB (job, &group->selection)
            energy_sums_add(&by_state[job->state], &failures.adder, group, job);
        for (int state = 0; state < STATE_COUNT; state++) {
            const struct energy_sums *sums = &by_state[state];
            if (!sums->any)
                continue;
            group_row(&failures.groups, group, table);
            table_cause(table, state);
            TABLE_NUMBERS(table, sums->wasted_jobs);
            waste_cells(&failures, sums, table);
            TABLE_NUMBERS(table, sums->reported.count ? total_sum(sums->wasted_reported) : MISSING);
            ranged_cell(table, query, total_sum(sums->avoidable), sums->nominal.avoidable);
            TABLE_NUMBERS(table, ratio(sums->metered_cpu_s, sums->cpu_s));
            cost_cells(query, sums, false, table);
            TABLE_NUMBERS(table, sums->running_wasted_jobs);
        }
    }
    note_reported_waste(table);
    failures_end(&failures, table);
    return 0;
}

/* Fills `pivot` with a row for each group and a column for each cause, and gives those columns'
 * names and colours. */
static void pivot_by_cause(const struct query *query, const struct table *table,
                           struct table *pivot, struct strbuf *causes, colour *colours)
{
    enum state states[STATE_COUNT];
    double kwh[STATE_COUNT] = {0};
    size_t rows = table_rows(table), keys = query->by.count, count = 0;
    for (size_t row = 0; row < rows; row++)
        kwh[row_cause(table, row)] += or_else(table_number_at(table, row, "wasted_kwh"), 0);
    table_columns(pivot, table->columns.items, keys);
    pivot->key_count = keys;
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if (kwh[state] == 0)
            continue;
        TABLE_COLUMNS(pivot, {state_name(state), cause_of(state).label, UNIT_KWH});
        strbuf_join(causes, ",", state_name(state));
        colours[count] = colour_of(query->data, KEY_STATE, state_name(state), count);
        states[count++] = state;
    }
    memset(kwh, 0, sizeof(kwh));
    for (size_t row = 0; row < rows; row++) {
        bool last = row + 1 == rows;
        kwh[row_cause(table, row)] += or_else(table_number_at(table, row, "wasted_kwh"), 0);
        for (size_t key = 0; key < keys && !last; key++)
            last =
                strcmp(table_cell(table, row, key).text, table_cell(table, row + 1, key).text) != 0;
        if (!last)
            continue;
        for (size_t key = 0; key < keys; key++)
            table_text(pivot, table_cell(table, row, key).text);
        for (size_t i = 0; i < count; i++)
            TABLE_NUMBERS(pivot, kwh[states[i]]);
        memset(kwh, 0, sizeof(kwh));
    }
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    struct table pivot = {0};
    struct strbuf causes = {0};
    colour colours[STATE_COUNT];
    /* Most jobs are in no array, and would dwarf those that are. */
    if (keys_have(&query->by, KEY_ARRAY) || !(table_sum(table, "wasted_kwh") > 0))
        return;
    pivot_by_cause(query, table, &pivot, &causes, colours);
    chart_table(query, &pivot, charts,
                (struct table_chart){.title = "Wasted energy and its cause",
                                     .axis = kwh_axis(query),
                                     .columns = strbuf_text(&causes),
                                     .colours = colours,
                                     .stacked = true,
                                     .additive = true});
    strbuf_release(&causes);
    table_release(&pivot);
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    long top = table_top_row(table, "wasted_kwh");
    if (top < 0)
        return;
    struct waste_cause cause = cause_of(row_cause(table, top));
    const char *partition = table_text_at(table, top, "partition");
    double share = share_of_energy(query, table_number_at(table, top, "wasted_kwh"));
    /* Preempted and requeued jobs have their own finding, from the table `requeues`. */
    bool in_requeues =
        row_cause(table, top) == STATE_PREEMPTED || row_cause(table, top) == STATE_REQUEUED;
    if (!cause.advice || in_requeues || !(share >= LEAST_SINGLED_OUT_SHARE))
        return;
    findings_add(findings, share, "Jobs%s%s that %s used %s, which is %s of the waste.",
                 *partition ? " in " : "", partition, cause.what,
                 say_row_waste(query, table, top).text,
                 say_share(table_number_at(table, top, "share_of_waste")).text);
    findings_advise(findings, "%s", cause.advice);
}

const struct analysis waste_analysis = {
    .name = "waste",
    .columns = "cause,jobs,wasted_kwh,wasted_low_kwh,wasted_high_kwh,share_of_waste,metered_share",
    .terms = "failed jobs",
    .title = "Waste and its cause",
    .about = "The energy of jobs that failed, ran out of time or memory, lost a node, or were "
             "preempted or requeued.",
    .section = SECTION_WASTE,
    .needs = HAS(STATE),
    .by = "partition",
    .also_by = "month;account;name;array;node",
    .order = "wasted_kwh",
    .run = run,
    .chart = chart,
    .findings = findings,
};
