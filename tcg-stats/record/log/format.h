/* The layout of a recording's log: one sparse file that every process of a run maps whole.
 *
 * After the header come *extents*, handed out by an atomic counter. Each has one writer at a time,
 * which appends to it and then advances `used`, so a writer that dies leaves nothing half visible.
 * Between the extents lie *segments*, in which threads count. A process that ends leaves its
 * segments and its unfilled extents as *spares* for the next, so it takes no page for good.
 *
 * A recording lives only until it is saved, so this layout may change with REC_MAGIC; that of a
 * detail (detail.h) is kept in the store. */
#ifndef RECORD_LOG_FORMAT_H
#define RECORD_LOG_FORMAT_H

#include "base/counts.h"
#include "debug/symbols.h"
#include "record/code/elements.h"
#include "record/code/loan.h"
#include "record/code/model_site.h"
#include "record/code/region.h"
#include "record/code/site.h"
#include "record/config.h"
#include "record/states.h"

#include <stdatomic.h>

#define REC_MAGIC "tcg-stats log 12"

enum { REC_PAGE = 4096, REC_ALIGN = 8, REC_MODULE_SLOTS = 2048 };

static inline uint64_t rec_round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* No address of code reaches 2 to this power. */
enum { REC_ADDRESS_BITS = 47 };

/* The bits above an address hold a module's id, and anonymous code and call roots need one each. */
enum { REC_MAX_MODULES = (1 << (64 - REC_ADDRESS_BITS)) - 3 };

/* A module's id and an address in it, as one number. A guest can jump to an address too high. */
static inline uint64_t rec_place(uint64_t module, uint64_t address)
{
    return module << REC_ADDRESS_BITS | MIN(address, (UINT64_C(1) << REC_ADDRESS_BITS) - 1);
}

/* What is known of a run before it starts. These follow the header as strings, "" for none. */
typedef enum {
    REC_FACT_LABEL,
    REC_FACT_COMMAND,
    REC_FACT_ARCH,
    REC_FACT_CPU,
    REC_FACT_OPTIONS,
    REC_FACT_SYSROOT,
    REC_FACT_DIALECT,
    REC_FACT_COUNT,
} RecFact;

/* Details, loans and counts have the second half of the file. A reader then maps none of them with
 * the entries, although the kernel maps many pages at each fault. Both halves fill upwards, so that
 * the kernel can use large pages of cache: downwards costs three times as much. */
typedef enum { REC_AREA_FRONT, REC_AREA_BACK, REC_AREAS } RecArea;

typedef struct {
    _Atomic uint64_t file; /* a hash of the file's identity, or 0 if the slot is free */
    _Atomic uint32_t id;   /* 0 until the module's entry is written */
} RecModuleSlot;

/* The *control word* is what `tbstats control` asks of a run. Its high half is the *epoch*, which
 * each reset advances. Only what was recorded in the present epoch is read. */
enum {
    REC_CONTROL_PAUSED = 1 << 0,
    REC_CONTROL_USED = 1 << 1,    /* it has been changed */
    REC_CONTROL_RUNNING = 1 << 2, /* only in RecThreadEntry.obeys */
    REC_EPOCH_SHIFT = 16,
};

typedef enum {
    REC_EXTENT_ENTRIES, /* holds entries, each starting with a RecEntry */
    REC_EXTENT_DETAILS, /* holds details */
    REC_EXTENT_COUNTS,  /* holds RecCounts */
    REC_EXTENT_LOANS,   /* holds RecLoans */
    REC_EXTENT_STOPS,   /* these three hold RecEvents */
    REC_EXTENT_SAMPLES,
    /* From here on the order of a writer's extents in the file matters, so none is a spare. */
    REC_EXTENT_INTERVALS, /* instructions retired; `position` is the interval */
    REC_EXTENT_CALL_NODES,
    REC_EXTENT_ROUTES,
} RecExtentKind;

enum { REC_SPARE_KINDS = REC_EXTENT_INTERVALS, REC_SEGMENT_SIZES = 26 };

_Static_assert(REC_MAX_COUNTERS < 1 << REC_SEGMENT_SIZES, "a segment can hold all the counters");

/* A stack of spares. The low half is the number of the top one's first page, or 0; each spare
 * starts with the next one's, in 32 bits. The high half counts changes. */
