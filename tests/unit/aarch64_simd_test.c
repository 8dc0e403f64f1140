/* The inline translation of AArch64's floating point and Advanced SIMD, against their routines.
 * Sequences use few registers and few rows, so that each instruction meets what others made. */
#include "emu/aarch64/aarch64.h"
#include "emu/aarch64/isa/fields.h"
#include "emu/aarch64/isa/registers.h"
#include "emu/aarch64/vector/decode.h"
#include "emu/aarch64/vector/rows.h"
#include "emu/aarch64/vector/run.h"
#include "ir/status.h"
#include "ir/vector_eval.h"
#include "tests/unit/edge_values.h"
#include "tests/unit/jit_rig.h"

#include <inttypes.h>
#include <string.h>

enum { PC = 0x10000, MOST_INSNS = 12, STARTS = 6, MEMORY_BYTES = 2048, BASE = 20, STEP = 21 };
static const uint32_t SVC = 0xd4000001;

#define X(group, mnemonic, encoding, ...) encoding,
#define G(name) A64V_##name##_ROWS(X, name)
static const char *const encodings[] = {A64V_GROUPS(G)};
#undef G
#undef X

/* What the translation joins into fewer ops. */
static const uint32_t idioms[][MOST_INSNS] = {
    /* aese and aesmc twice, then aese; and their inverses */
    {0x4e284820, 0x4e286800, 0x4e284840, 0x4e286800, 0x4e284860},
    {0x4e285820, 0x4e287800, 0x4e285840, 0x4e287800, 0x4e285860},
    /* mov, sha256h and sha256h2, twice */
    {0x4ea01c02, 0x5e034020, 0x5e035041, 0x4ea01c02, 0x5e044020, 0x5e045041},
    /* sha1h and sha1c, then sha1h and sha1m */
    {0x5e280802, 0x5e030020, 0x5e280801, 0x5e042040},
    /* fmov d0, x1; cnt; addv; fmov w0, s0. And cnt; uaddlv */
    {0x9e670020, 0x0e205800, 0x0e31b800, 0x1e260000},
    {0x0e205820, 0x2e303801},
    /* fcmp and fcsel of singles; fcmpe, fccmp and fcsel of doubles */
    {0x1e212000, 0x1e234c42, 0x1e21cc03, 0x1e216c04, 0x1e219c05},
    /* fcmp of doubles, and fcsel of singles if mi, pl, vs and vc */
    {0x1e612000, 0x1e234c44, 0x1e235c45, 0x1e236c46, 0x1e237c47},
    {0x1e612010, 0x1e63ac44, 0x1e631449, 0x1e61dc05},
    /* ushr and sli, then shl and sri, which rotate */
    {0x6f2c0420, 0x6f2c5420, 0x4f275402, 0x6f274402},
    /* cmgt and bsl; shrn and fmov, as strlen has them */
    {0x4ea13402, 0x6e611c02, 0x0f0c8443, 0x9e660060},
};

typedef struct {
    IrCpu cpu;
    uint8_t memory[MEMORY_BYTES];
} State;

static uint32_t code[MOST_INSNS + 1];
static State running;

static size_t fetch(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info)
{
    size_t size = MIN(room, sizeof code - (pc - PC));
    if (info)
        *info = (JitCodeInfo){.origin = {REC_ANONYMOUS, pc}};
    memcpy(bytes, (const uint8_t *)code + (pc - PC), size);
    return size;
}

/* --- Choosing --- */

