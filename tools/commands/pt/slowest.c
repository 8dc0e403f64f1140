/* tbstats pt slowest: how long a function's calls took, and what the longest was doing. */
#include "base/text.h"
#include "pt/packets/marker.h"
#include "store/trace/call_tree.h"
#include "store/trace/callers.h"
#include "tools/analysis/locate.h"
#include "tools/analysis/traced_run.h"

#include <string.h>

enum { DEFAULT_ROWS = 20, NS_PER_SECOND = 1000000000, FRAMES_SHOWN = 5, DEEPEST_INDENT = 24 };

/* A part of the call that took less than this share of it has no row, unless all are asked for. */
static const double LEAST_SHARE = 0.001;

static char *rows_text;

typedef struct {
    const TracedRun *run;
    const uint8_t *exits;
    const TimedCall *call; /* the longest */
    uint64_t rows;
    Format format;
} Inquiry;

static uint64_t length_of(const TimedCall *call)
{
    return call->end - call->start;
}

/* Without ticks there is no CPU time to compare with. */
static bool has_ticks(const Inquiry *inquiry)
{
    const RecConfig *config = &inquiry->run->profile->config;
    return config->sample_hz || !inquiry->call->interpolated;
}

static uint64_t tick_of(const Inquiry *inquiry)
{
    uint32_t hz = inquiry->run->profile->config.sample_hz;
    return hz ? NS_PER_SECOND / hz : 0;
}

static CallTree tree_of(const Inquiry *inquiry, unsigned thread)
{
    const TracedRun *run = inquiry->run;
    return call_tree_build(run->profile, inquiry->exits, run->trace, thread, inquiry->call,
                           tick_of(inquiry));
}

/* The caller frees it. */
static char *name_of(const Inquiry *inquiry, const CallNode *node)
{
    if (!node->marker)
        return g_strdup(node->function ? node->function->name : "[unknown]");
    GString *name = g_string_new(NULL);
    pt_name_marker(inquiry->run->profile, node->marker, name);
    return g_string_free(name, false);
}

static void thread_cells(Table *table, const Inquiry *inquiry, unsigned thread)
{
    const PtContext *context =
        &g_array_index(inquiry->run->trace->threads, StoreThread, thread).context;
    table_id(table, context->process);
    table_id(table, context->tid);
}

/* --- All the calls, and the longest --- */

static Table *calls_table(const CallTimes *times)
{
    Table *table = table_new(TABLE_RECORD, "calls", "Calls", NULL);
    table_text(table_field(table, "function"), times->longest.function->name);
    table_count(table_field(table, "calls"), times->count);
    table_count(table_field(table, "partial"), times->partial);
    table_count_if(table_field(table, "median_ns"), times->count, call_times_percentile(times, 50));
    table_count_if(table_field(table, "p99_ns"), times->count, call_times_percentile(times, 99));
    table_count(table_field(table, "longest_ns"), length_of(&times->longest));
    table_text(table_field(table, "timing"),
               times->longest.interpolated ? "interpolated" : "measured");
    if (times->longest.interpolated)
        table_note(
            table,
            "These are wall times. Those of system calls and translation are measured. The rest "
            "are interpolated between those and the ticks, so a short call's is an estimate.");
    return table;
}

static Table *longest_table(const Inquiry *inquiry, const CallTree *tree)
{
    static const char *const lacks[2][2] = {{NULL, "end"}, {"start", "start and end"}};
    const TimedCall *call = inquiry->call;
    Table *table = table_new(TABLE_RECORD, "longest", "The longest call", "process tid");
    thread_cells(table, inquiry, call->thread);
    table_id(table_field(table, "start_ns"), (int64_t)call->start);
    table_id(table_field(table, "end_ns"), (int64_t)call->end);
    table_count_if(table_field(table, "asleep_ns"), has_ticks(inquiry), tree->call->asleep_ns);
    table_count_if(table_field(table, "cpu_ns"), has_ticks(inquiry), tree->cpu_ns);
    table_text(table_field(table, "lacks"), lacks[call->lacks_start][call->lacks_end]);
    if (call->lacks_start)
        table_note(table, "It began before the trace, or in a gap, so it took longer than this. A "
                          "larger ring= keeps more.");
    if (call->lacks_end)
        table_note(table, "It had not returned where the trace ends, or has a gap.");
    if (has_ticks(inquiry) && length_of(call) > tick_of(inquiry) &&
        tree->call->asleep_ns + tree->cpu_ns < length_of(call) / 2)
        table_note(table,
                   "For most of it the thread neither ran nor slept in a system call. It may have "
                   "waited for a processor or a page.");
    return table;
}

