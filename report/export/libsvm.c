#include "features/features.h"
#include "model/energy/energy.h"
#include "report/export/export.h"

static double label_of(const struct query *query, const struct job_energy *energies,
                       const struct job *job)
{
    if (!selection_holds(&query->selection, job_booked_start(job)))
        return MISSING;
    if (!energies)
        return job->wait_s;
    const struct job_energy *energy = &energies[job_index(query->data, job)];
    return energy_is_metered(energy) ? energy->joules : MISSING;
}

int export_libsvm(const struct query *query, bool energy, FILE *out, struct table *notes,
                  struct error *error)
{
    const struct dataset *data = query->data;
    const struct job_energy *energies = energy ? energy_of(data) : NULL;
    struct feature_set set = features_select(data, NULL, KNOWN_AT_SUBMISSION);
    struct matrix x = features_matrix(data, &set, query->selection.jobs, query->selection.count);
    struct strbuf line = {0};
    size_t written = 0;
    for (size_t row = 0; row < x.rows && !ferror(out); row++) {
        double label = label_of(query, energies, &data->jobs[query->selection.jobs[row]]);
        if (!known(label))
            continue;
        strbuf_cut(&line, 0);
        strbuf_add_number(&line, label, 9);
        /* libsvm takes an absent feature for zero. */
        for (size_t i = 0; i < set.count; i++) {
            if (matrix_column(&x, i)[row] == 0)
                continue;
            strbuf_addf(&line, " %zu:", i + 1);
            strbuf_add_number(&line, or_else(matrix_column(&x, i)[row], -1), 7);
        }
        fprintf(out, "%s\n", line.data);
        written++;
    }
    strbuf_cut(&line, 0);
    for (size_t i = 0; i < set.count; i++)
        strbuf_addf(&line, " %zu:%s", i + 1, set.items[i]->name);
    table_note(
        notes,
        "Rows are in order of submission. The label is %s; a missing feature is -1. Features:%s",
        energy ? "corrected joules" : "the wait in seconds", strbuf_text(&line));
    strbuf_release(&line);
    free(x.values);
    return written ? 0
                   : fail(error, "no selected job has %s", energy ? "an energy reading" : "a wait");
}
