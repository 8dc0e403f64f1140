/* tbstats jit: where generated code costs most. */
#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/blame.h"
#include "tools/analysis/locate.h"
#include "tools/commands/tables.h"

#include <math.h>

static const char *const culprits[] = {"block", "function", "region", "opcode",
                                       "op",    "helper",   NULL};

/* Masks of 1 << Culprit. */
enum { B = 1, F = 2, R = 4, O = 8, I = 16, H = 32, CODE = B | F | R, ALL = CODE | O | I | H };

/* RARE is a count that text leaves blank if it is 0. */
typedef enum { COUNT, RARE, SIGNED, RATIO, SHARE } Kind;

/* The figures, in the order of their columns. Each is `part` over `whole`, or null if that is 0. */
/* clang-format off */
#define FIGURES(X)                                                                                 \
    /* name                  of            kind    part                  whole */                  \
    X(blocks,                R,            COUNT,  facts(jit, row)->blocks, facts(jit, row)->id != 0)\
    X(entries,               R,            COUNT,  facts(jit, row)->entries, has_edges(jit, row))  \
    X(side_exits,            R,            COUNT,  facts(jit, row)->side_exits, has_edges(jit, row))\
    X(insns_per_entry,       R,            COUNT,  row->guest_insns,     whole_entries(jit, row))  \
    X(executions,            ALL,          COUNT,  row->executions,      1)                        \
    X(cost,                  ALL,          COUNT,  row->cost,            1)                        \
    X(share,                 ALL,          SHARE,  row->cost,            jit->cost)                \
    X(excess,                CODE | O,     SIGNED, excess(jit, row),     1)                        \
    X(hg,                    CODE,         RATIO,  row->cost,            row->guest_insns)         \
    X(bytes_each,            ALL & ~F & ~R, RATIO, row->cost,            row->executions)          \
    X(insns_each,            ALL & ~F & ~R, RATIO, row->host_insns,      row->executions)          \
    X(ops_each,              B | O,        RATIO,  row->ops_opt,  row->guest_insns ? row->executions : 0)\
    X(insns_per_insn,        F | R,        RATIO,  row->host_insns,      row->guest_insns)         \
    X(fills_per_insn,        F | R,        RATIO,  row->fills,           row->guest_insns)         \
    X(syncs_per_insn,        F | R,        RATIO,  row->syncs,           row->guest_insns)         \
    X(exit_share,            CODE,         SHARE,  row->exit_cost,       row->cost)                \
    X(time,                  ALL,          SHARE,  row->samples,         all_samples(jit))         \
    X(promoted_share,        F,            SHARE,  row->promoted_insns,  row->guest_insns)         \
    X(table_misses,          CODE,         RARE,   row->dispatches.table_misses,  jit->regions->recorded)\
    X(wrong_returns,         CODE,         RARE,   row->dispatches.wrong_returns, jit->regions->recorded)\
    X(failed_guards,         CODE,         RARE,   row->dispatches.failed_guards, jit->regions->recorded)\
    X(weighted_host_insns,   ALL,          COUNT,  row->host_insns,      1)                        \
    X(weighted_spills,       CODE,         COUNT,  row->spills,          1)                        \
    X(weighted_syncs,        CODE,         COUNT,  row->syncs,           1)                        \
    X(weighted_fills,        CODE,         COUNT,  row->fills,           1)                        \
    X(weighted_helper_calls, CODE,         COUNT,  row->helper_calls,    1)
/* clang-format on */

#define WEIGHTED "weighted_helper_calls weighted_spills weighted_syncs weighted_fills"
#define MISSES "table_misses wrong_returns failed_guards"
#define FOR_NAMES(name)                                        \
    {                                                          \
        name, "", "ops_each excess insns_each executions cost" \
    }

/* By Culprit: the columns that say what a row is, those that text never has, and those that it may
 * leave out. */
static const struct {
    const char *place, *hidden, *optional;
} layouts[] = {
    {"block module addr function", "",
     "addr " WEIGHTED " ops_each bytes_each insns_each excess exit_share executions module " MISSES
     " cost time"},
    {"module addr function", "addr executions " WEIGHTED,
     "excess cost syncs_per_insn fills_per_insn promoted_share exit_share module insns_per_insn "
     "worst_block " MISSES},
    {"region block module addr function", "block addr executions cost excess " WEIGHTED,
     "worst_block syncs_per_insn fills_per_insn exit_share insns_per_insn module entries "
     "side_exits blocks hg ended_by " MISSES " insns_per_entry"},
    FOR_NAMES("opcode"),
    FOR_NAMES("op"),
    FOR_NAMES("helper"),
};

