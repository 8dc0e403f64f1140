/* The table of guest blocks, and what happens to their translations when guest code changes. */
#include "jit/internal.h"

#include <string.h>

enum {
    PAGE_BITS = 12,
    /* A block is compared at this many instruction-cache flushes, and then only when it is next
     * reached. Otherwise a guest that flushes after each piece of code would take quadratic time.
     */
    EAGER_CHECKS = 32,
};

static Block *_Atomic *bucket_of(const Cache *cache, uint64_t pc)
{
    return &cache->buckets[(pc >> 4) % BUCKET_COUNT];
}

static void *page_key(uint64_t address)
{
    return GSIZE_TO_POINTER(address >> PAGE_BITS);
}

Block *block_find(const Cache *cache, uint64_t pc, uint32_t mode)
{
    Block *block = *bucket_of(cache, pc);
    while (block && (block->pc != pc || block->mode != mode))
        block = block->in_bucket;
    return block;
}

void block_expect(const Cache *cache, uint64_t pc)
{
    __builtin_prefetch(bucket_of(cache, pc));
}

const Block *block_first_candidate(const Cache *cache, uint64_t pc)
{
    return *bucket_of(cache, pc);
}

static void list_if_changeable(Cache *cache, Block *block)
{
    if (!block->can_change)
        return;
    if (!block->checks_left)
        g_ptr_array_add(cache->changeable[block->is_shared], block);
    block->checks_left = EAGER_CHECKS;
}

/* Probes do not see the masked accesses of vector ops, nor those longer than a row. */
static IrSimd simd_allowed(const Jit *jit)
{
    unsigned accesses = 1U << REC_VALUE_READS | 1U << REC_VALUE_WRITES;
    if (!jit->config.options.simd || !x86_has_vectors(jit->x86))
        return IR_SIMD_NONE;
    bool probed = jit->recording.values.kinds & accesses || jit->model_sites;
    return probed ? IR_SIMD_NO_ACCESSES : IR_SIMD_ALL;
}

static size_t translate(Jit *jit, uint64_t pc, uint32_t mode, const uint8_t *bytes, size_t size,
                        const IrGuesses *guesses)
{
    unsigned most = jit->config.one_insn ? 1 : IR_MAX_INSNS;
    IrSource source = {pc, mode & MODE_OF_GUEST, bytes, size, most, simd_allowed(jit), guesses};
    return jit->debug ? debug_translate(jit, source, mode)
                      : jit->config.guest->translate(&jit->work.func, &source);
}

void block_translate(Jit *jit, const Block *block)
{
    static const IrGuesses none;
    size_t size =
        translate(jit, block->pc, block->mode, block->bytes, block->size, block->guesses ?: &none);
    g_assert(size == block->size);
}

/* A page's list has no order, so a block goes after any other of its page. */
static void add_to_page(Cache *cache, Block *block)
{
    Block *other = cache->last_added;
    if (!other || page_key(other->pc) != page_key(block->pc))
        other = g_hash_table_lookup(cache->pages, page_key(block->pc));
    cache->last_added = block;
    if (other) {
        block->in_page = other->in_page;
        other->in_page = block;
    } else {
        g_hash_table_insert(cache->pages, page_key(block->pc), block);
    }
}

Block *block_new(Jit *jit, const uint8_t *bytes, size_t size, const uint8_t *sizes, unsigned count)
{
    static const Block blank = {.chance = 0.5F};
    Block *block = cache_alloc(&jit->cache, sizeof(Block) + size + count);
    memcpy(block, &blank, sizeof blank);
    block->size = (uint16_t)size;
    block->insn_count = (uint8_t)count;
    memcpy(mempcpy(block->bytes, bytes, size), sizes, count);
    return block;
}

void block_add(Jit *jit, Block *block)
{
    Cache *cache = &jit->cache;
    block->in_bucket = *bucket_of(cache, block->pc);
    add_to_page(cache, block);
    list_if_changeable(cache, block);
    atomic_store_explicit(bucket_of(cache, block->pc), block, memory_order_release);
}

