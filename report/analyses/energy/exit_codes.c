/* Wasted energy by exit code and signal, with what each usually means. */
#include "features/energy/exit_meaning.h"
#include "report/analyses/energy/waste_table.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    struct failures failures;
    if (failures_begin(&failures, query, (struct keys){{KEY_STATE, KEY_EXIT_CODE}, 2}, table,
                       error))
        return -1;
    TABLE_COLUMNS(table, {"code", "Code", UNIT_PLAIN}, {"signal", "Signal", UNIT_PLAIN},
                  {"meaning", "Usual meaning", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT});
    waste_columns(query, table);
    bool may_lack_128 = exit_codes_may_lack_128(query->data);
    EACH_GROUP (group, &failures.groups) {
        struct energy_sums sums = energy_sums_of(&failures.adder, group);
        struct span rest = span_of(group->labels[1]);
        double code, signal;
        code = span_number(span_take(&rest, ':'), &code) ? code : MISSING;
        signal = span_number(rest, &signal) ? signal : MISSING;
        if (!sums.any)
            continue;
        group_row(&failures.groups, group, table);
        TABLE_NUMBERS(table, code, signal);
        struct strbuf meaning = {0};
        exit_meaning(state_parse(span_of(group->labels[0])), group->labels[1], may_lack_128,
                     &meaning);
        table_text(table, strbuf_move(&meaning, &table->texts).at);
        TABLE_NUMBERS(table, sums.running_wasted_jobs);
        waste_cells(&failures, &sums, table);
    }
    table_sort(table, "wasted_kwh", true);
    if (may_lack_128)
        table_note(table,
                   "Up to Slurm 25.05, sacct takes 128 off an exit code of 128 or more. So 9 "
                   "may be 137, with which a shell reports a program killed by SIGKILL.");
    failures_end(&failures, table);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_waste(query, table, charts, "Wasted energy by state and exit code");
}

const struct analysis exit_codes_analysis = {
    .name = "exit-codes",
    .columns = "meaning,jobs,wasted_kwh,wasted_low_kwh,wasted_high_kwh,share_of_waste",
    .title = "Exit codes and signals",
    .about =
        "How failed jobs ended: the code that the script returned, or the signal that ended it.",
    .section = SECTION_WASTE,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(STATE) | HAS(EXIT_CODE),
    .run = run,
    .chart = chart,
};
