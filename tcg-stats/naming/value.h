/* What is known of a register at one place in a function, and how operations change it: a base,
 * plus a constant, plus an unknown multiple of a stride. */
#ifndef NAMING_VALUE_H
#define NAMING_VALUE_H

#include "debug/variables.h"
#include "ir/ir.h"
#include "naming/image.h"

/* Why an address is unknown, or a known one has no name. */
/* clang-format off */
#define LOSSES(X)                                                                                  \
    X(UNDESCRIBED, "the address is in a register that DWARF does not describe")                    \
    X(CALL,        "the address is a call's result, of unknown type")                              \
    X(LOAD,        "the address was loaded from memory that is not known to hold a pointer")       \
    X(UNION,       "the address was loaded from a union")                                          \
    X(MERGE,       "paths that meet bring different addresses")                                    \
    X(ARITHMETIC,  "the address is computed in a way that is not followed")                        \
    X(VOID,        "the pointer is to void or to an incomplete type")                              \
    X(OUTSIDE,     "it is outside what the pointer points to")                                     \
    X(MISFIT,      "it does not fit the type at that address")                                     \
    X(INDEX,       "no array there has elements of the index's stride")                            \
    X(RIVAL,       "the index could be into either of two arrays")                                 \
    X(CAST,        "pointers of different types hold the address")                                 \
    X(SHARED,      "several variables share the stack slot")                                       \
    X(NO_VARIABLE, "no variable is at that address")                                               \
    X(NO_DWARF,    "the function has no debug information")                                        \
    X(NO_FUNCTION, "the code is in no known function")                                             \
    X(TOO_LARGE,   "the function is too large to analyse")

#define X(name, text) LOST_##name,
typedef enum { LOSSES(X) } Loss;
#undef X
/* clang-format on */

typedef enum {
    ORIGIN_REGISTER, /* DWARF puts the variable in the register */
    ORIGIN_ARGUMENT, /* the calling convention does */
    ORIGIN_LOAD,
    ORIGIN_STORE, /* the function stores it, having no type, in a pointer that has one */
    ORIGIN_CALL,
    ORIGIN_IMPORT, /* the GOT holds another module's symbol */
    ORIGIN_MERGE,  /* paths bring different pointers of one type */
} OriginKind;

/* Where a typed pointer came from. Equal ones in a function are one object. */
typedef struct Origin {
    OriginKind kind;
    const Type *type;         /* pointed to; NULL for a symbol that has none */
    const char *text;         /* the pointer, as an expression */
    bool names_object;        /* the text is rather what it points to, as for a reference */
    const Variable *variable; /* where the text starts, or NULL */
    const struct Origin *parent;
} Origin;

typedef enum {
    VALUE_UNSET, /* a stack slot that nothing has written */
    VALUE_NUMBER,
    VALUE_STATIC,   /* from the module's address 0 */
    VALUE_FRAME,    /* from the canonical frame address */
    VALUE_THREAD,   /* from the start of the module's thread-local data */
    VALUE_POINTER,  /* from `origin` */
    VALUE_DISTANCE, /* less an address: added to a pointer, it leads to some other object */
    VALUE_SAVED,    /* the caller's register `id` */
    VALUE_CASE,     /* from the jump table at `offset`, whose entries have `id` bytes */
    VALUE_CANARY,
} ValueKind;

typedef struct {
    ValueKind kind : 8;
    Loss loss : 8;  /* what to say if a number is used as an address */
    bool is_choice; /* among constants, so that `offset` is a value that it really takes */
    uint32_t id;    /* values with the same one, other than 0, come from the same unknown */
    int64_t offset, stride;
    const Origin *origin;
    uint64_t since; /* the instruction where the base was found or lost, or 0 */
} Value;

static inline Value value_at(ValueKind kind, int64_t offset)
{
    return (Value){.kind = kind, .loss = LOST_ARITHMETIC, .offset = offset};
}

static inline Value value_unknown(Loss loss, uint64_t since)
{
    return (Value){.kind = VALUE_NUMBER, .loss = loss, .stride = 1, .since = since};
}

static inline Value value_pointer(const Origin *origin, int64_t offset, uint64_t since)
{
    return (Value){.kind = VALUE_POINTER, .origin = origin, .offset = offset, .since = since};
}

static inline bool value_is_constant(const Value *value)
{
    return value->kind == VALUE_NUMBER && !value->stride;
}

static inline bool value_is_address(const Value *value)
{
    return value->kind >= VALUE_STATIC && value->kind <= VALUE_POINTER;
}

static inline bool value_equal(const Value *a, const Value *b)
{
    return a->kind == b->kind && a->offset == b->offset && a->stride == b->stride &&
           a->id == b->id && a->is_choice == b->is_choice && a->origin == b->origin;
}

static inline uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* Offsets wrap, as the guest's do. */
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_subtract(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

/* The result of an op with no effects, in the instruction at `address`. */
Value value_compute(const IrOp *op, Value a, Value b, uint64_t address);

/* In a module with a fixed address, a number that lies within it is taken for an address. */
Value value_as_address(const Image *image, Value value);

#endif
