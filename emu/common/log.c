#include "emu/common/log.h"
#include <inttypes.h>

#include "base/descriptors.h"
#include "emu/common/hidden.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static LogState state; /* its `fd` is only for exec */

bool log_is_open(void)
{
    return hidden_get(HIDDEN_LOG) != HIDDEN_NONE;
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
        hidden_copy(HIDDEN_LOG, STDERR_FILENO);
        return true;
    }
    g_autofree char *path = expand_name(name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail(error, "%s: cannot write the log: %s", path, g_strerror(errno));
    if (!realpath(path, state.path))
        g_strlcpy(state.path, path, sizeof state.path);
    hidden_copy(HIDDEN_LOG, fd);
    close(fd);
    return true;
}

LogState log_save(void)
{
    LogState saved = state;
    saved.fd = hidden_get(HIDDEN_LOG);
    return saved;
}

void log_adopt(const LogState *saved)
{
    state = *saved;
    hidden_table()->fd[HIDDEN_LOG] = state.fd;
    fcntl(state.fd, F_SETFD, FD_CLOEXEC);
}

bool log_enabled(LogItem item)
{
    return state.items >> item & 1;
}

void log_new_process(void)
{
    if (!state.items && !*state.path)
        hidden_close(HIDDEN_LOG);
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
    if (hidden_get(HIDDEN_LOG) >= 0)
        write_all(hidden_get(HIDDEN_LOG), text, size);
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
