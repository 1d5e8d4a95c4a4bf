#include "base/util/keyed_hash.h"

static void half_round(uint64_t *a, uint64_t *b, int turn)
{
    *a += *b;
    *b = (*b << turn | *b >> (64 - turn)) ^ *a;
}

static void mix(uint64_t v[4], int rounds)
{
    while (rounds--) {
        half_round(&v[0], &v[1], 13);
        half_round(&v[2], &v[3], 16);
        v[0] = v[0] << 32 | v[0] >> 32;
        half_round(&v[2], &v[1], 17);
        half_round(&v[0], &v[3], 21);
        v[2] = v[2] << 32 | v[2] >> 32;
    }
}

uint64_t keyed_hash(const uint64_t key[2], struct span text)
{
    uint64_t v[] = {key[0] ^ 0x736f6d6570736575u, key[1] ^ 0x646f72616e646f6du,
                    key[0] ^ 0x6c7967656e657261u, key[1] ^ 0x7465646279746573u};
    for (size_t at = 0; at <= text.length; at += 8) {
        uint64_t word = at + 8 > text.length ? (uint64_t)(text.length & 0xff) << 56 : 0;
        for (size_t i = 0; i < 8 && at + i < text.length; i++)
            word |= (uint64_t)(unsigned char)text.at[at + i] << 8 * i;
        v[3] ^= word;
        mix(v, 2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    mix(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
