#include "record/calls/contexts.h"

#include "base/hash.h"

/* With its function, these tell a node from its siblings. */
enum { WAY_IN = REC_CALL_JUMPED | REC_CALL_REPLACES };

/* The root of a tree for which the log has no room. It also takes the counts that have none. */
static RecCallNode nowhere = {.function = REC_CALL_ROOT};

/* Handles are as in RecCallNode. */
static RecCallNode *node_at(const Contexts *tree, uint32_t handle)
{
    return rec_log_at(tree->log, (uint64_t)handle * REC_CALL_UNIT);
}

static uint32_t handle_of(const Contexts *tree, const RecCallNode *node)
{
    return ((uintptr_t)node - (uintptr_t)tree->log->header) / REC_CALL_UNIT;
}

/* Its handle, or 0 if the log is full. */
static uint32_t add_node(Contexts *tree, RecCallNode node)
{
    RecCallNode *added = rec_stream_reserve(tree->log, tree->stream, sizeof node);
    if (!added)
        return 0;
    *added = node;
    rec_stream_commit(tree->stream, sizeof node);
    return handle_of(tree, added);
}

void contexts_init(Contexts *tree, RecLog *log, RecStream *stream, uint32_t thread)
{
    *tree = (Contexts){log, stream, .adopted = g_hash_table_new(NULL, NULL),
                       .looping = g_hash_table_new(NULL, NULL)};
    uint32_t root = add_node(tree, (RecCallNode){.function = REC_CALL_ROOT | thread});
    tree->root = root ? node_at(tree, root) : &nowhere;
}

void contexts_clear(Contexts *tree)
{
    g_hash_table_unref(tree->adopted);
    g_hash_table_unref(tree->looping);
}

RecCallNode *contexts_parent(const Contexts *tree, const RecCallNode *node)
{
    return node->parent ? node_at(tree, node->parent) : NULL;
}

/* --- Calls --- */

/* The nearest node of the function on the path up from `node` that has none of these flags. */
static const RecCallNode *find_above(const Contexts *tree, const RecCallNode *node,
                                     uint64_t function, uint32_t flags)
{
    while (node && (node->function != function || node->flags & flags))
        node = contexts_parent(tree, node);
    return node;
}

/* A call folds into the nearest call of the same function on its path, if no function has joined
 * the path since that one. So the tree stays finite, and each node has one set of functions. */
static uint32_t add_child(Contexts *tree, const RecCallNode *parent, Callee callee)
{
    const RecCallNode *same = find_above(tree, parent, callee.function, 0);
    const RecCallNode *called = find_above(tree, same, callee.function, REC_CALL_JUMPED);
    RecCallNode node = {.function = callee.function,
                        .parent = handle_of(tree, parent),
                        .distinct = parent->distinct + !same,
                        .flags = callee.flags};
    if (!(callee.flags & WAY_IN) && called && called->distinct == node.distinct) {
        node.flags |= REC_CALL_FOLDED;
        node.child = handle_of(tree, called);
    }
    return add_node(tree, node);
}

static bool is_node_of(const RecCallNode *node, Callee callee)
{
    return node->function == callee.function && !((node->flags ^ callee.flags) & WAY_IN);
}

Arrival contexts_call(Contexts *tree, RecCallNode *from, Callee callee)
{
    uint32_t *link = &from->child;
    uint64_t turns = callee.function * HASH_FACTOR;
    for (; *link && !is_node_of(node_at(tree, *link), callee); turns <<= 1)
        link = &node_at(tree, *link)->siblings[turns >> 63];
    if (!*link && (from == &nowhere || !(*link = add_child(tree, from, callee))))
        return (Arrival){from, &nowhere.calls};
    RecCallNode *child = node_at(tree, *link);
    return (Arrival){child->flags & REC_CALL_FOLDED ? node_at(tree, child->child) : child,
                     &child->calls};
}

/* --- Jumps --- */

static RecCallNode *before_in_chain(const Contexts *tree, const RecCallNode *node)
{
    return node->flags & REC_CALL_JUMPED ? contexts_parent(tree, node) : NULL;
}

RecCallNode *contexts_find_in_chain(const Contexts *tree, RecCallNode *node, Callee callee)
{
    while (node && !context_holds(node, callee))
        node = before_in_chain(tree, node);
    return node;
}

static bool is_looping(const Contexts *tree, uint64_t function)
{
    return g_hash_table_contains(tree->looping, GSIZE_TO_POINTER(function));
}

/* If a jump to `function` goes round a loop, the first context of the chain that is in the loop. */
static RecCallNode *find_loop(Contexts *tree, RecCallNode *from, uint64_t function)
{
    bool known = is_looping(tree, function);
    RecCallNode *first = NULL;
    for (RecCallNode *node = from; node; node = before_in_chain(tree, node))
        if (known ? is_looping(tree, node->function) : node->function == function)
            first = node;
    for (RecCallNode *node = first ? from : NULL; node;
         node = node == first ? NULL : before_in_chain(tree, node))
        g_hash_table_add(tree->looping, GSIZE_TO_POINTER(node->function));
    return first;
}

/* The handlers of an interpreter jump to one another in endless orders. So functions that are in a
 * loop replace one another, and only one that was called stays on the stack. */
static Arrival replace(Contexts *tree, RecCallNode *from, RecCallNode *first, Callee callee)
{
    RecCallNode *below = first->flags & REC_CALL_JUMPED ? contexts_parent(tree, first) : first;
    g_assert(below); /* nothing jumps to a root */
    Arrival arrival = {below, NULL};
    if (below->function != callee.function)
        arrival = contexts_call(tree, below, callee);
    callee.flags |= REC_CALL_REPLACES | REC_CALL_FOLDED;
    if (below != from)
        arrival.calls = contexts_call(tree, from, callee).calls;
    return arrival;
}

Arrival contexts_jump(Contexts *tree, RecCallNode *from, Callee callee)
{
    if (from->flags & REC_CALL_STUB) {
        bool was_called = !(from->flags & REC_CALL_JUMPED);
        callee.flags |= from->flags & REC_CALL_BINDER ? REC_CALL_STUB : 0;
        from = contexts_parent(tree, from);
        g_assert(from); /* a root is no stub */
        if (was_called)
            return contexts_call(tree, from, callee);
        if (from->function == callee.function)
            return (Arrival){from, &nowhere.calls};
    }
    callee.flags |= REC_CALL_JUMPED;
    RecCallNode *first = find_loop(tree, from, callee.function);
    return first ? replace(tree, from, first, callee) : contexts_call(tree, from, callee);
}

/* --- Other threads' contexts --- */

RecCallNode *contexts_adopt(Contexts *tree, RecCallNode *node)
{
    RecCallNode *own = g_hash_table_lookup(tree->adopted, node);
    if (own)
        return own;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (; node->parent && !own; own = g_hash_table_lookup(tree->adopted, node)) {
        g_ptr_array_add(path, node);
        node = contexts_parent(tree, node);
    }
    own = own ? own : tree->root;
    for (unsigned i = path->len; i-- > 0;) {
        node = path->pdata[i];
        own = contexts_call(tree, own, (Callee){node->function, node->flags, 0}).node;
        g_hash_table_insert(tree->adopted, node, own);
    }
    return own;
}
