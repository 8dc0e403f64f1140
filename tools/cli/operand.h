/* An argument of the form STORE[@RUN], for the commands that read several runs. */
#ifndef TOOLS_CLI_OPERAND_H
#define TOOLS_CLI_OPERAND_H

#include "tools/cli/command.h"

/* Owns its members. */
typedef struct {
    Invocation call; /* as if -i and --run had been given, with the store open */
    char *path;
} Operand;

/* "@RUN", and a RUN that is no store's name, mean a run in the store of `call`. `text` must outlive
 * the operand. */
bool operand_open(Operand *operand, const Invocation *call, const char *text, GError **error);
void operand_clear(Operand *operand);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Operand, operand_clear)

/* The StoreRuns that it names, in order: one, or without @RUN every run of the store. */
GPtrArray *operand_runs(const Operand *operand, GError **error);

#endif
