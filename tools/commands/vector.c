/* tbstats vector: the use of vector instructions, by function, loop, block or opcode. */
#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/loops.h"
#include "tools/analysis/source_cells.h"
#include "tools/analysis/vector_use.h"
#include "tools/commands/tables.h"

typedef enum { BY_FUNCTION, BY_LOOP, BY_BLOCK, BY_OPCODE } Grouping;

static const char *const groupings[] = {"function", "loop", "block", "opcode", NULL};

/* The columns that can be sort keys, after `retired` and in their order. */
/* clang-format off */
#define COUNTS(X)                                              \
    X(vector_insns, use->vector_insns)                         \
    X(vsets,        use->vsets)                                \
    X(scalar,       use->retired - MIN(use->retired, use->vector_insns + use->vsets)) \
    X(elements,     use->elements)                             \
    X(capacity,     use->capacity)                             \
    X(idle,         use->capacity - MIN(use->capacity, use->elements)) \
    X(accesses,     use->accesses)                             \
    X(masked,       use->masked)                               \
    X(strided,      use->strided)                              \
    X(indexed,      use->indexed)

#define X(name, value) #name,
static const char *const keys[] = {"retired", COUNTS(X)};
#undef X
/* clang-format on */

static uint64_t count_of(const VectorUse *use, size_t key)
{
#define X(name, value) value,
    const uint64_t counts[] = {use->retired, COUNTS(X)};
#undef X
    return counts[key];
}

static char *by_option, *sort_option, *rows_option;

typedef struct {
    uint32_t index; /* of its block, or else of its function */
    Loop loop;
    const char *opcode;
    VectorUse use;
} Row;

typedef struct {
    Grouping by;
    size_t key;
    uint64_t limit;
    Format format;
    const Scope *scope;
    const Decoder *decoder;
    const Vectors *vectors;
    Sources *sources;
    GArray *rows;
    GHashTable *numbers; /* from what a row is of to its index plus one */
    GPtrArray *loops;    /* by function, once they are found */
    VectorUse total;
} Report;

/* --- Grouping --- */

static VectorUse *row_for(const Report *report, const void *subject, Row fresh)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(report->numbers, subject));
    if (!number) {
        number = g_array_append_val(report->rows, fresh)->len;
        g_hash_table_insert(report->numbers, (void *)subject, GUINT_TO_POINTER(number));
    }
    return &g_array_index(report->rows, Row, number - 1).use;
}

static VectorUse *row_for_loop(const Report *report, const ProfileInsn *insn)
{
    const Profile *profile = report->scope->profile;
    void **loops = &report->loops->pdata[insn->function];
    if (!*loops)
        *loops = loops_find(profile, &profile->functions[insn->function], report->decoder);
    int index = loops_innermost(*loops, insn->address);
    const Loop *loop = index < 0 ? NULL : &g_array_index((GArray *)*loops, Loop, index);
    return loop ? row_for(report, loop, (Row){.index = insn->function, .loop = *loop}) : NULL;
}

/* NULL if the instruction is in none. */
static VectorUse *row_of(const Report *report, uint32_t block, const ProfileInsn *insn)
{
    const Profile *profile = report->scope->profile;
    if (report->by == BY_FUNCTION)
        return row_for(report, &profile->functions[insn->function], (Row){.index = insn->function});
    if (report->by == BY_BLOCK)
        return row_for(report, &profile->blocks[block], (Row){.index = block});
    if (report->by == BY_LOOP)
        return row_for_loop(report, insn);
    if (!insn_class_is_vector(report->decoder->class(insn)))
        return NULL;
    const char *opcode = g_intern_string(report->decoder->opcode(insn));
    return row_for(report, opcode, (Row){.opcode = opcode});
}

