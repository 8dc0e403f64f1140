/* What a tbstats command is, and what it is given. Each is one file that defines a Command, and one
 * line in command_list.h. Options are parsed by GLib into the command's own statics. */
#ifndef TOOLS_CLI_COMMAND_H
#define TOOLS_CLI_COMMAND_H

#include "store/db/store.h"
#include "tools/cli/table.h"

typedef enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_TRIPPED } ExitStatus;

/* Owned by the caller of Command.run. */
typedef struct {
    const char *store_path; /* -i, or the default */
    const char *which_run;  /* --run, or NULL */
    Format format;
    char **args; /* what is left after the options */
    int arg_count;
    Store *store;      /* after command_open_store */
    StoreRun *run;     /* after command_open_run */
    bool unsaved;      /* a recording could not be saved */
    GPtrArray *joined; /* of StoreRun, if `run` stands for several: see joined.h */
    unsigned takes;    /* the command's */
    ExitStatus status; /* for a command that succeeds; EXIT_DONE unless it says otherwise */
} Invocation;

/* The common options. */
enum {
    TAKES_STORE = 1 << 0,
    TAKES_RUN = 1 << 1,
    TAKES_FORMAT = 1 << 2,
    TAKES_JOINED = 1 << 3, /* --run all; the command opens its run with joined_open_chosen */
    TAKES_ALL = TAKES_STORE | TAKES_RUN | TAKES_FORMAT,
};

typedef struct {
    const char *name;      /* one word, or two, as in "pt report" */
    const char *arguments; /* for the usage line, or NULL */
    const char *summary;   /* one line, in lower case */
    const char *help;      /* paragraphs for --help, or NULL */
    const char *examples;  /* lines, each indented by two spaces */
    unsigned takes;
    int min_args, max_args;
    const GOptionEntry *options; /* or NULL. Take text as G_OPTION_ARG_FILENAME: any bytes pass */
    /* A TCG_ERROR_USAGE gives EXIT_USAGE, and any other error EXIT_FAILED. */
    bool (*run)(Invocation *call, GError **error);
} Command;

/* Opens the store, and saves into it every recording that is waiting or live. */
bool command_open_store(Invocation *call, GError **error);
/* The same, but saves only that of the run that `which_run` chooses. */
bool command_open_store_for_run(Invocation *call, GError **error);
/* The same, but saves none. */
bool command_open_store_unsaved(Invocation *call, GError **error);
/* Also opens the store. Standard error says if the run is not complete, and which it is if
 * --run might have chosen another. */
bool command_open_run(Invocation *call, GError **error);

/* Yields false with "run N has no WHAT: record it with tbemu FLAG". */
bool command_lacks(const Invocation *call, const char *what, const char *flag, GError **error);

/* The index of `word` in the NULL-terminated `choices`. Otherwise -1, and a usage error that names
 * `what`, as in "sort key", and suggests the nearest choice or lists them all. */
int command_choose(const char *what, const char *word, const char *const *choices, GError **error);

/* The same for --sort on rows of `what`, among `count` keys of which some may be NULL. A word
 * also stands for a key that has "weighted_" before it. */
int command_sort_key(const char *what, const char *word, const char *const *keys, size_t count,
                     GError **error);

/* clang-format off */
#define COMMAND_ROWS_OPTION(text) \
    {"rows", 'n', 0, G_OPTION_ARG_FILENAME, &(text), "at most N (default 20; 0 for all)", "N"}
/* clang-format on */

/* The most rows that the option's text allows, which is NULL if it was not given. */
bool command_row_limit(const char *text, uint64_t *limit, GError **error);

/* One line on standard error, after the program's name. */
void command_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Every warning so far, as strings. */
const GPtrArray *command_warnings(void);

#endif
