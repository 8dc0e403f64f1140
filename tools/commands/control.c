/* tbstats control: pauses, resumes or resets the counting of a run that is going. */
#include "record/read/control.h"
#include "base/text.h"
#include "store/save/recordings.h"
#include "tools/cli/command.h"

/* In the order of RecOrder. */
static const char *const orders[] = {"pause", "resume", "reset", NULL};

static char *folder_of(const Invocation *call, const char *uuid)
{
    g_autofree char *parent = recordings_folder(call->store);
    return g_build_filename(parent, uuid, NULL);
}

static bool is_going(const Invocation *call, const char *uuid)
{
    g_autofree char *folder = folder_of(call, uuid);
    g_autoptr(Recording) recording = recording_open(folder, NULL);
    return recording && recordings_is_alive(recording);
}

/* Without --run it is the one run that is going, whether or not that is the latest. */
static bool choose_run(Invocation *call, GError **error)
{
    if (call->which_run) {
        if (!(call->run = store_find_run(call->store, call->which_run, error)))
            return false;
        return is_going(call, call->run->uuid) ||
               fail(error, "%s: run %d has ended", call->store_path, call->run->run);
    }
    g_autoptr(sqlite3_stmt) row =
        store_query(call->store, "SELECT run, uuid FROM run_rows WHERE state = 'running'");
    while (store_step(call->store, row)) {
        if (!is_going(call, store_text(row, 1)))
            continue;
        if (call->run)
            return fail(error, "%s: runs %d and %s are both going; choose one with --run",
                        call->store_path, call->run->run, store_text(row, 0));
        if (!(call->run = store_find_run(call->store, store_text(row, 0), error)))
            return false;
    }
    return store_ok(call->store, error) &&
           (call->run || fail(error, "%s: no run is going", call->store_path));
}

static bool can_obey(const Invocation *call, const RecConfig *config, RecOrder order,
                     GError **error)
{
    if (!rec_can_be_controlled(config))
        return fail(error, "run %d cannot be controlled, as it has neither time samples nor -count",
                    call->run->run);
    if (order == REC_RESET && (config->calls || config->bbv || config->pt.source != REC_PT_NONE))
        return fail(error,
                    "run %d cannot be reset, as it has call stacks, block vectors or a trace; "
                    "start it with -count paused, and resume it instead",
                    call->run->run);
    return true;
}

/* A thread looks at each tick of its CPU time, so one that is stopped or starved may be late. */
static unsigned wait_for_threads(Recording *recording)
{
    enum { FIRST_US = 2000, LAST_US = 4000000 };
    unsigned laggards = 1;
    for (unsigned long pause = FIRST_US; laggards && pause < LAST_US; pause *= 2) {
        g_usleep(pause);
        laggards = rec_control_laggards(recording);
    }
    return laggards;
}

/* The recording is read as of the epoch that a reset ended, so `retired` is what it dropped. */
static bool report(const Invocation *call, Recording *recording, RecOrder order, GError **error)
{
    recording_read(recording);
    g_autoptr(Digest) digest = digest_new(recording, NULL, error);
    if (!digest)
        return false;
    bool paused = order == REC_RESET ? recording->control & REC_CONTROL_PAUSED : order == REC_PAUSE;
    g_autoptr(Table) table = table_new(TABLE_RECORD, "control", NULL, NULL);
    table_id(table_field(table, "run"), call->run->run);
    table_text(table_field(table, "counting"), paused ? "paused" : "on");
    table_count_if(table_field(table, order == REC_RESET ? "dropped" : "retired"),
                   recording->config.exec, digest->profile->retired);
    table_print(table, call->format);
    return true;
}

static bool run_control(Invocation *call, GError **error)
{
    int order = command_choose("order", call->args[0], orders, error);
    if (order < 0 || !command_open_store_unsaved(call, error) || !choose_run(call, error))
        return false;
    g_autofree char *folder = folder_of(call, call->run->uuid);
    g_autoptr(Recording) recording = recording_open(folder, error);
    if (!recording || !can_obey(call, &recording->config, order, error) ||
        !rec_control_order(recording, folder, order, error))
        return false;
    unsigned laggards = wait_for_threads(recording);
    if (laggards)
        command_warn("no answer from %s of run %d; if it is stopped, it obeys once it goes on",
                     text_amount(laggards, "thread").text, call->run->run);
    return report(call, recording, order, error);
}

const Command control_command = {
    .name = "control",
    .arguments = "pause|resume|reset",
    .summary = "pause, resume or reset the counting of a run that is going",
    .help = "The program runs on either way. A reset drops all that was counted so far. The\n"
            "command returns once every thread has obeyed, and gives the instructions that\n"
            "have been counted, or that it dropped. It takes the one run that is going, unless\n"
            "--run chooses among several.",
    .examples = "  tbemu -count paused ./server &\n"
                "  tbstats control resume\n"
                "  tbstats control reset --run server",
    .takes = TAKES_ALL,
    .min_args = 1,
    .max_args = 1,
    .run = run_control,
};
