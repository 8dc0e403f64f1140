#include "emu/linux/proc/lines.h"

#include "base/descriptors.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define NO_LIMIT UINT64_MAX

/* Moves the whole lines from `text` to `lines`, and is false at one that starts with too high an
 * address. No key of smaps reads as one. */
static bool take_lines(GPtrArray *lines, GString *text, uint64_t limit)
{
    const char *line = text->str, *end = line + text->len;
    for (const char *next; (next = memchr(line, '\n', end - line)); line = next + 1) {
        if (limit != NO_LIMIT && strtoull(line, NULL, 16) >= limit)
            return false;
        g_ptr_array_add(lines, g_strndup(line, next - line));
    }
    g_string_erase(text, 0, line - text->str);
    return true;
}

char **proc_areas_of(int fd, uint64_t limit)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) text = g_string_new(NULL);
    char chunk[4096];
    ssize_t size = 0;
    for (off_t at = 0; (size = pread(fd, chunk, sizeof chunk, at)) > 0; at += size)
        if (!take_lines(lines, g_string_append_len(text, chunk, size), limit))
            break;
    g_ptr_array_add(lines, NULL);
    return size < 0 ? NULL : (char **)g_ptr_array_free(g_steal_pointer(&lines), false);
}

char **proc_lines_of(int fd)
{
    return proc_areas_of(fd, NO_LIMIT);
}

typedef struct {
    char path[PATH_MAX];
    uint64_t limit;
    char **lines;
} Reading;

static void read_file(void *data)
{
    Reading *reading = data;
    int fd = open(reading->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    reading->lines = proc_areas_of(fd, reading->limit);
    close(fd);
}

char **proc_areas_beside(const ProcPlace *place, const char *name, uint64_t limit)
{
    Reading reading = {.limit = limit};
    proc_place_beside(place, name, reading.path);
    with_spare_descriptors(read_file, &reading);
    return reading.lines ?: g_new0(char *, 1);
}

char **proc_lines_beside(const ProcPlace *place, const char *name)
{
    return proc_areas_beside(place, name, NO_LIMIT);
}

const char *proc_value(char **lines, const char *key)
{
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, key))
            return *lines + strlen(key);
    return NULL;
}

/* The second field is a name in brackets, which can hold any character. */
char **proc_stat_fields(char **lines, GString *head)
{
    g_autofree char *text = g_strjoinv("\n", lines);
    const char *rest = g_strrstr(text, ") ");
    if (!rest)
        return NULL;
    rest += strlen(") ");
    g_auto(GStrv) fields = g_strsplit(rest, " ", -1);
    if (head)
        g_string_append_len(head, text, rest - text);
    return g_strv_length(fields) > STAT_LAST - STAT_STATE ? g_steal_pointer(&fields) : NULL;
}

uint64_t proc_stat_field(char **fields, unsigned number)
{
    return strtoull(fields[number - STAT_STATE], NULL, 10);
}
