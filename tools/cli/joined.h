/* Several runs of a store that a command reads as one, as `--run all` asks. */
#ifndef TOOLS_CLI_JOINED_H
#define TOOLS_CLI_JOINED_H

#include "tools/cli/command.h"

#define JOINED_ALL "all"

/* Opens the runs with these numbers, of which there is at least one, as call->joined. call->run
 * then stands for them: its number is 0, and its `config` is what they all recorded. A sole run is
 * opened as itself. The store must be open. */
bool joined_open(Invocation *call, const int *numbers, size_t count, GError **error);

/* As command_open_run, but with TAKES_JOINED `--run all` opens every run, as above. */
bool joined_open_chosen(Invocation *call, GError **error);

/* Frees call->run and call->joined. */
void joined_close(Invocation *call);

#endif