Block *block_fetch(Jit *jit, uint64_t pc, uint32_t mode, const IrCpu *cpu, uint64_t *missing)
{
    Cache *cache = &jit->cache;
    IrFunc *func = &jit->work.func;
    uint8_t bytes[IR_MAX_BLOCK_BYTES], sizes[IR_MAX_INSNS];
    JitCodeInfo info = {0};
    size_t fetched = jit->config.hooks.fetch(pc, bytes, sizeof bytes, &info);
    ir_reset(func, jit->config.guest);
    IrGuesses guesses = {0}, *kept = NULL;
    if (cpu && func->guest->guess)
        guesses.values[guesses.count++] = func->guest->guess(cpu);
    size_t size = translate(jit, pc, mode, bytes, fetched, &guesses);
    if (!size) {
        *missing = pc + fetched;
        return NULL;
    }
    size_t before_edge = jit->has_edges ? window_bytes_before_edge(jit, size, mode) : size;
    if (before_edge < size) {
        ir_reset(func, jit->config.guest);
        size = translate(jit, pc, mode, bytes, before_edge, &guesses);
    }
    const IrBlock *ir = &func->blocks[0];
    block_expect(cache, ir->taken.pc); /* for its link */
    unsigned count = 0;
    for (IrRef ref = ir->first; ref < ir->end; ref++) {
        if (func->ops[ref].code == IR_INSN)
            sizes[count++] = func->ops[ref].aux;
        else if (ir_family(&func->ops[ref]) == IR_FAMILY_ARM && !kept)
            kept = memcpy(cache_alloc(cache, sizeof guesses), &guesses, sizeof guesses);
    }

    /* Where more memory is mapped, such a block would be longer. */
    bool is_cut = fetched < sizeof bytes && ir_last_op(func, ir)->code == IR_NEXT;
    bool watches_stack = *jit->recording.count.in || jit->recording.calls;
    Block *block = block_new(jit, bytes, size, sizes, count);
    block->pc = pc;
    block->mode = mode;
    block->taken = ir->taken.pc;
    block->next = ir->next.pc;
    block->origin = info.origin;
    block->source = is_cut ? 0 : share_source(jit, &info);
    block->guesses = kept;
    block->op_count = (uint16_t)(ir->end - ir->first);
    block->last_op = ir_last_op(func, ir)->code;
    block->can_change = info.can_change;
    block->is_shared = info.is_shared;
    block->switches = watches_stack && sets_stack_pointer_afresh(func, ir);
    block->is_edge = jit->has_edges && window_is_edge(jit, pc, mode);
    block_add(jit, block);
    return block;
}

/* When every block is hot at once, none has run yet, so they are fetched here. */
Block *block_to_join(Jit *jit, uint64_t pc, uint32_t mode)
{
    Block *block = block_find(&jit->cache, pc, mode);
    uint64_t missing;
    if (!block && !jit->config.options.hot && !window_ends_trace(jit, pc))
        block = block_fetch(jit, pc, mode, NULL, &missing);
    return block && !block->suspect && !block->is_edge ? block : NULL;
}

/* --- Taking code out of use --- */

static void put_to_sleep(Jit *jit, Region *region)
{
    if (region->state != REGION_LIVE)
        return;
    stop_threads(jit);
    region->state = REGION_DORMANT;
    links_redirect(jit, region, NULL);
    for (unsigned i = 0; i < jit->threads->len; i++)
        x86_drop_returns(thread_at(jit, i)->frame);
}

static void note_death(Jit *jit, Region *region)
{
    if (region->state != REGION_DEAD && jit->config.recorder &&
        is_counted(region->members[0].block->mode))
        rec_invalidate(jit->config.recorder, region->first_id);
    region->state = REGION_DEAD;
}

static void suspend(Jit *jit, Block *block)
{
    block->suspect = true;
    for (const Member *member = block->members; member; member = member->next)
        put_to_sleep(jit, member->region);
}

static void end_regions(Jit *jit, Block *block)
{
    stop_threads(jit);
    for (const Member *member = block->members; member; member = member->next) {
        put_to_sleep(jit, member->region);
        note_death(jit, member->region);
    }
}

bool block_can_learn(const Block *block, uint32_t guess)
{
    const IrGuesses *guesses = block->guesses;
    for (unsigned i = 0; guesses && i < guesses->count; i++)
        if (guesses->values[i] == guess)
            return false;
    return guesses && guesses->count < IR_MAX_GUESSES;
}

void block_learn(Jit *jit, Block *block, uint32_t guess)
{
    end_regions(jit, block);
    block->guesses->values[block->guesses->count++] = guess;
    ir_reset(&jit->work.func, jit->config.guest);
    block_translate(jit, block);
    block->op_count = (uint16_t)(jit->work.func.op_count - 1);
}

static void discard(Jit *jit, Block *block)
{
    Cache *cache = &jit->cache;
    block->suspect = true;
    cache->last_added = NULL;
    end_regions(jit, block);

    Block *_Atomic *in_bucket = bucket_of(cache, block->pc);
    while (*in_bucket != block)
        in_bucket = &(*in_bucket)->in_bucket;
    *in_bucket = block->in_bucket;

    Block *first = g_hash_table_lookup(cache->pages, page_key(block->pc)), **in_page = &first;
    while (*in_page != block)
        in_page = &(*in_page)->in_page;
    *in_page = block->in_page;
    if (first)
        g_hash_table_insert(cache->pages, page_key(block->pc), first);
    else
        g_hash_table_remove(cache->pages, page_key(block->pc));
}

