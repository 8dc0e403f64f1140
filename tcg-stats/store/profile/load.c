/* From a run's rows back to a Profile. The store may have been damaged or edited, so every index is
 * checked before it is kept. */
#include "base/bytes.h"
#include "base/large.h"
#include "debug/demangle.h"
#include "record/read/reader.h"
#include "store/profile/counts.h"

/* A query, and how far along its row the reading has come. */
typedef struct {
    Store *store;
    Profile *profile;
    sqlite3_stmt *row;
    int column;
} Loader;

static uint64_t next_number(Loader *loader)
{
    return sqlite3_column_int64(loader->row, loader->column++);
}

static const char *next_text_or(Loader *loader, const char *absent)
{
    const char *text = store_text(loader->row, loader->column++);
    return text ? g_string_chunk_insert(loader->profile->strings, text) : absent;
}

static void check(Loader *loader, bool sound)
{
    if (!sound)
        store_fail(loader->store, "run %d is damaged", loader->profile->run);
}

/* The index for an id that counts from 1 among `count` things. */
static uint32_t next_index(Loader *loader, size_t count)
{
    uint64_t index = next_number(loader) - 1;
    check(loader, index < count);
    return index;
}

/* Starts on a table, whose primary key gives the order. */
static void select_rows(Loader *loader, const char *columns, const char *table, const char *order)
{
    sqlite3_finalize(loader->row);
    loader->row = store_query(loader->store, "SELECT %s FROM %s WHERE run = %d ORDER BY %s",
                              columns, table, loader->profile->run, order);
}

static bool next_row(Loader *loader)
{
    loader->column = 0;
    return store_step(loader->store, loader->row);
}

static size_t count_rows(Loader *loader, const char *table)
{
    return store_number(loader->store, "SELECT count(*) FROM %s WHERE run = %d", table,
                        loader->profile->run);
}

static void load_processes(Loader *loader)
{
    Profile *profile = loader->profile;
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    select_rows(loader, "path", "program_rows", "program");
    while (next_row(loader))
        g_ptr_array_add(programs, (char *)next_text_or(loader, ""));
    profile->processes = g_new0(ProfileProcess, count_rows(loader, "process_rows"));
    select_rows(loader, "process, parent, pid, flushes, program, ending, code, retired",
                "process_rows", "process");
    while (next_row(loader)) {
        ProfileProcess *process = &profile->processes[profile->process_count++];
        process->id = next_number(loader);
        process->parent = next_number(loader);
        process->pid = next_number(loader);
        process->flushes = next_number(loader);
        uint32_t program = next_index(loader, programs->len);
        process->program = program < programs->len ? programs->pdata[program] : "";
        process->end = next_number(loader);
        process->code = (int)next_number(loader);
        process->retired = next_number(loader);
    }
}

static void load_threads(Loader *loader)
{
    Profile *profile = loader->profile;
    profile->threads = g_new0(ProfileThread, count_rows(loader, "thread_rows"));
    select_rows(loader, "thread, process, tid, retired", "thread_rows", "thread");
    while (next_row(loader)) {
        ProfileThread *thread = &profile->threads[profile->thread_count++];
        thread->id = next_number(loader);
        thread->process = next_number(loader);
        thread->tid = next_number(loader);
        thread->retired = next_number(loader);
    }
    select_rows(loader, "thread, phase, samples", "phase_sample_rows", "thread");
    while (next_row(loader)) {
        ProfileThread *thread = profile_thread(profile, next_number(loader));
        uint64_t phase = next_number(loader);
        if (thread && phase < REC_PHASE_COUNT)
            thread->samples[phase] = next_number(loader);
    }
}

static void load_modules(Loader *loader, const char *root)
{
    Profile *profile = loader->profile;
    profile->modules = g_new0(ProfileModule, count_rows(loader, "module_rows"));
    select_rows(loader, "name, path, build_id", "module_rows", "module");
    while (next_row(loader)) {
        ProfileModule *module = &profile->modules[profile->module_count++];
        module->name = next_text_or(loader, "");
        module->path = next_text_or(loader, NULL);
        module->build_id = next_text_or(loader, NULL);
        if (root && module->path) {
            g_autofree char *path = g_strconcat(root, module->path, NULL);
            module->path = g_string_chunk_insert(profile->strings, path);
        }
    }
}

static void load_functions(Loader *loader)
{
    Profile *profile = loader->profile;
    profile->functions = g_new0(ProfileFunction, count_rows(loader, "function_rows"));
    select_rows(loader, "module, name, addr, size", "function_rows", "function");
    while (next_row(loader)) {
        ProfileFunction *function = &profile->functions[profile->function_count++];
        function->module = next_index(loader, profile->module_count);
        function->symbol = next_text_or(loader, "");
        g_autofree char *name = demangle(function->symbol);
        function->name = name ? g_string_chunk_insert(profile->strings, name) : function->symbol;
        function->address = next_number(loader);
        function->size = next_number(loader);
    }
}

static void load_guest_bytes(Loader *loader)
{
    GString *code = g_string_new(NULL);
    select_rows(loader, "code", "code_rows", "part");
    while (next_row(loader)) {
        const char *part = sqlite3_column_blob(loader->row, 0);
        g_string_append_len(code, part, sqlite3_column_bytes(loader->row, 0));
    }
    loader->profile->code_size = code->len;
    loader->profile->code = (uint8_t *)g_string_free(code, false);
}

