/* A difference in differences with matched controls. People are picked for their bad figures, which
 * then improve by chance alone (regression to the mean). So each one's change is compared with that
 * of others whose figures were as bad. */
#ifndef MODEL_STATS_MATCHING_H
#define MODEL_STATS_MATCHING_H

#include "base/util/memory.h"
#include "base/util/stats.h"

/* One person, in a window before some date and one after it. */
struct person_change {
    uint32_t person;
    double before, after; /* shares, from 0 to 1 */
    double size;          /* how much `before` was measured on */
};

struct matched_change {
    struct person_change of;
    double weight; /* 1 for someone treated; for a control, minus its part of the match */
};

/* Zero it to start, and free its items. */
typedef ARRAY(struct matched_change) matched_sample;

struct matched_effect {
    double treated, controls; /* how many people */
    double before, after;     /* means of the treated */
    double control_change;
    double effect, low, high; /* the ends of a 99% interval, missing with too few people */
};

/* Adds someone who was treated, with the most similar candidates, each of another person. Adds
 * nothing, and gives no controls, if none is similar enough. */
struct matched_effect matching_add(matched_sample *sample, struct person_change treated,
                                   const struct person_change *candidates, size_t count);
struct matched_effect matching_effect(const struct matched_change *changes, size_t count);

#endif
