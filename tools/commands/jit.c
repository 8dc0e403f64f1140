/* tbstats jit: where generated code costs most. */
#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/blame.h"
#include "tools/analysis/locate.h"
#include "tools/commands/tables.h"

#include <math.h>

static const char *const culprits[] = {"block", "opcode", "op", "helper", NULL};

/* Masks of 1 << Culprit. */
enum { B = 1, O = 2, I = 4, H = 8, ALL = B | O | I | H };

typedef enum { COUNT, SIGNED, RATIO, SHARE } Kind;

/* The figures, in the order of their columns. Each is `part`, or `part` over `whole`. */
/* clang-format off */
#define FIGURES(X)                                                                                 \
    /* name                  of     kind    part              whole */                             \
    X(executions,            ALL,   COUNT,  row->executions,  1)                                   \
    X(cost,                  ALL,   COUNT,  row->cost,        1)                                   \
    X(share,                 ALL,   SHARE,  row->cost,        jit->cost)                           \
    X(excess,                B | O, SIGNED, excess(jit, row), 1)                                   \
    X(hg,                    B,     RATIO,  row->cost,        row->guest_insns)                    \
    X(bytes_each,            ALL,   RATIO,  row->cost,        row->executions)                     \
    X(insns_each,            ALL,   RATIO,  row->host_insns,  row->executions)                     \
    X(ops_each,              B | O, RATIO,  row->ops_opt,     row->guest_insns ? row->executions : 0)\
    X(exit_share,            B,     SHARE,  row->exit_cost,   row->cost)                           \
    X(time,                  B,     SHARE,  SAMPLES,          jit->scope->run_samples)             \
    X(weighted_host_insns,   ALL,   COUNT,  row->host_insns,  1)                                   \
    X(weighted_spills,       B,     COUNT,  row->spills,      1)                                   \
    X(weighted_syncs,        B,     COUNT,  row->syncs,       1)                                   \
    X(weighted_fills,        B,     COUNT,  row->fills,       1)                                   \
    X(weighted_helper_calls, B,     COUNT,  row->helper_calls, 1)
/* clang-format on */
#define SAMPLES jit->scope->profile->blocks[row->block].samples

#define HIDDEN "weighted_host_insns"
#define OPTIONAL                                                                         \
    "addr weighted_helper_calls weighted_spills weighted_syncs weighted_fills ops_each " \
    "bytes_each insns_each excess "                                                      \
    "exit_share executions module time cost"

#define X(name, ...) FIGURE_##name,
typedef enum { FIGURES(X) FIGURE_COUNT } Figure;
#undef X

typedef struct {
    Culprit by;
    Figure key;
    uint64_t limit;
    const Scope *scope;
    uint64_t cost, guest_insns; /* of all the chosen code */
} Report;

/* The cost beyond that of as many instructions of the usual h/g. */
static long double excess(const Report *jit, const Blame *row)
{
    return row->cost - (long double)row->guest_insns * jit->cost / MAX(jit->guest_insns, 1);
}

typedef struct {
    long double part, whole; /* which hold any count exactly */
} Fraction;

#define X(name, of, kind, part, whole)                             \
    static Fraction name##_of(const Report *jit, const Blame *row) \
    {                                                              \
        (void)jit;                                                 \
        return (Fraction){part, whole};                            \
    }
FIGURES(X)
#undef X

static const struct {
    const char *name;
    unsigned culprits;
    Kind kind;
    Fraction (*value)(const Report *jit, const Blame *row);
} figures[] = {
#define X(name, of, kind, part, whole) {#name, of, kind, name##_of},
    FIGURES(X)
#undef X
};

static char *by_option, *sort_option, *rows_option;

static bool applies(const Report *jit, Figure figure)
{
    return figures[figure].culprits & 1U << jit->by;
}

static bool choose_culprit(Report *jit, const char *word, GError **error)
{
    int by = word ? command_choose("grouping", word, culprits, error) : BLAME_BLOCK;
    jit->by = by;
    jit->key = by == BLAME_HELPER ? FIGURE_executions : FIGURE_cost;
    return by >= 0;
}

static bool parse_options(Report *jit, GError **error)
{
    if (!choose_culprit(jit, by_option, error))
        return false;
    const char *names[FIGURE_COUNT];
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        names[figure] = applies(jit, figure) ? figures[figure].name : NULL;
    int key = sort_option
                  ? command_sort_key(culprits[jit->by], sort_option, names, FIGURE_COUNT, error)
                  : (int)jit->key;
    jit->key = key;
    return key >= 0 && command_row_limit(rows_option, &jit->limit, error);
}

static void add_up(Report *jit)
{
    const Profile *profile = jit->scope->profile;
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *each = &profile->translations[i];
        if (!scope_has_block(jit->scope, &profile->blocks[each->block]))
            continue;
        jit->cost += each->executions * (each->metrics.host_bytes - each->metrics.cold_bytes);
        jit->guest_insns += each->executions * profile->blocks[each->block].guest_insns;
    }
}

/* --- The table --- */

static Table *new_table(const Report *jit)
{
    const char *place = jit->by == BLAME_BLOCK ? "block module addr function" : culprits[jit->by];
    Table *table = table_new(TABLE_ROWS, "jit", NULL, place);
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (applies(jit, figure))
            table_column(table, figures[figure].name);
    if (jit->by != BLAME_BLOCK)
        table_column(table, "worst_block");
    table_hide(table, HIDDEN);
    scope_hide_sole_module(jit->scope, table);
    table_optional(table, jit->by == BLAME_BLOCK ? OPTIONAL
                                                 : "ops_each excess insns_each executions cost");
    table_keep(table, figures[jit->key].name);
    return table;
}

