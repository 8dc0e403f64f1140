#include "emu/common/log.h"
#include <inttypes.h>

#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Just past the usual limit of 1,024 descriptors. Any higher would enlarge the kernel's table. */
enum { USUAL_DESCRIPTOR = 1024 };
/* In place of a descriptor that the guest has needed. A file is then opened for each entry. */
enum { GAVE_WAY = LOG_NO_DESCRIPTOR - 1 };

static LogState state = {.fd = LOG_NO_DESCRIPTOR};
static __thread int *vfork_fd;

static int *current_slot(void)
{
    return vfork_fd ? vfork_fd : &state.fd;
}

int log_descriptor(void)
{
    return MAX(*current_slot(), LOG_NO_DESCRIPTOR);
}

bool log_is_open(void)
{
    return *current_slot() != LOG_NO_DESCRIPTOR;
}

/* A copy at `wanted` or above, or else as high as can be but not below `least`; or GAVE_WAY. */
static int copy_high(int fd, int wanted, int least)
{
    for (int number = MIN(wanted, getdtablesize() - 1); number >= least; number--) {
        int copy = fcntl(fd, F_DUPFD_CLOEXEC, number);
        if (copy >= 0 || errno == EBADF)
            return copy;
    }
    return GAVE_WAY;
}

static void move_to(int copy)
{
    int old = log_descriptor();
    *current_slot() = copy;
    close(old);
}

void log_step_up(void)
{
    int fd = log_descriptor(), copy = copy_high(fd, 2 * fd, fd + 1);
    if (copy >= 0)
        move_to(copy);
}

void log_step_aside(void)
{
    move_to(copy_high(log_descriptor(), 2 * log_descriptor(), STDERR_FILENO + 1));
}

/* As in QEMU, "%d" stands for the process's id. */
static char *expand_name(const char *name)
{
    const char *mark = strstr(name, "%d");
    return mark ? g_strdup_printf("%.*s%d%s", (int)(mark - name), name, getpid(), mark + 2)
                : g_strdup(name);
}

bool log_open(const char *name, uint32_t items, GError **error)
{
    state.items = items;
    if (!name) {
        state.fd = copy_high(STDERR_FILENO, USUAL_DESCRIPTOR, STDERR_FILENO + 1);
        return true;
    }
    g_autofree char *path = expand_name(name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail(error, "%s: cannot write the log: %s", path, g_strerror(errno));
    if (!realpath(path, state.path))
        g_strlcpy(state.path, path, sizeof state.path);
    state.fd = copy_high(fd, USUAL_DESCRIPTOR, STDERR_FILENO + 1);
    close(fd);
    return true;
}

LogState log_save(void)
{
    LogState saved = state;
    saved.fd = *current_slot();
    return saved;
}

void log_adopt(const LogState *saved)
{
    state = *saved;
    fcntl(state.fd, F_SETFD, FD_CLOEXEC);
}

bool log_enabled(LogItem item)
{
    return state.items >> item & 1;
}

void log_new_process(int *slot)
{
    if (slot) {
        *slot = *current_slot();
        vfork_fd = slot;
    }
    if (!state.items && !*state.path && log_is_open())
        move_to(LOG_NO_DESCRIPTOR);
}

void log_after_vfork(void)
{
    vfork_fd = NULL;
}

static void write_all(int fd, const char *text, size_t size)
{
    while (size) {
        ssize_t written = write(fd, text, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        text += written;
        size -= (size_t)written;
    }
}

static void append_to_file(void *data)
{
    const LogEntry *entry = data;
    int fd = open(state.path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    write_all(fd, entry->text, entry->size);
    close(fd);
}

static void write_entry(char *text, size_t size)
{
    if (log_descriptor() != LOG_NO_DESCRIPTOR)
        write_all(log_descriptor(), text, size);
    else if (*state.path)
        with_spare_descriptors(append_to_file, &(LogEntry){.text = text, .size = size});
    else
        write_all(STDERR_FILENO, text, size);
}

void log_printf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    write_entry(text, strlen(text));
}

void log_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = g_strconcat("tbemu: ", message, "\n", NULL);
    write_entry(line, strlen(line));
    if (*state.path)
        write_all(STDERR_FILENO, line, strlen(line));
}

int64_t log_unsupported(int64_t result, const char *what, uint64_t value)
{
    if (log_enabled(LOG_UNIMP))
        log_printf("Unsupported %s: 0x%" PRIx64 "\n", what, value);
    return result;
}

FILE *log_begin(LogEntry *entry)
{
    entry->out = open_memstream(&entry->text, &entry->size);
    if (!entry->out)
        g_error("out of memory");
    return entry->out;
}

void log_end(LogEntry *entry)
{
    fclose(entry->out);
    write_entry(entry->text, entry->size);
    free(entry->text);
}
