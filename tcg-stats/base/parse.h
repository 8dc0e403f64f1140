/* Numbers and lists as people type them on a command line. */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include "base/error.h"

#include <stdint.h>

/* A byte count such as 4096, 0x1000, 16M, 16m, 16MB or 16MiB. Units are powers of 1024. */
bool parse_size(const char *text, uint64_t *size, GError **error);

/* A decimal or 0x number from `least` to `most`. */
bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                  GError **error);

/* The words between commas, for g_strfreev. A word can hold a C++ name such as `add(int, int)`:
 * once it has a ( or <, a comma that a space follows is a part of it. */
char **parse_list(const char *text);

#endif
