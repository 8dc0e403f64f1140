/* The JIT's part in -vartrace: finding a region's value sites, and recording the registers. */
#include "ir/routine.h"
#include "jit/internal.h"
#include "record/code/registers.h"

#include <string.h>

typedef struct {
    Jit *jit;
    X86Sites *sites;
    RecSite site; /* its translation, its instruction, and its ordinal in that */
    uint64_t pc;
} Search;

/* Returns the site if it is wanted. `words` is as for JitHooks.choose_site. */
static RecSite *offer(Search *search, IrRef op, RecValueKind kind, RecWord *words)
{
    X86Sites *sites = search->sites;
    RecSite *site = &sites->items[sites->count];
    *site = search->site;
    site->kind = kind;
    if (!search->jit->config.hooks.choose_site(search->pc, site, words))
        return NULL;
    sites->ops[sites->count] = op;
    sites->words[sites->count++] = words;
    return site;
}

/* A vector of more than a word has a site for each. */
static void offer_word(Search *search, IrRef ref, RecValueKind kind, bool is_high)
{
    const IrOp *op = &search->jit->work.func.ops[ref];
    RecSite *site = offer(search, ref, kind, NULL);
    if (!site)
        return;
    site->size = MIN(ir_memory_bytes(op), sizeof(uint64_t));
    site->words = 2;
    site->flags |= is_high ? REC_SITE_HIGH : 0;
    if (ir_memory(op) & IR_LOCKS && kind == REC_VALUE_WRITES) {
        site->words++;
        site->operation = op->aux;
        site->flags |= ir_memory(op) & IR_MAY_FAIL ? REC_SITE_CONDITIONAL : REC_SITE_ATOMIC;
    }
}

static void offer_access(Search *search, IrRef ref)
{
    const IrOp *op = &search->jit->work.func.ops[ref];
    for (unsigned offset = 0; offset < ir_memory_bytes(op); offset += sizeof(uint64_t)) {
        if (ir_memory(op) & IR_READS)
            offer_word(search, ref, REC_VALUE_READS, offset);
        if (ir_memory(op) & IR_WRITES)
            offer_word(search, ref, REC_VALUE_WRITES, offset);
        search->site.operation += search->site.operation < REC_MAX_ORDINAL;
    }
}

static bool offer_element(Search *search, IrRef ref, RecValueKind kind, unsigned size)
{
    RecSite *site = offer(search, ref, kind, NULL);
    if (site) {
        site->size = size;
        site->words = 2;
    }
    return site;
}

/* A routine that alone knows the size of its elements has a site for each. */
static void offer_elements(Search *search, IrRef ref, const IrHelper *helper)
{
    RecValueKind kind = helper->memory & IR_READS ? REC_VALUE_READS : REC_VALUE_WRITES;
    for (unsigned size = 1; helper->memory && size <= sizeof(uint64_t); size *= 2) {
        if (helper->element_size && helper->element_size != size)
            continue;
        if (!offer_element(search, ref, kind, size))
            return;
    }
}

static void offer_routine(Search *search, IrRef ref)
{
    const IrFunc *func = &search->jit->work.func;
    const IrHelper *helper = &func->guest->helpers[func->ops[ref].aux];
    if (!(helper->memory & IR_LOCKS)) {
        offer_elements(search, ref, helper);
        return;
    }
    for (unsigned word = 0; word < IR_EXCHANGED_WORDS; word++) {
        search->site.operation = word;
        if (helper->memory & IR_READS)
            offer_element(search, ref, REC_VALUE_READS, helper->element_size);
        offer_element(search, ref, REC_VALUE_WRITES, helper->element_size);
    }
}

static void search_block(Search *search, unsigned index)
{
    Work *work = &search->jit->work;
    const IrBlock *block = &work->func.blocks[index];
    search->pc = block->pc;
    search->site.insn = search->site.operation = 0;
    offer(search, block->first, REC_VALUE_ARGS, work->arguments[index]);
    for (IrRef ref = block->first + 1; ref < block->end; ref++) {
        IrCode code = work->func.ops[ref].code;
        if (code == IR_INSN || code == IR_AGAIN) {
            search->pc = (uint64_t)work->func.ops[ref].imm;
            search->site.insn = code == IR_AGAIN ? work->func.ops[ref].aux : search->site.insn + 1;
            search->site.operation = 0;
        }
        if (ir_memory(&work->func.ops[ref]))
            offer_access(search, ref);
        if (code == IR_ROUTINE)
            offer_routine(search, ref);
        if (code == IR_RETURN)
            offer(search, ref, REC_VALUE_RETURNS, work->results[index]);
    }
}

void plan_sites(Jit *jit, uint32_t first_id)
{
    X86Sites *sites = &jit->work.sites;
    Search search = {.jit = jit, .sites = sites};
    sites->count = 0;
    bool traced = jit->recording.values.kinds && is_counted(jit->work.blocks[0]->mode);
    for (unsigned i = 0; traced && i < jit->work.func.block_count; i++) {
        search.site.translation = first_id + i;
        search_block(&search, i);
    }
    jit->work.plan.sites = sites->count ? sites : NULL;
    uint32_t first = sites->count ? rec_new_sites(jit->config.recorder, sites->count) : 0;
    for (unsigned i = 0; i < sites->count; i++)
        sites->items[i].id = first + i;
}

void trace_element(X86Frame *frame, uint32_t site, uint64_t address, uint64_t value)
{
    rec_trace_access(((JitThread *)frame->owner)->rec, site, address, value);
}

/* --- Registers --- */

/* A tick that waited for the last record is not given another, or the thread might never move. */
void request_registers(JitThread *thread, const uint8_t *host_pc)
{
    const uint8_t *recorded_at = thread->recorded_at;
    thread->recorded_at = NULL;
    if (thread->jit->recording.values.kinds & 1U << REC_VALUE_REGS && host_pc != recorded_at &&
        is_counted(thread->mode)) {
        thread->owes_registers = true;
        protect_poll(thread);
    }
}

static void trace_registers(const JitThread *thread, uint32_t translation)
{
    const IrGuest *guest = thread->jit->config.guest;
    const IrCpu *cpu = &thread->frame->cpu;
    unsigned count = rec_register_count(guest);
    uint64_t words[IR_MAX_GLOBALS];
    memcpy(words, cpu->globals, sizeof words);
    for (size_t i = guest->global_count; i < count; i++)
        memcpy(&words[i], &cpu->vectors[(i - guest->global_count) * guest->vector_bytes()],
               sizeof *words);
    rec_trace_registers(thread->rec, translation, words, count);
}

/* The thread goes on from the poll itself. Coming back to the dispatcher would enter a loop by
 * another translation, and so change the statistics. */
bool record_registers(JitThread *thread, void *context)
{
    if (!thread->owes_registers)
        return false;
    const Jit *jit = thread->jit;
    X86Frame *frame = thread->frame;
    const Region *region;
    thread->owes_registers = false;
    thread->recorded_at = x86_context_pc(context);
    const X86Point *point = cache_find_point(&jit->cache, thread->recorded_at, &region);
    x86_context_save(frame, context);
    x86_recover(jit->x86, frame, stop_map_at(region, point));

    frame->cursor = x86_context_cursor(context);
    if (is_counted(thread->mode))
        trace_registers(thread, region->first_id + point->block);
    x86_context_set_cursor(context, frame->cursor);
    rearm_poll(thread);
    return !thread->must_stop;
}