static uint32_t any_word(GRand *rand, const char *encoding)
{
    enum { HIGH_REGISTERS = 0x1c << 5 | 0x1c, HIGH_RM = 0xc << 16, RN_AND_RM = 31 << 5 | 31 << 16 };
    for (;;) {
        uint32_t word = g_rand_int(rand), bit = 1U << 31;
        word &= random_below(rand, 8)
                    ? ~(HIGH_REGISTERS | (random_below(rand, 2) ? HIGH_RM | 1U << 20 : 0))
                    : ~0U;
        for (const char *at = encoding; *at; bit >>= *at++ != ' ')
            word = *at == '1' ? word | bit : *at == '0' ? word & ~bit : word;
        if (!a64_bit(word, 25))
            word = (word & ~RN_AND_RM) | BASE << 5 |
                   (!a64_bit(word, 23)      ? 0
                    : random_below(rand, 2) ? STEP
                                            : 31)
                       << 16;
        A64vInsn insn;
        if (a64v_owns(word) && a64v_decode(word, &insn) &&
            (insn.d.place != A64V_GENERAL || insn.d.number != BASE) &&
            (insn.d.place != A64V_GENERAL || insn.d.number != STEP))
            return word;
    }
}

static unsigned choose_code(GRand *rand, unsigned turn)
{
    unsigned row = turn % (G_N_ELEMENTS(encodings) + G_N_ELEMENTS(idioms)), count = 0;
    if (row >= G_N_ELEMENTS(encodings)) {
        for (const uint32_t *word = idioms[row - G_N_ELEMENTS(encodings)]; *word; word++)
            code[count++] = *word;
        return count;
    }
    for (unsigned wanted = 1 + random_below(rand, 5); count < wanted; count++) {
        unsigned kind = count + 1 == wanted ? 0 : random_below(rand, 3);
        unsigned other = kind == 1 ? row + random_below(rand, 16) : g_rand_int(rand);
        code[count] = any_word(rand, encodings[kind ? other % G_N_ELEMENTS(encodings) : row]);
    }
    return count;
}

/* Few digits make ties and exact results likely. */
static uint64_t edge_half(GRand *rand)
{
    static const uint16_t exponents[] = {0, 0, 1, 2, 4, 7, 8, 14, 15, 15, 16, 26, 30, 31};
    static const uint16_t fractions[] = {0, 0, 1, 2, 0x1ff, 0x200, 0x201, 0x3fe, 0x3ff};
    unsigned fraction = random_below(rand, 3)
                            ? fractions[random_below(rand, G_N_ELEMENTS(fractions))]
                            : random_below(rand, 0x400);
    unsigned exponent = exponents[random_below(rand, G_N_ELEMENTS(exponents))];
    return random_below(rand, 2) << 15 | exponent << 10 | fraction;
}

static void fill(GRand *rand, uint8_t *bytes)
{
    IrVector vector = {0};
    unsigned kind = random_below(rand, 10);
    IrAccess lane = kind < 4 ? kind : IR_U16 + kind % 3;
    for (unsigned i = 0; i < A64_VECTOR_BYTES / ir_access_bytes(lane); i++)
        ir_set_lane(&vector, lane, i,
                    kind < 4         ? edge_integer(rand)
                    : lane == IR_U16 ? edge_half(rand)
                                     : edge_float(rand, lane == IR_U32 ? IR_F32 : IR_F64));
    memcpy(bytes, &vector, A64_VECTOR_BYTES);
}

static void choose_start(GRand *rand, State *start, uint32_t fpcr)
{
    memset(&start->cpu, 0, sizeof start->cpu);
    IrCpu *cpu = &start->cpu;
    cpu->pc = PC;
    for (unsigned i = 0; i < A64_VECTOR_COUNT; i++) {
        if (i < 8)
            fill(rand, a64_vector(cpu, i));
        else
            memcpy(a64_vector(cpu, i), a64_vector(cpu, random_below(rand, 8)), A64_VECTOR_BYTES);
        cpu->globals[i] = i < 8 ? edge_integer(rand) : cpu->globals[i % 7];
    }
    cpu->globals[BASE] = (uintptr_t)&running.memory[random_below(rand, 16)];
    cpu->globals[STEP] = random_below(rand, 100);
    a64_set_nzcv(cpu, g_rand_int(rand) & 15U << A64_NZCV_SHIFT);
    a64_set_fpcr(cpu, fpcr | random_below(rand, 4) << A64_FPCR_ROUND_SHIFT);
    a64_set_fpsr(cpu, random_below(rand, 2) ? 0 : ir_guest_flags(&aarch64_ir.floats, IR_INEXACT));
}

