/* The folder of a recording, and the files in it. They take the store's owner, group and mode,
 * whatever the umask is, so those who may use the store may use them, and nobody else. */
#ifndef RECORD_LOG_FOLDER_H
#define RECORD_LOG_FOLDER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* As mkdir, but false on failure. */
bool rec_make_folder(const char *path, const struct stat *store);

/* For a process that can lose the path to its recording's folder, as by chroot. While `descriptor`
 * gives one that is not negative, the rest of these take that for the folder, whatever they are
 * told. */
void rec_reach_folder_by(int (*descriptor)(void));

/* The rest are safe in a signal handler. */

/* As open, for a file in a recording's folder that is there already. It closes on exec. */
int rec_open_existing(const char *path, int flags);

/* Opens a file in a recording's folder to read and write, and makes it if it is missing. Returns a
 * close-on-exec descriptor, or -1 and errno. */
int rec_open_file(const char *path);

/* A mark is an empty file in the folder. Making one fails with false and errno. */
bool rec_mark(const char *folder, const char *name);
void rec_unmark(const char *folder, const char *name);
bool rec_has_mark(const char *folder, const char *name);

/* Writes the path of a file in the folder to `path`, or returns false and ENAMETOOLONG. */
bool rec_file_path(char path[PATH_MAX], const char *folder, const char *name);

#endif
