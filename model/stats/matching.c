#include "model/stats/matching.h"

#include "base/util/numbering.h"

#include <gsl/gsl_cdf.h>

enum { CONTROLS_EACH = 5, FEWEST_PEOPLE = 3 };
/* A control's share differs by at most the first. That is as far as sizes that differ tenfold. */
#define CALIPER 0.1
#define CONFIDENCE 0.99

static double distance(struct person_change a, struct person_change b)
{
    double apart = fabs(a.before - b.before) / CALIPER;
    return apart <= 1 && known(b.after) ? apart + fabs(log10(a.size / b.size)) : MISSING;
}

struct matched_effect matching_add(matched_sample *sample, struct person_change treated,
                                   const struct person_change *candidates, size_t count)
{
    double *distances = xmalloc(count, sizeof(*distances));
    struct numbering people = {0};
    size_t first = sample->count;
    for (size_t i = 0; i < count; i++)
        distances[i] = known(treated.after) ? distance(treated, candidates[i]) : MISSING;
    uint32_t *order = order_by(distances, count);
    for (size_t i = 0; i < count && known(distances[order[i]]) && people.count < CONTROLS_EACH;
         i++) {
        uint32_t seen = people.count;
        if (numbering_add(&people, candidates[order[i]].person) == seen)
            PUSH(*sample, (struct matched_change){candidates[order[i]], 0});
    }
    for (size_t i = first; i < sample->count; i++)
        sample->items[i].weight = -1.0 / people.count;
    if (people.count)
        PUSH(*sample, (struct matched_change){treated, 1});
    numbering_release(&people);
    free(order);
    free(distances);
    return sample->count > first ? matching_effect(sample->items + first, sample->count - first)
                                 : matching_effect(NULL, 0);
}

/* One person may be a control many times, so the variance is clustered by person. */
static double standard_error(const struct matched_change *changes, size_t count,
                             const struct matched_effect *effect, double matches)
{
    struct numbering people = {0};
    double *sums = xcalloc(count, sizeof(*sums)), squares = 0,
           fewer = lesser(effect->treated, effect->controls);
    for (const struct matched_change *change = changes; change < changes + count; change++)
        sums[numbering_add(&people, change->of.person)] +=
            change->weight / matches *
            (change->of.after - change->of.before -
             (change->weight > 0 ? effect->after - effect->before : effect->control_change));
    for (size_t i = 0; i < people.count; i++)
        squares += sums[i] * sums[i];
    numbering_release(&people);
    free(sums);
    return sqrt(squares * fewer / (fewer - 1));
}

struct matched_effect matching_effect(const struct matched_change *changes, size_t count)
{
    struct numbering treated = {0}, controls = {0};
    struct fraction before = {0}, after = {0}, control_before = {0}, control_after = {0};
    for (size_t i = 0; i < count; i++) {
        double weight = fabs(changes[i].weight);
        bool is_treated = changes[i].weight > 0;
        numbering_add(is_treated ? &treated : &controls, changes[i].of.person);
        fraction_add(is_treated ? &before : &control_before, weight * changes[i].of.before, weight);
        fraction_add(is_treated ? &after : &control_after, weight * changes[i].of.after, weight);
    }
    struct matched_effect effect = {treated.count,
                                    controls.count,
                                    fraction_value(before),
                                    fraction_value(after),
                                    fraction_value(control_after) - fraction_value(control_before),
                                    MISSING,
                                    MISSING,
                                    MISSING};
    double fewer = lesser(effect.treated, effect.controls);
    effect.effect = effect.after - effect.before - effect.control_change;
    if (fewer >= FEWEST_PEOPLE) {
        /* Any gap that is left between the two sides may close by itself. */
        double margin = gsl_cdf_tdist_Qinv((1 - CONFIDENCE) / 2, fewer - 1) *
                            standard_error(changes, count, &effect, before.below) +
                        fabs(effect.before - fraction_value(control_before));
        effect.low = effect.effect - margin;
        effect.high = effect.effect + margin;
    }
    numbering_release(&treated);
    numbering_release(&controls);
    return effect;
}
