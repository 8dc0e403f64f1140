/* Where a program's stack ends. Sanitizers take the size of the address space from that. */
#ifndef EMU_LINUX_EXEC_STACK_END_H
#define EMU_LINUX_EXEC_STACK_END_H

#include "emu/linux/files/elf_headers.h"

/* For space_init. */
uint64_t stack_end_for(const ElfHeaders *elf, char **environment);

#endif
