/* A module's functions and variables, and where DWARF says that each variable is. What these
 * functions return belongs to the Variables or to its DwarfFile. */
#ifndef DEBUG_VARIABLES_H
#define DEBUG_VARIABLES_H

#include "debug/type_reader.h"

typedef struct {
    const char *name;
    const char *scope; /* its function, which may have been inlined; NULL for a global */
    const Type *type;
} Variable;

typedef enum {
    LOCATION_REGISTER, /* its value is the register's plus `offset` */
    LOCATION_MEMORY,   /* its address is the register's value plus `offset` */
    LOCATION_INDIRECT, /* its address is kept there */
} LocationKind;

enum { REGISTER_CFA = 0xffff }; /* stands for the canonical frame address */

/* Where a local variable, or a piece of it, is during some code. */
typedef struct {
    Extent code;
    const Variable *variable;
    LocationKind kind;
    unsigned reg; /* a DWARF register number */
    int64_t offset;
    uint64_t piece_offset, piece_size;
    bool is_home; /* the variable has this place for all of its scope */
} Location;

typedef struct {
    const char *name;
    const Type *result;
    bool never_returns;
    bool is_external;
    bool is_nonstandard; /* the compiler says that it changed how it is called */
    uint64_t entry;
    GArray *code;          /* Extent */
    GPtrArray *parameters; /* Variable, as declared */
    GArray *locations;     /* Location, of outer scopes first */
} Function;

typedef struct Variables Variables;

/* If the tree of entries is damaged, nothing in it is trusted and the result is empty. */
Variables *variables_new(DwarfFile *file);
void variables_free(Variables *variables);

/* Whether the DWARF describes any data, as that of -g1 and -gline-tables-only does not. */
bool variables_any(const Variables *variables);

/* The function that holds `address`, or NULL. Until variables_read_locals, it has no `parameters`
 * and no `locations`. */
Function *variables_function(Variables *variables, uint64_t address);
void variables_read_locals(Variables *variables, Function *function);

/* The global or static variable that starts last at or before `address`, or NULL. */
const Variable *variables_global_before(Variables *variables, uint64_t address, uint64_t *start);

/* A variable that has no address here, by its symbol's name: one that is thread-local, or is
 * declared here and defined elsewhere. NULL if there is none, or several. */
const Variable *variables_by_symbol(Variables *variables, const char *symbol);

#endif
