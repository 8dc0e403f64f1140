/* tbstats vars --callers: the calls that led to a value. */
#include "tools/commands/vars/vars.h"

enum { MOST_SHOWN = 100 };

/* One name for each frame, of which inlining makes several. */
static void add_frames(const Vars *vars, GPtrArray *names, const Caller *caller)
{
    const ProfileBlock *block = caller->block;
    const ProfileFunction *function = profile_function_of(vars->profile, block);
    uint64_t address = block->address + block->guest_bytes - 1;
    if (g_str_has_suffix(function->name, "@plt"))
        return;
    SourcePlace frames[SOURCES_MAX_FRAMES];
    unsigned count = sources_frames(vars->sources, function->module, address, frames);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(names, g_strdup_printf("%s at %s:%d", frames[i].inlined ?: function->name,
                                               basename(frames[i].path), frames[i].line));
    if (!count)
        g_ptr_array_add(names, g_strdup(function->name));
}

GStrv vars_callers(const Vars *vars, const ValueRecord *record)
{
    GPtrArray *names = g_ptr_array_new();
    for (unsigned depth = record->callers ? record->callers->len : 0; depth-- > 0;) {
        const Caller *caller = &g_array_index(record->callers, Caller, depth);
        if (names->len >= MOST_SHOWN) {
            g_ptr_array_add(names, g_strdup("..."));
            break;
        }
        if (caller->kind == CALLER_INTERRUPTED)
            g_ptr_array_add(names, g_strdup("<signal handler called>"));
        if (caller->block)
            add_frames(vars, names, caller);
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}
