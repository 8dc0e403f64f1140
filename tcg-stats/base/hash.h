/* Multiplicative hashing, for tables whose size is a power of two. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stdint.h>

/* 2 to the 64th over the golden ratio. */
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* A number of 1 to 64 `bits`. Successive keys give numbers that are spread evenly. */
static inline uint64_t hash_bits(uint64_t key, unsigned bits)
{
    return key * HASH_FACTOR >> (64 - bits);
}

/* The hash of some words, from that of all but the last. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * HASH_FACTOR;
    return hash ^ hash >> 32;
}

#endif
