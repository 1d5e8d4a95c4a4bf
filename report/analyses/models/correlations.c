/* How each of the paper method's features goes with the wait, and with the others. */
#include "model/forecast/drivers.h"
#include "model/thresholds.h"
#include "report/charting.h"
#include "report/thresholds.h"

enum { TABLE_JOBS = 250000, CHART_JOBS = 100000 };

static int run(const struct query *query, struct table *table, struct error *error)
{
    (void)error;
    struct feature_set set = paper_features(query->data, TARGET_WAIT);
    struct groups groups;
    groups_begin(&groups, query, table);
    TABLE_COLUMNS(table, {"feature", "Feature", UNIT_TEXT}, {"pearson", "Pearson", UNIT_NUMBER},
                  {"spearman", "Spearman", UNIT_NUMBER}, {"jobs", "Jobs", UNIT_COUNT},
                  {"spearman_low", "Spearman, low", UNIT_NUMBER},
                  {"spearman_high", "Spearman, high", UNIT_NUMBER},
                  {"pearson_low", "Pearson, low", UNIT_NUMBER},
                  {"pearson_high", "Pearson, high", UNIT_NUMBER});
    EACH_GROUP (group, &groups) {
        correlation_matrix pearson, spearman;
        struct correlation_intervals intervals;
        size_t jobs =
            wait_correlations(&group->selection, TABLE_JOBS, pearson, spearman, &intervals);
        for (size_t i = 0; i < set.count && jobs >= CORRELATION_MIN_JOBS; i++) {
            group_row(&groups, group, table);
            table_term(table, set.items[i]->name, feature_label(query->data, set.items[i]));
            TABLE_NUMBERS(table, pearson[i][set.count], spearman[i][set.count], (double)jobs);
            bool varies = known(spearman[i][set.count]);
            if (varies)
                TABLE_NUMBERS(table, intervals.spearman[i].low, intervals.spearman[i].high,
                              intervals.pearson[i].low, intervals.pearson[i].high);
            else
                TABLE_NUMBERS(table, MISSING, MISSING, MISSING, MISSING);
        }
        if (jobs < CORRELATION_MIN_JOBS)
            table_note(table, "Groups of under %d started jobs are left out.",
                       CORRELATION_MIN_JOBS);
        if (jobs == TABLE_JOBS)
            table_note(table, "Larger groups are sampled evenly in time, to %s jobs.",
                       say_count(TABLE_JOBS).text);
    }
    table_note(table,
               "A few arrays can make a correlation by chance. Each has a %g%% interval "
               "that allows for that, where there are enough submissions.",
               100 * DRIVERS_CONFIDENCE);
    groups_release(&groups);
    return 0;
}

static void chart(const struct query *query, const struct table *table, struct charts *charts)
{
    (void)table;
    struct feature_set set = paper_features(query->data, TARGET_WAIT);
    struct chart *heat = charts_add(charts, CHART_HEAT, NULL,
                                    "Correlation matrix (Pearson's r), all partitions together");
    size_t shown[MAX_DRIVERS] = {set.count}, count = 1;
    correlation_matrix matrix;
    wait_correlations(&query->selection, CHART_JOBS, matrix, NULL, NULL);
    heat->signed_scale = true;
    heat->caption = "A correlation over all partitions can come from differences between them. "
                    "Features that never vary are left out.";
    chart_add_series(heat, "Wait", 0);
    for (size_t i = 0; i < set.count; i++) {
        if (known(matrix[i][i])) {
            chart_add_series(heat, feature_label(query->data, set.items[i]), 0);
            shown[count++] = i;
        }
    }
    for (size_t a = 0; a < count; a++) {
        double values[MAX_DRIVERS];
        for (size_t b = 0; b < count; b++)
            values[b] = matrix[shown[a]][shown[b]];
        chart_add_row(heat, (struct chart_row){.label = heat->series.items[a].label}, values);
    }
}

const struct analysis correlations_analysis = {
    .name = "correlations",
    .columns = "feature,pearson,pearson_low,pearson_high,spearman,spearman_low,spearman_high",
    .terms = "correlation matrix, heat map, heatmap",
    .title = "Correlations with the wait",
    .about = "From -1 to 1. Pearson's figure follows the few longest waits; Spearman's, of ranks, "
             "follows the many.",
    .section = SECTION_WAITS,
    .flags = ANALYSIS_RESEARCH,
    .needs = HAS(WAIT),
    .by = "partition",
    .run = run,
    .chart = chart,
};
