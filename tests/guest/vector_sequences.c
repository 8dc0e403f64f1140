/* Makes seeded random sequences of vector instructions, runs them, and prints for each a line with
 * its number, its first instruction's name, the instructions that trapped and a hash of all state.
 *
 *     vector_sequences SEED FIRST COUNT [STEPS]
 *
 * A sequence's number decides its first instruction, form, SEW and LMUL, so that CYCLE numbers in a
 * row reach them all. With STEPS, a set of bits, only those steps are kept, and the code and the
 * state are printed too. */
#define _GNU_SOURCE
#include "../../emu/riscv/vector/insns.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { PAGE = 4096, MOST_VLENB = 128, MOST_STEPS = 8, MOST_WORDS = 96, REACH = 3072 };

/* --- Chance --- */

static uint64_t seed;

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
    return value ^ value >> 29;
}

static uint64_t any(void)
{
    return mix(mix(++seed));
}

static unsigned below(unsigned limit)
{
    return (any() >> 32) * limit >> 32;
}

static bool one_in(unsigned count)
{
    return below(count) == 0;
}

/* Widths are log2 of bytes. */
static uint64_t any_float(int width, bool tame)
{
    static const int fractions[] = {3, 10, 23, 52};
    int fraction_bits = fractions[width], sign_bit = (8 << width) - 1;
    uint64_t top = (1ULL << (sign_bit - fraction_bits)) - 1, ones = (1ULL << fraction_bits) - 1;
    const uint64_t exponents[] = {0, 0, 1, top, top, top - 1, top - 2, any(), top / 2 + below(66)};
    const uint64_t parts[] = {any(), any() << (fraction_bits - 3), 0, 1, ones, ones >> below(9)};
    uint64_t exponent = tame ? top / 2 - 3 + below(9) : exponents[below(COUNT(exponents))];
    return (uint64_t)below(2) << sign_bit | (exponent & top) << fraction_bits |
           (parts[below(tame ? 2 : COUNT(parts))] & ones);
}

typedef enum { NOISE, EDGES, SMALL, TAME_FLOATS, WILD_FLOATS, STYLE_COUNT } Style;

static uint64_t any_value(Style style, int width)
{
    if (style == NOISE)
        return any();
    if (style == SMALL)
        return below(4 << below(6));
    if (style == EDGES)
        return ((uint64_t)below(2) << ((8 << width) - 1 - one_in(4) * below(8 << width))) +
               below(4) - 2;
    return any_float(width, style == TAME_FLOATS);
}

/* Registers and memory start as pieces of these. */
static uint8_t samples[STYLE_COUNT][4][PAGE], indexes[4][8 * MOST_VLENB];

static void make_samples(void)
{
    for (int width = 0; width < 4; width++) {
        for (Style style = 0; style < STYLE_COUNT; style++)
            for (int at = 0; at < PAGE; at += 1 << width)
                memcpy(&samples[style][width][at], &(uint64_t){any_value(style, width)},
                       1 << width);
        for (size_t at = 0; at < sizeof *indexes; at += 1 << width)
            memcpy(&indexes[width][at], &(uint64_t){below(REACH)}, 1 << width);
    }
}

static void fill(uint8_t *bytes, unsigned size, int width, bool floats)
{
    Style style = one_in(4) ? below(STYLE_COUNT)
                  : floats  ? TAME_FLOATS + (unsigned)one_in(3)
                            : below(3);
    width = one_in(4) ? (width + 1) % 4 : width;
    memcpy(bytes, &samples[style][width][below(PAGE - size) & ~7U], size);
}

/* --- Instructions --- */

/* clang-format off */
enum { IV = 1, FV = 2, MV = 4, II = 8, IX = 16, FF = 32, MX = 64, E8 = 1, ANY_WIDTH = 0xe1 };
enum { LOAD = 0x07, STORE = 0x27, COMPUTE = 0x57, SYSTEM = 0x73, CSRRWI = 5, VSTART = 8 };

#define COMPUTES(name, mnemonic, encoding, forms, shape, ...) {#name, encoding, shape, forms, COMPUTE},
#define LOADS(name, mnemonic, encoding, forms, shape) {#name, encoding, shape, forms, LOAD},
#define STORES(name, mnemonic, encoding, forms, shape) {#name, encoding, shape, forms, STORE},
static const struct Row {
    const char *name, *encoding, *shape;
    unsigned forms, opcode;
} rows[] = {RVV_COMPUTATIONS(COMPUTES) RVV_LOADS(LOADS) RVV_STORES(STORES)};
/* clang-format on */

