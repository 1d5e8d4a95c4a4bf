/* Ways to read a model's direction and size: effect curves, and a small tree of rules. */
#include "model/forecast/drivers.h"
#include "model/learn/tree.h"

enum { EFFECT_ROWS = 3000, FEWEST_RULE_JOBS = 20 };

/* Values that jobs had, at even ranks, without the rare ones at either end. */
static size_t choose_points(const struct matrix *x, size_t column, double *points)
{
    double *values = xmalloc(x->rows, sizeof(*values));
    size_t count = 0, distinct = 0;
    for (size_t row = 0; row < x->rows; row++)
        values[row] = matrix_column(x, column)[row];
    size_t known_count = sort_values(values, x->rows), tail = known_count / 100;
    const double *kept = values + tail;
    known_count -= 2 * tail;
    for (size_t i = 0; i < known_count; i++)
        distinct += !i || kept[i] != kept[i - 1];
    size_t steps = distinct <= EFFECT_POINTS ? known_count : EFFECT_POINTS / 2;
    for (size_t i = 0; i < steps; i++) {
        double value = kept[steps > 1 ? i * (known_count - 1) / (steps - 1) : 0];
        if (!count || value > points[count - 1])
            points[count++] = value;
    }
    free(values);
    return count;
}

/* Adds each row's answer, with its value moved to one end of a step, to that step's sum. */
static void sum_answers(const struct boost *model, struct matrix *x, size_t column,
                        const uint8_t *steps, const double *ends, double sign, double *sums)
{
    double *answers = xmalloc(x->rows, sizeof(*answers));
    for (size_t row = 0; row < x->rows; row++)
        matrix_column(x, column)[row] = (float)ends[steps[row]];
    boost_predict(model, x, 1, answers);
    for (size_t row = 0; row < x->rows; row++)
        sums[steps[row]] += sign * answers[row];
    free(answers);
}

struct effect effect_of(const struct boost *model, const struct split *split, size_t column)
{
    const struct matrix *all = &split->earlier;
    struct effect effect = {.feature = split->set->items[column]};
    effect.count = choose_points(all, column, effect.values);
    if (effect.count < 2)
        return effect;
    /* Step k runs from point k to the next. A job at a point speaks for the steps on both sides. */
    size_t sampled = all->rows < EFFECT_ROWS ? all->rows : EFFECT_ROWS, count = 0;
    uint32_t *rows = xmalloc(2 * sampled, sizeof(*rows));
    uint8_t *steps = xmalloc(2 * sampled, sizeof(*steps));
    double sums[EFFECT_POINTS] = {0}, jobs[EFFECT_POINTS] = {0}, mean = 0,
           nearest[EFFECT_POINTS] = {0};
    struct total weight = {0};
    for (size_t i = 0; i < sampled; i++) {
        size_t row = i * all->rows / sampled;
        double value = matrix_column(all, column)[row];
        for (size_t k = 0; k + 1 < effect.count; k++) {
            if (value >= effect.values[k] && value <= effect.values[k + 1]) {
                rows[count] = (uint32_t)row;
                steps[count++] = (uint8_t)k;
                jobs[k]++;
            }
        }
        if (known(value))
            nearest[count_below(effect.values, effect.count - 1, value)]++;
    }
    struct matrix x = matrix_rows(all, rows, count);
    sum_answers(model, &x, column, steps, effect.values + 1, 1, sums);
    sum_answers(model, &x, column, steps, effect.values, -1, sums);
    for (size_t k = 0; k < effect.count; k++) {
        effect.effects[k] =
            k ? effect.effects[k - 1] + or_else(ratio(sums[k - 1], jobs[k - 1]), 0) : 0;
        mean += effect.effects[k] * nearest[k];
        total_add(&weight, nearest[k]);
    }
    for (size_t k = 0; k < effect.count; k++)
        effect.effects[k] -= or_else(ratio(mean, weight.sum), 0);
    free(x.values);
    free(steps);
    free(rows);
    return effect;
}

struct reading {
    const struct split *split;
    const tree *grown;
    struct binned earlier, later;
    struct rule *rules;
    size_t count;
};

