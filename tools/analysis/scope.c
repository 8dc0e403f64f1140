#include "tools/analysis/scope.h"

#include "base/names.h"
#include "base/parse.h"
#include "tools/cli/joined.h"
#include "tools/cli/progress.h"
#include "tools/cli/suggest.h"

#include <math.h>

#define fail_nothing(error, ...) (g_set_error(error, SCOPE_NOTHING, 0, __VA_ARGS__), false)

ScopeOptions scope_options;

static bool no_such(const Profile *profile, const char *what, const Suggestion *suggestion,
                    GError **error)
{
    g_autofree char *hint = suggest_text(suggestion, "");
    return fail_nothing(error, "no %s '%s' ran in %s%s", what, suggestion->word,
                        profile_name(profile).text, hint);
}

bool scope_no_module(const Profile *profile, const char *name, GError **error)
{
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < profile->module_count; i++)
        suggest_offer(&suggestion, profile->modules[i].name);
    return no_such(profile, "module", &suggestion, error);
}

bool scope_no_function(const Profile *profile, const char *name, GError **error)
{
    Suggestion suggestion = {.word = name};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < profile->function_count; i++) {
        char *bare = name_bare(profile->functions[i].name);
        const char *colon = strrchr(bare, ':');
        g_ptr_array_add(names, bare);
        suggest_offer(&suggestion, bare);
        if (colon)
            suggest_offer(&suggestion, colon + 1);
    }
    return no_such(profile, "function", &suggestion, error);
}

bool scope_names_function(const char *glob, const ProfileFunction *function)
{
    return name_matches(glob, function->name) || name_matches(glob, function->symbol) ||
           name_abbreviates(glob, function->name);
}

static bool choose_functions(Scope *scope, GError **error)
{
    const Profile *profile = scope->profile;
    const char *module = scope_options.module;
    const char *function = scope_options.function;
    bool any_module = false;
    bool any_name = false;
    bool any = false;
    scope->functions = g_new(bool, profile->function_count);
    for (size_t i = 0; i < profile->function_count; i++) {
        bool in_module = name_matches(module, profile->modules[profile->functions[i].module].name);
        bool named = scope_names_function(function, &profile->functions[i]);
        any_module |= in_module;
        any_name |= named;
        any |= scope->functions[i] = in_module && named;
    }
    if (module && !any_module)
        return scope_no_module(profile, module, error);
    if (function && !any_name)
        return scope_no_function(profile, function, error);
    if (module && function && !any)
        return fail_nothing(error, "no function '%s' ran in module '%s'", function, module);
    return true;
}

static bool process_matches(const ProfileProcess *process, const char *wanted)
{
    uint64_t number;
    if (!wanted || !process)
        return !wanted;
    if (parse_number(wanted, 0, UINT32_MAX, &number, NULL))
        return process->id == number;
    g_autofree char *file = g_path_get_basename(process->program);
    return name_matches(wanted, file) || name_matches(wanted, process->program);
}

/* By index, whether each is in a chosen process, and has the id if that is not 0. */
static bool *match_threads(const Profile *profile, uint64_t id)
{
    bool *chosen = g_new(bool, profile->thread_count);
    for (size_t i = 0; i < profile->thread_count; i++) {
        const ProfileThread *thread = &profile->threads[i];
        chosen[i] =
            (!id || thread->id == id) &&
            process_matches(profile_process(profile, thread->process), scope_options.process);
    }
    return chosen;
}

static bool any_thread(const Profile *profile, uint64_t id)
{
    g_autofree bool *chosen = match_threads(profile, id);
    return chosen && memchr(chosen, true, profile->thread_count);
}

static bool choose_threads(Scope *scope, uint64_t id, GError **error)
{
    const Profile *profile = scope->profile;
    const char *process = scope_options.process;
    scope->threads = match_threads(profile, id);
    if (process && !any_thread(profile, 0))
        return fail_nothing(error, "%s %s no process '%s'; `tbstats runs --processes` lists them",
                            profile_name(profile).text, profile->run ? "has" : "have", process);
    if (id && !any_thread(profile, id))
        return fail(error, "run %d has no thread %s%s; the threads view lists them", profile->run,
                    scope_options.thread, process ? " in that process" : "");
    return true;
}

/* Adds the whole run to the scope's totals, and gives what the chosen threads did. */
static Profile *load_run(Scope *scope, Store *store, const StoreRun *run, uint64_t thread,
                         GError **error)
{
    g_autoptr(Profile) profile = profile_load(store, run, error);
    if (!profile)
        return NULL;
    scope->run_retired += profile->retired;
    for (size_t i = 0; i < profile->thread_count; i++)
        for (RecPhase phase = 0; phase < REC_PHASE_COUNT; phase++)
            *(rec_phase_is_overhead(phase) ? &scope->overhead_samples : &scope->run_samples) +=
                profile->threads[i].samples[phase];
    g_autofree bool *chosen = match_threads(profile, thread);
    bool loaded = !scope->narrowed || profile_narrow(profile, store, chosen, error);
    return loaded ? g_steal_pointer(&profile) : NULL;
}

