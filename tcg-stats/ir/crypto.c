#include "ir/crypto.h"

#include <pthread.h>
#include <string.h>

typedef struct {
    uint32_t at[4];
} Words;

static IrVector carryless_product(uint64_t a, uint64_t b)
{
    unsigned __int128 product = 0;
    for (; b; b &= b - 1)
        product ^= (unsigned __int128)a << __builtin_ctzll(b);
    return (IrVector){.words = {(uint64_t)product, (uint64_t)(product >> 64)}};
}

/* --- AES --- */

static uint8_t boxes[2][256]; /* the S-box and its inverse */

static uint8_t twice(uint8_t x)
{
    return (uint8_t)(x << 1 ^ (x & 0x80 ? 0x1b : 0));
}

/* Three generates the field, so the inverse of its nth power is its (255 - n)th. */
static void fill_boxes(void)
{
    uint8_t powers[256] = {1};
    for (int n = 1; n < 256; n++)
        powers[n] = powers[n - 1] ^ twice(powers[n - 1]);
    for (int n = 0; n < 256; n++) {
        unsigned x = n ? powers[n] : 0, inverse = n ? powers[255 - n] : 0;
        unsigned spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        uint8_t image = (uint8_t)(spread ^ spread >> 8 ^ 0x63);
        boxes[0][x] = image;
        boxes[1][image] = (uint8_t)x;
    }
}

/* The inverse is the same mixing, after a product with 4x^2 + 5. */
static void mix_column(uint8_t column[4], bool is_inverse)
{
    for (int i = 0; is_inverse && i < 2; i++) {
        uint8_t term = twice(twice(column[i] ^ column[i + 2]));
        column[i] ^= term;
        column[i + 2] ^= term;
    }
    uint8_t first = column[0], all = column[0] ^ column[1] ^ column[2] ^ column[3];
    for (int i = 0; i < 4; i++)
        column[i] ^= all ^ twice(column[i] ^ (i < 3 ? column[i + 1] : first));
}

static IrVector aes_round(const IrVector *state, const IrVector *key, IrAesRound kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_boxes);
    bool is_inverse = kind & IR_AES_INVERSE;
    IrVector result = {0};
    for (int i = 0; i < IR_ROW_BYTES; i++)
        result.bytes[i] = boxes[is_inverse][state->bytes[i * (is_inverse ? 13 : 5) % IR_ROW_BYTES]];
    for (int i = 0; !(kind & IR_AES_LAST) && i < IR_ROW_BYTES; i += 4)
        mix_column(&result.bytes[i], is_inverse);
    for (int i = 0; i < 2; i++)
        result.words[i] ^= key->words[i];
    return result;
}

/* --- SHA --- */

static uint32_t rotate_right(uint32_t x, int count)
{
    return x >> count | x << (32 - count);
}

static uint32_t choose(uint32_t x, uint32_t y, uint32_t z)
{
    return (x & y) | (~x & z);
}

static uint32_t majority(uint32_t x, uint32_t y, uint32_t z)
{
    return choose(x ^ y, z, x);
}

uint32_t ir_sha1_constant(IrSha1Stage stage)
{
    static const uint32_t constants[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    return constants[stage];
}

static Words sha1_rounds(Words state, Words words, IrSha1Stage stage)
{
    uint32_t e = 0;
    for (int i = 4; i--;) {
        uint32_t a = state.at[3], b = state.at[2], c = state.at[1], d = state.at[0];
        uint32_t mixed = stage == IR_SHA1_CHOOSE     ? choose(b, c, d)
                         : stage == IR_SHA1_MAJORITY ? majority(b, c, d)
                                                     : b ^ c ^ d;
        uint32_t sum = rotate_right(a, 27) + mixed + e + words.at[i] + ir_sha1_constant(stage);
        state = (Words){{c, rotate_right(b, 2), a, sum}};
        e = d;
    }
    return state;
}

static Words sha256_rounds(Words older, Words newer, Words words)
{
    for (int i = 0; i < 2; i++) {
        uint32_t a = newer.at[3], b = newer.at[2], e = newer.at[1], f = newer.at[0];
        uint32_t c = older.at[3], d = older.at[2], g = older.at[1], h = older.at[0];
        uint32_t t1 = h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) +
                      choose(e, f, g) + words.at[i];
        uint32_t t2 =
            (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + majority(a, b, c);
        older = (Words){{g, f, c, b}};
        newer = (Words){{e, d + t1, a, t1 + t2}};
    }
    return newer;
}

static Words sha256_schedule(Words sums, Words others, bool is_first)
{
    for (int i = 0; i < 4; i++) {
        uint32_t x = is_first ? (i < 3 ? sums.at[i + 1] : others.at[0])
                              : (i < 2 ? others.at[i + 2] : sums.at[i - 2]);
        sums.at[i] += is_first ? rotate_right(x, 7) ^ rotate_right(x, 18) ^ x >> 3
                               : rotate_right(x, 17) ^ rotate_right(x, 19) ^ x >> 10;
    }
    return sums;
}

IrVector ir_eval_crypto(const IrOp *op, const IrVector args[3])
{
    if (op->code == IR_VCLMUL)
        return carryless_product(args[0].words[op->imm & 1], args[1].words[op->imm >> 1]);
    if (op->code == IR_VAES)
        return aes_round(&args[0], &args[1], (IrAesRound)op->imm);
    Words in[3];
    for (int i = 0; i < 3; i++)
        memcpy(&in[i], &args[i], sizeof in[i]);
    Words out = op->code == IR_VSHA1   ? sha1_rounds(in[0], in[1], (IrSha1Stage)op->imm)
                : op->code == IR_VSHA2 ? sha256_rounds(in[0], in[1], in[2])
                                       : sha256_schedule(in[0], in[1], op->code == IR_VSHA2_S0);
    IrVector result = {0};
    memcpy(&result, &out, sizeof out);
    return result;
}