typedef struct {
    const struct Row *row;
    unsigned funct3;
    uint32_t mask, match;
} Form;

static Form forms[8 * COUNT(rows)];
static unsigned form_count, first_access;

static void list_forms(void)
{
    for (const struct Row *row = rows; row < rows + COUNT(rows); row++) {
        Form form = {.row = row};
        for (const char *bit = row->encoding; *bit; bit++) {
            form.mask = *bit == ' ' ? form.mask : form.mask << 1 | (*bit != '.') << 15;
            form.match = *bit == ' ' ? form.match : form.match << 1 | (*bit == '1') << 15;
        }
        for (; form.funct3 < 8; form.funct3++)
            if (row->forms >> form.funct3 & 1)
                forms[form_count++] = form;
        first_access = row->opcode == COMPUTE ? form_count : first_access;
    }
}

static bool is_float(const Form *form)
{
    return form->row->opcode == COMPUTE && 1 << form->funct3 & (FV | FF);
}

typedef struct {
    int sew, lmul; /* log2 of bytes, and log2 */
} Type;

enum { TYPE_COUNT = 22 };

static Type nth_type(unsigned number)
{
    Type type = {0, -3};
    for (; number; number--)
        type = type.lmul < 3 ? (Type){type.sew, type.lmul + 1} : (Type){type.sew + 1, type.sew - 2};
    return type;
}

static unsigned vlenb;

static unsigned vlmax(Type type)
{
    return vlenb * 8 >> (3 + type.sew - type.lmul);
}

static unsigned any_vtype(Type type)
{
    return below(4) << 6 | type.sew << 3 | (type.lmul & 7);
}

static unsigned any_length(Type type)
{
    const unsigned lengths[] = {vlmax(type) + below(3), vlmax(type) - 1, below(5)};
    return one_in(3) ? below(vlmax(type) + 1) : lengths[one_in(3) ? 1 + below(2) : 0];
}

/* --- Making a sequence --- */

/* a0 to a5 and fa0 to fa5 hold data. t0 is scratch, t1 an address, t2 a stride, t3 the middle of
 * memory, t4 the tables of indexes and t5 a count of turns. */
enum { T0 = 5, T1, T2, A0 = 10, DATA_REGISTERS = 6, T3 = 28, T4, T5 };

typedef struct {
    uint32_t code[MOST_WORDS];
    unsigned length;
    const Form *first_form;
    Type first_type;
    bool faults; /* the upper page of memory starts with no access */
} Sequence;

static Sequence *made;
static Type type;
static unsigned last_written;

static void put(uint32_t word)
{
    made->code[made->length++] = word;
}

static void put_i(unsigned opcode, unsigned funct3, unsigned rd, unsigned rs1, unsigned imm)
{
    put(imm << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode);
}

static void put_addi(unsigned rd, unsigned rs1, int imm)
{
    put_i(0x13, 0, rd, rs1, imm);
}

static uint32_t bnez(unsigned rs1, int words)
{
    uint32_t to = words * 4;
    return (to >> 12) << 31 | (to >> 5 & 63) << 25 | rs1 << 15 | 1 << 12 | (to >> 1 & 15) << 8 |
           (to >> 11 & 1) << 7 | 0x63;
}

static unsigned any_data(void)
{
    return one_in(12) ? 0 : A0 + below(DATA_REGISTERS);
}

static void put_setting(Type next)
{
    unsigned vtype = any_vtype(next), length = any_length(next), way = below(8);
    unsigned rd = any_data();
    bool keeps_vl = vlmax(next) == vlmax(type) && below(4);
    type = next;
    if (keeps_vl || way == 0) {
        put_i(COMPUTE, 7, keeps_vl ? 0 : T0, 0, vtype);
    } else if (way == 1) {
        put_i(COMPUTE, 7, rd, length % 32, 0xc00 | vtype);
    } else if (way == 2) {
        put_addi(T0, 0, (int)vtype);
        put_i(COMPUTE, 7, rd, A0 + below(DATA_REGISTERS), 0x800 | T0);
    } else {
        put_addi(T0, 0, (int)length);
        put_i(COMPUTE, 7, rd, T0, vtype);
    }
}

