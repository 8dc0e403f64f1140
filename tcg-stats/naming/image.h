/* A module as it would be in memory: its bytes, its data symbols, its relocations and its call
 * frame information. What these functions return belongs to the Image. */
#ifndef NAMING_IMAGE_H
#define NAMING_IMAGE_H

#include "debug/variables.h"
#include "naming/abi.h"

typedef struct {
    Extent extent;
    const uint8_t *bytes; /* NULL if it starts as zeros */
    bool is_code, is_constant, is_got;
} Section;

typedef struct {
    Extent extent;
    Variable variable; /* with no type */
} DataSymbol;

typedef struct {
    Extent extent;
    uint32_t type;
    uint64_t value;       /* the addend, plus the symbol's if it is defined here */
    const char *imported; /* the symbol if it is not, else NULL */
} Relocation;

typedef struct {
    DwarfFile *file;
    const Abi *abi;
    GArray *sections, *data, *thread_data, *relocations; /* each for extents_find */
    bool is_fixed;                                       /* it is not position-independent */
    bool has_all_symbols;
    uint64_t global_pointer; /* or 0 */
    int64_t thread_offset;   /* of its thread-local data from the thread pointer, in a program */
    Dwarf_CFI *eh_frame;     /* or NULL */
} Image;

Image *image_new(DwarfFile *file, const Abi *abi);
void image_free(Image *image);

/* The little-endian number of 1 to 8 bytes at `address`, sign-extended and not relocated. */
bool image_read(const Image *image, uint64_t address, unsigned size, int64_t *number);

/* The canonical frame address at an instruction is this register plus this offset. */
bool image_frame_rule(const Image *image, uint64_t address, int *global, int64_t *offset);

#endif
