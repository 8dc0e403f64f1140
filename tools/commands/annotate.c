/* tbstats annotate: a function's counts and time, beside its source and its instructions. */
#include "base/names.h"
#include "base/parse.h"
#include "base/text.h"
#include "tools/analysis/data_names.h"
#include "tools/analysis/decoder.h"
#include "tools/analysis/line_tree.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/scope.h"
#include "tools/analysis/source_cells.h"
#include "tools/analysis/vector_use.h"

#include <inttypes.h>

enum { LONGEST_GAP_SHOWN = 6, INDENT = 2, SMALLEST_PART_OPENED = 100 };

static gboolean lines_option, code_option, vars_option;
static char *depth_option;

typedef struct {
    const Scope *scope;
    const ProfileFunction *function;
    const Decoder *decoder;
    const Vectors *vectors;
    Sources *sources;
    DataNames *variables; /* or NULL */
    Format format;
    uint64_t depth; /* of inlined calls that the lines are listed to */
    Table *table;
    SourceTrail trail;
    uint64_t listed_to; /* the address after the last instruction */
} Annotation;

static Table *describe_function(const Annotation *work)
{
    const Profile *profile = work->scope->profile;
    const ProfileFunction *function = work->function;
    const char *module = profile->modules[function->module].name;
    g_autofree char *title =
        g_strdup_printf("%s  %s:0x%" PRIx64, function->name, module, function->address);
    TableShape shape = work->format == FORMAT_TABLE ? TABLE_ROWS : TABLE_RECORD;
    Table *table = table_new(shape, "function", title, NULL);
    table_text(table_field(table, "module"), module);
    table_address(table_field(table, "addr"), function->address);
    table_text(table_field(table, "function"), function->name);
    table_text(table_field(table, "symbol"), function->symbol);
    table_count(table_field(table, "calls"), function->calls);
    scope_add_totals(work->scope, table, function->retired, function->samples);
    scope_miss_columns(work->scope, table);
    scope_add_misses(work->scope, table, &function->misses);
    table_hide(table, "module addr function symbol");
    table_optional(table, "samples time_error time");
    return table;
}

#define COUNT_COLUMNS "executions retired share samples time"

#define X(name) " " #name
#define MISS_COLUMNS MISS_KINDS(X)

static const char *count_columns(const Annotation *work)
{
    return model_is_on(&work->scope->profile->config.model) ? COUNT_COLUMNS MISS_COLUMNS
                                                            : COUNT_COLUMNS;
}

/* Gives work->table the columns of add_counts, and then these. */
static void start_table(Annotation *work, const char *name, const char *columns)
{
    g_autofree char *all = g_strjoin(" ", count_columns(work), columns, NULL);
    work->table = table_new(TABLE_ROWS, name, NULL, all);
}

static void add_counts(const Annotation *work, uint64_t executions, uint64_t retired,
                       uint64_t samples, const Misses *misses)
{
    Table *table = work->table;
    table_count(table, executions);
    table_count(table, retired);
    table_share(table, retired, work->function->retired);
    table_count_if(table, work->scope->profile->config.sample_hz, samples);
    table_share(table, samples, work->scope->run_samples);
    if (!scope_tells_time(work->scope))
        table_blank_latest(table);
    scope_add_misses(work->scope, table, misses);
}

/* --- Lines --- */

static int indent_of(unsigned depth)
{
    return depth ? (int)(depth + 2) * INDENT : 0;
}

/* In text, the lines of one file and inlined function share a heading, and inlining indents. */
static void add_place(const Annotation *work, const SourcePlace *place, unsigned depth)
{
    Table *table = work->table;
    const char *text =
        sources_text(work->sources, work->function->module, place->path, place->line);
    table_id(table, depth);
    source_name_cell(table, place->inlined);
    source_place_cells(table, place->path, place->line);
    if (work->format != FORMAT_TABLE) {
        table_text(table, text);
    } else if (!place->path) {
        table_text(table, "(no line)");
    } else {
        g_autofree char *spaced = source_spaced(text ? text : "");
        table_textf(table, "%*s%s", indent_of(depth), "", depth ? g_strchug(spaced) : spaced);
    }
}

/* The lines between two that have code. */
static void add_gap(const Annotation *work, SourcePlace from, int to, unsigned depth)
{
    if (to - from.line > LONGEST_GAP_SHOWN + 1) {
        table_remark(work->table, "source", LOOK_FAINT, "%*s...", indent_of(depth), "");
        return;
    }
    while (!depth && ++from.line < to &&
           sources_text(work->sources, work->function->module, from.path, from.line)) {
        table_blanks(work->table, count_columns(work));
        add_place(work, &from, depth);
        table_look(work->table, LOOK_FAINT);
    }
}