/* --- Running --- */

static bool copy(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return true;
}

static void run_routine(IrCpu *cpu, uint32_t word)
{
    A64vInsn insn;
    g_assert_true(a64v_decode(word, &insn));
    IrRoutineCall call = {.cpu = cpu, .imm = word, .copy = copy};
    uint64_t *x = cpu->globals;
    if (insn.n.place == A64V_GENERAL)
        call.args[0] = insn.n.number == A64_ZR ? 0 : x[insn.n.number];
    else if (insn.condition < A64V_ALWAYS)
        call.args[0] = ir_test_holds(insn.condition, a64_nzcv(cpu) >> A64_NZCV_SHIFT);
    uint64_t result = (a64v_is_access(&insn) ? a64v_access : a64v_compute)(&call);
    cpu->float_flags |= ir_guest_flags(&aarch64_ir.floats, call.flags);
    if (a64v_is_access(&insn))
        x[BASE] += insn.m.place == A64V_GENERAL ? x[STEP] : insn.imm;
    else if (insn.d.place == A64V_NOWHERE)
        a64_set_nzcv(cpu, (uint32_t)result << A64_NZCV_SHIFT);
    else if (insn.d.place == A64V_GENERAL && insn.d.number != A64_ZR)
        x[insn.d.number] = result;
}

static bool are_alike(const State *a, const State *b)
{
    return !memcmp(a->cpu.globals, b->cpu.globals, (A64_SP + 1) * sizeof(uint64_t)) &&
           !memcmp(a->cpu.vectors, b->cpu.vectors, A64_SATURATED_AT) &&
           !memcmp(a->memory, b->memory, MEMORY_BYTES) && a64_nzcv(&a->cpu) == a64_nzcv(&b->cpu) &&
           a64_fpsr(&a->cpu) == a64_fpsr(&b->cpu);
}

/* Without `other`, the registers that instructions use most. */
static void print_state(const char *name, const IrCpu *cpu, const IrCpu *other)
{
    g_printerr("%s: fpcr %" PRIx64 " fpsr %x nzcv %x\n", name, cpu->globals[A64_FPCR],
               a64_fpsr(cpu), a64_nzcv(cpu));
    for (size_t i = 0; i < A64_VECTOR_COUNT; i++) {
        uint64_t words[2];
        memcpy(words, &cpu->vectors[i * sizeof words], sizeof words);
        if (other ? memcmp(words, &other->vectors[i * sizeof words], sizeof words) != 0 ||
                        cpu->globals[i] != other->globals[i]
                  : i < 8)
            g_printerr("  v%zu %016" PRIx64 " %016" PRIx64 "  x%zu %" PRIx64 "\n", i, words[1],
                       words[0], i, cpu->globals[i]);
    }
}

static void check(const State *start, unsigned count)
{
    static State wanted;
    running = *start;
    for (unsigned i = 0; i < count; i++)
        run_routine(&running.cpu, code[i]);
    wanted = running;

    running = *start;
    *jit_cpu(rig.thread) = running.cpu;
    JitExit exit = jit_run(rig.thread);
    running.cpu = *jit_cpu(rig.thread);
    g_assert_true(exit.kind == JIT_EXIT_CAUSE && exit.cause == IR_CAUSE_SYSCALL);
    if (are_alike(&running, &wanted))
        return;
    for (unsigned i = 0; i < count; i++) {
        char text[100];
        aarch64_ir.disassemble((const uint8_t *)&code[i], sizeof *code, PC, text, sizeof text);
        g_printerr("%08x  %s\n", code[i], text);
    }
    print_state("before", &start->cpu, NULL);
    print_state("wanted", &wanted.cpu, &running.cpu);
    print_state("got", &running.cpu, &wanted.cpu);
    g_error("generated code and the routines end differently");
}

