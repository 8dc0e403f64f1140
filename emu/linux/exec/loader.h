/* Loading a guest program as Linux's exec does. */
#ifndef EMU_LINUX_EXEC_LOADER_H
#define EMU_LINUX_EXEC_LOADER_H

#include "emu/linux/files/elf_headers.h"
#include "emu/linux/task/process.h"

/* A program that has been checked, with its dynamic loader if it has one. */
typedef struct {
    ElfHeaders main, loader;
} Program;

/* What the program finds on its stack. */
typedef struct {
    const char *name; /* as it was given to exec */
    char **argv, **environment;
} ProgramStart;

/* Checks the file open at `fd` and opens its loader; `fd` stays the caller's. Returns 0, or the
 * -errno of exec with a message in *error. */
int program_open(Program *program, const ProcessImage *image, int fd, GError **error);
void program_close(Program *program);

/* Maps it into the empty address space, notes in the thread's image where things are, and points
 * the thread at its entry. */
bool program_load(const Program *program, const ProgramStart *start, ProcessImage *image,
                  Thread *thread, GError **error);

#endif
