#include "emu/linux/exec/first_program.h"

#include "emu/linux/files/host_program.h"
#include "emu/linux/files/opened.h"
#include "emu/linux/files/path.h"
#include "emu/linux/files/script.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_file(const char *path)
{
    return opened_as(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path);
}

/* As in QEMU, the name is the host's. Where that cannot be meant, it is tried in the sysroot. */
static int open_named(const ProcessImage *image, const char *name)
{
    int fd = open_file(name);
    if (!*image->settings.sysroot || (fd < 0 ? errno != ENOENT : !host_program_is(fd)))
        return fd;
    if (fd >= 0)
        close(fd);
    g_autofree char *absolute = g_canonicalize_filename(name, NULL);
    Path path;
    path_look_up(&path, image, AT_FDCWD, absolute, true);
    return open_file(path.host == path.guest ? name : path.host);
}

/* Until a file tells which guest is meant, it is the first that has a sysroot. */
static void choose_sysroot(ProcessImage *image, int fd)
{
    ElfHeaders elf;
    if (elf_read(fd, image->guests, &elf) == ELF_GOOD) {
        settings_choose_sysroot(&image->settings, elf.guest->ir->name);
        return;
    }
    for (const Guest *const *guest = image->guests; *guest && !*image->settings.sysroot; guest++)
        settings_choose_sysroot(&image->settings, (*guest)->ir->name);
}

typedef struct {
    const ProcessImage *image;
    const char *name;
    GError *error;
} Search;

static bool open_guest_interpreter(const Search *search, const char *interpreter, int *fd,
                                   GError **error)
{
    Path path;
    path_look_up(&path, search->image, AT_FDCWD, interpreter, true);
    g_autofree char *name = g_strescape(interpreter, NULL);
    *fd = open_file(path.host);
    if (*fd < 0)
        return fail(error, "%s: its interpreter %s: %s", search->name, name, g_strerror(errno));
    return !host_program_is(*fd) ||
           fail(error,
                "%s: its interpreter %s is the host's; name the folder that holds "
                "the guest's with -L",
                search->name, name);
}

/* A ScriptOpener. */
static int open_interpreter(void *context, const char *interpreter, char **word G_GNUC_UNUSED,
                            int *fd)
{
    Search *search = context;
    close(*fd);
    return open_guest_interpreter(search, interpreter, fd, &search->error) ? 0 : -ENOEXEC;
}

/* Turns from a script to its interpreter, which must be a guest program. A file that cannot be
 * followed is left for the loader to refuse. */
static bool follow_scripts(const ProcessImage *image, ProgramStart *start, int *fd, GError **error)
{
    static ScriptChain chain;
    size_t count = g_strv_length(start->argv);
    char **words = g_new0(char *, SCRIPT_MAX_WORDS + count + 1);
    chain.name = (char *)start->name;
    chain.argv = memcpy(words + SCRIPT_MAX_WORDS, start->argv, count * sizeof *words);
    Search search = {image, start->name, NULL};
    script_follow(&chain, fd, open_interpreter, &search);
    if (chain.count)
        start->argv = chain.argv;
    else
        g_free(words);
    if (search.error)
        g_propagate_error(error, search.error);
    return !search.error;
}

bool first_program_open(ProcessImage *image, ProgramStart *start, bool has_sysroot, int *fd,
                        GError **error)
{
    struct stat status;
    if (has_sysroot)
        choose_sysroot(image, -1);
    *fd = (int)getauxval(AT_EXECFD); /* from binfmt_misc's O flag */
    if (!*fd)
        *fd = open_named(image, start->name);
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return fail(error, "%s: %s", start->name, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: %s", start->name,
                    S_ISDIR(status.st_mode) ? g_strerror(EISDIR) : "not a regular file");
    choose_sysroot(image, *fd);
    if (!follow_scripts(image, start, fd, error))
        return false;
    choose_sysroot(image, *fd);
    return true;
}
