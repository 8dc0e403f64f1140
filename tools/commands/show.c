/* tbstats show: one block, from its source to its host code; or one region. */
#include "base/parse.h"
#include "base/sort.h"
#include "base/text.h"
#include "tools/analysis/block_code.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/scope.h"
#include "tools/analysis/source_cells.h"
#include "tools/commands/show_region.h"

#include <inttypes.h>

enum { TRANSLATIONS_IN_TEXT = 8 };

static char *translation_option, *rows_option;

/* --- The block and its translations --- */

static Table *describe_block(const Scope *scope, const ProfileTranslation *shown, Format format)
{
    const Profile *profile = scope->profile;
    const RecConfig *config = &profile->config;
    const ProfileBlock *block = &profile->blocks[shown->block];
    const ProfileFunction *function = profile_function_of(profile, block);
    g_autofree char *place = locate_describe(function, block->address);
    g_autofree char *title =
        g_strdup_printf("tb:%u  %s  %s:0x%" PRIx64, shown->block + 1, place,
                        profile_module_of(profile, block)->name, block->address);

    Table *table =
        table_new(format == FORMAT_TABLE ? TABLE_ROWS : TABLE_RECORD, "block", title, NULL);
    table_id(table_field(table, "block"), shown->block + 1);
    table_text(table_field(table, "module"), profile_module_of(profile, block)->name);
    table_address(table_field(table, "addr"), block->address);
    table_text(table_field(table, "function"), function->name);
    table_count_if(table_field(table, "executions"), config->exec, block->executions);
    scope_add_totals(scope, table, block->retired, block->samples);
    table_count(table_field(table, "guest_insns"), block->guest_insns);
    table_count(table_field(table, "guest_bytes"), block->guest_bytes);
    table_id(table_field(table, "translation"), shown->id);
    table_hide(table, "block module addr function translation");
    table_optional(table, "guest_bytes samples retired time_error time coverage executions");
    return table;
}

static void add_translation(Table *table, const Profile *profile, const Regions *regions,
                            const ProfileTranslation *each, Format format)
{
    const RecConfig *config = &profile->config;
    table_id(table, each->id);
    table_id(table, each->process);
    table_id(table, each->region);
    table_count_if(table, config->exec, each->executions);
#define X(name) table_count_if(table, config->jit, each->metrics.name);
    REC_METRICS(X)
#undef X
    double hot_bytes = each->metrics.host_bytes - each->metrics.cold_bytes;
    if (config->jit)
        table_real(table, hot_bytes / profile->blocks[each->block].guest_insns, 2);
    else
        table_null(table);
    region_dispatch_cells(table, regions, &regions->dispatches[each - profile->translations],
                          format);
}

/* The most executed first. */
static Table *list_translations(const Profile *profile, const Regions *regions, uint32_t block,
                                Format format)
{
    g_autofree SortKey *order = g_new(SortKey, profile->blocks[block].translations);
    size_t count = 0;
    for (size_t i = 0; i < profile->translation_count; i++)
        if (profile->translations[i].block == block)
            order[count++] = (SortKey){~profile->translations[i].executions, i};
    sort_keys(order, count);

#define X(name) " " #name
    Table *table =
        table_new(TABLE_ROWS, "translations", NULL,
                  "translation process region executions" REC_METRICS(X) " hg" DISPATCH_COUNTS(X));
#undef X
    table_optional(table, "process probe_bytes host_insns helper_calls cold_bytes fills syncs "
                          "spills table_misses wrong_returns failed_guards region hg ops ops_opt "
                          "host_bytes executions");
    size_t listed = format == FORMAT_TABLE ? MIN(count, TRANSLATIONS_IN_TEXT) : count;
    for (size_t i = 0; i < listed; i++)
        add_translation(table, profile, regions, &profile->translations[order[i].index], format);
    if (listed < count)
        table_note(table, "and %zu more", count - listed);
    return table;
}

/* --- Its code, a line to a row, for CSV and JSON --- */

/* The caller frees it. */
static char *hex_of(const uint8_t *bytes, size_t size)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

/* What a line of host code is for, or NULL for an op on the usual path. The caller frees it. */
static char *remark_on(const HostLine *line)
{
    const char *role = line->span.role == REC_ROLE_OP ? NULL : listing_role_name(line->span.role);
    return line->span.cold ? g_strjoin(" ", "cold", role, NULL) : g_strdup(role);
}

typedef struct {
    const char *stage, *text;
    const ProfileInsn *counted; /* or NULL */
    const HostLine *host;       /* or NULL */
} Line;

