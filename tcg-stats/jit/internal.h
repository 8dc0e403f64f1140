/* What the JIT's files share. Blocks, regions and links live in the cache's memory until the next
 * flush, so a pointer to one is good while the lock is held or the thread is `in_code`. */
#ifndef JIT_INTERNAL_H
#define JIT_INTERNAL_H

#include "base/lock.h"
#include "jit/jit.h"
#include "jit/library/library.h"
#include "opt/opt.h"
#include "x86/image.h"
#include "x86/probes/probes.h"
#include "x86/x86.h"

#include <stdatomic.h>

typedef struct Block Block;
typedef struct Region Region;
typedef struct Debug Debug;
typedef struct Link Link;
typedef struct Member Member;

/* A *mode* is the guest's, with these above it. Code of one mode leads only to more of the same. */
enum {
    MODE_STEP = 1 << 10, /* one instruction, which leads nowhere. See debug.c */
    MODE_OF_GUEST = MODE_STEP - 1,
    MODE_PAST = 1 << 11,    /* a step that heeds no breakpoint and no watch */
    MODE_TALLIED = 1 << 12, /* it keeps IrCpu.retired */
    /* Each of these *holds* the count: the code is not recorded. See window.c. */
    MODE_OUTSIDE = 1 << 13, /* of any call that in= names */
    MODE_CLOSED = 1 << 14,  /* before from=, or after to= */
    MODE_PAUSED = 1 << 15,
    MODE_HELD = MODE_OUTSIDE | MODE_CLOSED | MODE_PAUSED,
    /* With none of them, the epoch is at REC_EPOCH_SHIFT. */
};

/* A guest block, as it was when it was fetched. */
struct Block {
    /* A search reads only these. */
    uint64_t pc;
    Block *_Atomic in_bucket;
    Region *_Atomic region; /* where to enter it, or NULL */
    uint32_t mode;

    float chance; /* see heat_chance; as last seen */
    uint64_t taken, next;
    RecOrigin origin;
    uint64_t source; /* from share_source */
    Block *in_page;
    Member *members;    /* every region that it is in */
    IrGuesses *guesses; /* NULL unless it can learn */
    uint32_t heat;      /* the counter of its latest first translation's RecHeat */
    uint32_t visitors;  /* threads that have reached that; 0 if it has none */
    uint16_t size, op_count;
    uint8_t insn_count;
    uint8_t last_op;                    /* IrCode */
    bool can_change : 1, is_shared : 1; /* as in JitCodeInfo */
    bool switches : 1;    /* it sets the stack pointer afresh; known only under in= and -calls */
    bool is_edge : 1;     /* reaching it changes the mode, so it is never translated */
    uint8_t checks_left;  /* while it is in Cache.changeable */
    bool suspect;         /* its bytes must be compared before it runs again */
    atomic_bool indirect; /* an indirect jump has led to it */
    uint8_t bytes[];      /* and after them, each instruction's size */
};

static inline const uint8_t *insn_sizes(const Block *block)
{
    return block->bytes + block->size;
}

struct Member {
    Block *block;
    Region *region;
    Member *next; /* of the same block */
};

typedef enum {
    REGION_LIVE,
    REGION_DORMANT, /* nothing leads to it, until its blocks have been compared */
    REGION_DEAD,
} RegionState;

/* The instructions that have retired and that the probes' running totals still lack, at each end of
 * a block. It can be negative. */
typedef struct {
    int16_t start, end;
} Untallied;

struct Region {
    const uint8_t *entry, *polled, *checked;
    const uint8_t *start[2]; /* by X86_HOT and X86_COLD */
    const X86Point *points[2];
    const X86Fix *fixes;
    const Untallied *untallied; /* by block; NULL unless transfers are reported */
    uint32_t incoming;          /* the links patched to it, as in Link.next */
    uint32_t first_id;
    uint16_t point_count[2];
    uint8_t block_count;
    _Atomic uint8_t state; /* RegionState */
    bool promoted;
    Member members[];
};

