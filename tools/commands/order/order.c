/* tbstats order: the order in which to link a program's functions. */
#include "tools/commands/order/order.h"

#include "tools/analysis/scope.h"
#include "tools/cli/operand.h"
#include "tools/cli/output.h"
#include "tools/cli/progress.h"

#include <limits.h>

#define X(name) #name,
static const char *const methods[] = {ORDER_METHODS(X) NULL};
#undef X

enum { LINKER_LLD, LINKER_LD };
static const char *const linkers[] = {[LINKER_LLD] = "lld", [LINKER_LD] = "ld", NULL};

static char *method_option, *linker_option, *module_option, *verify_option, *output_option;

typedef struct {
    int method, linker;
    Ordering *ordering;
    OrderCheck *check;     /* or NULL */
    char *name, *build_id; /* of the module that was first chosen */
    GError *absence;       /* why a run did not have the module */
    unsigned skipped;
} Order;

static void order_clear(Order *order)
{
    g_clear_pointer(&order->ordering, ordering_free);
    g_clear_pointer(&order->check, order_check_free);
    g_clear_error(&order->absence);
    g_free(order->name);
    g_free(order->build_id);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)

/* Without --module, the first run says which program is meant. -1 if this run did not load it. */
static int find_program(const Order *order, const Profile *profile)
{
    for (size_t i = 0; i < profile->module_count; i++)
        if (!order->name || g_str_equal(profile->modules[i].name, order->name) ||
            g_strcmp0(profile->modules[i].build_id, order->build_id) == 0)
            return (int)i;
    return -1;
}

static void use_module(Order *order, const StoreRun *run, const Profile *profile, int index)
{
    const ProfileModule *module = &profile->modules[index];
    if (!order->name) {
        order->name = g_strdup(module->name);
        order->build_id = g_strdup(module->build_id);
    }
    g_autoptr(GError) trouble = NULL;
    g_autoptr(Linkage) linkage =
        order->linker == LINKER_LD ? linkage_open_module(module, run->sysroot, &trouble) : NULL;
    if (trouble && !order->check && !order->ordering->starts->len)
        command_warn("%s; the script may miss functions that have aliases", trouble->message);
    ordering_add_run(order->ordering, profile, index, linkage);
    if (order->check)
        order_check_add_run(order->check, profile, index);
}

static bool add_run(Order *order, Store *store, const StoreRun *run, GError **error)
{
    if (order->method == ORDER_frequency && !run->config.exec)
        return fail(error, "%s: run %d has no execution counts: record it with tbemu -d tb-stats",
                    store_path(store), run->run);
    g_autoptr(Profile) profile = profile_load(store, run, error);
    if (!profile)
        return false;
    int module = module_option ? -1 : find_program(order, profile);
    if (module_option && !linkage_choose_module(profile, module_option, &module, error))
        return false;
    if (module >= 0) {
        use_module(order, run, profile, module);
        return true;
    }
    order->skipped++;
    if (module_option && !order->absence)
        scope_no_module(profile, module_option, &order->absence);
    return true;
}

static bool add_operand(Order *order, const Invocation *call, const char *text, GError **error)
{
    g_auto(Operand) operand = {0};
    if (!operand_open(&operand, call, text, error))
        return false;
    g_autoptr(GPtrArray) runs = operand_runs(&operand, error);
    for (unsigned i = 0; runs && i < runs->len; i++)
        if (!add_run(order, operand.call.store, runs->pdata[i], error))
            return false;
    return runs != NULL;
}

static bool add_runs(Order *order, Invocation *call, GError **error)
{
    if (!call->arg_count &&
        (!command_open_run(call, error) || !add_run(order, call->store, call->run, error)))
        return false;
    g_auto(Progress) progress = progress_start("reading runs", call->arg_count);
    for (int i = 0; i < call->arg_count; i++) {
        if (!add_operand(order, call, call->args[i], error))
            return false;
        progress_update(&progress, i + 1);
    }
    if (!order->name)
        return fail(error, "%s", order->absence ? order->absence->message : "there are no runs");
    if (!order->ordering->entries->len)
        return fail(error, "no function of %s that ran has a symbol: run it before it is stripped",
                    order->name);
    if (order->skipped)
        command_warn("runs left out because they did not load %s: %u",
                     module_option ? module_option : order->name, order->skipped);
    return true;
}

static bool parse_options(Order *order, const Invocation *call, GError **error)
{
    if (call->arg_count && call->which_run)
        return fail_usage(error, "with a list of stores, name a run as STORE@RUN, not with --run");
    if (call->format != FORMAT_TABLE && !verify_option)
        return fail_usage(error, "--format is for --verify; --linker chooses the file's format");
    order->method = method_option ? command_choose("method", method_option, methods, error) : 0;
    if (order->method < 0)
        return false;
    order->linker = linker_option ? command_choose("linker", linker_option, linkers, error) : 0;
    return order->linker >= 0;
}

static bool write_file(const Order *order, const GPtrArray *entries, GError **error)
{
    g_autoptr(Output) output = output_open(output_option, error);
    if (!output)
        return false;
    (order->linker == LINKER_LD ? order_write_ld : order_write_lld)(entries, output->stream);
    return output_commit(output, error);
}

static bool run_order(Invocation *call, GError **error)
{
    g_auto(Order) order = {.ordering = ordering_new()};
    if (!parse_options(&order, call, error) ||
        (verify_option && !(order.check = order_check_new(verify_option, error))) ||
        !add_runs(&order, call, error))
        return false;
    g_autoptr(GPtrArray) entries = ordering_arrange(order.ordering, order.method);
    if ((output_option || !order.check) && !write_file(&order, entries, error))
        return false;
    if (order.check) {
        g_autoptr(Table) record = order_check_table(order.check, entries);
        table_print(record, call->format);
    }
    return true;
}

const Command order_command = {
    .name = "order",
    .arguments = "[STORE[@RUN]...]",
    .summary = "write a linker order file, or check a program against it",
    .help = "A STORE with no @RUN gives all its runs. Build with -ffunction-sections, and link\n"
            "with -Wl,--symbol-ordering-file=FILE for lld, or -Wl,-T,FILE for GNU ld.\n\n"
            "Methods:\n"
            "  call_order       by first call; each run adds what the earlier ones lacked\n"
            "  call_order_fair  by first call, with the runs taking turns\n"
            "  frequency        the most called first\n"
            "  alphabetical     by name",
    .examples = "  tbstats order -o program.order\n"
                "  tbstats order a.db b.db --method call_order_fair --linker ld -o order.ld\n"
                "  tbstats order --module 'libz*' --verify libz-relinked.so",
    .takes = TAKES_ALL,
    .max_args = INT_MAX,
    .options =
        (const GOptionEntry[]){
            {"method", 0, 0, G_OPTION_ARG_FILENAME, &method_option, "default call_order", "METHOD"},
            {"linker", 0, 0, G_OPTION_ARG_FILENAME, &linker_option,
             "lld (the default), or ld for a GNU ld script", "LINKER"},
            {"module", 0, 0, G_OPTION_ARG_FILENAME, &module_option,
             "this module, not the main program", "GLOB"},
            {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
             "the file (default: standard output)", "PATH"},
            {"verify", 0, 0, G_OPTION_ARG_FILENAME, &verify_option,
             "count its symbols in order and its code pages", "PROGRAM"},
            G_OPTION_ENTRY_NULL,
        },
    .run = run_order,
};
