#include "emu/linux/syscall/procfs.h"

#include "emu/linux/memory/access.h"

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

static void print_auxv(FILE *out, const ProcessImage *image)
{
    print_memory(out, image->auxv, image->auxv + image->auxv_size);
}

static void print_cmdline(FILE *out, const ProcessImage *image)
{
    print_memory(out, image->arguments, image->environment);
}

static void print_environ(FILE *out, const ProcessImage *image)
{
    print_memory(out, image->environment, image->environment_end);
}

static void print_cpuinfo(FILE *out, const ProcessImage *image)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    for (unsigned processor = 0; processor < count; processor++)
        image->guest->print_cpuinfo(out, &image->model, processor);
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

static void print_maps(FILE *out, const ProcessImage *image G_GNUC_UNUSED)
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

static void (*const printers[PROC_FILE_COUNT])(FILE *out, const ProcessImage *image) = {
    [PROC_MAPS] = print_maps,       [PROC_AUXV] = print_auxv,       [PROC_CMDLINE] = print_cmdline,
    [PROC_ENVIRON] = print_environ, [PROC_CPUINFO] = print_cpuinfo,
};

int64_t procfs_open(const Thread *thread, ProcFile file, int flags)
{
    if ((flags & O_ACCMODE) != O_RDONLY)
        return -EACCES;
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return -ENOMEM;
    printers[file](out, thread->image);
    fclose(out);
    int64_t fd = host_call(SYS_memfd_create, (uintptr_t)proc_file_names[file],
                           MFD_ALLOW_SEALING | (flags & O_CLOEXEC ? MFD_CLOEXEC : 0));
    limits_lift();
    if (fd >= 0 && pwrite((int)fd, text, size, 0) != (ssize_t)size) {
        close((int)fd);
        fd = -ENOMEM;
    }
    limits_restore(&thread->process->limits);
    if (fd >= 0)
        fcntl((int)fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK);
    free(text);
    return fd;
}
