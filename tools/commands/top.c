/* tbstats top: the hottest blocks, functions, lines, modules or kinds of instruction. */
#include "base/names.h"
#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/ranking.h"
#include "tools/analysis/source_cells.h"
#include "tools/cli/joined.h"
#include "tools/commands/tables.h"

#include <math.h>

/* The last three are in the order of InsnKind. */
typedef enum {
    BY_BLOCK,
    BY_FUNCTION,
    BY_LINE,
    BY_MODULE,
    BY_OPCODE,
    BY_CLASS,
    BY_EXTENSION
} Grouping;

static const char *const groupings[] = {"block",  "function", "line",      "module",
                                        "opcode", "class",    "extension", NULL};

/* Masks of 1 << Grouping. */
enum { B = 1, F = 2, L = 4, M = 8, ALL = (2 << BY_EXTENSION) - 1 };

typedef enum { NEEDS_NOTHING, NEEDS_EXEC, NEEDS_JIT, NEEDS_SAMPLES, NEEDS_MODEL } Need;

/* The figures, in the order of their columns. Each can be a sort key. */
/* clang-format off */
#define FIGURES(X)                                                                                 \
    /* name          of         needs    value */                                                  \
    X(executions,    B | L,     EXEC,    row->executions)                                          \
    X(calls,         F,         EXEC,    row->function->calls)                                     \
    X(retired,       ALL,       EXEC,    row->retired)                                             \
    X(coverage,      ALL,       EXEC,    row->retired)                                             \
    X(samples,       ALL,       SAMPLES, row->samples)                                             \
    X(time,          ALL,       SAMPLES, row->samples)                                             \
    X(l1i_misses,    ALL,       MODEL,   row->misses.of[MISS_l1i_misses])                          \
    X(l1d_misses,    ALL,       MODEL,   row->misses.of[MISS_l1d_misses])                          \
    X(ll_misses,     ALL,       MODEL,   row->misses.of[MISS_ll_misses])                           \
    X(mispredicts,   ALL,       MODEL,   row->misses.of[MISS_mispredicts])                         \
    X(blocks,        F | M,     NOTHING, row->blocks)                                              \
    X(guest_insns,   B,         NOTHING, row->block->guest_insns)                                  \
    X(guest_bytes,   B,         NOTHING, row->block->guest_bytes)                                  \
    X(ops,           B,         JIT,     BEST.ops)                                                 \
    X(ops_opt,       B,         JIT,     BEST.ops_opt)                                             \
    X(host_bytes,    B,         JIT,     BEST.host_bytes)                                          \
    X(host_insns,    B,         JIT,     BEST.host_insns)                                          \
    X(cold_bytes,    B,         JIT,     BEST.cold_bytes)                                          \
    X(hg,            B | F | M, JIT,     0)                                                        \
    X(spills,        B,         JIT,     BEST.spills)                                              \
    X(syncs,         B,         JIT,     BEST.syncs)                                               \
    X(fills,         B,         JIT,     BEST.fills)                                               \
    X(helper_calls,  B,         JIT,     BEST.helper_calls)                                        \
    X(translations,  B | F | M, NOTHING, row->translations)                                        \
    X(invalidations, B,         NOTHING, row->block->invalidations)                                \
    X(spanning,      B,         NOTHING, row->block->spanning)
/* clang-format on */
#define BEST profile->translations[row->block->best].metrics

#define X(name, ...) FIGURE_##name,
typedef enum { FIGURES(X) FIGURE_COUNT } Figure;
#undef X

#define X(name, of, need, value)                                         \
    static uint64_t name##_of(const Profile *profile, const Ranked *row) \
    {                                                                    \
        (void)profile, (void)row;                                        \
        return value;                                                    \
    }
FIGURES(X)
#undef X

static const struct {
    const char *name;
    unsigned groupings;
    Need need;
    uint64_t (*value)(const Profile *profile, const Ranked *row);
} figures[] = {
#define X(name, of, need, value) {#name, of, NEEDS_##need, name##_of},
    FIGURES(X)
#undef X
};

/* Text leaves out the first list, and as much of the second as it must, but never the sort key or
 * what the rows are of. */
#define HIDDEN "guest_bytes host_insns cold_bytes syncs fills helper_calls invalidations spanning"
#define OPTIONAL                                                                            \
    "translations samples addr blocks ops spills ops_opt host_bytes time_error cumulative " \
    "guest_insns retired hg executions calls module time coverage"
