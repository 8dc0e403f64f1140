#include "emu/common/hidden.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

/* Just past the usual limit of 1,024 descriptors. Any higher would enlarge the kernel's table. */
enum { USUAL_DESCRIPTOR = 1024 };

static HiddenTable first_table = {{[0 ... HIDDEN_COUNT - 1] = HIDDEN_NONE}};
static __thread HiddenTable *own_table;

HiddenTable *hidden_table(void)
{
    return own_table ? own_table : &first_table;
}

void hidden_use_table(HiddenTable *table)
{
    own_table = table;
}

bool hidden_is(int fd)
{
    for (Hidden which = 0; which < HIDDEN_COUNT; which++)
        if (fd == hidden_get(which))
            return fd >= 0;
    return false;
}

/* A copy at `wanted` or above, or else as high as can be but not below `least`. */
static int copy_high(int fd, int wanted, int least)
{
    for (int number = MIN(wanted, getdtablesize() - 1); number >= least; number--) {
        int copy = fcntl(fd, F_DUPFD_CLOEXEC, number);
        if (copy >= 0 || errno == EBADF)
            return copy;
    }
    return HIDDEN_GAVE_WAY;
}

static void replace(Hidden which, int copy)
{
    int old = hidden_get(which);
    hidden_table()->fd[which] = copy;
    if (old >= 0)
        close(old);
}

void hidden_close(Hidden which)
{
    replace(which, HIDDEN_NONE);
}

void hidden_copy(Hidden which, int fd)
{
    replace(which, copy_high(fd, USUAL_DESCRIPTOR, STDERR_FILENO + 1));
}

void hidden_step_up(Hidden which)
{
    int fd = hidden_get(which), copy = copy_high(fd, 2 * fd, fd + 1);
    if (copy >= 0)
        replace(which, copy);
}

void hidden_step_aside(Hidden which)
{
    int fd = hidden_get(which);
    replace(which, copy_high(fd, 2 * fd, STDERR_FILENO + 1));
}

void hidden_give_way(Hidden which)
{
    int fd = hidden_get(which);
    replace(which, copy_high(fd, 2 * fd, fd + 1));
}
