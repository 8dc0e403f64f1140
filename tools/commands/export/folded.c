/* Folded stacks: a line for each stack, of its functions from the outermost and its instructions.
 */
#include "base/text.h"
#include "store/profile/calls.h"
#include "tools/commands/export/export.h"

#include <inttypes.h>

/* Fills `stack` from the innermost function. Returns whether any is in the scope. */
static bool list_stack(const Export *export, const CallTree *tree, uint32_t node, GPtrArray *stack)
{
    bool chosen = false;
    g_ptr_array_set_size(stack, 0);
    for (; tree->nodes[node].function != CALL_NONE; node = tree->nodes[node].parent) {
        uint32_t function = tree->nodes[node].function;
        g_ptr_array_add(stack, (char *)export->profile->functions[function].name);
        chosen |= export->scope->functions[function];
    }
    return chosen;
}

bool export_folded(const Export *export, GError **error)
{
    const Invocation *call = export->call;
    g_autoptr(CallTree) tree =
        call_tree_load(call->store, export->profile, export->scope->threads, error);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    for (uint32_t node = 0; tree && node < tree->node_count && !ferror(export->out); node++) {
        if (!tree->nodes[node].retired || !list_stack(export, tree, node, stack))
            continue;
        for (unsigned depth = stack->len; depth-- > 0;) {
            text_put_plain(export->out, stack->pdata[depth], ";");
            fputc(depth ? ';' : ' ', export->out);
        }
        fprintf(export->out, "%" PRIu64 "\n", tree->nodes[node].retired);
    }
    return tree != NULL;
}