static void add_line(Table *table, const RecConfig *config, const SourceTrail *trail,
                     uint64_t address, Line line)
{
    g_autofree char *remark = line.host ? remark_on(line.host) : NULL;
    g_autofree char *bytes = line.host      ? hex_of(line.host->bytes.data, line.host->bytes.size)
                             : line.counted ? hex_of(line.counted->bytes, line.counted->size)
                                            : NULL;
    table_address(table, address);
    table_text(table, line.stage);
    table_text(table, line.text);
    table_text(table, remark);
    table_count_if(table, line.counted && config->exec,
                   line.counted ? line.counted->executions : 0);
    table_count_if(table, line.counted && config->sample_hz,
                   line.counted ? line.counted->samples : 0);
    if (line.host)
        table_address(table, line.host->address);
    else
        table_null(table);
    table_text(table, bytes);
    source_trail_cells(trail, table);
}

/* The texts of one guest instruction's ops. The caller frees the array. */
static GPtrArray *ops_of(const GArray *ir, unsigned insn)
{
    GPtrArray *texts = g_ptr_array_new();
    for (IrLine *op = (IrLine *)ir->data, *end = op + ir->len; op < end; op++)
        if (op->insn == insn && !op->is_mark)
            g_ptr_array_add(texts, op->text);
    return texts;
}

static Table *list_lines(const BlockCode *code, const RecConfig *config, SourceTrail trail)
{
    Table *table =
        table_new(TABLE_ROWS, "code", NULL,
                  "addr stage text role executions samples host_addr bytes " SOURCE_TRAIL_COLUMNS);
    for (unsigned insn = 0; insn < code->insn_count; insn++) {
        uint64_t address = code->insns[insn].address;
        source_trail_follow(&trail, table, "addr", address);
        add_line(table, config, &trail, address,
                 (Line){"guest", code->guest[insn], &code->insns[insn], NULL});
        for (int optimised = 0; optimised <= 1; optimised++) {
            g_autoptr(GPtrArray) ops = ops_of(optimised ? code->ir_opt : code->ir, insn);
            for (unsigned i = 0; i < ops->len; i++)
                add_line(table, config, &trail, address,
                         (Line){.stage = optimised ? "ir_opt" : "ir", .text = ops->pdata[i]});
        }
        for (unsigned i = 0; i < code->host->len; i++) {
            const HostLine *host = &g_array_index(code->host, HostLine, i);
            if (block_code_insn_of(code, host) == insn)
                add_line(table, config, &trail, address, (Line){"host", host->text, NULL, host});
        }
    }
    return table;
}

/* --- Its code as text --- */

/* The texts of one guest instruction's hot host code. The caller frees the array. */
static GPtrArray *hot_code_of(const BlockCode *code, unsigned insn)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < code->host->len; i++) {
        const HostLine *line = &g_array_index(code->host, HostLine, i);
        g_autofree char *remark = remark_on(line);
        if (!line->span.cold && block_code_insn_of(code, line) == insn)
            g_ptr_array_add(texts, g_strjoin("  ; ", line->text, remark, NULL));
    }
    return texts;
}

/* From the widest to the narrowest. */
typedef enum {
    SIDE_BY_SIDE,
    GUEST_ABOVE, /* each instruction is a heading over the other stages */
    STACKED,
} Arrangement;

enum { STAGES = 3 }; /* after the guest's */

static void add_guest_cells(Table *table, const BlockCode *code, unsigned insn)
{
    table_address(table, code->insns[insn].address);
    if (code->insns[insn].samples)
        table_count(table, code->insns[insn].samples);
    else
        table_blanks(table, "samples");
}

static void add_stacked(Table *table, const BlockCode *code, unsigned insn,
                        GPtrArray *const *stages)
{
    static const char *const names[STAGES] = {"ir", "ir_opt", "host"};
    add_guest_cells(table, code, insn);
    table_text(table, "guest");
    table_text(table, code->guest[insn]);
    table_look(table, LOOK_BOLD);
    for (int i = 0; i < STAGES; i++) {
        for (unsigned row = 0; row < stages[i]->len; row++) {
            table_blanks(table, "addr samples");
            table_text(table, row ? "" : names[i]);
            table_look(table, LOOK_FAINT);
            table_text(table, stages[i]->pdata[row]);
        }
    }
}

/* Breaks the few long ops, which would make their whole column wide. Takes the array. */
static GPtrArray *wrap_ops(GPtrArray *ops)
{
    enum { OP_WIDTH = 30 };
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < ops->len; i++) {
        g_auto(GStrv) lines = text_wrap(ops->pdata[i], OP_WIDTH);
        for (char **line = lines; *line; line++)
            g_ptr_array_add(texts, g_strconcat(line == lines ? "" : "  ", *line, NULL));
    }
    g_ptr_array_unref(ops);
    return texts;
}

