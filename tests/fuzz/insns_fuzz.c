/* Guest code: it is disassembled and translated, and its IR must be sound before and after the
 * optimiser, and survive packing. The first byte gives the mode and the optimiser's passes, and
 * the second the guest. */
#include "emu/aarch64/aarch64.h"
#include "emu/riscv/translate.h"
#include "ir/pack.h"
#include "ir/verify.h"
#include "opt/opt.h"
#include "tests/fuzz/fuzz.h"

enum { START = 0x10000, MOST_BLOCKS = 8 };

static struct {
    const IrGuest *guest;
    InsnDescriber *describe;
    uint32_t mode_count;
    IrSimd simd;
    IrDialect *dialect;
} choices[] =
    {
        {&riscv_guest, riscv_describe, RV_MODE_BAD_ROUNDING + 1, .simd = IR_SIMD_NONE},
        {&aarch64_ir, aarch64_describe, 2 * A64_MODE_AHP, .simd = IR_SIMD_NONE},
        {&aarch64_ir, aarch64_describe, 2 * A64_MODE_AHP, .simd = IR_SIMD_ALL},
},
  *chosen;

static IrFunc func;
static Opt *optimiser;

void fuzz_start(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autofree char *text = ir_dialect_text(choices[i].guest);
        choices[i].dialect = ir_dialect_new(text, NULL);
    }
    optimiser = opt_new();
}

/* Each bit switches one off. */
static OptPasses passes_of(unsigned bits)
{
    OptPasses passes;
    unsigned bit = 0;
#define X(name) passes.name = !(bits >> bit++ & 1);
    OPT_PASSES(X)
#undef X
    return passes;
}

/* The disassembler must cut the block into the instructions that the translator saw. */
static void check_lengths(const IrBlock *block, const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        if (func.ops[ref].code != IR_INSN)
            continue;
        char text[96];
        size_t length =
            func.guest->disassemble(bytes + at, size - at, block->pc + at, text, sizeof text);
        g_assert_cmpuint(length, >, 0);
        g_assert_nonnull(chosen->describe(bytes + at, length).opcode);
        at += length;
    }
    g_assert_cmpuint(at, ==, size);
}

static void link_edge(IrEdge *edge)
{
    for (unsigned i = 0; i < func.block_count; i++)
        if (func.blocks[i].pc == edge->pc)
            edge->block = (int)i;
}

static void check_ir(void)
{
    static uint8_t packed[IR_MAX_PACKED_BLOCK];
    GError *error = NULL;
    ir_verify(&func, &error);
    g_assert_no_error(error);
    for (const IrBlock *block = func.blocks; block < func.blocks + func.block_count; block++) {
        size_t size = ir_pack(&func, block, packed);
        g_autoptr(GArray) lines = ir_outline(chosen->dialect, packed, size, &error);
        g_assert_no_error(error);
        unsigned ops = 0;
        for (unsigned i = 0; i < lines->len; i++)
            ops += !g_array_index(lines, IrLine, i).is_mark;
        g_assert_cmpuint(ops, ==, ir_count_ops(&func, block));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { HEAD = 2 };
    if (size < HEAD)
        return -1;
    chosen = &choices[data[1] % G_N_ELEMENTS(choices)];
    ir_reset(&func, chosen->guest);
    for (size_t at = HEAD; at < size && func.block_count < MOST_BLOCKS &&
                           func.op_count + IR_MAX_BLOCK_OPS < IR_MAX_OPS;) {
        IrSource source = {START + at - HEAD,
                           (data[0] >> 5) % chosen->mode_count,
                           data + at,
                           MIN(size - at, IR_MAX_BLOCK_BYTES),
                           IR_MAX_INSNS,
                           chosen->simd,
                           .guesses = &(IrGuesses){0}};
        size_t length = func.guest->translate(&func, &source);
        if (!length)
            break;
        check_lengths(&func.blocks[func.block_count - 1], source.bytes, length);
        at += length;
    }
    if (!func.block_count)
        return -1;
    for (IrBlock *block = func.blocks; block < func.blocks + func.block_count; block++) {
        IrCode last = ir_last_op(&func, block)->code;
        if (last == IR_BRANCH || last == IR_JUMP) {
            link_edge(&block->taken);
            link_edge(&block->next);
        }
    }
    check_ir();
    opt_run(optimiser, &func, passes_of(data[0]));
    check_ir();
    return 0;
}
