#include "emu/linux/memory/mappings.h"

#include <sys/mman.h>

size_t mappings_search(const Mappings *table, uint64_t address)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const Mapping *mappings_at(const Mappings *table, uint64_t address)
{
    size_t i = mappings_search(table, address);
    return i < table->count && table->items[i].start <= address ? &table->items[i] : NULL;
}

bool mappings_are_free(const Mappings *table, uint64_t start, uint64_t end)
{
    size_t i = mappings_search(table, start);
    return i == table->count || table->items[i].start >= end;
}

uint64_t mappings_reach(const Mappings *table, uint64_t start, uint64_t end)
{
    for (size_t i = mappings_search(table, start);
         i < table->count && start < end && table->items[i].start <= start; i++)
        start = table->items[i].end;
    return MIN(start, end);
}

uint64_t mappings_find_gap(const Mappings *table, uint64_t low, uint64_t high, uint64_t size)
{
    for (size_t i = mappings_search(table, high);; i--) {
        uint64_t top = i < table->count ? MIN(high, table->items[i].start) : high;
        uint64_t bottom = i ? MAX(low, table->items[i - 1].end) : low;
        if (top > bottom && top - bottom >= size)
            return top - size;
        if (bottom == low)
            return 0;
    }
}

bool mappings_have_code(const Mappings *table, uint64_t start, uint64_t end)
{
    for (size_t i = mappings_search(table, start); i < table->count && table->items[i].start < end;
         i++)
        if (table->items[i].was_code)
            return true;
    return false;
}

static void insert_at(Mappings *table, size_t i, Mapping mapping)
{
    if (table->count == table->room) {
        table->room = 2 * table->room + 32;
        table->items = g_renew(Mapping, table->items, table->room);
    }
    memmove(&table->items[i + 1], &table->items[i], (table->count++ - i) * sizeof(Mapping));
    table->items[i] = mapping;
}

static void erase(Mappings *table, size_t first, size_t end)
{
    if (first == end)
        return;
    memmove(&table->items[first], &table->items[end], (table->count - end) * sizeof(Mapping));
    table->count -= end - first;
}

/* Makes `address` a boundary, and returns the index of the first mapping after it. */
static size_t split_at(Mappings *table, uint64_t address)
{
    size_t i = mappings_search(table, address);
    if (i == table->count || table->items[i].start >= address)
        return i;
    insert_at(table, i, table->items[i]);
    table->items[i].end = table->items[i + 1].start = address;
    return i + 1;
}

/* Joins mapping i to the one before it, if nothing tells them apart. */
static void join_at(Mappings *table, size_t i)
{
    if (i == 0 || i >= table->count)
        return;
    Mapping *a = &table->items[i - 1], *b = &table->items[i];
    if (a->end == b->start && a->prot == b->prot && a->shared == b->shared &&
        a->was_code == b->was_code && a->module == b->module && a->bias == b->bias) {
        a->end = b->end;
        erase(table, i, i + 1);
    }
}

bool mappings_remove(Mappings *table, uint64_t start, uint64_t end)
{
    bool had_code = mappings_have_code(table, start, end);
    size_t first = split_at(table, start);
    erase(table, first, split_at(table, end));
    return had_code;
}

bool mappings_put(Mappings *table, Mapping mapping)
{
    bool had_code = mappings_remove(table, mapping.start, mapping.end);
    size_t i = mappings_search(table, mapping.start);
    mapping.was_code = mapping.prot & PROT_EXEC;
    insert_at(table, i, mapping);
    join_at(table, i + 1);
    join_at(table, i);
    return had_code;
}

bool mappings_protect(Mappings *table, uint64_t start, uint64_t end, int prot)
{
    bool had_code = mappings_have_code(table, start, end);
    size_t first = split_at(table, start), last = split_at(table, end);
    for (size_t i = first; i < last; i++) {
        table->items[i].prot = prot;
        table->items[i].was_code |= (prot & PROT_EXEC) != 0;
    }
    for (size_t i = last + 1; i-- > first;)
        join_at(table, i);
    return had_code;
}