#define OPTIONAL_MISSES "l1i_misses ll_misses mispredicts l1d_misses"
#define OPTIONAL_FOR_LINES "samples time_error cumulative module executions function retired time"

static char *by_option, *sort_option, *rows_option, *cover_option;

typedef struct {
    Grouping by;
    Figure key;
    uint64_t limit;
    double cover; /* a percentage, or 0 */
    const Scope *scope;
    Sources *sources;
} Top;

/* Only a run with a model has columns for misses. */
static bool applies(const Top *top, Figure figure)
{
    if (figures[figure].need == NEEDS_MODEL && top->scope)
        return model_is_on(&top->scope->profile->config.model);
    return figures[figure].groupings & 1U << top->by;
}

static bool is_recorded(const RecConfig *config, Figure figure)
{
    const bool recorded[] = {true, config->exec, config->jit, config->sample_hz != 0,
                             model_is_on(&config->model)};
    return recorded[figures[figure].need];
}

/* --- Options --- */

static bool choose_key(Top *top, GError **error)
{
    const char *names[FIGURE_COUNT];
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        names[figure] = applies(top, figure) ? figures[figure].name : NULL;
    int key = command_sort_key(groupings[top->by], sort_option, names, FIGURE_COUNT, error);
    top->key = MAX(key, 0);
    return key >= 0;
}

static bool parse_cover(Top *top, GError **error)
{
    char *end = NULL;
    top->cover = g_ascii_strtod(cover_option, &end);
    if (!(top->cover > 0 && top->cover <= 100) || (end[0] && !g_str_equal(end, "%")))
        return fail_usage(error, "--cover takes a percentage above 0 and up to 100, not '%s'",
                          cover_option);
    if (top->key < FIGURE_retired || top->key > FIGURE_time)
        return fail_usage(error, "--cover goes with --sort retired or --sort time");
    return true;
}

static bool parse_options(Top *top, GError **error)
{
    int by = by_option ? command_choose("grouping", by_option, groupings, error) : BY_BLOCK;
    if (by < 0)
        return false;
    *top = (Top){.by = by, .key = FIGURE_retired};
    if (!command_row_limit(cover_option && !rows_option ? "0" : rows_option, &top->limit, error))
        return false;
    return (!sort_option || choose_key(top, error)) && (!cover_option || parse_cover(top, error));
}

static bool check_recorded(Top *top, const Invocation *call, GError **error)
{
    static const char *const lacking[] = {
        [NEEDS_EXEC] = "execution counts",
        [NEEDS_JIT] = "translation statistics",
        [NEEDS_SAMPLES] = "time samples",
        [NEEDS_MODEL] = "misses",
    };
    const RecConfig *config = &call->run->config;
    if (!config->exec && !sort_option && !cover_option && applies(top, FIGURE_translations))
        top->key = top->by == BY_BLOCK ? FIGURE_host_bytes : FIGURE_translations;
    Need need = figures[top->key].need;
    return is_recorded(config, top->key) ||
           command_lacks(call, lacking[need],
                         need == NEEDS_MODEL ? "-model default" : "-d tb-stats", error);
}

/* --- The table --- */

static double hg_of_row(const Ranked *row)
{
    return row->insns > 0 ? row->hot_bytes / row->insns : NAN;
}

static uint64_t sort_value(const Top *top, const Ranked *row)
{
    const double precision = 1e6;
    if (top->key == FIGURE_hg)
        return hg_of_row(row) > 0 ? (uint64_t)(hg_of_row(row) * precision) : 0;
    return figures[top->key].value(top->scope->profile, row);
}

static bool sorts_by_time(const Top *top)
{
    return top->key == FIGURE_time || top->key == FIGURE_samples;
}

/* Text has `cumulative` beside the share that it adds up. Other formats keep one order. */
static Figure before_cumulative(const Top *top, Format format)
{
    return format == FORMAT_TABLE && sorts_by_time(top) ? FIGURE_time : FIGURE_coverage;
}

