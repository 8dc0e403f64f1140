/* BLOCKS distinct blocks, each run once, in functions of ten. */
    .altmacro

#ifdef __riscv
    .option norvc
.macro block number
    ld a1, 0(sp)
    addi a2, a2, \number
    xor a3, a1, a2
    beqz sp, . + 4
.endm
#define EXIT_GROUP li a0, 0; li a7, 94; ecall
#else
.macro block number
    ldr x1, [sp]
    add x2, x2, \number
    eor x3, x1, x2
    cbz x1, . + 4
.endm
#define EXIT_GROUP mov x0, 0; mov x8, 94; svc 0
#endif

.macro function number
    .type f\number, @function
f\number:
    .rept 10
        block %(\number % 2000)
    .endr
    .size f\number, . - f\number
.endm

    .globl _start
_start:
    .set count, 0
    .rept BLOCKS / 10
        function %count
        .set count, count + 1
    .endr
    EXIT_GROUP
