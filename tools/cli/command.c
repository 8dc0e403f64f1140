/* What commands share. The list of them, and their command lines, are in main.c. */
#include "tools/cli/command.h"

#include "base/parse.h"
#include "base/text.h"
#include "store/save/pending.h"
#include "tools/cli/progress.h"
#include "tools/cli/suggest.h"

#include <stdio.h>

static GPtrArray *warnings(void)
{
    static GPtrArray *all;
    if (!all)
        all = g_ptr_array_new();
    return all;
}

const GPtrArray *command_warnings(void)
{
    return warnings();
}

void command_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *message = g_strdup_vprintf(format, args);
    va_end(args);
    if (g_ptr_array_find_with_equal_func(warnings(), message, g_str_equal, NULL)) {
        g_free(message);
        return;
    }
    g_ptr_array_add(warnings(), message);
    g_autofree char *plain = text_plain(message);
    progress_wipe();
    fprintf(stderr, "tbstats: %s\n", plain);
}

static Store *open_store(const char *path, GError **error)
{
    Store *store = store_open(path, STORE_EXISTING, error);
    if (!store && g_str_equal(path, STORE_DEFAULT_PATH) && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_clear_error(error);
        (void)fail(error,
                   "%s: no such store here; make one with `tbemu -d tb-stats PROGRAM`, or "
                   "name another with -i",
                   path);
    }
    g_autoptr(GError) trouble = NULL;
    if (store && !pending_list_runs(store, &trouble))
        command_warn("%s", trouble->message);
    return store;
}

static void show_life(void *progress)
{
    progress_update(progress, 0);
}

/* Those of one run, or with NULL of all. */
static bool save_recordings(Store *store, const char *uuid)
{
    g_auto(Progress) progress = progress_start("saving a recording", 0);
    g_autoptr(GError) trouble = NULL;
    if (pending_save(store, (PendingSave){.uuid = uuid, .on_wait = show_life, .context = &progress},
                     &trouble))
        return true;
    command_warn("a recording could not be saved, and is kept: %s", trouble->message);
    return false;
}

bool command_open_store(Invocation *call, GError **error)
{
    if (!call->store && (call->store = open_store(call->store_path, error)))
        call->unsaved = !save_recordings(call->store, NULL);
    return call->store != NULL;
}

bool command_open_store_unsaved(Invocation *call, GError **error)
{
    return (call->store = open_store(call->store_path, error)) != NULL;
}

bool command_open_store_for_run(Invocation *call, GError **error)
{
    if (call->store)
        return true;
    if (!(call->store = open_store(call->store_path, error)))
        return false;
    g_autoptr(StoreRun) run = store_find_run(call->store, call->which_run, NULL);
    call->unsaved = run && !save_recordings(call->store, run->uuid);
    return true;
}

static void warn_of_state(const Invocation *call)
{
    const char *state = call->run->state;
    const char *news = NULL;
    if (g_str_equal(state, "running") && store_read_only(call->store))
        news = "is unfinished, and the store is read-only: these are its counts when it was last "
               "saved";
    else if (g_str_equal(state, "running") && call->unsaved)
        news = "is unfinished: these are its counts when it was last saved";
    else if (g_str_equal(state, "running"))
        news = "is still running: these are its counts so far";
    else if (g_str_equal(state, "killed"))
        news = "was killed: its counts can be off by one for each thread";
    else if (g_str_equal(state, "truncated"))
        news = "is truncated: part of it was not recorded";
    if (news)
        command_warn("%s: run %d %s", call->store_path, call->run->run, news);
}

/* This is no warning, so a page does not repeat it. */
static void say_which(const Invocation *call)
{
    uint64_t count = store_number(call->store, "SELECT count(*) FROM run_rows");
    if (call->which_run || !(call->takes & TAKES_RUN) || count < 2)
        return;
    g_autofree char *name = text_plain(call->run->label ? call->run->label : call->run->command);
    progress_wipe();
    fprintf(stderr, "tbstats: reading run %d (%s), the latest of %s; --run chooses another%s\n",
            call->run->run, name, text_count(count).text,
            call->takes & TAKES_JOINED ? ", or all" : "");
}

bool command_open_run(Invocation *call, GError **error)
{
    if (call->run)
        return true;
    if (!command_open_store_for_run(call, error))
        return false;
    call->run = store_find_run(call->store, call->which_run, error);
    if (!call->run && g_strcmp0(call->which_run, "all") == 0)
        g_prefix_error(error, "this takes one run at a time, and ");
    if (!call->run)
        return false;
    say_which(call);
    warn_of_state(call);
    return true;
}

bool command_lacks(const Invocation *call, const char *what, const char *flag, GError **error)
{
    if (call->joined)
        return fail(error, "not every run has %s: record them all with the same tbemu %s", what,
                    flag);
    return fail(error, "run %d has no %s: record it with tbemu %s", call->run->run, what, flag);
}

int command_choose(const char *what, const char *word, const char *const *choices, GError **error)
{
    Suggestion suggestion = {.word = word};
    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(word, choices[i]))
            return i;
        suggest_offer(&suggestion, choices[i]);
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    g_autofree char *all = g_strconcat("; choose from ", list, NULL);
    g_autofree char *hint = suggest_text(&suggestion, all);
    (void)fail_usage(error, "unknown %s '%s'%s", what, word, hint);
    return -1;
}

int command_sort_key(const char *what, const char *word, const char *const *keys, size_t count,
                     GError **error)
{
    g_autofree const char **choices = g_new0(const char *, count + 1);
    word = g_str_equal(word, "h/g") ? "hg" : word;
    g_autofree char *weighted = g_strconcat("weighted_", word, NULL);
    for (size_t i = 0, offered = 0; i < count; i++) {
        if (g_strcmp0(keys[i], word) == 0 || g_strcmp0(keys[i], weighted) == 0)
            return (int)i;
        if (keys[i])
            choices[offered++] = keys[i];
    }
    g_autofree char *kind = g_strconcat(what, " sort key", NULL);
    return command_choose(kind, word, choices, error);
}

bool command_row_limit(const char *text, uint64_t *limit, GError **error)
{
    enum { DEFAULT_ROWS = 20 };
    *limit = DEFAULT_ROWS;
    if (text && !parse_number(text, 0, UINT32_MAX, limit, NULL))
        return fail_usage(error, "-n takes a number of rows, or 0 for all, not '%s'", text);
    *limit = *limit ? *limit : UINT64_MAX;
    return true;
}
