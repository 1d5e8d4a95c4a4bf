#include "cluster/gpu_type.h"

#include "base/text/span.h"

#include <math.h>

/* The 3 of a profile such as 3g.40gb, or 0. */
static int compute_slices(const char *type)
{
    for (const char *c = type; *c; c++)
        if (*c >= '1' && *c <= '7' && (c == type || !is_digit(c[-1])) && (c[1] | 32) == 'g' &&
            (c[2] == '.' || c[2] == '_') && is_digit(c[3]))
            return *c - '0';
    return 0;
}

bool gpu_type_is_slice(const char *type)
{
    return compute_slices(type) > 0;
}

double gpu_type_cards(const char *type)
{
    /* A card has 7 compute slices; the A30 has only 4. */
    double slices = strstr(type, "a30") || strstr(type, "A30") ? 4 : 7;
    return gpu_type_is_slice(type) ? fmin(compute_slices(type) / slices, 1) : 1;
}

bool gpu_type_serves(const char *type, const char *wanted)
{
    return !*wanted || !*type ||
           (strcmp(wanted, ANY_WHOLE_GPU) != 0 ? !strcmp(type, wanted) : !gpu_type_is_slice(type));
}
