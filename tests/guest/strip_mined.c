/* Vector loops as compilers write them, with short last turns, masks and several types. */
#include "freestanding.h"

enum { COUNT = 203 };

static int32_t words[COUNT];
static int16_t halves[COUNT];
static char text[COUNT];

/* words[i] += 3 * halves[i], where that is positive */
__attribute__((noinline)) static void accumulate(size_t count)
{
    for (size_t i = 0, vl; i < count; i += vl)
        __asm__ volatile("vsetvli %0, %1, e16, m1, ta, mu\n"
                         "vle16.v v1, (%2)\n vle32.v v2, (%3)\n vmsgt.vi v0, v1, 0\n"
                         "vwmacc.vx v2, %4, v1, v0.t\n vse32.v v2, (%3)"
                         : "=&r"(vl)
                         : "r"(count - i), "r"(&halves[i]), "r"(&words[i]), "r"(3)
                         : "memory");
}

__attribute__((noinline)) static size_t length_of(const char *start)
{
    const char *at = start;
    for (;;) {
        long vl, zero;
        __asm__ volatile("vsetvli %0, zero, e8, m1, ta, ma\n vle8ff.v v8, (%2)\n csrr %0, vl\n"
                         "vmseq.vi v0, v8, 0\n vfirst.m %1, v0"
                         : "=&r"(vl), "=r"(zero)
                         : "r"(at)
                         : "memory");
        if (zero >= 0)
            return (size_t)(at + zero - start);
        at += vl;
    }
}

int main(void)
{
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < COUNT - 1; i++) {
        halves[i] = (int16_t)next_random(&state);
        text[i] = (char)('a' + i % 26);
    }
    for (size_t count = 1; count < COUNT; count += 20) {
        accumulate(count);
        sum += length_of(text + count);
    }
    for (int i = 0; i < COUNT; i++)
        sum = 31 * sum + (uint32_t)words[i];
    print_hex(sum);
    return 0;
}
