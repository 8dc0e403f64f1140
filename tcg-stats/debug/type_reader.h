/* Reads types from DWARF, each when it is first wanted. They last as long as the TypeReader. */
#ifndef DEBUG_TYPE_READER_H
#define DEBUG_TYPE_READER_H

#include "debug/dwarf_file.h"
#include "debug/type.h"

typedef struct TypeReader TypeReader;

TypeReader *type_reader_new(DwarfFile *file);
void type_reader_free(TypeReader *reader);

/* Told of each named type before any is read, it can qualify names, and complete a struct that one
 * unit only declares with another's definition. `name` must outlive it. */
void type_reader_declare(TypeReader *reader, Dwarf_Die *type, const char *name);

/* The type of a variable, a member or a function's result. Never NULL. */
const Type *type_of(TypeReader *reader, Dwarf_Die *owner);

#endif
