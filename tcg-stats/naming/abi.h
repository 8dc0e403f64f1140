/* What naming needs to know of a guest processor beyond its IR, and how its functions are called.
 * Registers are indexes into IrCpu.globals. Every Abi is static. */
#ifndef NAMING_ABI_H
#define NAMING_ABI_H

#include "debug/type.h"
#include "ir/ir.h"

/* Some bytes of an argument or a result. */
typedef struct {
    bool on_stack;
    bool is_high;         /* they are the second word of a vector register */
    uint8_t global;       /* unless on the stack: the register whose low bytes they are */
    int64_t stack_offset; /* else their place, from the stack pointer at entry */
    uint8_t offset, size; /* in the value; `size` is 1 to 8 */
} Piece;

enum { MAX_PIECES = 8 };

typedef struct {
    const char *name; /* NULL for a result or an unnamed parameter */
    const Type *type;
    bool by_reference;    /* the one piece is the value's address */
    unsigned piece_count; /* 0 if it is void, empty, optimised out, or returned in memory */
    Piece pieces[MAX_PIECES];
} Parameter;

typedef struct {
    const char *name;
    Parameter *parameters; /* at the first instruction; the named ones, if it is variadic */
    unsigned count;
    bool has_result;
    Parameter result; /* at a return instruction */
} Signature;

typedef struct {
    const IrGuest *ir;
    uint16_t machine; /* e_machine */

    /* How many globals are followed. If that takes in vector ones, `unseen_writes` gives those of
     * them that an instruction may change in a routine; otherwise it is NULL. */
    unsigned register_count;
    IrSet (*unseen_writes)(const uint8_t *bytes);
    /* That of a global's first word, or NULL if only the translator has a use for it. */
    const char *(*register_name)(unsigned global);
    /* The name of a system call that is not one of Linux's generic ones, or NULL. */
    const char *(*own_call)(unsigned number);
    /* The register with that DWARF number, or -1. */
    int (*dwarf_register)(unsigned number);
    /* Fills in the pieces from the types. */
    void (*place)(Signature *signature);
    unsigned most_pieces; /* of one value; up to MAX_PIECES */

    unsigned stack_pointer; /* which at entry is the canonical frame address */
    unsigned return_address, thread_pointer, first_argument, result;
    IrSet preserved; /* by a call */
    /* What a call gives new values that its caller may read. A compiler reads another register
     * after one only if it has seen that the callee leaves it alone. */
    IrSet changed;
    unsigned global_pointer;
    const char *global_pointer_symbol; /* its value; NULL if there is no such register */

    /* Dynamic relocations: an address in the module, a symbol's address, and a thread-local
     * variable's module and offset from the thread pointer. */
    uint32_t relocate_relative, relocate_symbol, relocate_tls_module, relocate_tls_offset;
    uint32_t relocate_tls_descriptor; /* of a function that gives that offset; or 0 */
    unsigned tls_header; /* bytes at the thread pointer, before the program's aligned variables */
    int64_t tls_bias;    /* what __tls_get_addr adds to the offset that it is given */
} Abi;

#endif
