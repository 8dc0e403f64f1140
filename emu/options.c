#include "emu/options.h"

#include "base/parse.h"
#include "base/version.h"
#include "emu/common/log.h"
#include "emu/guest.h"
#include "emu/linux/observe/sampler.h"
#include "record/trace/config.h"
#include "store/db/store.h"

#include <stdlib.h>
#include <sys/auxv.h>

enum { TRACE_RATE = 2000, MAX_RATE = 100000 };

static bool copy_setting(char *setting, size_t room, const char *value, GError **error)
{
    if (g_strlcpy(setting, value, room) >= room)
        return fail_usage(error, "longer than %zu bytes", room - 1);
    return true;
}

static bool set_sysroot(Launch *launch, const char *value, GError **error)
{
    /* A folder that does not exist holds nothing, which is no error to QEMU either. */
    g_autofree char *real = realpath(value, NULL) ?: g_canonicalize_filename(value, NULL);
    launch->has_sysroot = true;
    launch->settings.sysroots[0] = '\0';
    if (strstr(value, SETTINGS_GUEST_MARK))
        return copy_setting(launch->settings.sysroots, sizeof launch->settings.sysroots, real,
                            error);
    return copy_setting(launch->settings.sysroot, sizeof launch->settings.sysroot,
                        *value && strcmp(real, "/") != 0 ? real : "", error);
}

/* A variable's value may be a secret, so it is never stored or printed. The caller frees the text,
 * in which each is "...". */
static char *without_values(const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    GString *text = g_string_new(NULL);
    for (char **item = items; *item; item++)
        g_string_append_printf(text, "%s%.*s=...", item == items ? "" : ",",
                               (int)strcspn(*item, "="), *item);
    return g_string_free(text, false);
}

static bool set_variables(Launch *launch, const char *value, GError **error)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    for (char **item = items; *item; item++) {
        char *equals = strchr(*item, '=');
        if (!equals && item == items)
            return fail_usage(error, "'%s' is not VAR=VALUE", *item);
        if (!equals || equals == *item) /* it may be part of a secret */
            return fail_usage(error, "item %td is not VAR=VALUE; a comma always ends a value",
                              item - items + 1);
        *equals = '\0';
        launch->environment = g_environ_setenv(launch->environment, *item, equals + 1, true);
    }
    return true;
}

static bool unset_variables(Launch *launch, const char *value, GError **error)
{
    if (strchr(value, '='))
        return fail_usage(error, "'%.*s=...' is not a variable's name", (int)strcspn(value, "="),
                          value);
    g_auto(GStrv) names = g_strsplit(value, ",", -1);
    for (char **name = names; *name; name++)
        launch->environment = g_environ_unsetenv(launch->environment, *name);
    return true;
}

static bool set_stack_size(Launch *launch, const char *value, GError **error)
{
    if (!parse_size(value, &launch->settings.stack_size, error))
        return false;
    return launch->settings.stack_size || fail_usage(error, "a stack cannot be empty");
}

static bool set_release(Launch *launch, const char *value, GError **error)
{
    return copy_setting(launch->settings.release, sizeof launch->settings.release, value, error);
}

static bool is_help(const char *value)
{
    return strcmp(value, "help") == 0 || strcmp(value, "?") == 0;
}

static bool set_cpu(Launch *launch, const char *value, GError **error)
{
    if (is_help(value)) {
        for (const Guest *const *guest = guests; *guest; guest++)
            (*guest)->print_cpus(stdout);
        launch->nothing_to_run = true;
    }
    return copy_setting(launch->settings.cpu, sizeof launch->settings.cpu, value, error);
}

static bool set_seed(Launch *launch, const char *value, GError **error)
{
    launch->settings.seeded = true;
    return parse_number(value, 0, UINT64_MAX, &launch->seed, error);
}

/* Without 0x an address is decimal, as in QEMU, unless it can only be objdump's: it has a letter or
 * a leading zero, or as decimal lies below anything that can be mapped. */