/* An X86Link, kept small: a large program has half a million. */
struct Link {
    uint64_t pc;
    uint32_t displacement, stub; /* from the start of the cache's mapping */
    uint32_t next;               /* 1 + the index of the next one patched to the same region */
    uint8_t kind, cause;
    bool forwards; /* to a higher address than its own region's entry */
    bool patched;
};

/* Promoted regions lie together, away from first translations and from all cold code. */
typedef enum { AREA_FIRST, AREA_PROMOTED, AREA_COLD, AREA_COUNT } AreaKind;

typedef struct {
    uint8_t *base, *free;
    Region **regions; /* in order of address */
    atomic_uint count;
} Area;

enum { BUCKET_COUNT = 1 << 18 };

/* Each thread needs address space for the counters of first translations, so the cache has room for
 * one to each so many bytes of capacity: about as many as ordinary code needs. */
enum { BYTES_PER_HEAT = 64 };

typedef struct {
    uint8_t *mapping;
    size_t mapping_size, area_size;
    Area areas[AREA_COUNT];
    size_t used; /* host_bytes since the last flush; probes and padding take no capacity */
    unsigned flushes;
    Link *links;
    unsigned heat_count, link_count;
    GPtrArray *changeable[2]; /* by is_shared: has each block that can_change and is not suspect */
    Block *_Atomic *buckets;
    GHashTable *pages; /* page number -> the Blocks that start in it */
    Block *last_added; /* unless it has been discarded */
    GPtrArray *chunks; /* for cache_alloc */
    uint8_t *chunk_free;
    size_t chunk_left;
} Cache;

enum { MAX_EDGES = 3 * IR_MAX_BLOCKS + 1 };

/* Scratch memory for one compilation. */
typedef struct {
    IrFunc func;
    Block *blocks[IR_MAX_BLOCKS];
    X86Plan plan;
    RecTranslation translations[IR_MAX_BLOCKS];
    RecEdge edges[MAX_EDGES];
    /* Of a promoted region: */
    RecMember members[IR_MAX_BLOCKS];
    uint8_t limits[IR_MAX_BLOCKS][X86_AT_NEXT + 1]; /* the RecLimit of each edge */
    RecLimit ended_by;
    uint32_t first_counter, counter_count; /* the region's, which counters_new adds to */
    uint8_t *packed_free;
    uint8_t packed[2 * (24 * IR_MAX_OPS + 32 * IR_MAX_BLOCKS)];
    Untallied *untallied; /* for the region, and so in the cache's memory */
    X86Fall falls[IR_MAX_BLOCKS][IR_MAX_INSNS];
    RecTally tallies[IR_MAX_OPS];
    unsigned tally_count;
    uint32_t element_counters[IR_MAX_OPS];
    X86Sites sites;
    RecWord arguments[IR_MAX_BLOCKS][REC_MAX_WORDS], results[IR_MAX_BLOCKS][REC_MAX_WORDS];
} Work;

/* A borrowed link that awaits its target. */
typedef struct {
    uint32_t link; /* 1 + its index, or 0 */
    uint32_t mode;
} Awaiting;

enum { AWAITING_BITS = 12 };

typedef struct {
    Library *library; /* or NULL */
    uint64_t dialect;
    bool allowed, has_borrowed, has_left;
    bool only_when_reached;                /* it borrows nothing ahead */
    const LibraryItem *passed;             /* the first translation that was last considered */
    unsigned reach;                        /* how many blocks to borrow ahead */
    Awaiting awaiting[1 << AWAITING_BITS]; /* the latest, by a hash of the target */
    bool will_lend;                        /* the region that is being compiled */
    LibraryItem *draft;                    /* its item, until it has been recorded */
    size_t draft_size, draft_room;
} Sharing;

