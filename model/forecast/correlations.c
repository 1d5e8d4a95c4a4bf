/* Correlations among features, and of the paper method's features with the wait. */
#include "model/forecast/drivers.h"

enum { RANK_SAMPLE_ROWS = 5000 };

/* `columns` has `rows` values of each of `count`, one after the other. */
static void correlate_all(const double *columns, size_t rows, size_t count, correlation_matrix out)
{
    for (size_t a = 0; a < count; a++)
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
    correlate_all(ranks, rows, x->columns, out);
    free(ranks);
}

/* The features and, last, the wait; for the caller to free. */
static double *wait_columns(const struct selection *selection, size_t most, size_t *rows)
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
    *rows = x.rows;
    free(x.values);
    free(jobs.items);
    free(started.items);
    return columns;
}

size_t wait_correlations(const struct selection *selection, size_t most, double *pearson,
                         double *spearman)
{
    size_t rows, wait = paper_features(selection->data, TARGET_WAIT).count;
    double *columns = wait_columns(selection, most, &rows);
    for (size_t k = 0; k < wait; k++)
        pearson[k] = correlation(columns + k * rows, columns + wait * rows, rows);
#pragma omp parallel for num_threads(selection->data->context->threads) schedule(dynamic)
    for (size_t k = 0; k <= wait; k++)
        rank_values(columns + k * rows, rows);
    for (size_t k = 0; k < wait; k++)
        spearman[k] = correlation(columns + k * rows, columns + wait * rows, rows);
    free(columns);
    return rows;
}

void wait_correlation_matrix(const struct selection *selection, size_t most, correlation_matrix out)
{
    size_t rows;
    double *columns = wait_columns(selection, most, &rows);
    correlate_all(columns, rows, paper_features(selection->data, TARGET_WAIT).count + 1, out);
    free(columns);
}
