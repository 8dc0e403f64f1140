/* tbstats merge: the runs of several stores in one. */
#include "store/db/merge.h"

#include "tools/cli/operand.h"
#include "tools/cli/progress.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static char *output;

/* Stores are opened one at a time, so that there may be more of them than file descriptors. */
typedef struct {
    char *path;
    GPtrArray *runs;
} Input;

static void input_clear(void *item)
{
    Input *input = item;
    g_free(input->path);
    g_ptr_array_unref(input->runs);
}

/* Saves any recordings that wait, and finds most faults before the output is touched. */
static bool list_inputs(const Invocation *call, GArray *inputs, GError **error)
{
    for (int i = 0; i < call->arg_count; i++) {
        g_auto(Operand) operand = {0};
        Input input;
        if (!operand_open(&operand, call, call->args[i], error) ||
            !(input.runs = operand_runs(&operand, error)))
            return false;
        input.path = g_strdup(operand.path);
        g_array_append_val(inputs, input);
    }
    return true;
}

static bool is_output(const char *path)
{
    struct stat in;
    struct stat out;
    return stat(path, &in) == 0 && stat(output, &out) == 0 && in.st_dev == out.st_dev &&
           in.st_ino == out.st_ino;
}

static bool merge_input(Store *target, const Input *input, Table *table, GError **error)
{
    static const char *const outcomes[] = {
        [MERGE_ADDED] = "added", [MERGE_PRESENT] = "present", [MERGE_UPDATED] = "updated"};
    /* A second connection to the output would wait for ever on our own lock. */
    bool itself = is_output(input->path);
    g_autoptr(Store) source = itself ? NULL : store_open(input->path, STORE_EXISTING, error);
    if (!itself && !source)
        return false;
    for (unsigned i = 0; i < input->runs->len; i++) {
        const StoreRun *run = input->runs->pdata[i];
        int number = run->run;
        MergeOutcome outcome = itself ? MERGE_PRESENT : merge_run(target, source, run, &number);
        table_id(table, number);
        table_text(table, outcomes[outcome]);
        table_text(table, input->path);
        table_id(table, run->run);
        table_text(table, run->label);
        table_text(table, run->state);
        table_text(table, run->command);
        if (outcome != MERGE_PRESENT && g_str_equal(run->state, "running"))
            table_note(table, "run %d is still running: merge again when it has ended", number);
    }
    return itself || store_ok(source, error);
}

/* On failure the transaction is left open, and closing the store undoes it. */
static bool merge_inputs(const GArray *inputs, Table *table, GError **error)
{
    g_autoptr(Store) target = store_open(output, STORE_WRITABLE, error);
    if (!target)
        return false;
    store_begin(target);
    g_auto(Progress) progress = progress_start("merging stores", inputs->len);
    for (unsigned i = 0; i < inputs->len; i++) {
        progress_update(&progress, i);
        if (!merge_input(target, &g_array_index(inputs, Input, i), table, error) ||
            !store_ok(target, error))
            return false;
    }
    return store_commit(target, error);
}

/* Another process may have added a run since we made the file. */
static void remove_if_unused(const char *path)
{
    g_autoptr(Store) store = store_open(path, STORE_EXISTING, NULL);
    struct stat status;
    if (store ? !store_number(store, "SELECT count(*) FROM run_rows") && store_ok(store, NULL)
              : stat(path, &status) == 0 && !status.st_size)
        unlink(path);
}

static bool run_merge(Invocation *call, GError **error)
{
    if (!output)
        return fail_usage(error, "say which store to merge into, with -o STORE");
    g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(Input));
    g_array_set_clear_func(inputs, input_clear);
    if (!list_inputs(call, inputs, error))
        return false;

    g_autoptr(Table) table =
        table_new(TABLE_ROWS, "merge", NULL, "run outcome from from_run label state command");
    struct stat status;
    bool is_new = lstat(output, &status) != 0;
    if (!merge_inputs(inputs, table, error)) {
        if (is_new)
            remove_if_unused(output);
        return false;
    }
    table_print(table, call->format);
    return true;
}

const Command merge_command = {
    .name = "merge",
    .arguments = "STORE[@RUN]... -o STORE",
    .summary = "copy the runs of several stores into one",
    .help = "The output is made if it is missing, and keeps the runs that it has. New runs are\n"
            "numbered after them, in the order given; none is added twice. If anything fails,\n"
            "nothing is added.",
    .examples = "  tbstats merge machine-*.db -o all.db\n"
                "  tbstats merge tb-stats.db@release -o baselines.db",
    .takes = TAKES_FORMAT,
    .min_args = 1,
    .max_args = INT_MAX,
    .options =
        (const GOptionEntry[]){
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "the store to add to", "STORE"},
            G_OPTION_ENTRY_NULL,
        },
    .run = run_merge,
};
