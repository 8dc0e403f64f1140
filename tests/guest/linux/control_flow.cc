// flags: -O2 -static -fnon-call-exceptions
// Returns that do not match their calls. The host's processor gives the same output.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <ucontext.h>

static long destroyed;
struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

static __attribute__((noinline)) long dive(long depth, void (*bottom)())
{
    volatile long kept = depth;
    if (!depth) {
        bottom();
        return 0;
    }
    return dive(depth - 1, bottom) + kept;
}

static __attribute__((noinline)) void guarded(long depth, void (*bottom)())
{
    Guard guard;
    dive(depth, bottom);
}

static long count_catches(int rounds, void (*bottom)())
{
    long caught = 0;
    for (int i = 0; i < rounds; i++) {
        try {
            guarded(i % 9, bottom);
        } catch (int value) {
            caught += value;
        }
    }
    return caught;
}

static std::jmp_buf escape;
static ucontext_t caller, coroutine;
static int *volatile nowhere;

static void produce()
{
    for (long i = 0;; i++)
        destroyed += dive(i % 5, [] { swapcontext(&coroutine, &caller); });
}

int main()
{
    std::printf("exceptions %ld\n", count_catches(250, [] { throw 3; }));

    struct sigaction action = {};
    action.sa_handler = [](int) { throw 5; };
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    std::printf("through signal frames %ld\n", count_catches(250, [] { *nowhere = 1; }));
    std::printf("destructors %ld\n", destroyed);

    static volatile long jumps;
    setjmp(escape); // NOLINT(cert-err52-cpp): it is what is tested
    if (++jumps < 300000)
        dive(7, [] { std::longjmp(escape, 1); }); // NOLINT(cert-err52-cpp)
    std::printf("longjmp %ld\n", jumps);

    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, sizeof stack};
    makecontext(&coroutine, produce, 0);
    for (long i = 0; i < 20000; i++)
        dive(i % 3, [] { swapcontext(&caller, &coroutine); });
    std::printf("swapcontext %ld\n", destroyed);

    static char deep_stack[1 << 28];
    getcontext(&coroutine);
    coroutine.uc_stack = {deep_stack, 0, sizeof deep_stack};
    coroutine.uc_link = &caller;
    makecontext(
        &coroutine, [] { std::printf("recursion %ld\n", dive(3000000, [] {})); }, 0);
    swapcontext(&caller, &coroutine);
    std::puts("PASS");
}