struct Jit {
    JitConfig config;
    RecConfig recording; /* all zeros without a recorder */
    Opt *opt;
    X86 *x86;
    Lock lock;
    GPtrArray *threads;
    GPtrArray *spare_threads; /* that have ended, and whose memory is kept for the next */
    bool stopped;     /* no other thread is in generated code, for as long as the lock is held */
    uint32_t last_id; /* numbers translations when there is no recorder */
    uint32_t shared_counters; /* how many of each thread's counters lie in the recording */
    const _Atomic uint32_t *control;
    bool has_edges;             /* in=, from= or to= was given */
    bool closed;                /* MODE_CLOSED, for all its threads */
    X86ModelSites *model_sites; /* scratch; NULL without -model */
    Debug *debug;               /* NULL until a debugger asks for something */
    Sharing sharing;
    Cache cache;
    Work work;
};

enum { REMEMBERED_FILLS = 256 };

/* Where a thread stands in the counted part of the run. */
typedef struct {
    uint32_t control;                 /* the control word, as it last saw it */
    _Atomic uint32_t *answer;         /* see RecThreadEntry.obeys */
    _Atomic uint32_t unheard;         /* takes the answer if the recording does not */
    bool outside;                     /* MODE_OUTSIDE */
    uint64_t function, stack_pointer; /* with which the call that it is in began */
    uint64_t signal_stack, signal_stack_size;
} Window;

struct JitThread {
    Jit *jit;
    X86Frame *frame;
    RecThread *rec;
    uint64_t *pages; /* of the recording, which its array of counters shows; or NULL */
    uint32_t mode;   /* that its jump table and return stack are for */
    uint64_t fills;  /* of its jump table since it was last emptied; the last few are in `filled` */
    uint16_t filled[REMEMBERED_FILLS];
    atomic_bool in_code, interrupted;
    atomic_bool must_stop; /* its poll was tripped for more than a record of its registers */
    bool owes_registers;
    const uint8_t *recorded_at; /* the poll where it last gave them, until the next tick */
    bool polled;                /* it stopped at a poll */
    struct {
        uint64_t pc; /* of a block, or 0 */
        uint32_t guess;
    } lesson;        /* from a `learn` op */
    bool in_routine; /* or at a fault in a routine */
    JitExit fault;   /* otherwise, what stopped it */
    Window window;
    uint32_t stepping; /* MODE_STEP and MODE_PAST */
};

/* cache.c: memory. */
bool cache_init(Cache *cache, size_t capacity, GError **error);
void cache_destroy(Cache *cache);
void cache_clear(Cache *cache);
/* Empties the tables of blocks without reading or freeing them. */
void cache_forget_blocks(Cache *cache);
/* Gives the memory back to the system. Only cache_destroy may follow. */
void cache_release(Cache *cache);
bool cache_is_full(const Cache *cache, size_t capacity);
void *cache_alloc(Cache *cache, size_t size);
/* Where the next region's hot and cold code goes. */
void cache_next_code(const Cache *cache, bool promoted, uint8_t *start[2]);
/* Makes a Region of what was just emitted there. */
Region *cache_add_region(Cache *cache, const X86Code *code, bool promoted, Block *const *blocks,
                         unsigned count);
bool cache_has(const Cache *cache, const uint8_t *host_pc);
/* The point of host code, or NULL in the stubs. Safe in a signal handler. */
const X86Point *cache_find_point(const Cache *cache, const uint8_t *host_pc, const Region **region);

/* blocks.c: the table of blocks, and changes to their code. */
Block *block_find(const Cache *cache, uint64_t pc, uint32_t mode); /* needs no lock */
/* For prefetching: a hint that block_find will be asked for `pc`, and where it will look first. */
void block_expect(const Cache *cache, uint64_t pc);
const Block *block_first_candidate(const Cache *cache, uint64_t pc);
/* The caller fills in a new block's other facts, and then adds it to the tables. */
Block *block_new(Jit *jit, const uint8_t *bytes, size_t size, const uint8_t *sizes, unsigned count);
void block_add(Jit *jit, Block *block);
/* Translates a new block into work.func, which it resets. `cpu` is about to run it, or is NULL. If
 * it cannot be fetched, returns NULL and gives the first address that is missing. */
