/* From the records of a trace to named, typed values. */
#include "base/names.h"
#include "base/text.h"
#include "record/code/registers.h"
#include "tools/analysis/locate.h"
#include "tools/commands/vars/vars.h"

#include <inttypes.h>

const char *vars_kind_name(RecValueKind kind)
{
#define X(name, plural, singular) singular,
    static const char *const names[] = {REC_VALUE_KINDS(X)};
#undef X
    return names[kind];
}

/* --- Opening --- */

static void free_spot(void *item)
{
    Spot *spot = item;
    g_array_unref(spot->variables);
    g_free(spot);
}

/* As -vartrace has it, or as the rows do. */
static int choose_kind(const char *word, GError **error)
{
    for (RecValueKind kind = 0; kind < REC_VALUE_KIND_COUNT; kind++)
        if (g_str_equal(word, vars_kind_name(kind)))
            return kind;
    return command_choose("kind", word, rec_value_kind_names, error);
}

static bool choose_kinds(Vars *vars, const Invocation *call, GError **error)
{
    uint32_t recorded = call->run->config.values.kinds;
    if (!recorded)
        return command_lacks(call, "traced values", "-vartrace args,returns,reads,writes", error);
    vars->kinds = vars->options->kinds ? 0 : UINT32_MAX;
    g_auto(GStrv) words = g_strsplit(vars->options->kinds ?: "", ",", -1);
    for (char **word = words; *word; word++) {
        int kind = choose_kind(*word, error);
        if (kind < 0)
            return false;
        bool local = vars_is_access(kind) && rec_values_include(recorded, kind, true);
        if (!local && !(recorded & 1U << kind)) {
            g_autofree char *flag = g_strconcat("-vartrace ", rec_value_kind_names[kind], NULL);
            return command_lacks(call, rec_value_kind_names[kind], flag, error);
        }
        vars->kinds |= 1U << kind;
    }
    return true;
}

Vars *vars_open(Invocation *call, const VarsOptions *options, GError **error)
{
    g_autoptr(Vars) vars = g_new0(Vars, 1);
    vars->options = options;
    vars->spots = g_hash_table_new_full(NULL, NULL, NULL, free_spot);
    vars->strings = g_string_chunk_new(4096);
    if (options->address && !locate_parse_address(options->address, &vars->address)) {
        (void)fail_usage(error, "--address takes an address in hex, as in 0x1f40, not '%s'",
                         options->address);
        return NULL;
    }
    if (!command_open_run(call, error) || !choose_kinds(vars, call, error) ||
        !(vars->scope = scope_load(call, error)))
        return NULL;
    vars->profile = vars->scope->profile;
    vars->trace = store_trace_open(call->store, call->run->run);
    vars->sources = sources_new(vars->profile, call->run->sysroot);
    if (!(vars->sites = value_sites_load(call->store, vars->profile, error)) ||
        !(vars->names = data_names_new(vars->profile, call->run, error)))
        return NULL;
    if (options->callers && *vars->profile->config.pt.only) {
        (void)fail(error, "--callers needs every block in the trace, and this run has -pt only=");
        return NULL;
    }
    if (options->callers)
        vars->sites->exits = callers_load_exits(call->store, vars->profile);
    bare_signature_init(&vars->bare, data_names_abi(vars->names));
    return g_steal_pointer(&vars);
}

void vars_free(Vars *vars)
{
    g_hash_table_unref(vars->spots);
    g_string_chunk_free(vars->strings);
    g_clear_pointer(&vars->names, data_names_free);
    g_clear_pointer(&vars->sources, sources_free);
    g_clear_pointer(&vars->sites, value_sites_free);
    g_clear_pointer(&vars->trace, store_trace_free);
    g_clear_pointer(&vars->scope, scope_free);
    g_free(vars);
}

/* --- The variables of a site --- */

static G_GNUC_PRINTF(2, 3) const char *make_name(Vars *vars, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *name = g_strdup_vprintf(format, args);
    va_end(args);
    return g_string_chunk_insert_const(vars->strings, name);
}

