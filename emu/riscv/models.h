/* The processors that -cpu can name, and how they are described to the guest. */
#ifndef EMU_RISCV_MODELS_H
#define EMU_RISCV_MODELS_H

#include "emu/common/guest.h"

/* Sets rv_config, the model's hwcap, and its features: the RvExtensions that the guest is told of.
 */
bool riscv_parse_cpu(const char *text, CpuModel *model, GError **error);
void riscv_print_cpus(FILE *out);
void riscv_print_cpuinfo(FILE *out, const CpuModel *model, unsigned processor);
MissingExtension riscv_missing_extension(const uint8_t *bytes, size_t size);

#endif