/* --- The tree --- */

static void list_lengths(const CallNode *node, GArray *lengths)
{
    g_array_append_val(lengths, node->ns);
    for (unsigned i = 0; i < node->children->len; i++)
        list_lengths(node->children->pdata[i], lengths);
}

static int longest_first(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

static const CallNode *most_own_time(const CallNode *node)
{
    const CallNode *most = node;
    for (unsigned i = 0; i < node->children->len; i++) {
        const CallNode *below = most_own_time(node->children->pdata[i]);
        most = below->own_ns > most->own_ns ? below : most;
    }
    return most;
}

/* No node is longer than its parent, so the longest nodes make a tree. Unless -n limits it, that
 * reaches down to where the most time went, however deep this is. */
static uint64_t shortest_shown(const Inquiry *inquiry, const CallNode *top)
{
    g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(uint64_t));
    list_lengths(top, lengths);
    g_array_sort(lengths, longest_first);
    uint64_t shortest = g_array_index(lengths, uint64_t, MIN(inquiry->rows, lengths->len) - 1);
    if (rows_text)
        return shortest;
    return MAX(MIN(shortest, most_own_time(top)->ns), (uint64_t)(LEAST_SHARE * (double)top->ns));
}

static void add_nodes(Table *table, const Inquiry *inquiry, const CallNode *node, unsigned depth,
                      uint64_t shortest)
{
    if (node->ns < shortest || (rows_text && table_row_count(table) == inquiry->rows))
        return;
    g_autofree char *name = name_of(inquiry, node);
    int indent = inquiry->format == FORMAT_TABLE ? 2 * MIN((int)depth, DEEPEST_INDENT) : 0;
    table_id(table, depth);
    table_count(table, node->ns);
    table_percent(table, (double)node->ns, (double)length_of(inquiry->call));
    table_count(table, node->own_ns);
    table_count_if(table, has_ticks(inquiry), node->asleep_ns);
    table_count(table, node->calls);
    table_text(table, node->marker || !inquiry->call->interpolated ? "measured" : "interpolated");
    table_textf(table, "%*s%s", indent, "", name);
    for (unsigned i = 0; i < node->children->len; i++)
        add_nodes(table, inquiry, node->children->pdata[i], depth + 1, shortest);
}

static Table *tree_table(const Inquiry *inquiry, const CallTree *tree)
{
    Table *table = table_new(TABLE_ROWS, "tree", "Where its time went",
                             "depth time_ns time self_ns asleep_ns calls timing call");
    table_hide(table, "depth");
    table_optional(table, "self_ns timing calls");
    add_nodes(table, inquiry, tree->call, 0, shortest_shown(inquiry, tree->call));
    return table;
}

/* --- The other threads --- */

/* A stub, one of a library's inner functions, or one that only repeats the name of a system call.
 */
static bool is_plumbing(const char *name, const GString *place)
{
    bool is_wrapper =
        *place->str == '[' && g_strstr_len(place->str, strcspn(place->str, "]"), name);
    return is_wrapper || g_str_has_prefix(name, "__") || g_str_has_suffix(name, "@plt");
}

/* Follows the longest child for as long as that has more time than the node has to itself. Gives
 * the last node, and the names of the last few, the innermost first. */
static const CallNode *describe_place(const Inquiry *inquiry, const CallNode *node, GString *place)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    while (node->children->len && ((const CallNode *)node->children->pdata[0])->ns > node->own_ns)
        g_ptr_array_add(path, (void *)(node = node->children->pdata[0]));
    for (unsigned i = path->len, shown = 0; i-- > 0 && shown < FRAMES_SHOWN;) {
        g_autofree char *name = name_of(inquiry, path->pdata[i]);
        if (!shown || !is_plumbing(name, place))
            g_string_append_printf(place, "%s%s", shown++ ? " < " : "", name);
    }
    return node;
}

