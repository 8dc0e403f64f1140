#include "emu/aarch64/vector/crypto.h"

#include <pthread.h>

typedef union {
    A64vWhole whole;
    uint32_t words[4];
    uint8_t bytes[16];
} Parts;

A64vWhole a64v_carryless_product(uint64_t a, uint64_t b)
{
    A64vWhole product = 0;
    for (; b; b &= b - 1)
        product ^= (A64vWhole)a << __builtin_ctzll(b);
    return product;
}

/* --- AES --- */

static uint8_t field_product(uint8_t a, uint8_t b)
{
    enum { MODULUS = 0x11b };
    uint8_t product = 0;
    for (; b; b >>= 1) {
        product ^= b & 1 ? a : 0;
        a = a << 1 ^ (a >> 7 ? MODULUS : 0);
    }
    return product;
}

static uint8_t boxes[2][256]; /* the S-box and its inverse */

static void enter_in_boxes(uint8_t byte, uint8_t reciprocal)
{
    unsigned spread = (unsigned)a64v_carryless_product(reciprocal, 0x1f);
    uint8_t image = spread ^ spread >> 8 ^ 0x63;
    boxes[0][byte] = image;
    boxes[1][image] = byte;
}

/* The powers of 3 are all the bytes but 0. */
static void make_boxes(void)
{
    enum { THIRD = 0xf6 };
    uint8_t byte = 1, reciprocal = 1;
    do {
        enter_in_boxes(byte, reciprocal);
        byte = field_product(byte, 3);
        reciprocal = field_product(reciprocal, THIRD);
    } while (byte != 1);
    enter_in_boxes(0, 0);
}

A64vWhole a64v_aes_substitute(A64vWhole state, bool inverse)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_boxes);
    Parts from = {state}, to;
    for (unsigned i = 0; i < 16; i++)
        to.bytes[i] = boxes[inverse][from.bytes[i * (inverse ? 13 : 5) % 16]];
    return to.whole;
}

A64vWhole a64v_aes_mix(A64vWhole state, bool inverse)
{
    static const uint8_t factors[2][4] = {{2, 3, 1, 1}, {14, 11, 13, 9}};
    Parts from = {state}, to = {0};
    for (unsigned i = 0; i < 16; i++)
        for (unsigned j = 0; j < 4; j++)
            to.bytes[i] ^= field_product(from.bytes[(i & ~3U) + (i + j) % 4], factors[inverse][j]);
    return to.whole;
}

/* --- SHA --- */

static uint32_t rotate(uint32_t word, unsigned right)
{
    return word >> right | word << (32 - right);
}

static uint32_t word_of(A64vWhole whole, unsigned index)
{
    return (uint32_t)(whole >> 32 * index);
}

uint32_t a64v_sha_choose(uint32_t x, uint32_t y, uint32_t z)
{
    return (x & y) | (~x & z);
}

uint32_t a64v_sha_parity(uint32_t x, uint32_t y, uint32_t z)
{
    return x ^ y ^ z;
}

uint32_t a64v_sha_majority(uint32_t x, uint32_t y, uint32_t z)
{
    return (x & y) | (x & z) | (y & z);
}

A64vWhole a64v_sha1_rounds(A64vWhole abcd, uint32_t e, A64vWhole input, A64vShaFunction *function)
{
    Parts state = {abcd};
    for (unsigned i = 0; i < 4; i++) {
        const uint32_t *x = state.words;
        uint32_t next = e + rotate(x[0], 27) + function(x[1], x[2], x[3]) + word_of(input, i);
        e = x[3];
        state = (Parts){.words = {next, x[0], rotate(x[1], 2), x[2]}};
    }
    return state.whole;
}

A64vWhole a64v_sha1_schedule(A64vWhole d, A64vWhole n)
{
    Parts result = {d ^ n >> 32};
    for (unsigned i = 0; i < 4; i++)
        result.words[i] = rotate(result.words[i], 31);
    result.words[3] ^= rotate(result.words[0], 31);
    return result.whole;
}

A64vWhole a64v_sha256_rounds(A64vWhole abcd, A64vWhole efgh, A64vWhole input, bool second_half)
{
    for (unsigned i = 0; i < 4; i++) {
        uint32_t a = word_of(abcd, 0), e = word_of(efgh, 0);
        uint32_t first = word_of(efgh, 3) + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
                         a64v_sha_choose(e, word_of(efgh, 1), word_of(efgh, 2)) + word_of(input, i);
        uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
                          a64v_sha_majority(a, word_of(abcd, 1), word_of(abcd, 2));
        efgh = efgh << 32 | (word_of(abcd, 3) + first);
        abcd = abcd << 32 | (first + second);
    }
    return second_half ? efgh : abcd;
}

A64vWhole a64v_sha256_schedule0(A64vWhole d, A64vWhole n)
{
    Parts result = {d};
    for (unsigned i = 0; i < 4; i++) {
        uint32_t word = word_of(d >> 32 | n << 96, i);
        result.words[i] += rotate(word, 7) ^ rotate(word, 18) ^ word >> 3;
    }
    return result.whole;
}

A64vWhole a64v_sha256_schedule1(A64vWhole d, A64vWhole n, A64vWhole m)
{
    Parts result = {d};
    for (unsigned i = 0; i < 4; i++) {
        uint32_t word = i < 2 ? word_of(m, i + 2) : result.words[i - 2];
        result.words[i] += rotate(word, 17) ^ rotate(word, 19) ^ word >> 10;
        result.words[i] += word_of(n >> 32 | m << 96, i);
    }
    return result.whole;
}
