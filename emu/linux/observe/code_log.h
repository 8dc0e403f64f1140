/* Guest code as text: the -d items on translation and execution, and places in messages. */
#ifndef EMU_LINUX_OBSERVE_CODE_LOG_H
#define EMU_LINUX_OBSERVE_CODE_LOG_H

#include "emu/linux/task/process.h"

/* Whether any item needs code_log_region, or code_log_entry. */
bool code_log_wants_regions(void);
bool code_log_wants_entries(void);

/* For JitHooks.translated and JitHooks.entering. */
void code_log_region(const ProcessImage *image, const RecRegion *region);
void code_log_entry(const Thread *thread, const IrCpu *cpu, uint32_t mode, const void *host_code);

/* The address, its function and module, and the instruction there, with any extension that it
 * lacks. The caller frees the text. */
char *code_log_describe(const Guest *guest, uint64_t pc);

#endif
