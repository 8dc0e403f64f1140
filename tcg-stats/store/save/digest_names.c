/* The part of a digest that names anonymous code, from the files that the guest wrote for perf. */
#include "store/save/digest.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Pids come again, and anyone can write in /tmp, so a file must be the user's own and no older than
 * the run. Files are dated by a clock that can be a tick behind. */
static bool is_of_run(int fd, const Recording *recording)
{
    enum { LONGEST_TICK_US = 10000 };
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
        return false;
    uint64_t written_us = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
    return written_us + LONGEST_TICK_US >= recording->header->started_us;
}

static void read_file(const Recording *recording, const char *path, JitNames *names,
                      void (*read_names)(JitNames *, FILE *))
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    FILE *file = fd >= 0 && is_of_run(fd, recording) ? fdopen(fd, "r") : NULL;
    if (file) {
        read_names(names, file);
        fclose(file);
    } else if (fd >= 0) {
        close(fd);
    }
}

JitNames *digest_read_jit_names(const Recording *recording)
{
    JitNames *names = jit_names_new();
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < recording_count(recording, REC_ENTRY_PROCESS); i++) {
        const RecProcessEntry *process = recording_pass(recording, REC_ENTRY_PROCESS, i);
        g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", process->pid);
        if (g_hash_table_add(pids, GUINT_TO_POINTER(process->pid)))
            read_file(recording, path, names, jit_names_read_map);
    }
    for (size_t i = 0; i < recording_count(recording, REC_ENTRY_JITDUMP); i++) {
        const RecJitdumpEntry *dump = recording_item(recording, REC_ENTRY_JITDUMP, i);
        read_file(recording, dump->path, names, jit_names_read_dump);
    }
    return names;
}
