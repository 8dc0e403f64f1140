/* A region is a graph with two nodes for each translation, one before it and one after. The arcs
 * are the translations and the edges. At each node, what comes in and does not stop there goes out,
 * so a node with one unknown arc gives that arc's count. */
#include "record/read/flow.h"

#include "record/read/counters.h"

#include <string.h>

typedef struct {
    int64_t surplus;       /* known arcs in, less known arcs out and stops */
    uint32_t unknown;      /* how many of its arcs have no count yet */
    uint32_t unknown_arcs; /* the exclusive or of their numbers: the arc itself, when one is left */
} Node;

typedef struct {
    uint32_t from, to;
} Arc;

/* A region that the thread in hand has run. */
typedef struct {
    size_t region;
    /* The heads of lists through RecFlow.nonzero and RecFlow.stops, counting from 1. */
    uint32_t last_count, last_stop;
} Visit;

typedef struct {
    uint64_t count;
    uint32_t counter; /* its number for the thread; once it is in a Visit, for the region */
    uint32_t previous;
} Count;

typedef struct {
    const RecEvent *event;
    uint32_t previous;
} Stop;

struct RecFlow {
    const Recording *recording;
    SortKey *owners; /* regions, by their space and lowest counter */
    size_t owner_count;
    /* For the thread in hand: */
    GArray *list;    /* from recording_counters */
    GArray *nonzero; /* of Count, ascending */
    GArray *loans;   /* of RecLoan, the latest first: those of one of its spaces */
    unsigned loans_passed;
    bool whole;
    GArray *visits, *stops;
    uint32_t *visit_of; /* by region, counting from 1 */
    /* For the region in hand; the last node is the outside: */
    uint64_t *counters;
    size_t counter_count;
    Node *nodes;
    Arc *arcs;
    uint64_t *counts;
};

static const RecRegionEntry *region_at(const RecFlow *flow, size_t place)
{
    return recording_item(flow->recording, REC_ENTRY_REGION, place);
}

/* Arcs are numbered with the translations first. */
static uint32_t arc_counter(const RecRegionEntry *region, uint32_t arc)
{
    uint32_t count = region->translation_count;
    return arc < count ? region->translations[arc].counter
                       : recording_edges(region)[arc - count].counter;
}

static uint32_t arc_count(const RecRegionEntry *region)
{
    return region->translation_count + region->edge_count;
}

/* The process that made the address space in which `process` runs, or NULL. */
static const RecProcessEntry *space_of(const RecFlow *flow, uint32_t process)
{
    const RecProcessEntry *entry = recording_find(flow->recording, REC_ENTRY_PROCESS, process);
    return entry ? recording_find(flow->recording, REC_ENTRY_PROCESS, entry->space) : NULL;
}

static uint64_t owner_key(uint32_t space, uint32_t counter)
{
    return (uint64_t)space << 32 | counter;
}

/* The counter after the last of any tally. */
static size_t end_of_tallies(const Recording *recording)
{
    size_t end = 0;
    for (size_t place = 0; place < recording_count(recording, REC_ENTRY_TALLIES); place++) {
        const RecTalliesEntry *entry = recording_item(recording, REC_ENTRY_TALLIES, place);
        for (const RecTally *tally = entry->tallies; tally < entry->tallies + entry->count; tally++)
            if (tally->counter != REC_NO_COUNTER)
                end = MAX(end, tally->counter + rec_tally_counters(tally));
    }
    return end;
}

static void make_room_for_model(RecFlow *flow)
{
    for (size_t place = 0; place < recording_count(flow->recording, REC_ENTRY_MODEL); place++) {
        const RecModelEntry *model = recording_item(flow->recording, REC_ENTRY_MODEL, place);
        for (uint32_t i = 0; i < model->site_count; i++)
            flow->counter_count = MAX(flow->counter_count, model->sites[i].counter + 2);
    }
}

