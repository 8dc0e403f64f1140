#include "store/trace/call_tree.h"

#include "pt/packets/marker.h"
#include "store/trace/callers.h"

enum { MOST_NODES_OF_A_RECURSION = 3 };

typedef struct {
    const Profile *profile;
    const TimedCall *call;
    uint64_t tick_ns;
    CallTree tree;
    Callers callers;
    bool inside;     /* the call's time has come */
    GPtrArray *path; /* the root, a node for each caller and one for the last block; or less */
    uint64_t now;
    uint32_t leaf;        /* the marker of what the emulator is doing, or 0 */
    uint32_t system_call; /* the latest MARKER_CALL */
    struct {
        uint64_t start, cpu_ns; /* whole */
        uint64_t ns;            /* within the call */
    } stay;                     /* in that leaf */
} Builder;

/* --- Nodes --- */

static void node_free(void *data)
{
    CallNode *node = data;
    g_ptr_array_unref(node->children);
    g_free(node);
}

static CallNode *node_new(CallNode *parent, const ProfileFunction *function, uint32_t marker)
{
    CallNode *node = g_new(CallNode, 1);
    *node =
        (CallNode){parent, function, marker, .children = g_ptr_array_new_with_free_func(node_free)};
    return node;
}

static CallNode *child_of(CallNode *parent, const ProfileFunction *function, uint32_t marker)
{
    for (unsigned i = 0; i < parent->children->len; i++) {
        CallNode *child = parent->children->pdata[i];
        if (child->function == function && child->marker == marker)
            return child;
    }
    CallNode *child = node_new(parent, function, marker);
    g_ptr_array_add(parent->children, child);
    return child;
}

static int longest_first(const void *left, const void *right)
{
    const CallNode *a = *(CallNode *const *)left;
    const CallNode *b = *(CallNode *const *)right;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static void add_up(CallNode *node)
{
    node->ns = node->own_ns;
    for (unsigned i = 0; i < node->children->len; i++) {
        CallNode *child = node->children->pdata[i];
        add_up(child);
        node->ns += child->ns;
        node->asleep_ns += child->asleep_ns;
    }
    g_ptr_array_sort(node->children, longest_first);
}

/* --- Following the thread --- */

/* An older trace does not say which. */
static bool is_system_call(uint32_t marker)
{
    return marker_is_call(marker) || marker == MARKER_SYSTEM_CALL;
}

/* Nothing within the call may join a node that is outside it. */
static CallNode *callee_of(const Builder *self, CallNode *caller, const ProfileFunction *function)
{
    CallNode *innermost = NULL;
    unsigned found = 0;
    for (CallNode *node = caller;; node = node->parent) {
        if (node->function == function && !found++)
            innermost = node;
        if (node == self->tree.call || !node->parent)
            break;
    }
    return found >= MOST_NODES_OF_A_RECURSION ? innermost : child_of(caller, function, 0);
}

static CallNode *function_node(Builder *self)
{
    const Callers *callers = &self->callers;
    GPtrArray *path = self->path;
    unsigned depth = callers_depth(callers);
    while (path->len < depth + 2) {
        unsigned level = path->len - 1;
        const ProfileBlock *block =
            level < depth ? g_array_index(callers->stack, Caller, level).block : callers->last;
        const ProfileFunction *function = block ? profile_function_of(self->profile, block) : NULL;
        bool is_root = !level && function && function == self->tree.root->function;
        g_ptr_array_add(path,
                        is_root ? self->tree.root : callee_of(self, path->pdata[level], function));
    }
    return path->pdata[depth + 1];
}

static CallNode *current_node(Builder *self)
{
    return self->leaf ? child_of(function_node(self), NULL, self->leaf) : function_node(self);
}

static void advance(Builder *self, uint64_t time)
{
    uint64_t from = MAX(self->now, self->call->start), to = MIN(time, self->call->end);
    if (self->now && from < to) {
        current_node(self)->own_ns += to - from;
        self->stay.ns += to - from;
    }
    self->now = MAX(self->now, time);
}

static void change_leaf(Builder *self, uint32_t leaf)
{
    uint64_t whole = self->now - self->stay.start;
    if (is_system_call(self->leaf) && self->stay.ns && whole > self->stay.cpu_ns + self->tick_ns)
        current_node(self)->asleep_ns +=
            (uint64_t)((double)self->stay.ns * (double)(whole - self->stay.cpu_ns) / (double)whole);
    self->leaf = leaf;
    self->stay = (typeof(self->stay)){.start = self->now};
    if (leaf && self->inside)
        current_node(self)->calls++;
}

/* Dispatch surrounds every other phase, and would only crowd the tree. */
static void follow_other(Builder *self, uint32_t payload)
{
    if (marker_is_call(payload))
        self->system_call = payload;
    else if (payload == MARKER_SYSTEM_CALL)
        change_leaf(self, self->system_call ?: payload);
    else if (marker_kind(payload) == MARKER_PHASE)
        change_leaf(self, payload == MARKER_DISPATCH ? 0 : payload);
}

static void follow(Builder *self, const uint8_t *exits, const PtEvent *event)
{
    bool is_marker = event->kind == PT_EVENT_WRITE && event->write.size == 4;
    if (event->kind == PT_EVENT_TICK) {
        self->stay.cpu_ns += event->ticks.ns;
        self->tree.cpu_ns += self->inside ? event->ticks.ns : 0;
    } else if (is_marker && event->write.payload > MARKER_FATAL) {
        follow_other(self, (uint32_t)event->write.payload);
    } else if (is_marker || event->kind == PT_EVENT_GAP) {
        change_leaf(self, 0);
        unsigned before = callers_depth(&self->callers);
        CallersChange change = callers_take(&self->callers, self->profile, exits, event);
        unsigned depth = callers_depth(&self->callers);
        g_ptr_array_set_size(
            self->path,
            (int)(change == CALLERS_LOST ? 1 : MIN(self->path->len, MIN(before, depth) + 1)));
        if (change == CALLERS_CALLED && self->inside)
            function_node(self)->calls++;
    }
}

CallTree call_tree_build(const Profile *profile, const uint8_t *exits, StoreTrace *trace,
                         unsigned thread, const TimedCall *call, uint64_t tick_ns)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    Builder self = {profile, call, tick_ns, {.root = node_new(NULL, NULL, 0)}, .path = path};
    g_ptr_array_add(path, self.tree.root);
    g_auto(ThreadReader) reader;
    thread_reader_open(&reader, trace, thread, 0, UINT64_MAX);
    bool is_caller = thread == call->thread;
    if (is_caller && call->lacks_start) {
        self.tree.call = self.tree.root;
        self.tree.call->function = call->function;
    }
    PtEvent event;
    for (uint64_t number = 0; pt_reader_next(reader.events, &event); number++) {
        advance(&self, event.time);
        bool is_after = is_caller ? number >= call->last : event.time > call->end;
        if (is_after && !is_system_call(self.leaf))
            break;
        self.inside = !is_after && (is_caller ? number >= call->first : event.time >= call->start);
        follow(&self, exits, &event);
        if (is_caller && number == call->first && !call->lacks_start)
            self.tree.call = function_node(&self);
    }
    /* A thread whose trace ends in a wait was there until its process ended. */
    if (is_system_call(self.leaf))
        advance(&self, store_trace_process_end(trace, thread));
    change_leaf(&self, 0);
    callers_clear(&self.callers);
    add_up(self.tree.root);
    return self.tree;
}

void call_tree_clear(CallTree *tree)
{
    g_clear_pointer(&tree->root, node_free);
}
