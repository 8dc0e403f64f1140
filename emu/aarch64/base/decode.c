#include "emu/aarch64/base/decode.h"

#include <glib.h>
#include <stdatomic.h>

/* --- Operands --- */

static unsigned immr(uint32_t word)
{
    return a64_field(word, 16, 6);
}

static unsigned imms(uint32_t word)
{
    return a64_field(word, 10, 6);
}

/* A run of ones in an element of 2 to 64 bits, rotated and repeated. */
uint64_t a64_mask(uint32_t word)
{
    unsigned sizes = a64_field(word, 22, 1) << 6 | (imms(word) ^ 63);
    unsigned size = 1U << (31 - __builtin_clz(sizes | 1));
    unsigned ones = imms(word) % size + 1, right = immr(word) % size;
    if (ones == size || size > a64_width(word))
        return 0;
    uint64_t run = a64_low_bits(ones);
    uint64_t element = (run >> right | run << (-right % size)) & a64_low_bits(size);
    return element * (UINT64_MAX / a64_low_bits(size)) & a64_low_bits(a64_width(word));
}

uint64_t a64_moved(uint32_t word)
{
    uint64_t value = (uint64_t)a64_field(word, 5, 16) << 16 * a64_field(word, 21, 2);
    return a64_bit(word, 30) ? value : value ^ a64_low_bits(a64_width(word));
}

uint64_t a64_address_of(uint32_t word, uint64_t pc)
{
    uint64_t distance = (uint64_t)a64_signed_field(word, 5, 19) * 4 + a64_field(word, 29, 2);
    return a64_bit(word, 31) ? ((pc >> 12) + distance) << 12 : pc + distance;
}

uint64_t a64_target(uint32_t word, uint64_t pc)
{
    bool is_jump = !a64_field(word, 29, 2), tests_bit = a64_bit(word, 25);
    int64_t insns =
        is_jump ? a64_signed_field(word, 0, 26) : a64_signed_field(word, 5, tests_bit ? 14 : 19);
    return pc + (uint64_t)insns * A64_INSN_BYTES;
}

A64BitField a64_bit_field(uint32_t word)
{
    if (imms(word) < immr(word))
        return (A64BitField){.to = a64_width(word) - immr(word), .length = imms(word) + 1};
    return (A64BitField){.from = immr(word), .length = imms(word) - immr(word) + 1};
}

/* For a literal or a pair, whose top two bits say what is loaded. */
static A64Transfer of_words(uint32_t word, unsigned signed_opc)
{
    unsigned opc = a64_field(word, 30, 2);
    if (a64_bit(word, 26))
        return (A64Transfer){.size = 2 + opc, .is_vector = true};
    return (A64Transfer){.size = opc && opc != signed_opc ? 3 : 2,
                         .signed_to = opc == signed_opc ? 64 : 0};
}

static A64Transfer of_one_register(uint32_t word)
{
    unsigned opc = a64_field(word, 22, 2), size = a64_field(word, 30, 2);
    if (a64_bit(word, 26))
        return (A64Transfer){.size = size | (opc & 2) << 1, .loads = opc & 1, .is_vector = true};
    return (A64Transfer){.size = size, .loads = opc, .signed_to = opc < 2 ? 0 : opc == 2 ? 64 : 32};
}

A64Transfer a64_transfer(uint32_t word)
{
    static const A64Addressing indexing[] = {A64_OFFSET, A64_AFTER, A64_OFFSET, A64_BEFORE};
    A64Transfer transfer;
    if (!a64_bit(word, 29)) {
        transfer = of_words(word, 2);
        transfer.loads = true;
        transfer.addressing = A64_LITERAL;
        transfer.offset = a64_signed_field(word, 5, 19) * A64_INSN_BYTES;
    } else if (!a64_bit(word, 28)) {
        transfer = of_words(word, 1);
        transfer.loads = a64_bit(word, 22);
        transfer.is_pair = true;
        transfer.addressing = indexing[a64_field(word, 23, 2)];
        transfer.offset = a64_signed_field(word, 15, 7) * (1 << transfer.size);
    } else {
        transfer = of_one_register(word);
        if (a64_bit(word, 24)) {
            transfer.offset = a64_field(word, 10, 12) << transfer.size;
        } else if (a64_bit(word, 21)) {
            transfer.addressing = A64_INDEX;
        } else {
            transfer.addressing = indexing[a64_field(word, 10, 2)];
            transfer.offset = a64_signed_field(word, 12, 9);
        }
    }
    return transfer;
}