#define X(name, ...) FIGURE_##name,
typedef enum { FIGURES(X) FIGURE_COUNT } Figure;
#undef X

typedef struct {
    Culprit by;
    Figure key;
    uint64_t limit;
    const Scope *scope;
    const Regions *regions;
    Figure columns[FIGURE_COUNT];
    unsigned column_count;
    /* Of all the chosen code: */
    uint64_t cost, guest_insns;
    Dispatches dispatches;
} Report;

/* All zeros if the row's region has none. */
static const ProfileRegion *facts(const Report *jit, const Blame *row)
{
    static const ProfileRegion none;
    return regions_find(jit->regions, row->region) ?: &none;
}

/* Edges are counted for all threads together. */
static bool has_edges(const Report *jit, const Blame *row)
{
    return facts(jit, row)->id && !jit->scope->narrowed;
}

/* 0 if the row may be only a part of its region. */
static uint64_t whole_entries(const Report *jit, const Blame *row)
{
    bool whole = !scope_options.function && !scope_options.module;
    return whole && has_edges(jit, row) ? facts(jit, row)->entries : 0;
}

/* 0 if the run does not say which of these rows its samples fell in. */
static uint64_t all_samples(const Report *jit)
{
    return jit->regions->recorded || jit->by <= BLAME_FUNCTION ? jit->scope->run_samples : 0;
}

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
        dispatches_add(&jit->dispatches, &jit->regions->dispatches[i]);
    }
}

/* --- The table --- */

/* `time` follows `share`, except where scripts already know its place. */
static void choose_columns(Report *jit, Format format)
{
    bool beside = format == FORMAT_TABLE || jit->by != BLAME_BLOCK;
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (applies(jit, figure) && !(beside && figure == FIGURE_time))
            jit->columns[jit->column_count++] = figure;
        if (beside && figure == FIGURE_share)
            jit->columns[jit->column_count++] = FIGURE_time;
    }
}