static void add_block(Report *report, uint32_t index)
{
    const ProfileBlock *block = &report->scope->profile->blocks[index];
    ProfileInsn insns[IR_MAX_INSNS];
    profile_block_insns(report->scope->profile, block, insns);
    for (const ProfileInsn *insn = insns; insn < insns + block->guest_insns; insn++) {
        uint32_t function = report->by == BY_BLOCK ? block->function : insn->function;
        if (!insn->executions || !report->scope->functions[function])
            continue;
        vector_use_add(&report->total, report->vectors, block, insn);
        VectorUse *use = row_of(report, index, insn);
        if (use)
            vector_use_add(use, report->vectors, block, insn);
    }
}

/* --- The table --- */

static Table *new_table(const Report *report)
{
    static const char *const places[] = {"module addr function", "module addr function file line",
                                         "block module addr function", "opcode"};
    Table *table = table_new(TABLE_ROWS, "vector", NULL, places[report->by]);
    g_auto(GStrv) figures =
        g_strsplit("retired coverage vector_share vset_share " VECTOR_USE_COLUMNS, " ", -1);
    for (char **name = figures; *name; name++)
        table_column(table, *name);
    for (size_t key = 1; key < G_N_ELEMENTS(keys); key++)
        table_column(table, keys[key]);
    table_hide(table, "file sew lmul vector_insns vsets scalar elements capacity idle accesses");
    if (report->by == BY_OPCODE)
        table_hide(table, "vector_share vset_share strided indexed");
    scope_hide_sole_module(report->scope, table);
    table_optional(table, "addr retired module indexed strided masked vset_share mean_vl line");
    table_keep(table, report->key ? keys[report->key] : "coverage");
    return table;
}

/* A vectoriser often gives a loop's first instructions no line. */
static void add_line(const Report *report, Table *table, uint32_t module, Loop loop)
{
    enum { FURTHEST = 256 };
    for (uint64_t at = loop.first; at <= MIN(loop.last, loop.first + FURTHEST); at++) {
        SourcePlace source;
        if (sources_find(report->sources, module, at, &source)) {
            source_line_cells(table, source.path, source.line, report->format);
            return;
        }
    }
    table_blanks(table, "file line");
}

static void add_place(const Report *report, Table *table, const Row *row)
{
    const Profile *profile = report->scope->profile;
    if (report->by == BY_OPCODE) {
        table_text(table, row->opcode);
        return;
    }
    if (report->by == BY_BLOCK) {
        locate_block_cells(table, profile, row->index, report->format);
        return;
    }
    const ProfileFunction *function = &profile->functions[row->index];
    uint64_t address = report->by == BY_LOOP ? row->loop.first : function->address;
    g_autofree char *place = locate_describe(function, address);
    table_text(table, profile->modules[function->module].name);
    table_address(table, address);
    table_text(table, report->format == FORMAT_TABLE ? place : function->name);
    if (report->by == BY_LOOP)
        add_line(report, table, function->module, row->loop);
}

static void add_figures(const Report *report, Table *table, const VectorUse *use)
{
    table_count(table, use->retired);
    table_percent(table, (double)use->retired, (double)report->scope->run_retired);
    table_percent(table, (double)use->vector_insns, (double)use->retired);
    table_percent(table, (double)use->vsets, (double)use->retired);
    vector_use_cells(table, use);
    for (size_t key = 1; key < G_N_ELEMENTS(keys); key++)
        table_count(table, count_of(use, key));
}

static void add_notes(const Report *report, Table *table, size_t shown)
{
    const VectorUse *total = &report->total;
    table_note(table, "%s of %s in %s, by %s", text_count(shown).text,
               text_amount(report->rows->len, groupings[report->by]).text,
               profile_name(report->scope->profile).text, keys[report->key]);
    if (!total->capacity)
        table_note(table, "none of this code ran a vector instruction");
    else
        table_note(table, "in all: %.2f%% vector instructions, %.2f%% full, and %.2f%% vsets",
                   100.0 * (double)total->vector_insns / (double)total->retired,
                   100.0 * (double)total->elements / (double)total->capacity,
                   100.0 * (double)total->vsets / (double)total->retired);
}