/* As compilers do, it often keeps VLMAX. */
static Type next_type(void)
{
    int step = below(2) ? 1 : -1;
    Type next = {type.sew + step, type.lmul + step};
    bool exists = next.sew >= 0 && next.sew <= 3 && next.lmul <= 3;
    return exists && below(3) ? next : nth_type(below(TYPE_COUNT));
}

static unsigned group_size(const Form *form, char letter, unsigned count)
{
    const char *scales = "842vw", *scale = strchr(scales, letter);
    int width = letter == 'h' ? 1 : (int)form->funct3 % 4;
    int emul = type.lmul + (scale ? (int)(scale - scales) - 3 : width - type.sew);
    if (!scale && letter != 'h' && letter != 'e')
        return letter == 'r' ? count : 1;
    return emul <= 0 ? 1 : emul >= 3 ? 8 : 1U << emul;
}

/* Most are legal: aligned, and unless their elements are alike, apart from the others. */
static void choose_registers(const Form *form, unsigned count, bool masked, unsigned chosen[3])
{
    const char *shape = form->row->shape;
    uint64_t taken[3] = {0};
    for (int i = 2; i >= 0; i--) {
        unsigned size = group_size(form, shape[i], count);
        uint64_t avoided = masked;
        for (int j = 2; j > i; j--)
            avoided |= shape[i] != shape[j] || count > 1 || below(2) ? taken[j] : 0;
        unsigned span = i == 0 && shape[0] != 'r' && size * count <= 8 ? size * count : size;
        for (int tries = 0; tries < 20; tries++) {
            chosen[i] = (tries ? below(32) : one_in(2) ? last_written : below(4) * size % 32);
            chosen[i] &= one_in(100) ? 31 : -size;
            taken[i] = ((1ULL << span) - 1) << chosen[i];
            if (!(taken[i] & (avoided | ~0ULL << 32)) || one_in(10))
                break;
        }
        if (shape[i] == 'x' || shape[i] == 'f')
            chosen[i] = A0 + below(DATA_REGISTERS);
    }
    last_written = chosen[0];
}

/* QEMU 10 aborts if one of these crosses a page with segments, misaligned, or with vstart set. */
static bool is_fault_only_first(uint32_t word)
{
    return (word & 0x0df0007f) == (16 << 20 | LOAD);
}

/* Gives an access operands that stay within memory, whichever way control has come. */
static uint32_t with_address(uint32_t word)
{
    unsigned mode = word >> 26 & 3, width = word >> 12 & 3;
    if (mode)
        put_i(COMPUTE, 7, 0, 0, any_vtype(type));
    if (mode == 2) {
        int most = REACH / vlmax(type) < 40 ? REACH / (int)vlmax(type) : 40;
        int stride = one_in(4) && most >= 8 ? 1 << width : (int)below(2 * most + 1) - most;
        put_addi(T2, 0, stride);
        word = (word & ~(31U << 20)) | (one_in(8) ? 0 : T2) << 20;
    } else if (mode) {
        unsigned size = group_size(&(Form){.funct3 = width}, 'e', 1);
        put_addi(T1, T4, ((int)width - 2) * (int)sizeof *indexes);
        put_i(LOAD, 0, word >> 20 & 31, T1, (size - 1) << 9 | 0x28);
    }
    int offset = (int)below(16 << below(6)) * (below(4) ? -1 : 1) - (mode & 1 ? REACH / 2 : 0);
    offset &= one_in(4) ? -1 : -8;
    if (is_fault_only_first(word))
        offset = word >> 29 ? abs(offset) : offset & -8;
    put_addi(T1, T3, offset);
    return (word & ~(31U << 15)) | T1 << 15;
}

static void put_vector(uint32_t word)
{
    if ((word & 0x7f) != COMPUTE)
        word = with_address(word);
    if (is_fault_only_first(word) || !one_in(30)) {
        put(word);
        if (is_fault_only_first(word)) /* until its block ends, QEMU 10 may go by the old vl */
            put_i(SYSTEM, CSRRWI, 0, 0, VSTART);
        return;
    }
    /* It also aborts if vstart is beyond the end of whole registers. */
    bool is_whole = (word & 0x7f) != COMPUTE && (word >> 20 & 0xdf) == 8;
    put_i(SYSTEM, CSRRWI, 0, below(is_whole ? 2 : 4 << below(4)), VSTART);
    put(word);
    put_i(SYSTEM, CSRRWI, any_data(), 0, VSTART);
}

