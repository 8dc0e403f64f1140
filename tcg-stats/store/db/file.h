/* A store as a file: telling it from other files, and opening it with SQLite. */
#ifndef STORE_DB_FILE_H
#define STORE_DB_FILE_H

#include "base/error.h"

#include <sqlite3.h>

enum { STORE_APPLICATION_ID = 0x74636773 /* "tcgs" */ };

typedef enum {
    STORE_EXISTING, /* which may be read-only */
    STORE_WRITABLE, /* made if it is missing or empty */
} StoreMode;

typedef struct {
    char *path; /* absolute, with no link in it */
    int folder; /* a descriptor that the connection needs, or -1 */
} StoreFile;

/* Whether `path` is a store, or with STORE_WRITABLE can become one. It opens the file, and closing
 * that drops this process's locks on it, so no other connection to it may be in use. */
bool store_file_check(const char *path, StoreMode mode, GError **error);

/* As sqlite3_open_v2, but for any path that the kernel takes, and never for a name such as
 * ":memory:". Returns false with *connection NULL and errno set, or else with SQLite's error. The
 * caller clears `file` in either case, after closing the connection. */
bool store_file_open(StoreFile *file, const char *path, int flags, sqlite3 **connection);
void store_file_clear(StoreFile *file);

#endif
