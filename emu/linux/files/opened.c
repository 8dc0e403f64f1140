#include "emu/linux/files/opened.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>

/* By descriptor. A name is checked before it is believed, so one that is stale, or that two threads
 * wrote at once, does no harm, and there is no lock. */
enum { NAMES = 32 };
static char names[NAMES][PATH_MAX];

int opened_as(int fd, const char *name)
{
    if (fd >= 0)
        g_strlcpy(names[fd % NAMES], name, PATH_MAX);
    return fd;
}

bool opened_path(int fd, char path[PATH_MAX])
{
    struct stat open, named;
    return fstat(fd, &open) == 0 && realpath(names[fd % NAMES], path) && stat(path, &named) == 0 &&
           open.st_dev == named.st_dev && open.st_ino == named.st_ino;
}
