/* Decides where a region's probes go.
 *
 * Counts flow through a graph with two vertices for each block, its start and its end, and one for
 * all that is outside. What flows into a vertex flows out, so the arcs of a spanning tree need no
 * counter; the tree takes the arcs where a counter would cost most.
 *
 * -calls and -bbv also keep a running total of instructions, which changes only on the arcs that
 * have a counter. At each vertex the true total differs from it by an amount that the tree fixes.
 */
#include "jit/internal.h"
#include "pt/packets/marker.h"

enum { OUTSIDE_VERTEX = 0, MAX_VERTICES = 1 + 2 * IR_MAX_BLOCKS };

/* A counter on a conditional jump also costs a detour through cold code. */
static const float DETOUR_COST = 4;

/* The kind of a block's taken edge, by its last op; 0 if it has none. */
static const uint8_t taken_kinds[IR_CODE_COUNT] = {
    [IR_JUMP] = REC_EDGE_JUMP,
    [IR_BRANCH] = REC_EDGE_BRANCH,
    [IR_CALL] = REC_EDGE_CALL,
    [IR_JUMP_TO] = REC_EDGE_INDIRECT_JUMP,
    [IR_CALL_TO] = REC_EDGE_INDIRECT_CALL,
    [IR_RETURN] = REC_EDGE_RETURN,
};

typedef struct {
    unsigned from, to;
    float cost;
    X86Probes *probes;
    uint32_t *recorded;
    int retires;
} Arc;

typedef struct {
    Work *work;
    unsigned arc_count, edge_count;
    Arc arcs[MAX_EDGES + IR_MAX_BLOCKS]; /* dearest first */
} Graph;

static bool falls_through(const IrOp *last)
{
    return last->code == IR_BRANCH || last->code == IR_NEXT || last->code == IR_EXIT;
}

static bool is_guarded(const IrBlock *block, const IrOp *last)
{
    return taken_kinds[last->code] >= REC_EDGE_INDIRECT_JUMP && block->taken.pc;
}

static unsigned start_of(int block)
{
    return block == IR_OUTSIDE ? OUTSIDE_VERTEX : 1 + 2 * (unsigned)block;
}

static unsigned end_of(int block)
{
    return block == IR_OUTSIDE ? OUTSIDE_VERTEX : 2 + 2 * (unsigned)block;
}

static void add_arc(Graph *graph, Arc arc)
{
    unsigned i = graph->arc_count++;
    for (; i && graph->arcs[i - 1].cost < arc.cost; i--)
        graph->arcs[i] = graph->arcs[i - 1];
    graph->arcs[i] = arc;
}

static RecEdge *add_edge(Graph *graph, int from, RecEdgeKind kind, IrEdge edge, X86Probes *probes)
{
    RecEdge *record = &graph->work->edges[graph->edge_count++];
    *record = (RecEdge){(int16_t)from, (int16_t)edge.block, kind, 0, REC_NO_COUNTER, edge.pc};
    add_arc(graph,
            (Arc){end_of(from), start_of(edge.block), edge.weight, probes, &record->counter, 0});
    return record;
}

static void add_block(Graph *graph, int index)
{
    Work *work = graph->work;
    const IrBlock *block = &work->func.blocks[index];
    const IrOp *last = ir_last_op(&work->func, block);
    X86BlockPlan *plan = &work->plan.blocks[index];
    IrEdge taken = block->taken, next = block->next;
    if (last->code == IR_BRANCH) {
        IrEdge *aside = plan->aside == X86_AT_TAKEN ? &taken : &next;
        aside->weight *= DETOUR_COST;
    } else {
        next.weight = block->weight;
        taken.weight = block->weight;
    }
    if (taken_kinds[last->code])
        add_edge(graph, index, taken_kinds[last->code], taken, &plan->probes[X86_AT_TAKEN])->limit =
            work->limits[index][X86_AT_TAKEN];
    if (is_guarded(block, last))
        add_edge(graph, index, taken_kinds[last->code], (IrEdge){.block = IR_OUTSIDE},
                 &plan->probes[X86_AT_MISSED]);
    if (falls_through(last))
        add_edge(graph, index, REC_EDGE_FALLTHROUGH, next, &plan->probes[X86_AT_NEXT])->limit =
            work->limits[index][X86_AT_NEXT];
    else if (next.block != IR_OUTSIDE)
        add_edge(graph, IR_OUTSIDE, REC_EDGE_ENTRY, next, &plan->probes[X86_AT_NEXT]);
    add_arc(graph, (Arc){start_of(index), end_of(index), block->weight, &plan->probes[X86_AT_BODY],
                         &work->translations[index].counter, work->blocks[index]->insn_count});
}