static void put_form(const Form *form)
{
    const struct Row *row = form->row;
    bool is_whole = row->shape[0] == 'r', is_access = row->opcode != COMPUTE;
    bool masked = form->mask >> 25 & 1 ? !(form->match >> 25 & 1) : one_in(3);
    unsigned count = is_whole ? 1U << below(4) : is_access && one_in(3) ? 2 + below(7) : 1;
    while (!is_whole && count > 1 && count * group_size(form, row->shape[0], 1) > 8 && below(16))
        count--;
    unsigned r[3];
    choose_registers(form, count, masked, r);
    if (1 << form->funct3 & (IX | MX | FF | II))
        r[2] = 1 << form->funct3 == II ? (is_whole ? count - 1 : below(32)) : any_data();
    uint32_t word = (count - 1) << 29 | below(2) << 26 | !masked << 25 | r[1] << 20 | r[2] << 15;
    put_vector((word & ~form->mask) | form->match | form->funct3 << 12 | r[0] << 7 | row->opcode);
}

/* Any word of the vector opcodes but a vset, whether or not the table has it. */
static void put_any_word(void)
{
    static const unsigned widths[] = {0, 5, 6, 7};
    uint32_t word = (uint32_t)any() & ~0x7fffU, rd = below(32);
    word &= below(2) ? ~0U : ~((below(2) ? 7U << 15 : 0) | (below(2) ? 31U : 7U) << 20);
    if (one_in(4)) {
        put_vector(word | widths[below(4)] << 12 | rd << 7 | (below(2) ? LOAD : STORE));
        return;
    }
    unsigned funct3 = below(7);
    if (1 << funct3 & (IX | MX | FF))
        word = (word & ~(31U << 15)) | any_data() << 15;
    put_vector(word | funct3 << 12 | (word >> 26 == 0x10 ? any_data() : rd) << 7 | COMPUTE);
}

static void put_csr_access(void)
{
    static const unsigned csrs[] = {0x009, 0x00a, 0x00f, 0x001, 0xc20, 0xc21, 0xc22};
    unsigned csr = csrs[below(COUNT(csrs))], rd = any_data();
    unsigned value = csr > 0xc00 ? one_in(8) : below(csr == 0x00a ? 4 : 8);
    put_i(SYSTEM, CSRRWI + below(3), rd, value, csr);
}

static const Form *any_form(void)
{
    if (one_in(4))
        return &forms[first_access + below(form_count - first_access)];
    for (;;) {
        const Form *form = &forms[below(first_access)];
        bool suits = is_float(form) ? type.sew > 0 : !is_float(made->first_form) || one_in(3);
        if (suits && (type.sew < 3 || !strpbrk(form->row->shape, "wS")))
            return form;
    }
}

static void put_step(void)
{
    unsigned choice = below(32), start = made->length;
    bool is_skipped = one_in(8); /* sometimes, by a branch on data */
    made->length += is_skipped;
    if (choice < 5)
        put_setting(next_type());
    else if (choice == 5)
        put_csr_access();
    else if (choice == 6)
        put_any_word();
    else if (choice == 7 && one_in(4))
        put_i(COMPUTE, 7, A0, A0, below(256 << below(2))); /* any vtype */
    else
        put_form(any_form());
    if (is_skipped)
        made->code[start] = bnez(one_in(2) ? T5 : any_data(), (int)(made->length - start));
}

static void start_chance(uint64_t first_seed, uint64_t number, unsigned part)
{
    seed = mix(mix(first_seed) + number) + ((uint64_t)part << 32);
}

static void make(Sequence *sequence, uint64_t first_seed, uint64_t number, unsigned kept)
{
    enum { SCATTER = 7919 }; /* a prime */
    unsigned place = number * SCATTER % ((uint64_t)form_count * TYPE_COUNT);
    start_chance(first_seed, number, 0);
    made = sequence;
    made->first_form = &forms[place / TYPE_COUNT];
    made->first_type = type = nth_type(place % TYPE_COUNT);
    made->faults = one_in(8);
    last_written = below(32);
    bool sets_type = below(3), loops = one_in(4);
    for (unsigned step = 0, count = 2 + below(MOST_STEPS - 1); step < count; step++) {
        unsigned length = made->length;
        if (step > 1)
            put_step();
        else if (step == 1)
            put_form(made->first_form);
        else if (sets_type)
            put_setting(type);
        made->length = kept >> step & 1 ? made->length : length;
    }
    if (loops && kept >> MOST_STEPS & 1) {
        put_addi(T5, T5, -1);
        put(bnez(T5, -(int)made->length));
    }
    put(0x00008067); /* ret */
}

