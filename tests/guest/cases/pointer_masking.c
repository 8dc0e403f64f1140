// flags: -O2 -static -pthread -march=rv64gcv
/* Once prctl has asked for it, accesses ignore the top bits of an address, and so may system calls.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PMLEN_SHIFT = 24 };

static _Alignas(64) uint64_t words[16] = {1, 2, 3, 4};
static sigjmp_buf escape;

static void *tagged(const void *pointer, uint64_t tag)
{
    return (void *)((uintptr_t)pointer | tag << 48);
}

static void on_fault(int signal)
{
    siglongjmp(escape, signal);
}

static int loads(uint64_t tag)
{
    if (sigsetjmp(escape, 1))
        return 0;
    return *(volatile uint64_t *)tagged(words, tag) == words[0];
}

static void ask(long control)
{
    int result = prctl(PR_SET_TAGGED_ADDR_CTRL, control, 0, 0, 0) ? errno : 0;
    printf("asked for %#lx: error %d, now %#x; loads with 7 and 16 bits of tag: %d %d\n", control,
           result, prctl(PR_GET_TAGGED_ADDR_CTRL, 0, 0, 0, 0), loads(0xaa00), loads(0xaaaa));
}

static void *access_each_way(void *unused)
{
    uint64_t *at = tagged(words, 0xbeef);
    ((volatile uint64_t *)at)[4] = 5;
    __atomic_fetch_add(at + 4, 10, __ATOMIC_SEQ_CST);
    __sync_bool_compare_and_swap(at + 4, 15, 16);
    ((volatile double *)at)[5] = 0.5;
    words[9] = 9;
    __asm__ volatile(".insn i 0x0f, 2, x0, %0, 4" : : "r"(at + 8) : "memory"); /* cbo.zero */
    void *places[] = {tagged(words + 2, 0x1234), tagged(words + 1, 0xffff)};
    __asm__ volatile("vsetivli zero, 2, e64, m1, ta, ma; vle64.v v1, (%0);"
                     "vluxei64.v v2, (zero), v1; vse64.v v2, (%1)"
                     :
                     : "r"(tagged(places, 1)), "r"(at + 6)
                     : "memory");
    printf("stored %lu %#lx %lu %lu %lu\n", words[4], words[5], words[6], words[7], words[9]);
    return unused;
}

static void call_the_kernel(void)
{
    int ends[2];
    char text[8] = "";
    struct iovec out = {tagged("abc", 0x5400), 3}, in = {tagged(text, 0x6600), 7};
    struct msghdr message = {.msg_iov = tagged(&in, 0x7600), .msg_iovlen = 1, .msg_flags = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
        return;
    long written = write(ends[0], tagged("x", 0x4400), 1);
    long gathered = writev(ends[0], tagged(&out, 0x3200), 1);
    long received = recvmsg(ends[1], tagged(&message, 0x2200), MSG_DONTWAIT);
    printf("calls gave %ld %ld %ld '%s' %d; open %d\n", written, gathered, received, text,
           message.msg_flags, open(tagged("/", 0x1000), O_RDONLY) >= 0);
}

int main(void)
{
    if (prctl(PR_GET_TAGGED_ADDR_CTRL, 0, 0, 0, 0) < 0)
        return puts("no pointer masking") < 0;
    signal(SIGSEGV, on_fault);
    ask(0);
    ask(PR_TAGGED_ADDR_ENABLE);
    ask(1 << PMLEN_SHIFT);
    ask(17 << PMLEN_SHIFT);
    call_the_kernel();
    ask(7 << PMLEN_SHIFT | PR_TAGGED_ADDR_ENABLE);
    call_the_kernel();
    ask(0);
    ask(8 << PMLEN_SHIFT);
    pthread_t thread;
    return pthread_create(&thread, NULL, access_each_way, NULL) || pthread_join(thread, NULL);
}