/* The values of the rows that end in a leaf, sorted, for the caller to free. */
static double *leaf_values(const struct reading *reading, const struct binned *x, const double *y,
                           const struct tree_node *leaf, size_t *count)
{
    double *values = xmalloc(x->rows, sizeof(*values));
    *count = 0;
    for (size_t row = 0; row < x->rows; row++)
        if (tree_leaf(reading->grown, binned_row(x, row)) == leaf)
            values[(*count)++] = round(expm1(y[row]));
    sort_values(values, *count);
    return values;
}

static void add_rule(struct reading *reading, const struct tree_node *leaf, struct rule rule)
{
    const struct split *split = reading->split;
    double *earlier = leaf_values(reading, &reading->earlier, split->earlier_y, leaf, &rule.jobs);
    double *later = leaf_values(reading, &reading->later, split->later_y, leaf, &rule.later_jobs);
    rule.median = percentile(earlier, rule.jobs, 0.5);
    rule.p90 = percentile(earlier, rule.jobs, 0.9);
    rule.later_median = percentile(later, rule.later_jobs, 0.5);
    reading->rules[reading->count++] = rule;
    free(earlier);
    free(later);
}

/* Narrows the rule to one side of a split, whose bound is the nearest value on that side. */
static struct rule narrowed(const struct reading *reading, struct rule rule,
                            const struct tree_node *node, bool right)
{
    const struct feature *feature = reading->split->set->items[node->column];
    const float *values = matrix_column(&reading->split->earlier, node->column);
    double bound = MISSING;
    bool any_missing = false;
    for (size_t row = 0; row < reading->earlier.rows; row++) {
        any_missing |= !known(values[row]);
        if ((binned_row(&reading->earlier, row)[node->column] > node->last_left_bin) == right)
            bound = right ? lesser(bound, values[row]) : greater(bound, values[row]);
    }
    struct condition *condition = rule.conditions;
    while (condition < rule.conditions + rule.count && condition->feature != feature)
        condition++;
    if (condition == rule.conditions + rule.count)
        rule.conditions[rule.count++] = (struct condition){feature, MISSING, MISSING, any_missing};
    *(right ? &condition->least : &condition->most) = bound;
    condition->or_missing &= !right;
    return rule;
}

/* A split that takes under a hundredth off the error is not worth reading. */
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

static void read_node(struct reading *reading, const struct tree_node *node, struct rule rule)
{
    if (!node->left)
        add_rule(reading, node, rule);
    for (int side = 0; node->left && side < 2; side++)
        read_node(reading, &reading->grown->items[node->left + side],
                  narrowed(reading, rule, node, side));
}

size_t rules_of(const struct split *split, struct rule *rules)
{
    size_t rows = split->earlier.rows;
    struct binning binning;
    struct grower grower;
    struct random random = random_stream(0, 0);
    tree grown = {0};
    double largest = 0, sum = 0, squares = 0;
    binning_init_even(&binning, &split->earlier, MOST_BINS / 2);
    struct reading reading = {split,
                              &grown,
                              binning_apply(&binning, &split->earlier, 1),
                              binning_apply(&binning, &split->later, 1),
                              rules,
                              0};
    for (size_t column = 0; column < split->set->count; column++)
        if (feature_is_code(split->set->items[column]))
            binning.counts[column] = 1;
    grower_init(&grower, &reading.earlier, &binning,
                (struct tree_limits){
                    RULE_DEPTH, (uint32_t)greater(FEWEST_RULE_JOBS, (double)rows / 50), 1, false});
    for (size_t row = 0; row < rows; row++) {
        largest = greater(largest, split->earlier_y[row]);
        sum += split->earlier_y[row];
        squares += split->earlier_y[row] * split->earlier_y[row];
    }
    grower.scale = tree_scale(largest, (double)rows);
    for (uint32_t row = 0; row < rows; row++)
        grower.samples[grower.count++] =
            (struct tree_sample){row, 1, (int64_t)(split->earlier_y[row] * grower.scale)};
    tree_grow(&grower, &random, &grown);
    prune(&grown, 0, (squares - sum * sum / (double)rows) / 100);
    read_node(&reading, grown.items, (struct rule){.count = 0});
    free(grown.items);
    free(reading.earlier.bins);
    free(reading.later.bins);
    grower_release(&grower);
    binning_release(&binning);
    return reading.count;
}