/* --- Running it --- */

static struct {
    uint64_t x[DATA_REGISTERS], f[DATA_REGISTERS], vl, vtype, vcsr, fcsr, vstart, traps;
    uint8_t v[32 * MOST_VLENB];
} state;

static uint8_t *memory, first_memory[2 * PAGE];
static const Sequence *running;

static void on_illegal(__attribute__((unused)) int signal, siginfo_t *info, void *context)
{
    state.traps |= 1ULL << ((const uint32_t *)info->si_addr - running->code) % 64;
    ((ucontext_t *)context)->uc_mcontext.__gregs[REG_PC] += 4;
}

/* The access then goes on from vstart. */
static void on_fault(__attribute__((unused)) int signal, siginfo_t *info,
                     __attribute__((unused)) void *context)
{
    if ((uintptr_t)info->si_addr - (uintptr_t)memory - PAGE >= PAGE)
        abort();
    mprotect(memory + PAGE, PAGE, PROT_READ | PROT_WRITE);
}

#define MOVE_DATA(x, f) \
    ".irp n, 0, 1, 2, 3, 4, 5\n" x " a\\n, 8 * \\n(%0)\n" f " fa\\n, 48 + 8 * \\n(%0)\n.endr\n"
#define MOVE_VECTORS(op) \
    "addi t0, %0, 144\n.irp n, 0, 8, 16, 24\n" op " v\\n, (t0)\nadd t0, t0, %1\n.endr\n"

static void call(const Sequence *sequence, uint64_t turns)
{
    running = sequence;
    /* clang-format off */
    __asm__ volatile(".option push\n.option arch, +v\n"
                     MOVE_VECTORS("vl8r.v") MOVE_DATA("ld", "fld")
                     "ld t0, 96(%0)\n ld t1, 104(%0)\n vsetvl zero, t0, t1\n"
                     "ld t0, 112(%0)\n csrw vcsr, t0\n ld t0, 120(%0)\n csrw fcsr, t0\n"
                     "mv t3, %3\n mv t4, %4\n mv t5, %5\n jalr %2\n"
                     "csrr t0, vl\n sd t0, 96(%0)\n csrr t0, vtype\n sd t0, 104(%0)\n"
                     "csrr t0, vcsr\n sd t0, 112(%0)\n csrrw t0, fcsr, zero\n sd t0, 120(%0)\n"
                     "csrrw t0, vstart, zero\n sd t0, 128(%0)\n"
                     MOVE_DATA("sd", "fsd") MOVE_VECTORS("vs8r.v") ".option pop"
                     :
                     : "r"(&state), "r"(8UL * vlenb), "r"(sequence->code), "r"(memory + PAGE),
                       "r"(indexes[2]), "r"(turns)
                     : "ra", "t0", "t1", "t2", "t3", "t4", "t5", "a0", "a1", "a2", "a3", "a4", "a5",
                       "fa0", "fa1", "fa2", "fa3", "fa4", "fa5", "memory");
    /* clang-format on */
}

static void choose_state(const Sequence *sequence, Type first)
{
    bool floats = is_float(sequence->first_form);
    for (unsigned i = 0; i < 32; i++)
        fill(state.v + (size_t)i * vlenb, vlenb, first.sew, floats && (i || below(2)));
    for (int i = 0; i < DATA_REGISTERS; i++) {
        uint64_t box = first.sew == 3 || one_in(12) ? 0 : ~0ULL << (8 << first.sew);
        state.x[i] = any_value(below(3), below(2) ? first.sew : 3);
        state.f[i] = any_float(first.sew, below(3)) | box;
    }
    state.vl = any_length(first);
    state.vtype = any_vtype(first);
    state.vcsr = below(4) << 1 | one_in(8);
    state.fcsr = (one_in(60) ? 5 + below(3) : below(2) * below(5)) << 5;
    state.traps = 0;
    memcpy(memory, first_memory, sizeof first_memory);
}

