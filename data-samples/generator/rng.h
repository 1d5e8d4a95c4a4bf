/*
 * Random numbers that depend on the seed alone. C leaves the order of evaluation within an
 * expression open, so callers draw at most once per expression, or across && and ?: only.
 */
#ifndef GENERATOR_RNG_H
#define GENERATOR_RNG_H

#include <stdbool.h>
#include <stdint.h>

/* SplitMix64 (Steele, Lea and Flood, 2014). Any value is a valid seed. */
struct rng {
    uint64_t state; /* the seed, advanced by each draw */
};

/* Uniform in [low, high). */
double rng_uniform(struct rng *rng, double low, double high);

/* Uniform over the integers from low to high, both included. */
int rng_int(struct rng *rng, int low, int high);

/* True with the given probability. */
bool rng_chance(struct rng *rng, double probability);

/* Exponential with the given mean. */
double rng_exponential(struct rng *rng, double mean);

/* Close to log-normal, with the logarithm cut off at three times `sigma`. */
double rng_around(struct rng *rng, double median, double sigma);

#endif