/* --- What rows ask for beyond their patterns --- */

static bool has_no_mask(uint32_t word)
{
    return !a64_mask(word);
}

static bool is_in_one_half_word(uint64_t value)
{
    return value >> (__builtin_ctzll(value) & -16) <= UINT16_MAX;
}

static bool is_no_wide_move(uint32_t word)
{
    uint64_t mask = a64_mask(word), inverse = mask ^ a64_low_bits(a64_width(word));
    return a64_register(word, A64_RD) == A64_ZR ||
           !(is_in_one_half_word(mask) || is_in_one_half_word(inverse));
}

/* Of the ways to move one constant, only one is written `mov`. */
static bool is_plain_move(uint32_t word)
{
    unsigned half_word = a64_field(word, 5, 16);
    if (!half_word)
        return !a64_field(word, 21, 2);
    return half_word != UINT16_MAX || a64_field(word, 30, 2);
}

static bool reaches_top(uint32_t word)
{
    return imms(word) == a64_width(word) - 1;
}

static bool moves_left(uint32_t word)
{
    return imms(word) < immr(word);
}

static bool is_left_shift(uint32_t word)
{
    return imms(word) + 1 == immr(word);
}

static bool has_one_source(uint32_t word)
{
    return a64_register(word, A64_RN) == a64_register(word, A64_RM);
}

/* Its condition must have an opposite, which "always" has not. */
static bool changes_if(uint32_t word)
{
    return has_one_source(word) && a64_field(word, 13, 3) != 7;
}

/* --- Finding a row --- */

#define WHEN(test) .when = (test)
#define NEEDS(name) .extension = A64_EXT_##name
#define RESERVED(bits, ...) {.pattern = (bits), __VA_ARGS__},
#define ROW(name, pattern, operands, form_name, class_name, ...)                              \
    {name,       pattern, operands, .form = A64_FORM_##form_name, .class = INSN_##class_name, \
     __VA_ARGS__},
const A64Row a64_base_rows[] = {A64_BASE_ROWS};
const size_t a64_base_row_count = G_N_ELEMENTS(a64_base_rows);

/* A list of them ends with one that has no row. */
typedef struct {
    uint32_t mask, bits;
    const A64Row *row;
} Candidate;

/* The bits from here up are a word's key. */
enum { KEY_SHIFT = 21 };

static Candidate read_pattern(const A64Row *row)
{
    Candidate candidate = {.row = row};
    unsigned count = 0;
    for (const char *at = row->pattern; *at; at++) {
        if (*at == ' ')
            continue;
        candidate.mask = candidate.mask << 1 | (*at != '.');
        candidate.bits = candidate.bits << 1 | (*at == '1');
        count++;
    }
    g_assert(count == 32);
    return candidate;
}

/* Two threads may make the same list at once. No lock is taken, since a fork could copy it held. */
static const Candidate *publish(const Candidate *_Atomic *place, Candidate *list)
{
    const Candidate *earlier = NULL;
    if (atomic_compare_exchange_strong(place, &earlier, list))
        return list;
    g_free(list);
    return earlier;
}

static const Candidate *all_candidates(void)
{
    static const Candidate *_Atomic known;
    if (known)
        return known;
    Candidate *all = g_new0(Candidate, a64_base_row_count + 1);
    for (size_t i = 0; i < a64_base_row_count; i++)
        all[i] = read_pattern(&a64_base_rows[i]);
    return publish(&known, all);
}

static const Candidate *candidates_for(uint32_t word)
{
    static const Candidate *_Atomic by_key[1 << (32 - KEY_SHIFT)];
    const Candidate *known = by_key[word >> KEY_SHIFT];
    if (known)
        return known;
    GArray *list = g_array_new(true, false, sizeof(Candidate));
    for (const Candidate *each = all_candidates(); each->row; each++)
        if (!(((word ^ each->bits) & each->mask) >> KEY_SHIFT))
            g_array_append_vals(list, each, 1);
    return publish(&by_key[word >> KEY_SHIFT], (void *)g_array_free(list, false));
}

const A64Row *a64_base_row(uint32_t word)
{
    for (const Candidate *each = candidates_for(word); each->row; each++)
        if ((word & each->mask) == each->bits && (!each->row->when || each->row->when(word)))
            return each->row->name ? each->row : NULL;
    return NULL;
}
