#include "record/calls/routes.h"

#include "base/hash.h"

enum { FIRST_BITS = 8 };

/* Zeros, or NULL if the log is full. */
static void *allocate(const Routes *routes, size_t size)
{
    void *slots = rec_stream_reserve(routes->log, routes->stream, size);
    if (slots)
        rec_stream_commit(routes->stream, size);
    return slots;
}

static void new_cache(Routes *routes, size_t size)
{
    uint8_t *items = allocate(routes, size);
    if (items)
        *routes->cache = (RecCache){items, size - sizeof(RecRoute)};
    routes->evictions = 0;
}

void routes_start(Routes *routes, RecLog *log, RecStream *stream, RecCache *cache)
{
    *routes = (Routes){.log = log, .stream = stream, .cache = cache};
    *cache = (RecCache){(uint8_t *)routes->spare, 0};
    new_cache(routes, sizeof(RecRoute) << FIRST_BITS);
}

/* Routes that have fallen out of use are many, since hot code is translated again. So a table that
 * is half full is not copied, but left as it is. */
static bool make_room(Routes *routes)
{
    if (routes->table && routes->used < (size_t)1 << (routes->bits - 1))
        return true;
    routes->bits = routes->table ? routes->bits + 1 : FIRST_BITS;
    routes->used = 0;
    routes->table = allocate(routes, sizeof(RecRoute) << routes->bits);
    return routes->table != NULL;
}

static void add_to_table(Routes *routes, RecRoute route)
{
    uint64_t key = route.target ^ (uint64_t)route.translation << 32;
    size_t mask = ((size_t)1 << routes->bits) - 1;
    for (size_t at = hash_bits(key, routes->bits);; at = (at + 1) & mask) {
        RecRoute *slot = &routes->table[at];
        if (slot->translation &&
            (slot->translation != route.translation || slot->target != route.target))
            continue;
        routes->used += !slot->translation;
        route.count += slot->count;
        *slot = route;
        return;
    }
}

/* The count is set last and cleared first, so that a killed process leaves none in a wrong route.
 */
static void move_route(RecRoute *to, RecRoute *from)
{
    uint64_t count = from->count;
    from->count = 0;
    atomic_signal_fence(memory_order_seq_cst);
    *to = *from;
    atomic_signal_fence(memory_order_seq_cst);
    to->count = count;
}

void routes_add(Routes *routes, RecRoute route)
{
    const RecCache *cache = routes->cache;
    size_t size = rec_cache_size(cache, routes->evictions);
    if (size > cache->mask + sizeof route)
        new_cache(routes, size);

    uint32_t offset = rec_cache_offset(cache, route.translation, route.target);
    RecRoute *first = (RecRoute *)(cache->items + offset);
    RecRoute *second = (RecRoute *)(cache->items + (offset ^ REC_CACHE_ITEM));
    if (first->count) {
        RecRoute evicted;
        move_route(&evicted, second);
        move_route(second, first);
        routes->evictions += evicted.count != 0;
        if (evicted.count && make_room(routes))
            add_to_table(routes, evicted);
    }
    move_route(first, &route);
}
