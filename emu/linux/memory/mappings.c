/* A treap: a search tree by address, and a heap by a random rank, which keeps it shallow. Each node
 * knows the widest gap beneath it, so a search passes over the holes that are too small. */
#include "emu/linux/memory/mappings.h"

#include "base/hash.h"

#include <sys/mman.h>

typedef struct MappingNode {
    Mapping mapping;
    struct MappingNode *lower, *higher;
    uint64_t rank;
    /* Of the subtree: where the gap below it stops, where it ends, and the widest gap inside. */
    uint64_t bottom, top, widest;
} Node;

/* --- The tree --- */

static uint64_t distance(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static uint64_t bottom_of(const Mapping *mapping)
{
    return distance(mapping->grows ? MAPPINGS_STACK_GAP : 0, mapping->start);
}

static Node *summarise(Node *node)
{
    const Node *lower = node->lower, *higher = node->higher;
    uint64_t bottom = bottom_of(&node->mapping), top = node->mapping.end;
    node->bottom = lower ? lower->bottom : bottom;
    node->top = higher ? higher->top : top;
    node->widest = MAX(lower ? MAX(lower->widest, distance(lower->top, bottom)) : 0,
                       higher ? MAX(higher->widest, distance(top, higher->bottom)) : 0);
    return node;
}

static Node *merge(Node *lower, Node *higher)
{
    if (!lower || !higher)
        return lower ? lower : higher;
    if (lower->rank > higher->rank) {
        lower->higher = merge(lower->higher, higher);
        return summarise(lower);
    }
    higher->lower = merge(lower, higher->lower);
    return summarise(higher);
}

/* Parts the mappings that start below `address` from the rest. */
static void split(Node *node, uint64_t address, Node **lower, Node **higher)
{
    if (!node) {
        *lower = *higher = NULL;
    } else if (node->mapping.start < address) {
        split(node->higher, address, &node->higher, higher);
        *lower = summarise(node);
    } else {
        split(node->lower, address, lower, &node->lower);
        *higher = summarise(node);
    }
}

/* One multiplication would leave a pattern among evenly spaced addresses. */
static uint64_t rank_of(uint64_t address)
{
    uint64_t once = address * HASH_FACTOR;
    return (once ^ once >> 32) * HASH_FACTOR;
}

/* Its pages must be free. */
static void insert(Mappings *table, Mapping mapping)
{
    Node *node = g_new(Node, 1), *lower = NULL, *higher = NULL;
    *node = (Node){.mapping = mapping, .rank = rank_of(mapping.start)};
    split(table->root, mapping.start, &lower, &higher);
    table->root = merge(merge(lower, summarise(node)), higher);
    table->bytes += mapping.end - mapping.start;
}

static Node *without(Node *node, uint64_t start)
{
    g_assert(node);
    if (node->mapping.start == start) {
        Node *rest = merge(node->lower, node->higher);
        g_free(node);
        return rest;
    }
    Node **side = start < node->mapping.start ? &node->lower : &node->higher;
    *side = without(*side, start);
    return summarise(node);
}

/* Takes one of the table's mappings out of it. */
static Mapping take(Mappings *table, const Mapping *mapping)
{
    Mapping taken = *mapping;
    table->root = without(table->root, taken.start);
    table->bytes -= taken.end - taken.start;
    return taken;
}

/* --- Questions --- */

const Mapping *mappings_next(const Mappings *table, uint64_t address)
{
    const Mapping *found = NULL;
    for (const Node *node = table->root; node;) {
        bool is_after = node->mapping.end > address;
        found = is_after ? &node->mapping : found;
        node = is_after ? node->lower : node->higher;
    }
    return found;
}

const Mapping *mappings_at(const Mappings *table, uint64_t address)
{
    const Mapping *next = mappings_next(table, address);
    return next && next->start <= address ? next : NULL;
}

uint64_t mappings_floor(const Mappings *table, uint64_t address)
{
    uint64_t floor = 0;
    for (const Node *node = table->root; node;) {
        bool is_after = node->mapping.end > address;
        floor = is_after ? floor : node->mapping.end;
        node = is_after ? node->lower : node->higher;
    }
    return floor;
}

bool mappings_are_free(const Mappings *table, uint64_t start, uint64_t end)
{
    const Mapping *next = mappings_next(table, start);
    return !next || next->start >= end;
}

uint64_t mappings_reach(const Mappings *table, uint64_t start, uint64_t end)
{
    for (const Mapping *mapping; start < end && (mapping = mappings_at(table, start));)
        start = mapping->end;
    return MIN(start, end);
}

/* No mapping outside the subtree has a byte in [low, high). */
static uint64_t find_gap(const Node *node, uint64_t low, uint64_t high, uint64_t size)
{
    if (distance(low, high) < size)
        return 0;
    if (!node || distance(MAX(low, node->top), high) >= size)
        return high - size;
    if (node->widest < size)
        return find_gap(NULL, low, MIN(high, node->bottom), size);
    return find_gap(node->higher, MAX(low, node->mapping.end), high, size)
               ?: find_gap(node->lower, low, MIN(high, bottom_of(&node->mapping)), size);
}

uint64_t mappings_find_gap(const Mappings *table, uint64_t low, uint64_t high, uint64_t size)
{
    return find_gap(table->root, low, high, size);
}

bool mappings_have_code(const Mappings *table, uint64_t start, uint64_t end)
{
    MAPPINGS_EACH (mapping, table, start, end)
        if (mapping->was_code)
            return true;
    return false;
}

/* --- Changes --- */

static bool are_alike(const Mapping *a, const Mapping *b)
{
    return a->prot == b->prot && a->shared == b->shared && a->was_code == b->was_code &&
           a->grows == b->grows && a->module == b->module && a->bias == b->bias;
}

/* The same as insert, but makes it one with each neighbour that nothing tells apart from it. */
static void insert_and_join(Mappings *table, Mapping mapping)
{
    const Mapping *before = mappings_at(table, mapping.start - 1);
    if (before && are_alike(before, &mapping))
        mapping.start = take(table, before).start;
    const Mapping *after = mappings_at(table, mapping.end);
    if (after && are_alike(after, &mapping))
        mapping.end = take(table, after).end;
    insert(table, mapping);
}

/* Takes out the first piece of a mapping that lies in [start, end); false if there is none. */
static bool take_piece(Mappings *table, uint64_t start, uint64_t end, Mapping *piece)
{
    if (start >= end || mappings_are_free(table, start, end))
        return false;
    *piece = take(table, mappings_next(table, start));
    Mapping before = *piece, after = *piece;
    before.end = piece->start = MAX(piece->start, start);
    after.start = piece->end = MIN(piece->end, end);
    if (before.start < before.end)
        insert(table, before);
    if (after.start < after.end)
        insert(table, after);
    return true;
}

bool mappings_remove(Mappings *table, uint64_t start, uint64_t end)
{
    bool had_code = false;
    for (Mapping piece; take_piece(table, start, end, &piece);)
        had_code |= piece.was_code;
    return had_code;
}

bool mappings_put(Mappings *table, Mapping mapping)
{
    bool had_code = mappings_remove(table, mapping.start, mapping.end);
    mapping.was_code = mapping.prot & PROT_EXEC;
    insert_and_join(table, mapping);
    return had_code;
}

bool mappings_protect(Mappings *table, uint64_t start, uint64_t end, int prot)
{
    bool had_code = mappings_have_code(table, start, end);
    for (Mapping piece; take_piece(table, start, end, &piece); start = piece.end) {
        piece.prot = prot;
        piece.was_code |= (prot & PROT_EXEC) != 0;
        insert_and_join(table, piece);
    }
    return had_code;
}

void mappings_extend(Mappings *table, uint64_t start, uint64_t new_start)
{
    Mapping mapping = take(table, mappings_at(table, start));
    mapping.start = new_start;
    insert_and_join(table, mapping);
}
