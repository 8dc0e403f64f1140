/* The one GError domain. A message names the file or option and the cause, starts in lower case
 * and has no final full stop; the program that prints it adds its own name. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

#define TCG_ERROR g_quark_from_static_string("tcg-stats")

typedef enum {
    TCG_ERROR_FAILED, /* bad input, or the host refused */
    TCG_ERROR_USAGE,  /* a bad command line */
} TcgError;

/* Both set *error and yield false, for `return fail(error, ...)`. */
#define fail(error, ...) (g_set_error(error, TCG_ERROR, TCG_ERROR_FAILED, __VA_ARGS__), false)
#define fail_usage(error, ...) (g_set_error(error, TCG_ERROR, TCG_ERROR_USAGE, __VA_ARGS__), false)

#endif