static void load_blocks(Loader *loader)
{
    Profile *profile = loader->profile;
    profile->blocks = large_new0(ProfileBlock, count_rows(loader, "block_rows"));
    ByteReader code = bytes_reader(profile->code, profile->code_size);
    select_rows(loader, "function, addr, guest_insns, guest_bytes, indirect", "block_rows",
                "block");
    while (next_row(loader)) {
        ProfileBlock *block = &profile->blocks[profile->block_count++];
        block->function = next_index(loader, profile->function_count);
        block->address = next_number(loader);
        block->guest_insns = next_number(loader);
        block->guest_bytes = next_number(loader);
        block->indirect = next_number(loader);
        block->code = bytes_take(&code, block->guest_bytes + block->guest_insns);
        check(loader, block->code && !(block->address >> REC_ADDRESS_BITS) &&
                          recording_block_is_sound(block->code + block->guest_bytes,
                                                   block->guest_insns, block->guest_bytes));
    }
}

static void load_translations(Loader *loader)
{
    Profile *profile = loader->profile;
    profile->translations = large_new0(ProfileTranslation, count_rows(loader, "translation_rows"));
    g_autofree bool *translated = g_new0(bool, profile->block_count);
#define X(name) ", " #name
    select_rows(loader,
                "translation, block, process, region, promoted, invalidated, spanning, executions,"
                " detail" REC_METRICS(X),
                "translation_rows", "translation");
#undef X
    while (next_row(loader)) {
        ProfileTranslation *translation = &profile->translations[profile->translation_count++];
        translation->id = next_number(loader);
        translation->block = next_index(loader, profile->block_count);
        translation->process = next_number(loader);
        translation->region = next_number(loader);
        translation->promoted = next_number(loader);
        translation->invalidated = next_number(loader);
        translation->spanning = next_number(loader);
        translation->executions = next_number(loader);
        translation->detail = next_number(loader);
#define X(name) translation->metrics.name = next_number(loader);
        REC_METRICS(X)
#undef X
        if (translation->block < profile->block_count)
            translated[translation->block] = true;
    }
    check(loader, !profile->block_count || !memchr(translated, false, profile->block_count));
}

static void load_counts(Loader *loader)
{
    Profile *profile = loader->profile;
    g_autoptr(GArray) numbers = counts_new();
    counts_add(numbers, COUNT_LIST_OF_RUN, 1);
    profile->parts = g_new(ProfilePart, profile->part_count = 1);
    profile->parts[0] = (ProfilePart){.run = profile->run,
                                      .function_count = profile->function_count,
                                      .block_count = profile->block_count,
                                      .counts = counts_load(loader->store, profile->run, numbers)};
    check(loader, profile_set_events(profile, profile->parts[0].counts));
}

Profile *profile_load(Store *store, const StoreRun *run, GError **error)
{
    g_autoptr(Profile) profile = profile_new(&run->config);
    profile->run = run->run;
    Loader loader = {.store = store, .profile = profile};
    /* One transaction, so that the counts of rows hold while a running run is saved again. */
    store_exec(store, "BEGIN");
    load_processes(&loader);
    load_threads(&loader);
    load_modules(&loader, run->root);
    load_functions(&loader);
    load_guest_bytes(&loader);
    load_blocks(&loader);
    load_translations(&loader);
    load_counts(&loader);
    sqlite3_finalize(loader.row);
    if (!store_commit(store, error))
        return NULL;
    profile_total(profile);
    return g_steal_pointer(&profile);
}

/* --- Narrowing --- */

static GArray *load_chosen_counts(const Profile *profile, Store *store, const bool *chosen)
{
    g_autoptr(GArray) numbers = counts_new();
    g_autoptr(sqlite3_stmt) row = store_query(
        store, "SELECT thread, list FROM thread_rows WHERE run = %d AND list", profile->run);
    while (store_step(store, row)) {
        const ProfileThread *thread = profile_thread(profile, sqlite3_column_int64(row, 0));
        if (thread && chosen[thread - profile->threads])
            counts_add(numbers, sqlite3_column_int64(row, 1), 1);
    }
    counts_tidy(numbers);
    return counts_load(store, profile->run, numbers);
}

/* A running run may have been saved again since it was loaded, so unknown code is left out. */
bool profile_narrow(Profile *profile, Store *store, const bool *chosen, GError **error)
{
    if (profile->thread_count == 1 && chosen[0])
        return true;
    store_exec(store, "BEGIN");
    g_array_unref(profile->parts[0].counts);
    GArray *counts = profile->parts[0].counts = load_chosen_counts(profile, store, chosen);
    for (size_t i = 0; i < profile->translation_count; i++)
        profile->translations[i].executions = 0;
    for (CountCursor cursor = count_cursor(counts, COUNT_EXECUTIONS); count_next(&cursor);) {
        ProfileTranslation *translation = profile_translation(profile, cursor.subject);
        if (translation)
            translation->executions = cursor.figures[0];
    }
    for (size_t i = 0; i < profile->thread_count; i++)
        if (!chosen[i])
            memset(profile->threads[i].samples, 0, sizeof profile->threads[i].samples);
    profile_set_events(profile, counts);
    profile_total(profile);
    return store_commit(store, error);
}
