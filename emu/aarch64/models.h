/* The processors that -cpu can name, and how they are described to the guest. */
#ifndef EMU_AARCH64_MODELS_H
#define EMU_AARCH64_MODELS_H

#include "emu/common/guest.h"

/* Sets a64_config, the model's hwcap, and its features, which are A64Extensions. */
bool aarch64_parse_cpu(const char *text, CpuModel *model, GError **error);
void aarch64_print_cpus(FILE *out);
void aarch64_print_cpuinfo(FILE *out, const CpuModel *model, unsigned processor);
MissingExtension aarch64_missing_extension(const uint8_t *bytes, size_t size);

#endif
