/* The store may have been damaged or edited, so every index is checked before it is kept. */
#include "store/profile/calls.h"

#include "base/bytes.h"
#include "base/sort.h"

static ByteReader column_bytes(sqlite3_stmt *row, int column)
{
    const void *bytes = sqlite3_column_blob(row, column);
    return bytes_reader(bytes, sqlite3_column_bytes(row, column));
}

static bool is_chosen(const Profile *profile, const bool *chosen, uint64_t id)
{
    const ProfileThread *thread = profile_thread(profile, id);
    return thread && (!chosen || chosen[thread - profile->threads]);
}

/* --- Merging the threads' trees --- */

typedef struct {
    const Profile *profile;
    const bool *chosen;
    const ProfilePart *part; /* in hand */
    GArray *nodes;           /* of CallNode */
    GArray *siblings;        /* by node, two links that make its parent's children a search tree */
    GArray *merged;          /* by stored node, its index in `nodes`, or CALL_NONE */
    GArray *folded;          /* of SortKey: an arc_key and a count of calls */
} Merger;

static CallNode *node_at(const Merger *merger, uint32_t index)
{
    return &g_array_index(merger->nodes, CallNode, index);
}

static uint64_t arc_key(uint32_t caller, uint32_t callee)
{
    return (uint64_t)caller << 32 | callee;
}

static void add_node(Merger *merger, uint32_t parent, uint32_t function)
{
    CallNode node = {function, parent, CALL_NONE, CALL_NONE, 0, 0, 0};
    g_array_append_val(merger->nodes, node);
    g_array_append_vals(merger->siblings, ((uint32_t[]){CALL_NONE, CALL_NONE}), 2);
}

static uint32_t child_of(Merger *merger, uint32_t parent, uint32_t function)
{
    uint32_t first = node_at(merger, parent)->first_child;
    uint32_t *link = &node_at(merger, parent)->first_child;
    for (uint32_t turns = function; *link != CALL_NONE; turns >>= 1) {
        if (node_at(merger, *link)->function == function)
            return *link;
        link = &g_array_index(merger->siblings, uint32_t, 2 * (size_t)*link + (turns & 1));
    }
    uint32_t child = *link = merger->nodes->len;
    add_node(merger, parent, function);
    if (first != CALL_NONE) {
        node_at(merger, child)->next_sibling = node_at(merger, first)->next_sibling;
        node_at(merger, first)->next_sibling = child;
    }
    return child;
}

/* Reads one stored node, as schema.h describes it, and returns the node that it joins. A function
 * of which nothing ran, as after a call to a bad address, is left out of its stacks. */
static uint32_t merge_node(Merger *merger, ByteReader *bytes)
{
    uint64_t distance = bytes_leb128(bytes);
    uint64_t what = bytes_leb128(bytes);
    if (!distance)
        return is_chosen(merger->profile, merger->chosen, merger->part->threads_before + what)
                   ? 0
                   : CALL_NONE;
    uint64_t calls = bytes_leb128(bytes);
    uint64_t retired = bytes_leb128(bytes);
    uint64_t function = what >> 1;
    bytes->failed |= distance > merger->merged->len || function > merger->part->function_count;
    if (bytes->failed)
        return CALL_NONE;
    uint32_t parent = g_array_index(merger->merged, uint32_t, merger->merged->len - distance);
    if (parent == CALL_NONE || !function)
        return parent;
    function = profile_part_function(merger->part, function - 1);
    if (what & 1) {
        SortKey arc = {arc_key(node_at(merger, parent)->function, function), calls};
        g_array_append_val(merger->folded, arc);
        return CALL_NONE;
    }
    uint32_t child = child_of(merger, parent, function);
    node_at(merger, child)->calls += calls;
    node_at(merger, child)->retired += retired;
    return child;
}

static void merge_rows(Merger *merger, Store *store)
{
    int run = merger->part->run;
    g_autoptr(sqlite3_stmt) row =
        store_query(store, "SELECT nodes FROM call_rows WHERE run = %d ORDER BY part", run);
    g_array_set_size(merger->merged, 0);
    while (store_step(store, row)) {
        ByteReader bytes = column_bytes(row, 0);
        while (bytes.left && !bytes.failed) {
            uint32_t node = merge_node(merger, &bytes);
            g_array_append_val(merger->merged, node);
        }
        if (bytes.failed)
            store_fail(store, "the call stacks of run %d are damaged", run);
    }
}

/* --- Totals --- */

static void total_nodes(CallTree *tree)
{
    for (size_t i = tree->node_count; i-- > 0;) {
        CallNode *node = &tree->nodes[i];
        node->inclusive += node->retired;
        if (i)
            tree->nodes[node->parent].inclusive += node->inclusive;
    }
}

/* By node, whether no node above it has the same function. */
static bool *find_outermost(const CallTree *tree, size_t function_count)
{
    const CallNode *nodes = tree->nodes;
    bool *outermost = g_new0(bool, tree->node_count);
    g_autofree uint32_t *on_path = g_new0(uint32_t, function_count);
    for (uint32_t at = nodes[0].first_child; at != CALL_NONE;) {
        outermost[at] = !on_path[nodes[at].function]++;
        uint32_t next = nodes[at].first_child;
        for (; next == CALL_NONE && at; at = nodes[at].parent) {
            on_path[nodes[at].function]--;
            next = nodes[at].next_sibling;
        }
        at = next;
    }
    return outermost;
}