RecFlow *rec_flow_new(const Recording *recording)
{
    size_t regions = recording_count(recording, REC_ENTRY_REGION);
    RecFlow *flow = g_new0(RecFlow, 1);
    flow->recording = recording;
    flow->owners = g_new(SortKey, regions);
    flow->counter_count = end_of_tallies(recording);

    size_t most_arcs = 0;
    const RecProcessEntry *space = NULL;
    for (size_t place = 0; place < regions; place++) {
        const RecRegionEntry *region = region_at(flow, place);
        uint32_t lowest = REC_NO_COUNTER;
        for (uint32_t arc = 0; arc < arc_count(region); arc++) {
            uint32_t counter = arc_counter(region, arc);
            lowest = MIN(lowest, counter);
            if (counter != REC_NO_COUNTER)
                flow->counter_count = MAX(flow->counter_count, counter + 1);
        }
        for (uint32_t i = 0; i < region->translation_count; i++)
            flow->counter_count =
                MAX(flow->counter_count, region->translations[i].misses + REC_MISS_COUNTERS);
        most_arcs = MAX(most_arcs, arc_count(region));
        if (!space || space->id != region->process)
            space = space_of(flow, region->process);
        if (space && lowest != REC_NO_COUNTER)
            flow->owners[flow->owner_count++] = (SortKey){owner_key(space->id, lowest), place};
    }
    sort_keys(flow->owners, flow->owner_count);
    make_room_for_model(flow);

    flow->counters = g_new0(uint64_t, flow->counter_count);
    flow->nonzero = g_array_sized_new(false, false, sizeof(Count), flow->counter_count);
    flow->loans = g_array_new(false, false, sizeof(RecLoan));
    flow->visits = g_array_sized_new(false, false, sizeof(Visit), regions);
    flow->list = counts_new();
    flow->stops = g_array_new(false, false, sizeof(Stop));
    flow->visit_of = g_new0(uint32_t, regions);
    flow->nodes = g_new(Node, 2 * most_arcs + 1);
    flow->arcs = g_new(Arc, most_arcs);
    flow->counts = g_new(uint64_t, most_arcs);
    return flow;
}

void rec_flow_free(RecFlow *flow)
{
    g_free(flow->owners);
    g_free(flow->counters);
    g_array_unref(flow->nonzero);
    g_array_unref(flow->loans);
    g_array_unref(flow->visits);
    g_array_unref(flow->list);
    g_array_unref(flow->stops);
    g_free(flow->visit_of);
    g_free(flow->nodes);
    g_free(flow->arcs);
    g_free(flow->counts);
    g_free(flow);
}

/* --- What a thread ran --- */

static void load_counter(RecFlow *flow, uint64_t counter, uint64_t count)
{
    if (count && counter < REC_MAX_COUNTERS)
        g_array_append_vals(flow->nonzero, &(Count){.count = count, .counter = counter}, 1);
}

static void load_counters(RecFlow *flow, const RecThreadEntry *thread)
{
    flow->whole = recording_counters(flow->recording, thread, flow->list);
    const SortKey *counts = (const SortKey *)flow->list->data;
    for (unsigned i = 0; i < flow->list->len; i++)
        load_counter(flow, counts[i].key, counts[i].index);
}

static Visit *visit_region(RecFlow *flow, size_t region)
{
    if (!flow->visit_of[region]) {
        g_array_append_vals(flow->visits, &(Visit){.region = region}, 1);
        flow->visit_of[region] = flow->visits->len;
    }
    return &g_array_index(flow->visits, Visit, flow->visit_of[region] - 1);
}

static void load_loans(RecFlow *flow, const RecProcessEntry *space)
{
    flow->whole &= recording_loans(flow->recording, space, flow->loans);
    flow->loans_passed = 0;
}

/* The owner_key of a space's counter, as its region has it. Later calls must be for lower ones. */
static uint64_t trace_loan(RecFlow *flow, const RecProcessEntry *space, uint32_t counter)
{
    const RecLoan *loans = (const RecLoan *)flow->loans->data;
    while (flow->loans_passed < flow->loans->len && loans[flow->loans_passed].first > counter)
        flow->loans_passed++;
    const RecLoan *loan = flow->loans_passed < flow->loans->len ? &loans[flow->loans_passed] : NULL;
    if (loan && counter - loan->first < loan->count)
        return owner_key(loan->lender, loan->lenders_first + (counter - loan->first));
    return owner_key(space->id, counter);
}

