#include "emu/riscv/linux_abi.h"

#include "emu/riscv/models.h"
#include "emu/riscv/psabi.h"
#include "emu/riscv/register_table.h"
#include "emu/riscv/riscv.h"
#include "emu/riscv/syscalls.h"
#include "emu/riscv/vector/state.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

static void print_registers(FILE *out, const IrCpu *cpu, bool with_floats)
{
    fprintf(out, " pc       %016" PRIx64 "\n", cpu->pc);
    if (with_floats)
        fprintf(out, " fcsr     %016x\n", riscv_fcsr(cpu));
    for (unsigned i = 0; i < (with_floats ? RV_FRM : RV_F0); i++) {
        char name[16];
        snprintf(name, sizeof name, "%c%u/%s", i < RV_F0 ? 'x' : 'f', i % RV_F0,
                 riscv_guest.globals[i].name);
        fprintf(out, " %-8s %016" PRIx64 "%s", name, cpu->globals[i], i % 4 == 3 ? "\n" : "");
    }
}

/* --- Signal frames --- */

/* Unwinders know a signal frame by these two instructions: li a7, 139 and ecall. */
static const uint32_t sigreturn_code[] = {0x08b00893, 0x00000073};

typedef struct {
    siginfo_t info;
    uint64_t flags, link; /* the ucontext starts here */
    stack_t stack;
    uint64_t mask;
    uint8_t mask_room[120];
    _Alignas(16) uint64_t registers[RV_FRM]; /* pc in the place of x0, then f0 to f31 */
    uint32_t fcsr;
    uint8_t quad_room[260];
    uint8_t vector_header[RVV_HEADER_BYTES];
} Frame;

G_STATIC_ASSERT(sizeof(Frame) == 1088 && offsetof(Frame, registers) == 128 + 176);

static size_t extra_to_save(const IrCpu *cpu)
{
    return rvv_is_used(cpu) ? rvv_record_extra() : 0;
}

static size_t extra_saved(const void *frame)
{
    return rvv_has_record(((const Frame *)frame)->vector_header) ? rvv_record_extra() : 0;
}

static void enter_handler(void *memory, IrCpu *cpu, const SignalContext *context, SignalCall call)
{
    Frame *frame = memory;
    frame->info = context->info;
    frame->stack = context->stack;
    frame->mask = context->mask;
    memcpy(frame->registers, cpu->globals, sizeof frame->registers);
    frame->registers[RV_X0] = cpu->pc;
    frame->fcsr = riscv_fcsr(cpu);
    size_t vectors = offsetof(Frame, vector_header);
    if (rvv_is_used(cpu))
        rvv_save(cpu, (uint8_t *)memory + vectors, call.frame + vectors);

    cpu->pc = call.handler;
    cpu->globals[RV_RA] = call.return_address;
    cpu->globals[RV_SP] = call.frame;
    cpu->globals[RV_A0] = (uint64_t)context->info.si_signo;
    cpu->globals[RV_A0 + 1] = call.frame + offsetof(Frame, info);
    cpu->globals[RV_A0 + 2] = call.frame + offsetof(Frame, flags);
    cpu->globals[RV_RESERVED_ADDRESS] = 0;
    cpu->globals[RV_VSTART] = 0;
}

static bool leave_handler(const void *memory, IrCpu *cpu, SignalContext *context)
{
    const Frame *frame = memory;
    context->stack = frame->stack;
    context->mask = frame->mask;
    memcpy(cpu->globals, frame->registers, sizeof frame->registers);
    cpu->pc = frame->registers[RV_X0] & ~UINT64_C(1);
    cpu->globals[RV_X0] = 0;
    cpu->globals[RV_RESERVED_ADDRESS] = 0;
    riscv_set_fcsr(cpu, frame->fcsr);
    rvv_restore(cpu, (const uint8_t *)memory + offsetof(Frame, vector_header));
    return true;
}

static bool parse_cpu(const char *text, CpuModel *model, GError **error)
{
    model->signal_frame_size = sizeof(Frame);
    if (!riscv_parse_cpu(text, model, error))
        return false;
    model->signal_frame_extra = model->features & RV_WITH(ZVE32X) ? rvv_record_extra() : 0;
    return true;
}

const Guest riscv_linux = {
    .ir = &riscv_guest,
    .abi = &riscv_abi,
    .registers = &riscv_register_table,
    .describe = riscv_describe,
    .machine = EM_RISCV,
    .address_limit = UINT64_C(1) << 38, /* Sv39, the smallest that 64-bit Linux uses */
    .set_clock = riscv_set_clock,
    .print_registers = print_registers,
    .stack_pointer = RV_SP,
    .thread_pointer = RV_TP,
    .syscall_number = RV_A7,
    .syscall_args = RV_A0,
    .syscall_result = RV_A0,
    .syscall_size = 4,
    .find_syscall = riscv_find_syscall,
    .prctl = riscv_prctl,
    .default_cpu = "any",
    .parse_cpu = parse_cpu,
    .print_cpus = riscv_print_cpus,
    .print_cpuinfo = riscv_print_cpuinfo,
    .missing_extension = riscv_missing_extension,
    .smallest_signal_stack = 2048,
    .sigreturn_code = sigreturn_code,
    .sigreturn_size = sizeof sigreturn_code,
    .extra_to_save = extra_to_save,
    .extra_saved = extra_saved,
    .enter_handler = enter_handler,
    .leave_handler = leave_handler,
};
