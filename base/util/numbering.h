/* Numbers distinct 64-bit keys 0, 1, 2... in order of first sight: a hash map to array indices. */
#ifndef BASE_UTIL_NUMBERING_H
#define BASE_UTIL_NUMBERING_H

#include <stddef.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

/* Zero it to start. */
struct numbering {
    struct numbering_slot *slots;
    size_t slot_count; /* a power of two */
    uint32_t count;    /* keys so far, and so the number that the next new key gets */
};

uint32_t numbering_add(struct numbering *numbering, uint64_t key);
/* The key's number, or NO_INDEX. */
uint32_t numbering_find(const struct numbering *numbering, uint64_t key);
void numbering_release(struct numbering *numbering);

static inline uint64_t key_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Folds a number into a hashed key of many parts. All missing values are alike. */
uint64_t key_mix(uint64_t key, double part);

#endif
