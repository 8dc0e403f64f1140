/* The made-up x86-64 program that an exported trace seems to have run. perf and LLDB name an event
 * by its IP, so each marker gets a `ptwrite` of its own, under a symbol with the guest's name. */
#ifndef PT_FORMATS_IMAGE_H
#define PT_FORMATS_IMAGE_H

#include "pt/packets/event.h"

#include <elf.h>
#include <glib.h>

enum { PT_IMAGE_ADDRESS = 0x10000000, PT_IMAGE_OFFSET = 0x1000 };

typedef struct {
    uint32_t last_id; /* of a translation */
    /* Replaces `name` with what a 4-byte payload stands for; empty if that is nothing. */
    void (*name)(const void *self, uint32_t payload, GString *name);
    const void *self;
} PtImage;

uint64_t pt_image_ip(const PtImage *image, const PtEvent *write);
uint64_t pt_image_code_size(const PtImage *image);

/* The ELF file. The caller frees it. */
GByteArray *pt_image_build(const PtImage *image);
/* Whether a file with this header is one of them. */
bool pt_image_is_ours(const Elf64_Ehdr *header);

#endif
