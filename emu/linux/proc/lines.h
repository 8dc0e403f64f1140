/* The host's files of /proc, as arrays of lines. The caller frees each array with g_strfreev. */
#ifndef EMU_LINUX_PROC_LINES_H
#define EMU_LINUX_PROC_LINES_H

#include "emu/linux/proc/place.h"

#include <glib.h>
#include <stdint.h>

/* NULL if it cannot be read. The descriptor's position stays. */
char **proc_lines_of(int fd);
/* A file in the place's folder. It has no lines if it cannot be read. */
char **proc_lines_beside(const ProcPlace *place, const char *name);

/* The same for a file that goes through the mappings in order, as maps does. These stop before the
 * first at or above `limit`: the host takes long over the emulator's, which are many. */
char **proc_areas_of(int fd, uint64_t limit);
char **proc_areas_beside(const ProcPlace *place, const char *name, uint64_t limit);

/* What follows `key` in the first line that starts with it, or NULL. */
const char *proc_value(char **lines, const char *key);

/* The numbers that proc(5) gives stat's fields. */
enum {
    STAT_STATE = 3,
    STAT_THREADS = 20,
    STAT_SIZE = 23,
    STAT_RESIDENT = 24,
    STAT_CODE = 26,
    STAT_PENDING = 31,
    STAT_DATA = 45,
    STAT_LAST = 52,
};

/* Those from STAT_STATE on, or NULL if any is missing. What comes before them is appended to
 * `head`, unless that is NULL. */
char **proc_stat_fields(char **lines, GString *head);
uint64_t proc_stat_field(char **fields, unsigned number);

#endif
