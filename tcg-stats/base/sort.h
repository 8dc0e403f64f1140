/* Sorting by a 64-bit key in linear time, for arrays too large to wait for qsort. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    size_t index; /* of the caller's item */
} SortKey;

/* Ascending and stable, so sorting by a minor key and then by a major one orders by both. */
void sort_keys(SortKey *keys, size_t count);

/* How many of the sorted keys are less than `key`: the place of the first that is not. */
size_t sort_count_below(const SortKey *keys, size_t count, uint64_t key);

#endif
