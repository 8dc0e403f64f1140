/* The RISC-V front end: the shape of its blocks, and the meanings that QEMU cannot check for us. */
#include "emu/riscv/decode.h"
#include "emu/riscv/translate.h"
#include "ir/interp.h"
#include "ir/verify.h"
#include "tests/unit/edge_values.h"
#include "tests/unit/riscv_encodings.h"

enum { PC = 0x1000, RANDOM_BLOCKS = 100000 };
enum { T0 = 5, T1 = 6, A0 = RV_A0, A1, A2, FA0 = RV_F0 + 10, FA1, FA2 };
enum { NOP = 0x00000013, FADD_DYNAMIC = 0x02c5f553 /* fadd.d fa0,fa1,fa2 */ };

static IrFunc func;

static size_t translate(IrSource source)
{
    ir_reset(&func, &riscv_guest);
    size_t length = riscv_guest.translate(&func, &source);
    g_autoptr(GError) error = NULL;
    if (length)
        ir_verify(&func, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(func.block_count, ==, length != 0);
    return length;
}

static IrOutcome run_words(IrCpu *cpu, const uint32_t *words, size_t size)
{
    translate((IrSource){PC, riscv_guest.mode(cpu), (const uint8_t *)words, size,
                         .max_insns = IR_MAX_INSNS});
    return ir_interpret(&func, cpu);
}

#define RUN(cpu, ...) run_words(cpu, (uint32_t[]){__VA_ARGS__}, sizeof(uint32_t[]){__VA_ARGS__})

static void check_instructions(const IrSource *source, size_t length)
{
    size_t marked = 0;
    unsigned insns = 0;
    unsigned ops = 0;
    int last_routine = -1; /* of the last instruction */
    for (unsigned ref = 1; ref < func.op_count; ref++) {
        const IrOp *op = &func.ops[ref];
        g_assert_false(op->code == IR_SET && op->aux == RV_X0);
        ops = op->code == IR_INSN ? 1 : ops + 1;
        g_assert_cmpuint(ops, <=, IR_MAX_INSN_OPS);
        if (op->code == IR_INSN || op->code == IR_ROUTINE)
            last_routine = op->code == IR_ROUTINE ? op->aux : -1;
        insns += op->code == IR_INSN;
        marked += op->code == IR_INSN ? op->aux : 0;
    }
    g_assert_cmpuint(marked, ==, length);
    g_assert_cmpuint(length, <=, source->size);
    g_assert_cmpuint(insns, <=, source->max_insns);
    if (length && ir_last_op(&func, func.blocks)->code == IR_NEXT) {
        bool reads_instret = last_routine == RV_INSTRET;
        g_assert_true(insns == source->max_insns || source->size - length < 4 || reads_instret);
        g_assert_cmphex(func.blocks[0].next.pc, ==, source->pc + length);
    }
}

static void test_random_bytes(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < RANDOM_BLOCKS; i++) {
        size_t size = random_below(rand, i % 16 ? 24 : IR_MAX_BLOCK_BYTES);
        g_autofree uint8_t *bytes = g_malloc(size);
        random_riscv_code(rand, bytes, size);
        IrSource source = {.pc = edge_integer(rand) & ~UINT64_C(1), .bytes = bytes, .size = size};
        source.mode = random_below(rand, RV_MODE_BAD_ROUNDING + 1);
        source.max_insns = 1 + random_below(rand, IR_MAX_INSNS);
        check_instructions(&source, translate(source));
    }
}

static void test_transfers(void)
{
    static const struct {
        uint32_t words[2];
        IrCode by;
        uint64_t pc;
    } cases[] = {
        {{0x008000ef}, IR_CALL, PC + 8},                  /* jal .+8 */
        {{0x008002ef}, IR_JUMP, PC + 8},                  /* jal t0,.+8 */
        {{0x00008067}, IR_RETURN, 0x100},                 /* ret */
        {{0x000080e7}, IR_CALL_TO, 0x100},                /* jalr ra */
        {{0x00328067}, IR_JUMP_TO, 0x502},                /* jr 3(t0) */
        {{0x00028367}, IR_JUMP_TO, 0x500},                /* jalr t1,t0 */
        {{0x00001097, 0x011080e7}, IR_CALL, PC + 0x1010}, /* auipc ra,1; jalr 17(ra) */
        {{0x00001317, 0xff030067}, IR_JUMP, PC + 0xff0},  /* auipc t1,1; jr -16(t1) */
        {{0x00001317, 0x00028067}, IR_JUMP_TO, 0x500},    /* auipc t1,1; jr t0 */
        {{0x00001017, 0x00800067}, IR_JUMP_TO, 8},        /* auipc zero,1; jr 8(zero) */
        {{0x00000073}, IR_EXIT, PC + 4},                  /* ecall */
        {{0x0000100f}, IR_EXIT, PC + 4},                  /* fence.i */
        {{NOP, 0x00100073}, IR_TRAP, PC + 4},             /* ebreak */
        {{NOP, NOP}, IR_NEXT, PC + 8},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        IrCpu cpu = {.globals = {[RV_RA] = 0x100, [T0] = 0x500}};
        g_assert_cmpint(run_words(&cpu, cases[i].words, sizeof cases[i].words).by, ==, cases[i].by);
        g_assert_cmphex(cpu.pc, ==, cases[i].pc);
    }
}