static bool parse_address(const char *text, uint64_t *address, GError **error)
{
    enum { LOWEST_MAPPED = 0x10000 };
    bool has_prefix = g_ascii_strncasecmp(text, "0x", 2) == 0;
    if (text[0] != '0' && parse_number(text, LOWEST_MAPPED, UINT64_MAX, address, NULL)) {
        log_error("-dfilter: %s is decimal, as in QEMU; write 0x%s for hexadecimal", text, text);
        return true;
    }
    return g_ascii_string_to_unsigned(text + (has_prefix ? 2 : 0), 16, 0, UINT64_MAX, address,
                                      NULL) ||
           fail_usage(error, "'%s' is not an address such as 0x10400", text);
}

/* FIRST..LAST, FIRST+SIZE or LAST-SIZE. */
static bool parse_range(const char *text, AddressRange *range, GError **error)
{
    size_t split = strcspn(text, ".+-");
    char kind = text[split];
    if (!kind || (kind == '.' && text[split + 1] != '.'))
        return fail_usage(error, "'%s' is not FIRST..LAST, FIRST+SIZE or LAST-SIZE", text);
    g_autofree char *head = g_strndup(text, split);
    uint64_t left = 0, right = 0;
    if (!parse_address(head, &left, error) ||
        !(kind == '.' ? parse_address(text + split + 2, &right, error)
                      : parse_size(text + split + 1, &right, error)))
        return false;
    if (kind != '.' && !right)
        return fail_usage(error, "'%s' is empty", text);
    range->first = kind == '-' ? left - (right - 1) : left;
    range->last = kind == '-' ? left : kind == '+' ? left + (right - 1) : right;
    return range->first <= range->last || fail_usage(error, "'%s' ends before it starts", text);
}

static bool set_filter(Launch *launch, const char *value, GError **error)
{
    g_auto(GStrv) ranges = g_strsplit(value, ",", -1);
    launch->settings.filter_count = g_strv_length(ranges);
    if (launch->settings.filter_count > SETTINGS_MAX_RANGES)
        return fail_usage(error, "more than %d ranges", SETTINGS_MAX_RANGES);
    for (unsigned i = 0; ranges[i]; i++)
        if (!parse_range(ranges[i], &launch->settings.filter[i], error))
            return false;
    return true;
}

/* What follows "tb-stats": nothing, ":LEVEL" or ":LEVEL:N". */
static bool set_statistics(Launch *launch, const char *suffix, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(*suffix ? suffix + 1 : "", ":", 2);
    const char *level = parts[0] && *parts[0] ? parts[0] : "all";
    bool all = strcmp(level, "all") == 0;
    launch->statistics = true;
    launch->record.jit = all || strcmp(level, "jit") == 0;
    launch->record.exec = all || strcmp(level, "exec") == 0;
    if (!launch->record.jit && !launch->record.exec)
        return fail_usage(error, "unknown tb-stats level '%s': use jit, exec or all", level);
    uint64_t hottest = 0;
    if (parts[0] && parts[1] && !parse_number(parts[1], 0, INT_MAX, &hottest, error))
        return false;
    launch->settings.hottest = (unsigned)hottest;
    return true;
}

static const struct {
    const char *name, *help;
} log_items[] = {
#define X(id, name, help) {name, help},
    LOG_ITEMS(X)
#undef X
};

static void print_log_items(void)
{
    puts("Log items (comma separated):");
    for (unsigned i = 0; i < LOG_ITEM_COUNT; i++)
        printf("  %-22s%s\n", log_items[i].name, log_items[i].help);
    printf("  %-22s%s\n  %-22s%s\n", "tb-stats[:LEVEL[:N]]",
           "record statistics in the store. LEVEL is jit, exec or all (the default);", "",
           "N prints the N hottest blocks at exit");
}

static bool set_log_item(Launch *launch, const char *item, GError **error)
{
    size_t length = strcspn(item, ":");
    if (length == strlen("tb-stats") &&
        (g_str_has_prefix(item, "tb-stats") || g_str_has_prefix(item, "tb_stats")))
        return set_statistics(launch, item + length, error);
    if (is_help(item)) {
        print_log_items();
        launch->nothing_to_run = true;
        return true;
    }
    for (unsigned i = 0; i < LOG_ITEM_COUNT; i++) {
        if (strcmp(item, log_items[i].name) == 0) {
            launch->log_items |= 1U << i;
            return true;
        }
    }
    return fail_usage(error, "unknown log item '%s'; '-d help' lists them", item);
}

static bool set_log_items(Launch *launch, const char *value, GError **error)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    for (char **item = items; *item; item++)
        if (!set_log_item(launch, *item, error))
            return false;
    return true;
}

