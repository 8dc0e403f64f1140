/* What we make of DWARF through libdw: lines, inlined calls, variables and types. */
#include "debug/line_map.h"
#include "debug/type_part.h"
#include "debug/variables.h"
#include "tests/fuzz/fuzz.h"

#include <sanitizer/lsan_interface.h>

#define NAME "program"

enum { START = 0x10000, END = 0x12000, STEP = 0x20 }; /* the seeds' code and data */

void fuzz_start(void)
{
    __lsan_disable(); /* libdw leaks on some of its ways out */
}

static void use_type(const Type *type)
{
    static const uint8_t bytes[64];
    g_autoptr(GString) text = g_string_new(NULL);
    if (type->kind == TYPE_POINTER)
        type = type_pointee(type);
    type_print(text, type, bytes, sizeof bytes);
    Part part;
    for (unsigned offset = 0; offset < 32; offset += 8)
        type_find_part(type, (Probe){.offset = offset, .stride = 4 * offset, .size = 8}, &part);
}

static void use_variables(Variables *variables, uint64_t address)
{
    uint64_t start;
    const Variable *global = variables_global_before(variables, address, &start);
    if (global)
        use_type(global->type);
    Function *function = variables_function(variables, address);
    if (!function || function->locations)
        return;
    variables_read_locals(variables, function);
    for (unsigned i = 0; i < function->locations->len; i++)
        use_type(g_array_index(function->locations, Location, i).variable->type);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_write(NAME, data, size);
    g_autoptr(ElfFile) elf = elf_file_open(NAME, NULL);
    if (!elf)
        return -1;
    g_autofree char *identity = elf_file_identity(elf);
    LineMap *lines = line_map_open(NAME, identity, NULL, NULL);
    DwarfFile *file = dwarf_file_open(NAME, identity, NULL, NULL);
    Variables *variables = variables_new(file);
    for (uint64_t address = START; address < END;
         address += address < START + 0x400 ? STEP : 0x400) {
        LineFrame frames[4];
        unsigned count = line_map_frames(lines, address, frames, G_N_ELEMENTS(frames));
        g_assert_cmpuint(count, <=, G_N_ELEMENTS(frames));
        use_variables(variables, address);
    }
    variables_free(variables);
    dwarf_file_free(file);
    line_map_free(lines);
    return 0;
}
