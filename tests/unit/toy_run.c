#include "tests/unit/toy_run.h"

#include "ir/interp.h"
#include "tests/unit/jit_rig.h"

#include <string.h>
#include <sys/mman.h>

static uint8_t *const memory = (uint8_t *)TOY_MEMORY;

void (*toy_block_ran)(uint64_t pc, unsigned retired);

size_t toy_fetch(uint64_t pc, uint8_t *bytes, size_t room, JitCodeInfo *info)
{
    if (!toy_block_size(pc))
        return 0;
    if (info)
        *info = (JitCodeInfo){.origin = {REC_ANONYMOUS, pc}};
    memset(bytes, 0, room);
    return room;
}

/* The block that is being interpreted. */
static IrFunc func;

static void report_block(unsigned retired)
{
    if (toy_block_ran)
        toy_block_ran(func.blocks[0].pc, retired);
}

static unsigned insns_before(uint64_t pc)
{
    unsigned count = 0;
    for (unsigned ref = 1; ref < func.op_count; ref++)
        count += func.ops[ref].code == IR_INSN && (uint64_t)func.ops[ref].imm < pc;
    return count;
}

static JitExit interpret_blocks(IrCpu *cpu)
{
    for (;;) {
        ir_reset(&func, &toy_guest);
        if (!toy_guest.translate(&func, &(IrSource){.pc = cpu->pc}))
            return (JitExit){.kind = JIT_EXIT_FETCH, .address = cpu->pc};
        IrOutcome outcome = ir_interpret(&func, cpu);
        report_block(outcome.retired);
        if (ir_op_info[outcome.by].aux == IR_AUX_CAUSE && outcome.cause != IR_CAUSE_CODE_CHANGED)
            return (JitExit){JIT_EXIT_CAUSE, outcome.cause, .address = outcome.address};
    }
}

static JitExit interpret(IrCpu *cpu)
{
    if (sigsetjmp(rig.caught, true)) {
        rig.catching = false;
        report_block(insns_before(cpu->pc));
        return (JitExit){JIT_EXIT_FAULT, .signal = rig.fault.si_signo, .code = rig.fault.si_code,
                         .address = (uintptr_t)rig.fault.si_addr};
    }
    rig.catching = true;
    JitExit exit = interpret_blocks(cpu);
    rig.catching = false;
    return exit;
}

static JitExit compile_and_run(IrCpu *cpu)
{
    *jit_cpu(rig.thread) = *cpu;
    JitExit exit = jit_run(rig.thread);
    *cpu = *jit_cpu(rig.thread);
    return exit;
}

static void run(JitExit (*engine)(IrCpu *), const IrCpu *start, ToyEnd *end)
{
    for (unsigned i = 0; i < TOY_MEMORY_SIZE; i++)
        memory[i] = (uint8_t)i;
    *end = (ToyEnd){.cpu = *start};
    for (;; end->syscalls++, end->cpu.globals[TOY_R0]++) {
        end->exit = engine(&end->cpu);
        if (end->exit.kind != JIT_EXIT_CAUSE || end->exit.cause != IR_CAUSE_SYSCALL)
            break;
    }
    memcpy(end->memory, memory, TOY_MEMORY_SIZE);
}

void toy_interpret(const IrCpu *start, ToyEnd *end)
{
    run(interpret, start, end);
}

void toy_compile_and_run(const IrCpu *start, ToyEnd *end)
{
    jit_discard(rig.jit, 0, UINT64_MAX);
    run(compile_and_run, start, end);
}

void toy_init(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    g_assert_true(mmap(memory, 2 * TOY_MEMORY_SIZE, PROT_NONE, flags, -1, 0) == memory);
    g_assert_no_errno(mprotect(memory, TOY_MEMORY_SIZE, PROT_READ | PROT_WRITE));
    rig_init();
}
