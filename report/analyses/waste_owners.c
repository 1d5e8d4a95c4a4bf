/* Whose jobs the waste is, and how few of them make most of it. */
#include "report/charting.h"
#include "report/energy_sums.h"

static void add_row(const struct energy_adder *adder, const struct group *group, double all,
                    const struct energy_sums *sums, struct table *table)
{
    double by_state[STATE_COUNT] = {0};
    enum state cause = STATE_UNKNOWN;
    EACH_JOB (job, &group->selection) {
        const struct job_energy *energy = &adder->energies[job_index(group->selection.data, job)];
        if (energy_is_wasted(energy))
            by_state[job->state] += or_else(energy->joules, 0) * group_weight(group, job) *
                                    selection_part(&group->selection, job);
        cause = by_state[job->state] > by_state[cause] ? job->state : cause;
    }
    TABLE_NUMBERS(table, sums->wasted_jobs, total_sum(sums->wasted),
                  ratio(total_sum(sums->wasted), all), MISSING);
    table_text(table, state_name(cause));
    TABLE_NUMBERS(table, total_sum(sums->avoidable), energy_sums_apart(sums));
    cost_cells(adder->tariff, sums, false, table);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct energy_adder adder;
    struct groups groups;
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    struct query failures = query_of_failures(query);
    double all = total_sum(energy_sums_in_all(query)->wasted), so_far = MISSING;
    groups_begin(&groups, &failures, table);
    TABLE_COLUMNS(table, {"jobs", "Failed jobs", UNIT_COUNT}, {"wasted_kwh", "Wasted", UNIT_KWH},
                  {"share_of_waste", "Share of waste", UNIT_SHARE},
                  {"cumulative_share", "With those above", UNIT_SHARE},
                  {"cause", "Main cause", UNIT_TEXT}, {"avoidable_kwh", "Avoidable", UNIT_KWH},
                  APART_COLUMN);
    cost_columns(query->data, false, table);
    EACH_GROUP (group, &groups) {
        struct energy_sums sums = energy_sums_of(&adder, group);
        if (sums.jobs == 0)
            continue;
        group_row(&groups, group, table);
        add_row(&adder, group, all, &sums, table);
    }
    groups_release(&groups);
    table_sort(table, "wasted_kwh", true);
    size_t cumulative = (size_t)table_find(table, "cumulative_share");
    for (size_t row = 0; row < table_rows(table); row++) {
        so_far = add_known(so_far, table_number_at(table, row, "share_of_waste"));
        table->cells.items[row * table->columns.count + cumulative].number = so_far;
    }
    note_concentration(table, "wasted_kwh",
                       query->by.count == 1 ? say_keys(&query->by).text : "group");
    note_waste(query, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = "Wasted energy",
                                     .axis = "kWh, with estimates",
                                     .columns = "wasted_kwh",
                                     .additive = true});
}

static void findings(const struct query *query, const struct table *table,
                     struct findings *findings)
{
    size_t rows = table_rows(table), few = 1;
    while (few < rows && table_number_at(table, few - 1, "cumulative_share") < 0.8)
        few++;
    double share = table_number_at(table, few - 1, "cumulative_share"),
           kwh = share * table_sum(table, "wasted_kwh");
    if (few * 3 > rows || !(share_of_energy(query, kwh) >= 5 * ENERGY_THAT_MATTERS))
        return;
    findings_add(findings, share_of_energy(query, kwh),
                 "Of %s with failures, %s make%s %s of the waste: %s. The greatest is %s, with %s.",
                 say_counted((double)rows, "user").text, say_count((double)few).text,
                 few == 1 ? "s" : "", say_share(share).text, say_energy(query->data, kwh).text,
                 table_text_at(table, 0, "user"),
                 say_share(table_number_at(table, 0, "share_of_waste")).text);
    findings_advise(findings,
                    "Talk to them first. Heavy users fail more because they run more, and "
                    "a job that failed may still have given results.");
}

const struct analysis waste_owners_analysis = {
    .name = "waste-owners",
    .title = "Whose waste it is",
    .about = "Wasted energy from the greatest share down, with its main cause.",
    .section = SECTION_WASTE,
    .needs = HAS(STATE),
    .by = "user",
    .run = run,
    .chart = chart,
    .findings = findings,
};
