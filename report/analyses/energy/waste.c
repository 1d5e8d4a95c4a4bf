/* Wasted energy by its cause: the state in which the job ended. */
#include "report/analyses/energy/waste_table.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct failures failures;
    if (failures_begin(&failures, query, query->by, table, error))
        return -1;
    TABLE_COLUMNS(table, {"cause", "Cause", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT});
    waste_columns(table);
    TABLE_COLUMNS(table, {"reported_wasted_kwh", "Reported waste", UNIT_KWH},
                  {"avoidable_kwh", "Avoidable", UNIT_KWH},
                  {"metered_share", "Metered", UNIT_SHARE});
    cost_columns(query->data, false, table);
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
            TABLE_NUMBERS(table, sums->reported.count ? total_sum(sums->wasted_reported) : MISSING,
                          total_sum(sums->avoidable), ratio(sums->metered_cpu_s, sums->cpu_s));
            cost_cells(failures.adder.tariff, sums, false, table);
        }
    }
    note_reported_waste(table);
    failures_end(&failures, table);
    return 0;
}

/* The table with a row for each group and a column for each cause. */
static void spread_causes(const struct query *query, const struct table *table,
                          struct table *spread, struct strbuf *causes, enum state *states)
{
    double kwh[STATE_COUNT] = {0};
    size_t rows = table_rows(table), keys = query->by.count, count = 0;
    for (size_t row = 0; row < rows; row++)
        kwh[row_cause(table, row)] += or_else(table_number_at(table, row, "wasted_kwh"), 0);
    table_columns(spread, table->columns.items, keys);
    spread->key_count = keys;
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if (kwh[state] == 0)
            continue;
        TABLE_COLUMNS(spread, {state_name(state), state_name(state), UNIT_KWH});
        strbuf_join(causes, ",", state_name(state));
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
            table_text(spread, table_cell(table, row, key).text);
        for (size_t i = 0; i < count; i++)
            TABLE_NUMBERS(spread, kwh[states[i]]);
        memset(kwh, 0, sizeof(kwh));
    }
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    struct table spread = {0};
    struct strbuf causes = {0};
    enum state states[STATE_COUNT] = {0};
    /* Most jobs are in no array, and would dwarf those that are. */
    if (keys_have(&query->by, KEY_ARRAY) || !(table_sum(table, "wasted_kwh") > 0))
        return;
    spread_causes(query, table, &spread, &causes, states);
    struct chart *chart = chart_table(query, &spread, charts,
                                      (struct table_chart){.title = "Wasted energy and its cause",
                                                           .axis = "kWh, with estimates",
                                                           .columns = strbuf_text(&causes),
                                                           .stacked = true,
                                                           .additive = true});
    /* With a period and another key, the series are that key's values and not the causes. */
    for (size_t i = 0; i < chart->series.count && i < STATE_COUNT; i++) {
        struct chart_series *series = &chart->series.items[i];
        if (!states[i] || strcmp(series->label, state_name(states[i])) != 0)
            continue;
        series->colour = colour_of(query->data, KEY_STATE, series->label, i);
        series->label = cause_of(states[i]).label;
    }
    strbuf_release(&causes);
    table_release(&spread);
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    long top = table_top_row(table, "wasted_kwh");
    if (top < 0)
        return;
    struct cause cause = cause_of(row_cause(table, top));
    const char *partition = table_text_at(table, top, "partition");
    double share = share_of_energy(query, table_number_at(table, top, "wasted_kwh"));
    /* What the cluster itself cut off is the finding of the table `requeues`. */
    bool told = row_cause(table, top) == STATE_PREEMPTED || row_cause(table, top) == STATE_REQUEUED;
    if (!cause.advice || told || !(share >= 5 * ENERGY_THAT_MATTERS))
        return;
    findings_add(findings, share, "Jobs%s%s that %s used %s, which is %s of the waste.",
                 *partition ? " in " : "", partition, cause.what,
                 say_row_waste(query, table, top).text,
                 say_share(table_number_at(table, top, "share_of_waste")).text);
    findings_advise(findings, "%s", cause.advice);
}

const struct analysis waste_analysis = {
    .name = "waste",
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
