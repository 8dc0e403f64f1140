/* The processors that -cpu can name, and how they are described to the guest. These are a Guest's
 * functions of the same names. */
#ifndef EMU_RISCV_MODELS_H
#define EMU_RISCV_MODELS_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

bool riscv_parse_cpu(const char *text, uint64_t *features, GError **error);
void riscv_print_cpus(FILE *out);
void riscv_print_cpuinfo(FILE *out, uint64_t features, unsigned processor);

#endif
