/* An ELF file's symbol tables, PLT and .eh_frame. */
#include "debug/symbols.h"
#include "tests/fuzz/fuzz.h"

void fuzz_start(void)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    fuzz_write("program", data, size);
    g_autoptr(Symbols) symbols = symbols_open("program", NULL, &error);
    fuzz_verdict(symbols, &error);
    for (size_t i = 0; symbols && i < symbols->count; i++) {
        const Symbol *function = &symbols->functions[i];
        SymbolScratch scratch;
        g_assert_cmpstr(symbols_name(symbols, function, &scratch), !=, "");
        g_assert_true(symbols_find(symbols, function->address) == function);
        g_assert_true(symbols_find(symbols, function->address + function->size - 1) == function);
    }
    return 0;
}