/* How many owners start at or below `key`. It is mostly as for the key before, or one fewer. */
static size_t count_owners(const RecFlow *flow, uint64_t key, size_t before)
{
    for (size_t after = before; after && after + 1 >= before; after--)
        if (flow->owners[after - 1].key <= key &&
            (after == flow->owner_count || key < flow->owners[after].key))
            return after;
    return sort_count_below(flow->owners, flow->owner_count, key + 1);
}

/* Goes down the counters, and so up through the spaces that they were inherited from. */
static void visit_counted(RecFlow *flow, const RecProcessEntry *space)
{
    const RecProcessEntry *loaded = NULL;
    size_t after = 0;
    for (unsigned i = flow->nonzero->len; i-- > 0;) {
        Count *count = &g_array_index(flow->nonzero, Count, i);
        while (space && count->counter < space->inherited_counters)
            space = recording_find(flow->recording, REC_ENTRY_PROCESS, space->forked_from);
        if (!space)
            return;
        if (space != loaded)
            load_loans(flow, loaded = space);
        uint64_t key = trace_loan(flow, space, count->counter);
        count->counter = (uint32_t)key;
        after = count_owners(flow, key, after);
        if (!after || flow->owners[after - 1].key >> 32 != key >> 32 ||
            count->counter >= flow->counter_count)
            continue;
        Visit *visit = visit_region(flow, flow->owners[after - 1].index);
        count->previous = visit->last_count;
        visit->last_count = i + 1;
    }
}

static void visit_stopped(RecFlow *flow, uint32_t thread)
{
    RecRange range = recording_range(flow->recording, REC_LIST_STOPS, thread);
    for (size_t place = range.first; place < range.end; place++) {
        const RecEvent *event = recording_item(flow->recording, REC_LIST_STOPS, place);
        size_t region;
        if (!recording_find_region(flow->recording, event->translation, &region))
            continue;
        Visit *visit = visit_region(flow, region);
        Stop stop = {event, visit->last_stop};
        g_array_append_val(flow->stops, stop);
        visit->last_stop = flow->stops->len;
    }
}

/* --- Solving one region --- */

static Arc arc_ends(const RecRegionEntry *region, uint32_t arc)
{
    uint32_t count = region->translation_count;
    if (arc < count)
        return (Arc){2 * arc, 2 * arc + 1};
    const RecEdgePart *edge = &recording_edges(region)[arc - count];
    return (Arc){edge->from == REC_OUTSIDE ? 2 * count : 2U * edge->from + 1,
                 edge->to == REC_OUTSIDE ? 2 * count : 2U * edge->to};
}

static void add_surplus(Node *node, uint64_t count)
{
    node->surplus = (int64_t)((uint64_t)node->surplus + count);
}

static void set_count(RecFlow *flow, uint32_t arc, uint64_t count)
{
    flow->counts[arc] = count <= INT64_MAX ? count : 0;
    add_surplus(&flow->nodes[flow->arcs[arc].from], -count);
    add_surplus(&flow->nodes[flow->arcs[arc].to], count);
}

/* Adds the arc to the unknowns of both its ends, or with -1 takes it away. */
static void change_unknown(RecFlow *flow, uint32_t arc, int change)
{
    const uint32_t ends[] = {flow->arcs[arc].from, flow->arcs[arc].to};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        flow->nodes[ends[i]].unknown += change;
        flow->nodes[ends[i]].unknown_arcs ^= arc;
    }
}

static void build_graph(RecFlow *flow, const RecRegionEntry *region, uint32_t last_stop)
{
    memset(flow->nodes, 0, (2 * region->translation_count + 1) * sizeof(Node));
    for (uint32_t arc = 0; arc < arc_count(region); arc++) {
        uint32_t counter = arc_counter(region, arc);
        flow->arcs[arc] = arc_ends(region, arc);
        uint64_t count = counter == REC_NO_COUNTER ? 0 : flow->counters[counter];
        set_count(flow, arc, region->heated && !arc ? rec_heat_entries(count) : count);
        if (counter == REC_NO_COUNTER)
            change_unknown(flow, arc, 1);
    }
    while (last_stop) {
        const Stop *stop = &g_array_index(flow->stops, Stop, last_stop - 1);
        uint32_t node = 2 * (stop->event->translation - region->first_id) +
                        (stop->event->position != REC_BEFORE_ENTRY);
        add_surplus(&flow->nodes[node], -stop->event->count);
        last_stop = stop->previous;
    }
}

