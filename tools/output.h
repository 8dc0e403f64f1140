/* A file that a command writes: it appears whole or not at all. */
#ifndef TOOLS_OUTPUT_H
#define TOOLS_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    char *path;
    char *target;    /* what the stream will replace; NULL for a device or a pipe */
    char *temporary; /* the stream's name until then, if it has one */
} Output;

/* Refuses to replace a database or an ELF file. NULL and "-" mean standard output. */
Output *output_open(const char *path, GError **error);

/* Puts the file in place. Without this, output_free leaves the path as it was. */
bool output_commit(Output *output, GError **error);

void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

#endif
