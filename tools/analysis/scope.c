#include "tools/analysis/scope.h"

#include "base/parse.h"
#include "tools/cli/names.h"
#include "tools/cli/suggest.h"

#include <math.h>

ScopeOptions scope_options;

static bool no_such(const Profile *profile, const char *what, const Suggestion *suggestion,
                    GError **error)
{
    g_autofree char *hint = suggest_text(suggestion, "");
    return fail(error, "no %s '%s' ran in run %d%s", what, suggestion->word, profile->run, hint);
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
        bool named = name_matches(function, profile->functions[i].name) ||
                     name_matches(function, profile->functions[i].symbol) ||
                     name_abbreviates(function, profile->functions[i].name);
        any_module |= in_module;
        any_name |= named;
        any |= scope->functions[i] = in_module && named;
    }
    if (module && !any_module)
        return scope_no_module(profile, module, error);
    if (function && !any_name)
        return scope_no_function(profile, function, error);
    if (module && function && !any)
        return fail(error, "no function '%s' ran in module '%s'", function, module);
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

static bool choose_threads(Scope *scope, Store *store, GError **error)
{
    Profile *profile = scope->profile;
    const char *process = scope_options.process;
    uint64_t number = 0;
    if (scope_options.thread && !parse_number(scope_options.thread, 1, UINT32_MAX, &number, NULL))
        return fail_usage(error, "--thread takes a number from 1, not '%s'", scope_options.thread);
    bool any_process = false;
    bool any = false;
    scope->threads = g_new(bool, profile->thread_count);
    for (size_t i = 0; i < profile->thread_count; i++) {
        const ProfileThread *thread = &profile->threads[i];
        bool in_process = process_matches(profile_process(profile, thread->process), process);
        any_process |= in_process;
        any |= scope->threads[i] = in_process && (!number || thread->id == number);
    }
    if (process && !any_process)
        return fail(error, "run %d has no process '%s'; `tbstats runs --processes` lists them",
                    profile->run, process);
    if (number && !any)
        return fail(error, "run %d has no thread %s%s; the threads view lists them", profile->run,
                    scope_options.thread, process ? " in that process" : "");
    return !scope->narrowed || profile_narrow(profile, store, scope->threads, error);
}

Scope *scope_load(Invocation *call, GError **error)
{
    if (!command_open_run(call, error))
        return NULL;
    g_autoptr(Scope) scope = g_new0(Scope, 1);
    scope->narrowed = scope_options.process || scope_options.thread;
    if (scope->narrowed && !call->run->config.exec) {
        command_lacks(call, "counts by process or thread", "-d tb-stats", error);
        return NULL;
    }
    const Profile *profile = scope->profile = profile_load(call->store, call->run, error);
    if (!profile)
        return NULL;
    scope->run_retired = profile->retired;
    for (size_t i = 0; i < profile->thread_count; i++)
        for (RecPhase phase = 0; phase < REC_PHASE_COUNT; phase++)
            *(rec_phase_is_overhead(phase) ? &scope->overhead_samples : &scope->run_samples) +=
                profile->threads[i].samples[phase];
    bool chosen = choose_threads(scope, call->store, error) && choose_functions(scope, error);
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

void scope_add_time(const Scope *scope, Table *table, uint64_t samples)
{
    table_percent(table, (double)samples, (double)scope->run_samples);
}

/* The Agresti-Coull interval, which stays honest for a share near 0 or 100%. */
void scope_add_time_error(const Scope *scope, Table *table, uint64_t samples)
{
    const double z = 1.96;
    double count = (double)scope->run_samples + z * z;
    double share = ((double)samples + z * z / 2) / count;
    table_percent(table, z * sqrt(share * (1 - share) / count), scope->run_samples != 0);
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
