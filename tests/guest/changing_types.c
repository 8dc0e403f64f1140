/* Runs the same vector blocks under one vtype, vl and vxrm after another, and a block that is too
 * long to be all inline. Prints a hash of what they leave. */
#include <stdint.h>
#include <stdio.h>

enum { TURNS = 300, MOST_BYTES = 1024 };

static uint8_t data[MOST_BYTES];

/* Its loop is a block with no vset. */
static void average(uint64_t vtype, uint64_t length, uint64_t rounding)
{
    uint64_t turns = TURNS;
    __asm__ volatile("csrw vxrm, %3\n vsetvl zero, %2, %1\n vl8r.v v8, (%4)\n vid.v v16\n j 1f\n"
                     "1: vadd.vv v16, v16, v8\n vaaddu.vv v8, v8, v16\n"
                     "addi %0, %0, -1\n bnez %0, 1b\n"
                     "vs8r.v v8, (%4)"
                     : "+&r"(turns)
                     : "r"(vtype), "r"(length), "r"(rounding), "r"(data)
                     : "memory");
}

static void shift_at_length(uint64_t length)
{
    __asm__ volatile("vsetvli zero, %0, e8, m8, ta, ma\n vl8r.v v8, (%1)\n vid.v v16\n"
                     ".rept 40\n vsll.vv v24, v8, v16\n vmulh.vv v8, v24, v16\n"
                     "vxor.vv v8, v8, v16\n .endr\n"
                     "vs8r.v v8, (%1)"
                     :
                     : "r"(length), "r"(data)
                     : "memory");
}

static uint64_t hash(uint64_t sum)
{
    for (unsigned i = 0; i < MOST_BYTES; i++)
        sum = sum * 31 + data[i];
    return sum;
}

int main(void)
{
    static const uint64_t lengths[] = {MOST_BYTES, 3};
    uint64_t sum = 0;
    for (unsigned i = 0; i < MOST_BYTES; i++)
        data[i] = (uint8_t)(i * i);
    for (unsigned i = 0; i < 2; i++) {
        for (uint64_t lmul = 0; lmul < 4; lmul++)
            for (uint64_t sew = 0; sew < 4; sew++) {
                average(sew << 3 | lmul, lengths[i], (sew + lmul + i) % 4);
                sum = hash(sum);
            }
        shift_at_length(lengths[i]);
        sum = hash(sum);
    }
    printf("%016lx\n", sum);
    return 0;
}
