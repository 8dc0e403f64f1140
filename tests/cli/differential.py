"""Holds tbemu to QEMU: instruction counts of any program, and the states of random sequences."""

import copy
import functools
import re
import shlex
import struct
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from subprocess import TimeoutExpired
from typing import Optional

import harness
import sequences
from sequences import Sequence

FREESTANDING = ["-static", "-nostdlib", "-ffreestanding", "-mno-relax"]
WITH_BITMANIP = harness.pick(riscv64="-march=rv64gc_zba_zbb_zbs", aarch64="-mcpu=neoverse-n1")
# The default of later versions allows misaligned atomics.
QEMU_CPU = ["-cpu", harness.pick(riscv64="rv64", aarch64="neoverse-n1")]
SHRINK_SECONDS = 40

# The words of sequence_driver.c's State.
FIELDS = [*(f"{8 * i}(base)" for i in range(-32, 32)), "fault pc", *(f"x{i}" for i in range(1, 32)),
          *(f"f{i}" for i in range(32)), "fcsr", "fault address", "signal", "sequence", "round"]
STATE = struct.Struct(f"<{len(FIELDS)}Q")
Counts = dict[int, int]


@functools.cache
def one_insn_option() -> str:
    """QEMU has renamed it."""
    known = "-one-insn-per-tb" in harness.run(harness.QEMU, "-h").stdout
    return "-one-insn-per-tb" if known else "-singlestep"


def qemu_counts(program: Path, log: Path, *options: str) -> Counter[int]:
    """How often QEMU, translating one instruction at a time, starts each address."""
    harness.run(harness.QEMU, one_insn_option(), "-d", "exec,nochain", "-D", log, *options, program,
                text=False)
    text = log.read_bytes()
    log.unlink()
    started = Counter(re.findall(rb"\[\w+/(\w+)/", text))
    started.subtract(re.findall(rb"^Stopped execution of TB chain before \S+ \[(\w+)", text, re.M))
    return Counter({int(address, 16): count for address, count in started.items()})


def stored_counts(store: Path) -> Counts:
    return dict(harness.sql(store, "SELECT addr, sum(executions) FROM insns WHERE executions != 0 "
                                   "GROUP BY addr"))


def count_difference(got: Counts, want: Counts) -> Optional[str]:
    wrong = sorted(a for a in got.keys() | want.keys() if got.get(a, 0) != want.get(a, 0))
    return "\n".join(f"count at {a:#x} is {got.get(a, 0)}, not {want.get(a, 0)}"
                     for a in wrong[:8]) or None


def states(output: bytes) -> list[dict[str, int]]:
    whole = output[:len(output) - len(output) % STATE.size]
    return [dict(zip(FIELDS, words)) for words in STATE.iter_unpack(whole)]


@dataclass
class Setting:
    """What a program needs besides its sequences."""
    seed: int
    address: int = 0x10000
    tick: int = 0  # microseconds between timer signals, which only tbemu's run gets


