/* A block ends before a breakpoint, and none starts at one, so only the dispatcher ever gets there.
 * A step is a block of one instruction, in a mode of its own, that is linked to nothing. A watch is
 * a test before each access. Code is recorded as any other, so no count needs correcting. */
#include "jit/debug.h"

#include "jit/internal.h"
#include "record/log/format.h"

#include <string.h>

enum { OPS_PER_TEST = 4 };

struct Debug {
    GHashTable *breakpoints; /* a set of addresses */
    JitWatch watches[JIT_MAX_WATCHES];
    size_t watch_count;
    /* Scratch, for the block that gains its tests: */
    IrOp ops[IR_MAX_BLOCK_OPS];
    IrRef moved[IR_MAX_BLOCK_OPS];
};

/* With the lock held. */
static Debug *debug_of(Jit *jit)
{
    if (!jit->debug) {
        jit->debug = g_new0(Debug, 1);
        jit->debug->breakpoints = g_hash_table_new(NULL, NULL);
    }
    return jit->debug;
}

void debug_free(Debug *debug)
{
    g_hash_table_unref(debug->breakpoints);
    g_free(debug);
}

/* --- Breakpoints --- */

bool debug_breaks_at(const Jit *jit, uint64_t pc, uint32_t mode)
{
    return jit->debug && !(mode & MODE_PAST) &&
           g_hash_table_contains(jit->debug->breakpoints, GSIZE_TO_POINTER(pc));
}

/* The block that ends just before such an address may have been cut short by it. */
static void discard_difference(Jit *jit, GHashTable *set, GHashTable *less)
{
    GHashTableIter each;
    void *address;
    g_hash_table_iter_init(&each, set);
    while (g_hash_table_iter_next(&each, &address, NULL))
        if (!g_hash_table_contains(less, address))
            discard_range(jit, MAX((uintptr_t)address, 1) - 1, (uintptr_t)address + 1);
}

void jit_set_breakpoints(Jit *jit, const uint64_t *addresses, size_t count)
{
    GHashTable *wanted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (!(addresses[i] >> REC_ADDRESS_BITS))
            g_hash_table_add(wanted, GSIZE_TO_POINTER(addresses[i]));
    jit_lock(jit);
    g_autoptr(GHashTable) before = debug_of(jit)->breakpoints;
    jit->debug->breakpoints = wanted;
    discard_difference(jit, before, wanted);
    discard_difference(jit, wanted, before);
    jit_unlock(jit);
}

/* --- Watches --- */

static bool are_same_watches(const Debug *debug, const JitWatch *watches, size_t count)
{
    for (size_t i = 0; i < MIN(count, debug->watch_count); i++)
        if (!jit_is_same_watch(&debug->watches[i], &watches[i]))
            return false;
    return count == debug->watch_count;
}

void jit_set_watches(Jit *jit, const JitWatch *watches, size_t count)
{
    g_assert(count <= JIT_MAX_WATCHES);
    jit_lock(jit);
    Debug *debug = debug_of(jit);
    if (!are_same_watches(debug, watches, count)) {
        flush_cache(jit);
        for (size_t i = 0; i < count; i++)
            debug->watches[i] = watches[i];
        debug->watch_count = count;
    }
    jit_unlock(jit);
}

static bool is_watching(const Debug *debug, uint32_t mode)
{
    return debug && debug->watch_count && !(mode & MODE_PAST);
}

/* An access overlaps a watch if its last byte is less than this far from the watch's start. */
static uint64_t reach(const JitWatch *watch, uint64_t size)
{
    return watch->size + size - 1;
}

static bool overlaps(const JitWatch *watch, unsigned access, const void *address, size_t size)
{
    return watch->accesses & access &&
           (uintptr_t)address + size - 1 - watch->start < reach(watch, size);
}

/* The test for a routine's accesses. An exchange is a copy onto itself. */
static bool may_copy(X86Frame *frame, const void *to, const void *from, size_t size)
{
    JitThread *thread = frame->owner;
    const Debug *debug = thread->jit->debug;
    for (size_t i = 0; size && i < debug->watch_count; i++) {
        if (overlaps(&debug->watches[i], IR_WRITES, to, size) ||
            overlaps(&debug->watches[i], IR_READS, from, size)) {
            thread->polled = false;
            thread->in_routine = true;
            thread->fault = (JitExit){JIT_EXIT_CAUSE, .cause = IR_CAUSE_WATCHED, .address = i};
            return false;
        }
    }
    return true;
}

