/* A program's types, and values printed by them. A Type belongs to the module that it came from.
 * Damaged debug information gives TYPE_OPAQUE, so no type contains itself or nests too deeply. */
#ifndef DEBUG_TYPE_H
#define DEBUG_TYPE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TYPE_OPAQUE, /* void, a function, or a type that is only declared */
    TYPE_INTEGER,
    TYPE_CHAR,
    TYPE_BOOL,
    TYPE_ENUM,
    TYPE_FLOAT,
    TYPE_POINTER, /* also a reference */
    TYPE_ARRAY,
    TYPE_STRUCT, /* also a class, and a complex number */
    TYPE_UNION,
} TypeKind;

typedef struct Type Type;

typedef struct {
    const char *name; /* NULL for an anonymous member or a base class */
    const Type *type;
    uint64_t offset;               /* of its first byte */
    unsigned bit_offset, bit_size; /* of a bit field, from that byte's lowest bit; else 0 */
} Field;

typedef struct {
    const char *name;
    uint64_t value;
} Enumerator;

struct Type {
    TypeKind kind;
    const char *name;   /* as declared: "size_t", "const char *", "struct entry" */
    const char *record; /* a struct's or union's own name, else its typedef's; or NULL */
    const Type *plain;  /* without typedefs and qualifiers */
    uint64_t size;
    unsigned align;
    bool is_signed;
    bool is_reference;
    bool is_pinned;      /* a C++ class that cannot be copied into registers */
    bool is_vector;      /* an array that is one value to the processor, such as int32x4_t */
    bool is_open;        /* an array of at most one element, or a struct that ends with one */
    const Type *element; /* of an array */
    unsigned count;      /* of fields or enumerators */
    const Field *fields;
    const Enumerator *enumerators;
};

static inline bool type_is_record(const Type *type)
{
    return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

static inline bool type_is_scalar(const Type *type)
{
    return type->kind >= TYPE_INTEGER && type->kind <= TYPE_POINTER;
}

static inline uint64_t field_size(const Field *field)
{
    return field->bit_size ? (field->bit_offset + field->bit_size + 7) / 8 : field->type->size;
}

/* What a TYPE_POINTER points to. Never NULL. */
const Type *type_pointee(const Type *pointer);

/* Whether they are one type, perhaps under two names or from two compilation units. */
bool type_same(const Type *a, const Type *b);

/* Appends the value of an object whose first `size` bytes are at `bytes`: -1, 2.5, true, 65 'A',
 * RED, 0x1f40, {x = 1, y = 2}. What lies past `size` prints as "?". A NULL type prints in hex. */
void type_print(GString *out, const Type *type, const void *bytes, size_t size);

/* The number in a bit field, or in all of `raw` if `bit_size` is 0, extended as the type's sign
 * says. */
uint64_t type_extend(const Type *type, uint64_t raw, unsigned bit_offset, unsigned bit_size);

#endif
