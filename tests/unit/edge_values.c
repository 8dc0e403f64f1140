#include "tests/unit/edge_values.h"

unsigned random_below(GRand *rand, unsigned count)
{
    return g_rand_int(rand) % count;
}

uint64_t random_bits(GRand *rand)
{
    uint64_t high = g_rand_int(rand);
    return high << 32 | g_rand_int(rand);
}

static int within(GRand *rand, int distance)
{
    return g_rand_int_range(rand, -distance, distance + 1);
}

uint64_t edge_integer(GRand *rand)
{
    static const unsigned widths[] = {7, 8, 15, 16, 24, 31, 31, 32, 32, 53, 63, 63};
    uint64_t bits = random_bits(rand);
    uint64_t value;
    switch (random_below(rand, 6)) {
    case 0:
        return within(rand, 1);
    case 1:
        return within(rand, 66);
    case 2:
        value = (UINT64_C(1) << widths[bits % G_N_ELEMENTS(widths)]) + within(rand, 1);
        break;
    case 3:
        value = (UINT64_C(1) << bits % 64) - random_below(rand, 2);
        break;
    case 4:
        value = bits >> random_below(rand, 64);
        break;
    default:
        return bits;
    }
    return random_below(rand, 3) ? value : -value;
}

/* Products and quotients of these land at both ends of the range, and conversions at the ends of
 * the integers and of f32. */
static unsigned edge_exponent(GRand *rand, int bias)
{
    const int centres[] = {-bias, -bias, -bias / 2, -149, -126, -53, -24,      0,        0,       0,
                           0,     23,    31,        52,   63,   127, bias / 2, bias + 1, bias + 1};
    if (random_below(rand, 8) == 0)
        return random_below(rand, 2 * bias + 2);
    int exponent = bias + centres[random_below(rand, G_N_ELEMENTS(centres))];
    exponent += within(rand, 2);
    return CLAMP(exponent, 0, 2 * bias + 1);
}

static uint64_t edge_fraction(GRand *rand, unsigned width)
{
    uint64_t bit = UINT64_C(1) << random_below(rand, width);
    switch (random_below(rand, 6)) {
    case 0:
        return 0;
    case 1:
        return within(rand, 2);
    case 2:
        return random_below(rand, 2) ? bit : -bit;
    case 3:
        return random_bits(rand) & -bit;
    default:
        return random_bits(rand);
    }
}

uint64_t edge_float(GRand *rand, IrType type)
{
    bool single = type == IR_F32;
    unsigned width = single ? 23 : 52;
    uint64_t bits = edge_fraction(rand, width) & ((UINT64_C(1) << width) - 1);
    bits |= (uint64_t)edge_exponent(rand, single ? 127 : 1023) << width;
    bits |= (uint64_t)random_below(rand, 2) << (single ? 31 : 63);
    return single ? bits | IR_UPPER_HALF : bits;
}