/* By its variable, by any end of its path, or by its struct's name and its field's. */
static bool access_matches(const char *pattern, const Access *access)
{
    if (!access || !access->expression)
        return false;
    for (const char *rest = access->expression; (rest = strpbrk(rest, ".>"));)
        if (name_matches(pattern, ++rest))
            return true;
    const char *tag = access->field && access->type_name ? strrchr(access->type_name, ' ') : NULL;
    g_autofree char *member =
        access->field ? g_strjoin(".", tag ? tag + 1 : access->type_name, access->field, NULL)
                      : NULL;
    return name_matches(pattern, access->variable) || name_matches(pattern, member);
}

static void add_variable(const Vars *vars, Spot *spot, Variable variable, const Access *access)
{
    const char *pattern = vars->options->variable;
    variable.spot = spot;
    if (name_matches(pattern, variable.name) || access_matches(pattern, access))
        g_array_append_val(spot->variables, variable);
}

static Variable one_word(const char *name, unsigned word, unsigned size)
{
    return (Variable){.name = name, .first_word = word, .piece_count = 1, .pieces[0].size = size};
}

static void add_access(Vars *vars, Spot *spot, const RecSite *site, const ProfileInsn *insn)
{
    const Access *access =
        access_after(data_names_access(vars->names, insn), rec_site_ordinal(site));
    Variable variable = one_word(access ? access->expression : NULL, 1, site->size);
    if (variable.name) {
        variable.scope = access->scope;
        variable.type = access->type;
        variable.bit_offset = access->bit_offset;
        variable.bit_size = access->bit_size;
    } else {
        variable.name =
            make_name(vars, "[%s]", access_class_name(access ? access->class : ACCESS_UNKNOWN));
        variable.scope = spot->function->name;
    }
    add_variable(vars, spot, variable, access);
}

/* Adds nothing, and returns false, unless the signature accounts for the site's words. */
static bool add_parameters(Vars *vars, Spot *spot, const RecSite *site, const Signature *signature)
{
    bool arguments = site->kind == REC_VALUE_ARGS;
    const Parameter *first = arguments ? signature->parameters : &signature->result;
    unsigned count = arguments ? signature->count : signature->has_result;
    unsigned word = 0;
    for (const Parameter *each = first; each < first + count; word += each++->piece_count) {
        Variable variable = {.name = each->name,
                             .scope = spot->function->name,
                             .type = each->type,
                             .by_reference = each->by_reference,
                             .first_word = word,
                             .piece_count = each->piece_count};
        memcpy(variable.pieces, each->pieces, sizeof variable.pieces);
        if (!variable.name)
            variable.name = arguments ? make_name(vars, "[argument %td]", each - first + 1)
                                      : make_name(vars, "%s()", spot->function->name);
        if (word + each->piece_count <= site->words)
            add_variable(vars, spot, variable, NULL);
    }
    if (MIN(word, REC_MAX_WORDS) != site->words)
        g_array_set_size(spot->variables, 0);
    return MIN(word, REC_MAX_WORDS) == site->words;
}

static void add_call(Vars *vars, Spot *spot, const RecSite *site)
{
    const Signature *signature = &vars->bare.signature;
    if (site->flags & REC_SITE_LOCATED) {
        Namer *namer = data_names_module(vars->names, spot->function->module);
        signature = namer ? namer_signature(namer, spot->address) : NULL;
    }
    if (signature && add_parameters(vars, spot, site, signature))
        return;
    for (unsigned i = 0; i < site->words; i++) {
        Variable word = one_word(make_name(vars, "[word %u]", i + 1), i, sizeof(uint64_t));
        word.scope = spot->function->name;
        add_variable(vars, spot, word, NULL);
    }
}

static void add_syscall(Vars *vars, Spot *spot, const ValueRecord *record)
{
    Variable variable =
        one_word(make_name(vars, "[system call %s]", record->syscall), 1, record->site.size);
    variable.scope = spot->function->name;
    add_variable(vars, spot, variable, NULL);
}

