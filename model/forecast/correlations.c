/* Correlations among features, and of the paper method's features with the wait. */
#include "model/forecast/drivers.h"

enum { RANK_SAMPLE_ROWS = 5000 };

/* `columns` has `count` of `rows` values each. Those from `first` on are paired with all others. */
static void correlate(const double *columns, size_t rows, size_t count, size_t first,
                      correlation_matrix out)
{
    for (size_t a = first; a < count; a++)
        for (size_t b = 0; b <= a; b++)
            out[a][b] = out[b][a] = correlation(columns + a * rows, columns + b * rows, rows);
}

void rank_correlations(const struct matrix *x, correlation_matrix out)
{
    size_t rows = x->rows < RANK_SAMPLE_ROWS ? x->rows : RANK_SAMPLE_ROWS;
    double *ranks = xmalloc(rows * x->columns, sizeof(*ranks));
    for (size_t k = 0; k < x->columns; k++) {
        for (size_t i = 0; i < rows; i++)
            ranks[k * rows + i] = matrix_column(x, k)[i * x->rows / rows];
        rank_values(ranks + k * rows, rows);
    }
    correlate(ranks, rows, x->columns, 0, out);
    free(ranks);
}

size_t wait_correlations(const struct selection *selection, size_t most, correlation_matrix pearson,
                         correlation_matrix spearman)
{
    const struct dataset *data = selection->data;
    struct feature_set set = paper_features(data, TARGET_WAIT);
    job_indices started = {0};
    EACH_JOB (job, selection)
        if (paper_uses(selection, TARGET_WAIT, job))
            PUSH(started, (uint32_t)job_index(data, job));
    job_indices jobs = evenly_spaced(started.items, started.count, most);
    struct matrix x = features_matrix(data, &set, jobs.items, jobs.count);
    double *columns = xmalloc(x.rows * (x.columns + 1), sizeof(double));
    for (size_t i = 0; i < x.rows * x.columns; i++)
        columns[i] = x.values[i];
    for (size_t i = 0; i < jobs.count; i++)
        columns[x.rows * x.columns + i] = data->jobs[jobs.items[i]].wait_s;
    correlate(columns, x.rows, set.count + 1, spearman ? set.count : 0, pearson);
    if (spearman) {
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
        for (size_t k = 0; k <= set.count; k++)
            rank_values(columns + k * x.rows, x.rows);
        correlate(columns, x.rows, set.count + 1, set.count, spearman);
    }
    free(columns);
    free(x.values);
    free(jobs.items);
    free(started.items);
    return jobs.count;
}
