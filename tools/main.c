/* The way from a command line to a command. */
#include "base/text.h"
#include "base/version.h"
#include "store/db/wait.h"
#include "tools/analysis/decoder.h"
#include "tools/cli/command.h"
#include "tools/cli/joined.h"
#include "tools/cli/output.h"
#include "tools/cli/suggest.h"
#include "tools/command_list.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#define X(name) extern const Command name##_command;
COMMANDS(X)
#undef X
#define X(name) &name##_command,
static const Command *const commands[] = {COMMANDS(X)};
#undef X

static char *store_option, *run_option, *format_option;
static gboolean help_option;

static const struct {
    unsigned flags;  /* of Command.takes; 0 for one that all take */
    unsigned unless; /* a flag that brings another wording of it */
    GOptionEntry entry;
} common_options[] = {
    {TAKES_STORE,
     0,
     {"input", 'i', 0, G_OPTION_ARG_FILENAME, &store_option,
      "the store (default " STORE_DEFAULT_PATH ")", "STORE"}},
    {TAKES_RUN,
     TAKES_JOINED,
     {"run", 0, 0, G_OPTION_ARG_FILENAME, &run_option, "the run (default: the latest)", "N|LABEL"}},
    {TAKES_RUN | TAKES_JOINED,
     0,
     {"run", 0, 0, G_OPTION_ARG_FILENAME, &run_option,
      "the run (default: the latest), or all of them added up", "N|LABEL|all"}},
    {TAKES_FORMAT,
     0,
     {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_option,
      "table (the default), csv, json or markdown", "FORMAT"}},
    {0, 0, {"help", 'h', 0, G_OPTION_ARG_NONE, &help_option, "show this help", NULL}},
};

/* An array of GOptionEntry that ends in an empty one. */
static GArray *options_of(const Command *command)
{
    GArray *entries = g_array_new(true, false, sizeof(GOptionEntry));
    for (const GOptionEntry *entry = command->options; entry && entry->long_name; entry++)
        g_array_append_vals(entries, entry, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(common_options); i++)
        if ((command->takes & common_options[i].flags) == common_options[i].flags &&
            !(command->takes & common_options[i].unless))
            g_array_append_vals(entries, &common_options[i].entry, 1);
    return entries;
}

/* --- Help --- */

/* Wraps `text` beside `lead`, which is on the first line alone. */
static void print_beside(FILE *out, const char *lead, const char *text)
{
    enum { HELP_WIDTH = 80 };
    g_auto(GStrv) lines = text_wrap(text, HELP_WIDTH - MIN(strlen(lead), HELP_WIDTH / 2));
    for (char **line = lines; *line; line++)
        fprintf(out, "%*s%s\n", (int)strlen(lead), line == lines ? lead : "", *line);
}

/* After a blank line. Indented lines are a list, whose last column wraps; the others are filled. */
static void print_paragraphs(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    g_autoptr(GString) filled = g_string_new(NULL);
    fputs(*lines ? "\n" : "", stdout);
    for (char **line = lines; *line; line++) {
        if (!g_ascii_isgraph(**line)) {
            const char *gap = g_strrstr(*line, "  ");
            g_autofree char *lead = g_strndup(*line, gap ? gap + 2 - *line : 0);
            print_beside(stdout, lead, *line + strlen(lead));
            continue;
        }
        g_string_append_printf(filled, "%s%s", filled->len ? " " : "", *line);
        if (!line[1] || !g_ascii_isgraph(*line[1])) {
            print_beside(stdout, "", filled->str);
            g_string_truncate(filled, 0);
        }
    }
}

/* `group` is a first word, such as "pt", to keep to; or NULL. */
static void print_overview(FILE *out, const char *group)
{
    fputs("Usage: tbstats COMMAND [OPTION...]\n\n"
          "Answers questions about the runs that tbemu recorded in a store.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *lead = g_strdup_printf("  %-11s ", commands[i]->name);
        if (!group || g_str_has_prefix(commands[i]->name, group))
            print_beside(out, lead, commands[i]->summary);
    }
    fputs("\nExamples:\n"
          "  tbemu -d tb-stats ./program\n"
          "  tbstats top --by function\n"
          "  tbstats show main\n\n"
          "`tbstats COMMAND --help` gives its options, and `tbstats --version` the version.\n",
          out);
}

