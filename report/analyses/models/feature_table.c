/* The feature matrix, for those who would fit their own models. */
#include "features/features.h"
#include "model/energy/energy.h"
#include "report/analysis.h"

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    const struct dataset *data = query->data;
    const struct job_energy *energies = energy_of(data);
    struct feature_set set = features_select(data, NULL, KNOWN_AT_END);
    struct matrix x = features_matrix(data, &set, query->selection.jobs, query->selection.count);
    struct strbuf later = {0};
    TABLE_COLUMNS(table, {"job_id", "Job", UNIT_TEXT}, {"cluster", "Cluster", UNIT_TEXT},
                  {"partition", "Partition", UNIT_TEXT}, {"state", "State", UNIT_TEXT},
                  {"submit", "Submit", UNIT_TIME}, {"wait_s", "Wait", UNIT_SECONDS},
                  {"energy_reported_j", "Reported energy", UNIT_JOULES},
                  {"metered_j", "Corrected reading", UNIT_JOULES});
    table->key_count = 1;
    for (size_t i = 0; i < set.count; i++) {
        const struct feature *feature = set.items[i];
        TABLE_COLUMNS(table, {feature->name, feature_label(data, feature), feature->unit});
        if (feature->known_at != KNOWN_AT_SUBMISSION)
            strbuf_join(&later, ", ", feature->name);
    }
    for (size_t row = 0; row < x.rows; row++) {
        const struct job *job = &data->jobs[query->selection.jobs[row]];
        const struct job_energy *energy = &energies[query->selection.jobs[row]];
        if (!selection_holds(&query->selection, job_booked_start(job)))
            continue;
        table_job_id(table, job);
        table_text(table, dataset_name(data, job->cluster));
        table_text(table, dataset_name(data, job->partition));
        table_text(table, state_name(job->state));
        TABLE_NUMBERS(table, job->submit, job->wait_s, job->energy_reported_j,
                      energy_is_metered(energy) ? energy->joules : MISSING);
        for (size_t i = 0; i < set.count; i++)
            TABLE_NUMBERS(table, matrix_column(&x, i)[row]);
    }
    if (later.length)
        table_note(table, "These are not known at submission, so keep them out of forecasts: %s.",
                   later.data);
    table_note(table, "Features are held to seven significant digits.");
    strbuf_release(&later);
    free(x.values);
    return 0;
}

const struct analysis feature_table_analysis = {
    .name = "features",
    .columns = "submit,partition,wait_s,mem_req,gpus,cpus,nodes,timelimit",
    .title = "The feature matrix",
    .about =
        "A row for each job, with its wait, its energy and every feature that the log can give.",
    .section = SECTION_LOG,
    .flags = ANALYSIS_SHOW_ONLY | ANALYSIS_PER_JOB,
    .run = run,
};
