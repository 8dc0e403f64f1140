/* Where in /proc a descriptor or a path leads. /proc can be mounted anywhere, and can be that of
 * another pid namespace. These need no free descriptor. */
#ifndef EMU_LINUX_PROC_PLACE_H
#define EMU_LINUX_PROC_PLACE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    char folder[PATH_MAX]; /* with no link in it */
    char name[NAME_MAX + 1];
    pid_t tid;   /* if the folder is a process's or a thread's, its number there; else 0 */
    bool is_own; /* that is one of this process's threads */
} ProcPlace;

/* Each is false for a file that is not in /proc. The second follows no link at the path's end. */
bool proc_place_of_descriptor(ProcPlace *place, int fd);
bool proc_place_of_path(ProcPlace *place, int folder, const char *path);

/* Whether this /proc gives the process the id that getpid does. */
bool proc_place_has_own_ids(const ProcPlace *place);

/* Whether the path leads to the file that the host is running for this process. */
bool proc_is_emulator(int folder, const char *path);

/* The path of a file in the same folder. It is empty if it would be too long. */
const char *proc_place_beside(const ProcPlace *place, const char *name, char path[PATH_MAX]);

#endif
