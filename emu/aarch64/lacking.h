/* The extensions that are not emulated, so that a SIGILL can say which a program wanted. Their
 * names are static, and are the manual's less FEAT_, in lower case. */
#ifndef EMU_AARCH64_LACKING_H
#define EMU_AARCH64_LACKING_H

#include <stdbool.h>
#include <stdint.h>

/* The one in whose part of the encodings the word lies, or NULL. */
const char *a64_lacking_extension(uint32_t word);

bool a64_is_lacking(const char *name);

#endif