static void add_abreast(Table *table, const BlockCode *code, unsigned insn,
                        GPtrArray *const *stages, Arrangement arrangement)
{
    const ProfileInsn *guest = &code->insns[insn];
    g_autofree char *samples = g_strdup_printf("  (samples: %s)", text_count(guest->samples).text);
    if (arrangement == GUEST_ABOVE)
        table_remark(table, "addr", LOOK_BOLD, "0x%" PRIx64 "  %s%s", guest->address,
                     code->guest[insn], guest->samples ? samples : "");
    unsigned rows = MAX(MAX(stages[0]->len, stages[1]->len), MAX(stages[2]->len, 1));
    for (unsigned row = 0; row < rows; row++) {
        if (row)
            table_blanks(table, "addr samples");
        else
            add_guest_cells(table, code, insn);
        table_text(table, row ? "" : code->guest[insn]);
        table_look(table, LOOK_BOLD);
        for (int i = 0; i < STAGES; i++)
            table_text(table, row < stages[i]->len ? stages[i]->pdata[row] : "");
    }
}

static Table *arrange(const BlockCode *code, SourceTrail trail, const char *title,
                      Arrangement arrangement)
{
    Table *table = table_new(TABLE_ROWS, "code", title,
                             arrangement == STACKED ? "addr samples stage text"
                                                    : "addr samples guest ir ir_opt host");
    table_optional(table, "samples");
    if (arrangement == GUEST_ABOVE)
        table_hide(table, "addr samples guest");
    if (!code->detail)
        table_hide(table, "ir ir_opt host");
    for (unsigned insn = 0; insn < code->insn_count; insn++) {
        g_autoptr(GPtrArray) before = ops_of(code->ir, insn);
        g_autoptr(GPtrArray) after = ops_of(code->ir_opt, insn);
        if (arrangement != STACKED) {
            before = wrap_ops(before);
            after = wrap_ops(after);
        }
        g_autoptr(GPtrArray) host = hot_code_of(code, insn);
        GPtrArray *stages[STAGES] = {before, after, host};
        source_trail_follow(&trail, table, "addr", code->insns[insn].address);
        if (arrangement == STACKED)
            add_stacked(table, code, insn, stages);
        else
            add_abreast(table, code, insn, stages, arrangement);
    }
    return table;
}

static Table *arrange_to_fit(const BlockCode *code, SourceTrail trail, uint32_t translation)
{
    g_autofree char *title = g_strdup_printf("Translation %u", translation);
    unsigned width = table_stdout_style(FORMAT_TABLE).width;
    for (Arrangement arrangement = SIDE_BY_SIDE;; arrangement++) {
        Table *table = arrange(code, trail, title, arrangement);
        if (!width || !code->detail || arrangement == STACKED || table_text_width(table) <= width)
            return table;
        table_free(table);
    }
}

/* NULL if there is none. */
static Table *list_cold_code(const BlockCode *code)
{
    g_autoptr(Table) table =
        table_new(TABLE_ROWS, "cold", "Out of line", "addr host_addr host role");
    table_optional(table, "host_addr");
    for (unsigned i = 0; i < code->host->len; i++) {
        const HostLine *line = &g_array_index(code->host, HostLine, i);
        if (!line->span.cold)
            continue;
        table_address(table, code->insns[block_code_insn_of(code, line)].address);
        table_address(table, line->address);
        table_text(table, line->text);
        table_text(table, listing_role_name(line->span.role));
    }
    return table_row_count(table) ? g_steal_pointer(&table) : NULL;
}

/* --- The command --- */

static void print_block(const Scope *scope, const Regions *regions, const ProfileTranslation *shown,
                        const BlockCode *code, Sources *sources, Format format)
{
    const Profile *profile = scope->profile;
    const ProfileBlock *block = &profile->blocks[shown->block];
    SourceTrail trail = {.sources = sources, .module = profile_function_of(profile, block)->module};
    g_autoptr(Table) about = describe_block(scope, shown, format);
    g_autoptr(Table) translations = list_translations(profile, regions, shown->block, format);
    bool as_text = format == FORMAT_TABLE;
    g_autoptr(Table) lines = as_text ? arrange_to_fit(code, trail, shown->id)
                                     : list_lines(code, &profile->config, trail);
    g_autoptr(Table) cold = as_text ? list_cold_code(code) : NULL;
    Table *tables[] = {about, translations, lines, cold};
    if (as_text && shown->promoted)
        table_note(translations, "`tbstats show " REGION_PREFIX "%u` lays out its region",
                   shown->region);
    if (!profile->config.jit)
        table_note(lines, "run %d has no IR or host code: record it with tbemu -d tb-stats",
                   profile->run);
    table_print_all(tables, G_N_ELEMENTS(tables), lines, format);
}

