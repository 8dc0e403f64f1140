/* tbstats summary: a run's totals, what its code cache did, and where its time went. */
#include "tools/commands/tables.h"

#include <math.h>

/* Sums over the translations in scope. */
typedef struct {
    uint64_t count, regions, promoted, invalidated, spanning;
    uint64_t executions;
    double insns; /* this and `weighted` count each translation once for each execution */
    struct {
#define X(name) uint64_t name;
        REC_METRICS(X)
#undef X
    } emitted;
    struct {
#define X(name) double name;
        REC_METRICS(X)
#undef X
    } weighted;
} Sums;

static Sums add_up(const Scope *scope)
{
    const Profile *profile = scope->profile;
    Sums sums = {0};
    uint32_t region = 0;
    for (size_t i = 0; i < profile->translation_count; i++) {
        const ProfileTranslation *each = &profile->translations[i];
        if (scope->narrowed && !each->executions)
            continue;
        double weight = profile->config.exec ? (double)each->executions : 1;
        sums.count++;
        sums.regions += each->region != region;
        region = each->region;
        sums.promoted += each->promoted;
        sums.invalidated += each->invalidated;
        sums.spanning += each->spanning;
        sums.executions += each->executions;
        sums.insns += weight * profile->blocks[each->block].guest_insns;
#define X(name)                              \
    sums.emitted.name += each->metrics.name; \
    sums.weighted.name += weight * each->metrics.name;
        REC_METRICS(X)
#undef X
    }
    return sums;
}

/* The fields of add_run, where all the runs have one value or they add up. */
static sqlite3_stmt *query_joined(const Invocation *call)
{
#define SHARED(name)                                                                    \
    " CASE WHEN count(" name ") = count(*) AND count(DISTINCT " name ") = 1 THEN " name \
    " END AS " name ","
    return store_query(
        call->store,
        "SELECT NULL AS run," SHARED("label") SHARED("command")
            SHARED("options") " min(started) AS started, sum(seconds) AS seconds, %Q AS "
                              "state," SHARED("exit_status") SHARED("signal") SHARED(
                                  "pt_source") " %Q AS counted, count(*) AS runs, sum(exit_status "
                                               "IS NOT 0) AS failed FROM runs",
        call->run->state, call->run->counted);
#undef SHARED
}

static void add_run(Table *record, const Invocation *call)
{
    g_autoptr(sqlite3_stmt) run =
        call->joined
            ? query_joined(call)
            : store_query(
                  call->store,
                  "SELECT run, label, command, options, started, seconds, state, exit_status,"
                  " signal, pt_source, counted FROM runs WHERE run = %d",
                  call->run->run);
    if (!store_step(call->store, run))
        return;
    table_section(record, call->joined ? "Runs" : "Run");
    for (int i = 0; i < sqlite3_column_count(run); i++) {
        table_column(record, sqlite3_column_name(run, i));
        if (sqlite3_column_type(run, i) == SQLITE_INTEGER)
            table_id(record, sqlite3_column_int64(run, i));
        else if (sqlite3_column_type(run, i) == SQLITE_FLOAT)
            table_real(record, sqlite3_column_double(run, i), 3);
        else
            table_text(record, store_text(run, i));
    }
    table_optional(record,
                   "run label command options seconds exit_status signal pt_source counted");
}

/* Of the chosen threads and their processes. */
typedef struct {
    uint64_t processes, threads, flushes;
    uint64_t samples[REC_PHASE_COUNT];
} Activity;

static Activity add_up_threads(const Scope *scope)
{
    const Profile *profile = scope->profile;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Activity activity = {0};
    for (size_t i = 0; i < profile->thread_count; i++) {
        if (!scope->threads[i])
            continue;
        activity.threads++;
        for (RecPhase phase = 0; phase < REC_PHASE_COUNT; phase++)
            activity.samples[phase] += profile->threads[i].samples[phase];
        ProfileProcess *process = profile_process(profile, profile->threads[i].process);
        if (process && g_hash_table_add(seen, process)) {
            activity.processes++;
            activity.flushes += process->flushes;
        }
    }
    return activity;
}

static void add_code(Table *record, const Scope *scope)
{
    const Profile *profile = scope->profile;
    uint64_t modules = 0;
    uint64_t functions = 0;
    uint64_t blocks = 0;
    uint32_t module = UINT32_MAX;
    for (size_t i = 0; i < profile->function_count; i++) {
        const ProfileFunction *function = &profile->functions[i];
        if (scope->narrowed && !function->retired)
            continue;
        functions++;
        modules += function->module != module;
        module = function->module;
    }
    for (size_t i = 0; i < profile->block_count; i++)
        blocks += scope_has_block(scope, &profile->blocks[i]);
    table_count(table_field(record, "modules"), modules);
    table_count(table_field(record, "functions"), functions);
    table_count(table_field(record, "blocks"), blocks);
}

