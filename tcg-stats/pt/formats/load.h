/* The bytes of a file that holds a trace or a part of one. */
#ifndef PT_FORMATS_LOAD_H
#define PT_FORMATS_LOAD_H

#include "base/error.h"

/* Maps a file, or reads a pipe to its end; "-" is the standard input. The result is added to
 * `buffers`, which owns it. */
GBytes *pt_load_file(GPtrArray *buffers, const char *path, GError **error);

#endif
