/* The perf map or jitdump file of a guest's own JIT. */
#include "debug/jit_names.h"
#include "tests/fuzz/fuzz.h"

void fuzz_start(void)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "r");
    if (!file)
        return 0;
    g_autoptr(JitNames) names = jit_names_new();
    jit_names_read_map(names, file);
    rewind(file);
    jit_names_read_dump(names, file);
    fclose(file);
    Symbols symbols = jit_names_symbols(names);
    for (size_t i = 0; i < symbols.count; i++) {
        const Symbol *function = &symbols.functions[i];
        g_assert_cmpstr(symbols.names + function->name, !=, "");
        g_assert_true(symbols_find(&symbols, function->address) == function);
        g_assert_true(symbols_find(&symbols, function->address + function->size - 1) == function);
    }
    return 0;
}