static Table *list_rows(const Report *report)
{
    const GArray *rows = report->rows;
    g_autofree SortKey *order = g_new(SortKey, rows->len);
    for (size_t i = 0; i < rows->len; i++)
        order[i] = (SortKey){~count_of(&g_array_index(rows, Row, i).use, report->key), i};
    sort_keys(order, rows->len);
    Table *table = new_table(report);
    size_t shown = MIN(rows->len, report->limit);
    for (size_t i = 0; i < shown; i++) {
        const Row *row = &g_array_index(rows, Row, order[i].index);
        add_place(report, table, row);
        add_figures(report, table, &row->use);
    }
    if (report->format == FORMAT_TABLE)
        add_notes(report, table, shown);
    return table;
}

static void free_loops(void *loops)
{
    if (loops)
        g_array_unref(loops);
}

static Table *make_table(Report report, const Invocation *call, GError **error)
{
    const Profile *profile = report.scope->profile;
    g_autoptr(Vectors) vectors = vectors_load(call, report.scope, error);
    if (!vectors)
        return NULL;
    g_autoptr(Sources) sources = sources_new(profile, call->run->sysroot);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) loops = g_ptr_array_new_with_free_func(free_loops);
    g_ptr_array_set_size(loops, (int)profile->function_count);
    report.decoder = decoder_find(call->run, NULL);
    report.vectors = vectors;
    report.sources = sources;
    report.rows = rows;
    report.numbers = numbers;
    report.loops = loops;
    for (uint32_t i = 0; i < profile->block_count; i++)
        add_block(&report, i);
    return list_rows(&report);
}

Table *vector_table(const Invocation *call, const Scope *scope, const char *by, uint64_t rows,
                    GError **error)
{
    int grouping = command_choose("grouping", by, groupings, error);
    Report report = {.by = grouping, .limit = rows, .format = FORMAT_TABLE, .scope = scope};
    return grouping < 0 ? NULL : make_table(report, call, error);
}

/* --- The command --- */

static bool parse_options(Report *report, GError **error)
{
    int by = by_option ? command_choose("grouping", by_option, groupings, error) : BY_FUNCTION;
    if (by < 0)
        return false;
    int key = sort_option
                  ? command_sort_key(groupings[by], sort_option, keys, G_N_ELEMENTS(keys), error)
                  : 0;
    report->by = by;
    report->key = key;
    return key >= 0 && command_row_limit(rows_option, &report->limit, error);
}

static bool run_vector(Invocation *call, GError **error)
{
    Report report = {.format = call->format};
    g_autoptr(Scope) scope = parse_options(&report, error) ? scope_load(call, error) : NULL;
    if (!scope)
        return false;
    if (!scope->profile->config.exec)
        return command_lacks(call, "execution counts", "-d tb-stats", error);
    report.scope = scope;
    g_autoptr(Table) table = make_table(report, call, error);
    if (table)
        table_print(table, call->format);
    return table != NULL;
}

const Command vector_command = {
    .name = "vector",
    .summary = "show which code uses vector instructions, and how full they run",
    .help = "vector_share and vset_share are of the row's own instructions. shape is the\n"
            "commonest SEW and LMUL, with a + if there were others. fill is vl's share of\n"
            "VLMAX. masked, strided and indexed count vector loads and stores. A loop's\n"
            "figures leave out the loops inside it, and the functions that it calls.\n\n"
            "A sort key is the name of any count's column in --format csv. scalar counts\n"
            "the other instructions, and idle the elements that had room but did no work.",
    .examples = "  tbstats vector\n"
                "  tbstats vector --by loop --sort scalar\n"
                "  tbstats vector --by loop --sort idle\n"
                "  tbstats vector --by opcode --function 'blend*'",
    .takes = TAKES_ALL | TAKES_JOINED,
    .options =
        (const GOptionEntry[]){
            {"by", 0, 0, G_OPTION_ARG_FILENAME, &by_option,
             "function (the default), loop, block or opcode", "WHAT"},
            {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort_option, "largest first (default retired)",
             "KEY"},
            COMMAND_ROWS_OPTION(rows_option),
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            SOURCES_OPTION,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_vector,
};
