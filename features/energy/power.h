/* What nodes draw: nominal watts, and a line through a node type's readings against its load. */
#ifndef FEATURES_ENERGY_POWER_H
#define FEATURES_ENERGY_POWER_H

#include "cluster/machine.h"

/* How busy a node is, or what a job holds: physical cores and whole GPUs. */
struct load {
    double cores, cards;
};

/* The part of a card that one GPU of this type is: 2/7 for a100_2g.20gb, and 1 if it is no slice.
 */
double gpu_type_cards(const char *type);
bool gpu_type_is_slice(const char *type);
double node_cores_per_cpu(const struct settings *settings, const struct node *node);
/* With everything in use. Missing if its size is unknown. */
double node_nominal_w(const struct settings *settings, const struct node *node);
/* The same for nodes whose names differ only in digits and whose descriptions agree. */
uint64_t node_type_key(const struct node *node);

/* Weighted sums over readings, from which a line is fitted. Zero it to start. */
struct power_sums {
    double count;
    double of[4][4]; /* the products of 1, cores, cards and watts */
};

void power_sums_add(struct power_sums *sums, struct load load, double watts, double weight);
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

static inline double power_line_at(struct power_line line, struct load load)
{
    return line.base_w + line.core_w * load.cores + line.card_w * load.cards;
}

#endif