static Profile *load_joined(Scope *scope, const Invocation *call, GError **error)
{
    if (scope_options.thread ||
        (scope_options.process && store_names_run_number(scope_options.process))) {
        (void)fail_usage(error, "each run numbers its own threads and processes, so joined runs "
                                "take only --process NAME");
        return NULL;
    }
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
    g_auto(Progress) progress = progress_start("reading runs", call->joined->len);
    for (unsigned i = 0; i < call->joined->len; i++) {
        Profile *profile = load_run(scope, call->store, call->joined->pdata[i], 0, error);
        if (!profile)
            return NULL;
        g_ptr_array_add(runs, profile);
        progress_update(&progress, i);
    }
    const RecConfig *shared = &call->run->config;
    if (!shared->exec)
        scope->run_retired = 0;
    if (!shared->sample_hz)
        scope->run_samples = scope->overhead_samples = 0;
    return profile_join((Profile *const *)runs->pdata, runs->len, shared);
}

Scope *scope_load(Invocation *call, GError **error)
{
    if (!joined_open_chosen(call, error))
        return NULL;
    g_autoptr(Scope) scope = g_new0(Scope, 1);
    scope->narrowed = scope_options.process || scope_options.thread;
    if (scope->narrowed && !call->run->config.exec) {
        command_lacks(call, "counts by process or thread", "-d tb-stats", error);
        return NULL;
    }
    uint64_t thread = 0;
    if (scope_options.thread && !parse_number(scope_options.thread, 1, UINT32_MAX, &thread, NULL)) {
        (void)fail_usage(error, "--thread takes a number from 1, not '%s'", scope_options.thread);
        return NULL;
    }
    scope->profile = call->joined ? load_joined(scope, call, error)
                                  : load_run(scope, call->store, call->run, thread, error);
    bool chosen =
        scope->profile && choose_threads(scope, thread, error) && choose_functions(scope, error);
    return chosen ? g_steal_pointer(&scope) : NULL;
}

void scope_free(Scope *scope)
{
    profile_free(scope->profile);
    g_free(scope->threads);
    g_free(scope->functions);
    g_free(scope);
}

bool scope_has_block(const Scope *scope, const ProfileBlock *block)
{
    return scope->functions[block->function] && (!scope->narrowed || block->executions);
}

void scope_visit_insns(const Scope *scope, ProfileInsnVisitor *visit, void *context)
{
    const Profile *profile = scope->profile;
    for (size_t i = 0; i < profile->block_count; i++) {
        ProfileInsn insns[IR_MAX_INSNS];
        profile_block_insns(profile, &profile->blocks[i], insns);
        for (const ProfileInsn *insn = insns; insn < insns + profile->blocks[i].guest_insns; insn++)
            if (scope->functions[insn->function] &&
                (insn->executions || insn->samples || misses_any(&insn->misses)))
                visit(insn, context);
    }
}

/* With fewer, a half is not known to within a fifth of the whole. */
bool scope_tells_time(const Scope *scope)
{
    enum { FEWEST_SAMPLES = 20 };
    return scope->run_samples >= FEWEST_SAMPLES;
}

static void blank_if_rough(const Scope *scope, Table *table)
{
    if (scope->run_samples && !scope_tells_time(scope))
        table_blank_latest(table);
}

void scope_add_time(const Scope *scope, Table *table, uint64_t samples)
{
    table_percent(table, (double)samples, (double)scope->run_samples);
    blank_if_rough(scope, table);
}

/* The Agresti-Coull interval, which stays honest for a share near 0 or 100%. */
void scope_add_time_error(const Scope *scope, Table *table, uint64_t samples)
{
    const double z = 1.96;
    double count = (double)scope->run_samples + z * z;
    double share = ((double)samples + z * z / 2) / count;
    table_percent(table, z * sqrt(share * (1 - share) / count), scope->run_samples != 0);
    blank_if_rough(scope, table);
}

void scope_add_totals(const Scope *scope, Table *record, uint64_t retired, uint64_t samples)
{
    const RecConfig *config = &scope->profile->config;
    table_count_if(table_field(record, "retired"), config->exec, retired);
    table_percent(table_field(record, "coverage"), (double)retired, (double)scope->run_retired);
    table_count_if(table_field(record, "samples"), config->sample_hz, samples);
    scope_add_time(scope, table_field(record, "time"), samples);
    scope_add_time_error(scope, table_field(record, "time_error"), samples);
}

static MissKind miss_kinds(const Scope *scope)
{
    return model_is_on(&scope->profile->config.model) ? MISS_KIND_COUNT : 0;
}

void scope_miss_columns(const Scope *scope, Table *table)
{
    for (MissKind kind = 0; kind < miss_kinds(scope); kind++)
        table_column(table, miss_kind_names[kind]);
}

void scope_add_misses(const Scope *scope, Table *table, const Misses *misses)
{
    for (MissKind kind = 0; kind < miss_kinds(scope); kind++)
        table_count(table, misses->of[kind]);
}

void scope_hide_sole_module(const Scope *scope, Table *table)
{
    const ProfileFunction *functions = scope->profile->functions;
    const ProfileFunction *first = NULL;
    for (size_t i = 0; i < scope->profile->function_count; i++) {
        if (scope->functions[i] && !first)
            first = &functions[i];
        if (scope->functions[i] && functions[i].module != first->module)
            return;
    }
    table_hide(table, "module");
}
