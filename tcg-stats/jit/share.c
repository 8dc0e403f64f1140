/* Lends the regions that this address space compiles to the run's others, and borrows theirs.
 *
 * A borrowed region is a private copy, so all that can happen to code afterwards happens here
 * alone. It is borrowed when it would have been compiled, or a little ahead of that, and only if
 * each of its blocks has the same bytes here, so the guest runs the same blocks either way. */
#include "base/hash.h"
#include "base/version.h"
#include "jit/internal.h"

#include <string.h>

enum {
    /* Of one region, for other bytes, guesses or paths. More would only make searches long. */
    MOST_VARIANTS = 8,
    MOST_COUNTERS = 1 << 15,
    KEY_SHIFT = 4,
    LEAST_REACH = 8,
    MOST_REACH = 128,
};

/* A Block. Its bytes, its instructions' sizes and its guesses follow, in that order. */
typedef struct {
    uint64_t pc, source, taken, next;
    uint32_t stride; /* to what comes after it */
    uint16_t size, op_count;
    Untallied untallied;
    uint8_t insn_count, last_op, guess_count;
    bool learns : 1, switches : 1;
    uint8_t bytes[];
} LentBlock;

/* A Region. Its blocks follow, and then its X86Image. */
typedef struct {
    LibraryItem item;
    uint32_t mode, first_id, host_bytes;
    uint32_t lender; /* from rec_space */
    uint32_t first_counter;
    uint16_t counter_count;
    uint8_t block_count;
    bool promoted : 1, indirect : 1, has_untallied : 1;
} LentRegion;

static const LentBlock *head_of(const LentRegion *lent)
{
    return (const LentBlock *)(lent + 1);
}

static const LentBlock *after(const LentBlock *block)
{
    return (const LentBlock *)((const uint8_t *)block + block->stride);
}

static const uint8_t *guesses_of(const LentBlock *block)
{
    return block->bytes + block->size + block->insn_count;
}

static uint64_t key_of(uint64_t source, uint64_t pc)
{
    return (source >> 32) + (pc >> KEY_SHIFT);
}

/* --- Joining and leaving --- */

static uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (const uint8_t *byte = data; size--; byte++)
        hash = hash_mix(hash, *byte);
    return hash;
}

/* All that code depends on, other than its blocks and their mode. */
static uint64_t dialect_of(const Jit *jit)
{
    const JitConfig *config = &jit->config;
    const char *names[] = {TCG_STATS_VERSION, config->guest->name, config->processor ?: "",
                           config->recorder ? rec_folder(config->recorder) : ""};
    uint64_t hash = hash_mix(x86_image_layout(jit->x86), config->one_insn);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        hash = hash_bytes(hash, names[i], strlen(names[i]) + 1);
    return hash_bytes(hash, &config->options, sizeof config->options);
}

void share_init(Jit *jit)
{
    jit->sharing.dialect = dialect_of(jit);
    /* A trace is decoded with each process's own code, and a hook must see each translation. */
    jit->sharing.allowed = jit->config.options.share && !jit->config.hooks.translated &&
                           jit->recording.pt.source == REC_PT_NONE;
}

void share_end(Jit *jit)
{
    g_clear_pointer(&jit->sharing.library, library_close);
    g_clear_pointer(&jit->sharing.draft, g_free);
    jit->sharing.draft_room = 0;
}

void share_flush(Jit *jit)
{
    if (jit->sharing.has_borrowed)
        memset(jit->sharing.awaiting, 0, sizeof jit->sharing.awaiting);
}

int jit_create_library(const Jit *jit)
{
    return jit->sharing.allowed ? library_create() : -1;
}

void jit_join_library(Jit *jit, int fd)
{
    jit_lock(jit);
    if (jit->sharing.allowed && !jit->sharing.library && !jit->sharing.has_left)
        jit->sharing.library = library_open(fd);
    jit_unlock(jit);
}