static void add_heading(const Annotation *work, const SourcePlace *place, unsigned depth)
{
    g_autofree char *file = g_path_get_basename(place->path);
    g_autofree char *name = source_brief_name(place->inlined);
    if (name)
        table_remark(work->table, "source", LOOK_SOURCE, "%*s> %s (%s)", indent_of(depth) - INDENT,
                     "", name, file);
    else
        table_remark(work->table, "source", LOOK_SOURCE, "%s:", file);
}

static void add_line(const Annotation *work, const LineTree *node, const LineTree *before,
                     unsigned depth)
{
    const SourcePlace *place = &node->place;
    if (work->format == FORMAT_TABLE && place->path) {
        if (before && before->place.path == place->path &&
            g_strcmp0(before->place.inlined, place->inlined) == 0)
            add_gap(work, before->place, place->line, depth);
        else
            add_heading(work, place, depth);
    }
    add_counts(work, node->executions, node->retired, node->samples, &node->misses);
    add_place(work, place, depth);
}

/* Unless --depth says otherwise, text keeps to the inlined code that matters. */
static bool is_opened(const Annotation *work, const LineTree *node, unsigned depth)
{
    if (depth_option || work->format != FORMAT_TABLE)
        return depth < work->depth;
    return node->retired > work->function->retired / SMALLEST_PART_OPENED ||
           node->samples > work->function->samples / SMALLEST_PART_OPENED;
}

/* NULL if the function has no lines. */
static Table *list_lines(Annotation *work)
{
    g_autoptr(LineTree) root = line_tree_new(work->sources, work->scope->profile, work->function);
    const LineTree *last = root->inner->len ? root->inner->pdata[root->inner->len - 1] : root;
    if (!last->place.path)
        return NULL;
    start_table(work, "lines", "depth inlined file line source");
    table_hide(work->table, "retired samples depth inlined file");
    table_optional(work->table, "time l1i_misses");
    struct {
        const GPtrArray *nodes;
        unsigned next;
    } path[SOURCES_MAX_FRAMES + 1] = {{root->inner, 0}};
    for (int depth = 0; depth >= 0;) {
        const GPtrArray *nodes = path[depth].nodes;
        unsigned at = path[depth].next++;
        if (at == nodes->len) {
            depth--;
            continue;
        }
        const LineTree *node = nodes->pdata[at];
        add_line(work, node, at ? nodes->pdata[at - 1] : NULL, depth);
        if (is_opened(work, node, depth)) {
            path[++depth].nodes = node->inner;
            path[depth].next = 0;
        }
    }
    return work->table;
}

/* --- Instructions --- */

/* The function that a direct jump or call leaves for, or NULL. The caller frees it. */
static char *describe_target(const Annotation *work, const ProfileInsn *insn)
{
    uint64_t target = 0;
    const ProfileFunction *function =
        work->decoder->target(insn, &target)
            ? locate_function_at(work->scope->profile, work->function->module, target)
            : NULL;
    return function && function != work->function ? locate_describe(function, target) : NULL;
}

static void note_unrun(Annotation *work, uint64_t address)
{
    if (address > work->listed_to)
        table_remark(work->table, "instruction", LOOK_FAINT, "(%s never ran)",
                     text_amount(address - work->listed_to, "byte").text);
}

static void add_insn(const ProfileInsn *insn, void *context)
{
    Annotation *work = context;
    Table *table = work->table;
    note_unrun(work, insn->address);
    work->listed_to = MAX(work->listed_to, insn->address + insn->size);
    source_trail_follow(&work->trail, table, "addr", insn->address);

    char text[DECODER_TEXT];
    work->decoder->disassemble(insn->bytes, insn->size, insn->address, text, sizeof text);
    g_autofree char *target = describe_target(work, insn);
    add_counts(work, insn->executions, insn->executions, insn->samples, &insn->misses);
    table_address(table, insn->address);
    const char *variable = work->variables ? data_names_label(work->variables, insn) : NULL;
    if (work->format == FORMAT_TABLE && (target || variable)) {
        g_autofree char *brief = target ? name_elide(target, 0) : NULL;
        table_textf(table, target ? "%s <%s>" : "%s  %s", text, target ? brief : variable);
    } else {
        table_text(table, text);
    }
    table_text(table, target);
    table_text(table, variable);
    source_trail_cells(&work->trail, table);
    VectorUse use = {0};
    vector_use_add(&use, work->vectors, NULL, insn);
    vector_use_cells(table, &use);
}