static bool set_strace(Launch *launch, const char *value G_GNUC_UNUSED, GError **error)
{
    return set_log_item(launch, "strace", error);
}

static bool set_rate(Launch *launch, const char *value, GError **error)
{
    return parse_number(value, 0, MAX_RATE, &launch->rate, error);
}

static bool set_calls(Launch *launch, const char *value G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    launch->record.calls = true;
    return true;
}

static bool set_bbv(Launch *launch, const char *value, GError **error)
{
    return parse_number(value, 1, INT64_MAX, &launch->record.bbv, error);
}

static bool set_count(Launch *launch, const char *value, GError **error)
{
    return rec_count_parse(value, &launch->record.count, error);
}

static bool set_model(Launch *launch, const char *value, GError **error)
{
    return model_parse(value, &launch->record.model, error);
}

static bool set_values(Launch *launch, const char *value, GError **error)
{
    launch->pt = launch->pt ? launch->pt : "soft";
    return rec_values_parse(value, &launch->record.values, error);
}

static bool set_jit(Launch *launch, const char *value, GError **error)
{
    if (!is_help(value))
        return jit_parse_options(&launch->settings.jit, value, error);
    g_autofree char *help = jit_options_help();
    fputs(help, stdout);
    launch->nothing_to_run = true;
    return true;
}

static bool show_version(Launch *launch, const char *value G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    puts("tbemu (tcg-stats) " TCG_STATS_VERSION);
    launch->nothing_to_run = true;
    return true;
}

static bool show_help(Launch *launch, const char *value, GError **error);

typedef struct {
    const char *name;
    const char *value;    /* what it takes, or NULL */
    const char *variable; /* or NULL */
    const char *help;     /* NULL for another name of the option before it */
    /* An option does one of these. With none it is one of QEMU's that is refused. */
    bool (*apply)(Launch *launch, const char *value, GError **error);
    size_t flag, text; /* the offset in Launch of a bool or a string; never the first member's */
} Option;

/* clang-format off */
#define FLAG(member) .flag = offsetof(Launch, member)
#define TEXT(member) .text = offsetof(Launch, member)
static const Option options[] = {
    {"L", "DIR", "QEMU_LD_PREFIX", "look for absolute paths under DIR first", .apply = set_sysroot},
    {"E", "VAR=VALUE,...", "QEMU_SET_ENV", "set variables for the guest", .apply = set_variables},
    {"U", "VAR,...", "QEMU_UNSET_ENV", "remove variables for the guest", .apply = unset_variables},
    {"0", "ARGV0", "QEMU_ARGV0", "the guest's argv[0]", TEXT(argv0)},
    {"s", "SIZE", "QEMU_STACK_SIZE", "the size of the guest's stack", .apply = set_stack_size},
    {"r", "RELEASE", "QEMU_UNAME", "the kernel release that uname gives", .apply = set_release},
    {"cpu", "NAME", "QEMU_CPU", "the processor; '-cpu help' lists them", .apply = set_cpu},
    {"seed", "N", "QEMU_RAND_SEED", "seed AT_RANDOM and -repeatable", .apply = set_seed},
    {"repeatable", NULL, NULL, "a made-up clock and fixed random bytes",
     FLAG(repeatable)},
    {"d", "ITEM,...", "QEMU_LOG", "what to log; '-d help' lists the items", .apply = set_log_items},
    {"D", "LOGFILE", "QEMU_LOG_FILENAME", "log there, not to standard error", TEXT(log_path)},
    {"dfilter", "RANGE,...", "QEMU_DFILTER", "log only code in these ranges", .apply = set_filter},
    {"strace", NULL, "QEMU_STRACE", "log system calls", .apply = set_strace},
    {"g", "PORT|SOCKET", "QEMU_GDB", "wait for gdb there, on this machine only", TEXT(gdb)},
    {"o", "STORE", NULL, "add the run to STORE (" STORE_DEFAULT_PATH ")", TEXT(store)},
    {"label", "TEXT", NULL, "name the run", TEXT(label)},
    {"sample", "HZ", NULL, "time samples a second; 0 for none", .apply = set_rate},
    {"count", "WHEN,...", NULL, "count only in=GLOB, from=GLOB, to=GLOB; or start paused",
     .apply = set_count},
    {"model", "CACHE,...", NULL, "also count misses: default, or l1i=, l1d=, ll=SIZE:WAYS:LINE",
     .apply = set_model},
    {"calls", NULL, NULL, "also record indirect targets and call stacks", .apply = set_calls},
    {"bbv", "N", NULL, "also record a block vector every N instructions", .apply = set_bbv},
    {"pt", "MODE,...", NULL, "trace blocks: auto, hw, soft, trap or external", TEXT(pt)},
    {"vartrace", "KIND,...", NULL, "trace args, returns, reads, writes, locals or regs",
     .apply = set_values},
    {"jit", "KEY=VALUE,...", NULL, "tune the JIT; '-jit help' lists the keys", .apply = set_jit},
    {"one-insn-per-tb", NULL, "QEMU_ONE_INSN_PER_TB", "one guest instruction in each block",
     FLAG(settings.one_insn)},
    {"singlestep", NULL, "QEMU_SINGLESTEP", NULL, FLAG(settings.one_insn)},
    {"perfmap", NULL, "QEMU_PERFMAP", "write /tmp/perf-PID.map", FLAG(settings.perfmap)},
    {"jitdump", NULL, "QEMU_JITDUMP", "write jit-PID.dump", FLAG(settings.jitdump)},
    {"version", NULL, "QEMU_VERSION", "print the version", .apply = show_version},
    {"h", NULL, NULL, "print this help", .apply = show_help},
    {"help", NULL, NULL, NULL, .apply = show_help},
    {.name = "B", .variable = "QEMU_GUEST_BASE"},
    {.name = "R", .variable = "QEMU_RESERVED_VA"},
    {.name = "p", .variable = "QEMU_PAGESIZE"},
    {.name = "trace", .variable = "QEMU_TRACE"},
    {.name = "plugin", .variable = "QEMU_PLUGIN"},
    {.name = "tb-size", .variable = "QEMU_TB_SIZE"},
    {.name = "t", .variable = "QEMU_RTSIG_MAP"},
    {.name = NULL},
};
/* clang-format on */

