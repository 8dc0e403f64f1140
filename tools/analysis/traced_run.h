/* What the commands that read a trace share. A TracedRun owns its members. */
#ifndef TOOLS_ANALYSIS_TRACED_RUN_H
#define TOOLS_ANALYSIS_TRACED_RUN_H

#include "pt/decode/reader.h"
#include "pt/formats/input.h"
#include "store/trace/timed.h"
#include "tools/cli/command.h"
#include "tools/cli/progress.h"

typedef struct {
    Profile *profile;
    StoreTrace *trace;
    Progress progress;
} TracedRun;

/* Opens the invocation's run, and fails with the remedy if it was not traced. */
bool pt_open_run(Invocation *call, GError **error);
/* The same, and it must have a trace. */
bool traced_run_open(TracedRun *run, Invocation *call, GError **error);
void traced_run_clear(TracedRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TracedRun, traced_run_clear)

/* As pt_input_open, and warns of what makes the file doubtful. */
PtInput *pt_open_file(const char *path, GError **error);

/* Shows a progress bar as the trace is read, until progress_end. */
void pt_show_progress(StoreTrace *trace, Progress *progress, const char *what);

/* FUNCTION[+OFFSET]. The caller frees it. */
char *pt_block_name(const Profile *profile, uint32_t block);
/* A PtImage's `name`, for a Profile. */
void pt_name_marker(const void *profile, uint32_t payload, GString *name);
/* What has a PT_OTHER index, or NULL. */
const char *pt_other_name(unsigned other);

/* The options that choose events, as given. */
typedef struct {
    char *from, *to, *tid;
} PtChoice;

/* clang-format off */
#define PT_TID_OPTION(choice) \
    {"tid", 0, 0, G_OPTION_ARG_FILENAME, &(choice).tid, "only the thread with this Linux id", "TID"}
#define PT_WINDOW_OPTIONS(choice)                                                              \
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &(choice).from, "start at this time", "TIME"},       \
    {"to", 0, 0, G_OPTION_ARG_FILENAME, &(choice).to, "stop after this time", "TIME"}
/* clang-format on */

#define PT_WINDOW_HELP                                                                    \
    "A TIME is a time_ns of `pt dump`, or has a unit: ns, us, ms or s. With a + before\n" \
    "it, it counts from the start of the trace."

typedef struct {
    uint64_t from, to;
    int32_t tid; /* or PT_UNKNOWN for all */
} PtSelection;

/* `start` is the time of the trace's first event. */
bool pt_parse_choice(const PtChoice *choice, uint64_t start, PtSelection *selection,
                     GError **error);

/* The same, for a run's trace. */
bool pt_parse_run_choice(StoreTrace *trace, const PtChoice *choice, PtSelection *selection,
                         GError **error);

/* The chosen events of a run. The reader reads *streams, and the caller frees both. */
PtReader *pt_read_run(StoreTrace *trace, const PtChoice *choice, GPtrArray **streams,
                      GError **error);

#endif
