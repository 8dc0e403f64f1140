"""Runs tests/guest/vector_sequences.c under two emulators, and explains how they differ."""

import functools
import hashlib
import shlex
import tempfile
from pathlib import Path
from typing import NamedTuple, Sequence

import harness

Emulator = Sequence[harness.Arg]
STEP_BITS = 9  # one for each step, and one for the loop
ONES = ",rvv_ta_all_1s=true,rvv_ma_all_1s=true"


def cpu(vlen: int, policy: str = "") -> str:
    return f"rv64,v=true,zvbb=true,zfhmin=true,zvfh=true,vlen={vlen}{policy}"


@functools.cache
def program() -> Path:
    table = (harness.ROOT / "emu/riscv/vector/insns.h").read_bytes()
    return harness.guest("vector_sequences.c", "-O2", "-static", "-march=rv64gcv",
                         f"-DTABLE_{hashlib.sha256(table).hexdigest()}")  # so that it is built anew


class Batch(NamedTuple):
    cpu: str
    seed: int
    first: int
    size: int

    def command(self, emulator: Emulator, *more: harness.Arg) -> list[harness.Arg]:
        return [*emulator, "-cpu", self.cpu, program(), self.seed, self.first, self.size, *more]

    def run(self, emulator: Emulator, *more: harness.Arg) -> list[str]:
        with tempfile.TemporaryDirectory(prefix="tcg-stats-") as folder:
            result = harness.run(*self.command(emulator, *more), cwd=Path(folder), timeout=600)
        return result.stdout.splitlines()


def digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def disassemble(words: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="tcg-stats-") as folder:
        harness.run(harness.CROSS + "as", "-march=rv64gv", cwd=Path(folder),
                    input="".join(f".insn {word}\n" for word in words))
        listing = harness.run(harness.CROSS + "objdump", "-d", "a.out", cwd=Path(folder)).stdout
    return [" ".join(line.split()) for line in listing.splitlines() if ":\t" in line]


def explain(batch: Batch, number: int, right: Emulator, wrong: Emulator) -> str:
    """Sequence `number`, cut down to the steps that matter, and the state that differs."""
    one = batch._replace(first=number, size=1)
    kept = (1 << STEP_BITS) - 1
    if one.run(right, kept) == one.run(wrong, kept):
        command = shlex.join(map(str, batch.command(wrong)))
        return f"sequence {number} differs, but not alone: {command}"
    for step in reversed(range(STEP_BITS)):
        fewer = kept & ~(1 << step)
        kept = fewer if one.run(right, fewer) != one.run(wrong, fewer) else kept
    wanted, got = one.run(right, kept), one.run(wrong, kept)
    code = disassemble([line.split()[1] for line in wanted if line.startswith("code ")])
    turn = min(line[5] for line in {*wanted} ^ {*got} if line.startswith("after"))
    names = {"csrs", *" ".join(code).translate(str.maketrans(",.", "  ")).split()}
    after = "after" + turn
    return "\n".join([
        shlex.join(map(str, one.command(wrong, kept))), *code,
        *(line for line in wanted if line.startswith("before" + turn) and line.split()[1] in names),
        *[f"want {line}" for line in wanted if line.startswith(after) and line not in got][:4],
        *[f"got  {line}" for line in got if line.startswith(after) and line not in wanted][:4]])


def compare(batch: Batch, right: Emulator, wanted: list[str], other: Emulator) -> None:
    """Fails unless `other` prints `wanted`, which `right` did."""
    got = batch.run(other)
    numbers = [int(line.split()[0]) for line, theirs in zip(wanted, got) if line != theirs]
    assert not numbers, f"{len(numbers)} differ\n{explain(batch, numbers[0], right, other)}"
    assert got == wanted


PLAIN: Emulator = [harness.TBEMU, "-jit", "simd=off"]
OPTIONS = [["-jit", "verify=on"], ["-jit", "hot=0"], ["-jit", "hot=2", "-d", "tb-stats"],
           ["-jit", "hot=0,regs=3"], ["-jit", "v3=off"]]

# The digest of what QEMU 10 prints. `make check-rva23` checks these, and gives new ones.
KEPT = {
    Batch(cpu(128), 1, 0, 1500): "0e153e4d2b31fbae",
    Batch(cpu(256), 2, 1500, 1500): "189d0fed7b056319",
    Batch(cpu(1024), 3, 3000, 300): "862142a90f9600be",
    Batch(cpu(256, ONES), 4, 3300, 500): "630dac6e364b7dec",
}
