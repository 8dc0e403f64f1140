#include "tools/analysis/ranking.h"

static GArray *new_rows(size_t room)
{
    return g_array_sized_new(false, true, sizeof(Ranked), room);
}

static double hot_bytes(const ProfileTranslation *translation)
{
    return translation->metrics.host_bytes - translation->metrics.cold_bytes;
}

GArray *rank_blocks(const Scope *scope)
{
    const Profile *profile = scope->profile;
    GArray *rows = new_rows(profile->block_count);
    for (size_t i = 0; i < profile->block_count; i++) {
        const ProfileBlock *block = &profile->blocks[i];
        Ranked row = {
            .block = block,
            .function = profile_function_of(profile, block),
            .module = profile_module_of(profile, block)->name,
            .executions = block->executions,
            .retired = block->retired,
            .samples = block->samples,
            .misses = profile_block_misses(profile, block),
            .translations = block->translations,
            .hot_bytes = hot_bytes(&profile->translations[block->best]),
            .insns = block->guest_insns,
        };
        if (scope_has_block(scope, block))
            g_array_append_val(rows, row);
    }
    return rows;
}

/* Without counts, every translation weighs the same. */
static void add_translations(const Scope *scope, Ranked *by_function)
{
    const Profile *profile = scope->profile;
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *translation = &profile->translations[i];
        const ProfileBlock *block = &profile->blocks[translation->block];
        if (!scope_has_block(scope, block))
            continue;
        Ranked *row = &by_function[block->function];
        double weight = profile->config.exec ? (double)translation->executions : 1;
        row->blocks += block->best == i;
        row->translations++;
        row->hot_bytes += weight * hot_bytes(translation);
        row->insns += weight * block->guest_insns;
    }
}

GArray *rank_functions(const Scope *scope)
{
    const Profile *profile = scope->profile;
    g_autofree Ranked *all = g_new0(Ranked, profile->function_count);
    add_translations(scope, all);
    GArray *rows = new_rows(profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++) {
        Ranked *row = &all[i];
        row->function = &profile->functions[i];
        row->module = profile->modules[row->function->module].name;
        row->retired = row->function->retired;
        row->samples = row->function->samples;
        row->misses = row->function->misses;
        if (scope->functions[i] && (!scope->narrowed || row->retired || row->blocks))
            g_array_append_vals(rows, row, 1);
    }
    return rows;
}

static Ranked *add_row(GArray *rows)
{
    return &g_array_index(g_array_set_size(rows, rows->len + 1), Ranked, rows->len - 1);
}

GArray *rank_modules(const Scope *scope)
{
    g_autoptr(GArray) functions = rank_functions(scope);
    GArray *rows = new_rows(scope->profile->module_count);
    Ranked *row = NULL;
    for (unsigned i = 0; i < functions->len; i++) {
        const Ranked *function = &g_array_index(functions, Ranked, i);
        if (!row || row->module != function->module)
            row = add_row(rows);
        row->module = function->module;
        row->retired += function->retired;
        row->samples += function->samples;
        misses_add(&row->misses, &function->misses);
        row->blocks += function->blocks;
        row->translations += function->translations;
        row->hot_bytes += function->hot_bytes;
        row->insns += function->insns;
    }
    return rows;
}

/* By module and line, and then the one that retired most first. */
static int compare_lines(const void *left, const void *right, void *profile)
{
    const LineTotal *a = left;
    const LineTotal *b = right;
    const ProfileFunction *functions = ((const Profile *)profile)->functions;
    int order = (int)functions[a->function].module - (int)functions[b->function].module;
    order = order ? order
                  : sources_compare(&(SourcePlace){.path = a->path, .line = a->line},
                                    &(SourcePlace){.path = b->path, .line = b->line});
    return order ? order : (a->retired < b->retired) - (a->retired > b->retired);
}

/* Chosen functions are read one by one, which leaves the other modules' files unopened. */
static GArray *total_lines(const Scope *scope, Sources *sources)
{
    const Profile *profile = scope->profile;
    if (!scope_options.module && !scope_options.function)
        return sources_line_totals(sources, NULL);
    GArray *totals = g_array_new(false, false, sizeof(LineTotal));
    for (size_t i = 0; i < profile->function_count; i++) {
        g_autoptr(GArray) more =
            scope->functions[i] ? sources_line_totals(sources, &profile->functions[i]) : NULL;
        if (more)
            g_array_append_vals(totals, more->data, more->len);
    }
    return totals;
}

GArray *rank_lines(const Scope *scope, Sources *sources)
{
    const Profile *profile = scope->profile;
    g_autoptr(GArray) totals = total_lines(scope, sources);
    g_array_sort_with_data(totals, compare_lines, scope->profile);
    GArray *rows = new_rows(0);
    Ranked *row = NULL;
    for (unsigned i = 0; i < totals->len; i++) {
        const LineTotal *total = &g_array_index(totals, LineTotal, i);
        const ProfileFunction *function = &profile->functions[total->function];
        const char *module = profile->modules[function->module].name;
        if (!total->retired && !total->samples && !misses_any(&total->misses))
            continue;
        if (!row || !total->path || row->path != total->path || row->line != total->line ||
            row->module != module) {
            row = add_row(rows);
            *row = (Ranked){
                .function = function, .module = module, .path = total->path, .line = total->line};
        }
        row->executions += total->executions;
        row->retired += total->retired;
        row->samples += total->samples;
        misses_add(&row->misses, &total->misses);
    }
    return rows;
}

const char *rank_kind_of(const Decoder *decoder, InsnKind kind, const ProfileInsn *insn)
{
    if (kind == KIND_CLASS)
        return insn_class_name(decoder->class(insn));
    return kind == KIND_OPCODE ? decoder->opcode(insn) : decoder->extension(insn);
}

typedef struct {
    const Decoder *decoder;
    InsnKind kind;
    GArray *rows;
    GHashTable *numbers; /* of rows, from 1, by name */
} Kinds;

static void add_to_kind(const ProfileInsn *insn, void *context)
{
    const Kinds *kinds = context;
    const char *name = rank_kind_of(kinds->decoder, kinds->kind, insn);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(kinds->numbers, name));
    if (!number) {
        add_row(kinds->rows)->kind = name;
        number = kinds->rows->len;
        g_hash_table_insert(kinds->numbers, (char *)name, GUINT_TO_POINTER(number));
    }
    Ranked *row = &g_array_index(kinds->rows, Ranked, number - 1);
    row->retired += insn->executions;
    row->samples += insn->samples;
    misses_add(&row->misses, &insn->misses);
}

GArray *rank_kinds(const Scope *scope, const Decoder *decoder, InsnKind kind)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    Kinds kinds = {decoder, kind, new_rows(0), numbers};
    scope_visit_insns(scope, add_to_kind, &kinds);
    return kinds.rows;
}
