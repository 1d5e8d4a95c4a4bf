/* What the name of a type of GPU tells. */
#ifndef CLUSTER_GPU_TYPE_H
#define CLUSTER_GPU_TYPE_H

#include <stdbool.h>

/* In a request: a card of any type, but no MIG slice. */
#define ANY_WHOLE_GPU "*"

/* The part of a card that one GPU of this type is: 2/7 for a100_2g.20gb, and 1 if it is no slice.
 */
double gpu_type_cards(const char *type);
bool gpu_type_is_slice(const char *type);
/* Whether a GPU of this type serves a request for `wanted`. Either may be "" for any. */
bool gpu_type_serves(const char *type, const char *wanted);

#endif
