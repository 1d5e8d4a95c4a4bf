#include "base/util/numbering.h"

#include "base/util/memory.h"
#include "base/util/random.h"

#include <math.h>
#include <string.h>

struct numbering_slot {
    uint64_t key;
    uint32_t number_plus_one; /* 0 marks a free slot */
};

static struct numbering_slot *slot_for(const struct numbering *numbering, uint64_t key)
{
    size_t mask = numbering->slot_count - 1, at = scramble(key) & mask;
    while (numbering->slots[at].number_plus_one && numbering->slots[at].key != key)
        at = (at + 1) & mask;
    return &numbering->slots[at];
}

static void grow(struct numbering *numbering)
{
    struct numbering old = *numbering;
    numbering->slot_count = old.slots ? old.slot_count * 2 : 64;
    numbering->slots = xcalloc(numbering->slot_count, sizeof(*old.slots));
    for (size_t i = 0; old.slots && i < old.slot_count; i++)
        if (old.slots[i].number_plus_one)
            *slot_for(numbering, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t numbering_add(struct numbering *numbering, uint64_t key)
{
    if (!numbering->slots || (size_t)numbering->count * 2 >= numbering->slot_count)
        grow(numbering);
    struct numbering_slot *slot = slot_for(numbering, key);
    if (!slot->number_plus_one)
        *slot = (struct numbering_slot){key, ++numbering->count};
    return slot->number_plus_one - 1;
}

uint32_t numbering_find(const struct numbering *numbering, uint64_t key)
{
    return numbering->slots ? slot_for(numbering, key)->number_plus_one - 1 : NO_INDEX;
}

void numbering_release(struct numbering *numbering)
{
    free(numbering->slots);
    *numbering = (struct numbering){0};
}

uint64_t key_mix(uint64_t key, double part)
{
    uint64_t bits = UINT64_MAX;
    if (!isnan(part))
        memcpy(&bits, &part, sizeof(bits));
    return scramble(scramble(key + 1) ^ bits);
}