void jit_leave_library(Jit *jit)
{
    jit_lock(jit);
    if (jit->sharing.library) {
        if (jit->sharing.has_borrowed)
            flush_cache(jit);
        share_end(jit);
        jit->sharing.has_left = true;
    }
    jit_unlock(jit);
}

void jit_stop_borrowing_ahead(Jit *jit)
{
    jit_lock(jit);
    if (jit->sharing.library && jit->sharing.has_borrowed && !jit->sharing.only_when_reached)
        flush_cache(jit);
    jit->sharing.only_when_reached = true;
    jit_unlock(jit);
}

uint64_t share_source(const Jit *jit, const JitCodeInfo *info)
{
    return info->file && !info->can_change ? hash_mix(jit->sharing.dialect, info->file) | 1 : 0;
}

/* --- Searching --- */

/* The region that is about to be compiled. */
typedef struct {
    JitThread *thread;
    Block *head; /* NULL if it is new */
    uint64_t pc, source;
    bool promoted, indirect;
    /* Of a new one: */
    JitCodeInfo info;
    uint64_t fetched_at;
    size_t fetched;
    uint8_t bytes[IR_MAX_BLOCK_BYTES];
} Wanted;

/* One fetch mostly serves several blocks. */
static void fetch_head(Wanted *wanted, size_t size)
{
    Jit *jit = wanted->thread->jit;
    uint64_t pc = wanted->pc, offset = pc - wanted->fetched_at;
    if (offset < wanted->fetched && size <= wanted->fetched - offset &&
        pc / X86_PAGE == wanted->fetched_at / X86_PAGE)
        return;
    wanted->fetched_at = pc;
    wanted->fetched =
        jit->config.hooks.fetch(pc, wanted->bytes, sizeof wanted->bytes, &wanted->info);
    wanted->source = wanted->fetched ? share_source(jit, &wanted->info) : 0;
}

static bool is_variant(const Wanted *wanted, const LentRegion *lent)
{
    return head_of(lent)->pc == wanted->pc && head_of(lent)->source == wanted->source &&
           lent->mode == wanted->thread->mode && lent->promoted == wanted->promoted;
}

static bool has_guesses(const LentBlock *lent, const IrGuesses *guesses)
{
    return lent->guess_count == guesses->count &&
           !memcmp(guesses_of(lent), guesses->values, guesses->count * sizeof *guesses->values);
}

static IrGuesses first_guess(const JitThread *thread)
{
    const IrGuest *guest = thread->jit->config.guest;
    return guest->guess ? (IrGuesses){1, {guest->guess(&thread->frame->cpu)}} : (IrGuesses){0};
}

static bool matches_fetched(const Wanted *wanted, const LentBlock *lent)
{
    size_t offset = wanted->pc - wanted->fetched_at;
    if (offset + lent->size > wanted->fetched ||
        memcmp(lent->bytes, wanted->bytes + offset, lent->size) != 0)
        return false;
    if (!lent->learns)
        return true;
    IrGuesses guesses = first_guess(wanted->thread);
    return has_guesses(lent, &guesses);
}

static bool matches_block(const Block *block, const LentBlock *lent)
{
    return block && block->source == lent->source && block->size == lent->size &&
           !memcmp(block->bytes, lent->bytes, lent->size) &&
           (!block->guesses || has_guesses(lent, block->guesses));
}

/* Whether a variant will do. If so, work.blocks has those of its blocks that are not new. */
static bool fits(const Wanted *wanted, const LentRegion *lent)
{
    Jit *jit = wanted->thread->jit;
    const LentBlock *block = head_of(lent);
    if (lent->indirect != wanted->indirect)
        return false;
    if (!wanted->head)
        return matches_fetched(wanted, block);
    for (unsigned i = 0; i < lent->block_count; i++, block = after(block)) {
        jit->work.blocks[i] = i ? block_to_join(jit, block->pc, lent->mode) : wanted->head;
        if (!matches_block(jit->work.blocks[i], block))
            return false;
    }
    return true;
}