class Batch:
    """Sequences built into one program in `folder`, with what QEMU makes of them."""

    def __init__(self, folder: Path, members: list[Sequence], setting: Setting) -> None:
        self.folder, self.members, self.setting = folder, members, setting
        folder.mkdir(parents=True, exist_ok=True)
        text = sequences.assembly(members, setting.seed)
        (folder / "sequences.s").write_text(text)
        self.program = self.link("program", f"-Wa,-defsym,TICK={setting.tick}")
        self.reference = self.link("reference", "-Wa,-defsym,TICK=0,-defsym,REFERENCE=1")
        self.output = harness.run(harness.QEMU, *QEMU_CPU, self.reference, text=False).stdout
        self.countable = "czero" not in text  # the reference has branches in its place

    def link(self, name: str, *flags: str) -> Path:
        driver = harness.guest("sequence_driver.c", "-c", "-O2", "-mcmodel=medany", *FREESTANDING)
        layout = f"-Wl,--no-relax,-Ttext-segment={self.setting.address:#x}"
        return harness.compile_guest(self.folder / "sequences.s", self.folder / name, driver,
                                     WITH_BITMANIP, layout, *FREESTANDING, *flags)

    @functools.cached_property
    def symbols(self) -> dict[str, int]:
        return harness.symbols(self.program)

    @functools.cached_property
    def code(self) -> range:
        return range(self.symbols["sequences_start"], self.symbols["sequences_end"])

    @functools.cached_property
    def faults(self) -> Counter[int]:
        return Counter(state["fault pc"] for state in states(self.output) if state["fault pc"])

    @functools.cached_property
    def counts(self) -> Counts:
        """An instruction that faults has started, but has not retired."""
        if self.setting.tick:  # too long for QEMU's log: take the plainest run with no signals
            store = self.folder / "undisturbed.db"
            store.unlink(missing_ok=True)
            harness.run(harness.TBEMU, "-d", "tb-stats", "-o", store, "-jit", "regions=off",
                        self.reference, text=False)
            return self.own_counts(store)
        return qemu_counts(self.reference, self.folder / "log", *QEMU_CPU,
                           "-dfilter", f"{self.code.start:#x}+{len(self.code):#x}") - self.faults

    def own_counts(self, store: Path) -> Counts:
        """Those of the sequences."""
        return {at: count for at, count in stored_counts(store).items() if at in self.code}

    def state_difference(self, output: bytes) -> tuple[Sequence, str]:
        got, want = states(output), states(self.output)
        for mine, theirs in zip(got, want):
            if mine != theirs:
                wrong = [f"{name} is {mine[name]:#x}, under QEMU {theirs[name]:#x}"
                         for name in FIELDS if mine[name] != theirs[name]]
                where = f"round {theirs['round']}, fault pc {theirs['fault pc']:#x}"
                return self.members[theirs["sequence"]], "\n".join([where, *wrong[:12]])
        last = want[min(len(got), len(want) - 1)]
        return self.members[last["sequence"]], f"{len(got)} states, under QEMU {len(want)}"

    def difference(self, options: list[str]) -> Optional[tuple[Sequence, str]]:
        """The first sequence that tbemu, with these options, gets wrong, and how."""
        store = self.folder / harness.STORE
        store.unlink(missing_ok=True)
        try:
            result = harness.run(harness.TBEMU, *options, self.program, cwd=self.folder,
                                 status=None, text=False, timeout=5 + len(self.members) / 2)
        except TimeoutExpired as late:
            return self.state_difference(late.output or b"")[0], "did not end"
        if result.stdout != self.output or result.returncode != 0:
            sequence, how = self.state_difference(result.stdout)
            errors = result.stderr.decode(errors="replace")[-1000:]
            return sequence, f"{how}\nstatus {result.returncode}\n{errors}"
        if "tb-stats" not in options or not self.countable:
            return None
        got = self.own_counts(store)
        if got == self.counts:
            return None
        first = min(address for address, _ in got.items() ^ self.counts.items())
        owner = [member for member in self.members if self.symbols[member.name] <= first][-1]
        return owner, f"{count_difference(got, self.counts)}"


def shrink(sequence: Sequence, setting: Setting, options: list[str],
           folder: Path) -> Optional[Batch]:
    """The sequence alone, less every item that the difference does not need; None if it needs the
    other sequences."""
    sequence = copy.deepcopy(sequence)
    deadline = time.monotonic() + SHRINK_SECONDS

    def differs() -> bool:
        return Batch(folder, [sequence], setting).difference(options) is not None

    if not differs():
        return None
    for body in sequences.bodies(sequence.body):
        for index in reversed(range(len(body))):
            if time.monotonic() > deadline:
                break
            item = body.pop(index)
            if not differs():
                body.insert(index, item)
    return Batch(folder, [sequence], setting)


def explain(batch: Batch, options: list[str], sequence: Sequence, how: str) -> str:
    """Describes a difference, and leaves the smallest program that shows it under build/."""
    folder = harness.BUILD / "tests" / "failures" / sequence.name
    small = shrink(sequence, batch.setting, options, folder)
    if small:
        sequence, how = small.difference(options) or (sequence, how)
    kept = small or Batch(folder, batch.members, batch.setting)
    listing = "".join(f"    {line}\n" for line in sequence.listing())
    return (f"seed {batch.setting.seed}, sequence {sequence.name}, base x{sequence.base}"
            f"{'' if small else ', only among the other sequences'}:\n{listing}{how}\n"
            f"to repeat: {shlex.join([str(harness.TBEMU), *options, str(kept.program)])}")
