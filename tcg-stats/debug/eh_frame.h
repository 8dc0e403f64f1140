/* The address ranges that an .eh_frame section describes, which bound a stripped program's
 * functions. This is apart from libdw so that the emulator does not load that at every start. */
#ifndef DEBUG_EH_FRAME_H
#define DEBUG_EH_FRAME_H

#include <stddef.h>
#include <stdint.h>

typedef void EhFrameVisitor(uint64_t start, uint64_t size, void *context);

/* Visits each range of a 64-bit little-endian section that is loaded at `address`. Entries that are
 * damaged, or in an encoding that no linker writes, are left out. */
void eh_frame_visit(const uint8_t *section, size_t size, uint64_t address, EhFrameVisitor *visit,
                    void *context);

#endif
