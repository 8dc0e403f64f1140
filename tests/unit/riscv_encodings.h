/* Seeded RISC-V instruction words. */
#ifndef TESTS_UNIT_RISCV_ENCODINGS_H
#define TESTS_UNIT_RISCV_ENCODINGS_H

#include <glib.h>
#include <stdint.h>

/* A row of the full-size table, each as likely as the next, with fields that are often 0, 1, all
 * ones or alike. A few are reserved. */
uint32_t random_riscv_insn(GRand *rand);

/* Fills `bytes` with instructions of both sizes. The last may be cut. */
void random_riscv_code(GRand *rand, uint8_t *bytes, size_t size);

#endif