static void test_sequences(const void *switches)
{
    static State start;
    g_autoptr(GRand) rand = g_rand_new_with_seed(g_str_hash(switches));
    for (unsigned i = 0; i < MEMORY_BYTES; i += A64_VECTOR_BYTES)
        fill(rand, &start.memory[i]);
    rig_open(&aarch64_ir, switches, fetch, NULL);
    for (unsigned turn = 0; turn < (g_test_slow() ? 200 : 6) * G_N_ELEMENTS(encodings); turn++) {
        unsigned count = choose_code(rand, turn);
        uint32_t modes = random_below(rand, 2) ? 0 : g_rand_int(rand) & (A64_FPCR_FZ | A64_FPCR_DN);
        modes |= random_below(rand, 8) ? 0 : g_rand_int(rand) & (A64_FPCR_FZ16 | A64_FPCR_AHP);
        code[count] = SVC;
        jit_discard(rig.jit, 0, UINT64_MAX);
        for (unsigned i = 0; i < STARTS; i++) {
            choose_start(rand, &start, modes);
            check(&start, count);
        }
    }
    rig_close();
}

/* How many calls into C the usual path of one instruction makes. */
static unsigned count_calls(uint32_t word, const char *switches)
{
    static State start;
    g_autoptr(GRand) rand = g_rand_new_with_seed(word);
    code[0] = word;
    code[1] = SVC;
    rig_open(&aarch64_ir, switches, fetch, NULL);
    choose_start(rand, &start, A64_FPCR_FZ);
    check(&start, 1);
    unsigned calls = rig.totals.helper_calls;
    rig_close();
    return calls;
}

static void test_scalars_are_always_inline(void)
{
    /* fadd, fdiv, fcmpe, fcsel, fcvtas, ucvtf, fcvt, frinta, fmov of a number, movi, mov */
    static const uint32_t words[] = {0x1e622820, 0x1e221820, 0x1e612010, 0x1e234c42,
                                     0x9e640020, 0x9e630020, 0x1e624020, 0x1e664020,
                                     0x1e6e1000, 0x6f00e400, 0x4ea11c20};
    static const uint32_t add_vectors = 0x4ea28420;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_assert_cmpuint(count_calls(words[i], "v3=off"), ==, 0);
    g_assert_cmpuint(count_calls(add_vectors, "simd=off"), ==, 1);
}

static void test_halves_and_steps_are_inline(void)
{
    /* fcvtl, fcvtn, fadd and fmla of halves; frecps, frsqrts, fmulx, sqrdmlah, pmull of bytes */
    static const uint32_t words[] = {0x0e217820, 0x0e216820, 0x4e421420, 0x4e420c20, 0x4e22fc20,
                                     0x4ea2fc20, 0x4e22dc20, 0x6e428420, 0x0e22e020};
    if (!__builtin_cpu_supports("avx2")) {
        g_test_skip("this processor has no AVX2");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_assert_cmpuint(count_calls(words[i], ""), ==, 0);
}

int main(int argc, char **argv)
{
    static const char *const settings[] = {"", "hot=0", "hot=0,regs=3,crypto=off", "hot=0,v3=off"};
    g_test_init(&argc, &argv, NULL);
    rig_init();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *path =
            g_strconcat("/aarch64-simd/sequences/", *settings[i] ? settings[i] : "default", NULL);
        g_test_add_data_func(path, settings[i], test_sequences);
    }
    g_test_add_func("/aarch64-simd/scalars-are-always-inline", test_scalars_are_always_inline);
    g_test_add_func("/aarch64-simd/halves-and-steps-are-inline", test_halves_and_steps_are_inline);
    return g_test_run();
}
