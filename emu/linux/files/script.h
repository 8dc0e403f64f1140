/* Scripts and their "#!" lines, as Linux reads them. Nothing here owns memory. */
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

/* A script, its interpreter if that is a script too, and so on. */
typedef struct {
    char *name;  /* the first file's, as it was given */
    char **argv; /* with room in front for SCRIPT_MAX_WORDS, which point into `scripts` */
    unsigned count;
    Script scripts[SCRIPT_MAX_DEPTH];
} ScriptChain;

/* Closes *fd, which is open on a script, and opens its interpreter there. `word` is the one of argv
 * that names the script. Returns 0 or -errno. */
typedef int ScriptOpener(void *context, const char *interpreter, char **word, int *fd);

/* Goes from the file at *fd to the first that is no script, and makes chain->argv that one's.
 * Returns 0, -ENOEXEC, -ELOOP or the opener's error. */
int script_follow(ScriptChain *chain, int *fd, ScriptOpener *open_interpreter, void *context);

#endif
