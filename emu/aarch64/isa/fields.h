/* The fields of an instruction's word. */
#ifndef EMU_AARCH64_ISA_FIELDS_H
#define EMU_AARCH64_ISA_FIELDS_H

#include <stdbool.h>
#include <stdint.h>

/* The lowest bits of the fields that number registers. */
enum { A64_RD = 0, A64_RT = 0, A64_RN = 5, A64_RA = 10, A64_RT2 = 10, A64_RM = 16, A64_RS = 16 };

enum { A64_INSN_BYTES = 4, A64_ZR = 31 };

static inline unsigned a64_field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & ((1U << width) - 1);
}

static inline int64_t a64_signed_field(uint32_t word, unsigned low, unsigned width)
{
    return (int32_t)(word << (32 - low - width)) >> (32 - width);
}

static inline bool a64_bit(uint32_t word, unsigned number)
{
    return word >> number & 1;
}

static inline unsigned a64_register(uint32_t word, unsigned low)
{
    return a64_field(word, low, 5);
}

#endif
