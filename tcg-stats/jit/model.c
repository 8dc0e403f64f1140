/* The JIT's part in -model: finding the places where a region must ask it. Code that is not counted
 * asks too, so that the counted part finds the caches as the program left them. */
#include "jit/internal.h"

enum { LINES_KEPT = 4 };

/* Lines of instructions that are known to be the most recently used of their sets. 0 is none. */
typedef struct {
    uint64_t of[LINES_KEPT];
} Recent;

typedef struct {
    X86ModelSites *sites;
    uint32_t counters; /* so far */
    uint64_t line_bytes;
    unsigned places; /* of a Recent that are in use. Lines of one set have the same place */
    Recent recent, at_end[IR_MAX_BLOCKS];
    ModelSite site;
} Search;

static void add_site(Search *search, IrRef op, MissKind kind, uint64_t address)
{
    X86ModelSites *sites = search->sites;
    search->site.kind = kind;
    search->site.counter = search->counters;
    search->counters += kind == MISS_mispredicts ? 1 : 2;
    sites->ops[sites->count] = op;
    sites->addresses[sites->count] = address;
    sites->items[sites->count++] = search->site;
}

/* Fetching such a line again changes nothing, so the misses do not depend on where blocks end. */
static void add_fetch(Search *search, IrRef op, uint64_t address)
{
    uint64_t line = address & -search->line_bytes;
    uint64_t *recent = &search->recent.of[line / search->line_bytes % search->places];
    if (line != *recent)
        add_site(search, op, MISS_l1i_misses, *recent = line);
}

static Recent recent_at_entry(const Search *search, const Work *work, unsigned index)
{
    int parent = work->plan.blocks[index].parent;
    if (parent == IR_OUTSIDE ||
        x86_is_return_point(&work->func, &work->func.blocks[parent], X86_AT_NEXT))
        return (Recent){0};
    return search->at_end[parent];
}

static void search_block(Search *search, Work *work, unsigned index)
{
    const IrBlock *block = &work->func.blocks[index];
    uint64_t pc = block->pc;
    unsigned insns = 0;
    search->recent = recent_at_entry(search, work, index);
    search->site.translation = (uint8_t)index;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        const IrOp *op = &work->func.ops[ref];
        if (op->code == IR_OTHERWISE) {
            search->recent = (Recent){0};
        } else if (op->code == IR_INSN || op->code == IR_AGAIN) {
            pc = (uint64_t)op->imm;
            search->site.insn = op->code == IR_AGAIN ? op->aux : (uint8_t)insns++;
            add_fetch(search, ref, pc);
            add_fetch(search, ref, pc + insn_sizes(work->blocks[index])[search->site.insn] - 1);
        } else if (ir_memory(op) || op->code == IR_ROUTINE) {
            add_site(search, ref, MISS_l1d_misses, pc);
        } else if (op->code == IR_BRANCH || op->code == IR_JUMP_TO || op->code == IR_CALL_TO) {
            add_site(search, ref, MISS_mispredicts, pc);
        }
    }
    search->at_end[index] = search->recent;
    if (ir_last_op(&work->func, block)->code == IR_BRANCH) {
        work->plan.blocks[index].probes[X86_AT_TAKEN].outcome = X86_TAKEN;
        work->plan.blocks[index].probes[X86_AT_NEXT].outcome = X86_NOT_TAKEN;
    }
}

void plan_model(Jit *jit)
{
    Work *work = &jit->work;
    X86ModelSites *sites = jit->model_sites;
    work->plan.model = sites;
    if (!sites)
        return;
    const ModelCache *cache = &jit->recording.model.caches[MODEL_L1I];
    Search search = {.sites = sites,
                     .line_bytes = cache->line,
                     .places = MIN(LINES_KEPT, cache->size / cache->ways / cache->line)};
    sites->count = 0;
    for (unsigned i = 0; i < work->func.block_count; i++)
        search_block(&search, work, i);
    uint32_t first = counters_new(jit, search.counters);
    for (unsigned i = 0; i < sites->count; i++)
        sites->items[i].counter += first;
}