static const ProfileTranslation *choose_translation(const Invocation *call, const Profile *profile,
                                                    uint64_t id, GError **error)
{
    const ProfileBlock *block =
        call->arg_count ? locate_block(profile, call->args[0], error) : NULL;
    if (call->arg_count && !block)
        return NULL;
    if (block && !id)
        return &profile->translations[block->best];
    const ProfileTranslation *translation = profile_translation(profile, id);
    if (translation && (!block || &profile->blocks[translation->block] == block))
        return translation;
    (void)fail(error, "run %d has no translation %" PRIu64 "%s", profile->run, id,
               block ? " of that block" : "");
    return NULL;
}

/* CSV and JSON have every row, unless -n is given. */
static bool show_region(Invocation *call, const char *id, GError **error)
{
    RegionReport report = {.format = call->format, .rows = UINT64_MAX};
    if (translation_option)
        return fail_usage(error, "--translation is for a block, not a region");
    if ((rows_option || call->format == FORMAT_TABLE) &&
        !command_row_limit(rows_option, &report.rows, error))
        return false;
    g_autoptr(Scope) scope = scope_load(call, error);
    const ProfileTranslation *head = scope ? region_find_head(scope->profile, id, error) : NULL;
    g_autoptr(CodeReader) reader =
        head ? code_reader_new(call->store, call->run, scope->profile, error) : NULL;
    g_autoptr(Regions) regions = reader ? regions_load(call->store, scope->profile, error) : NULL;
    if (!regions)
        return false;
    report.scope = scope;
    report.regions = regions;
    report.reader = reader;
    g_auto(RegionTables) shown = region_tables_new(&report, head);
    Table *tables[] = {shown.about, shown.blocks, shown.exits};
    table_print_all(tables, G_N_ELEMENTS(tables), shown.blocks, call->format);
    return true;
}

static bool run_show(Invocation *call, GError **error)
{
    if (call->arg_count && g_str_has_prefix(call->args[0], REGION_PREFIX))
        return show_region(call, call->args[0] + strlen(REGION_PREFIX), error);
    if (rows_option)
        return fail_usage(error, "-n is for a region, not a block");
    uint64_t id = 0;
    if (translation_option && !parse_number(translation_option, 1, UINT32_MAX, &id, NULL))
        return fail_usage(error, "--translation takes an id, not '%s'", translation_option);
    if (!id && !call->arg_count)
        return fail_usage(error, "usage: tbstats show [OPTION...] BLOCK");
    g_autoptr(Scope) scope = scope_load(call, error);
    const ProfileTranslation *shown =
        scope ? choose_translation(call, scope->profile, id, error) : NULL;
    if (!shown)
        return false;
    g_autoptr(CodeReader) reader = code_reader_new(call->store, call->run, scope->profile, error);
    g_autoptr(BlockCode) code = reader ? block_code_read(reader, shown, error) : NULL;
    g_autoptr(Sources) sources = sources_new(scope->profile, call->run->sysroot);
    g_autoptr(Regions) regions = code ? regions_load(call->store, scope->profile, error) : NULL;
    if (regions)
        print_block(scope, regions, shown, code, sources, call->format);
    return regions != NULL;
}

const Command show_command = {
    .name = "show",
    .arguments = "BLOCK",
    .summary = "lay out a block's source, IR and host code, or a region",
    .help = LOCATE_BLOCK_HELP
    "\n\n"
    "region:ID instead shows a region: its blocks in the order of their code, the\n"
    "guest registers that host registers hold, its exits, and why it grew no further.",
    .examples = "  tbstats show tb:412\n"
                "  tbstats show main+0x1c\n"
                "  tbstats show region:1290\n"
                "  tbstats show libc.so.6:0x7a2f0 --format json",
    .takes = TAKES_ALL,
    .max_args = 1,
    .options =
        (const GOptionEntry[]){
            {"translation", 0, 0, G_OPTION_ARG_FILENAME, &translation_option,
             "this one, not the most executed; BLOCK may be left out", "ID"},
            {"rows", 'n', 0, G_OPTION_ARG_FILENAME, &rows_option,
             "at most N of a region's blocks (in text 20; 0 for all)", "N"},
            SOURCES_OPTION,
            SCOPE_THREAD_OPTIONS,
            G_OPTION_ENTRY_NULL,
        },
    .run = run_show,
};