static unsigned root_of(uint16_t *parents, unsigned vertex)
{
    while (parents[vertex] != vertex)
        vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

static bool is_followed(const Jit *jit)
{
    return jit->recording.calls || jit->recording.bbv;
}

static void place_retires(const Graph *graph, unsigned vertices, Untallied *untallied)
{
    const Arc *end = graph->arcs + graph->arc_count;
    bool known[MAX_VERTICES] = {[OUTSIDE_VERTEX] = true};
    int totals[MAX_VERTICES] = {0};
    for (unsigned left = vertices - 1; left;) {
        for (const Arc *arc = graph->arcs; arc < end; arc++) {
            if (arc->probes->counter != REC_NO_COUNTER || known[arc->from] == known[arc->to])
                continue;
            if (known[arc->from])
                totals[arc->to] = totals[arc->from] + arc->retires;
            else
                totals[arc->from] = totals[arc->to] - arc->retires;
            known[arc->from] = known[arc->to] = true;
            left--;
        }
    }
    for (const Arc *arc = graph->arcs; arc < end; arc++)
        arc->probes->retires = (int16_t)(totals[arc->from] + arc->retires - totals[arc->to]);
    for (int i = 0; i < (int)graph->work->func.block_count; i++)
        untallied[i] = (Untallied){(int16_t)totals[start_of(i)], (int16_t)totals[end_of(i)]};
}

static unsigned place_counters(Jit *jit)
{
    Work *work = &jit->work;
    Graph graph;
    graph.work = work;
    graph.arc_count = graph.edge_count = 0;
    add_edge(&graph, IR_OUTSIDE, REC_EDGE_ENTRY, (IrEdge){work->func.blocks[0].pc, 0, 1},
             &work->plan.entry);
    for (unsigned i = 0; i < work->func.block_count; i++)
        add_block(&graph, (int)i);

    uint16_t parents[MAX_VERTICES] = {0};
    unsigned vertices = 1 + 2 * work->func.block_count;
    for (unsigned i = 0; i < vertices; i++)
        parents[i] = (uint16_t)i;
    /* The graph is connected, so the tree has one arc fewer than it has vertices. */
    uint32_t counter = counters_new(jit, graph.arc_count - (vertices - 1));
    for (const Arc *arc = graph.arcs; arc < graph.arcs + graph.arc_count; arc++) {
        unsigned from = root_of(parents, arc->from), to = root_of(parents, arc->to);
        if (from == to)
            *arc->recorded = arc->probes->counter = counter++;
        parents[from] = (uint16_t)to;
    }
    if (is_followed(jit)) {
        work->untallied = cache_alloc(&jit->cache, work->func.block_count * sizeof(Untallied));
        place_retires(&graph, vertices, work->untallied);
    }
    return graph.edge_count;
}

static void add_lone_edge(Work *work, RecRegion *region, RecEdge edge)
{
    edge.to = REC_OUTSIDE;
    work->edges[region->edge_count++] = edge;
}

/* A first translation's own counts give all the others. */
static void adopt_heat(Jit *jit, RecRegion *region)
{
    Work *work = &jit->work;
    const IrBlock *block = &work->func.blocks[0];
    const IrOp *last = ir_last_op(&work->func, block);
    uint32_t nexts = last->code == IR_BRANCH ? work->plan.heat + 1 : REC_NO_COUNTER;
    region->heated = true;
    work->translations[0].counter = work->plan.heat;
    if (taken_kinds[last->code])
        add_lone_edge(work, region,
                      (RecEdge){.kind = taken_kinds[last->code],
                                .counter = REC_NO_COUNTER,
                                .target = block->taken.pc});
    if (falls_through(last))
        add_lone_edge(
            work, region,
            (RecEdge){.kind = REC_EDGE_FALLTHROUGH, .counter = nexts, .target = block->next.pc});
    if (is_followed(jit)) {
        work->untallied = cache_alloc(&jit->cache, sizeof(Untallied));
        *work->untallied = (Untallied){0, 0};
        work->plan.blocks[0].probes[X86_AT_BODY].retires = work->blocks[0]->insn_count;
    }
}

static void place_miss_counters(Jit *jit)
{
    Work *work = &jit->work;
    typeof(counters_new) *new =
        work->plan.heat == REC_NO_COUNTER ? counters_new : counters_new_watched;
    for (unsigned i = 0; i < work->func.block_count; i++) {
        RecEdgeKind kind = taken_kinds[ir_last_op(&work->func, &work->func.blocks[i])->code];
        if (kind >= REC_EDGE_INDIRECT_JUMP)
            work->translations[i].misses = work->plan.blocks[i].misses =
                new (jit, kind == REC_EDGE_RETURN ? REC_MISS_COUNTERS : 1);
    }
}

/* When only some code is traced, each way out of it is marked too, so that the time spent outside
 * is not charged to the last block. */
static void place_markers(Jit *jit, uint32_t first_id)
{
    bool (*traced)(uint64_t) = jit->recording.pt.only[0] ? jit->config.hooks.traced : NULL;
    for (unsigned i = 0; i < jit->work.func.block_count; i++) {
        const IrBlock *block = &jit->work.func.blocks[i];
        X86Probes *probes = jit->work.plan.blocks[i].probes;
        if (traced && !traced(block->pc))
            continue;
        probes[X86_AT_BODY].marker = first_id + i;
        if (traced && !(block->taken.pc && traced(block->taken.pc)))
            probes[X86_AT_TAKEN].marker = MARKER_OUTSIDE;
        if (traced)
            probes[X86_AT_MISSED].marker = MARKER_OUTSIDE;
        if (traced && block->next.pc && !traced(block->next.pc))
            probes[X86_AT_NEXT].marker = MARKER_OUTSIDE;
    }
}

static void report(X86Probes *probes, uint32_t id, RecEdgeKind kind, int untallied)
{
    probes->reports = id;
    probes->kind = kind;
    probes->untallied = (int16_t)untallied;
}

static int untallied_after(const Jit *jit, const IrEdge *edge)
{
    return edge->block == IR_OUTSIDE ? 0 : jit->work.untallied[edge->block].start;
}

/* Finds where the block runs on into other functions. Returns its last instruction's address. */
static uint64_t place_falls(Jit *jit, unsigned index)
{
    Work *work = &jit->work;
    const Block *block = work->blocks[index];
    bool (*same_function)(uint64_t, uint64_t) = jit->config.hooks.same_function;
    const uint8_t *sizes = insn_sizes(block);
    uint64_t last = block->pc + block->size - sizes[block->insn_count - 1];
    if (last == block->pc || same_function(block->pc, last))
        return last;
    X86Fall *falls = work->falls[index];
    uint8_t count = 0;
    uint64_t pc = block->pc;
    for (int done = 1; done < block->insn_count; pc += sizes[done++ - 1])
        if (!same_function(pc, pc + sizes[done - 1]))
            falls[count++] = (X86Fall){pc + sizes[done - 1],
                                       work->untallied[index].end - block->insn_count + done};
    const IrBlock *ir = &work->func.blocks[index];
    const IrOp *end = ir_last_op(&work->func, ir);
    X86Probes *probes = work->plan.blocks[index].probes;
    for (X86Place place = X86_AT_TAKEN; place < X86_PLACE_COUNT; place++) {
        probes[place].falls = falls;
        probes[place].fall_count = place != X86_AT_NEXT || falls_through(end) ? count : 0;
    }
    return last;
}

static void place_reports(Jit *jit, unsigned index, uint32_t id)
{
    const JitConfig *config = &jit->config;
    const IrBlock *block = &jit->work.func.blocks[index];
    const IrOp *last = ir_last_op(&jit->work.func, block);
    X86Probes *probes = jit->work.plan.blocks[index].probes;
    if (jit->recording.bbv)
        report(&probes[X86_AT_BODY], id, REC_EDGE_ENTRY,
               jit->work.untallied[index].end - jit->work.blocks[index]->insn_count);
    if (!jit->recording.calls)
        return;
    uint64_t pc = place_falls(jit, index);
    RecEdgeKind kind = taken_kinds[last->code];
    if (kind >= REC_EDGE_CALL || (kind && !config->hooks.same_function(pc, block->taken.pc)))
        report(&probes[X86_AT_TAKEN], id, kind, untallied_after(jit, &block->taken));
    if (is_guarded(block, last))
        report(&probes[X86_AT_MISSED], id, kind, 0);
    if (falls_through(last) && !config->hooks.same_function(pc, block->next.pc))
        report(&probes[X86_AT_NEXT], id, REC_EDGE_FALLTHROUGH, untallied_after(jit, &block->next));
}

void plan_probes(Jit *jit, RecRegion *region)
{
    if (!is_counted(jit->work.blocks[0]->mode)) {
        jit->work.untallied = NULL;
        if (jit->recording.exec)
            place_miss_counters(jit); /* the stubs count in every mode */
        return;
    }
    if (jit->recording.exec && jit->work.plan.heat != REC_NO_COUNTER)
        adopt_heat(jit, region);
    else if (jit->recording.exec)
        region->edge_count = place_counters(jit);
    if (jit->recording.exec)
        place_miss_counters(jit);
    if (jit->config.recorder && rec_markers(jit->config.recorder) != REC_MARKERS_NONE)
        place_markers(jit, region->first_id);
    if (is_followed(jit))
        for (unsigned i = 0; i < region->translation_count; i++)
            place_reports(jit, i, region->first_id + i);
}
