#include "emu/linux/observe/perf.h"
#include "base/descriptors.h"

#include "base/clock.h"
#include "debug/jitdump.h"
#include "emu/common/log.h"
#include "emu/linux/memory/space.h"
#include "emu/linux/observe/module.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of the process that owns the code cache, also in its vfork children. */
static pid_t pid;
static char *map_path, *dump_path; /* NULL for a file that is not wanted */

static bool append(const char *path, const void *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = write(fd, data, size) == (ssize_t)size;
    close(fd);
    return written;
}

static bool fail_on(const char *path, GError **error)
{
    return fail(error, "%s: cannot write it: %s", path, g_strerror(errno));
}

/* The names can be guessed, so nothing that is there already is written through. */
static bool create(const char *path, const void *data, size_t size, GError **error)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return fail_on(path, error);
    close(fd);
    return append(path, data, size) || fail_on(path, error);
}

/* A fork child runs its parent's code too. */
static bool start_map(bool continues, GError **error)
{
    g_autofree char *parent_path = map_path, *inherited = NULL;
    size_t size = 0;
    map_path = g_strdup_printf("/tmp/perf-%d.map", pid);
    if (parent_path)
        g_file_get_contents(parent_path, &inherited, &size, NULL);
    return continues || create(map_path, inherited, size, error);
}

static bool start_dump(const char *folder, bool continues, GError **error)
{
    DumpHeader header = {DUMP_MAGIC, DUMP_VERSION,         sizeof header,
                         EM_X86_64,  .pid = (uint32_t)pid, .time = clock_read_ns(CLOCK_MONOTONIC)};
    g_free(dump_path);
    dump_path = g_strdup_printf("%s/jit-%d.dump", folder, pid);
    if (!continues && !create(dump_path, &header, sizeof header, error))
        return false;
    /* perf learns of the file by seeing it mapped as code. */
    int fd = open(dump_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_on(dump_path, error);
    bool mapped = mmap(NULL, GUEST_PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED;
    close(fd);
    return mapped || fail(error, "%s: cannot map it for perf: %s", dump_path, g_strerror(errno));
}

bool perf_start(const Settings *settings, bool continues, GError **error)
{
    pid = getpid();
    return (!settings->perfmap || start_map(continues, error)) &&
           (!settings->jitdump || start_dump(settings->folder, continues, error));
}

void perf_restart(const Settings *settings, bool continues)
{
    g_autoptr(GError) error = NULL;
    if (!perf_start(settings, continues, &error))
        log_error("%s", error->message);
}

static void name_code(GString *map, GString *dump, RecBytes code, const char *name)
{
    static uint64_t last_index;
    uint64_t address = (uintptr_t)code.data, now = clock_read_ns(CLOCK_MONOTONIC);
    size_t name_size = strlen(name) + 1;
    if (!code.size)
        return;
    /* An index from the clock is unique also across an exec. */
    last_index = MAX(last_index + 1, now);
    DumpLoad load = {
        .record = {DUMP_CODE_LOAD, (uint32_t)(sizeof load + name_size + code.size), now},
        .pid = (uint32_t)pid,
        .tid = (uint32_t)pid,
        .address = address,
        .code_address = address,
        .code_size = code.size,
        .index = last_index,
    };
    g_string_append_printf(map, "%" PRIx64 " %x %s\n", address, code.size, name);
    g_string_append_len(dump, (const char *)&load, sizeof load);
    g_string_append_len(dump, name, (gssize)name_size);
    g_string_append_len(dump, (const char *)code.data, code.size);
}

static char *name_block(uint64_t pc)
{
    CodePlace place;
    module_locate(pc, &place);
    const char *owner = *place.function ? place.function : place.module ? place.module : "guest";
    return g_strdelimit(g_strdup_printf("%s@0x%" PRIx64, owner, place.address), "\n", '?');
}

typedef struct {
    const GString *map, *dump;
} Names;

static void append_names(void *data)
{
    const Names *names = data;
    if (map_path)
        append(map_path, names->map->str, names->map->len);
    if (dump_path)
        append(dump_path, names->dump->str, names->dump->len);
}

void perf_region(const RecRegion *region)
{
    if (!map_path && !dump_path)
        return;
    g_autoptr(GString) map = g_string_new(NULL), dump = g_string_new(NULL);
    for (uint32_t i = 0; i < region->translation_count; i++) {
        const RecTranslation *translation = &region->translations[i];
        g_autofree char *name = name_block(translation->pc);
        g_autofree char *cold_name = g_strconcat(name, ".cold", NULL);
        name_code(map, dump, translation->hot, name);
        name_code(map, dump, translation->cold, cold_name);
    }
    with_spare_descriptors(append_names, &(Names){map, dump});
}