static Table *list_code(Annotation *work)
{
    const ProfileFunction *function = work->function;
    start_table(work, "code",
                "addr instruction target variable " SOURCE_TRAIL_COLUMNS " " VECTOR_USE_COLUMNS);
    table_hide(work->table, "retired samples target variable sew lmul " SOURCE_TRAIL_COLUMNS);
    if (work->variables)
        table_hide(work->table, "share");
    table_optional(work->table, "share mean_vl time l1i_misses shape fill");
    work->trail = (SourceTrail){.sources = work->sources, .module = function->module};
    work->listed_to = function->address;
    profile_visit_insns(work->scope->profile, function, add_insn, work);
    note_unrun(work, function->address + function->size);
    return work->table;
}

/* --- The command --- */

static bool print_annotation(Annotation *work, GError **error)
{
    bool both = lines_option == code_option;
    g_autoptr(Table) about = describe_function(work);
    g_autoptr(Table) lines = both || lines_option ? list_lines(work) : NULL;
    g_autoptr(Table) code = both || code_option ? list_code(work) : NULL;
    if (!lines && !code)
        return fail(error, "'%s' has no source lines: " SOURCES_ADVICE, work->function->name);
    if (both && !lines)
        table_note(code, "no source lines: " SOURCES_ADVICE);
    g_autoptr(Table) none = both && !lines && work->format == FORMAT_JSON
                                ? table_new(TABLE_ROWS, "lines", NULL, NULL)
                                : NULL;
    Table *tables[] = {about, lines, none, code};
    table_print_all(tables, G_N_ELEMENTS(tables), code ? code : lines, work->format);
    return true;
}

static bool run_annotate(Invocation *call, GError **error)
{
    Annotation work = {.format = call->format, .depth = SOURCES_MAX_FRAMES};
    if (depth_option && !parse_number(depth_option, 0, UINT32_MAX, &work.depth, NULL))
        return fail_usage(error, "--depth takes a number of calls, not '%s'", depth_option);
    if (!command_open_run(call, error))
        return false;
    if (!call->run->config.exec)
        return command_lacks(call, "execution counts", "-d tb-stats", error);
    g_autoptr(Scope) scope = scope_load(call, error);
    if (!(work.scope = scope) || !(work.decoder = decoder_find(call->run, error)) ||
        !(work.function = locate_function(scope->profile, call->args[0], error)))
        return false;
    g_autoptr(Vectors) vectors = vectors_load(call, scope, error);
    if (!(work.vectors = vectors))
        return false;
    g_autoptr(Sources) sources = sources_new(scope->profile, call->run->sysroot);
    g_autoptr(DataNames) variables =
        vars_option ? data_names_new(scope->profile, call->run, error) : NULL;
    work.sources = sources;
    work.variables = variables;
    return (variables || !vars_option) && print_annotation(&work, error);
}

const Command annotate_command = {
    .name = "annotate",
    .arguments = "FUNCTION",
    .summary = "put counts and time beside a function's source and instructions",
    .help = LOCATE_FUNCTION_HELP
    "\n\n"
    "share is of the function's instructions, and time of the run's CPU time. A\n"
    "line's executions are those of its most-executed instruction. Its figures include\n"
    "the code that was inlined there, which is listed under it if it is over 1% of\n"
    "the function.",
    .examples = "  tbstats annotate main\n"
                "  tbstats annotate Parser::next --lines --depth 1\n"
                "  tbstats annotate libc.so.6:malloc --code --vars",
    .takes = TAKES_ALL,
    .min_args = 1,
    .max_args = 1,
    .options =
        (const GOptionEntry[]){
            {"lines", 0, 0, G_OPTION_ARG_NONE, &lines_option, "only the source lines", NULL},
            {"code", 0, 0, G_OPTION_ARG_NONE, &code_option, "only the instructions", NULL},
            {"vars", 0, 0, G_OPTION_ARG_NONE, &vars_option,
             "name the variable that each load and store uses", NULL},
            {"depth", 0, 0, G_OPTION_ARG_FILENAME, &depth_option,
             "list all inlined lines, to N calls deep", "N"},
            SOURCES_OPTION,
            SCOPE_THREAD_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_annotate,
};
