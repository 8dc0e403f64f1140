#include "emu/linux/files/script.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t"

int script_read(int fd, Script *script)
{
    *script = (Script){0};
    char *line = script->line;
    if (pread(fd, line, SCRIPT_LINE, 0) < 2 || strncmp(line, "#!", 2) != 0)
        return 0;
    char *name = line + 2 + strspn(line + 2, BLANKS);
    char *name_end = name + strcspn(name, BLANKS "\n");
    if (name_end == name || name_end == line + SCRIPT_LINE)
        return -ENOEXEC;
    line[SCRIPT_LINE - 1] = '\0';
    char *end = strchrnul(name, '\n');
    while (strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    script->interpreter = name;
    script->option = *name_end ? name_end + strspn(name_end, BLANKS) : NULL;
    *name_end = '\0';
    return 1;
}

int script_follow(ScriptChain *chain, int *fd, ScriptOpener *open_interpreter, void *context)
{
    for (chain->count = 0; chain->count < SCRIPT_MAX_DEPTH; chain->count++) {
        Script *script = &chain->scripts[chain->count];
        int result = script_read(*fd, script);
        if (result != 1)
            return result;
        if (chain->count == 0)
            chain->argv[0] = chain->name;
        result = open_interpreter(context, script->interpreter, chain->argv, fd);
        if (result < 0)
            return result;
        if (script->option)
            *--chain->argv = script->option;
        *--chain->argv = script->interpreter;
    }
    return script_read(*fd, &(Script){0}) ? -ELOOP : 0;
}