static bool show_help(Launch *launch, const char *value G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    puts("usage: tbemu [OPTION...] PROGRAM [ARG...]\n"
         "Runs a Linux program built for 64-bit RISC-V or AArch64, and can record what ran.\n");
    for (const Option *option = options; option->name; option++) {
        if (!option->help)
            continue;
        g_autofree char *usage = g_strjoin(" ", option->name, option->value, NULL);
        printf("  -%-19s%-*s%s\n", usage, option->variable ? 42 : 0, option->help,
               option->variable ? option->variable : "");
    }
    puts("\nExamples:\n"
         "  tbemu -L /usr/riscv64-linux-gnu ./program      run it\n"
         "  tbemu -L /usr/aarch64-linux-gnu ./program      the same for AArch64\n"
         "  tbemu -d tb-stats ./program && tbstats top     see its hottest blocks\n"
         "  tbemu -pt auto ./program && tbstats pt report  see where its time went");
    launch->nothing_to_run = true;
    return true;
}

static bool is_refused(const Option *option)
{
    return !option->apply && !option->flag && !option->text;
}

/* `source` is the option or variable as the user wrote it. */
static bool apply(Launch *launch, const Option *option, const char *source, const char *value,
                  GError **error)
{
    if (is_refused(option))
        return fail_usage(error, "%s: this option of QEMU's is not supported", source);
    if (option->flag) {
        G_STRUCT_MEMBER(bool, launch, option->flag) = true;
    } else if (option->text) {
        if (!*value && option->text != offsetof(Launch, argv0) && source[0] == '-')
            return fail_usage(error, "%s needs a value that is not empty: %s", source,
                              option->value);
        G_STRUCT_MEMBER(const char *, launch, option->text) = value;
    } else if (!option->apply(launch, value, error)) {
        g_prefix_error(error, "%s: ", source);
        return false;
    }
    return true;
}

static bool parse_variables(Launch *launch, GError **error)
{
    for (const Option *option = options; option->name; option++) {
        const char *value = option->variable ? secure_getenv(option->variable) : NULL;
        if (value && !apply(launch, option, option->variable, value, error))
            return false;
    }
    return true;
}