static uint64_t hash(uint64_t sum, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word;
        memcpy(&word, __builtin_assume_aligned((const uint8_t *)bytes + at, 8), sizeof word);
        sum = (sum << 23 | sum >> 41) * 0x9e3779b97f4a7c15 + word;
    }
    return sum;
}

static void print_bytes(const char *when, const char *name, unsigned number, const void *bytes,
                        unsigned size)
{
    printf("%s %s%u ", when, name, number);
    while (size--)
        printf("%02x%s", ((const uint8_t *)bytes)[size], !size ? "\n" : size % 8 ? "" : "_");
}

static void print_state(const char *when)
{
    printf("%s csrs vl %lu vtype %#lx vcsr %lu fcsr %#lx vstart %lu traps %#lx\n", when, state.vl,
           state.vtype, state.vcsr, state.fcsr, state.vstart, state.traps);
    for (unsigned i = 0; i < DATA_REGISTERS; i++) {
        print_bytes(when, "a", i, &state.x[i], 8);
        print_bytes(when, "fa", i, &state.f[i], 8);
    }
    for (unsigned i = 0; i < 32; i++)
        print_bytes(when, "v", i, state.v + (size_t)i * vlenb, vlenb);
    for (unsigned at = 0; at < sizeof first_memory; at += 32)
        if (memcmp(memory + at, first_memory + at, 32) != 0)
            print_bytes(when, "memory+", at, memory + at, 32);
}

/* Twice, and the second time perhaps with another vtype than the code was first run with. */
static void run(const Sequence *sequence, unsigned number, bool verbose)
{
    uint64_t sum = 0, traps = 0;
    for (unsigned i = 0; verbose && i < sequence->length; i++)
        printf("code %#010x\n", sequence->code[i]);
    for (int turn = 0; turn < 2; turn++) {
        choose_state(sequence,
                     turn && one_in(3) ? nth_type(below(TYPE_COUNT)) : sequence->first_type);
        if (verbose)
            print_state(turn ? "before2" : "before1");
        if (sequence->faults)
            mprotect(memory + PAGE, PAGE, PROT_NONE);
        call(sequence, turn ? 3 : 1);
        if (sequence->faults)
            mprotect(memory + PAGE, PAGE, PROT_READ | PROT_WRITE);
        if (verbose)
            print_state(turn ? "after2" : "after1");
        sum = hash(sum, &state, sizeof state - sizeof state.v + 32UL * vlenb);
        sum = hash(sum, memory, sizeof first_memory);
        traps = turn ? traps : state.traps;
    }
    printf("%u %s.%u e%d,%d %lx %016lx\n", number, sequence->first_form->row->name,
           sequence->first_form->funct3, 8 << sequence->first_type.sew, sequence->first_type.lmul,
           traps, sum);
}

static void *map(size_t size, int protection)
{
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        abort();
    return start;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    uint64_t first_seed = strtoul(argv[1], NULL, 0);
    unsigned first = strtoul(argv[2], NULL, 0), count = strtoul(argv[3], NULL, 0);
    unsigned kept = argc > 4 ? strtoul(argv[4], NULL, 0) : ~0U;
    __asm__("csrr %0, 0xc22" : "=r"(vlenb));
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_illegal, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    memory = (uint8_t *)map(4UL * PAGE, PROT_NONE) + PAGE;
    mprotect(memory, sizeof first_memory, PROT_READ | PROT_WRITE);
    start_chance(first_seed, 0, 1);
    make_samples();
    for (size_t at = 0; at < sizeof first_memory; at += 256)
        fill(first_memory + at, 256, (int)below(4), below(2));
    list_forms();

    Sequence *sequences = map(count * sizeof *sequences, PROT_READ | PROT_WRITE);
    for (unsigned i = 0; i < count; i++)
        make(&sequences[i], first_seed, first + i, kept);
    mprotect(sequences, count * sizeof *sequences, PROT_READ | PROT_EXEC);
    __builtin___clear_cache((char *)sequences, (char *)(sequences + count));
    printf("cycle %u\n", form_count * TYPE_COUNT);
    for (unsigned i = 0; i < count; i++) {
        start_chance(first_seed, first + i, 2);
        run(&sequences[i], first + i, argc > 4);
    }
    return 0;
}