void debug_enter(JitThread *thread)
{
    thread->frame->may_copy = is_watching(thread->jit->debug, thread->mode) ? may_copy : NULL;
}

static void emit_test(IrFunc *func, const IrOp *access, const JitWatch *watch, size_t index)
{
    uint64_t size = ir_memory_bytes(access);
    uint64_t offset = ir_op_info[access->code].operands[0] == 'a' ? (uint64_t)access->imm : 0;
    IrRef distance =
        ir_emit(func, (IrOp){access->arg[0] ? IR_ADD : IR_CONST, IR_I64, .arg = {access->arg[0]},
                             .imm = (int64_t)(offset + size - 1 - watch->start)});
    IrRef hit =
        ir_emit(func, (IrOp){IR_CMP, IR_I64, IR_LTU, {distance}, (int64_t)reach(watch, size)});
    IrRef which = ir_emit(func, (IrOp){IR_CONST, IR_I64, .imm = (int64_t)index});
    ir_emit(func, (IrOp){IR_TRAP_IF, IR_I64, IR_CAUSE_WATCHED, {hit, which}, 0});
}

static bool has_room_for_tests(const Debug *debug, const IrFunc *func, const IrBlock *block)
{
    size_t ops = block->end - block->first;
    for (IrRef ref = block->first; ref < block->end; ref++)
        ops += ir_memory(&func->ops[ref]) ? OPS_PER_TEST * debug->watch_count : 0;
    return ops <= IR_MAX_BLOCK_OPS;
}

/* Emits the last block's ops again, with the tests among them. */
static void add_tests(Debug *debug, IrFunc *func, IrBlock *block)
{
    size_t count = block->end - block->first;
    memcpy(debug->ops, &func->ops[block->first], count * sizeof(IrOp));
    func->op_count = block->first;
    for (size_t i = 0; i < count; i++) {
        IrOp op = debug->ops[i];
        for (size_t arg = 0; arg < G_N_ELEMENTS(op.arg); arg++)
            op.arg[arg] = op.arg[arg] ? debug->moved[op.arg[arg] - block->first] : 0;
        for (size_t watch = 0; watch < debug->watch_count; watch++)
            if (ir_memory(&op) & debug->watches[watch].accesses)
                emit_test(func, &op, &debug->watches[watch], watch);
        debug->moved[i] = ir_emit(func, op);
    }
    block->end = (IrRef)func->op_count;
}

/* --- Translating --- */

/* How many of the block's instructions it may keep, or 0 for all. */
static unsigned insns_to_keep(const Jit *jit, const IrBlock *block, uint32_t mode)
{
    const IrFunc *func = &jit->work.func;
    unsigned insns = 0;
    for (const IrOp *op = &func->ops[block->first]; op < &func->ops[block->end]; op++) {
        if (op->code == IR_INSN && debug_breaks_at(jit, (uint64_t)op->imm, mode))
            return insns;
        insns += op->code == IR_INSN;
    }
    bool fits = !is_watching(jit->debug, mode) || has_room_for_tests(jit->debug, func, block);
    return fits ? 0 : insns / 2;
}

size_t debug_translate(Jit *jit, IrSource source, uint32_t mode)
{
    IrFunc *func = &jit->work.func;
    if (debug_breaks_at(jit, source.pc, mode))
        return 0;
    if (mode & MODE_STEP)
        source.max_insns = 1;
    if (mode & MODE_STEP || is_watching(jit->debug, mode))
        source.simd = IR_SIMD_NONE;
    for (;;) {
        size_t size = func->guest->translate(func, &source);
        if (!size)
            return 0;
        IrBlock *block = &func->blocks[func->block_count - 1];
        source.max_insns = insns_to_keep(jit, block, mode);
        if (!source.max_insns) {
            if (is_watching(jit->debug, mode))
                add_tests(jit->debug, func, block);
            return size;
        }
        func->op_count = block->first;
        func->block_count--;
    }
}

/* --- Steps --- */

static JitExit step(JitThread *thread, uint32_t mode)
{
    jit_lock(thread->jit);
    debug_of(thread->jit);
    jit_unlock(thread->jit);
    thread->stepping = mode;
    JitExit exit = jit_run(thread);
    thread->stepping = 0;
    return exit;
}

JitExit jit_step(JitThread *thread)
{
    return step(thread, MODE_STEP);
}

JitExit jit_step_past(JitThread *thread)
{
    return step(thread, MODE_STEP | MODE_PAST);
}
