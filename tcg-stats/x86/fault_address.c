/* The address that a faulting host instruction asked for. The kernel gives none when it is not
 * canonical, so it is worked out from the instruction and the registers. */
#include "x86/x86.h"

#include <string.h>

enum { REX_B = 1, REX_X = 2, VEX3 = 0xc4, VEX2 = 0xc5, ESCAPE = 0x0f };

/* Returns the instruction's ModRM byte, and gives its REX_B and REX_X. */
static const uint8_t *find_modrm(const uint8_t *at, unsigned *rex)
{
    static const uint8_t prefixes[] = {0x66, 0xf0, 0xf2, 0xf3};
    while (memchr(prefixes, *at, sizeof prefixes))
        at++;
    if (*at == VEX3) {
        *rex = ~at[1] >> 5 & (REX_B | REX_X);
        return at + 4;
    }
    *rex = (*at & 0xf0) == 0x40 ? *at++ : 0;
    if (*at == VEX2)
        return at + 3;
    if (*at != ESCAPE)
        return at + 1;
    return at + (at[1] == 0x38 || at[1] == 0x3a ? 3 : 2);
}

uint64_t x86_fault_address(const X86Frame *frame)
{
    unsigned rex = 0;
    const uint8_t *at = find_modrm(frame->stopped_at, &rex);
    unsigned mode = *at >> 6, base = *at++ & 7;
    uint64_t address = 0;
    if (base == RSP) { /* an index byte follows, in which rsp stands for none */
        unsigned index = (*at >> 3 & 7) | (rex & REX_X ? 8 : 0);
        address = index == RSP ? 0 : frame->regs[index] << (*at >> 6);
        base = *at++ & 7;
    }
    bool has_base = mode != 0 || base != RBP;
    if (has_base)
        address += frame->regs[base | (rex & REX_B ? 8 : 0)];
    int32_t displacement = mode == 1 ? (int8_t)*at : 0;
    if (mode == 2 || !has_base)
        memcpy(&displacement, at, sizeof displacement);
    return address + (uint64_t)(int64_t)displacement;
}
