/* The pipeline, from a front end's IR to a region that can be entered. */
#include "ir/pack.h"
#include "ir/verify.h"
#include "jit/internal.h"

static void verify(const Jit *jit, const char *when)
{
    GError *error = NULL;
    if (jit->config.options.verify && !ir_verify(&jit->work.func, &error))
        g_error("bad IR %s optimising the region at %#" G_GINT64_MODIFIER "x: %s", when,
                jit->work.func.blocks[0].pc, error->message);
}

static RecBytes pack(Jit *jit, const IrBlock *block)
{
    Work *work = &jit->work;
    if (!(jit->recording.jit && is_counted(work->blocks[0]->mode)) && !jit->config.hooks.translated)
        return (RecBytes){0};
    RecBytes packed = {work->packed_free, (uint32_t)ir_pack(&work->func, block, work->packed_free)};
    work->packed_free += packed.size;
    return packed;
}

static void describe_source(Jit *jit)
{
    Work *work = &jit->work;
    work->packed_free = work->packed;
    for (unsigned i = 0; i < work->func.block_count; i++) {
        const Block *block = work->blocks[i];
        work->translations[i] = (RecTranslation){
            .pc = block->pc,
            .origin = block->origin,
            .guest = {block->bytes, block->size},
            .insn_sizes = {insn_sizes(block), block->insn_count},
            .spanning = block->pc / X86_PAGE != (block->pc + block->size - 1) / X86_PAGE,
            .counter = REC_NO_COUNTER,
            .metrics.ops = ir_count_ops(&work->func, &work->func.blocks[i]),
            .ir = pack(jit, &work->func.blocks[i]),
        };
    }
}

/* A first translation must be cheap to make, so it does without the passes that gain least. */
static void optimise(Jit *jit, bool promoted)
{
    const JitOptions *on = &jit->config.options;
    OptPasses passes = {.copy = on->copy,
                        .fold = on->fold,
                        .bits = on->bits,
                        .number = on->number && promoted,
                        .dead = on->dead,
                        .combine = on->combine,
                        .narrow = on->narrow && promoted};
    Work *work = &jit->work;
    verify(jit, "before");
    if (on->opt)
        opt_run(jit->opt, &work->func, passes);
    verify(jit, "after");
    for (unsigned i = 0; i < work->func.block_count; i++) {
        work->translations[i].metrics.ops_opt = ir_count_ops(&work->func, &work->func.blocks[i]);
        work->translations[i].ir_opt = pack(jit, &work->func.blocks[i]);
    }
}

static void plan(JitThread *thread, bool promoted)
{
    Jit *jit = thread->jit;
    X86Plan *plan = &jit->work.plan;
    Block *head = jit->work.blocks[0];
    x86_plan(jit->x86, &jit->work.func, plan);
    plan->indirect_entry = head->indirect;
    plan->defers = promoted && jit->config.options.defer;
    plan->movable = jit->sharing.will_lend;
    plan->first_link = jit->cache.link_count;
    plan->members = promoted && thread->rec ? jit->work.members : NULL;
    plan->heat = REC_NO_COUNTER;
    if (!promoted && jit->config.options.regions && !(head->mode & MODE_STEP)) {
        heat_new(thread, head);
        plan->heat = head->heat;
    }
}

void find_spot(const Jit *jit, bool promoted, X86Spot *spot)
{
    cache_next_code(&jit->cache, promoted, spot->start);
    spot->first_link = jit->cache.link_count;
    spot->first_counter = jit->work.first_counter;
}

Region *install_region(Jit *jit, const X86Code *code, bool promoted, unsigned count,
                       uint32_t first_id)
{
    Region *region = cache_add_region(&jit->cache, code, promoted, jit->work.blocks, count);
    region->first_id = first_id;
    region->untallied = jit->work.untallied;
    links_adopt(jit, region, code);
    return region;
}

static Region *emit(Jit *jit, const RecRegion *report)
{
    Work *work = &jit->work;
    X86Spot spot;
    find_spot(jit, report->promoted, &spot);
    X86Code code =
        jit->config.options.verify
            ? x86_emit_checked(jit->x86, &work->func, &work->plan, &spot, work->translations)
            : x86_emit(jit->x86, &work->func, &work->plan, spot.start, work->translations);
    for (unsigned i = 0; i < report->translation_count; i++)
        jit->cache.used += work->translations[i].metrics.host_bytes;
    if (jit->sharing.will_lend)
        share_draft(jit, report, &code, &spot);
    return install_region(jit, &code, report->promoted, report->translation_count,
                          report->first_id);
}

void publish_region(Jit *jit, Region *region)
{
    Block *head = region->members[0].block;
    Region *before = head->region;
    head->region = region;
    if (is_live(before))
        links_redirect(jit, before, region);
}

Region *compile_region(JitThread *thread, bool promoted)
{
    Jit *jit = thread->jit;
    unsigned count = jit->work.func.block_count;
    RecRegion report = {
        .first_id = thread->rec ? rec_new_ids(jit->config.recorder, count) : jit->last_id + 1,
        .promoted = promoted,
        .translations = jit->work.translations,
        .translation_count = count,
        .edges = jit->work.edges,
        .ended_by = jit->work.ended_by,
        .members = promoted ? jit->work.members : NULL,
    };
    jit->last_id += count;
    jit->work.counter_count = 0;

    describe_source(jit);
    report_switches(thread, count);
    optimise(jit, promoted);
    plan(thread, promoted);
    plan_probes(jit, &report);
    plan_elements(jit);
    plan_sites(jit, report.first_id);
    window_plan(jit);
    plan_model(jit);
    Region *region = emit(jit, &report);
    if (thread->rec && is_counted(thread->mode))
        rec_region(thread->rec, &report);
    if (jit->work.tally_count && is_counted(thread->mode))
        rec_tallies(jit->config.recorder, report.first_id, jit->work.tallies,
                    jit->work.tally_count);
    if (jit->model_sites && is_counted(thread->mode))
        rec_model_sites(jit->config.recorder, report.first_id, jit->model_sites->items,
                        jit->model_sites->count);
    if (jit->work.sites.count)
        rec_sites(jit->config.recorder, jit->work.sites.items, jit->work.sites.count);
    if (jit->config.hooks.translated)
        jit->config.hooks.translated(&report);
    if (jit->sharing.will_lend)
        share_lend(jit);
    publish_region(jit, region);
    return region;
}
