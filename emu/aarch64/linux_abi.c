#include "emu/aarch64/linux_abi.h"

#include "emu/aarch64/aarch64.h"
#include "emu/aarch64/models.h"
#include "emu/aarch64/psabi.h"
#include "emu/aarch64/register_table.h"
#include "emu/aarch64/signal_frame.h"
#include "emu/linux/memory/access.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/prctl.h>

enum { TAG_BITS = 8 };

/* In QEMU's layout, for the scripts that read its logs. */
static void print_registers(FILE *out, const IrCpu *cpu, bool with_floats)
{
    fprintf(out, " PC=%016" PRIx64 " ", cpu->pc);
    for (unsigned i = A64_X0; i <= A64_LR; i++)
        fprintf(out, "X%02u=%016" PRIx64 "%c", i, cpu->globals[i], i % 3 == 1 ? '\n' : ' ');
    fprintf(out, " SP=%016" PRIx64 "\nPSTATE=%08x ", cpu->globals[A64_SP], a64_nzcv(cpu));
    for (unsigned i = 0; i < 4; i++)
        fputc(a64_nzcv(cpu) >> (31 - i) & 1 ? "NZCV"[i] : '-', out);
    fputs(with_floats ? " EL0t" : " EL0t\n", out);
    if (!with_floats)
        return;
    fprintf(out, "     FPCR=%08" PRIx64 " FPSR=%08x\n", cpu->globals[A64_FPCR], a64_fpsr(cpu));
    for (size_t i = 0; i < 32; i++) {
        uint64_t halves[2];
        memcpy(halves, &cpu->vectors[i * sizeof halves], sizeof halves);
        fprintf(out, "Q%02zu=%016" PRIx64 ":%016" PRIx64 "%c", i, halves[1], halves[0],
                i % 2 ? '\n' : ' ');
    }
}

/* --- System calls --- */

static const uint32_t open_flags[OPEN_FLAG_COUNT] = {
    [OPEN_DIRECTORY] = 040000,
    [OPEN_NO_FOLLOW] = 0100000,
    [OPEN_DIRECT] = 0200000,
    [OPEN_LARGE_FILE] = 0400000,
};

/* Later processors have only renameat2. */
static const Syscall *find_syscall(uint64_t number)
{
    enum { RENAMEAT = 38 };
    static const Syscall renameat = {"renameat", "dLdL", NULL, 0, SYS_renameat};
    return number == RENAMEAT ? &renameat : NULL;
}

static int64_t use_prctl(Thread *thread G_GNUC_UNUSED, const uint64_t *args)
{
    bool has_more = args[2] || args[3] || args[4];
    switch ((int)args[0]) {
    case PR_SET_TAGGED_ADDR_CTRL:
        if (has_more || args[1] > PR_TAGGED_ADDR_ENABLE)
            return -EINVAL;
        access_tag_bits = args[1] ? TAG_BITS : 0;
        return 0;
    case PR_GET_TAGGED_ADDR_CTRL:
        return has_more || args[1] ? -EINVAL : access_tag_bits != 0;
    default:
        return -ENOSYS;
    }
}

/* --- Signals --- */

/* Unwinders know a signal frame by these two instructions: mov x8, #139 and svc #0. */
static const uint32_t sigreturn_code[] = {0xd2801168, 0xd4000001};

static bool parse_cpu(const char *text, CpuModel *model, GError **error)
{
    model->signal_frame_size = A64_SIGNAL_FRAME_BYTES;
    model->signal_frame_extra = 16; /* to align it */
    return aarch64_parse_cpu(text, model, error);
}

const Guest aarch64_linux = {
    .ir = &aarch64_ir,
    .abi = &aarch64_abi,
    .registers = &aarch64_register_table,
    .describe = aarch64_describe,
    .machine = EM_AARCH64,
    .address_limit = UINT64_C(1) << 48,
    .smaller_address_limit = UINT64_C(1) << 42,
    .platform = "aarch64",
    .has_hwcap2 = true,
    .set_clock = aarch64_set_clock,
    .print_registers = print_registers,
    .stack_pointer = A64_SP,
    .thread_pointer = A64_TPIDR,
    .syscall_number = A64_X8,
    .syscall_args = A64_X0,
    .syscall_result = A64_X0,
    .syscall_size = 4,
    .find_syscall = find_syscall,
    .prctl = use_prctl,
    .open_flags = open_flags,
    .page_tag_bits = TAG_BITS,
    .default_cpu = "neoverse-n1",
    .parse_cpu = parse_cpu,
    .print_cpus = aarch64_print_cpus,
    .print_cpuinfo = aarch64_print_cpuinfo,
    .missing_extension = aarch64_missing_extension,
    .has_restorer = true,
    .smallest_signal_stack = 5120,
    .sigreturn_code = sigreturn_code,
    .sigreturn_size = sizeof sigreturn_code,
    .enter_handler = a64_enter_handler,
    .leave_handler = a64_leave_handler,
};
