/* The functions of an ELF file: named by its symbol tables, by a separate debug file and by its
 * PLT, and bounded by .eh_frame where they have no name. A Symbols owns all that it points to and
 * keeps no file open. Addresses are the ELF ones that objdump shows. */
#ifndef DEBUG_SYMBOLS_H
#define DEBUG_SYMBOLS_H

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint64_t address;
    uint32_t size;
    uint32_t name; /* an offset into Symbols.names; 0, the empty string, if it has none */
} Symbol;

/* Flat, so that it can be copied into a recording as it is. */
typedef struct {
    const char *build_id;    /* in hex; "sha1:" and a hash of the file if it has no build id */
    const Symbol *functions; /* by address; they do not overlap, and aliases are merged */
    size_t count;
    const char *names;
    size_t names_size;
} Symbols;

/* Reads the file open at `fd`, leaving its offset alone. `path` and `sysroot`, which may be NULL,
 * say where to look for a separate debug file. Damaged tables give fewer functions, not an error.
 */
Symbols *symbols_read(int fd, const char *path, const char *sysroot, GError **error);
Symbols *symbols_open(const char *path, const char *sysroot, GError **error);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

/* The function that holds `address`, or NULL. Safe in a signal handler, as is symbols_name. */
const Symbol *symbols_find(const Symbols *symbols, uint64_t address);

typedef struct {
    char text[sizeof "sub_ffffffffffffffff"];
} SymbolScratch;

/* The function's name, or "sub_ADDRESS" written into `scratch`. */
const char *symbols_name(const Symbols *symbols, const Symbol *function, SymbolScratch *scratch);

#endif
