# The way into and out of a generated sequence. Each sequence keeps one register, its base, pointing
# at the middle of the frame's memory; enter_N and leave_N serve those whose base is xN.

    .equ BASE, 256      # the base, from the start of the frame; the rest are from the base
    .equ X, 256
    .equ F, 512
    .equ FCSR, 768
    .equ SELF, 808
    .equ ENTRY, 816
    .equ SLOTS, 824     # one for each level of nesting
    .equ STACK, 1024    # return addresses of a recursion

# Loads or stores all 32 registers of a kind, but for number `skip`.
.macro each op, kind, offset, base, skip
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        .if \n != \skip
            \op \kind\n, \offset + 8 * \n(\base)
        .endif
    .endr
.endm

.macro doors b
enter_\b:
    lla t0, driver_registers
    each sd, x, 0, t0, -1
    ld t0, FCSR(a0)
    fscsr t0
    mv x\b, a0
    each fld, f, F, x\b, -1
    each ld, x, X, x\b, \b
    ld x\b, ENTRY(x\b)
    jr x\b
leave_\b:
    each sd, x, X, x\b, -1
    each fsd, f, F, x\b, -1
    mv a0, x\b
    tail back_to_driver
.endm

# With REFERENCE, what QEMU 7.2 cannot do is spelt out as the manual defines it. Both forms of an
# instruction have one size, so that all addresses agree.

# QEMU's ctzw counts on into the upper half when the lower half is zero.
.macro ctzw rd, value
    .option push
    .option norvc
    .ifdef REFERENCE
        sext.w \rd, \value
        .insn i 0x1b, 1, \rd, \rd, 0x601
    .else
        .insn i 0x1b, 1, \rd, \value, 0x601
        nop
    .endif
    .option pop
.endm

# QEMU lacks Zicond.
.macro czero funct3, zero_when, rd, value, condition
    .option push
    .option norvc
    .ifdef REFERENCE
        \zero_when \condition, . + 12
        mv \rd, \value
        j . + 8
        li \rd, 0
    .else
        .insn r 0x33, \funct3, 7, \rd, \value, \condition
        .fill 3, 4, 0x13
    .endif
    .option pop
.endm

.macro czero.eqz operands:vararg
    czero 5, beqz, \operands
.endm

.macro czero.nez operands:vararg
    czero 7, bnez, \operands
.endm

    .section .rodata
    .balign 8
    .globl tick_microseconds
tick_microseconds:
    .dword TICK

    .bss
    .balign 8
driver_registers:
    .zero 256

    .text
# The driver uses no floating point, so only its integer registers come back.
back_to_driver:
    frcsr t0
    sd t0, FCSR(a0)
    lla t0, driver_registers
    each ld, x, 0, t0, 5
    ret
