/* The processor's description, its helpers and its state outside generated code. */
#include "base/clock.h"
#include "emu/riscv/decode.h"
#include "emu/riscv/isa/helpers.h"
#include "emu/riscv/routines.h"
#include "emu/riscv/simd/simd.h"
#include "emu/riscv/translate.h"
#include "emu/riscv/vector/run.h"

#include <glib.h>

static uint64_t classify_half(uint64_t bits)
{
    return rv_float_class(bits, IR_HALF);
}

static uint64_t classify_single(uint64_t bits)
{
    return rv_float_class(bits, IR_SINGLE);
}

static uint64_t classify_double(uint64_t bits)
{
    return rv_float_class(bits, IR_DOUBLE);
}

static uint64_t or_combine_bytes(uint64_t value)
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t nonzero = (((value & low_bits) + low_bits) | value) & ~low_bits;
    return (nonzero >> 7) * 0xff;
}

static uint64_t monotonic_clock(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static uint64_t (*guest_clock)(void) = monotonic_clock;

void riscv_set_clock(uint64_t (*now)(void))
{
    guest_clock = now;
}

static uint64_t read_clock(G_GNUC_UNUSED uint64_t unused)
{
    return guest_clock();
}

/* Its instruction is the last of its block. Counting costs time, so a thread starts to only when it
 * first asks. */
static uint64_t read_instret(IrRoutineCall *call)
{
    IrCpu *cpu = call->cpu;
    if (!cpu->tallied)
        cpu->retired = 1;
    cpu->tallied = true;
    return cpu->retired - 1;
}

uint32_t riscv_fcsr(const IrCpu *cpu)
{
    return (uint32_t)cpu->globals[RV_FRM] << RV_FRM_SHIFT | cpu->float_flags;
}

void riscv_set_fcsr(IrCpu *cpu, uint32_t fcsr)
{
    cpu->globals[RV_FRM] = fcsr >> RV_FRM_SHIFT & RV_FRM_MASK;
    cpu->float_round = cpu->globals[RV_FRM] & 3;
    cpu->float_flags = fcsr & ((1U << RV_FRM_SHIFT) - 1);
}

static RvMode rounding_mode_of(const IrCpu *cpu)
{
    uint64_t frm = cpu->globals[RV_FRM];
    if (frm < IR_ROUND_AWAY)
        return RV_MODE_USUAL;
    return frm == IR_ROUND_AWAY ? RV_MODE_TIES_AWAY : RV_MODE_BAD_ROUNDING;
}

static uint32_t mode_of(const IrCpu *cpu)
{
    return rounding_mode_of(cpu) | (cpu->globals[RV_VSTART] ? RV_MODE_RESUMING : 0) |
           (uint32_t)cpu->globals[RV_MASKED_BITS] << RV_MODE_MASKED_SHIFT;
}

/* clang-format off */
#define VECTOR_ACCESSES(name, memory)                                                \
    {name "8", NULL, rvv_run, memory, 1}, {name "16", NULL, rvv_run, memory, 2},     \
    {name "32", NULL, rvv_run, memory, 4}, {name "64", NULL, rvv_run, memory, 8},    \
    {name, NULL, rvv_run, memory, 0}
/* clang-format on */

static const IrHelper helpers[RV_HELPER_COUNT] = {
    [RV_CLASSIFY_S] = {"fclass.s", .call = classify_single},
    [RV_CLASSIFY_D] = {"fclass.d", .call = classify_double},
    [RV_CLASSIFY_H] = {"fclass.h", .call = classify_half},
    [RV_SOFT_FLOAT] = {"softfloat", .routine = rv_run_soft_float},
    [RV_CARRYLESS] = {"clmul", .routine = rv_run_carryless},
    [RV_ORC_BYTES] = {"orc.b", .call = or_combine_bytes},
    [RV_CLOCK] = {"clock", .call = read_clock},
    [RV_INSTRET] = {"instret", .routine = read_instret},
    [RV_VECTOR] = {"vector", .routine = rvv_run},
    [RV_VECTOR_LOADS] = VECTOR_ACCESSES("vload", IR_READS),
    [RV_VECTOR_STORES] = VECTOR_ACCESSES("vstore", IR_WRITES),
    [RV_READ_VXSAT] = {"getvxsat", .routine = rvv_read_vxsat},
    [RV_WRITE_VXSAT] = {"setvxsat", .routine = rvv_write_vxsat},
};

#define X(name) name,
enum { RV_INT_REGISTERS(X) RV_FLOAT_REGISTERS(X) };
#undef X

/* Roughly the order in which GCC gives them out. */
static const uint8_t favourites[] = {
    a5,  a4,  a0,  sp,  a3,  s0,  a2,  a1,   s1,   s2,  a6,  s3,  ra,  s4,   a7,   s5,
    t1,  s6,  s7,  s8,  t3,  s9,  s10, s11,  t4,   t5,  t6,  t0,  t2,  tp,   gp,   fa5,
    fa4, fa3, fa0, fa2, fa1, ft0, ft1, fs0,  ft2,  fs1, ft3, fs2, ft4, ft5,  fs3,  ft6,
    ft7, fa6, fa7, fs4, ft8, fs5, ft9, ft10, ft11, fs6, fs7, fs8, fs9, fs10, fs11,
};

const IrGuest riscv_guest = {
    .name = "riscv64",
    .globals = rv_globals,
    .global_count = RV_GLOBAL_COUNT,
    .helpers = helpers,
    .helper_count = RV_HELPER_COUNT,
    .routine_reads = (IrSet)1 << RV_FRM | (IrSet)1 << RV_VL | (IrSet)1 << RV_VTYPE |
                     (IrSet)1 << RV_VSTART | (IrSet)1 << RV_VXRM | (IrSet)1 << RV_MASKED_BITS,
    .favourites = favourites,
    .favourite_count = G_N_ELEMENTS(favourites),
    .stack_pointer = RV_SP,
    .goroutine = RV_S11,
    .insn_align = 2,
    .ignored_in_targets = 1,
    .floats = RV_FLOAT_POLICY,
    .vector_bytes = simd_vector_bytes,
    .guess = simd_guess,
    .replay = simd_replay,
    .mode = mode_of,
    .translate = rv_translate,
    .disassemble = riscv_disassemble,
};
