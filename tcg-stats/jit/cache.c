/* The code cache's memory: one reservation for code and the tables that must not move, and chunks
 * for the rest. Everything is allocated in order and freed at once. */
#include "jit/internal.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    SMALL_START = 256 << 10, /* about where a huge page becomes the cheaper */
    REGION_ALIGN = 64, /* a cache line, so that no region's speed depends on the last one's size */
    /* Capacity is counted in host_bytes. These bound what that can stand for. */
    MOST_BYTES_WITH_PROBES = 3,
    LEAST_REGION_BYTES = 16,
    LEAST_LINK_BYTES = 15,
};

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* The room that carve needs. */
static size_t room_for(size_t size)
{
    return round_up(size, HUGE_PAGE) + HUGE_PAGE;
}

/* Huge pages save page faults and TLB misses, but a small program should not pay to clear them. So
 * a part has `small` bytes of small pages first. *free is a multiple of HUGE_PAGE. */
static void *carve(uint8_t **free, size_t size, size_t small)
{
    uint8_t *huge = *free + HUGE_PAGE;
    *free += room_for(size);
    madvise(huge, (size_t)(*free - huge), MADV_HUGEPAGE);
    return huge - small;
}

bool cache_init(Cache *cache, size_t capacity, GError **error)
{
    /* The last region may pass the capacity. */
    size_t most = capacity + 2 * (size_t)X86_MAX_REGION_BYTES;
    size_t regions = most / LEAST_REGION_BYTES, links = most / LEAST_LINK_BYTES;
    size_t area_room = room_for(most * MOST_BYTES_WITH_PROBES);
    cache->area_size = area_room - HUGE_PAGE;
    size_t code_size = 2 * (size_t)HUGE_PAGE + AREA_COUNT * area_room;
    cache->mapping_size = code_size + AREA_COUNT * room_for(regions * sizeof(void *)) +
                          room_for(links * sizeof(Link)) + room_for(BUCKET_COUNT * sizeof(void *));
    cache->mapping = mmap(NULL, cache->mapping_size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (cache->mapping == MAP_FAILED)
        return fail(error,
                    "cannot reserve %zu MiB for the code cache: %s; try a smaller -jit cache=",
                    cache->mapping_size >> 20, g_strerror(errno));
    if (mprotect(cache->mapping, code_size, PROT_READ | PROT_WRITE | PROT_EXEC)) {
        (void)fail(error, "cannot make the code cache executable: %s", g_strerror(errno));
        munmap(cache->mapping, cache->mapping_size);
        return false;
    }

    uint8_t *free =
        (uint8_t *)round_up((uintptr_t)cache->mapping + X86_STUB_BYTES + X86_POOL_BYTES, HUGE_PAGE);
    for (Area *area = cache->areas; area < cache->areas + AREA_COUNT; area++)
        area->base = area->free = carve(&free, cache->area_size, SMALL_START);
    for (Area *area = cache->areas; area < cache->areas + AREA_COUNT; area++)
        area->regions = carve(&free, regions * sizeof(void *), SMALL_START);
    cache->links = carve(&free, links * sizeof(Link), SMALL_START);
    cache->buckets = carve(&free, BUCKET_COUNT * sizeof(void *), 0);
    cache->pages = g_hash_table_new(NULL, NULL);
    for (int shared = 0; shared < 2; shared++)
        cache->changeable[shared] = g_ptr_array_new();
    cache->chunks = g_ptr_array_new_with_free_func(g_aligned_free);
    return true;
}

void cache_destroy(Cache *cache)
{
    g_hash_table_unref(cache->pages);
    for (int shared = 0; shared < 2; shared++)
        g_ptr_array_unref(cache->changeable[shared]);
    g_ptr_array_unref(cache->chunks);
    munmap(cache->mapping, cache->mapping_size);
}

void cache_clear(Cache *cache)
{
    for (Area *area = cache->areas; area < cache->areas + AREA_COUNT; area++) {
        area->free = area->base;
        area->count = 0;
    }
    cache->used = cache->heat_count = cache->link_count = 0;
    for (int shared = 0; shared < 2; shared++)
        g_ptr_array_set_size(cache->changeable[shared], 0);
    cache->flushes++;
    g_hash_table_remove_all(cache->pages);
    cache->last_added = NULL;
    g_ptr_array_set_size(cache->chunks, 0);
    cache->chunk_left = 0;
}

void cache_forget_blocks(Cache *cache)
{
    memset(cache->buckets, 0, BUCKET_COUNT * sizeof(void *));
    cache->pages = g_hash_table_new(NULL, NULL);
    for (int shared = 0; shared < 2; shared++)
        cache->changeable[shared] = g_ptr_array_new();
}

void cache_release(Cache *cache)
{
    for (unsigned i = 0; i < cache->chunks->len; i++)
        madvise(cache->chunks->pdata[i], HUGE_PAGE, MADV_DONTNEED);
    madvise(cache->mapping, cache->mapping_size, MADV_DONTNEED);
}

/* Only probes far denser than usual can fill an area before the capacity is used. */
bool cache_is_full(const Cache *cache, size_t capacity)
{
    for (const Area *area = cache->areas; area < cache->areas + AREA_COUNT; area++)
        if (area->free + X86_MAX_REGION_BYTES > area->base + cache->area_size)
            return true;
    return cache->used >= capacity || cache->heat_count >= capacity / BYTES_PER_HEAT;
}

void *cache_alloc(Cache *cache, size_t size)
{
    size = round_up(size, sizeof(void *));
    if (size > cache->chunk_left) {
        cache->chunk_left = round_up(size, HUGE_PAGE); /* a region's stop maps can need several */
        cache->chunk_free = g_aligned_alloc(1, cache->chunk_left, HUGE_PAGE);
        madvise(cache->chunk_free, cache->chunk_left, MADV_HUGEPAGE);
        g_ptr_array_add(cache->chunks, cache->chunk_free);
    }
    cache->chunk_left -= size;
    cache->chunk_free += size;
    return cache->chunk_free - size;
}

/* One of the code's arrays, made to last as long as the region. */
static const void *keep(Cache *cache, const X86Code *code, const void *data, size_t size)
{
    if (code->in_image)
        return data;
    return size ? memcpy(cache_alloc(cache, size), data, size) : NULL;
}

static AreaKind area_for(int half, bool promoted)
{
    return half == X86_COLD ? AREA_COLD : promoted ? AREA_PROMOTED : AREA_FIRST;
}

void cache_next_code(const Cache *cache, bool promoted, uint8_t *start[2])
{
    for (int half = 0; half < 2; half++)
        start[half] = cache->areas[area_for(half, promoted)].free;
}

Region *cache_add_region(Cache *cache, const X86Code *code, bool promoted, Block *const *blocks,
                         unsigned count)
{
    Region *region = cache_alloc(cache, sizeof(Region) + count * sizeof(Member));
    *region = (Region){
        .entry = code->entry,
        .polled = code->polled,
        .checked = code->checked,
        .fixes = keep(cache, code, code->fixes, code->fix_count * sizeof(X86Fix)),
        .block_count = (uint8_t)count,
        .promoted = promoted,
    };
    for (unsigned i = 0; i < count; i++) {
        region->members[i] = (Member){blocks[i], region, blocks[i]->members};
        blocks[i]->members = &region->members[i];
    }
    for (int half = 0; half < 2; half++) {
        Area *area = &cache->areas[area_for(half, promoted)];
        region->start[half] = area->free;
        region->point_count[half] = (uint16_t)code->point_count[half];
        region->points[half] =
            keep(cache, code, code->points[half], code->point_count[half] * sizeof(X86Point));
        area->free = code->end[half];
        if (area == &cache->areas[AREA_PROMOTED])
            area->free = (uint8_t *)round_up((uintptr_t)area->free, REGION_ALIGN);
        area->regions[area->count] = region;
        atomic_store_explicit(&area->count, area->count + 1, memory_order_release);
    }
    return region;
}

bool cache_has(const Cache *cache, const uint8_t *host_pc)
{
    return host_pc >= cache->mapping && host_pc < cache->areas[AREA_COLD].base + cache->area_size;
}

const X86Point *cache_find_point(const Cache *cache, const uint8_t *host_pc, const Region **region)
{
    if (!cache_has(cache, host_pc) || host_pc < cache->areas[0].base)
        return NULL;
    size_t kind = (size_t)(host_pc - cache->areas[0].base) / room_for(cache->area_size);
    const Area *area = &cache->areas[kind];
    int half = kind == AREA_COLD ? X86_COLD : X86_HOT;
    if (!area->count)
        return NULL;

    /* The last region, and then its last point, that starts at or before the address. */
    unsigned low = 0;
    for (unsigned high = area->count; high - low > 1;) {
        unsigned middle = (low + high) / 2;
        *(area->regions[middle]->start[half] <= host_pc ? &low : &high) = middle;
    }
    *region = area->regions[low];
    const X86Point *point = (*region)->points[half], *end = point + (*region)->point_count[half];
    while (point + 1 < end && (*region)->start[half] + point[1].offset <= host_pc)
        point++;
    return point;
}