static void print_help(const Command *command, const GArray *options)
{
    printf("Usage: tbstats %s [OPTION...]%s%s\n", command->name, command->arguments ? " " : "",
           command->arguments ? command->arguments : "");
    g_autofree char *summary =
        g_strdup_printf("%c%s.", g_ascii_toupper(command->summary[0]), command->summary + 1);
    print_paragraphs(summary);
    print_paragraphs(command->help ? command->help : "");
    puts("\nOptions:");
    for (unsigned i = 0; i < options->len; i++) {
        const GOptionEntry *entry = &g_array_index(options, GOptionEntry, i);
        const char letter[] = {'-', entry->short_name, ',', '\0'};
        g_autofree char *usage = g_strjoin(" ", entry->long_name, entry->arg_description, NULL);
        g_autofree char *lead =
            g_strdup_printf("  %3s --%-18s ", entry->short_name ? letter : "", usage);
        print_beside(stdout, lead, entry->description);
    }
    g_autofree char *examples = g_strchomp(g_strdup(command->examples));
    printf("\nExamples:\n%s\n", examples);
}

/* --- Finding the command --- */

/* Common options may come before the command. Returns the index of the word after them. */
static int skip_common_options(int argc, char **argv)
{
    static const char *const with_value[] = {"-i", "--input", "--run", "--format", NULL};
    int at = 1;
    while (at < argc && argv[at][0] == '-')
        at += g_strv_contains(with_value, argv[at]) ? 2 : 1;
    return MIN(at, argc);
}

/* Whether the word is the first of two in some command's name. */
static bool is_group(const char *word)
{
    g_autofree char *prefix = g_strconcat(word, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_has_prefix(commands[i]->name, prefix))
            return true;
    return false;
}

static const Command *find_command(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i] = commands[i]->name;
    int index = command_choose("command", name, names, error);
    return index < 0 ? NULL : commands[index];
}

/* Takes the word at `at`, if there is one, out of the array. The caller frees it. */
static char *take_word(GPtrArray *words, unsigned at)
{
    bool present = at < words->len && ((const char *)words->pdata[at])[0] != '-';
    return present ? g_ptr_array_steal_index(words, at) : NULL;
}

/* --- Running it --- */

static bool is_common_option(const char *word)
{
    for (size_t i = 0; word && i < G_N_ELEMENTS(common_options); i++)
        if (g_str_equal(word, common_options[i].entry.long_name))
            return true;
    return false;
}

static void explain_option_error(const GArray *options, GError **error)
{
    const char *unknown = strstr((*error)->message, " --");
    g_autofree char *word = unknown ? g_strndup(unknown + 3, strcspn(unknown + 3, "=")) : NULL;
    Suggestion suggestion = {.word = word};
    for (unsigned i = 0;
         word && (*error)->code == G_OPTION_ERROR_UNKNOWN_OPTION && i < options->len; i++)
        suggest_offer(&suggestion, g_array_index(options, GOptionEntry, i).long_name);
    g_autofree char *message = g_strdup((*error)->message);
    message[0] = g_ascii_tolower(message[0]);
    bool misplaced = (*error)->code == G_OPTION_ERROR_UNKNOWN_OPTION && is_common_option(word);
    g_clear_error(error);
    if (misplaced)
        (void)fail_usage(error, "--%s does not apply to this command; see --help", word);
    else if (suggestion.best)
        (void)fail_usage(error, "%s; did you mean --%s?", message, suggestion.best);
    else
        (void)fail_usage(error, "%s; see --help", message);
}

/* The option that `word` starts, if it is one that takes a value. */
static const GOptionEntry *option_with_value(const GArray *options, const char *word)
{
    for (unsigned i = 0; word[0] == '-' && word[1] && i < options->len; i++) {
        const GOptionEntry *entry = &g_array_index(options, GOptionEntry, i);
        if (word[1] == '-' ? g_str_equal(word + 2, entry->long_name) : word[1] == entry->short_name)
            return entry->arg == G_OPTION_ARG_NONE ? NULL : entry;
    }
    return NULL;
}

/* Makes "-n5" into "-n" and "5", since GLib knows only that form. */
static void detach_values(const GArray *options, GStrv *words)
{
    g_auto(GStrv) given = *words;
    g_autoptr(GStrvBuilder) detached = g_strv_builder_new();
    bool is_value = false;
    bool ended = false;
    for (char **at = given; *at; at++) {
        const char *word = *at;
        ended |= !is_value && g_str_equal(word, "--");
        const GOptionEntry *entry = is_value || ended ? NULL : option_with_value(options, word);
        bool attached = entry && word[1] != '-' && word[2];
        if (attached)
            g_strv_builder_add(detached, (const char[]){'-', word[1], '\0'});
        g_strv_builder_add(detached, attached ? word + 2 : word);
        is_value = entry && !attached;
    }
    *words = g_strv_builder_end(detached);
}

