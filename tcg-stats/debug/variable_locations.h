/* Reads a function's parameters, and the locations of the variables in all of its scopes. */
#ifndef DEBUG_VARIABLE_LOCATIONS_H
#define DEBUG_VARIABLE_LOCATIONS_H

#include "debug/variables.h"

/* Appends to the function's `parameters` and `locations`. `names` gives the qualified names of
 * functions, by entry. */
void read_locals(DwarfFile *file, TypeReader *types, GHashTable *names, Dwarf_Die *die,
                 Function *function);

/* The name that `names` has for an entry or for its declaration, else its own; or NULL. */
const char *qualified_name(DwarfFile *file, GHashTable *names, Dwarf_Die die);

#endif