static bool refuse_option(const char *word, GError **error)
{
    int length = (int)strcspn(word, "="); /* as in -ETOKEN=secret */
    return fail_usage(error, "unknown option '%.*s%s'; 'tbemu -h' lists them", length, word,
                      word[length] ? "=..." : "");
}

/* Leaves *words at the first that is not an option. Adds those before it to `shown`, as the store
 * may have them. */
static bool parse_words(Launch *launch, char ***words, GPtrArray *shown, GError **error)
{
    while (**words && (**words)[0] == '-' && !launch->nothing_to_run) {
        const char *word = *(*words)++;
        g_ptr_array_add(shown, g_strdup(word));
        if (strcmp(word, "--") == 0)
            break;
        const Option *option = options;
        while (option->name && strcmp(option->name, word + (word[1] == '-' ? 2 : 1)) != 0)
            option++;
        if (!option->name)
            return refuse_option(word, error);
        if (option->value && !**words)
            return fail_usage(error, "%s needs a value: %s", word, option->value);
        const char *value = option->value ? *(*words)++ : NULL;
        if (!apply(launch, option, word, value, error))
            return false;
        if (value)
            g_ptr_array_add(shown, option->apply == set_variables ? without_values(value)
                                                                  : g_strdup(value));
    }
    return true;
}

/* Fills in what the options that record imply for each other, and their defaults. */
static bool complete_recording(Launch *launch, GError **error)
{
    RecConfig *record = &launch->record;
    if (launch->pt && !trace_config_parse(launch->pt, &record->pt, &launch->pt_note, error))
        return false;
    bool follows =
        record->calls || record->bbv || record->values.kinds || model_is_on(&record->model);
    if ((launch->pt || follows || rec_count_is_partial(&record->count)) && !launch->statistics)
        launch->statistics = record->jit = record->exec = true;
    record->exec |= follows;
    if (!launch->statistics) {
        const char *idle = launch->store ? "-o" : launch->label ? "-label" : NULL;
        idle = launch->rate != OPTIONS_DEFAULT_RATE ? "-sample" : idle;
        return !idle || fail_usage(error, "%s needs -d tb-stats, or nothing is recorded", idle);
    }
    bool registers = record->values.kinds & 1U << REC_VALUE_REGS;
    if (launch->rate != OPTIONS_DEFAULT_RATE)
        record->sample_hz = (uint32_t)launch->rate;
    else if (record->pt.source == REC_PT_SOFT || record->pt.source == REC_PT_TRAP)
        record->sample_hz = TRACE_RATE;
    else if ((record->jit && record->exec) || registers)
        record->sample_hz = SAMPLER_CPU_CLOCK_RATE;
    if (registers && !record->sample_hz)
        return fail_usage(error, "-vartrace regs needs time samples, and -sample 0 gives none");
    if (!launch->store)
        launch->store = STORE_DEFAULT_PATH;
    return true;
}

bool options_parse(char **argv, Launch *launch, GError **error)
{
    *launch = (Launch){.environment = g_get_environ(), .rate = OPTIONS_DEFAULT_RATE};
    launch->settings.jit = jit_default_options();
    strcpy(launch->settings.sysroots, "/etc/qemu-binfmt/" SETTINGS_GUEST_MARK);
    char **words = argv[0] ? argv + 1 : argv;
    g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func(g_free);
    /* binfmt_misc gives the program's path, and with its P flag the original argv[0] next. */
    bool keeps_argv0 = getauxval(AT_FLAGS) & 1, by_kernel = keeps_argv0 || getauxval(AT_EXECFD);
    if (!parse_variables(launch, error) ||
        (!by_kernel && !parse_words(launch, &words, shown, error)))
        return false;
    if (launch->nothing_to_run)
        return true;
    if (!*words)
        return fail_usage(error, "no program to run; 'tbemu -h' gives the usage");
    launch->as_given = options_quote((char **)shown->pdata, shown->len);
    launch->program = *words;
    launch->argv = keeps_argv0 && words[1] ? words + 1 : words;
    return complete_recording(launch, error);
}

char *options_quote(char *const *words, size_t count)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const char *plain = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
        bool is_plain = *words[i] && !words[i][strspn(words[i], plain)];
        g_autofree char *word = is_plain ? g_strdup(words[i]) : g_shell_quote(words[i]);
        g_string_append_printf(text, "%s%s", i ? " " : "", word);
    }
    return g_string_free(text, false);
}
