#include "emu/linux/exec/emulator.h"

#include "emu/common/hidden.h"
#include "emu/common/log.h"
#include "emu/linux/host/host.h"
#include "emu/linux/memory/host_pages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define OWN_LINK "/proc/thread-self/exe"

/* AT_EXECFN is the path that exec was given: tbemu's own however argv[0] has it, unless the kernel
 * started tbemu as the interpreter of that file. */
void emulator_find(Settings *settings, char **argv)
{
    const char *executed = (const char *)getauxval(AT_EXECFN);
    settings->by_binfmt = argv[1] && g_strcmp0(executed, argv[1]) == 0;
    const char *name = settings->by_binfmt || !executed ? argv[0] : executed;
    if (!realpath(name, settings->emulator))
        g_strlcpy(settings->emulator, name, sizeof settings->emulator);
}

static bool is_static(void)
{
    return !getauxval(AT_BASE);
}

int emulator_open_static(const Settings *settings)
{
    int fd = is_static() ? open(OWN_LINK, O_PATH | O_CLOEXEC) : -1;
    g_autofree char *path = g_strconcat(settings->emulator, is_static() ? "" : "-static", NULL);
    return fd >= 0 ? fd : open(path, O_PATH | O_CLOEXEC);
}

/* Linux gives the arguments a quarter of the stack's limit, up to 6 MiB, and the guest may have
 * raised its own. */
static int exec_at(int folder, const char *path, char **argv, char **environment)
{
    enum { STACK_FOR_MOST = 24 << 20 };
    const uint64_t args[6] = {folder, (uintptr_t)path, (uintptr_t)argv, (uintptr_t)environment,
                              AT_EMPTY_PATH};
    int result = (int)host_call_args(SYS_execveat, args);
    if (result != -E2BIG)
        return result;
    host_pages_let_grow(STACK_FOR_MOST);
    return (int)host_call_args(SYS_execveat, args);
}

/* In a container, debootstrap makes /proc a link to itself. */
static bool is_not_found(int result)
{
    return result == -ENOENT || result == -ELOOP || result == -ENOTDIR || result == -EACCES;
}

int emulator_exec(const Settings *settings, int program_fd, char **argv, char **environment)
{
    if (hidden_get(HIDDEN_EMULATOR) >= 0)
        return exec_at(hidden_get(HIDDEN_EMULATOR), "", argv, environment);
    int result = exec_at(AT_FDCWD, OWN_LINK, argv, environment);
    if (is_not_found(result))
        result = exec_at(AT_FDCWD, settings->emulator, argv, environment);
    /* With binfmt_misc's F flag, only the kernel has tbemu's file. */
    if (is_not_found(result) && settings->by_binfmt)
        result = exec_at(program_fd, "", argv, environment);
    if (is_not_found(result))
        log_error("cannot execute a guest program: %s%s is not to be found from this root",
                  settings->emulator, is_static() ? "" : ", or a tbemu-static beside it,");
    return result;
}
