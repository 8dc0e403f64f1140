/* Which run of one store is which of the other. */
#include "tools/commands/diff/diff.h"

/* A run with no label is called by as little of its command as tells it from the others. */
typedef enum { BY_PROGRAM, BY_ARGUMENTS, BY_COMMAND } Naming;

static char *name_of(const StoreRun *run, Naming naming)
{
    g_auto(GStrv) words = NULL;
    if (naming == BY_COMMAND || !g_shell_parse_argv(run->command, NULL, &words, NULL))
        return g_strdup(run->command);
    char *program = g_path_get_basename(words[0]);
    if (naming == BY_PROGRAM)
        return program;
    g_free(words[0]);
    words[0] = program;
    return g_strjoinv(" ", words);
}

/* `namings` has a Naming for each program whose name is not enough. */
static char *label_of(const StoreRun *run, GHashTable *namings)
{
    if (run->label)
        return g_strdup(run->label);
    g_autofree char *program = name_of(run, BY_PROGRAM);
    return name_of(run, GPOINTER_TO_UINT(g_hash_table_lookup(namings, program)));
}

/* Moves on from `naming` for each program of which it gives two commands one name. */
static void refine_namings(GHashTable *namings, const GPtrArray *runs, Naming naming)
{
    g_autoptr(GHashTable) commands = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < runs->len; i++) {
        const StoreRun *run = runs->pdata[i];
        if (run->label)
            continue;
        char *name = name_of(run, naming);
        const char *earlier = g_hash_table_lookup(commands, name);
        if (earlier && !g_str_equal(earlier, run->command))
            g_hash_table_insert(namings, name_of(run, BY_PROGRAM), GUINT_TO_POINTER(naming + 1));
        g_hash_table_insert(commands, name, run->command);
    }
}

static void clear_pair(void *pair)
{
    g_free(((RunPair *)pair)->label);
}

static void add_runs(GArray *pairs, GHashTable *numbers, const GPtrArray *runs, int side,
                     GHashTable *namings)
{
    for (unsigned i = 0; i < runs->len; i++) {
        const StoreRun *run = runs->pdata[i];
        g_autofree char *label = label_of(run, namings);
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, label));
        if (!number) {
            number = g_array_append_vals(pairs, &(RunPair){.label = label}, 1)->len;
            g_hash_table_insert(numbers, g_steal_pointer(&label), GUINT_TO_POINTER(number));
        }
        g_array_index(pairs, RunPair, number - 1).runs[side] = run->run;
    }
}

GArray *diff_pair_runs(const Operand operands[SIDES], GError **error)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(RunPair));
    g_array_set_clear_func(pairs, clear_pair);
    if (operands[SIDE_A].call.which_run || operands[SIDE_B].call.which_run)
        return g_steal_pointer(&pairs);
    g_autoptr(GPtrArray) a = operand_runs(&operands[SIDE_A], error);
    g_autoptr(GPtrArray) b = a ? operand_runs(&operands[SIDE_B], error) : NULL;
    if (!b)
        return NULL;
    g_autoptr(GHashTable) namings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (Naming naming = BY_PROGRAM; naming < BY_COMMAND; naming++) {
        refine_namings(namings, a, naming);
        refine_namings(namings, b, naming);
    }
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    add_runs(pairs, numbers, b, SIDE_B, namings);
    add_runs(pairs, numbers, a, SIDE_A, namings);
    return g_steal_pointer(&pairs);
}

bool diff_are_suites(const GArray *pairs)
{
    for (unsigned i = 0; pairs->len > 1 && i < pairs->len; i++) {
        const RunPair *pair = &g_array_index(pairs, RunPair, i);
        if (pair->runs[SIDE_A] && pair->runs[SIDE_B])
            return true;
    }
    return false;
}
