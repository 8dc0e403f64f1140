/* An *image* is a region's code in a form that holds no address, no link's index and no counter's
 * number, so that any X86 of the same layout can place it in its own cache. The caller owns its
 * memory, which is aligned to 8 bytes. */
#ifndef X86_IMAGE_H
#define X86_IMAGE_H

#include "x86/core/region.h"

typedef struct X86Image X86Image;

/* Where a region is in one process. Its links are numbered in a row, and so are its counters. */
typedef struct {
    uint8_t *start[2]; /* by X86_HOT and X86_COLD */
    uint32_t first_link, first_counter;
} X86Spot;

/* Two that have the same guest, the same options and this can exchange images. */
uint64_t x86_image_layout(const X86 *x86);

/* These two take the code that was last emitted, from a `movable` plan, before any of its links is
 * patched. The first gives the most bytes that its image can need, or 0 if it can have none. */
size_t x86_image_room(const X86 *x86, const X86Code *code);
size_t x86_image_write(const X86 *x86, const X86Code *code, X86Spot spot, X86Image *image);

/* Makes the code that x86_emit would have. */
void x86_image_place(X86 *x86, const X86Image *image, const X86Spot *spot, X86Code *code);

/* As x86_emit, but it aborts unless an image of the region gives the same code. The plan ends as it
 * was. */
X86Code x86_emit_checked(X86 *x86, const IrFunc *func, X86Plan *plan, const X86Spot *spot,
                         RecTranslation *translations);

#endif