static void add_figure(Table *table, Kind kind, Fraction value)
{
    if (kind == COUNT)
        table_count(table, (uint64_t)value.part);
    else if (kind == SIGNED)
        table_delta(table, llroundl(value.part));
    else if (kind == RATIO)
        table_real(table, (double)(value.part / value.whole), 2);
    else
        table_percent(table, (double)value.part, (double)value.whole);
}

static void add_row(const Report *jit, Table *table, const Blame *row, Format format)
{
    if (jit->by == BLAME_BLOCK)
        locate_block_cells(table, jit->scope->profile, row->block, format);
    else
        table_text(table, row->name);
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (applies(jit, figure))
            add_figure(table, figures[figure].kind, figures[figure].value(jit, row));
    if (jit->by != BLAME_BLOCK)
        table_id(table, row->block + 1);
}

/* A key that puts the largest first. A double's bits rise with it, and fall below zero. */
static uint64_t rank_of(const Report *jit, const Blame *row)
{
    Fraction value = figures[jit->key].value(jit, row);
    union {
        double real;
        uint64_t bits;
    } number = {value.whole > 0 ? (double)(value.part / value.whole) : 0};
    return number.real < 0 ? number.bits : INT64_MAX - number.bits;
}

static Table *list_rows(const Report *jit, const GArray *rows, Format format)
{
    g_autofree SortKey *order = g_new(SortKey, rows->len);
    for (size_t i = 0; i < rows->len; i++)
        order[i] = (SortKey){rank_of(jit, &g_array_index(rows, Blame, i)), i};
    sort_keys(order, rows->len);

    Table *table = new_table(jit);
    size_t shown = MIN(rows->len, jit->limit);
    for (size_t i = 0; i < shown; i++)
        add_row(jit, table, &g_array_index(rows, Blame, order[i].index), format);
    if (format == FORMAT_TABLE && !rows->len && jit->by == BLAME_HELPER) {
        table_note(table, "this code called no helper on its usual paths");
    } else if (format == FORMAT_TABLE) {
        table_note(table, "%s of %s in run %d, by %s; `tbstats show tb:BLOCK` opens a block",
                   text_count(shown).text, text_amount(rows->len, culprits[jit->by]).text,
                   jit->scope->profile->run, figures[jit->key].name);
        table_note(table, "cost is bytes of hot host code times executions: %.2f an instruction",
                   (double)jit->cost / (double)MAX(jit->guest_insns, 1));
    }
    return table;
}

static Table *make_table(Report jit, const Invocation *call, Format format, GError **error)
{
    const RecConfig *config = &call->run->config;
    const char *lacking = !config->jit                                   ? "translation statistics"
                          : !config->exec                                ? "execution counts"
                          : jit.key == FIGURE_time && !config->sample_hz ? "time samples"
                                                                         : NULL;
    if (lacking) {
        command_lacks(call, lacking, "-d tb-stats", error);
        return NULL;
    }
    g_autoptr(CodeReader) reader =
        code_reader_new(call->store, call->run, jit.scope->profile, error);
    g_autoptr(GArray) rows = reader ? blame_all(jit.scope, reader, jit.by, error) : NULL;
    add_up(&jit);
    return rows ? list_rows(&jit, rows, format) : NULL;
}

Table *jit_table(const Invocation *call, const Scope *scope, const char *by, uint64_t rows,
                 GError **error)
{
    Report jit = {.limit = rows, .scope = scope};
    return choose_culprit(&jit, by, error) ? make_table(jit, call, FORMAT_TABLE, error) : NULL;
}

static bool run_jit(Invocation *call, GError **error)
{
    Report jit = {0};
    g_autoptr(Scope) scope = parse_options(&jit, error) ? scope_load(call, error) : NULL;
    jit.scope = scope;
    g_autoptr(Table) table = scope ? make_table(jit, call, call->format, error) : NULL;
    if (table)
        table_print(table, call->format);
    return table != NULL;
}

const Command jit_command = {
    .name = "jit",
    .summary = "rank the cost of host code by block, opcode, IR op or helper",
    .help = "cost is bytes of host code, less cold code and probes, times executions. excess\n"
            "is the cost beyond that of as many instructions of the average h/g. Code that\n"
            "enters or leaves a block has rows of its own, such as [exit branch], apart from\n"
            "the instruction that it follows. worst_block is where a row costs most.\n\n"
            "A sort key is the name of any figure's column in --format csv. A weighted_\n"
            "figure is a size times executions, and as a key may go without that word.",
    .examples = "  tbstats jit\n"
                "  tbstats jit --by opcode --sort excess\n"
                "  tbstats jit --by op --function 'luaV_*'\n"
                "  tbstats jit --sort spills -n 5",
    .takes = TAKES_ALL,
    .options =
        (const GOptionEntry[]){
            {"by", 0, 0, G_OPTION_ARG_FILENAME, &by_option,
             "block (the default), opcode, op or helper", "WHAT"},
            {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort_option,
             "largest first (default cost; for helpers, executions)", "KEY"},
            COMMAND_ROWS_OPTION(rows_option),
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_jit,
};