typedef _Atomic uint64_t RecSpares;

typedef struct {
    char magic[sizeof REC_MAGIC];
    RecConfig config;
    uint64_t started_us; /* since 1970 */
    uint32_t first_pid;
    uint32_t facts_size;
    _Atomic uint64_t allocated[REC_AREAS]; /* bytes that are given out */
    _Atomic uint64_t last_extent;          /* the head of the list of extents, or 0 */
    _Atomic uint32_t processes, threads, modules, translations, sites; /* the last ids given out */
    _Atomic uint32_t truncated; /* something was not recorded */
    _Atomic uint32_t control;
    RecSpares spare_extents[REC_SPARE_KINDS];
    RecSpares spare_segments[REC_SEGMENT_SIZES]; /* by log2 of their counters, which are zeros */
    RecModuleSlot module_slots[REC_MODULE_SLOTS];
    CountBases count_bases; /* the handles are the offsets of RecCounts */
} RecHeader;

typedef struct {
    uint32_t next_spare;
    uint32_t size; /* with this struct */
    uint64_t previous;
    uint32_t kind;
    _Atomic uint32_t used; /* bytes after this struct */
    uint64_t unused;       /* so that no RecRoute lies in two cache lines */
} RecExtent;

/* The settled counters of threads that have ended, packed as base/counts.h describes. */
typedef struct {
    uint64_t base; /* the offset of another, or 0 */
    uint64_t size;
    uint8_t changes[];
} RecCounts;

/* Some of a space's loans, in order. A fork child's space has its parent's too. */
typedef struct {
    uint64_t earlier; /* the offset of those before, or 0 */
    uint32_t room;
    _Atomic uint32_t count; /* this, and the count of the last loan, grow in place */
    RecLoan loans[];
} RecLoans;

enum { REC_MOST_LOANS = 256 }; /* in one RecLoans */

/* Something that happened `count` times; the same may have several events. */
typedef struct {
    uint64_t count;
    uint32_t thread;
    uint32_t translation; /* 0 for a sample outside generated code */
    int32_t position;     /* a stop's `retired`; a sample's instruction, or else its phase */
    int32_t offset;       /* a sample's, as for rec_sample; with no translation, its epoch */
} RecEvent;

/* How often a thread went from a translation to an address; the same may have several of these.
 * They lie in hash tables, whose empty slots are zeros. */
typedef struct {
    uint64_t count;
    uint64_t target;   /* the run-time address */
    uint64_t function; /* as in RecCallNode */
    uint32_t translation;
    int32_t offset; /* twice the distance from the function to the target, with REC_ROUTE_STAYS */
} RecRoute;

enum { REC_ROUTE_STAYS = 1 }; /* it is a jump within one function */

enum {
    REC_CALL_UNBOUNDED = 1 << 0, /* `function` is only where a call led */
    REC_CALL_FOLDED = 1 << 1,    /* it only counts calls; they lead to the earlier node `child` */
    REC_CALL_JUMPED = 1 << 2,    /* its parent jumped to it */
    REC_CALL_REPLACES = 1 << 3,  /* it is folded, and counts jumps that leave the parent for good */
    REC_CALL_INTERRUPTS = 1 << 4, /* a signal handler sent its parent to it */
    /* The guest's system says these of a function: */
    REC_CALL_STUB = 1 << 5,       /* it only passes a call on, as an entry of a PLT does */
    REC_CALL_BINDER = 1 << 6,     /* and so does the function that it passes the call to */
    REC_CALL_GO_LEAVES = 1 << 7,  /* it leaves a goroutine for Go's scheduler */
    REC_CALL_GO_RESUMES = 1 << 8, /* it jumps to a goroutine */
};

#define REC_CALL_ROOT (UINT64_MAX << 32)

/* A calling context of one thread. A node's *handle* is its offset in the log over REC_CALL_UNIT.
 */
typedef struct {
    uint64_t function; /* a rec_place; in a root, REC_CALL_ROOT and the thread's id */
    uint64_t retired, calls;
    uint32_t parent;             /* 0 in a root */
    uint32_t child, siblings[2]; /* its children, as a search tree */
    uint32_t distinct;           /* the number of different functions on its path */
    uint32_t flags;
} RecCallNode;

enum { REC_CALL_UNIT = 16 };

