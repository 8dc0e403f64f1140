#include "tests/unit/riscv_encodings.h"

#include "emu/riscv/decode.h"
#include "tests/unit/edge_values.h"

#include <string.h>

static uint32_t with_field(uint32_t bits, unsigned shift, uint32_t mask, uint32_t value)
{
    return (bits & ~(mask << shift)) | (value & mask) << shift;
}

static uint32_t random_fields(GRand *rand)
{
    static const uint32_t imms[] = {
        0, 0, 1, 2, 3, 0xfff, 0xff, RV_CSR_CYCLE, RV_CSR_TIME, RV_CSR_INSTRET};
    uint32_t bits = g_rand_int(rand);
    if (random_below(rand, 3) == 0)
        bits = with_field(bits, 7, 31, random_below(rand, 2));
    if (random_below(rand, 3) == 0)
        bits = with_field(bits, 15, 31, random_below(rand, 2));
    if (random_below(rand, 8) == 0)
        return with_field(bits, 20, 31, bits >> 15);
    if (random_below(rand, 2))
        return with_field(bits, 20, 0xfff, imms[random_below(rand, G_N_ELEMENTS(imms))]);
    return bits;
}

uint32_t random_riscv_insn(GRand *rand)
{
#define X(name, mnemonic, encoding, ...) encoding,
    static const char *const encodings[] = {RV_INSNS(X)};
#undef X
    uint32_t bits = random_fields(rand);
    unsigned bit = 32;
    for (const char *at = encodings[random_below(rand, G_N_ELEMENTS(encodings))]; *at; at++) {
        bit -= *at != ' ';
        if (*at == '0' || *at == '1')
            bits = with_field(bits, bit, 1, *at - '0');
    }
    return bits;
}

void random_riscv_code(GRand *rand, uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        uint32_t bits = random_below(rand, 4) ? random_riscv_insn(rand) : g_rand_int(rand);
        size_t length = (bits & 3) == 3 ? 4 : 2;
        memcpy(bytes + at, &bits, MIN(length, size - at));
        at += length;
    }
}
