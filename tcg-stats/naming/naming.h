/* Names for a module's memory accesses and its functions' arguments, from its DWARF, its symbols
 * and the flow of addresses through its code. Addresses are the ELF ones that objdump shows.
 *
 * A Namer analyses a function when first asked about it, and owns all that it returns. It allocates
 * and takes no lock, so it is for one thread at a time and not for signal handlers. */
#ifndef NAMING_NAMING_H
#define NAMING_NAMING_H

#include "base/error.h"
#include "debug/type_part.h"
#include "naming/abi.h"

typedef struct Namer Namer;

/* Fails if the file at `path` is not the one with `build_id`, as elf_file_identity gives it. One
 * with missing or damaged DWARF opens, and is named from its symbols. `sysroot` may be NULL. */
Namer *namer_open(const Abi *abi, const char *path, const char *build_id, const char *sysroot,
                  GError **error);
void namer_free(Namer *namer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Namer, namer_free)

/* The first thing found wrong with the debug information so far, as a message; or NULL. */
const char *namer_warning(const Namer *namer);

/* Of the function whose first instruction is at `address`, or that holds it. NULL without DWARF. */
const Signature *namer_signature(Namer *namer, uint64_t address);

/* The variable or function that holds `address`, by the symbol tables, or NULL. */
const char *namer_symbol(const Namer *namer, uint64_t address, uint64_t *offset);

/* clang-format off */
#define ACCESS_CLASSES(X)                                                                          \
    X(NAMED,    "named",    "DWARF locates the variable, or the pointer to it")                    \
    X(INFERRED, "inferred", "followed through the code from a variable or symbol")                 \
    X(SAVE,     "save",     "a register saved for the caller, or restored")                        \
    X(SPILL,    "spill",    "a stack slot that holds no variable")                                 \
    X(CONSTANT, "constant", "a literal, a jump table or the GOT")                                  \
    X(UNKNOWN,  "unknown",  "no name is certain")

#define X(name, ...) ACCESS_##name,
typedef enum { ACCESS_CLASSES(X) ACCESS_CLASS_COUNT } AccessClass;
#undef X
/* clang-format on */

const char *access_class_name(AccessClass class);

/* An instruction has one for each value that it moves, and for each word of a larger one. */
typedef struct Access {
    const struct Access *next; /* of the same instruction, in the order of their ops */
    uint64_t address;          /* of the instruction */
    unsigned size;
    AccessClass class;
    bool reads, writes; /* an atomic operation does both */
    bool on_stack;      /* it is in the function's own frame: a local variable, a save or a spill */
    bool located;       /* its name starts from a variable that has a DWARF location */
    /* For the classes that have no name: what it is, as "ra" or "jump table", or why it is unknown.
     * The rest is then NULL or 0. */
    const char *detail;

    const char *expression;        /* "e->meta.hits", "table[]", "v->as.{i|p}" */
    const char *object;            /* the variable, "table", or what a pointer leads to, "*e" */
    const char *variable;          /* where the expression starts, "e"; or NULL */
    const char *scope;             /* that variable's function, or NULL for a global */
    const char *field;             /* "meta.hits", from the innermost named struct; or NULL */
    const char *type_name;         /* that struct, "struct meta", else the value's type; or NULL */
    const Type *type;              /* of the value; NULL if it is part of one, or one of several */
    unsigned bit_offset, bit_size; /* of a bit field, in the bytes accessed; else 0 */
    const Holder *holders;         /* outermost first */
    size_t holder_count;
} Access;

/* The nth that follows `first`, or NULL. */
static inline const Access *access_after(const Access *first, unsigned n)
{
    return first && n ? access_after(first->next, n - 1) : first;
}

/* The first. NULL if the instruction at `address` does not access memory, or is not in the file. */
const Access *namer_access(Namer *namer, uint64_t address);

enum { MAX_ACCESSES = 8 };

/* Fills in `size`, `reads` and `writes` from an instruction alone, using `scratch`. Returns how
 * many accesses it makes. */
unsigned access_decode(const Abi *abi, IrFunc *scratch, const uint8_t *bytes, size_t size,
                       Access accesses[MAX_ACCESSES]);

/* The reasoning behind namer_access, one step a line. The caller frees it. NULL as above. */
GStrv namer_explain(Namer *namer, uint64_t address);

#endif
