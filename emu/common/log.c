#include "emu/common/log.h"
#include <inttypes.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Far from the numbers that programs use, but not so high as to enlarge the kernel's table. */
enum { HIGHEST_DESCRIPTOR = 1023 };

static uint32_t enabled_items;
static bool is_file;
static int process_fd = LOG_NO_DESCRIPTOR;
static __thread int *vfork_fd;

static int *current_slot(void)
{
    return vfork_fd ? vfork_fd : &process_fd;
}

int log_descriptor(void)
{
    return *current_slot();
}

static int copy_high(int fd)
{
    for (int number = HIGHEST_DESCRIPTOR; number > STDERR_FILENO; number--) {
        int copy = fcntl(fd, F_DUPFD_CLOEXEC, number);
        if (copy >= 0 || errno == EBADF)
            return copy;
    }
    return LOG_NO_DESCRIPTOR;
}

static void move_from(int fd)
{
    *current_slot() = copy_high(fd);
    close(fd);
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
    enabled_items = items;
    if (!name) {
        process_fd = copy_high(STDERR_FILENO);
        return true;
    }
    g_autofree char *path = expand_name(name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail(error, "%s: cannot write the log: %s", path, g_strerror(errno));
    is_file = true;
    move_from(fd);
    return true;
}

LogState log_save(void)
{
    return (LogState){enabled_items, is_file, log_descriptor()};
}

void log_adopt(LogState state)
{
    enabled_items = state.items;
    is_file = state.is_file;
    process_fd = state.fd;
    fcntl(state.fd, F_SETFD, FD_CLOEXEC);
}

bool log_enabled(LogItem item)
{
    return enabled_items >> item & 1;
}

void log_step_aside(void)
{
    move_from(log_descriptor());
}

void log_new_process(int *slot)
{
    if (slot) {
        *slot = log_descriptor();
        vfork_fd = slot;
    }
    if (!enabled_items && !is_file && log_descriptor() != LOG_NO_DESCRIPTOR) {
        close(log_descriptor());
        *current_slot() = LOG_NO_DESCRIPTOR;
    }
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

static void write_entry(const char *text, size_t size)
{
    write_all(log_descriptor() == LOG_NO_DESCRIPTOR ? STDERR_FILENO : log_descriptor(), text, size);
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
    if (is_file && log_descriptor() != LOG_NO_DESCRIPTOR)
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
