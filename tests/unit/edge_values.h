/* Seeded operands that are often at or near the edges of their type. */
#ifndef TESTS_UNIT_EDGE_VALUES_H
#define TESTS_UNIT_EDGE_VALUES_H

#include "ir/ir.h"

#include <glib.h>

/* From 0 to count - 1. */
unsigned random_below(GRand *rand, unsigned count);
uint64_t random_bits(GRand *rand);

uint64_t edge_integer(GRand *rand);
/* An f32 is boxed. */
uint64_t edge_float(GRand *rand, IrType type);

#endif
