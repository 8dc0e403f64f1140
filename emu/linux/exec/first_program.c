#include "emu/linux/exec/first_program.h"

#include "emu/common/settings.h"
#include "emu/linux/files/host_program.h"
#include "emu/linux/files/path.h"
#include "emu/linux/files/script.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* As in QEMU, the name is the host's. Where that cannot be meant, it is tried in the sysroot. */
static int open_named(const char *name)
{
    int fd = open_file(name);
    if (!*settings.sysroot || (fd < 0 ? errno != ENOENT : !host_program_is(fd)))
        return fd;
    if (fd >= 0)
        close(fd);
    g_autofree char *absolute = g_canonicalize_filename(name, NULL);
    Path path;
    path_look_up(&path, AT_FDCWD, absolute, true);
    return open_file(path.host == path.guest ? name : path.host);
}

static void use_default_sysroot(int fd)
{
    ElfHeaders elf;
    const Guest *guest = elf_read(fd, &elf) == ELF_GOOD ? elf.guest : guests[0];
    if (!realpath(guest->default_sysroot, settings.sysroot))
        settings.sysroot[0] = '\0';
}

/* Turns from a script to its interpreter, which must be a guest program. */
static bool follow_scripts(ProgramStart *start, int *fd, GError **error)
{
    static Script scripts[SCRIPT_MAX_DEPTH];
    for (Script *script = scripts; script < scripts + SCRIPT_MAX_DEPTH; script++) {
        if (script_read(*fd, script) != 1)
            break;
        if (script == scripts) {
            size_t count = g_strv_length(start->argv);
            char **argv = g_new0(char *, SCRIPT_MAX_WORDS + count + 1) + SCRIPT_MAX_WORDS;
            start->argv = memcpy(argv, start->argv, count * sizeof *argv);
            start->argv[0] = (char *)start->name;
        }
        start->argv = script_prepend(script, start->argv);
        Path path;
        path_look_up(&path, AT_FDCWD, script->interpreter, true);
        g_autofree char *name = g_strescape(script->interpreter, NULL);
        close(*fd);
        *fd = open_file(path.host);
        if (*fd < 0)
            return fail(error, "%s: its interpreter %s: %s", start->name, name, g_strerror(errno));
        if (host_program_is(*fd))
            return fail(error,
                        "%s: its interpreter %s is the host's; name the folder that holds "
                        "the guest's with -L",
                        start->name, name);
    }
    return true;
}

bool first_program_open(ProgramStart *start, bool has_sysroot, int *fd, GError **error)
{
    struct stat status;
    *fd = (int)getauxval(AT_EXECFD); /* from binfmt_misc's O flag */
    if (!*fd)
        *fd = open_named(start->name);
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return fail(error, "%s: %s", start->name, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: %s", start->name,
                    S_ISDIR(status.st_mode) ? g_strerror(EISDIR) : "not a regular file");
    if (!has_sysroot)
        use_default_sysroot(*fd);
    return follow_scripts(start, fd, error);
}
