/* What /proc says of a guest process's memory: the host's mappings that lie in the guest's address
 * space. Each of the first three makes the guest's file from those lines of the host's. */
#ifndef EMU_LINUX_PROC_MEMORY_H
#define EMU_LINUX_PROC_MEMORY_H

#include "emu/linux/proc/subject.h"

/* For maps and smaps. */
void proc_print_maps(GString *out, const Subject *subject, char **lines);
void proc_print_numa_maps(GString *out, const Subject *subject, char **lines);
void proc_print_rollup(GString *out, const Subject *subject, char **lines);

/* In KiB. */
typedef struct {
    uint64_t size, data, stack, program_code, library_code;
    uint64_t resident, anonymous, shared_memory, swapped;
} MemoryUse;

MemoryUse proc_memory_use(const Subject *subject);

#endif
