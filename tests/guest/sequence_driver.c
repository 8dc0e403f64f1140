/* Runs the generated sequences of tests/cli/sequences.py, each from several starting states, and
 * writes the state after each round, and at each fault, to standard output. */
#include "freestanding.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

enum { PAGE = 4096, MEMORY_WORDS = 64, POOL_WORDS = 1024 };

/* Its layout is also in sequence_frame.inc and in differential.py. */
typedef struct {
    uint64_t memory[MEMORY_WORDS];
    uint64_t x[32]; /* x[0] is the pc of a fault, else 0 */
    uint64_t f[32];
    uint64_t fcsr, fault_address, signal, sequence, round;
} State;

typedef struct {
    State state;
    void *base;
    const void *entry;
} Frame;

typedef struct {
    const void *entry;
    void (*enter)(void *base);
    const uint64_t *floats; /* the pool for floating-point registers and half of memory */
    uint64_t seed, rounds;
} Sequence;

typedef void Handler(int number, siginfo_t *info, void *context);

extern const char sequences_start[], sequences_end[];
extern const uint64_t tick_microseconds; /* 0 for no timer */
extern const Sequence sequences[];       /* ends with a null entry */
extern const uint64_t pool_x[POOL_WORDS];

/* The rest of the frame's page is for the sequences' counters and return addresses. */
struct {
    _Alignas(PAGE) Frame frame;
    _Alignas(PAGE) char no_access[PAGE];
    _Alignas(PAGE) char read_only[PAGE];
} arena;

/* Reports the state and steps over the instruction. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    static State state;
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    for (int i = 0; i < MEMORY_WORDS; i++)
        state.memory[i] = arena.frame.state.memory[i];
    for (int i = 0; i < 32; i++) {
        state.x[i] = machine->__gregs[i];
        state.f[i] = machine->__fpregs.__d.__f[i];
    }
    state.fcsr = machine->__fpregs.__d.__fcsr;
    state.fault_address = number == SIGSEGV ? (uint64_t)info->si_addr : 0;
    state.signal = number;
    state.sequence = arena.frame.state.sequence;
    state.round = arena.frame.state.round;
    write_out(&state, sizeof state);
    machine->__gregs[0] += (*(const uint16_t *)state.x[0] & 3) == 3 ? 4 : 2;
}

static void wind_timer(void)
{
    struct itimerval once = {.it_value.tv_usec = tick_microseconds};
    system_call(__NR_setitimer, ITIMER_REAL, (long)&once, 0, 0);
}

/* Has no effect that a sequence can see. Now and then it makes the emulator doubt the code. */
static void on_tick(int number, siginfo_t *info, void *context)
{
    static uint64_t random;
    (void)number, (void)info;
    const char *pc = (const char *)((ucontext_t *)context)->uc_mcontext.__gregs[0];
    if (next_random(&random) % 16 == 0 && sequences_start <= pc && pc < sequences_end) {
        long page = (long)pc & -PAGE;
        system_call(__NR_mprotect, page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, 0);
        system_call(__NR_mprotect, page, PAGE, PROT_READ | PROT_EXEC, 0);
    }
    wind_timer();
}

static void handle(int number, Handler *handler)
{
    struct {
        Handler *handler;
        uint64_t flags, mask;
    } action = {handler, SA_SIGINFO | SA_ONSTACK | SA_RESTART, 0};
    system_call(__NR_rt_sigaction, number, (long)&action, 0, sizeof action.mask);
}

/* A sequence's sp holds anything, so the handlers have a stack of their own. */
static void prepare_signals(void)
{
    static char stack[16 * PAGE];
    static const stack_t alternate = {.ss_sp = stack, .ss_size = sizeof stack};
    system_call(__NR_sigaltstack, (long)&alternate, 0, 0, 0);
    system_call(__NR_mprotect, (long)arena.no_access, PAGE, PROT_NONE, 0);
    system_call(__NR_mprotect, (long)arena.read_only, PAGE, PROT_READ, 0);
    handle(SIGSEGV, on_fault);
    handle(SIGBUS, on_fault);
    handle(SIGILL, on_fault);
    handle(SIGTRAP, on_fault);
    handle(SIGALRM, on_tick);
    wind_timer();
}

static uint64_t draw(const uint64_t *pool, uint64_t *random)
{
    return pool[next_random(random) % POOL_WORDS];
}

static void fill(State *state, const uint64_t *floats, uint64_t *random)
{
    for (int i = 0; i < MEMORY_WORDS; i++)
        state->memory[i] = draw(i & 1 ? floats : pool_x, random);
    for (int i = 0; i < 32; i++) {
        state->x[i] = i ? draw(pool_x, random) : 0;
        state->f[i] = draw(floats, random);
    }
    /* Nearest-even and clear flags come most often: set flags would hide new ones. */
    uint64_t mode = next_random(random) % 8, flags = next_random(random) % 128;
    state->fcsr = (mode <= 4 ? mode << 5 : 0) | (flags < 32 ? flags : 0);
}

int main(void)
{
    Frame *frame = &arena.frame;
    State *state = &frame->state;
    prepare_signals();
    frame->base = &state->memory[MEMORY_WORDS / 2];
    for (const Sequence *sequence = sequences; sequence->entry; sequence++) {
        uint64_t random = sequence->seed;
        frame->entry = sequence->entry;
        state->sequence = sequence - sequences;
        for (state->round = 0; state->round < sequence->rounds; state->round++) {
            fill(state, sequence->floats, &random);
            sequence->enter(frame->base);
            write_out(state, sizeof *state);
        }
    }
    return 0;
}
