#include "base/sort.h"

#include "base/large.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const SortKey *from, SortKey *to, size_t count, unsigned shift)
{
    size_t places[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void sort_keys(SortKey *keys, size_t count)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= keys[i].key ^ keys[0].key;
        sorted &= keys[i - 1].key <= keys[i].key;
    }
    if (sorted)
        return;

    g_autofree SortKey *spare = large_new0(SortKey, count);
    SortKey *from = keys;
    while (varying) {
        unsigned shift = __builtin_ctzll(varying);
        SortKey *to = from == keys ? spare : keys;
        sort_by_digit(from, to, count, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        from = to;
    }
    if (from != keys)
        memcpy(keys, from, count * sizeof *keys);
}

size_t sort_count_below(const SortKey *keys, size_t count, uint64_t key)
{
    size_t below = 0;
    for (; count > 1; count -= count / 2)
        below += keys[below + count / 2 - 1].key < key ? count / 2 : 0;
    return below + (count && keys[below].key < key);
}
