/* Runs the sequences of tests/cli/a64_sequences.py, each from several seeded states, and writes a
 * hash for each. With an argument it writes whole States instead: at the start, at each signal, and
 * at the end. A signal's instruction is skipped. It uses no library. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { POOL_WORDS = 512, POOL_COUNT = 7, LONG_POOL = 3, MEMORY_WORDS = 48, STACK_BYTES = 1 << 16 };
enum { FPCR_MODES = 0x07c80000, FPSR_FLAGS = 0x0800009f, AT_START = 100 };

typedef struct {
    uint64_t x[31], sp, nzcv, fpcr, fpsr, tpidr, v[64];
    uint64_t signal, pc, address, round;
    uint64_t memory[MEMORY_WORDS];
} State;

typedef struct {
    const char *code;
    uint64_t seed;
    uint32_t rounds;
    uint16_t pool;
    uint16_t stray; /* it is any word: only whether that is undefined counts */
} Sequence;

extern const Sequence sequences[];
extern const uint64_t pools[POOL_COUNT][POOL_WORDS];
extern const char leave[];
void enter(const char *code);

_Alignas(64) State state;
static const Sequence *running;
static uint64_t chance, hash;
static bool verbose;

/* A sequence starts by loading x30, and saves it before it goes to `leave`. */
__asm__(".macro each op\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,"
        "23, 24, 25, 26, 27, 28, 29, 30, 31\n"
        "    \\op q\\n, [x30, 288 + 16 * \\n]\n"
        "    .if \\n < 29; \\op x\\n, [x30, 8 * \\n]; .endif\n"
        ".endr\n.endm\n"
        ".macro kept op\n"
        "    adrp x1, saved; add x1, x1, :lo12:saved\n"
        "    .irp n, 2, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
        "        \\op x\\n, [x1, 8 * \\n]\n"
        "    .endr\n.endm\n"
        ".lcomm saved, 256\n"
        ".text\n.globl leave, _start\n"
        "_start: ldr x0, [sp]; b run_all\n"
        "enter: mov x2, sp; kept str\n"
        "    adrp x30, state; add x30, x30, :lo12:state; mov x29, x0\n"
        "    ldp x0, x1, [x30, 248]; mov sp, x0; msr nzcv, x1\n"
        "    ldp x0, x1, [x30, 264]; msr fpcr, x0; msr fpsr, x1\n"
        "    ldr x0, [x30, 280]; msr tpidr_el0, x0; clrex\n"
        "    each ldr; br x29\n"
        "leave: adrp x30, state; add x30, x30, :lo12:state\n"
        "    each str; str x29, [x30, 232]\n"
        "    mov x0, sp; mrs x1, nzcv; stp x0, x1, [x30, 248]\n"
        "    mrs x0, fpcr; mrs x1, fpsr; stp x0, x1, [x30, 264]\n"
        "    mrs x0, tpidr_el0; str x0, [x30, 280]\n"
        "    kept ldr; mov sp, x2; ret\n"
        "restore: mov x8, 139; svc 0\n");

static void system_call(long number, long a, const void *b, long c)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = (long)b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = sizeof(uint64_t);
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
}

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15;
    return value ^ value >> 29;
}

static unsigned below(unsigned limit)
{
    chance = chance * 6364136223846793005 + 1442695040888963407;
    return (chance >> 32) * limit >> 32;
}

static void report(const State *reached)
{
    if (verbose)
        system_call(SYS_write, 1, reached, sizeof *reached);
    for (size_t i = 0; i < sizeof *reached / sizeof hash && !running->stray; i++)
        hash = mix(hash) + ((const uint64_t *)reached)[i];
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    static State stopped;
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    const struct fpsimd_context *floats = (const void *)machine->__reserved;
    for (int i = 0; i < 31; i++)
        stopped.x[i] = machine->regs[i];
    for (int i = 0; i < 64; i++)
        stopped.v[i] = (uint64_t)(floats->vregs[i / 2] >> i % 2 * 64);
    stopped.sp = machine->sp;
    stopped.nzcv = machine->pstate & 0xf0000000;
    stopped.fpcr = floats->fpcr;
    stopped.fpsr = floats->fpsr;
    stopped.signal = signal;
    stopped.pc = machine->pc;
    stopped.address = (uintptr_t)info->si_addr;
    stopped.round = state.round;
    report(&stopped);
    hash |= running->stray && signal == SIGILL;
    machine->pc = running->stray ? (uintptr_t)leave : machine->pc + 4;
}

static void catch_signals(const stack_t *stack)
{
    enum { RESTORER = 0x04000000 };
    extern const char restore[] __attribute__((visibility("hidden")));
    static const int signals[] = {SIGILL, SIGSEGV, SIGBUS, SIGTRAP};
    const uintptr_t action[] = {(uintptr_t)on_signal, SA_SIGINFO | SA_ONSTACK | RESTORER,
                                (uintptr_t)restore, 0};
    system_call(SYS_sigaltstack, (long)stack, NULL, 0);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        system_call(SYS_rt_sigaction, signals[i], action, 0);
}

/* Neighbouring draws are often the same, so that operands are equal. */
static void fill(uint64_t *words, unsigned count, unsigned step, unsigned usual_pool)
{
    const uint64_t *source = pools[usual_pool];
    for (unsigned i = 0; i < count; i += step) {
        if (below(8))
            source = &pools[below(6) ? usual_pool : below(POOL_COUNT)][below(POOL_WORDS - step)];
        for (unsigned j = 0; j < step; j++)
            words[i + j] = source[j];
    }
}

static void choose_state(void)
{
    const uint64_t nowhere = 0x0040000000000000; /* nor is any small multiple of it an address */
    fill(state.x, 31, 1, LONG_POOL);
    fill(state.v, 64, 2, running->pool);
    fill(state.memory, MEMORY_WORDS, 4, running->pool);
    for (int i = 0; i < 31 && running->stray; i++)
        state.x[i] = nowhere;
    state.sp = nowhere;
    state.tpidr = chance;
    state.nzcv = (uint64_t)below(16) << 28;
    state.fpcr = below(2) ? below(~0U) & FPCR_MODES : 0;
    state.fpsr = below(8) ? 0 : below(~0U) & FPSR_FLAGS;
}

__attribute__((used)) static void run_all(long argc)
{
    char signal_stack[STACK_BYTES]; /* far from the State, near which sp may point */
    catch_signals(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack});
    verbose = argc > 1;
    for (running = sequences; running->code; running++) {
        chance = running->seed;
        hash = 0;
        for (state.round = 0; state.round < running->rounds; state.round++) {
            choose_state();
            state.signal = AT_START;
            if (verbose)
                report(&state);
            state.signal = 0;
            enter(running->code);
            report(&state);
        }
        if (!verbose)
            system_call(SYS_write, 1, &hash, sizeof hash);
    }
    system_call(SYS_exit_group, 0, NULL, 0);
}
