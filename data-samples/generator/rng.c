/* The seeded generator and the few distributions that the workload needs. */
#include "rng.h"

#include <math.h>

static double rng_unit(struct rng *rng)
{
    uint64_t bits = rng->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    bits ^= bits >> 31;
    return (double)(bits >> 11) * 0x1p-53;
}

double rng_uniform(struct rng *rng, double low, double high)
{
    return low + (high - low) * rng_unit(rng);
}

int rng_int(struct rng *rng, int low, int high)
{
    return low + (int)(rng_unit(rng) * (high - low + 1));
}

bool rng_chance(struct rng *rng, double probability)
{
    return rng_unit(rng) < probability;
}

double rng_exponential(struct rng *rng, double mean)
{
    return -mean * log(1 - rng_unit(rng));
}

double rng_around(struct rng *rng, double median, double sigma)
{
    /* Three uniforms on [-1, 1) add up to a bell of variance 1. */
    double normal = 0;
    for (int i = 0; i < 3; i++)
        normal += rng_uniform(rng, -1, 1);
    return median * exp(sigma * normal);
}