Block *block_fetch(Jit *jit, uint64_t pc, uint32_t mode, const IrCpu *cpu, uint64_t *missing);
/* The block at `pc`, if it can be part of a region. This too may reset work.func. */
Block *block_to_join(Jit *jit, uint64_t pc, uint32_t mode);
/* Appends the block to work.func. */
void block_translate(Jit *jit, const Block *block);
/* Whether the guess is new to it, and it has room. */
bool block_can_learn(const Block *block, uint32_t guess);
/* Gives it such a guess, and ends its translations. It resets work.func. */
void block_learn(Jit *jit, Block *block, uint32_t guess);
/* Compares a suspect block with memory. If it has changed, it is gone and this is false. */
bool block_confirm(Jit *jit, Block *block);
/* Makes a dormant region live again, if it survives the comparison of its blocks. */
void region_wake(Jit *jit, Region *region);
/* jit_discard, with the lock held. */
void discard_range(Jit *jit, uint64_t start, uint64_t end);
/* Without the lock. A flush of [start, end) alone: checks that code, and all that is_shared. */
void sync_named_code(Jit *jit, uint64_t start, uint64_t end);
void flush_cache(Jit *jit);

/* links.c */
void link_patch(Jit *jit, Link *link, Region *target);
/* Takes over a new region's links, and patches those whose targets exist. */
void links_adopt(Jit *jit, const Region *region, const X86Code *code);
/* Points all that leads to `from` at `to`; with no `to`, back at the dispatcher. */
void links_redirect(Jit *jit, Region *from, Region *to);

/* counters.c: each thread's array of counters. */
/* The address space that an array needs, and where it is. */
size_t counter_bytes(const Jit *jit);
uint64_t *counters_of(const JitThread *thread);
/* Makes that address space usable. The rest need the lock. */
bool counters_prepare(JitThread *thread);
/* Gives a new thread, or that of a fork child, counters of its own. */
void counters_attach(JitThread *thread);
/* Has every thread count in the pages that the recording now has for it. None may be counting. */
void counters_share(Jit *jit);
void counters_flush(JitThread *thread);
/* The first of `count` counters, zero and writable in every thread's array. */
uint32_t counters_new(Jit *jit, uint32_t count);
/* The same for a first translation's heat, and for the RecMiss counters that follow it. A thread
 * comes to the dispatcher before it counts in those: see rec_new_watched_counters. */
uint32_t counters_new_watched(Jit *jit, uint32_t count);

/* heat.c: the counts of first translations. */
void heat_new(JitThread *thread, Block *block);
/* Whether the block, which has a live region, should now be promoted. */
bool heat_is_spent(JitThread *thread, Block *block);
/* The chance that its branch is not taken, or that it jumps to where it last did. */
float heat_chance(const JitThread *thread, Block *block);
/* Where its indirect jump or call nearly always went, or 0. */
uint64_t heat_target(const JitThread *thread, Block *block);

/* inline.c */
bool is_worth_inlining(const JitThread *thread, uint64_t callee, uint32_t mode);

/* form.c: chooses a hot block's region, and builds work.func and work.blocks. */
void form_region(JitThread *thread, Block *head);

/* probes.c: adds counters and markers to work.plan, and the edges to `region`. */
void plan_probes(Jit *jit, RecRegion *region);

/* elements.c */
void plan_elements(Jit *jit);

/* sites.c */
void trace_element(X86Frame *frame, uint32_t site, uint64_t address, uint64_t value);
void plan_sites(Jit *jit, uint32_t first_id);
/* At a tick: if registers are traced, makes the thread fault at its next poll. */
void request_registers(JitThread *thread, const uint8_t *host_pc);
/* At a poll's fault. True if the thread only owed its registers, and may go on. */
bool record_registers(JitThread *thread, void *context);

/* model.c */
void plan_model(Jit *jit);

/* switches.c: tells the recorder which of work.blocks may change stacks. */
void report_switches(JitThread *thread, unsigned count);
bool sets_stack_pointer_afresh(const IrFunc *func, const IrBlock *block);

/* window.c: the part of a run that is counted. */
void window_init(Jit *jit);
/* For a new thread, or that of a fork child. It goes on in the call that `parent` is in, if any. */
void window_attach(JitThread *thread, const JitThread *parent);
/* With the lock held: gives the thread the mode in which it goes on at its pc. True if it changed.
 */
