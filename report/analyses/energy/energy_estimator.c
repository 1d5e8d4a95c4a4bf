/* How the energy of unmetered jobs was estimated, and how well that works on metered ones. */
#include "features/energy/meters.h"
#include "report/analyses/energy/energy_sums.h"
#include "report/analysis.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    static const char *const names[] = {"node type", "meters", "partition", "nominal",
                                        "best available"};
    struct energy_sums sums[ESTIMATOR_COUNT + 1] = {{0}};
    struct group all = {.selection = query->selection};
    struct energy_adder adder;
    if (energy_adder_init(&adder, query->data, error))
        return -1;
    for (size_t i = 0; i < all.selection.count; i++) {
        uint32_t index = all.selection.jobs[i];
        if (adder.energies[index].source != ENERGY_ESTIMATED)
            continue;
        const struct job *job = &query->data->jobs[index];
        energy_sums_add(&sums[adder.energies[index].estimator], &adder, &all, job);
        energy_sums_add(&sums[ESTIMATOR_COUNT], &adder, &all, job);
    }
    TABLE_COLUMNS(table, {"estimator", "Estimated from", UNIT_TEXT}, {"jobs", "Jobs", UNIT_COUNT},
                  {"estimated_kwh", "Estimated", UNIT_KWH},
                  {"tested_jobs", "Metered jobs tried", UNIT_COUNT},
                  {"job_error", "Error job by job", UNIT_SHARE},
                  {"total_error", "Error of the total", UNIT_SHARE});
    table->key_count = 1;
    for (int i = 0; i <= ESTIMATOR_COUNT; i++) {
        struct estimator_error missed = estimator_errors(query->data)[i];
        if (i == ESTIMATOR_METERS && !meters_of(query->data)->usable)
            continue;
        table_text(table, names[i]);
        TABLE_NUMBERS(table, sums[i].running_jobs, total_sum(sums[i].corrected), missed.jobs,
                      ratio(missed.missed_j, missed.metered_j),
                      ratio(missed.estimated_j, missed.metered_j) - 1);
    }
    table_note(table, "Errors are shares of the metered energy of all jobs in or near the window, "
                      "whatever the filters. Alternate "
                      "tenths of the jobs are estimated from the others. Jobs that lack a reading "
                      "may differ from those that have one.");
    if (uses_nominal_watts(query))
        note_nominal_watts(dataset_settings(query->data), table);
    return 0;
}

const struct analysis energy_estimator_analysis = {
    .name = "energy-estimator",
    .title = "How good are the estimates?",
    .about = "A job with no reading is estimated from its node type, else from its partition's "
             "joules per allocated CPU-second, else from nominal watts.",
    .section = SECTION_ENERGY,
    .flags = ANALYSIS_DETAIL,
    .needs = HAS(ENERGY),
    .run = run,
};
