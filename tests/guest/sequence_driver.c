/* Runs the generated sequences of tests/cli/sequences.py, each from several starting states, and
 * writes the state after each round, and at each fault, to standard output. */
#include "freestanding.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, MEMORY_WORDS = 64, POOL_WORDS = 1024 };

/* Its layout is also in sequence_frame.inc and in differential.py. */
typedef struct {
    uint64_t memory[MEMORY_WORDS];
    uint64_t x[32]; /* x[0] is the pc of a fault, else 0 */
    uint64_t f[32];
    uint64_t fcsr, fault_address, sequence, round;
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

extern const Sequence sequences[]; /* ends with a null entry */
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
    (void)number;
    for (int i = 0; i < MEMORY_WORDS; i++)
        state.memory[i] = arena.frame.state.memory[i];
    for (int i = 0; i < 32; i++) {
        state.x[i] = machine->__gregs[i];
        state.f[i] = machine->__fpregs.__d.__f[i];
    }
    state.fcsr = machine->__fpregs.__d.__fcsr;
    state.fault_address = (uint64_t)info->si_addr;
    state.sequence = arena.frame.state.sequence;
    state.round = arena.frame.state.round;
    write_out(&state, sizeof state);
    machine->__gregs[0] += (*(const uint16_t *)state.x[0] & 3) == 3 ? 4 : 2;
}

/* A sequence's sp holds anything, so the handler has a stack of its own. */
static void prepare_faults(void)
{
    static char stack[16 * PAGE];
    static const stack_t alternate = {.ss_sp = stack, .ss_size = sizeof stack};
    static const struct {
        void (*handler)(int, siginfo_t *, void *);
        uint64_t flags, mask;
    } action = {on_fault, SA_SIGINFO | SA_ONSTACK, 0};
    system_call(__NR_sigaltstack, (long)&alternate, 0, 0, 0);
    system_call(__NR_rt_sigaction, SIGSEGV, (long)&action, 0, sizeof action.mask);
    system_call(__NR_mprotect, (long)arena.no_access, PAGE, PROT_NONE, 0);
    system_call(__NR_mprotect, (long)arena.read_only, PAGE, PROT_READ, 0);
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
    prepare_faults();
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
