/* For guests that serve either processor: the first on RISC-V, and the second on AArch64. */
#ifndef PICK_H
#define PICK_H

#ifdef __aarch64__
#define PICK(riscv, aarch64) aarch64
#else
#define PICK(riscv, aarch64) riscv
#endif

#define ASM_JUMP PICK("j", "b")
#define RET_WORD PICK(0x00008067U, 0xd65f03c0U)

/* A system call whose instruction has a label. */
#define LABELLED_CALL(label, number, first, second, third, fourth) \
    ({                                                             \
        register long r0 __asm__(PICK("a0", "x0")) = (first);      \
        register long r1 __asm__(PICK("a1", "x1")) = (second);     \
        register long r2 __asm__(PICK("a2", "x2")) = (third);      \
        register long r3 __asm__(PICK("a3", "x3")) = (fourth);     \
        register long which __asm__(PICK("a7", "x8")) = (number);  \
        __asm__ volatile(label PICK(" ecall", " svc #0")           \
                         : "+r"(r0)                                \
                         : "r"(r1), "r"(r2), "r"(r3), "r"(which)   \
                         : "memory");                              \
        r0;                                                        \
    })

#endif