static void add_cache(Table *record, const Sums *sums, const Activity *activity, bool jit)
{
    table_section(record, "Code cache");
    table_count(table_field(record, "translations"), sums->count);
    table_count(table_field(record, "promoted"), sums->promoted);
    table_count(table_field(record, "regions"), sums->regions);
    table_count(table_field(record, "invalidations"), sums->invalidated);
    table_count(table_field(record, "spanning"), sums->spanning);
    table_count(table_field(record, "flushes"), activity->flushes);
    table_section(record, "Sums over all translations");
#define X(name)                                                          \
    table_count_if(table_field(record, #name), jit, sums->emitted.name); \
    table_optional(record, #name);
    REC_METRICS(X)
#undef X
}

static void add_ratios(Table *record, const Sums *sums, const RecConfig *config)
{
    const struct {
        const char *name;
        double sum;
    } ratios[] = {
        {"hg", sums->weighted.host_bytes - sums->weighted.cold_bytes},
        {"ops_per_insn", sums->weighted.ops},
        {"ops_opt_per_insn", sums->weighted.ops_opt},
        {"spills_per_insn", sums->weighted.spills},
        {"syncs_per_insn", sums->weighted.syncs},
        {"fills_per_insn", sums->weighted.fills},
        {"helper_calls_per_insn", sums->weighted.helper_calls},
    };
    table_section(record, config->exec ? "For each guest instruction, weighted by executions"
                                       : "For each guest instruction translated");
    for (size_t i = 0; i < G_N_ELEMENTS(ratios); i++) {
        bool known = config->jit && sums->insns > 0;
        table_real(table_field(record, ratios[i].name), known ? ratios[i].sum / sums->insns : NAN,
                   3);
        table_optional(record, ratios[i].name);
    }
}

/* Text shows these as a table of their own. */
static void add_samples(Table *record, const Activity *activity, const RecConfig *config)
{
#define X(name, text) "samples_" #name,
    static const char *const names[] = {REC_PHASES(X)};
#undef X
    table_count_if(table_field(record, "sample_hz"), config->sample_hz, config->sample_hz);
    table_hide(record, "sample_hz");
    for (RecPhase phase = 0; phase < REC_PHASE_COUNT; phase++) {
        g_autofree char *name = g_ascii_strdown(names[phase], -1);
        table_count_if(table_field(record, name), config->sample_hz, activity->samples[phase]);
        table_hide(record, name);
    }
}

static void add_misses(Table *record, const Profile *profile)
{
    g_autofree char *model = model_text(&profile->config.model);
    table_section(record, "Misses in a model, which are not cycles");
    table_text(table_field(record, "model"), model);
    for (MissKind kind = 0; kind < MISS_KIND_COUNT; kind++)
        table_count(table_field(record, miss_kind_names[kind]), profile->misses.of[kind]);
}

Table *summary_phases(const Scope *scope)
{
    Scope whole = *scope;
    whole.run_samples += whole.overhead_samples;
    if (!whole.run_samples)
        return NULL;
    Activity activity = add_up_threads(scope);
    g_autofree char *title =
        g_strdup_printf("CPU time, sampled %u times a second", scope->profile->config.sample_hz);
    Table *table = table_new(TABLE_ROWS, "phases", title, "phase samples time time_error");
    for (RecPhase phase = 0; phase < REC_PHASE_COUNT; phase++) {
        table_text(table, profile_phase_name(phase));
        table_count(table, activity.samples[phase]);
        scope_add_time(&whole, table, activity.samples[phase]);
        scope_add_time_error(&whole, table, activity.samples[phase]);
    }
    table_optional(table, "time time_error");
    return table;
}

Table *summary_record(const Invocation *call, const Scope *scope)
{
    const RecConfig *config = &scope->profile->config;
    Sums sums = add_up(scope);
    Activity activity = add_up_threads(scope);

    Table *record = table_new(TABLE_RECORD, "summary", NULL, NULL);
    add_run(record, call);
    table_section(record, "What ran");
    table_count_if(table_field(record, "retired"), config->exec, scope->profile->retired);
    table_count_if(table_field(record, "executions"), config->exec, sums.executions);
    table_count(table_field(record, "processes"), activity.processes);
    table_count(table_field(record, "threads"), activity.threads);
    add_code(record, scope);
    add_cache(record, &sums, &activity, config->jit);
    add_ratios(record, &sums, config);
    add_samples(record, &activity, config);
    if (model_is_on(&config->model))
        add_misses(record, scope->profile);
    return record;
}

static bool run_summary(Invocation *call, GError **error)
{
    g_autoptr(Scope) scope = scope_load(call, error);
    if (!scope)
        return false;
    g_autoptr(Table) record = summary_record(call, scope);
    g_autoptr(Table) crash = summary_crash(call, scope);
    if (!store_ok(call->store, error))
        return false;

    g_autoptr(Table) phases = summary_phases(scope);
    if (call->format == FORMAT_TABLE)
        table_print_all((Table *[]){record, phases, crash}, 3, record, call->format);
    else
        table_print(record, call->format);
    return true;
}

const Command summary_command = {
    .name = "summary",
    .summary = "total a run: what ran, the code cache, and time by phase",
    .examples = "  tbstats summary\n"
                "  tbstats summary --run baseline --format json\n"
                "  tbstats summary --run all\n"
                "  tbstats summary --process cc1",
    .takes = TAKES_ALL | TAKES_JOINED,
    .options = (const GOptionEntry[]){SCOPE_THREAD_OPTIONS, G_OPTION_ENTRY_NULL},
    .run = run_summary,
};
