/* Whose jobs the waste is, and how few of them make most of it. */
#include "report/analyses/energy/waste_table.h"

/* How many of the ranked rows it takes to make most of the waste. */
static size_t count_few(const struct table *table)
{
    size_t few = 1;
    while (few < table_rows(table) &&
           table_number_at(table, few - 1, "cumulative_share") < MOST_OF_WASTE_SHARE - 1e-9)
        few++;
    return few;
}

static void rank_rows(const struct query *query, struct table *table)
{
    size_t cumulative = table_column_index(table, "cumulative_share"), rows = table_rows(table);
    double so_far = MISSING;
    table_sort(table, "wasted_kwh", true);
    for (size_t row = 0; row < rows; row++) {
        so_far = add_known(so_far, table_number_at(table, row, "share_of_waste"));
        table->cells.items[row * table->columns.count + cumulative].number = so_far;
    }
    size_t few = count_few(table);
    if (rows > 2 && known(so_far))
        table_note(
            table, "Of %s with failures, %s make%s %s of the waste.",
            say_counted((double)rows, query->by.count == 1 ? say_keys(&query->by).text : "group")
                .text,
            say_count((double)few).text, few == 1 ? "s" : "",
            say_share(table_number_at(table, few - 1, "cumulative_share")).text);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct failures failures;
    if (failures_begin(&failures, query, query->by, table, error))
        return -1;
    count_columns(query, "jobs", "Failed jobs", table);
    waste_columns(query, table);
    TABLE_COLUMNS(table, {"cumulative_share", "Share with those above", UNIT_SHARE});
    ranged_column(uses_nominal_watts(query),
                  (struct column){"avoidable_kwh", "Avoidable", UNIT_KWH}, table);
    TABLE_COLUMNS(table, {"cause", "Main cause", UNIT_TEXT});
    cost_columns(query, false, table);
    EACH_GROUP (group, &failures.groups) {
        struct energy_sums sums = energy_sums_of(&failures.adder, group);
        if (!sums.any)
            continue;
        group_row(&failures.groups, group, table);
        count_cells(table, sums.wasted_jobs, sums.running_wasted_jobs);
        waste_cells(&failures, &sums, table);
        TABLE_NUMBERS(table, MISSING);
        ranged_cell(table, query, total_sum(sums.avoidable), sums.nominal.avoidable);
        table_cause(table, main_cause(&sums));
        cost_cells(query, &sums, false, table);
    }
    rank_rows(query, table);
    failures_end(&failures, table);
    return 0;
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    size_t rows = table_rows(table), few = count_few(table);
    const char *first = table_text_at(table, 0, "user");
    struct waste_cause cause = cause_of(row_cause(table, 0));
    struct energy_figure theirs = figure_of_rows(table, "wasted_kwh", 0, few);
    if (few * FEW_USERS_ONE_IN > rows || !*first ||
        !(share_of_energy(query, theirs.kwh) >= LEAST_SINGLED_OUT_SHARE))
        return;
    const char *who =
        few == 1 ? arena_format(&findings->texts, "It is %s's", first)
                 : arena_format(&findings->texts, "The first is %s, with %s", first,
                                say_share(table_number_at(table, 0, "share_of_waste")).text);
    findings_add(findings, share_of_energy(query, theirs.kwh),
                 "Of %s with failures, %s ha%s %s of the waste: %s. %s, chiefly in jobs that %s.",
                 say_counted((double)rows, "user").text, say_count((double)few).text,
                 few == 1 ? "s" : "ve",
                 say_share(table_number_at(table, few - 1, "cumulative_share")).text,
                 say_energy_and_cost(query->data, theirs).text, who, cause.what);
    if (cause.by_user || !cause.advice)
        findings_advise(findings, "Look at the main causes, then offer help. Heavy users "
                                  "fail more because they run more, and a job that failed may "
                                  "still have given results.");
    else
        findings_advise(findings, "That need not be the user's doing. %s", cause.advice);
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_waste(query, table, charts, "Wasted energy");
}

const struct analysis waste_owners_analysis = {
    .name = "waste-owners",
    .columns = "jobs,wasted_kwh,wasted_low_kwh,wasted_high_kwh,share_of_waste,cause",
    .title = "Whose waste it is",
    .about = "Wasted energy from the greatest share down, with its main cause.",
    .section = SECTION_WASTE,
    .needs = HAS(STATE),
    .by = "user",
    .run = run,
    .chart = chart,
    .findings = findings,
};
