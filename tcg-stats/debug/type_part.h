/* Which part of an object an access touches. */
#ifndef DEBUG_TYPE_PART_H
#define DEBUG_TYPE_PART_H

#include "debug/type.h"

typedef struct {
    uint64_t offset;
    uint64_t stride; /* if not 0, an unknown multiple of it is added, which an array must explain */
    unsigned size;
    bool is_float;
    bool in_vector;  /* its register is likelier to hold a float, but may hold any several values */
    bool is_pointer; /* of a union's members, prefer those that are */
    bool open_ended; /* the object may go on past an array that ends its type */
} Probe;

typedef enum {
    FIT_NONE,
    FIT_POOR,  /* as only a cast would do it: half of a pointer, or an integer read as a float */
    FIT_LOOSE, /* some of a value, or several values */
    FIT_EXACT,
} Fit;

/* A struct or union that an access lies in. */
typedef struct {
    const Type *type;
    uint64_t offset; /* of the access */
} Holder;

enum { MAX_HOLDERS = 8 };

typedef struct {
    Fit fit;
    char path[160]; /* ".meta.hits", "[3].x", ".stack[]", ".{x,y}" for both, ".{i|p}" for either */
    const Type *type;  /* NULL unless it is one whole value, or all the candidates have one type */
    bool has_rivals;   /* it has candidates */
    const Type *owner; /* the innermost named struct, else union; or NULL */
    unsigned owner_at; /* where the path within that begins */
    unsigned bit_offset, bit_size;
    Holder holders[MAX_HOLDERS]; /* the named ones, outermost first */
    unsigned holder_count;
    /* In the array that explains the stride: its element's size, and the bytes on either side. */
    uint64_t step, before, after;
} Part;

/* Returns whether it fits at all. */
bool type_find_part(const Type *type, Probe probe, Part *part);

/* Whether an `outer` holds an `inner` at `offset`, other than by being one or through a union. */
bool type_embeds(const Type *outer, uint64_t offset, const Type *inner);

/* The greatest common divisor, which for 0 is the other number. */
uint64_t common_stride(uint64_t a, uint64_t b);

#endif