/* The last of `arcs` if it has this key, or else a new one. */
static CallArc *arc_for(GArray *arcs, uint64_t key)
{
    const CallArc *last = arcs->len ? &g_array_index(arcs, CallArc, arcs->len - 1) : NULL;
    if (!last || arc_key(last->caller, last->callee) != key)
        g_array_append_vals(arcs, &(CallArc){.caller = key >> 32, .callee = (uint32_t)key}, 1);
    return &g_array_index(arcs, CallArc, arcs->len - 1);
}

static void total_arcs(CallTree *tree, size_t function_count, const GArray *folded_calls)
{
    const SortKey *folded = (const SortKey *)folded_calls->data;
    size_t count = tree->node_count - 1 + folded_calls->len;
    g_autofree bool *outermost = find_outermost(tree, function_count);
    g_autofree SortKey *order = g_new(SortKey, count);
    for (size_t i = 1; i <= count; i++) {
        const CallNode *node = i < tree->node_count ? &tree->nodes[i] : NULL;
        order[i - 1] = (SortKey){node ? arc_key(tree->nodes[node->parent].function, node->function)
                                      : folded[i - tree->node_count].key,
                                 i};
    }
    sort_keys(order, count);

    GArray *arcs = g_array_new(false, false, sizeof(CallArc));
    for (const SortKey *each = order; each < order + count; each++) {
        CallArc *arc = arc_for(arcs, each->key);
        if (each->index >= tree->node_count) {
            arc->calls += folded[each->index - tree->node_count].index;
            continue;
        }
        const CallNode *node = &tree->nodes[each->index];
        arc->calls += node->calls;
        arc->inclusive += outermost[each->index] ? node->inclusive : 0;
    }
    tree->arc_count = arcs->len;
    tree->arcs = (CallArc *)g_array_free(arcs, false);
}

static void total_functions(CallTree *tree, size_t function_count)
{
    tree->functions = g_new0(CallTotal, function_count);
    for (size_t i = 1; i < tree->node_count; i++)
        tree->functions[tree->nodes[i].function].retired += tree->nodes[i].retired;
    for (const CallArc *arc = tree->arcs; arc < tree->arcs + tree->arc_count; arc++) {
        tree->functions[arc->callee].calls += arc->calls;
        tree->functions[arc->callee].inclusive += arc->inclusive;
    }
}

CallTree *call_tree_load(Store *store, const Profile *profile, const bool *chosen, GError **error)
{
    g_autoptr(GArray) siblings = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) merged = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) folded = g_array_new(false, false, sizeof(SortKey));
    GArray *nodes = g_array_new(false, false, sizeof(CallNode));
    Merger merger = {profile, chosen, profile->parts, nodes, siblings, merged, folded};
    add_node(&merger, CALL_NONE, CALL_NONE);
    for (; merger.part < profile->parts + profile->part_count; merger.part++)
        merge_rows(&merger, store);

    g_autoptr(CallTree) tree = g_new0(CallTree, 1);
    tree->node_count = nodes->len;
    tree->nodes = (CallNode *)g_array_free(nodes, false);
    if (!store_ok(store, error))
        return NULL;
    total_nodes(tree);
    total_arcs(tree, profile->function_count, folded);
    total_functions(tree, profile->function_count);
    return g_steal_pointer(&tree);
}

void call_tree_free(CallTree *tree)
{
    g_free(tree->nodes);
    g_free(tree->arcs);
    g_free(tree->functions);
    g_free(tree);
}

/* --- Intervals --- */

static bool read_blocks(const Profile *profile, ByteReader bytes, GArray *blocks)
{
    g_array_set_size(blocks, 0);
    for (uint64_t block = 0; bytes.left;) {
        block += bytes_leb128(&bytes);
        if (block >= profile->block_count)
            return false;
        g_array_append_vals(blocks, &(IntervalBlock){block, bytes_leb128(&bytes)}, 1);
    }
    return !bytes.failed;
}

bool intervals_visit(Store *store, const Profile *profile, const bool *chosen,
                     IntervalVisitor *visit, void *context, GError **error)
{
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(IntervalBlock));
    g_autoptr(sqlite3_stmt) row = store_query(
        store,
        "SELECT thread, number, counts FROM interval_rows WHERE run = %d ORDER BY thread, number",
        profile->run);
    while (store_step(store, row)) {
        uint32_t thread = sqlite3_column_int64(row, 0);
        if (!is_chosen(profile, chosen, thread))
            continue;
        if (read_blocks(profile, column_bytes(row, 2), blocks))
            visit(&(Interval){thread, sqlite3_column_int64(row, 1),
                              (const IntervalBlock *)blocks->data, blocks->len},
                  context);
        else
            store_fail(store, "the block vectors of run %d are damaged", profile->run);
    }
    return store_ok(store, error);
}