/* If it finds none, it says whether the region is worth lending once it has been compiled. A region
 * that was thrown away is not taken again, since the recording has one set of counters for each. */
static const LentRegion *find(Wanted *wanted)
{
    Sharing *sharing = &wanted->thread->jit->sharing;
    unsigned variants = 0;
    const LibraryItem *item = library_first(sharing->library, key_of(wanted->source, wanted->pc));
    for (; item; item = library_next(sharing->library, item)) {
        const LentRegion *lent = (const LentRegion *)item;
        if (!is_variant(wanted, lent))
            continue;
        if (fits(wanted, lent))
            return library_is_taken(sharing->library, item) ? NULL : lent;
        variants++;
    }
    sharing->will_lend =
        variants < MOST_VARIANTS && library_wants(sharing->library, wanted->source);
    return NULL;
}

/* --- Borrowing --- */

static Block *add_head(const Wanted *wanted, const LentBlock *lent)
{
    Jit *jit = wanted->thread->jit;
    Block *block =
        block_new(jit, lent->bytes, lent->size, lent->bytes + lent->size, lent->insn_count);
    block->pc = lent->pc;
    block->mode = wanted->thread->mode;
    block->taken = lent->taken;
    block->next = lent->next;
    block->origin = wanted->info.origin;
    block->origin.address += lent->pc - wanted->fetched_at;
    block->source = lent->source;
    block->op_count = lent->op_count;
    block->last_op = lent->last_op;
    block->switches = lent->switches;
    if (lent->learns) {
        block->guesses = cache_alloc(&jit->cache, sizeof(IrGuesses));
        *block->guesses = first_guess(wanted->thread);
    }
    block_add(jit, block);
    return block;
}

static void borrow_counters(JitThread *thread, const LentRegion *lent)
{
    Jit *jit = thread->jit;
    Work *work = &jit->work;
    work->counter_count = 0;
    bool heated = !lent->promoted && jit->config.options.regions;
    if (heated)
        heat_new(thread, work->blocks[0]);
    uint32_t rest = lent->counter_count - work->counter_count;
    if (rest)
        (heated && rest <= REC_MISS_COUNTERS ? counters_new_watched : counters_new)(jit, rest);
    if (jit->recording.exec && is_counted(lent->mode))
        rec_borrow(jit->config.recorder, (RecLoan){work->first_counter, lent->counter_count,
                                                   lent->lender, lent->first_counter});
}

/* Returns the image, which follows the blocks. */
static const X86Image *borrow_untallied(Jit *jit, const LentRegion *lent)
{
    Work *work = &jit->work;
    work->untallied = lent->has_untallied
                          ? cache_alloc(&jit->cache, lent->block_count * sizeof(Untallied))
                          : NULL;
    const LentBlock *block = head_of(lent);
    for (unsigned i = 0; i < lent->block_count; i++, block = after(block))
        if (work->untallied)
            work->untallied[i] = block->untallied;
    return (const X86Image *)block;
}

static Awaiting *awaiting(Jit *jit, uint64_t pc)
{
    return &jit->sharing.awaiting[hash_bits(pc, AWAITING_BITS)];
}

/* A jump to a block that was borrowed ahead then needs no trip to the dispatcher. */
static void link_early(Jit *jit, Region *region, unsigned first_link)
{
    const Block *head = region->members[0].block;
    Link *links = jit->cache.links;
    Awaiting to_it = *awaiting(jit, head->pc);
    if (to_it.link && to_it.mode == head->mode && links[to_it.link - 1].pc == head->pc)
        link_patch(jit, &links[to_it.link - 1], region);
    for (unsigned i = first_link; i < jit->cache.link_count; i++)
        if (!links[i].patched && links[i].kind != X86_LINK_HOT)
            *awaiting(jit, links[i].pc) = (Awaiting){i + 1, head->mode};
}

