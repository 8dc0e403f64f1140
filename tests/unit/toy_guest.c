#include "tests/unit/toy_guest.h"

#include "ir/routine.h"

IrFunc toy_program;
unsigned toy_vector_bytes = IR_ROW_BYTES;
bool toy_may_use_vectors;

/* clang-format off */
#define R(number) {"r" #number, IR_CLASS_INT},
#define F(number) {"f" #number, IR_CLASS_FLOAT},
#define TWENTY(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) \
    X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19)
static const IrGlobal globals[TOY_GLOBAL_COUNT] = {
    TWENTY(R) R(20) R(21) R(22) R(23) TWENTY(F)
    {"fuel", IR_CLASS_INT}, {"link", IR_CLASS_INT}, {"mem", IR_CLASS_INT},
    {"flags_left", IR_CLASS_INT}, {"flags_right", IR_CLASS_INT}, {"flags_kind", IR_CLASS_INT},
};

#define BOTH(number) TOY_R0 + (number), ((number) % 3 ? TOY_F0 : TOY_GLOBAL_COUNT) + (number),
static const uint8_t favourites[] = {TOY_MEM, TWENTY(BOTH) TOY_FUEL};
/* clang-format on */

/* Overwrites the registers that any C function may, so that a value left in one is noticed. */
static uint64_t mix(uint64_t value)
{
    __asm__ volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
                     "mov $-1, %%\\r\n"
                     ".endr\n"
                     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                     "pcmpeqd %%xmm\\n, %%xmm\\n\n"
                     ".endr"
                     :
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
    return 3 * value + 1;
}

/* Its result depends on all that a routine is given, and now and then it is illegal. */
static uint64_t blend(IrRoutineCall *call)
{
    const uint64_t *shared = call->cpu->globals;
    uint64_t sum = mix(call->args[0]) + 5 * call->args[1] + call->imm + 7 * shared[TOY_R0] +
                   11 * shared[TOY_R0 + 23];
    call->flags = sum % 7 ? 0 : IR_INEXACT;
    call->end = sum % 61 ? IR_ROUTINE_DONE : IR_ROUTINE_ILLEGAL;
    return sum;
}

static const IrHelper helpers[] = {{"mix", .call = mix}, {"blend", .routine = blend}};

static const IrBlock *block_at(uint64_t pc)
{
    for (unsigned i = 0; i < toy_program.block_count; i++)
        if (toy_program.blocks[i].pc == pc)
            return &toy_program.blocks[i];
    return NULL;
}

size_t toy_block_size(uint64_t pc)
{
    const IrBlock *block = block_at(pc);
    size_t size = 0;
    for (IrRef ref = block ? block->first : 0; block && ref < block->end; ref++)
        size += toy_program.ops[ref].code == IR_INSN ? toy_program.ops[ref].aux : 0;
    return size;
}

static size_t translate(IrFunc *func, const IrSource *source)
{
    const IrBlock *block = block_at(source->pc);
    if (!block)
        return 0;
    ir_begin_block(func, block->pc);
    func->float_mode = toy_program.float_mode;
    int shift = (int)func->op_count - block->first;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        IrOp op = toy_program.ops[ref];
        for (unsigned i = 0; i < G_N_ELEMENTS(op.arg); i++)
            op.arg[i] += op.arg[i] ? shift : 0;
        if (ref + 1 < block->end)
            ir_emit(func, op);
        else
            ir_end_block(func, op, block->taken.pc, block->next.pc);
    }
    return toy_block_size(source->pc);
}

static uint32_t mode(G_GNUC_UNUSED const IrCpu *cpu)
{
    return 0;
}

static unsigned vector_bytes(void)
{
    return toy_vector_bytes;
}

#define OWN_FLOATS                                                                                 \
    {                                                                                              \
        .default_nan = {0x7fc00000, UINT64_C(0x7ff8000000000000)}, .propagates_nans = true,        \
        .tiny_before_rounding = true, .nan_converts_to_zero = true, .flag_bits = {16, 8, 4, 2, 1}, \
        .rounds = {IR_ROUND_NEAREST, IR_ROUND_UP, IR_ROUND_DOWN, IR_ROUND_ZERO},                   \
        .flushed_at = IR_VECTOR_BYTES / 2,                                                         \
    }

const IrFloatPolicy toy_floats = OWN_FLOATS;

const IrFloatPolicy toy_boxing_floats = {
    .default_nan = {UINT64_C(0xffffffff7fc00000), UINT64_C(0x7ff8000000000000)},
    .boxes_with_ones = true,
    .flag_bits = {1, 2, 4, 8, 16},
    .rounds = {IR_ROUND_NEAREST, IR_ROUND_ZERO, IR_ROUND_DOWN, IR_ROUND_UP},
};

IrGuest toy_guest = {
    .name = "toy",
    .globals = globals,
    .global_count = TOY_GLOBAL_COUNT,
    .helpers = helpers,
    .routine_reads = (IrSet)1 << TOY_R0 | (IrSet)1 << (TOY_R0 + 23),
    .helper_count = G_N_ELEMENTS(helpers),
    .favourites = favourites,
    .favourite_count = G_N_ELEMENTS(favourites),
    .insn_align = 4,
    .ignored_in_targets = 3,
    .floats = OWN_FLOATS,
    .vector_bytes = vector_bytes,
    .mode = mode,
    .translate = translate,
};
