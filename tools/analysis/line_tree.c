#include "tools/analysis/line_tree.h"

typedef struct {
    Sources *sources;
    uint32_t module;
    LineTree *root;
} Growing;

static LineTree *new_node(SourcePlace place)
{
    LineTree *node = g_new0(LineTree, 1);
    node->place = place;
    node->inner = g_ptr_array_new_with_free_func((GDestroyNotify)line_tree_free);
    return node;
}

void line_tree_free(LineTree *tree)
{
    g_ptr_array_unref(tree->inner);
    g_free(tree);
}

/* The node for `place` within `outer`, which is added if it is new. */
static LineTree *inner_node(LineTree *outer, SourcePlace place)
{
    unsigned low = 0;
    for (unsigned high = outer->inner->len; low < high;) {
        unsigned middle = low + (high - low) / 2;
        LineTree *node = outer->inner->pdata[middle];
        int order = sources_compare(&node->place, &place);
        if (!order)
            return node;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    LineTree *node = new_node(place);
    g_ptr_array_insert(outer->inner, (int)low, node);
    return node;
}

static void add_insn(const ProfileInsn *insn, void *context)
{
    const Growing *growing = context;
    SourcePlace frames[SOURCES_MAX_FRAMES] = {0};
    unsigned count = sources_frames(growing->sources, growing->module, insn->address, frames);
    LineTree *node = growing->root;
    for (unsigned i = MAX(count, 1); i-- > 0;) {
        node = inner_node(node, frames[i]);
        node->executions = MAX(node->executions, insn->executions);
        node->retired += insn->executions;
        node->samples += insn->samples;
        misses_add(&node->misses, &insn->misses);
    }
}

LineTree *line_tree_new(Sources *sources, const Profile *profile, const ProfileFunction *function)
{
    Growing growing = {sources, function->module, new_node((SourcePlace){0})};
    profile_visit_insns(profile, function, add_insn, &growing);
    return growing.root;
}