bool window_choose_mode(JitThread *thread);
/* An X86Watch has sent the thread to the dispatcher. */
void window_check_call(JitThread *thread);
bool window_is_edge(const Jit *jit, uint64_t pc, uint32_t mode);
/* Whether stop= names a function that starts here. Its block is fetched only once it is reached. */
bool window_ends_trace(const Jit *jit, uint64_t pc);
/* The bytes of the block in work.func that come before an edge within it: usually all `size`. */
size_t window_bytes_before_edge(const Jit *jit, size_t size, uint32_t mode);
/* Adds to work.plan what its mode needs: watches and tallies. */
void window_plan(Jit *jit);
/* At a tick: brings the thread to the dispatcher if the control word has changed. */
void window_tick(JitThread *thread);

/* debug.c: breakpoints, watches and steps. */
void debug_free(Debug *debug);
bool debug_breaks_at(const Jit *jit, uint64_t pc, uint32_t mode);
/* In place of IrGuest.translate, into work.func. It gives 0 at a breakpoint too. */
size_t debug_translate(Jit *jit, IrSource source, uint32_t mode);
/* The thread has its mode, and is about to run. */
void debug_enter(JitThread *thread);

/* compile.c: the pipeline, from work.func and work.blocks to the head's new region. */
Region *compile_region(JitThread *thread, bool promoted);
/* Where the next region goes, once it has its counters. */
void find_spot(const Jit *jit, bool promoted, X86Spot *spot);
/* The last steps, for code that is there: making it a region of work.blocks, with its links;
 * and making that the way into its head. */
Region *install_region(Jit *jit, const X86Code *code, bool promoted, unsigned count,
                       uint32_t first_id);
void publish_region(Jit *jit, Region *region);

/* share.c: regions that other processes compile, or may use. */
void share_init(Jit *jit);
void share_end(Jit *jit);
void share_flush(Jit *jit);
/* The same in all processes that translate this code alike; 0 if it is not for them. */
uint64_t share_source(const Jit *jit, const JitCodeInfo *info);
/* With a library: the region that would be compiled for the thread's pc, whose block is `head` if
 * it has one. Failing that it gives NULL, and may set Sharing.will_lend. It may reset work.func. */
Region *share_borrow(JitThread *thread, Block *head, bool indirect);
/* While that is set: for code that has just been emitted, and once it has been recorded. */
void share_draft(Jit *jit, const RecRegion *report, const X86Code *code, const X86Spot *spot);
void share_lend(Jit *jit);

/* threads.c */
void jit_lock(Jit *jit);
void jit_unlock(Jit *jit);
/* With the lock held: brings every thread out of generated code. They stay out until unlock. */
void stop_threads(Jit *jit);
/* Empties the jump table and the return stack of a thread that is not in generated code. */
void forget_code(JitThread *thread);
void protect_poll(JitThread *thread);
/* Brings a thread that is in generated code back to the dispatcher soon. */
void trip_poll(JitThread *thread);
void rearm_poll(JitThread *thread);

/* run.c */
const uint8_t *find_indirect(X86Frame *frame);
void note_lesson(X86Frame *frame);
void follow_transfer(X86Frame *frame);
void drain_entries(X86Frame *frame);

static inline JitThread *thread_at(const Jit *jit, unsigned index)
{
    return jit->threads->pdata[index];
}

/* Before another region is made. */
static inline bool cache_must_be_flushed(const Jit *jit)
{
    return cache_is_full(&jit->cache, jit->config.options.cache) || x86_is_full(jit->x86);
}

static inline const X86Fix *stop_map_at(const Region *region, const X86Point *point)
{
    return point->fixes ? &region->fixes[point->fixes - 1] : NULL;
}

static inline bool is_counted(uint32_t mode)
{
    return !(mode & MODE_HELD);
}

static inline bool is_live(const Region *region)
{
    return region && region->state == REGION_LIVE;
}

#endif
