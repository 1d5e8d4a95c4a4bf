/* Wasted energy by its cause: the state in which the job ended. */
#include "features/energy.h"
#include "report/charting.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct job_energy *energies = energy_of(query->data);
    struct groups groups;
    double all = 0;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"cause", "Cause", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"wasted_kwh", "Wasted", UNIT_KWH},
                  {"share_of_waste", "Share of waste", UNIT_SHARE},
                  {"metered_share", "Metered share", UNIT_SHARE});
    table->key_count++;
    EACH_JOB (job, &query->selection)
        if (job_is_wasted(query->data, job))
            all += or_else(energies[job_index(query->data, job)].joules, 0) *
                   selection_part(&query->selection, job);
    EACH_GROUP (group, &groups) {
        struct total joules[STATE_COUNT] = {{0}};
        struct fraction metered[STATE_COUNT] = {{0}};
        EACH_JOB (job, &group->selection) {
            const struct job_energy *energy = &energies[job_index(query->data, job)];
            double part = selection_part(&group->selection, job) * group_weight(group, job);
            if (part > 0 && job_is_wasted(query->data, job)) {
                total_add(&joules[job->state], energy->joules * part);
                fraction_add(&metered[job->state],
                             job->cpu_alloc_s * part * energy_is_metered(energy),
                             job->cpu_alloc_s * part);
            }
        }
        for (int state = 0; state < STATE_COUNT; state++) {
            if (!joules[state].count && !joules[state].missing)
                continue;
            group_row(&groups, group, table);
            table_text(table, state_name(state));
            TABLE_NUMBERS(table, (double)(joules[state].count + joules[state].missing),
                          total_sum(joules[state]) / JOULES_PER_KWH,
                          ratio(total_sum(joules[state]), all), fraction_value(metered[state]));
        }
    }
    groups_release(&groups);
    table_note(table, "What the meters do not cover is estimated.");
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    chart_table(query, table, charts,
                (struct table_chart){.title = "Wasted energy and its cause,",
                                     .axis = "kWh, with estimates",
                                     .columns = "wasted_kwh",
                                     .additive = true});
}

const struct analysis waste_analysis = {
    .name = "waste",
    .title = "Waste by cause",
    .about = "The energy of jobs that failed, ran out of time or memory, lost a node, or were "
             "preempted or requeued.",
    .section = SECTION_WASTE,
    .needs = HAS(STATE),
    .by = "partition",
    .order = "wasted_kwh",
    .run = run,
    .chart = chart,
};
