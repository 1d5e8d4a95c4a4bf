/* Seeded random numbers: SplitMix64 (Steele, Lea and Flood, 2014). */
#ifndef BASE_UTIL_RANDOM_H
#define BASE_UTIL_RANDOM_H

#include <gsl/gsl_rng.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

/* A hash of 64 bits to 64, in which every bit of the input affects every bit of the result. */
static inline uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

/* Each unit of parallel work takes its own stream, so that threads do not change results. */
static inline struct random random_stream(uint64_t seed, uint64_t stream)
{
    return (struct random){scramble(scramble(seed + 1) + stream)};
}

static inline uint64_t random_next(struct random *random)
{
    return scramble(random->state += 0x9e3779b97f4a7c15u);
}

/* From 0 to `count` - 1. */
static inline uint32_t random_below(struct random *random, uint32_t count)
{
    return (uint32_t)((random_next(random) >> 32) * count >> 32);
}

/* From 0 up to, but not including, 1. */
static inline double random_unit(struct random *random)
{
    return (double)(random_next(random) >> 11) / 9007199254740992.0;
}

/* A GSL generator that draws from `random`, and advances it. Do not seed or free it. */
gsl_rng random_for_gsl(struct random *random);

#endif
