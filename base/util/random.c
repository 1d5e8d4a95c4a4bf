#include "base/util/random.h"

#include <limits.h>

/* The high bits, where a long is shorter than a draw. */
static unsigned long next_long(void *random)
{
    return (unsigned long)(random_next(random) >> (64 - CHAR_BIT * sizeof(long)));
}

static double next_unit(void *random)
{
    return random_unit(random);
}

gsl_rng random_for_gsl(struct random *random)
{
    static const gsl_rng_type splitmix = {.name = "splitmix64",
                                          .max = ULONG_MAX,
                                          .size = sizeof(*random),
                                          .get = next_long,
                                          .get_double = next_unit};
    return (gsl_rng){&splitmix, random};
}
