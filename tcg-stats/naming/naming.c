#include "naming/analysis.h"

Namer *namer_open(const Abi *abi, const char *path, const char *build_id, const char *sysroot,
                  GError **error)
{
    DwarfFile *file = dwarf_file_open(path, build_id, sysroot, error);
    if (!file)
        return NULL;
    Symbols *symbols = symbols_read(file->module->own_fd, path, sysroot, error);
    if (!symbols) {
        dwarf_file_free(file);
        return NULL;
    }
    elf_file_drop_descriptor(file->module);
    elf_file_drop_descriptor(file->separate);
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){.abi = abi,
                     .file = file,
                     .variables = variables_new(file),
                     .symbols = symbols,
                     .image = image_new(file, abi),
                     .ir = g_new(IrFunc, 1),
                     .sites = g_hash_table_new(NULL, NULL),
                     .analysed = g_hash_table_new(NULL, NULL),
                     .signatures = g_hash_table_new(NULL, NULL)};
    if (file->dwarf && !variables_any(namer->variables))
        dwarf_file_lacks(file, "its debug information has lines but no variables");
    return namer;
}

void namer_free(Namer *namer)
{
    if (!namer)
        return;
    g_hash_table_unref(namer->signatures);
    g_hash_table_unref(namer->analysed);
    g_hash_table_unref(namer->sites);
    g_free(namer->ir);
    image_free(namer->image);
    symbols_free(namer->symbols);
    variables_free(namer->variables);
    dwarf_file_free(namer->file);
    g_free(namer);
}

const char *namer_warning(const Namer *namer)
{
    return dwarf_file_warning(namer->file);
}

const char *namer_symbol(const Namer *namer, uint64_t address, uint64_t *offset)
{
    const DataSymbol *data = extents_find(namer->image->data, address);
    const Symbol *function = symbols_find(namer->symbols, address);
    *offset = address - (data ? data->extent.start : function ? function->address : 0);
    if (data)
        return data->variable.name;
    return function && function->name ? namer->symbols->names + function->name : NULL;
}

static void clear_insn(void *data)
{
    Insn *insn = data;
    g_free(insn->state);
    g_clear_pointer(&insn->pointers, g_ptr_array_unref);
    g_clear_pointer(&insn->cases, g_ptr_array_unref);
}

static void begin_analysis(Analysis *analysis)
{
    analysis->insns = g_array_new(false, false, sizeof(Insn));
    g_array_set_clear_func(analysis->insns, clear_insn);
    analysis->ops = g_array_new(false, false, sizeof(IrOp));
    analysis->in_memory = g_ptr_array_new();
    analysis->origins = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    analysis->walked = g_ptr_array_new();
    analysis->cast = g_ptr_array_new();
    analysis->tables = g_hash_table_new(NULL, NULL);
    analysis->stored = g_hash_table_new(NULL, NULL);
    analysis->allowance = ALLOWANCE;
}

static void end_analysis(Analysis *analysis)
{
    g_array_unref(analysis->insns);
    g_array_unref(analysis->ops);
    g_ptr_array_unref(analysis->in_memory);
    g_hash_table_unref(analysis->origins);
    g_ptr_array_unref(analysis->walked);
    g_ptr_array_unref(analysis->cast);
    g_hash_table_unref(analysis->tables);
    g_hash_table_unref(analysis->stored);
}

/* Damaged DWARF may claim far more code for a function than its symbol does. */
static bool read_function(Analysis *analysis)
{
    GArray *code = analysis->function->code;
    variables_read_locals(analysis->namer->variables, analysis->function);
    for (unsigned i = 0; i < code->len; i++) {
        Extent extent = g_array_index(code, Extent, i);
        const Symbol *symbol = symbols_find(analysis->namer->symbols, extent.start);
        if (symbol)
            extent.end = MIN(extent.end, symbol->address + symbol->size);
        if (!body_read(analysis, extent))
            return false;
    }
    return true;
}

/* Analyses the function that holds `address`, unless that has been done. Returns what to say of an
 * access that then has no site. */
static Loss analyse(Namer *namer, uint64_t address)
{
    Function *function = variables_function(namer->variables, address);
    const Symbol *symbol = symbols_find(namer->symbols, address);
    if (!function && !symbol)
        return LOST_NO_FUNCTION;
    const void *key = function ? (const void *)function : symbol;
    void *known;
    if (g_hash_table_lookup_extended(namer->analysed, key, NULL, &known))
        return GPOINTER_TO_UINT(known);

    SymbolScratch scratch;
    Analysis analysis = {.namer = namer, .function = function};
    analysis.entry = function ? function->entry : symbol->address;
    analysis.name = dwarf_file_printf(namer->file, "%s",
                                      function ? function->name
                                               : symbols_name(namer->symbols, symbol, &scratch));
    begin_analysis(&analysis);
    bool fits = function
                    ? read_function(&analysis)
                    : body_read(&analysis, (Extent){analysis.entry, analysis.entry + symbol->size});
    if (fits)
        body_link(&analysis);
    Loss loss = fits && flow_run(&analysis) ? LOST_NO_FUNCTION : LOST_TOO_LARGE;
    end_analysis(&analysis);
    g_hash_table_insert(namer->analysed, (void *)key, GUINT_TO_POINTER(loss));
    return loss;
}

/* Makes the sites of an instruction that no analysis has covered. */
static void describe_alone(Namer *namer, uint64_t address, Loss loss)
{
    enum { LONGEST_INSN = 16 };
    Analysis analysis = {.namer = namer};
    begin_analysis(&analysis);
    body_read(&analysis, (Extent){address, address + LONGEST_INSN});
    analysis.insn = body_find(&analysis, address);
    for (unsigned i = 0; analysis.insn && i < analysis.insn->op_count; i++) {
        analysis.access = &body_ops(&analysis, analysis.insn)[i];
        if (!ir_memory(analysis.access))
            continue;
        describe_site(&analysis, &(Found){.class = ACCESS_UNKNOWN, .loss = loss});
        analysis.ordinal++;
    }
    end_analysis(&analysis);
}

const Access *namer_access(Namer *namer, uint64_t address)
{
    void *key = (void *)address;
    if (!g_hash_table_contains(namer->sites, key)) {
        Loss loss = analyse(namer, address);
        if (!g_hash_table_contains(namer->sites, key))
            describe_alone(namer, address, loss);
    }
    const Site *site = g_hash_table_lookup(namer->sites, key);
    return site ? &site->access : NULL;
}
