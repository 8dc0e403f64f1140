/* Compressed sections of debug information. libdw inflates zlib's when it opens a file, but that of
 * Debian 12 does not know zstd. */
#ifndef DEBUG_INFLATE_H
#define DEBUG_INFLATE_H

#include "debug/elf_file.h"

/* The bytes that a file's compressed sections claim to hold, or UINT64_MAX. */
uint64_t inflate_size(const ElfFile *file);

/* Makes each compressed section an ordinary one, whose contents the file owns. Returns NULL, or
 * what is wrong with the first that cannot be. */
const char *inflate_sections(ElfFile *file);

#endif
