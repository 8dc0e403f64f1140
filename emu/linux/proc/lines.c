#include "emu/linux/proc/lines.h"

#include "base/descriptors.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* g_strsplit measures the rest of the text for each line, under a sanitizer. */
static char **split_lines(const GString *text)
{
    GPtrArray *lines = g_ptr_array_new();
    for (const char *line = text->str, *end = line + text->len; line < end;) {
        const char *next = memchr(line, '\n', end - line) ?: end;
        g_ptr_array_add(lines, g_strndup(line, next - line));
        line = next + 1;
    }
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}

char **proc_lines_of(int fd)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char chunk[4096];
    ssize_t size = 0;
    while ((size = pread(fd, chunk, sizeof chunk, (off_t)text->len)) > 0)
        g_string_append_len(text, chunk, size);
    return size < 0 ? NULL : split_lines(text);
}

typedef struct {
    char path[PATH_MAX];
    char **lines;
} Reading;

static void read_file(void *data)
{
    Reading *reading = data;
    int fd = open(reading->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    reading->lines = proc_lines_of(fd);
    close(fd);
}

char **proc_lines_beside(const ProcPlace *place, const char *name)
{
    Reading reading = {.lines = NULL};
    proc_place_beside(place, name, reading.path);
    with_spare_descriptors(read_file, &reading);
    return reading.lines ?: g_new0(char *, 1);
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
