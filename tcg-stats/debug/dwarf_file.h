/* A module's DWARF, from the module itself or from its separate debug file, with the memory and the
 * allowance of work that its readers share. */
#ifndef DEBUG_DWARF_FILE_H
#define DEBUG_DWARF_FILE_H

#include "debug/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* The entries of a unit that split.c has read. */
typedef struct {
    ElfFile *sections;
    Dwarf *dwarf;
    GArray *code; /* the sorted Extents of its skeleton; NULL for types */
    uint64_t base;
    bool lacks_lengths; /* every DW_AT_high_pc is 0 */
} SplitUnit;

void split_unit_free(void *unit);

typedef struct {
    ElfFile *module;
    ElfFile *separate;   /* the debug file, or NULL */
    ElfFile *supplement; /* what dwz moved out of the DWARF, or NULL */
    Dwarf *common;       /* the supplement's */
    Dwarf *dwarf;        /* or NULL */
    char *warning;       /* the first that casts doubt on the rest, or NULL */
    char *lack;          /* the first that does not, or NULL */
    int64_t allowance;
    uint64_t inflated; /* bytes */
    GPtrArray *blocks;
    GStringChunk *strings;

    /* What split.c has read so far. */
    GHashTable *skeletons;   /* by id */
    GPtrArray *split_files;  /* ElfFile */
    GHashTable *split_units; /* SplitUnit, by Dwarf */
    GArray *type_units;      /* Dwarf_Die */
    GHashTable *split_types; /* the Dwarf_Die of the type in each, by signature */
} DwarfFile;

/* Fails if the file at `path` is not the one with `build_id`, as elf_file_identity gives it. A file
 * with no DWARF opens. `sysroot` may be NULL. */
DwarfFile *dwarf_file_open(const char *path, const char *build_id, const char *sysroot,
                           GError **error);
void dwarf_file_free(DwarfFile *file);

/* What to tell the user so far, or NULL. */
const char *dwarf_file_warning(const DwarfFile *file);

/* Readies a file of its DWARF for libdw, and adds to the allowance. If not, it leaves a warning. */
bool dwarf_file_admit(DwarfFile *file, ElfFile *part);

/* Notes that some of the debug information is not to be had, though the rest is sound. */
void dwarf_file_lacks(DwarfFile *file, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Notes that the debug information is damaged, and yields false. */
bool dwarf_file_damaged(DwarfFile *file, const char *cause);

enum { MAX_SCOPE_DEPTH = 1000, MAX_TYPE_DEPTH = 200 };

/* Notes that `what`, which may be sound, nest deeper than one of those. */
void dwarf_file_too_deep(DwarfFile *file, const char *what, unsigned most);

/* Takes one step of work from an allowance in proportion to the size of the DWARF, which only
 * damage exhausts. Loops over what entries can share, such as location lists, stop when it fails.
 */
bool dwarf_file_spend(DwarfFile *file);

/* Each result lasts as long as the file. Equal strings are one pointer. */
void *dwarf_file_copy(DwarfFile *file, const void *bytes, size_t size);
const char *dwarf_file_printf(DwarfFile *file, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Frees the array and keeps its elements. */
void *dwarf_file_keep(DwarfFile *file, GArray *array);

/* Step to an entry's first child, and to its next sibling. */
bool die_first(DwarfFile *file, Dwarf_Die *parent, Dwarf_Die *child);
bool die_next(DwarfFile *file, Dwarf_Die *die);

/* Attributes, sought also in an entry's abstract origin and its declaration. */
bool die_flag(Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise);
const char *die_string(Dwarf_Die *die, unsigned name);
bool die_follow(DwarfFile *file, Dwarf_Die *die, unsigned name, Dwarf_Die *target);

/* What to add to each address that libdw gives for an entry. */
uint64_t die_base(const DwarfFile *file, const Dwarf_Die *die);

/* Addresses from `start` up to `end`. */
typedef struct {
    uint64_t start, end;
} Extent;

/* Appends the code that an entry covers to an array of Extent. */
void die_extents(DwarfFile *file, Dwarf_Die *die, GArray *extents);

/* For an entry whose length the assembler left out: from its start to the end of the unit's code
 * there. False for any other. */
bool die_open_extent(DwarfFile *file, Dwarf_Die *die, Extent *extent);

/* For arrays whose elements each begin with an Extent. extents_find needs them sorted, and gives
 * the last to start at or before `address` if it holds it, else NULL. */
void extents_sort(GArray *array);
void *extents_find(GArray *array, uint64_t address);

#endif