static bool add_thread(Table *table, const Inquiry *inquiry, unsigned thread)
{
    g_auto(CallTree) tree = tree_of(inquiry, thread);
    if (!tree.root->ns || table_row_count(table) == inquiry->rows)
        return tree.root->ns;
    g_autoptr(GString) place = g_string_new(NULL);
    const CallNode *node = describe_place(inquiry, tree.root, place);
    thread_cells(table, inquiry, thread);
    table_count_if(table, has_ticks(inquiry), tree.root->asleep_ns);
    table_count_if(table, has_ticks(inquiry), tree.cpu_ns);
    table_percent(table, (double)node->ns, (double)length_of(inquiry->call));
    table_text(table, place->str);
    return true;
}

static Table *threads_table(const Inquiry *inquiry)
{
    const GArray *threads = inquiry->run->trace->threads;
    Table *table = table_new(TABLE_ROWS, "threads", "The other threads, meanwhile",
                             "process tid asleep_ns cpu_ns time mostly_in");
    table_optional(table, "process cpu_ns");
    uint64_t count = 0;
    for (unsigned i = 0; i < threads->len; i++)
        if (i != inquiry->call->thread &&
            g_array_index(threads, StoreThread, i).start < inquiry->call->end &&
            store_trace_process_end(inquiry->run->trace, i) > inquiry->call->start)
            count += add_thread(table, inquiry, i);
    if (count > table_row_count(table))
        table_note(table, "And %s more: -n shows them.",
                   text_count(count - table_row_count(table)).text);
    return table;
}

/* --- The command --- */

static bool print_report(const Invocation *call, const Inquiry *inquiry, const CallTimes *times,
                         GError **error)
{
    g_auto(CallTree) tree = tree_of(inquiry, inquiry->call->thread);
    g_autoptr(Table) threads = threads_table(inquiry);
    if (!store_ok(call->store, error))
        return false;
    g_autoptr(Table) calls = calls_table(times);
    g_autoptr(Table) longest = longest_table(inquiry, &tree);
    g_autoptr(Table) nodes = tree_table(inquiry, &tree);
    bool is_alone = call->format == FORMAT_TABLE && !table_row_count(threads);
    Table *const tables[] = {calls, longest, nodes, is_alone ? NULL : threads};
    table_print_all(tables, G_N_ELEMENTS(tables), nodes, call->format);
    return true;
}

static bool run_slowest(Invocation *call, GError **error)
{
    g_auto(TracedRun) run = {0};
    Inquiry inquiry = {&run, .rows = DEFAULT_ROWS, .format = call->format};
    if ((rows_text && !command_row_limit(rows_text, &inquiry.rows, error)) ||
        !traced_run_open(&run, call, error))
        return false;
    if (*run.profile->config.pt.only)
        return fail(
            error,
            "run %d was traced with only=, so its calls cannot be followed; record without it",
            call->run->run);
    const ProfileFunction *function = locate_function(run.profile, call->args[0], error);
    if (!function)
        return false;
    g_autofree uint8_t *exits = callers_load_exits(call->store, run.profile);
    pt_show_progress(run.trace, &run.progress, "timing the calls");
    g_autoptr(CallTimes) times = call_times_find(run.profile, exits, run.trace, function);
    progress_end(&run.progress);
    run.trace->on_fetch = NULL;
    if (!store_ok(call->store, error))
        return false;
    if (!times->longest.function)
        return fail(error, "the trace has no call of %s", function->name);
    inquiry.exits = exits;
    inquiry.call = &times->longest;
    return print_report(call, &inquiry, times, error);
}

static const GOptionEntry options[] = {
    {"rows", 'n', 0, G_OPTION_ARG_FILENAME, &rows_text,
     "rows of the tree, and other threads (default about 20; 0 for all)", "N"},
    G_OPTION_ENTRY_NULL,
};

const Command pt_slowest_command = {
    .name = "pt slowest",
    .arguments = "FUNCTION",
    .summary = "time a function's calls, and open the longest",
    .help = "It gives the calls' median, 99th percentile and longest wall time. For the longest\n"
            "it shows a tree of its calls and system calls, which is what CSV holds, and where\n"
            "the other threads were.\n\n" LOCATE_FUNCTION_HELP,
    .examples = "  tbstats pt slowest handle\n"
                "  tbstats pt slowest handle -n 0 --format json",
    .takes = TAKES_ALL,
    .min_args = 1,
    .max_args = 1,
    .options = options,
    .run = run_slowest,
};
