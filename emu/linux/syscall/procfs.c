#include "emu/linux/syscall/procfs.h"

#include "emu/linux/files/path.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

static void print_memory(FILE *out, uint64_t start, uint64_t end)
{
    char chunk[GUEST_PAGE];
    for (; start < end && copy_in(chunk, start, MIN(end - start, sizeof chunk));
         start += sizeof chunk)
        fwrite(chunk, 1, MIN(end - start, sizeof chunk), out);
}

static void print_auxv(FILE *out)
{
    print_memory(out, emu.auxv, emu.auxv + emu.auxv_size);
}

static void print_cmdline(FILE *out)
{
    print_memory(out, emu.arguments, emu.environment);
}

static void print_environ(FILE *out)
{
    print_memory(out, emu.environment, emu.environment_end);
}

static void print_cpuinfo(FILE *out)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    for (unsigned processor = 0; processor < count; processor++)
        emu.guest->print_cpuinfo(out, emu.cpu_features, processor);
}

/* One line of the host's maps, "START-END PERMISSIONS OFFSET DEVICE INODE NAME", gives one for each
 * of the guest's mappings in it: the host does not know which are executable. */
static void print_host_mapping(FILE *out, char *line)
{
    enum { NAME_COLUMN = 73 };
    char *rest = NULL;
    uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
    uint64_t offset = strtoull(rest + strlen(" rwxp"), &rest, 16);
    char *device = rest + 1;
    uint64_t inode = strtoull(strchr(device, ' '), &rest, 10);
    const char *file = g_strstrip(rest);
    *strchr(device, ' ') = '\0';
    Mapping m;
    for (uint64_t at = start; at < end && space_next(at, &m) && m.start < end; at = m.end) {
        uint64_t from = MAX(at, m.start), to = MIN(end, m.end);
        int width =
            fprintf(out, "%08" PRIx64 "-%08" PRIx64 " %c%c%c%c %08" PRIx64 " %s %" PRIu64 " ", from,
                    to, m.prot & PROT_READ ? 'r' : '-', m.prot & PROT_WRITE ? 'w' : '-',
                    m.prot & PROT_EXEC ? 'x' : '-', m.shared ? 's' : 'p',
                    inode ? offset + from - start : 0, device, inode);
        const char *name = *file ? file : space_area_name(from, to);
        fprintf(out, "%*s%s\n", name ? MAX(NAME_COLUMN - width, 0) : 0, "", name ? name : "");
    }
}

static void print_maps(FILE *out)
{
    FILE *host = fopen("/proc/thread-self/maps", "re");
    char *line = NULL;
    size_t room = 0;
    if (!host)
        return;
    while (getline(&line, &room, host) > 0 && strtoull(line, NULL, 16) < space_limit())
        print_host_mapping(out, line);
    free(line);
    fclose(host);
}

static const struct {
    const char *name;
    void (*print)(FILE *out);
} files[PROC_FILE_COUNT] = {
    [PROC_EXE] = {"exe", NULL},
    [PROC_MAPS] = {"maps", print_maps},
    [PROC_AUXV] = {"auxv", print_auxv},
    [PROC_CMDLINE] = {"cmdline", print_cmdline},
    [PROC_ENVIRON] = {"environ", print_environ},
    [PROC_CPUINFO] = {"cpuinfo", print_cpuinfo},
};

/* What follows this process's or one of its threads' folder in a real path, or NULL. */
static const char *after_own_folder(const char *path)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/%d/", getpid());
    if (!g_str_has_prefix(path, own))
        return NULL;
    path += strlen(own);
    if (!g_str_has_prefix(path, "task/"))
        return path;
    path = strchr(path + strlen("task/"), '/');
    return path ? path + 1 : NULL;
}

static bool find_real_path(int folder, const char *path, char real[PATH_MAX])
{
    int fd = openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool found = path_of_descriptor(fd, real);
    close(fd);
    return found;
}

ProcFile procfs_identify(int folder, const char *path)
{
    ProcFile file = PROC_FILE_COUNT - 1;
    while (file != PROC_NONE && strcmp(files[file].name, basename(path)) != 0)
        file--;
    if (file == PROC_NONE)
        return file;
    /* The usual name works with no descriptor to spare, and with no /proc. */
    if (g_str_has_prefix(path, "/proc/self/") && basename(path) == path + strlen("/proc/self/"))
        return file == PROC_CPUINFO ? PROC_NONE : file;
    char real[PATH_MAX];
    if (!find_real_path(folder, path, real))
        return PROC_NONE;
    bool matches = file == PROC_CPUINFO ? strcmp(real, "/proc/cpuinfo") == 0
                                        : g_strcmp0(after_own_folder(real), files[file].name) == 0;
    return matches ? file : PROC_NONE;
}

int64_t procfs_open(ProcFile file, int flags)
{
    if ((flags & O_ACCMODE) != O_RDONLY)
        return -EACCES;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return -ENOMEM;
    files[file].print(out);
    fclose(out);
    int64_t fd = host_call(SYS_memfd_create, (uintptr_t)files[file].name,
                           MFD_ALLOW_SEALING | (flags & O_CLOEXEC ? MFD_CLOEXEC : 0));
    limits_lift();
    if (fd >= 0 && pwrite((int)fd, text, size, 0) != (ssize_t)size) {
        close((int)fd);
        fd = -ENOMEM;
    }
    limits_restore(&thread_self->process->limits);
    if (fd >= 0)
        fcntl((int)fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK);
    free(text);
    return fd;
}

bool procfs_lists_descriptors(int fd)
{
    char path[PATH_MAX];
    const char *name = path_of_descriptor(fd, path) ? after_own_folder(path) : NULL;
    return name && (strcmp(name, "fd") == 0 || strcmp(name, "fdinfo") == 0);
}