static Region *borrow(const Wanted *wanted, const LentRegion *lent)
{
    JitThread *thread = wanted->thread;
    Jit *jit = thread->jit;
    library_take(jit->sharing.library, &lent->item);
    jit->sharing.has_borrowed = true;
    if (!wanted->head)
        jit->work.blocks[0] = add_head(wanted, head_of(lent));
    if (lent->indirect)
        jit->work.blocks[0]->indirect = true;
    report_switches(thread, lent->block_count);
    borrow_counters(thread, lent);
    const X86Image *image = borrow_untallied(jit, lent);
    X86Spot spot;
    find_spot(jit, lent->promoted, &spot);
    X86Code code;
    x86_image_place(jit->x86, image, &spot, &code);
    jit->cache.used += lent->host_bytes;
    Region *region = install_region(jit, &code, lent->promoted, lent->block_count, lent->first_id);
    publish_region(jit, region);
    link_early(jit, region, spot.first_link);
    return region;
}

static const LentRegion *successor_of(const Jit *jit, const LibraryItem *item)
{
    return item ? (const LentRegion *)library_successor(jit->sharing.library, item) : NULL;
}

/* Borrowing is mostly waiting for memory, so this asks for what the next turns will need. */
static void prefetch_after(const Jit *jit, const LentRegion *lent)
{
    enum { LINE = 64, USUAL_ITEM = 8 * LINE };
    const LentRegion *next = successor_of(jit, &lent->item);
    const LentRegion *later = next ? successor_of(jit, &next->item) : NULL;
    if (!later)
        return;
    __builtin_prefetch(block_first_candidate(&jit->cache, head_of(next)->pc));
    __builtin_prefetch(block_first_candidate(&jit->cache, head_of(next)->taken));
    __builtin_prefetch((const void *)head_of(later)->pc);
    block_expect(&jit->cache, head_of(later)->pc);
    block_expect(&jit->cache, head_of(later)->taken);
    for (size_t offset = 3 * USUAL_ITEM; offset < 4 * USUAL_ITEM; offset += LINE)
        __builtin_prefetch((const uint8_t *)later + offset);
}

/* A process mostly reaches blocks in the order that their maker did. So it takes some that come
 * next, and the more, the longer that has been so. */
static void borrow_ahead(Wanted *wanted, const LentRegion *lent)
{
    Jit *jit = wanted->thread->jit;
    Sharing *sharing = &jit->sharing;
    bool was_expected = lent == successor_of(jit, sharing->passed);
    sharing->reach =
        CLAMP(was_expected ? 2 * sharing->reach : sharing->reach / 2, LEAST_REACH, MOST_REACH);
    sharing->passed = &lent->item;
    wanted->head = NULL;
    for (unsigned i = 0; i < sharing->reach && !cache_must_be_flushed(jit); i++) {
        lent = successor_of(jit, sharing->passed);
        if (!lent || head_of(lent)->learns)
            return;
        prefetch_after(jit, lent);
        wanted->pc = head_of(lent)->pc;
        if (!library_is_taken(sharing->library, &lent->item) &&
            !block_find(&jit->cache, wanted->pc, lent->mode)) {
            fetch_head(wanted, head_of(lent)->size);
            if (!is_variant(wanted, lent) || !matches_fetched(wanted, head_of(lent)))
                return;
            borrow(wanted, lent);
        }
        sharing->passed = &lent->item;
    }
}

Region *share_borrow(JitThread *thread, Block *head, bool indirect)
{
    Wanted wanted = {.thread = thread, .head = head, .pc = thread->frame->cpu.pc};
    wanted.promoted = head && is_live(head->region);
    wanted.indirect = (head && head->indirect) || (indirect && !wanted.promoted);
    if (head)
        wanted.source = head->source;
    else
        fetch_head(&wanted, sizeof wanted.bytes);
    const LentRegion *lent = wanted.source ? find(&wanted) : NULL;
    Region *region = lent ? borrow(&wanted, lent) : NULL;
    if (lent && !lent->promoted && !thread->jit->sharing.only_when_reached)
        borrow_ahead(&wanted, lent);
    return region;
}