static void test_fences(void)
{
    static const uint32_t cases[][2] = {
        {0x0ff0000f, 1}, /* fence */
        {0x0120000f, 1}, /* fence w,r */
        {0x8120000f, 1}, /* the same, with a reserved fm */
        {0x0230000f, 0}, /* fence r,rw */
        {0x0310000f, 0}, /* fence rw,w */
        {0x8330000f, 0}, /* fence.tso */
        {0x1605b52f, 1}, /* lr.d.aqrl a0,(a1) */
        {0x1405b52f, 0}, /* lr.d.aq a0,(a1) */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        translate((IrSource){PC, RV_MODE_USUAL, (const uint8_t *)cases[i], 4, .max_insns = 1});
        unsigned fences = 0;
        for (unsigned ref = 1; ref < func.op_count; ref++)
            fences += func.ops[ref].code == IR_FENCE;
        g_assert_cmpuint(fences, ==, cases[i][1]);
    }
}

static void test_misaligned_atomics(void)
{
    /* lr.d a0,(a1); sc.d a0,a2,(a1); amoadd.d a0,a2,(a1) */
    static const uint32_t words[] = {0x1005b52f, 0x18c5b52f, 0x00c5b52f};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        IrCpu cpu = {.globals = {[A0] = 7, [A1] = 0x2004}};
        IrOutcome outcome = RUN(&cpu, words[i]);
        g_assert_cmpint(outcome.cause, ==, IR_CAUSE_MISALIGNED);
        g_assert_cmphex(outcome.address, ==, 0x2004);
        g_assert_true(cpu.pc == PC && cpu.globals[A0] == 7);
    }
}

static void test_cache_blocks(void)
{
    uint64_t word = 7;
    IrCpu cpu = {.globals = {[A0] = (uintptr_t)&word}};
    g_assert_cmpint(RUN(&cpu, 0x0015200f, 0x0025200f).by, ==, IR_NEXT); /* cbo.clean; cbo.flush */
    g_assert_cmpuint(word, ==, 7);
    g_assert_cmpint(RUN(&cpu, 0x0005200f).cause, ==, IR_CAUSE_ILLEGAL); /* cbo.inval */
}

static void test_zicond(void)
{
    for (unsigned i = 0; i < 2; i++) {
        IrCpu cpu = {.globals = {[A1] = 7, [A2] = (uint64_t)i << 40}};
        RUN(&cpu, 0x0ec5d2b3, 0x0ec5f333); /* czero.eqz t0,a1,a2; czero.nez t1,a1,a2 */
        g_assert_cmpuint(cpu.globals[T0], ==, i ? 7 : 0);
        g_assert_cmpuint(cpu.globals[T1], ==, i ? 0 : 7);
    }
}

static void test_rounding_modes(void)
{
    for (unsigned before = 0; before <= RV_FRM_MASK; before++) {
        for (unsigned after = 0; after <= RV_FRM_MASK; after++) {
            IrCpu cpu = {.globals = {[A1] = after << RV_FRM_SHIFT | 0xf02}};
            riscv_set_fcsr(&cpu, before << RV_FRM_SHIFT | 0x15);
            uint32_t mode = riscv_guest.mode(&cpu);
            IrOutcome outcome = RUN(&cpu, 0x00359573, NOP); /* fscsr a0,a1 */
            g_assert_cmphex(cpu.globals[A0], ==, before << RV_FRM_SHIFT | 0x15);
            g_assert_cmphex(riscv_fcsr(&cpu), ==, after << RV_FRM_SHIFT | 2);
            g_assert_cmpint(outcome.by, ==, riscv_guest.mode(&cpu) == mode ? IR_NEXT : IR_LEAVE_IF);

            cpu.globals[FA1] = 0x4340000000000000; /* 2^53 + 1 is a tie */
            cpu.globals[FA2] = 0x3ff0000000000000;
            g_assert_cmpint(RUN(&cpu, FADD_DYNAMIC).by, ==,
                            after > IR_ROUND_AWAY ? IR_TRAP : IR_NEXT);
            g_assert_cmpint(cpu.globals[FA0] & 1, ==,
                            after == IR_ROUND_UP || after == IR_ROUND_AWAY);
        }
    }
}

static uint64_t fixed_clock(void)
{
    return 1234;
}

static void test_counters(void)
{
    riscv_set_clock(fixed_clock);
    for (uint32_t csr = RV_CSR_CYCLE; csr <= RV_CSR_INSTRET; csr++) {
        IrCpu cpu = {.tallied = true, .retired = 78}; /* the tally includes the read itself */
        RUN(&cpu, csr << 20 | 0x02573);               /* csrr a0,CSR */
        g_assert_cmpuint(cpu.globals[A0], ==, csr == RV_CSR_INSTRET ? 77 : 1234);
        g_assert_cmpint(RUN(&cpu, csr << 20 | 0x5a573).cause, ==, IR_CAUSE_ILLEGAL); /* csrrs */
    }
}

static void test_favourites(void)
{
    uint64_t seen = 0;
    for (unsigned i = 0; i < riscv_guest.favourite_count; i++)
        seen += UINT64_C(1) << riscv_guest.favourites[i];
    g_assert_cmphex(seen, ==, ~(UINT64_C(1) << RV_X0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/riscv/random-bytes", test_random_bytes);
    g_test_add_func("/riscv/transfers", test_transfers);
    g_test_add_func("/riscv/fences", test_fences);
    g_test_add_func("/riscv/misaligned-atomics", test_misaligned_atomics);
    g_test_add_func("/riscv/cache-blocks", test_cache_blocks);
    g_test_add_func("/riscv/zicond", test_zicond);
    g_test_add_func("/riscv/rounding-modes", test_rounding_modes);
    g_test_add_func("/riscv/counters", test_counters);
    g_test_add_func("/riscv/favourites", test_favourites);
    return g_test_run();
}
