"""A program of RV64I alone that tries instructions, and prints 1 or 0 for each: whether it ran."""

from pathlib import Path

import harness

DRIVER = """
    .option norvc
    .globl _start
_start:
    li a0, 4            # SIGILL
    lla a1, action
    li a2, 0
    li a3, 8
    li a7, 134          # rt_sigaction
    ecall
    j next
ran:
    li t2, '1'
    j note
refused:
    li t2, '0'
note:
    lla t0, number
    ld t1, (t0)
    addi t1, t1, 1
    sd t1, (t0)
    lla t0, verdicts - 1
    add t0, t0, t1
    sb t2, (t0)
next:
    ld a2, number
    lla t0, cases
    slli t1, a2, 3
    add t0, t0, t1
    lla t1, cases_end
    beq t0, t1, end
    lla sp, scratch
    .irp r, s0, s1, a0, a1, a2, a3, a4, a5
    mv \\r, sp
    .endr
    jr t0
end:
    li a0, 1
    lla a1, verdicts
    li a7, 64           # write
    ecall
    li a0, 0
    li a7, 93           # exit
    ecall

    .data
    .balign 8
action:
    .dword refused, 0x40000000, 0   # SA_NODEFER, since the handler never returns
number:
    .dword 0
    .bss
    .balign 4096
    .zero 16384
scratch:
    .zero 4096
verdicts:
    .zero 200000
    .text
cases:
"""


def build(folder: Path, words: list[int]) -> Path:
    """No word may jump. One that accesses memory must do so through sp or x8 to x15. A compressed
    one is followed by c.nop, so the whole needs C."""
    cases = "".join(f".word {word if word & 3 == 3 else word | 1 << 16:#x}; j ran\n"
                    for word in words)
    source = folder / "legality.s"
    source.write_text(f"{DRIVER}{cases}cases_end:\n")
    return harness.compile_guest(source, folder / "legality", "-static", "-nostdlib", "-mno-relax",
                                 "-Wl,--no-relax")
