/* A run in memory, as arrays: what saving makes from a recording, and what reports load from a
 * store. A Profile owns all that it points to, but one made from a recording borrows from that.
 *
 * Modules, functions and blocks refer to each other by index; a block's id is its index plus one.
 * Functions and blocks are in order of module and then address. What the run did not record, as
 * `config` tells, is 0 here. */
#ifndef STORE_PROFILE_PROFILE_H
#define STORE_PROFILE_PROFILE_H

#include "ir/ir.h"
#include "record/log/format.h"
#include "store/db/store.h"

#define PROFILE_ANONYMOUS "[anonymous]"

typedef struct {
    const char *name;            /* its file's name, made unique in the run */
    const char *path, *build_id; /* NULL for anonymous code */
} ProfileModule;

/* Only functions in which some code was translated. They do not overlap. */
typedef struct {
    const char *name;   /* from profile_load, it is demangled */
    const char *symbol; /* from profile_load: the linker's name */
    uint64_t address, size;
    uint32_t module;
    /* Totals: */
    uint32_t first_call; /* its rank, from 1, or 0 if its first instruction never ran */
    uint64_t retired, calls, samples;
    Misses misses;
} ProfileFunction;

typedef struct {
    uint64_t address;
    const uint8_t *code; /* guest_bytes bytes, then the size of each of the guest_insns */
    uint32_t function;   /* the one that it starts in */
    uint16_t guest_bytes;
    uint8_t guest_insns;
    uint8_t indirect; /* the RecEdgeKind of an indirect exit, or 0 */
    /* Totals: */
    uint32_t best;     /* the index of its most-executed translation */
    uint32_t first_id; /* the id of its first */
    uint32_t translations, invalidations, spanning;
    uint32_t first_event, event_count;
    uint64_t executions, retired, samples;
} ProfileBlock;

/* In order of id. */
typedef struct {
    uint32_t id, block, process, region;
    uint64_t executions;
    uint64_t detail; /* for store/profile/detail.h, or 0 */
    RecMetrics metrics;
    bool promoted, invalidated, spanning;
} ProfileTranslation;

/* What threads met at one instruction of a block, which may have several. In order of block. */
typedef struct {
    uint32_t block, insn;
    uint64_t stops; /* times that the block was left before this instruction retired */
    uint64_t samples;
    Misses misses;
} ProfileEvent;

/* Processes and threads are in order of id. */
typedef struct {
    uint32_t id, parent, pid, flushes;
    const char *program;
    RecEnd end;
    int code;
    uint64_t retired;
} ProfileProcess;

typedef struct {
    uint32_t id, process, tid;
    uint64_t retired;
    uint64_t samples[REC_PHASE_COUNT];
} ProfileThread;

/* One of the runs that a Profile holds, and the way from the store's numbers to the Profile's. */
typedef struct {
    int run;
    uint32_t program;        /* the index of its first module */
    uint32_t threads_before; /* what its threads' ids have gained */
    size_t function_count, block_count;
    uint32_t *functions, *blocks; /* by index in the run, that in the Profile; NULL if the same */
    GArray *counts;               /* see counts.h, but executions are in the translations */
} ProfilePart;

static inline uint32_t profile_part_function(const ProfilePart *part, uint32_t index)
{
    return part->functions ? part->functions[index] : index;
}

static inline uint32_t profile_part_block(const ProfilePart *part, uint32_t index)
{
    return part->blocks ? part->blocks[index] : index;
}

/* Whatever is added here must also be joined, in join.c. */
typedef struct {
    int run; /* 0 if it is from profile_join */
    RecConfig config;
    ProfilePart *parts; /* none in one made from a recording */
    size_t part_count;
    ProfileModule *modules;
    ProfileFunction *functions;
    ProfileBlock *blocks;
    ProfileTranslation *translations;
    ProfileEvent *events;
    ProfileProcess *processes;
    ProfileThread *threads;
    size_t module_count, function_count, block_count, translation_count, event_count;
    size_t process_count, thread_count;
    uint64_t retired, samples; /* totals; the samples are those of generated code */
    Misses misses;
    uint8_t *code; /* of each block in turn */
    size_t code_size;
    GStringChunk *strings;
} Profile;

/* --- Loading (load.c) --- */

Profile *profile_load(Store *store, const StoreRun *run, GError **error);

/* Leaves only the counts and samples of the threads for which chosen[index] is true. */
bool profile_narrow(Profile *profile, Store *store, const bool *chosen, GError **error);

/* --- Joining (join.c) --- */

/* Adds up loaded profiles, of which it borrows nothing. `shared` is what they all recorded. Its ids
 * are not the store's, so it cannot be narrowed, and has no details. */
Profile *profile_join(Profile *const *runs, size_t count, const RecConfig *shared);

/* --- Reading --- */

Profile *profile_new(const RecConfig *config);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Works out every total from the translations and the events. */
void profile_total(Profile *profile);

typedef struct {
    char text[sizeof "18446744073709551615 runs"];
} ProfileName;

/* "run 3", or "22 runs". Use it within one expression, as profile_name(profile).text. */
ProfileName profile_name(const Profile *profile);

/* These give NULL if there is none. */
ProfileTranslation *profile_translation(const Profile *profile, uint32_t id);
ProfileProcess *profile_process(const Profile *profile, uint32_t id);
ProfileThread *profile_thread(const Profile *profile, uint32_t id);

static inline const ProfileFunction *profile_function_of(const Profile *profile,
                                                         const ProfileBlock *block)
{
    return &profile->functions[block->function];
}

static inline const ProfileModule *profile_module_of(const Profile *profile,
                                                     const ProfileBlock *block)
{
    return &profile->modules[profile_function_of(profile, block)->module];
}

/* The index of the first block that does not start before `address` in `module`. */
size_t profile_first_block(const Profile *profile, uint32_t module, uint64_t address);

typedef struct {
    uint64_t address;
    const uint8_t *bytes;
    uint32_t size;
    uint32_t function;
    uint32_t first_id; /* of the first translation that held it */
    uint64_t executions, samples;
    Misses misses;
} ProfileInsn;

Misses profile_block_misses(const Profile *profile, const ProfileBlock *block);

/* Fills in the block's instructions, with the counts that they had within this block alone. */
void profile_block_insns(const Profile *profile, const ProfileBlock *block,
                         ProfileInsn insns[IR_MAX_INSNS]);

typedef void ProfileInsnVisitor(const ProfileInsn *insn, void *context);

/* Visits each address that holds an instruction once, in order, with its counts in all blocks.
 * `only` is a function to keep to, or NULL. */
void profile_visit_insns(const Profile *profile, const ProfileFunction *only,
                         ProfileInsnVisitor *visit, void *context);

/* "generated code", "translation" and so on. */
const char *profile_phase_name(RecPhase phase);

#endif