_Static_assert(sizeof(RecCallNode) % REC_CALL_UNIT == 0 && sizeof(RecExtent) % REC_CALL_UNIT == 0,
               "every node has a handle");

typedef enum {
    REC_ENTRY_PROCESS,
    REC_ENTRY_THREAD,
    REC_ENTRY_MODULE,
    REC_ENTRY_JITDUMP,
    REC_ENTRY_REGION,
    REC_ENTRY_INVALIDATION,
    REC_ENTRY_SITES,
    REC_ENTRY_LAYOUT,
    REC_ENTRY_TALLIES,
    REC_ENTRY_MODEL,
    REC_ENTRY_CRASH,
    REC_ENTRY_KINDS,
} RecEntryKind;

typedef struct {
    uint32_t kind;
    uint32_t size; /* of the whole entry; a multiple of REC_ALIGN */
} RecEntry;

/* Counters are numbered within a *space*: an address space, named by the process that made it. A
 * fork child's space shares its parent's regions, up to the counters given out by then. */
typedef struct {
    RecEntry entry;
    uint32_t id, parent, pid;
    uint32_t space; /* its own id, but for a vfork child */
    uint32_t forked_from, inherited_counters;
    uint32_t by_exec;
    /* These change in place: */
    uint32_t flushes;
    uint32_t end; /* RecEnd */
    int32_t code;
    uint64_t ended_us;
    _Atomic uint64_t loans; /* the offset of its space's latest RecLoans, or 0 */
    char program[];
} RecProcessEntry;

typedef struct {
    RecEntry entry;
    uint32_t id, process, tid;
    /* While it runs guest code, the control word that it last saw, with REC_CONTROL_RUNNING. */
    _Atomic uint32_t obeys;
    /* Where its counters are: nowhere if 0, a rec_segment_word, or the offset of a RecCounts. */
    _Atomic uint64_t counters;
} RecThreadEntry;

/* A segment starts on a page, and has 2 to the power of `size` counters. */
static inline uint64_t rec_segment_word(uint64_t offset, unsigned size)
{
    return offset | size << 1 | 1;
}

/* Followed by the functions' names, the path and the build id. */
typedef struct {
    RecEntry entry;
    uint32_t id, function_count, names_size;
    Symbol functions[];
} RecModuleEntry;

/* A RecCrash. Its `data` is the cause and the registers, and then each frame's pc, module, address,
 * function, file, line and whether it is inlined, as strings and LEB128 numbers. */
typedef struct {
    RecEntry entry;
    uint32_t process, thread;
    uint64_t frame_count;
    uint8_t data[];
} RecCrashEntry;

/* A file in which the guest names the code that it makes. */
typedef struct {
    RecEntry entry;
    char path[];
} RecJitdumpEntry;

typedef struct {
    uint64_t pc, address;
    uint64_t detail; /* its offset in the file, or 0 */
    uint32_t module, counter, misses;
    RecMetrics metrics;
    uint16_t guest_bytes;
    uint8_t guest_insns, spanning;
} RecTranslationPart;

typedef struct {
    uint64_t target;
    uint32_t counter;
    int32_t from : 11, to : 11;
    uint32_t kind : 5, limit : 5;
} RecEdgePart;

/* Followed by the edges, and then by each translation's guest bytes and instruction sizes. */
typedef struct {
    RecEntry entry;
    uint32_t first_id, process;
    uint16_t translation_count, edge_count;
    uint16_t epoch;
    uint8_t promoted, heated;
    RecTranslationPart translations[];
} RecRegionEntry;

/* What more there is to say of a promoted region. */
typedef struct {
    RecEntry entry;
    uint32_t first_id;
    uint16_t ended_by, member_count;
    RecMember members[];
} RecLayoutEntry;

typedef struct {
    RecEntry entry;
    uint32_t first_id;
    uint32_t last_id; /* the newest translation at the time */
} RecInvalidationEntry;

/* The vector instructions of one region, in order of translation. */
typedef struct {
    RecEntry entry;
    uint32_t first_id, count;
    RecTally tallies[];
} RecTalliesEntry;

/* The sites of one region. */
typedef struct {
    RecEntry entry;
    RecSite sites[];
} RecSitesEntry;

/* Where one region asks the model. */
typedef struct {
    RecEntry entry;
    uint32_t first_id, site_count;
    ModelSite sites[];
} RecModelEntry;

#endif