static Table *new_table(const Top *top, Format format)
{
    static const char *const places[] = {"block module addr function", "module addr function",
                                         "module file line function"};
    Table *table = table_new(TABLE_ROWS, "top", NULL,
                             top->by <= BY_LINE ? places[top->by] : groupings[top->by]);
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (applies(top, figure))
            table_column(table, figures[figure].name);
        if (figure == FIGURE_time)
            table_column(table, "time_error");
        if (figure == before_cumulative(top, format))
            table_column(table, "cumulative");
    }
    if (top->by == BY_LINE)
        table_column(table, "source");
    table_hide(table, HIDDEN " file");
    scope_hide_sole_module(top->scope, table);
    table_optional(table, top->by == BY_LINE ? OPTIONAL_FOR_LINES : OPTIONAL);
    table_optional(table, OPTIONAL_MISSES);
    if (!top->scope->profile->run)
        table_hide(table, "block");
    table_keep(table, sorts_by_time(top) && !scope_tells_time(top->scope) ? "samples"
                                                                          : figures[top->key].name);
    if (top->by != BY_BLOCK)
        table_keep(table, groupings[top->by]);
    if (top->cover > 0)
        table_keep(table, "cumulative");
    return table;
}

static void add_line(Table *table, const Ranked *row, Format format)
{
    if (row->path || format != FORMAT_TABLE) {
        source_line_cells(table, row->path, row->line, format);
        return;
    }
    table_null(table);
    table_textf(table, "(%s)", row->module);
}

static void add_source(const Top *top, Table *table, const Ranked *row, Format format)
{
    const char *text = sources_text(top->sources, row->function->module, row->path, row->line);
    g_autofree char *spaced = text ? source_spaced(text) : NULL;
    g_autofree char *name = name_bare(row->function->name);
    if (format != FORMAT_TABLE)
        table_text(table, text);
    else if (text)
        table_text(table, g_strchug(spaced));
    else
        table_textf(table, "(in %s)", name);
    table_look(table, text ? LOOK_SOURCE : LOOK_FAINT);
}

static void add_place(const Top *top, Table *table, const Ranked *row, Format format)
{
    const Profile *profile = top->scope->profile;
    if (row->block) {
        locate_block_cells(table, profile, row->block - profile->blocks, format);
        return;
    }
    table_text(table, row->kind ? row->kind : row->module);
    if (!row->function)
        return;
    if (top->by == BY_LINE)
        add_line(table, row, format);
    else
        table_address(table, row->function->address);
    table_text(table, row->function->name);
}

static void add_cumulative(const Top *top, Table *table, const Ranked *so_far)
{
    if (sorts_by_time(top))
        scope_add_time(top->scope, table, so_far->samples);
    else
        table_percent(table, (double)so_far->retired, (double)top->scope->run_retired);
}

/* `so_far` has the instructions and samples of the rows up to and with this one. */
static void add_figures(const Top *top, Table *table, const Ranked *row, const Ranked *so_far,
                        Format format)
{
    const Scope *scope = top->scope;
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (!applies(top, figure))
            continue;
        bool recorded = is_recorded(&scope->profile->config, figure);
        if (figure == FIGURE_coverage) {
            table_percent(table, (double)row->retired, (double)scope->run_retired);
        } else if (figure == FIGURE_time) {
            scope_add_time(scope, table, row->samples);
            scope_add_time_error(scope, table, row->samples);
        } else if (figure == FIGURE_hg) {
            table_real(table, recorded ? hg_of_row(row) : NAN, 2);
        } else {
            table_count_if(table, recorded, figures[figure].value(scope->profile, row));
        }
        if (figure == before_cumulative(top, format))
            add_cumulative(top, table, so_far);
    }
}

static void add_notes(const Top *top, Table *table, size_t shown, size_t all)
{
    const Scope *scope = top->scope;
    bool opens = top->by == BY_BLOCK && scope->profile->run;
    table_note(table, "%s of %s in %s, by %s%s", text_count(shown).text,
               text_amount(all, groupings[top->by]).text, profile_name(scope->profile).text,
               figures[top->key].name, opens ? "; `tbstats show tb:BLOCK` opens one" : "");
    if (scope->run_samples && !scope_tells_time(scope))
        table_note(table, "time is left out, as it would rest on %s",
                   text_amount(scope->run_samples, "sample").text);
}

static Table *list_rows(const Top *top, const GArray *rows, Format format)
{
    g_autofree SortKey *order = g_new(SortKey, rows->len);
    uint64_t total = 0;
    for (size_t i = 0; i < rows->len; i++) {
        order[i] = (SortKey){~sort_value(top, &g_array_index(rows, Ranked, i)), i};
        total += ~order[i].key;
    }
    sort_keys(order, rows->len);

    Table *table = new_table(top, format);
    Ranked so_far = {0};
    uint64_t covered = 0;
    size_t shown = 0;
    for (; shown < rows->len && shown < top->limit; shown++) {
        if (top->cover > 0 && 100.0L * covered >= (long double)top->cover * total)
            break;
        const Ranked *row = &g_array_index(rows, Ranked, order[shown].index);
        covered += ~order[shown].key;
        so_far.retired += row->retired;
        so_far.samples += row->samples;
        add_place(top, table, row, format);
        add_figures(top, table, row, &so_far, format);
        if (top->by == BY_LINE)
            add_source(top, table, row, format);
    }
    if (format == FORMAT_TABLE)
        add_notes(top, table, shown, rows->len);
    return table;
}