/* Every program has a few, for the first jump to each place. */
static void hide_rare_dispatches(const Report *jit, Table *table)
{
    enum { INSNS_FOR_EACH = 100000 };
#define X(name)                                                   \
    if (jit->dispatches.name < jit->guest_insns / INSNS_FOR_EACH) \
        table_hide(table, #name);
    DISPATCH_COUNTS(X)
#undef X
}

static Table *new_table(const Report *jit)
{
    Table *table = table_new(TABLE_ROWS, "jit", NULL, layouts[jit->by].place);
    for (unsigned i = 0; i < jit->column_count; i++)
        table_column(table, figures[jit->columns[i]].name);
    if (jit->by == BLAME_REGION)
        table_column(table, "ended_by");
    if (jit->by != BLAME_BLOCK)
        table_column(table, "worst_block");
    table_hide(table, "weighted_host_insns");
    table_hide(table, layouts[jit->by].hidden);
    scope_hide_sole_module(jit->scope, table);
    table_optional(table, layouts[jit->by].optional);
    hide_rare_dispatches(jit, table);
    /* Where room is short, `share` stands for the cost. */
    if (jit->key != FIGURE_cost || jit->by == BLAME_BLOCK || !culprit_is_code(jit->by))
        table_keep(table, figures[jit->key].name);
    return table;
}

static void add_figure(Table *table, Kind kind, Fraction value, Format format)
{
    if (kind == RARE && !value.part && format == FORMAT_TABLE)
        table_blanks(table, "count");
    else if (kind == COUNT || kind == RARE)
        table_count_if(table, value.whole != 0,
                       value.whole ? (uint64_t)roundl(value.part / value.whole) : 0);
    else if (kind == SIGNED)
        table_delta(table, llroundl(value.part));
    else if (kind == RATIO)
        table_real(table, value.whole ? (double)(value.part / value.whole) : NAN, 2);
    else
        table_percent(table, (double)value.part, (double)value.whole);
}

static void add_place(const Report *jit, Table *table, const Blame *row, Format format)
{
    const Profile *profile = jit->scope->profile;
    const ProfileBlock *block = &profile->blocks[row->block];
    const ProfileTranslation *head = profile_translation(profile, row->region);
    if (jit->by == BLAME_BLOCK) {
        locate_block_cells(table, profile, row->block, format);
    } else if (jit->by == BLAME_FUNCTION) {
        table_text(table, profile_module_of(profile, block)->name);
        table_address(table, profile_function_of(profile, block)->address);
        table_text(table, profile_function_of(profile, block)->name);
    } else if (jit->by == BLAME_REGION && head) {
        table_id(table, head->id);
        locate_block_cells(table, profile, head->block, format);
    } else if (jit->by == BLAME_REGION) {
        table_blanks(table, "region block module addr");
        table_text(table, "[first translations]");
    } else {
        table_text(table, row->name);
    }
}

static void add_row(const Report *jit, Table *table, const Blame *row, Format format)
{
    add_place(jit, table, row, format);
    for (const Figure *each = jit->columns; each < jit->columns + jit->column_count; each++) {
        if (*each == FIGURE_time && all_samples(jit))
            scope_add_time(jit->scope, table, row->samples);
        else
            add_figure(table, figures[*each].kind, figures[*each].value(jit, row), format);
    }
    if (jit->by == BLAME_REGION)
        table_text(table,
                   facts(jit, row)->id ? regions_limit_name(facts(jit, row)->ended_by) : NULL);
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

static void note_dispatches(const Report *jit, Table *table)
{
    const Dispatches *all = &jit->dispatches;
    if (culprit_is_code(jit->by) && jit->regions->recorded)
        table_note(table, "in all: %s, %s and %s",
                   text_amount(all->table_misses, "table miss").text,
                   text_amount(all->wrong_returns, "wrong return").text,
                   text_amount(all->failed_guards, "failed guard").text);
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
        table_note(table, "%s of %s in run %d, by %s; `tbstats show %s", text_count(shown).text,
                   text_amount(rows->len, culprits[jit->by]).text, jit->scope->profile->run,
                   figures[jit->key].name,
                   jit->by == BLAME_REGION ? "region:ID` opens one" : "tb:BLOCK` opens a block");
        table_note(table, "cost is bytes of hot host code times executions: %.2f an instruction",
                   (double)jit->cost / (double)MAX(jit->guest_insns, 1));
        if (all_samples(jit) && scope_tells_time(jit->scope))
            table_note(table, "time is a share of %s; tbemu -sample HZ takes more",
                       text_amount(all_samples(jit), "sample").text);
        note_dispatches(jit, table);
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
    g_autoptr(Regions) regions =
        reader ? regions_load(call->store, jit.scope->profile, error) : NULL;
    if (!regions)
        return NULL;
    jit.regions = regions;
    g_autoptr(GArray) rows = blame_all(jit.scope, reader, regions, jit.by, error);
    add_up(&jit);
    choose_columns(&jit, format);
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
    .summary = "rank the cost of host code by block, function, region, opcode or op",
    .help = "cost is bytes of host code, less cold code and probes, times executions. excess\n"
            "is the cost beyond that of as many instructions of the average h/g. Code that\n"
            "enters or leaves a block has rows of its own, such as [exit branch], apart from\n"
            "the instruction that it follows. worst_block is where a row costs most.\n"
            "time is sampled. table_misses, wrong_returns and failed_guards count the\n"
            "indirect jumps, calls and returns that went a slow way.\n\n"
            "A sort key is the name of any figure's column in --format csv. A weighted_\n"
            "figure is a size times executions, and as a key may go without that word.",
    .examples = "  tbstats jit\n"
                "  tbstats jit --by region --sort time\n"
                "  tbstats jit --sort table_misses\n"
                "  tbstats jit --by opcode --sort excess\n"
                "  tbstats jit --by op --function 'luaV_*'\n"
                "  tbstats jit --sort spills -n 5",
    .takes = TAKES_ALL,
    .options =
        (const GOptionEntry[]){
            {"by", 0, 0, G_OPTION_ARG_FILENAME, &by_option,
             "block (the default), function, region, opcode, op or helper", "WHAT"},
            {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort_option,
             "largest first (default cost; for helpers, executions)", "KEY"},
            COMMAND_ROWS_OPTION(rows_option),
            SCOPE_THREAD_OPTIONS,
            SCOPE_CODE_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_jit,
};
