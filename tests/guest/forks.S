# A very small run of two processes. It prints "ran", and with an argument then sends itself SIGKILL.
    .globl _start
    .type _start, @function
_start:
    li a0, 17               # SIGCHLD
    li a1, 0
    li a7, 220              # clone
    ecall
    mv s0, a0
    li t0, 100
1:  addi t0, t0, -1
    bnez t0, 1b
    beqz s0, 2f
    li a0, -1
    li a2, 0
    li a3, 0
    li a7, 260              # wait4
    ecall
    li a0, 1
    lla a1, text
    li a2, 4
    li a7, 64               # write
    ecall
    ld t0, 0(sp)
    addi t0, t0, -1
    beqz t0, 2f
    li a7, 172              # getpid
    ecall
    li a1, 9
    li a7, 129              # kill
    ecall
2:  li a0, 0
    li a7, 93               # exit
    ecall
    .size _start, . - _start

    .section .rodata
text:
    .ascii "ran\n"