static GArray *rank_by_line(const Top *top, GError **error)
{
    g_autoptr(GArray) rows = rank_lines(top->scope, top->sources);
    for (unsigned i = 0; i < rows->len; i++)
        if (g_array_index(rows, Ranked, i).path)
            return g_steal_pointer(&rows);
    (void)fail(error, "none of this code has source lines: " SOURCES_ADVICE);
    return NULL;
}

static GArray *rank(const Top *top, const StoreRun *run, GError **error)
{
    if (top->by == BY_BLOCK)
        return rank_blocks(top->scope);
    if (top->by == BY_FUNCTION)
        return rank_functions(top->scope);
    if (top->by == BY_LINE)
        return rank_by_line(top, error);
    if (top->by == BY_MODULE)
        return rank_modules(top->scope);
    const Decoder *decoder = decoder_find(run, error);
    return decoder ? rank_kinds(top->scope, decoder, top->by - BY_OPCODE) : NULL;
}

static Table *make_table(Top top, const StoreRun *run, Format format, GError **error)
{
    g_autoptr(Sources) sources = sources_new(top.scope->profile, run->sysroot);
    top.sources = sources;
    g_autoptr(GArray) rows = rank(&top, run, error);
    return rows ? list_rows(&top, rows, format) : NULL;
}

Table *top_table(const Invocation *call, const Scope *scope, const char *by, uint64_t rows,
                 GError **error)
{
    int grouping = command_choose("grouping", by, groupings, error);
    Top top = {.by = grouping, .key = FIGURE_retired, .limit = rows, .scope = scope};
    if (grouping < 0 || !check_recorded(&top, call, error))
        return NULL;
    return make_table(top, call->run, FORMAT_TABLE, error);
}

Table *top_misses_table(const Invocation *call, const Scope *scope, MissKind kind, uint64_t rows)
{
    Top top = {.by = BY_FUNCTION, .key = FIGURE_l1i_misses + kind, .limit = rows, .scope = scope};
    return make_table(top, call->run, FORMAT_TABLE, NULL);
}

static bool run_top(Invocation *call, GError **error)
{
    Top top;
    if (!parse_options(&top, error) || !joined_open_chosen(call, error) ||
        !check_recorded(&top, call, error))
        return false;
    g_autoptr(Scope) scope = scope_load(call, error);
    top.scope = scope;
    g_autoptr(Table) table = scope ? make_table(top, call->run, call->format, error) : NULL;
    if (table)
        table_print(table, call->format);
    return table != NULL;
}

const Command top_command = {
    .name = "top",
    .summary = "rank blocks, functions, lines, modules or kinds of instruction",
    .help = "A sort key is the name of any figure's column in --format csv, such as retired,\n"
            "executions, calls, time, hg, host_bytes or spills. coverage is the share of the\n"
            "run's instructions; time is the share of its CPU time, give or take time_error;\n"
            "hg is the bytes of host code, less cold code, for each guest instruction. A\n"
            "run with -model also has l1i_misses, l1d_misses, ll_misses and mispredicts.",
    .examples = "  tbstats top\n"
                "  tbstats top --by function --cover 90\n"
                "  tbstats top --by line --sort time\n"
                "  tbstats top --sort spills --module 'libc*' -n 5\n"
                "  tbstats top --by extension --run all\n"
                "  tbstats top --by opcode --process cc1 --format csv -n 0",
    .takes = TAKES_ALL | TAKES_JOINED,
    .options =
        (const GOptionEntry[]){
            {"by", 0, 0, G_OPTION_ARG_FILENAME, &by_option,
             "block (the default), function, line, module, opcode, class or extension", "WHAT"},
            {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort_option, "largest first (default retired)",
             "KEY"},
            COMMAND_ROWS_OPTION(rows_option),
            {"cover", 0, 0, G_OPTION_ARG_FILENAME, &cover_option,
             "the fewest rows that make up this share", "PERCENT"},
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            SOURCES_OPTION,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_top,
};
