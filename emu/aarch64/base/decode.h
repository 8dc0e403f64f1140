/* From a word to its row of base/insns.h, and the operands that take more than a field to read. It
 * links without the translator. What a search allocates lasts as long as the process. */
#ifndef EMU_AARCH64_BASE_DECODE_H
#define EMU_AARCH64_BASE_DECODE_H

#include "emu/aarch64/base/insns.h"
#include "emu/aarch64/isa/extensions.h"
#include "emu/aarch64/isa/fields.h"
#include "ir/insn_class.h"

#define X(name) A64_FORM_##name,
typedef enum { A64_FORMS(X) A64_FORM_COUNT } A64Form;
#undef X

typedef struct {
    const char *name; /* NULL for reserved encodings */
    const char *pattern, *operands;
    bool (*when)(uint32_t word); /* NULL, or what else must hold */
    A64Form form;
    InsnClass class;
    A64Extension extension;
} A64Row;

extern const A64Row a64_base_rows[];
extern const size_t a64_base_row_count;

/* NULL if the word is undefined, or one of vector/. Any thread may call it. */
const A64Row *a64_base_row(uint32_t word);

/* The bits in the registers of an instruction with an `sf` field. */
static inline unsigned a64_width(uint32_t word)
{
    return a64_bit(word, 31) ? 64 : 32;
}

static inline uint64_t a64_low_bits(unsigned count)
{
    return UINT64_MAX >> (64 - count);
}

/* A logical instruction's immediate, or 0 if it has none. */
uint64_t a64_mask(uint32_t word);
/* What movz or movn gives. */
uint64_t a64_moved(uint32_t word);
/* What adr or adrp gives. */
uint64_t a64_address_of(uint32_t word, uint64_t pc);
/* Where a direct jump, call or branch leads. */
uint64_t a64_target(uint32_t word, uint64_t pc);

/* `length` bits, from bit `from` of the source to bit `to` of the result. One of those is 0. */
typedef struct {
    unsigned from, to, length;
} A64BitField;

A64BitField a64_bit_field(uint32_t word);

typedef enum { A64_OFFSET, A64_BEFORE, A64_AFTER, A64_INDEX, A64_LITERAL } A64Addressing;

/* Of the form `transfer`, or a prefetch. A64_BEFORE and A64_AFTER add the offset to the base
 * register, before or after the access. */
typedef struct {
    A64Addressing addressing;
    int64_t offset;
    unsigned size; /* log2 of the bytes for each register */
    bool loads, is_pair, is_vector;
    unsigned signed_to; /* the bits of the register, if a load extends the sign; else 0 */
} A64Transfer;

A64Transfer a64_transfer(uint32_t word);

/* For the atomic rows: whether it has two registers' worth, and log2 of the bytes for each. */
static inline bool a64_is_atomic_pair(uint32_t word)
{
    return (word & 0x3fa00000) == 0x08200000;
}

static inline unsigned a64_atomic_size(uint32_t word)
{
    return a64_field(word, 30, 2) | (a64_is_atomic_pair(word) ? 2 : 0);
}

#endif