static void add_registers(Vars *vars, Spot *spot)
{
    const Abi *abi = data_names_abi(vars->names);
    for (unsigned i = 0; i < abi->register_count; i++)
        if (abi->register_name(i))
            add_variable(vars, spot, one_word(abi->register_name(i), i, sizeof(uint64_t)), NULL);
}

/* To --kind, an access to a local variable is also a read or a write. */
static bool site_is_chosen(const Vars *vars, const RecSite *site)
{
    return (vars->kinds & 1U << site->kind ||
            rec_values_include(vars->kinds, site->kind, site->flags & REC_SITE_LOCAL)) &&
           (!vars->options->address || vars_is_access(site->kind));
}

static Spot *new_spot(Vars *vars, const ValueRecord *record)
{
    const RecSite *site = &record->site;
    ProfileInsn insn = value_site_insn(vars->profile, site);
    Spot *spot = g_new(Spot, 1);
    *spot = (Spot){site->kind, &vars->profile->functions[insn.function], insn.address,
                   .variables = g_array_new(false, false, sizeof(Variable))};
    if (!vars->scope->functions[insn.function] || !site_is_chosen(vars, site))
        return spot;
    if (site->kind == REC_VALUE_REGS)
        add_registers(vars, spot);
    else if (site->id == REC_SYSCALL_SITE)
        add_syscall(vars, spot, record);
    else if (vars_is_access(site->kind))
        add_access(vars, spot, site, &insn);
    else
        add_call(vars, spot, site);
    if (!spot->variables->len ||
        !sources_find(vars->sources, spot->function->module, spot->address, &spot->source))
        spot->source = (SourcePlace){0};
    return spot;
}

/* --- Visiting --- */

typedef struct {
    Vars *vars;
    VarsVisitor *visit;
    void *context;
} Visit;

/* A made-up site is told by its translation, and a system call's also by its name and size. */
static uint64_t spot_key(const ValueRecord *record)
{
    const RecSite *site = &record->site;
    uint64_t translation = (uint64_t)site->translation << 32;
    if (site->id == REC_SYSCALL_SITE)
        return translation | g_quark_from_string(record->syscall) << 4 | site->size;
    return site->id ? site->id : translation;
}

static bool visit_record(const ValueRecord *record, void *context)
{
    const Visit *visit = context;
    Vars *vars = visit->vars;
    const RecSite *site = &record->site;
    void *key = GSIZE_TO_POINTER(spot_key(record));
    Spot *spot = g_hash_table_lookup(vars->spots, key);
    if (!spot) {
        spot = new_spot(vars, record);
        g_hash_table_insert(vars->spots, key, spot);
    }
    if (!spot->variables->len ||
        (vars->options->address && vars->address - record->words[0] >= site->size))
        return true;
    return visit->visit(spot, record, visit->context);
}

static void keep_chosen_threads(const Vars *vars, GArray *threads)
{
    const Profile *profile = vars->profile;
    for (unsigned i = threads->len; vars->scope->narrowed && i-- > 0;) {
        const PtContext *context = &g_array_index(threads, StoreThread, i).context;
        bool chosen = false;
        for (size_t k = 0; k < profile->thread_count; k++)
            chosen |= vars->scope->threads[k] && profile->threads[k].process == context->process &&
                      profile->threads[k].tid == (uint32_t)context->tid;
        if (!chosen)
            g_array_remove_index(threads, i);
    }
}

