/* SipHash-2-4 (Aumasson and Bernstein, 2012): without the key, no list of inputs tells which gave
 * a result. */
#ifndef BASE_UTIL_KEYED_HASH_H
#define BASE_UTIL_KEYED_HASH_H

#include "base/text/span.h"

uint64_t keyed_hash(const uint64_t key[2], struct span text);

#endif
