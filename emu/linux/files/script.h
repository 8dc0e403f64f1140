/* The "#!" line of a script, as Linux reads it. */
#ifndef EMU_LINUX_FILES_SCRIPT_H
#define EMU_LINUX_FILES_SCRIPT_H

/* Linux's limits. Each script puts up to two more words in front of argv. */
enum { SCRIPT_MAX_DEPTH = 5, SCRIPT_MAX_WORDS = 2 * SCRIPT_MAX_DEPTH, SCRIPT_LINE = 256 };

typedef struct {
    char line[SCRIPT_LINE + 1];
    char *interpreter, *option; /* in `line`; the option can be NULL */
} Script;

/* Returns 1 for a script, 0 for any other file, and -ENOEXEC if it names no whole interpreter. */
int script_read(int fd, Script *script);

/* Puts the interpreter and its option in front of `argv`, and returns the new start. */
char **script_prepend(const Script *script, char **argv);

#endif