bool vars_visit(Vars *vars, VarsVisitor *visit, void *context, GError **error)
{
    StoreTrace *trace = vars->trace;
    keep_chosen_threads(vars, trace->threads);
    if (!trace->threads->len)
        return fail(error, "run %d has no trace%s", vars->profile->run,
                    vars->profile->config.pt.source == REC_PT_EXTERNAL
                        ? " yet: add it with tbstats pt import perf.data"
                        : ": tbemu could not write it");
    g_autoptr(GPtrArray) streams = NULL;
    g_autoptr(PtReader) reader = pt_read_run(trace, &vars->options->window, &streams, error);
    if (!reader)
        return false;
    g_auto(Progress) progress = {0};
    pt_show_progress(trace, &progress, "reading values");
    uint64_t gaps =
        values_visit(vars->sites, reader, rec_register_count(data_names_abi(vars->names)->ir),
                     visit_record, &(Visit){vars, visit, context});
    trace->on_fetch = NULL;
    const RecValuesConfig *traced = &vars->profile->config.values;
    if (vars->options->address && (traced->located || *traced->only))
        command_warn("this run has -vartrace %s, so other code may have accessed the address too",
                     traced->located ? "located" : "only=");
    if (gaps)
        command_warn("values are missing at %s in the trace; `tbstats pt report` lists them",
                     text_amount(gaps, "gap").text);
    return store_ok(trace->store, error);
}

/* --- Values --- */

Value vars_value(const Variable *variable, const ValueRecord *record)
{
    Value value = {0};
    for (unsigned i = 0; i < variable->piece_count; i++) {
        const Piece *piece = &variable->pieces[i];
        if (piece->offset + piece->size > sizeof value.words)
            continue;
        memcpy((uint8_t *)value.words + piece->offset, &record->words[variable->first_word + i],
               piece->size);
        value.size = MAX(value.size, (unsigned)piece->offset + piece->size);
    }
    if (variable->bit_size && variable->type)
        value.words[0] =
            type_extend(variable->type, value.words[0], variable->bit_offset, variable->bit_size);
    return value;
}

static void print_symbol(const Vars *vars, GString *out, uint64_t pointer, uint32_t process)
{
    const GArray *biases = vars->sites->biases;
    for (unsigned i = 0; pointer && i < biases->len; i++) {
        const ModuleBias *bias = &g_array_index(biases, ModuleBias, i);
        Namer *namer = bias->process == process && pointer >= bias->bias
                           ? data_names_module(vars->names, bias->module)
                           : NULL;
        uint64_t offset = 0;
        const char *name = namer ? namer_symbol(namer, pointer - bias->bias, &offset) : NULL;
        if (name) {
            g_string_append_printf(out, offset ? " <%s+0x%" PRIx64 ">" : " <%s>", name, offset);
            return;
        }
    }
}

void vars_print(const Vars *vars, GString *out, const Variable *variable, const Value *value,
                uint32_t process)
{
    const Type *type = variable->type;
    if (!variable->piece_count)
        g_string_append(out, type && type->size ? "optimised out" : "{}");
    else if (variable->by_reference)
        g_string_append_printf(out, "at 0x%" PRIx64, value->words[0]);
    else
        type_print(out, type, value->words, variable->bit_size && type ? type->size : value->size);
    if (variable->by_reference || (type && type->kind == TYPE_POINTER))
        print_symbol(vars, out, value->words[0], process);
}

/* As text in CSV, a negative number would be guarded like a formula. */
void vars_value_cell(Table *table, const char *text, Format format)
{
    bool negative = format == FORMAT_CSV && text[0] == '-' && g_ascii_isdigit(text[1]);
    char *end = NULL;
    double real = negative ? g_ascii_strtod(text, &end) : 0;
    int64_t whole = 0;
    if (negative && g_ascii_string_to_signed(text, 10, INT64_MIN, -1, &whole, NULL))
        table_id(table, whole);
    else if (negative && !*end)
        table_real(table, real, TABLE_ALL_DECIMALS);
    else
        table_text(table, text);
}

void vars_spot_cells(const Vars *vars, Table *table, const Spot *spot, Format format)
{
    const char *path = spot->source.path;
    table_text(table, vars->profile->modules[spot->function->module].name);
    table_address(table, spot->address);
    table_text(table, spot->function->name);
    if (format == FORMAT_TABLE && path) {
        table_textf(table, "%s:%d", basename(path), spot->source.line);
        return;
    }
    table_text(table, path);
    if (path)
        table_id(table, spot->source.line);
    else if (format != FORMAT_TABLE)
        table_null(table);
}
