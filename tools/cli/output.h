/* A file or a folder that a command writes: it appears whole or not at all. */
#ifndef TOOLS_CLI_OUTPUT_H
#define TOOLS_CLI_OUTPUT_H

#include "base/error.h"

#include <stdio.h>
#include <sys/types.h>

typedef struct {
    FILE *stream;
    char *path;
    char *target;    /* what the stream will replace; NULL for a device or a pipe */
    char *temporary; /* the stream's name until then, if it has one */
} Output;

/* Refuses to replace a database, or an ELF file that we did not make up. NULL and "-" mean standard
 * output. */
Output *output_open(const char *path, GError **error);

/* Whether all has been written so far. */
bool output_check(Output *output, GError **error);

/* Puts the file in place. Without this, output_free leaves the path as it was. */
bool output_commit(Output *output, GError **error);

void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

typedef struct {
    char *path;
    char *temporary; /* the folder to write plain files in */
    bool existed;
    pid_t sweeper; /* a child that removes `temporary` once `lifeline` is closed */
    int lifeline;
} OutputFolder;

OutputFolder *output_folder_open(const char *path, GError **error);
/* Puts the folder in place. If one was there, its files of other names stay. */
bool output_folder_commit(OutputFolder *folder, GError **error);
void output_folder_free(OutputFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFolder, output_folder_free)

/* False, with the cause in errno, if this or any earlier write to the stream failed. */
bool output_flush(FILE *stream);

#endif
