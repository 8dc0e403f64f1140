# A very small run of two processes. It prints "ran", and with an argument then sends itself SIGKILL.
    .globl _start
    .type _start, @function
_start:
#ifdef __aarch64__
    mov x0, 17              // SIGCHLD
    mov x1, 0
    mov x8, 220             // clone
    svc 0
    mov x19, x0
    mov x9, 100
1:  sub x9, x9, 1
    cbnz x9, 1b
    cbz x19, 2f
    mov x0, -1
    mov x2, 0
    mov x3, 0
    mov x8, 260             // wait4
    svc 0
    mov x0, 1
    adr x1, text
    mov x2, 4
    mov x8, 64              // write
    svc 0
    ldr x9, [sp]
    sub x9, x9, 1
    cbz x9, 2f
    mov x8, 172             // getpid
    svc 0
    mov x1, 9
    mov x8, 129             // kill
    svc 0
2:  mov x0, 0
    mov x8, 93              // exit
    svc 0
#else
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
#endif
    .size _start, . - _start

    .section .rodata
text:
    .ascii "ran\n"
