/* A node's watts as a linear function of its load, by weighted least squares. */
#ifndef MODEL_ENERGY_POWER_FIT_H
#define MODEL_ENERGY_POWER_FIT_H

#include "features/energy/power.h"

/* Weighted sums over readings, from which a line is fitted. Zero it to start. */
struct power_sums {
    double count;
    double of[4][4]; /* the products of 1, cores, cards and watts */
};

void power_sums_add(struct power_sums *sums, struct node_load load, double watts, double weight);
void power_sums_merge(struct power_sums *sums, const struct power_sums *more);
/* Missing with no readings. */
double power_sums_mean_w(const struct power_sums *sums);

/* A node's watts: base_w, and so many for each busy core and card. */
struct power_line {
    double base_w; /* missing with no readings */
    double core_w, card_w;
    bool shows_idle; /* the load varied enough for base_w to be the power with no load */
};

/* Least squares, with no slope or base below zero. Few readings give a level line at their mean. */
struct power_line power_line_fit(const struct power_sums *sums);

static inline double power_line_at(struct power_line line, struct node_load load)
{
    return line.base_w + line.core_w * load.cores + line.card_w * load.cards;
}

#endif
