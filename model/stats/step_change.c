#include "model/stats/step_change.h"

#include "base/util/stats.h"

enum { BLOCK_DAYS = 3, FEWEST_BLOCKS_A_SIDE = 2, MOST_BLOCKS_A_SIDE = 15, MOST_CANDIDATES = 56 };

void step_data_add(struct step_data *data, uint64_t stratum, int day, double weight, double value,
                   double load)
{
    if (!known(value) || !(weight > 0))
        return;
    uint32_t number = numbering_add(&data->strata, stratum);
    uint32_t at = numbering_add(&data->cell_numbers, key_pair(number, (uint32_t)day));
    if (at == data->cells.count)
        PUSH(data->cells, (struct step_cell){.stratum = number, .day = day});
    data->cells.items[at].weight += weight;
    data->cells.items[at].value += weight * value;
    data->cells.items[at].load += weight * load;
}

void step_data_release(struct step_data *data)
{
    numbering_release(&data->strata);
    numbering_release(&data->cell_numbers);
    free(data->cells.items);
}

struct fit {
    double step;
    double explained; /* the fall in squared error from the step, given the load */
};

enum { AFTER, LOAD, VALUE, TERMS };

/* With the step before `step_day`, and without the days in [skip_from, skip_to). Taking each
 * stratum's means out of all terms is the same as giving it a level of its own. */
static struct fit fit_step(const struct step_data *data, int step_day, int skip_from, int skip_to)
{
    struct fraction(*means)[TERMS] = xcalloc(data->strata.count, sizeof(*means));
    double sums[TERMS][TERMS] = {{0}};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < data->cells.count; i++) {
            const struct step_cell *cell = &data->cells.items[i];
            double terms[TERMS] = {cell->day >= step_day, cell->load / cell->weight,
                                   cell->value / cell->weight};
            if (cell->day >= skip_from && cell->day < skip_to)
                continue;
            for (int a = 0; a < TERMS && !pass; a++)
                fraction_add(&means[cell->stratum][a], terms[a] * cell->weight, cell->weight);
            for (int a = 0; a < TERMS && pass; a++) {
                double away = terms[a] - fraction_value(means[cell->stratum][a]);
                /* A constant must leave nothing, not its rounding error. */
                terms[a] = fabs(away) > 1e-12 * fabs(terms[a]) ? away : 0;
                for (int b = 0; b <= a; b++)
                    sums[a][b] += cell->weight * terms[a] * terms[b];
            }
        }
    }
    free(means);
    double on_load =
        sums[LOAD][LOAD] > 1e-9 * sums[AFTER][AFTER] ? sums[LOAD][AFTER] / sums[LOAD][LOAD] : 0;
    double spread = sums[AFTER][AFTER] - on_load * sums[LOAD][AFTER];
    double along = sums[VALUE][AFTER] - on_load * sums[VALUE][LOAD];
    if (!(spread > 1e-6 * sums[AFTER][AFTER]))
        return (struct fit){MISSING, 0};
    return (struct fit){along / spread, along * along / spread};
}

static bool has_days(const struct step_data *data, int from, int to)
{
    for (size_t i = 0; i < data->cells.count; i++)
        if (data->cells.items[i].day >= from && data->cells.items[i].day < to)
            return true;
    return false;
}

static void jackknife(const struct step_data *data, struct step_estimate *estimate)
{
    int each_side =
        data->days / BLOCK_DAYS < MOST_BLOCKS_A_SIDE ? data->days / BLOCK_DAYS : MOST_BLOCKS_A_SIDE;
    int counts[2] = {0};
    double squares = 0;
    for (int block = 0; block < 2 * each_side; block++) {
        int from = block * data->days / each_side, to = (block + 1) * data->days / each_side;
        if (!has_days(data, from, to))
            continue;
        double away = fit_step(data, data->days, from, to).step - estimate->step;
        squares += away * away;
        counts[block >= each_side]++;
    }
    estimate->blocks = counts[0] + counts[1];
    bool enough = counts[0] >= FEWEST_BLOCKS_A_SIDE && counts[1] >= FEWEST_BLOCKS_A_SIDE;
    estimate->error = enough ? sqrt(squares * (estimate->blocks - 1) / estimate->blocks) : MISSING;
}

struct step_estimate step_estimate(const struct step_data *data)
{
    struct fraction sides[2] = {{0}};
    for (size_t i = 0; i < data->cells.count; i++)
        fraction_add(&sides[data->cells.items[i].day >= data->days], data->cells.items[i].value,
                     data->cells.items[i].weight);
    struct fit asked = fit_step(data, data->days, 0, 0);
    struct step_estimate estimate = {
        fraction_value(sides[0]), fraction_value(sides[1]), asked.step, MISSING, 0, data->days};
    jackknife(data, &estimate);
    /* Another day must do clearly better to count. */
    double most = 1.25 * asked.explained;
    for (int day = BLOCK_DAYS; day <= 2 * data->days - BLOCK_DAYS;
         day += 1 + 2 * data->days / (MOST_CANDIDATES + 1)) {
        double explained = fit_step(data, day, 0, 0).explained;
        estimate.best_day = explained > most ? day : estimate.best_day;
        most = greater(most, explained);
    }
    return estimate;
}
