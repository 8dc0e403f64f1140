#include "emu/linux/observe/calls.h"

#include "emu/linux/observe/module.h"

RecTarget calls_locate(uint64_t pc)
{
    RecTarget target = {0};
    const Symbols *symbols = module_symbols_at(pc, &target.origin);
    const Symbol *function = symbols ? symbols_find(symbols, target.origin.address) : NULL;
    if (function) {
        const char *name = symbols->names + function->name;
        target.function = function->address;
        target.bounded = true;
        if (g_str_has_suffix(name, "@plt"))
            target.stub = REC_STUB;
        else if (g_str_equal(name, ".plt"))
            target.stub = REC_BINDER_STUB;
    }
    return target;
}

bool calls_same_function(uint64_t a, uint64_t b)
{
    RecTarget one = calls_locate(a), other = calls_locate(b);
    return one.origin.module == other.origin.module && one.bounded == other.bounded &&
           one.function == other.function;
}
