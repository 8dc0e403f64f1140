/* The sections of each unit in a file of split DWARF. A Parts points into the ElfFile. */
#ifndef DEBUG_PACKAGE_H
#define DEBUG_PACKAGE_H

#include "debug/elf_file.h"

typedef enum {
    PART_INFO,
    PART_TYPES,
    PART_ABBREV,
    PART_LOC,
    PART_LOCLISTS,
    PART_RNGLISTS,
    PART_STR_OFFSETS,
    PART_STR,
    PART_ADDR, /* this and the next come from the module */
    PART_RANGES,
    PART_COUNT
} PartKind;

typedef struct {
    ElfBytes of[PART_COUNT];
} Parts;

/* Appends a Parts for each unit of a .dwp file, or for each section of units in a .dwo file. No
 * section may be compressed. False if a package's index is damaged. */
bool package_list(const ElfFile *file, GArray *list);

#endif