static bool parse_options(const GArray *options, GStrv *words, GError **error)
{
    detach_values(options, words);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_add_main_entries(context, (const GOptionEntry *)options->data, NULL);
    if (g_option_context_parse_strv(context, words, error))
        return true;
    explain_option_error(options, error);
    return false;
}

static bool fill_invocation(const Command *command, GStrv words, Invocation *call, GError **error)
{
    enum { MARKDOWN = FORMAT_JSON + 1 };
    static const char *const formats[] = {[FORMAT_TABLE] = "table",
                                          [FORMAT_CSV] = "csv",
                                          [FORMAT_JSON] = "json",
                                          [MARKDOWN] = "markdown",
                                          NULL};
    int format = format_option ? command_choose("format", format_option, formats, error) : 0;
    if (format < 0)
        return false;
    if (format == MARKDOWN)
        table_use_markdown();
    call->format = format == MARKDOWN ? FORMAT_TABLE : format;
    call->store_path = store_option ? store_option : STORE_DEFAULT_PATH;
    call->which_run = run_option;
    call->args = words + 1 + (g_strcmp0(words[1], "--") == 0);
    call->arg_count = (int)g_strv_length(call->args);
    if (call->arg_count < command->min_args)
        return fail_usage(error, "usage: tbstats %s [OPTION...] %s", command->name,
                          command->arguments);
    if (call->arg_count <= command->max_args)
        return true;
    const char *extra = call->args[command->max_args];
    bool meant_store =
        command->takes & TAKES_STORE && !store_option && g_file_test(extra, G_FILE_TEST_IS_REGULAR);
    return fail_usage(error, "%s: unexpected argument '%s'; %s", command->name, extra,
                      meant_store ? "a store goes after -i" : "see --help");
}

static ExitStatus run_command(const Command *command, GStrv *words, GError **error)
{
    g_autoptr(GArray) options = options_of(command);
    Invocation call = {.takes = command->takes, .status = EXIT_DONE};
    if (!parse_options(options, words, error))
        return EXIT_USAGE;
    if (help_option)
        print_help(command, options);
    else if (!fill_invocation(command, *words, &call, error) || !command->run(&call, error))
        call.status =
            g_error_matches(*error, TCG_ERROR, TCG_ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILED;
    joined_close(&call);
    store_close(call.store);
    return call.status;
}

static ExitStatus dispatch(int argc, char **argv, GError **error)
{
    const char *const *all = (const char *const *)argv;
    g_autoptr(GPtrArray) rest = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < argc; i++)
        g_ptr_array_add(rest, g_strdup(argv[i]));
    unsigned at = skip_common_options(argc, argv);
    help_option = at < rest->len && g_str_equal(rest->pdata[at], "help");
    if (help_option)
        g_ptr_array_remove_index(rest, at);

    g_autofree char *first = take_word(rest, at);
    bool grouped = first && is_group(first);
    g_autofree char *second = grouped ? take_word(rest, at) : NULL;
    if (!first && g_strv_contains(all, "--version")) {
        puts("tbstats " TCG_STATS_VERSION);
        return EXIT_DONE;
    }
    if (!first || (grouped && !second)) {
        bool asked = help_option || g_strv_contains(all, "--help") || g_strv_contains(all, "-h");
        print_overview(asked ? stdout : stderr, first);
        return asked ? EXIT_DONE : EXIT_USAGE;
    }
    g_autofree char *name = g_strjoin(" ", first, second, NULL);
    const Command *command = find_command(name, error);
    if (!command)
        return EXIT_USAGE;
    g_ptr_array_add(rest, NULL);
    g_auto(GStrv) words = (GStrv)g_ptr_array_steal(rest, NULL);
    return run_command(command, &words, error);
}

/* A message may go on over lines that start with two spaces. */
static void print_error(const GError *error)
{
    g_auto(GStrv) lines = g_strsplit(error->message, "\n  ", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *plain = text_plain(*line);
        fprintf(stderr, "%s%s\n", line == lines ? "tbstats: " : "  ", plain);
    }
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and is reported */
    store_announce_waits(command_warn);
    decoder_teach_saving();
    g_autoptr(GError) error = NULL;
    ExitStatus status = dispatch(argc, argv, &error);
    if (error)
        print_error(error);
    if (!output_flush(stdout)) {
        command_warn("cannot write the output: %s", g_strerror(errno));
        return EXIT_FAILED;
    }
    return (int)status;
}
