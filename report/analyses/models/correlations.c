/* How each of the paper method's features goes with the wait, and with the others. */
#include "model/forecast/drivers.h"
#include "report/charting.h"

enum { FEWEST_JOBS = 30, CHART_ROWS = 100000 };

/* The features and, last, the wait, of up to `most` evenly spaced jobs that have one. */
struct columns {
    struct feature_set set;
    size_t rows;
    double *values;
};

static struct columns columns_of(const struct selection *selection, size_t most)
{
    const struct dataset *data = selection->data;
    struct columns columns = {.set = features_select(data, PAPER_WAIT_FEATURES, KNOWN_AT_END)};
    uint32_t *jobs = xmalloc(selection->count, sizeof(*jobs));
    size_t count = 0;
    EACH_JOB (job, selection)
        if (paper_uses(selection, TARGET_WAIT, job))
            jobs[count++] = (uint32_t)job_index(data, job);
    columns.rows = count < most ? count : most;
    for (size_t i = 0; i < columns.rows; i++)
        jobs[i] = jobs[i * count / columns.rows];
    struct matrix x = features_matrix(data, &columns.set, jobs, columns.rows);
    columns.values = xmalloc(x.rows * (x.columns + 1), sizeof(double));
    for (size_t i = 0; i < x.rows * x.columns; i++)
        columns.values[i] = x.values[i];
    for (size_t i = 0; i < x.rows; i++)
        columns.values[x.rows * x.columns + i] = data->jobs[jobs[i]].wait_s;
    free(x.values);
    free(jobs);
    return columns;
}

static double correlate(const struct columns *columns, size_t a, size_t b)
{
    return correlation(columns->values + a * columns->rows, columns->values + b * columns->rows,
                       columns->rows);
}

static int run(const struct query *query, struct table *table, struct error *error)
{
    enum { MOST_ROWS = 250000 };
    (void)error;
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"feature", "Feature", UNIT_TEXT}, {"pearson", "Pearson", UNIT_NUMBER},
                  {"spearman", "Spearman", UNIT_NUMBER}, {"jobs", "Jobs", UNIT_COUNT});
    EACH_GROUP (group, &groups) {
        struct columns columns = columns_of(&group->selection, MOST_ROWS);
        size_t wait = columns.set.count;
        double pearson[MOST_FEATURES];
        for (size_t i = 0; i < wait; i++)
            pearson[i] = correlate(&columns, i, wait);
#pragma omp parallel for num_threads(query->data->context->threads) schedule(dynamic)
        for (size_t i = 0; i <= wait; i++)
            rank_values(columns.values + i * columns.rows, columns.rows);
        for (size_t i = 0; i < wait && columns.rows >= FEWEST_JOBS; i++) {
            group_row(&groups, group, table);
            table_term(table, columns.set.items[i]->name,
                       feature_label(query->data, columns.set.items[i]));
            TABLE_NUMBERS(table, pearson[i], correlate(&columns, i, wait), (double)columns.rows);
        }
        if (columns.rows < FEWEST_JOBS || columns.rows == MOST_ROWS)
            table_note(table, columns.rows < FEWEST_JOBS
                                  ? "Groups of under 30 started jobs are left out."
                                  : "Larger groups are sampled evenly in time, to 250,000 jobs.");
        free(columns.values);
    }
    groups_release(&groups);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    (void)table;
    struct columns columns = columns_of(&query->selection, CHART_ROWS);
    struct chart *heat = charts_add(charts, CHART_HEAT, NULL,
                                    "Correlation matrix (Pearson's r), all partitions together");
    size_t shown[MOST_FEATURES + 1] = {columns.set.count}, count = 1;
    heat->signed_scale = true;
    heat->caption = "A correlation over all partitions can come from differences between them. "
                    "Features that never vary are left out.";
    chart_add_series(heat, "Wait", 0);
    for (size_t i = 0; i < columns.set.count; i++) {
        if (known(correlate(&columns, i, i))) {
            chart_add_series(heat, feature_label(query->data, columns.set.items[i]), 0);
            shown[count++] = i;
        }
    }
    for (size_t a = 0; a < count; a++) {
        double values[MOST_FEATURES + 1];
        for (size_t b = 0; b < count; b++)
            values[b] = correlate(&columns, shown[a], shown[b]);
        chart_add_row(heat, (struct chart_row){.label = heat->series.items[a].label}, values);
    }
    free(columns.values);
}

const struct analysis correlations_analysis = {
    .name = "correlations",
    .title = "Correlations with the wait",
    .about = "From -1 to 1. Pearson's figure follows the few longest waits; Spearman's, of ranks, "
             "follows the many.",
    .section = SECTION_WAITS,
    .needs = HAS(WAIT),
    .by = "partition",
    .run = run,
    .chart = chart,
};
