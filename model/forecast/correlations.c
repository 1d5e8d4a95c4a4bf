/* Correlations among features, and of the paper method's features with the wait. */
#include "model/forecast/drivers.h"
#include "model/forecast/submissions.h"
#include "model/thresholds.h"

enum { RANK_SAMPLE_ROWS = 5000, RESAMPLES = 2000 };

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

/* The sums from which a correlation follows, for each feature in each block of time. */
struct block_moments {
    size_t blocks, features;
    struct moments {
        double count, x, y, xx, yy, xy;
    } sums[MAX_DRIVERS][MAX_TIME_BLOCKS];
};

static void moments_add(struct moments *to, struct moments more, double times)
{
    *to = (struct moments){to->count + times * more.count, to->x + times * more.x,
                           to->y + times * more.y,         to->xx + times * more.xx,
                           to->yy + times * more.yy,       to->xy + times * more.xy};
}

/* A resample in which either side never varies shows no relation, and so counts as 0. */
static void correlate_blocks(const void *data, size_t resample, const double *weights,
                             double *values)
{
    (void)resample;
    const struct block_moments *moments = data;
    for (size_t k = 0; k < moments->features; k++) {
        struct moments m = {0};
        for (size_t block = 0; block < moments->blocks; block++)
            moments_add(&m, moments->sums[k][block], weights[block]);
        double xx = m.count * m.xx - m.x * m.x, yy = m.count * m.yy - m.y * m.y;
        bool varies = xx > 1e-9 * m.count * m.xx && yy > 1e-9 * m.count * m.yy;
        values[k] = varies ? (m.count * m.xy - m.x * m.y) / sqrt(xx * yy) : 0;
    }
}

void correlation_intervals(const struct dataset *data, const job_indices *jobs,
                           const double *columns, size_t features,
                           struct confidence_interval *intervals)
{
    struct time_blocks blocks;
    time_blocks_init(&blocks, data, jobs->items, jobs->count);
    struct block_moments moments = {.blocks = blocks.count, .features = features};
    for (size_t k = 0; k < features; k++) {
        intervals[k] = (struct confidence_interval){MISSING, MISSING};
        for (size_t i = 0; i < jobs->count; i++) {
            double x = columns[k * jobs->count + i], y = columns[features * jobs->count + i];
            if (known(x))
                moments_add(&moments.sums[k][blocks.of_job[i]],
                            (struct moments){1, x, y, x * x, y * y, x * y}, 1);
        }
    }
    struct random random = random_stream(data->context->seed, 0);
    if (blocks.count == MAX_TIME_BLOCKS)
        bootstrap_intervals(
            &(struct bootstrap){blocks.count, RESAMPLES, features,
                                expanded_confidence(DRIVERS_CONFIDENCE, blocks.count),
                                correlate_blocks, &moments},
            &random, intervals);
    time_blocks_release(&blocks);
}

size_t wait_correlations(const struct selection *selection, size_t most, correlation_matrix pearson,
                         correlation_matrix spearman, struct correlation_intervals *intervals)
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
        correlation_intervals(data, &jobs, columns, set.count, intervals->pearson);
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
        for (size_t k = 0; k <= set.count; k++)
            rank_values(columns + k * x.rows, x.rows);
        correlate(columns, x.rows, set.count + 1, set.count, spearman);
        correlation_intervals(data, &jobs, columns, set.count, intervals->spearman);
    }
    free(columns);
    free(x.values);
    free(jobs.items);
    free(started.items);
    return jobs.count;
}
