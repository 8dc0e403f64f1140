/* The processors that -cpu can name, and how they are described to the guest. */
#ifndef EMU_RISCV_MODELS_H
#define EMU_RISCV_MODELS_H

#include "emu/common/guest.h"

/* The features are the bits of riscv_hwprobe's IMA_EXT_0 key. */
bool riscv_parse_features(const char *text, uint64_t *features, GError **error);
void riscv_print_cpus(FILE *out);
void riscv_print_cpuinfo(FILE *out, const CpuModel *model, unsigned processor);

#endif
