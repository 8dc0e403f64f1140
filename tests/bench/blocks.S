/* BLOCKS distinct blocks, each run once, in functions of ten. */
    .option norvc
    .altmacro

.macro function number
    .type f\number, @function
f\number:
    .rept 10
        ld a1, 0(sp)
        addi a2, a2, \number % 2000
        xor a3, a1, a2
        beqz sp, . + 4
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
    li a0, 0
    li a7, 94 /* exit_group */
    ecall
