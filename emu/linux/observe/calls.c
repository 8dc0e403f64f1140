#include "emu/linux/observe/calls.h"

#include "debug/demangle.h"
#include "emu/linux/observe/module.h"

/* What the linker and Go's runtime mean by a name. Go adds ".abi0" to some, and calls distant
 * functions through NAME-trampN, as GNU ld does through __NAME_veneer. */
static uint32_t flags_of(const char *name)
{
    static const struct {
        const char *name;
        uint32_t flags;
    } known[] = {
        {".plt", REC_CALL_STUB | REC_CALL_BINDER}, {".iplt", REC_CALL_STUB},
        {"runtime.gogo", REC_CALL_GO_RESUMES},     {"runtime.mcall", REC_CALL_GO_LEAVES},
        {"runtime.morestack", REC_CALL_GO_LEAVES}, {"runtime.morestack_noctxt", REC_CALL_GO_LEAVES},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        size_t length = strlen(known[i].name);
        if (!strncmp(name, known[i].name, length) &&
            (!name[length] || g_str_equal(name + length, ".abi0")))
            return known[i].flags;
    }
    bool is_veneer = g_str_has_prefix(name, "__") && g_str_has_suffix(name, "_veneer");
    return is_veneer || g_str_has_suffix(name, "@plt") || strstr(name, "-tramp") ? REC_CALL_STUB
                                                                                 : 0;
}

/* All but the flags. */
static RecTarget find_function(uint64_t pc, const char **name)
{
    RecTarget target = {0};
    const Symbols *symbols = module_symbols_at(pc, &target.origin);
    const Symbol *function = symbols ? symbols_find(symbols, target.origin.address) : NULL;
    if (function) {
        target.function = function->address;
        target.bounded = true;
        *name = symbols->names + function->name;
    }
    return target;
}

RecTarget calls_locate(uint64_t pc)
{
    const char *name = "";
    RecTarget target = find_function(pc, &name);
    target.flags = flags_of(name);
    return target;
}

bool calls_starts_function(uint64_t pc, const char *glob)
{
    const char *name = "";
    RecTarget target = find_function(pc, &name);
    if (!target.bounded || target.function != target.origin.address)
        return false;
    if (!glob || *name)
        return !glob || demangle_matches(glob, name);
    CodePlace place; /* it makes up a name, as the reports do */
    module_locate(pc, &place);
    return demangle_matches(glob, place.function);
}

bool calls_same_function(uint64_t a, uint64_t b)
{
    const char *name;
    RecTarget one = find_function(a, &name), other = find_function(b, &name);
    return one.origin.module == other.origin.module && one.bounded == other.bounded &&
           one.function == other.function;
}
