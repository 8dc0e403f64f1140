/* Folded stacks: a line for each stack, of its functions from the outermost and its instructions.
 *
 * Every line repeats its callers' names, which for a large C++ program makes gigabytes. So to keep
 * within a size, the calls that retired least are *merged*: one line stands for all those that a
 * stack made, and all below them. Every stack that is written still has its exact inclusive cost.
 */
#include "base/text.h"
#include "store/profile/calls.h"
#include "tools/commands/export/export.h"

#include <inttypes.h>

#define MERGED "[small calls]"

/* What the chosen stacks retired. */
typedef struct {
    uint64_t retired, inclusive;
    uint64_t merged; /* in the children that are */
    uint64_t length; /* of its stack's text, with a ';' after each name */
} Cost;

typedef struct {
    const Export *export;
    const CallTree *tree;
    GPtrArray *names; /* by function, as they are written */
    Cost *costs;      /* by node */
    uint64_t least;   /* the inclusive cost of a node that is not merged */
} Folder;

static GPtrArray *escape_names(const Profile *profile)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < profile->function_count; i++) {
        GString *name = g_string_new(NULL);
        g_autofree char *plain = text_plain(profile->functions[i].name);
        g_string_replace(g_string_append(name, plain), ";", "\\x3b", 0);
        g_ptr_array_add(names, g_string_free(name, false));
    }
    return names;
}

static void weigh_nodes(const Folder *folder)
{
    const CallNode *nodes = folder->tree->nodes;
    g_autofree bool *chosen = g_new0(bool, folder->tree->node_count);
    Cost *costs = folder->costs;
    for (size_t i = 1; i < folder->tree->node_count; i++) {
        const CallNode *node = &nodes[i];
        chosen[i] = chosen[node->parent] || folder->export->scope->functions[node->function];
        costs[i].retired = costs[i].inclusive = chosen[i] ? node->retired : 0;
        costs[i].length =
            costs[node->parent].length + strlen(folder->names->pdata[node->function]) + 1;
    }
    for (size_t i = folder->tree->node_count; i-- > 1;)
        costs[nodes[i].parent].inclusive += costs[i].inclusive;
}

static bool is_written(const Folder *folder, size_t node)
{
    return !node || folder->costs[node].inclusive >= folder->least;
}

static uint64_t count_length(uint64_t count)
{
    uint64_t length = strlen("0\n");
    for (; count >= 10; count /= 10)
        length++;
    return length;
}

/* Merges by `least`, and returns the size of the file. */
static uint64_t merge_nodes(const Folder *folder)
{
    const CallNode *nodes = folder->tree->nodes;
    uint64_t size = 0;
    for (size_t i = 0; i < folder->tree->node_count; i++) {
        Cost *cost = &folder->costs[i];
        cost->merged = 0;
        if (!is_written(folder, i))
            continue;
        for (uint32_t at = nodes[i].first_child; at != CALL_NONE; at = nodes[at].next_sibling)
            cost->merged += is_written(folder, at) ? 0 : folder->costs[at].inclusive;
        size += cost->retired ? cost->length + count_length(cost->retired) : 0;
        size += cost->merged ? cost->length + strlen(MERGED " ") + count_length(cost->merged) : 0;
    }
    return size;
}

static void fit_size(Folder *folder, uint64_t most_bytes)
{
    folder->least = 1;
    while (merge_nodes(folder) > most_bytes && folder->least <= folder->costs[0].inclusive &&
           folder->least <= UINT64_MAX / 2)
        folder->least *= 2;
    if (folder->least > 1)
        command_warn("to keep the file small, calls that retired fewer than %s instructions in a "
                     "stack are merged as " MERGED "; --max-size 0 writes every stack",
                     text_count(folder->least).text);
}

static void write_line(const Folder *folder, uint32_t node, const char *last, uint64_t count)
{
    const CallNode *nodes = folder->tree->nodes;
    uint64_t length = folder->costs[node].length;
    g_autofree char *stack = g_malloc(length + 1);
    for (; node; node = nodes[node].parent) {
        char *place = stack + folder->costs[nodes[node].parent].length;
        const char *name = folder->names->pdata[nodes[node].function];
        *(char *)mempcpy(place, name, strlen(name)) = ';';
    }
    fwrite(stack, 1, last ? length : length - 1, folder->export->out);
    fprintf(folder->export->out, "%s %" PRIu64 "\n", last ?: "", count);
}

bool export_folded(const Export *export, GError **error)
{
    g_autoptr(CallTree) tree =
        call_tree_load(export->call->store, export->profile, export->scope->threads, error);
    if (!tree)
        return false;
    g_autoptr(GPtrArray) names = escape_names(export->profile);
    g_autofree Cost *costs = g_new0(Cost, tree->node_count);
    Folder folder = {export, tree, names, costs, 0};
    weigh_nodes(&folder);
    fit_size(&folder, export->max_size ?: UINT64_MAX);
    for (uint32_t node = 0; node < tree->node_count && !ferror(export->out); node++) {
        if (costs[node].retired && is_written(&folder, node))
            write_line(&folder, node, NULL, costs[node].retired);
        if (costs[node].merged)
            write_line(&folder, node, MERGED, costs[node].merged);
    }
    return true;
}
