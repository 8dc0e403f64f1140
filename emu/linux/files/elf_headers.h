/* An ELF file's headers, read and checked. An ElfHeaders owns no memory, and not its descriptor. */
#ifndef EMU_LINUX_FILES_ELF_HEADERS_H
#define EMU_LINUX_FILES_ELF_HEADERS_H

#include "emu/common/guest.h"

#include <elf.h>
#include <limits.h>

enum { ELF_MAX_SEGMENTS = 128 };

typedef enum {
    ELF_GOOD,
    ELF_NOT_ELF,
    ELF_FOREIGN, /* for a processor that is not emulated */
    ELF_DAMAGED,
} ElfVerdict;

typedef struct {
    int fd;
    const Guest *guest;
    Elf64_Ehdr header;
    Elf64_Phdr segments[ELF_MAX_SEGMENTS];
    uint64_t start, end;        /* the pages that it loads to, as ELF addresses */
    char interpreter[PATH_MAX]; /* or empty */
    char problem[128];          /* unless it is ELF_GOOD */
} ElfHeaders;

/* `guests`, which ends with NULL, are the processors that the file may be for. */
ElfVerdict elf_read(int fd, const Guest *const *guests, ElfHeaders *elf);

/* The first segment of that type, or NULL. */
const Elf64_Phdr *elf_segment(const ElfHeaders *elf, uint32_t type);

#endif
