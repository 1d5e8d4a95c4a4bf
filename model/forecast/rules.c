/* A small regression tree of the wait, read as one rule for each leaf. */
#include "model/forecast/drivers.h"
#include "model/thresholds.h"

#include <gsl/gsl_statistics_double.h>

struct reader {
    const struct time_split *split;
    const tree *grown;
    struct binned earlier, later;
    struct wait_rule *rules;
    size_t count;
};

/* The waits of the rows that end in a leaf, sorted, for the caller to free. */
static double *leaf_values(const struct reader *reader, const struct binned *x, const double *y,
                           const struct tree_node *leaf, size_t *count)
{
    double *values = xmalloc(x->rows, sizeof(*values));
    *count = 0;
    for (size_t row = 0; row < x->rows; row++)
        if (tree_leaf(reader->grown, binned_row(x, row)) == leaf)
            values[(*count)++] = round(expm1(y[row]));
    sort_values(values, *count);
    return values;
}

static void add_rule(struct reader *reader, const struct tree_node *leaf, struct wait_rule rule)
{
    const struct time_split *split = reader->split;
    double *earlier = leaf_values(reader, &reader->earlier, split->earlier.y, leaf, &rule.jobs);
    double *later = leaf_values(reader, &reader->later, split->later.y, leaf, &rule.later_jobs);
    rule.median = percentile(earlier, rule.jobs, 0.5);
    rule.p90 = percentile(earlier, rule.jobs, 0.9);
    rule.later_median = percentile(later, rule.later_jobs, 0.5);
    reader->rules[reader->count++] = rule;
    free(earlier);
    free(later);
}

/* Narrows the rule to one side of a split, whose bound is the nearest value on that side. */
static struct wait_rule narrowed(const struct reader *reader, struct wait_rule rule,
                                 const struct tree_node *node, bool right)
{
    const struct feature *feature = reader->split->set.items[node->column];
    const float *values = matrix_column(&reader->split->earlier.x, node->column);
    double bound = MISSING;
    bool any_missing = false;
    for (size_t row = 0; row < reader->earlier.rows; row++) {
        any_missing |= !known(values[row]);
        if ((binned_row(&reader->earlier, row)[node->column] > node->last_left_bin) == right)
            bound = right ? lesser(bound, values[row]) : greater(bound, values[row]);
    }
    struct rule_condition *condition = rule.conditions;
    while (condition < rule.conditions + rule.count && condition->feature != feature)
        condition++;
    if (condition == rule.conditions + rule.count)
        rule.conditions[rule.count++] =
            (struct rule_condition){feature, MISSING, MISSING, any_missing};
    *(right ? &condition->least : &condition->most) = bound;
    condition->or_missing &= !right;
    return rule;
}

/* Undoes, from the leaves up, the splits that gain too little. */
static void prune(tree *grown, size_t at, double least_gain)
{
    struct tree_node *node = &grown->items[at];
    if (!node->left)
        return;
    prune(grown, (size_t)node->left, least_gain);
    prune(grown, (size_t)node->left + 1, least_gain);
    if (node->gain < least_gain && !grown->items[node->left].left &&
        !grown->items[node->left + 1].left)
        node->left = 0;
}

static void read_node(struct reader *reader, const struct tree_node *node, struct wait_rule rule)
{
    if (!node->left)
        add_rule(reader, node, rule);
    for (int side = 0; node->left && side < 2; side++)
        read_node(reader, &reader->grown->items[node->left + side],
                  narrowed(reader, rule, node, side));
}

size_t rules_of(const struct time_split *split, struct wait_rule *rules)
{
    size_t rows = split->earlier.x.rows;
    struct binning binning;
    struct tree_grower grower;
    struct random random = random_stream(0, 0);
    tree grown = {0};
    const double *y = split->earlier.y;
    uint32_t leaf_rows = (uint32_t)greater(RULE_MIN_JOBS, RULE_MIN_JOB_SHARE * (double)rows);
    binning_init_quantiles(&binning, &split->earlier.x, MAX_BINS / 2);
    struct reader reader = {.split = split,
                            .grown = &grown,
                            .earlier = binning_apply(&binning, &split->earlier.x, 1),
                            .later = binning_apply(&binning, &split->later.x, 1),
                            .rules = rules};
    /* A column with one bin is never split on, and a range of codes would mean nothing. */
    for (size_t column = 0; column < split->set.count; column++)
        if (split->set.items[column]->traits & TRAIT_CATEGORICAL)
            binning.counts[column] = 1;
    grower_init(&grower, &reader.earlier, &binning,
                (struct tree_limits){RULE_DEPTH, leaf_rows, 1, false});
    grower.scale = tree_scale(gsl_stats_max(y, 1, rows), (double)rows);
    for (uint32_t row = 0; row < rows; row++)
        grower.samples[grower.count++] =
            (struct tree_sample){row, 1, (int64_t)(y[row] * grower.scale)};
    tree_grow(&grower, &random, &grown);
    prune(&grown, 0, RULE_MIN_GAIN * gsl_stats_tss(y, 1, rows));
    read_node(&reader, grown.items, (struct wait_rule){.count = 0});
    free(grown.items);
    free(reader.earlier.bins);
    free(reader.later.bins);
    grower_release(&grower);
    binning_release(&binning);
    return reader.count;
}
