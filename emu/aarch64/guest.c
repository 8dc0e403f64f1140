/* The processor's description, its helpers and its state outside generated code. */
#include "base/clock.h"
#include "emu/aarch64/aarch64.h"
#include "emu/aarch64/base/routines.h"
#include "emu/aarch64/translate.h"
#include "emu/aarch64/vector/run.h"

#include <glib.h>

static uint64_t monotonic_clock(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static uint64_t (*guest_clock)(void) = monotonic_clock;

void aarch64_set_clock(uint64_t (*now)(void))
{
    guest_clock = now;
}

static uint64_t read_clock(G_GNUC_UNUSED uint64_t unused)
{
    return guest_clock();
}

static uint32_t mode_of(const IrCpu *cpu)
{
    return (cpu->globals[A64_TAGGED] ? A64_MODE_TAGGED : 0) |
           (cpu->globals[A64_FPCR] >> A64_MODE_FPCR_SHIFT & A64_MODE_OF_FPCR);
}

/* Few programs tag their addresses, and masking every one is dear. So a thread starts to only when
 * the host has refused one. */
static bool mend_fault(IrCpu *cpu, uint64_t address)
{
    if (cpu->pc != a64_untagged(cpu->pc)) {
        cpu->pc = a64_untagged(cpu->pc);
        return true;
    }
    if (cpu->globals[A64_TAGGED] || address == a64_untagged(address))
        return false;
    cpu->globals[A64_TAGGED] = 1;
    return true;
}

static bool take_changed_code(IrCpu *cpu, uint64_t *start, uint64_t *end)
{
    *start = cpu->globals[A64_STALE_START];
    *end = cpu->globals[A64_STALE_END];
    cpu->globals[A64_STALE_END] = 0;
    return *end;
}

static unsigned vector_bytes(void)
{
    return A64_VECTOR_BYTES;
}

/* clang-format off */
#define VECTOR_ACCESSES(name, memory)                                                    \
    {name "8", NULL, a64v_access, memory, 1}, {name "16", NULL, a64v_access, memory, 2}, \
    {name "32", NULL, a64v_access, memory, 4}, {name "64", NULL, a64v_access, memory, 8}
/* clang-format on */

static const IrHelper helpers[A64_HELPER_COUNT] = {
    [A64_HELP_CLOCK] = {"clock", .call = read_clock},
    [A64_HELP_READ_FPSR] = {"getfpsr", .routine = a64_read_fpsr},
    [A64_HELP_WRITE_FPSR] = {"setfpsr", .routine = a64_write_fpsr},
    [A64_HELP_CRC] = {"crc32", .routine = a64_run_crc},
    [A64_HELP_SWAP_PAIR] = {"cas128", NULL, a64_exchange_pair, IR_M_EXCHANGE, 8},
    [A64_HELP_STORE_PAIR] = {"storeif128", NULL, a64_exchange_pair, IR_M_TRY, 8},
    [A64_HELP_READ_WORD] = {"getword", .routine = a64_read_word},
    [A64_HELP_VECTOR] = {"vector", .routine = a64v_compute},
    [A64_HELP_VECTOR_LOADS] = VECTOR_ACCESSES("vload", IR_READS),
    [A64_HELP_VECTOR_STORES] = VECTOR_ACCESSES("vstore", IR_WRITES),
};

/* Roughly the order in which GCC gives them out. */
/* clang-format off */
static const uint8_t favourites[] = {
    0, 1, 2, A64_SP, 19, 3, 20, 21, 4, 22, 5, 23, 6, 24, 30, 7, 25, 26, 27, 28, 8, 29,
    9, 10, 11, 12, 13, 14, 15, 16, 17, 18,
    A64_V0, A64_V0 + 31, A64_V0 + 30, A64_V0 + 1, A64_V0 + 29, A64_V0 + 2, A64_V0 + 28,
    A64_V0 + 27, A64_V0 + 3, A64_V0 + 15,
};
/* clang-format on */

const IrGuest aarch64_ir = {
    .name = "aarch64",
    .globals = a64_globals,
    .global_count = A64_GLOBAL_COUNT,
    .helpers = helpers,
    .helper_count = A64_HELPER_COUNT,
    .routine_reads = (IrSet)1 << A64_FPCR | (IrSet)3 << A64_EXPECTED | (IrSet)1 << A64_SECOND_HALF,
    .favourites = favourites,
    .favourite_count = G_N_ELEMENTS(favourites),
    .stack_pointer = A64_SP,
    .goroutine = A64_X28,
    .insn_align = A64_INSN_BYTES,
    .floats = A64_FLOAT_POLICY,
    .vector_bytes = vector_bytes,
    .take_changed_code = take_changed_code,
    .mend_fault = mend_fault,
    .mode = mode_of,
    .translate = a64_translate,
    .disassemble = aarch64_disassemble,
};
