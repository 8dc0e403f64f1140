/* Guest code: it is disassembled and translated, and its IR must be sound before and after the
 * optimiser, and survive packing. The first byte gives the mode and the optimiser's passes. */
#include "emu/riscv/translate.h"
#include "ir/pack.h"
#include "ir/verify.h"
#include "opt/opt.h"
#include "tests/fuzz/fuzz.h"

enum { START = 0x10000, MOST_BLOCKS = 8 };

static IrFunc func;
static IrDialect *dialect;
static Opt *optimiser;

void fuzz_start(void)
{
    g_autofree char *text = ir_dialect_text(&riscv_guest);
    dialect = ir_dialect_new(text, NULL);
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
        RiscvSummary summary;
        size_t length = riscv_disassemble(bytes + at, size - at, block->pc + at, text, sizeof text);
        g_assert_cmpuint(length, >, 0);
        g_assert_cmpuint(length, ==, riscv_summarise(bytes + at, size - at, block->pc, &summary));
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
        g_autoptr(GArray) lines = ir_outline(dialect, packed, size, &error);
        g_assert_no_error(error);
        unsigned ops = 0;
        for (unsigned i = 0; i < lines->len; i++)
            ops += !g_array_index(lines, IrLine, i).is_mark;
        g_assert_cmpuint(ops, ==, ir_count_ops(&func, block));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ir_reset(&func, &riscv_guest);
    for (size_t at = 1; at < size && func.block_count < MOST_BLOCKS;) {
        IrSource source = {START + at - 1, (data[0] >> 5) % (RV_MODE_BAD_ROUNDING + 1), data + at,
                           MIN(size - at, IR_MAX_BLOCK_BYTES), .max_insns = IR_MAX_INSNS};
        size_t length = riscv_guest.translate(&func, &source);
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
