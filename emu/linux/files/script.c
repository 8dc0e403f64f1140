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

char **script_prepend(const Script *script, char **argv)
{
    if (script->option)
        *--argv = script->option;
    *--argv = script->interpreter;
    return argv;
}