/* Solving an arc can leave its other end with one unknown, and so on along a chain. */
static void solve_graph(RecFlow *flow, uint32_t outside)
{
    for (uint32_t start = 0; start < outside; start++) {
        for (uint32_t at = start; at != outside && flow->nodes[at].unknown == 1;) {
            uint32_t arc = flow->nodes[at].unknown_arcs;
            uint64_t surplus = flow->nodes[at].surplus;
            bool leaves = flow->arcs[arc].from == at;
            set_count(flow, arc, leaves ? surplus : -surplus);
            change_unknown(flow, arc, -1);
            at = leaves ? flow->arcs[arc].to : flow->arcs[arc].from;
        }
    }
}

/* Most regions are a first translation that never stopped. The edge with no counter has the rest.
 */
static void solve_lone(RecFlow *flow, const RecRegionEntry *region)
{
    uint64_t *counts = flow->counts, *rest = NULL, left = 0;
    for (uint32_t arc = 0; arc < arc_count(region); arc++) {
        uint32_t counter = arc_counter(region, arc);
        uint64_t count = counter == REC_NO_COUNTER ? 0 : flow->counters[counter];
        counts[arc] = !arc ? rec_heat_entries(count) : count <= INT64_MAX ? count : 0;
        left += arc ? -counts[arc] : counts[arc];
        rest = counter == REC_NO_COUNTER ? &counts[arc] : rest;
    }
    if (rest && left <= INT64_MAX)
        *rest = left;
}

static void solve_region(RecFlow *flow, const RecRegionEntry *region, uint32_t last_stop)
{
    if (region->heated && !last_stop) {
        solve_lone(flow, region);
        return;
    }
    build_graph(flow, region, last_stop);
    solve_graph(flow, 2 * region->translation_count);
}

/* Asks for the entry of a visit that is some way before this one. */
static void prefetch_before(const RecFlow *flow, unsigned visit)
{
    enum { DISTANCE = 8, LINE = 64, USUAL_ENTRY = 3 * LINE };
    const Visit *later = &g_array_index(flow->visits, Visit, visit - MIN(visit, DISTANCE));
    for (size_t offset = 0; offset < USUAL_ENTRY; offset += LINE)
        __builtin_prefetch((const uint8_t *)region_at(flow, later->region) + offset);
}

/* Puts the region's counts in RecFlow.counters, or takes them out again. */
static void show_counts(RecFlow *flow, const Visit *visit, bool shown)
{
    for (uint32_t next = visit->last_count; next;) {
        const Count *count = &g_array_index(flow->nonzero, Count, next - 1);
        flow->counters[count->counter] = shown ? count->count : 0;
        next = count->previous;
    }
}

bool rec_flow_solve(RecFlow *flow, const RecThreadEntry *thread, RecFlowVisitor *visit,
                    void *context)
{
    load_counters(flow, thread);
    visit_counted(flow, space_of(flow, thread->process));
    visit_stopped(flow, thread->id);

    for (unsigned i = flow->visits->len; i-- > 0;) {
        const Visit *each = &g_array_index(flow->visits, Visit, i);
        const RecRegionEntry *region = region_at(flow, each->region);
        prefetch_before(flow, i);
        show_counts(flow, each, true);
        solve_region(flow, region, each->last_stop);
        visit(each->region, flow->counts, flow->counts + region->translation_count, flow->counters,
              context);
        show_counts(flow, each, false);
        flow->visit_of[each->region] = 0;
    }

    g_array_set_size(flow->nonzero, 0);
    g_array_set_size(flow->visits, 0);
    g_array_set_size(flow->stops, 0);
    return flow->whole;
}
