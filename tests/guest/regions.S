// flags: -static -nostdlib -march=rv64gc_zbb
# Loops whose exits and slow transfers can be counted by hand; see tests/cli/test_regions.py.
    .option norelax
    .macro function name
    .type \name, @function
\name:
    .endm

    .globl _start
    function _start
    li s1, 40
    jal collide
    li a0, 17               # SIGCHLD
    li a1, 0
    li a7, 220              # clone
    ecall
    bnez a0, 1f
    li s1, 7
    jal collide
    j finish
1:  li a0, -1
    li a1, 0
    li a2, 0
    li a3, 0
    li a7, 260              # wait4
    ecall
    li s1, 100
    lla s2, steady_target
    j steady

# 100 jumps to one place.
    function steady
    addi s1, s1, -1
    jr s2
steady_target:
    beqz s1, 1f
    j steady
1:  li s1, 25

# 25 calls that return one instruction late.
1:  jal skipper
    .word 0
    addi s1, s1, -1
    bnez s1, 1b
    li s1, 10500
    li s3, 500
    lla s2, usual
    j guarded

    function skipper
    addi ra, ra, 4
    ret

# 10,000 calls of one function, and then 500 of another.
    function guarded
    jalr s2
    addi s1, s1, -1
    bne s1, s3, 1f
    lla s2, unusual
1:  bnez s1, guarded
    li s1, 10000
    li s3, 300
    j leaky

    function usual
    ret
    function unusual
    ret

# 10,000 turns, of which only the last 300 go by `detour`.
    function leaky
    xori a0, a0, 0x5a
    addi s1, s1, -1
    blt s1, s3, detour
leaky_again:
    j leaky
    function detour
    bnez s1, leaky
    ld s1, 0(sp)
    addi s1, s1, -1
    beqz s1, finish
    li s1, 20000000
    li a0, -1
    li a1, 3

# With an argument: time is spent in a division, which has few bytes, and not in what has many.
    function divide
    divu a0, a0, a1
    .rept 4
    xori a2, a2, 0x123
    rori a2, a2, 1
    .endr
    not a0, a0
    addi s1, s1, -1
    bnez s1, divide

    function finish
    li a0, 0
    li a7, 93               # exit
    ecall

# s1 jumps, in turn to two places that share a slot of the table of jumps.
    function collide
    lla s2, near
    lla s3, far
    j swap
    function swap
    mv t1, s2
    mv s2, s3
    mv s3, t1
    jr t1
    function near
    addi s1, s1, -1
    bnez s1, swap
    ret
    .org near + (1 << 16)
    function far
    addi s1, s1, -1
    beqz s1, 1f
    j swap
1:  ret