/* --- Lending --- */

static size_t stride_of(const Block *block)
{
    size_t guesses = block->guesses ? block->guesses->count * sizeof *block->guesses->values : 0;
    size_t size = sizeof(LentBlock) + block->size + block->insn_count + guesses;
    return (size + _Alignof(LentBlock) - 1) & -_Alignof(LentBlock);
}

static void describe_block(const Block *block, Untallied untallied, LentBlock *lent)
{
    *lent = (LentBlock){
        .pc = block->pc,
        .source = block->source,
        .taken = block->taken,
        .next = block->next,
        .stride = stride_of(block),
        .size = block->size,
        .op_count = block->op_count,
        .untallied = untallied,
        .insn_count = block->insn_count,
        .last_op = block->last_op,
        .guess_count = block->guesses ? block->guesses->count : 0,
        .learns = block->guesses != NULL,
        .switches = block->switches,
    };
    void *guesses = mempcpy(lent->bytes, block->bytes, block->size + block->insn_count);
    if (block->guesses)
        memcpy(guesses, block->guesses->values, lent->guess_count * sizeof(uint32_t));
}

/* The most bytes that the item can need, or 0 if the region is not for others. */
static size_t room_to_lend(const Jit *jit, const X86Code *code)
{
    const Work *work = &jit->work;
    size_t image = x86_image_room(jit->x86, code), room = sizeof(LentRegion) + image;
    for (unsigned i = 0; i < work->func.block_count; i++) {
        if (!work->blocks[i]->source)
            return 0;
        room += stride_of(work->blocks[i]);
    }
    return image && work->counter_count <= MOST_COUNTERS ? room : 0;
}

void share_draft(Jit *jit, const RecRegion *report, const X86Code *code, const X86Spot *spot)
{
    Sharing *sharing = &jit->sharing;
    const Work *work = &jit->work;
    size_t room = room_to_lend(jit, code);
    sharing->will_lend = room != 0;
    if (!room)
        return;
    if (room > sharing->draft_room) {
        g_free(g_steal_pointer(&sharing->draft));
        sharing->draft_room = 0;
        sharing->draft = g_malloc(2 * room);
        sharing->draft_room = 2 * room;
    }
    LentRegion *lent = (LentRegion *)sharing->draft;
    *lent = (LentRegion){
        .mode = work->blocks[0]->mode,
        .first_id = report->first_id,
        .first_counter = work->first_counter,
        .counter_count = work->counter_count,
        .block_count = report->translation_count,
        .promoted = report->promoted,
        .indirect = work->plan.indirect_entry,
        .has_untallied = work->untallied != NULL,
    };
    uint8_t *out = (uint8_t *)(lent + 1);
    for (unsigned i = 0; i < lent->block_count; out += stride_of(work->blocks[i++])) {
        describe_block(work->blocks[i], work->untallied ? work->untallied[i] : (Untallied){0},
                       (LentBlock *)out);
        lent->host_bytes += work->translations[i].metrics.host_bytes;
    }
    out += x86_image_write(jit->x86, code, *spot, (X86Image *)out);
    sharing->draft_size = (size_t)(out - (uint8_t *)lent);
}

void share_lend(Jit *jit)
{
    Sharing *sharing = &jit->sharing;
    LentRegion *lent = (LentRegion *)sharing->draft;
    lent->lender = jit->config.recorder ? rec_space(jit->config.recorder) : 0;
    if (lent->lender || !jit->config.recorder)
        library_add(sharing->library, key_of(head_of(lent)->source, head_of(lent)->pc), &lent->item,
                    sharing->draft_size, !lent->promoted);
}
