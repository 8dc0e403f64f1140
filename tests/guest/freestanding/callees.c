/* Short callees that a region inlines, and that later leave it in every way. Each takes a value and
 * a whim, which is nearly always 0 for the first fifty turns. */
#include "freestanding.h"

enum { TURNS = 300, CALM_TURNS = 50 };

typedef uint64_t Callee(uint64_t value, unsigned whim);
Callee branches, calls, asks_the_system, skips, stub, jumps_on, nests, nests_twice, through;

__asm__(".pushsection .text\n"
        ".macro callee name\n .type \\name, @function\n \\name:\n .endm\n"

#ifdef __aarch64__
        "callee branches\n"
        "   cbnz w1, 1f\n add x0, x0, 1\n ret\n"
        "1: subs w1, w1, 1\n b.eq 2f\n eor x0, x0, 2\n"
        "2: add x0, x0, 3\n ret\n"

        "callee calls\n"
        "   cbnz w1, 1f\n add x0, x0, 4\n ret\n"
        "1: mov x2, x30\n bl branches\n mov x30, x2\n lsl x0, x0, 1\n ret\n"

        "callee asks_the_system\n"
        "   cbnz w1, 1f\n add x0, x0, 5\n ret\n"
        "1: mov x2, x0\n mov x0, -1\n mov x8, 57\n svc 0\n add x0, x0, x2\n ret\n"

        "callee skips\n"
        "   cmp w1, 0\n cset w1, ne\n add x30, x30, x1, lsl 2\n ret\n"

        "callee stub\n"
        "   adr x2, branches\n cbz w1, 1f\n adr x2, calls\n"
        "1: br x2\n"

        "callee jumps_on\n"
        "   add x0, x0, 6\n b branches\n"

        "callee nests\n"
        "   mov x3, x30\n bl stub\n mov x30, x3\n eor x0, x0, 7\n ret\n"

        "callee nests_twice\n"
        "   mov x4, x30\n bl nests\n mov x30, x4\n add x0, x0, 8\n ret\n"

        "callee through\n"
        "   adr x5, jumps_on\n adr x6, asks_the_system\n cmp w1, 0\n csel x5, x5, x6, eq\n"
        "   mov x4, x30\n blr x5\n mov x30, x4\n ret\n"
#else
        "callee branches\n"
        "   bnez a1, 1f\n addi a0, a0, 1\n ret\n"
        "1: addi a1, a1, -1\n beqz a1, 2f\n xori a0, a0, 2\n"
        "2: addi a0, a0, 3\n ret\n"

        "callee calls\n"
        "   bnez a1, 1f\n addi a0, a0, 4\n ret\n"
        "1: mv t2, ra\n jal branches\n mv ra, t2\n slli a0, a0, 1\n ret\n"

        "callee asks_the_system\n"
        "   bnez a1, 1f\n addi a0, a0, 5\n ret\n"
        "1: mv t2, a0\n li a0, -1\n li a7, 57\n ecall\n add a0, a0, t2\n ret\n" /* close */

        /* Given a whim, it returns past the caller's next instruction. */
        "callee skips\n"
        "   snez a1, a1\n slli a1, a1, 2\n add ra, ra, a1\n ret\n"

        "callee stub\n"
        "   lla t2, branches\n beqz a1, 1f\n lla t2, calls\n"
        "1: jr t2\n"

        "callee jumps_on\n"
        "   addi a0, a0, 6\n j branches\n"

        "callee nests\n"
        "   mv t3, ra\n jal stub\n mv ra, t3\n xori a0, a0, 7\n ret\n"

        "callee nests_twice\n"
        "   mv t4, ra\n jal nests\n mv ra, t4\n addi a0, a0, 8\n ret\n"

        /* Its indirect call is steady until there is a whim. */
        "callee through\n"
        "   lla t5, jumps_on\n lla t6, asks_the_system\n sub t6, t6, t5\n"
        "   snez t4, a1\n mul t6, t6, t4\n add t5, t5, t6\n"
        "   mv t4, ra\n jalr t5\n mv ra, t4\n ret\n"
#endif
        ".popsection");

static uint64_t call_skips(uint64_t value, unsigned whim)
{
    register uint64_t a0 __asm__(PICK("a0", "x0")) = value, a1 __asm__(PICK("a1", "x1")) = whim;
    __asm__ volatile(PICK("jal skips\n addi a0, a0, 1000", "bl skips\n add x0, x0, 1000")
                     : "+r"(a0), "+r"(a1)
                     :
                     : PICK("ra", "x30"), "cc");
    return a0;
}

int main(void)
{
    uint64_t value = 0, random = 1;
    for (unsigned turn = 0; turn < TURNS; turn++) {
        unsigned whim = turn < CALM_TURNS ? turn == 20 : next_random(&random) % 3;
        value = calls(branches(value, whim), whim);
        value = call_skips(asks_the_system(value, whim), whim);
        value = jumps_on(stub(value, whim), whim) * 3;
        value = through(nests_twice(value, whim), whim);
    }
    print_hex(value);
    return 0;
}