static bool is_unchanged(Jit *jit, Block *block)
{
    uint8_t bytes[IR_MAX_BLOCK_BYTES];
    JitCodeInfo info;
    if (jit->config.hooks.fetch(block->pc, bytes, block->size, &info) != block->size)
        return false;
    if (block->suspect) /* otherwise its mapping is as it was */
        block->can_change = info.can_change;
    return info.origin.module == block->origin.module &&
           info.origin.address == block->origin.address &&
           !memcmp(bytes, block->bytes, block->size);
}

bool block_confirm(Jit *jit, Block *block)
{
    if (!block->suspect)
        return true;
    if (!is_unchanged(jit, block)) {
        discard(jit, block);
        return false;
    }
    block->suspect = false;
    list_if_changeable(&jit->cache, block);
    return true;
}

void region_wake(Jit *jit, Region *region)
{
    for (unsigned i = 0; i < region->block_count && region->state == REGION_DORMANT; i++)
        block_confirm(jit, region->members[i].block);
    if (region->state == REGION_DORMANT)
        region->state = REGION_LIVE;
}

typedef void BlockVisitor(Jit *jit, Block *block);

static void visit_page(Jit *jit, Block *block, uint64_t start, uint64_t end, BlockVisitor *visit)
{
    for (; block; block = block->in_page)
        if (block->pc < end && block->pc + block->size > start)
            visit(jit, block);
}

/* The visitor may discard the block that it is given. */
static void visit_range(Jit *jit, uint64_t start, uint64_t end, BlockVisitor *visit)
{
    GHashTable *pages = jit->cache.pages;
    if ((end - start) >> PAGE_BITS > g_hash_table_size(pages)) {
        g_autoptr(GList) firsts = g_hash_table_get_values(pages);
        for (GList *first = firsts; first; first = first->next)
            visit_page(jit, first->data, start, end, visit);
        return;
    }
    uint64_t first_page = (start - MIN(start, IR_MAX_BLOCK_BYTES)) >> PAGE_BITS;
    for (uint64_t page = first_page << PAGE_BITS; page < end; page += 1 << PAGE_BITS)
        visit_page(jit, g_hash_table_lookup(pages, page_key(page)), start, end, visit);
}

void discard_range(Jit *jit, uint64_t start, uint64_t end)
{
    visit_range(jit, start, end, discard);
}

void jit_discard(Jit *jit, uint64_t start, uint64_t end)
{
    jit_lock(jit);
    discard_range(jit, start, end);
    if (jit->stopped && jit->config.recorder)
        rec_code_unmapped(jit->config.recorder);
    jit_unlock(jit);
}

void jit_recheck(Jit *jit, uint64_t start, uint64_t end)
{
    jit_lock(jit);
    visit_range(jit, start, end, suspend);
    jit_unlock(jit);
}

/* Returns whether the block stays changeable. */
static bool check_changeable(Jit *jit, Block *block)
{
    if (block->suspect || !block->can_change)
        return false;
    if (--block->checks_left == 0)
        suspend(jit, block);
    else if (!is_unchanged(jit, block))
        discard(jit, block);
    return !block->suspect;
}

static void check_listed(Jit *jit, bool shared)
{
    GPtrArray *changeable = jit->cache.changeable[shared];
    for (unsigned i = changeable->len; i-- > 0;) {
        Block *block = changeable->pdata[i];
        if (!check_changeable(jit, block)) {
            block->checks_left = 0;
            g_ptr_array_remove_index_fast(changeable, i);
        }
    }
}

static void check(Jit *jit, Block *block)
{
    if (!block->suspect && !is_unchanged(jit, block))
        discard(jit, block);
}

static void check_read_only(Jit *jit, Block *block)
{
    if (!block->can_change)
        check(jit, block);
}

void jit_sync_code(Jit *jit)
{
    jit_lock(jit);
    check_listed(jit, false);
    check_listed(jit, true);
    jit_unlock(jit);
}

void sync_named_code(Jit *jit, uint64_t start, uint64_t end)
{
    jit_lock(jit);
    check_listed(jit, true);
    visit_range(jit, start, end, check);
    jit_unlock(jit);
}

void jit_sync_read_only(Jit *jit, uint64_t start, uint64_t end)
{
    jit_lock(jit);
    visit_range(jit, start, end, check_read_only);
    jit_unlock(jit);
}

static void empty_bucket(Jit *jit, Block *block)
{
    *bucket_of(&jit->cache, block->pc) = NULL;
}

void flush_cache(Jit *jit)
{
    const Area *all = &jit->cache.areas[AREA_COLD];
    stop_threads(jit);
    for (unsigned i = 0; i < all->count; i++)
        note_death(jit, all->regions[i]);
    if (jit->config.recorder)
        rec_flush(jit->config.recorder);
    for (unsigned i = 0; i < jit->threads->len; i++) {
        forget_code(thread_at(jit, i));
        counters_flush(thread_at(jit, i));
    }
    visit_range(jit, 0, UINT64_MAX, empty_bucket);
    cache_clear(&jit->cache);
    x86_flush(jit->x86);
    share_flush(jit);
}
