/* Wasted energy by its cause: the state in which the job ended. */
#include "report/charting.h"
#include "report/energy_sums.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct energy_adder adder;
    struct groups groups;
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    struct query failures = query_of_failures(query);
    double all = total_sum(energy_sums_in_all(query)->wasted);
    groups_begin(&groups, &failures, table);
    TABLE_COLUMNS(table, {"cause", "Cause", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"wasted_kwh", "Wasted", UNIT_KWH},
                  {"share_of_waste", "Share of waste", UNIT_SHARE},
                  {"reported_wasted_kwh", "Reported, at least", UNIT_KWH},
                  {"avoidable_kwh", "Avoidable", UNIT_KWH}, APART_COLUMN,
                  {"metered_share", "Metered", UNIT_SHARE});
    cost_columns(query->data, false, table);
    table->key_count++;
    EACH_GROUP (group, &groups) {
        struct energy_sums by_state[STATE_COUNT] = {{0}};
        EACH_JOB (job, &group->selection)
            energy_sums_add(&by_state[job->state], &adder, group, job);
        for (int state = 0; state < STATE_COUNT; state++) {
            const struct energy_sums *sums = &by_state[state];
            if (sums->jobs == 0)
                continue;
            group_row(&groups, group, table);
            table_text(table, state_name(state));
            TABLE_NUMBERS(table, sums->wasted_jobs, total_sum(sums->wasted),
                          ratio(total_sum(sums->wasted), all),
                          sums->reported.count ? total_sum(sums->wasted_reported) : MISSING,
                          total_sum(sums->avoidable), energy_sums_apart(sums),
                          ratio(sums->metered_cpu_s, sums->cpu_s));
            cost_cells(adder.tariff, sums, false, table);
        }
    }
    groups_release(&groups);
    note_waste(query, table);
    return 0;
}

static const char *const cause_labels[STATE_COUNT] = {[STATE_REQUEUED] = "Requeued",
                                                      [STATE_CANCELLED] = "Cancelled",
                                                      [STATE_FAILED] = "Failed",
                                                      [STATE_PREEMPTED] = "Preempted",
                                                      [STATE_DEADLINE] = "Deadline",
                                                      [STATE_BOOT_FAIL] = "No boot",
                                                      [STATE_NODE_FAIL] = "Node lost",
                                                      [STATE_TIMEOUT] = "Timeout",
                                                      [STATE_OUT_OF_MEMORY] = "Out of memory"};

/* The table with a row for each group and a column for each cause. */
static void spread_causes(const struct query *query, const struct table *table,
                          struct table *spread, struct strbuf *causes, enum state *states)
{
    double kwh[STATE_COUNT] = {0};
    size_t rows = table_rows(table), keys = query->by.count, count = 0;
    for (size_t row = 0; row < rows; row++)
        kwh[state_parse(span_of(table_text_at(table, row, "cause")))] +=
            or_else(table_number_at(table, row, "wasted_kwh"), 0);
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
        kwh[state_parse(span_of(table_text_at(table, row, "cause")))] +=
            or_else(table_number_at(table, row, "wasted_kwh"), 0);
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
        series->label = cause_labels[states[i]] ? cause_labels[states[i]] : series->label;
    }
    strbuf_release(&causes);
    table_release(&spread);
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    static const struct {
        const char *what, *advice;
    } causes[STATE_COUNT] = {
        [STATE_TIMEOUT] = {"ran out of time",
                           "Have their owners save their work before the limit (sbatch --signal), "
                           "or allow a short overrun (OverTimeLimit in slurm.conf)."},
        [STATE_OUT_OF_MEMORY] = {"ran out of memory",
                                 "Have their owners measure a small run's peak memory first."},
        [STATE_NODE_FAIL] = {"lost a node", "Check the nodes that failed, and run a health check "
                                            "(HealthCheckProgram in slurm.conf)."},
    };
    long top = table_top_row(table, "wasted_kwh");
    if (top < 0)
        return;
    enum state state = state_parse(span_of(table_text_at(table, top, "cause")));
    const char *partition = table_text_at(table, top, "partition");
    double kwh = table_number_at(table, top, "wasted_kwh"), share = share_of_energy(query, kwh);
    if (!causes[state].what || !(share >= 5 * ENERGY_THAT_MATTERS))
        return;
    findings_add(
        findings, share, "The greatest cause of waste is %s%s%s that %s: %s, %s of the waste.",
        say_counted(table_number_at(table, top, "jobs"), "job").text, *partition ? " in " : "",
        partition, causes[state].what, say_energy(query->data, kwh).text,
        say_share(table_number_at(table, top, "share_of_waste")).text);
    findings_advise(findings, "%s", causes[state].advice);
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
