"""Holds tbemu to QEMU on the sequences of a64_sequences.py, and explains how they differ."""

import copy
import functools
import re
import shlex
import struct
import time
from collections import Counter
from pathlib import Path
from typing import Optional

import a64_forms
import a64_sequences
import differential
import harness
import sequences
from a64_sequences import Sequence

ARCH = harness.AARCH64
FLAGS = ["-static", "-nostdlib", "-ffreestanding", "-mgeneral-regs-only", "-fno-pie", "-no-pie"]
SHRINK_SECONDS = 20
AT_START = 100

# The words of sequence_driver.c's State.
FIELDS = [*(f"x{i}" for i in range(31)), "sp", "nzcv", "fpcr", "fpsr", "tpidr",
          *(f"v{i // 2}.d[{i % 2}]" for i in range(64)), "signal", "pc", "address", "round",
          *(f"memory+{at}" for at in range(0, a64_sequences.MEMORY_BYTES, 8))]
STATE = struct.Struct(f"<{len(FIELDS)}Q")
State = dict[str, int]


def states(output: bytes) -> list[State]:
    whole = output[:len(output) - len(output) % STATE.size]
    return [dict(zip(FIELDS, words)) for words in STATE.iter_unpack(whole)]


class Batch:
    """Sequences built into one program in `folder`, with what `qemu` makes of them."""

    def __init__(self, folder: Path, members: list[Sequence], seed: int,
                 qemu: list[harness.Arg]) -> None:
        self.folder, self.members, self.seed, self.qemu = folder, members, seed, qemu
        folder.mkdir(parents=True, exist_ok=True)
        source = folder / "sequences.s"
        source.write_text(a64_sequences.assembly(members, seed))
        driver = harness.guest("aarch64/sequence_driver.c", "-c", "-O2", *FLAGS,
                               "-fno-tree-loop-distribute-patterns", arch=ARCH)
        self.program = harness.compile_guest(source, folder / "program", driver, *FLAGS, arch=ARCH)
        self.output = self.reference()

    def reference(self, *verbose: str) -> bytes:
        output: bytes = harness.run(*self.qemu, self.program, *verbose, text=False).stdout
        return output

    def run(self, options: list[str], *verbose: str) -> harness.Result:
        (self.folder / harness.STORE).unlink(missing_ok=True)
        return harness.run(harness.TBEMU, *options, self.program, *verbose, cwd=self.folder,
                           status=None, text=False)

    @functools.cached_property
    def symbols(self) -> dict[str, int]:
        return harness.symbols(self.program, ARCH)

    @functools.cached_property
    def code(self) -> range:
        return range(self.symbols["sequences_start"], self.symbols["sequences_end"])

    @functools.cached_property
    def listing(self) -> dict[int, tuple[int, str]]:
        """The word and the text at each address."""
        text = harness.run(ARCH.cross + "objdump", "-d", f"--start-address={self.code.start}",
                           f"--stop-address={self.code.stop}", self.program).stdout
        return {int(address, 16): (int(word, 16), text.replace("\t", " "))
                for address, word, text in re.findall(r"^ *(\w+):\t(\w+) \t(.*)", text, re.M)}

    @functools.cached_property
    def faults(self) -> Counter[int]:
        return Counter(state["pc"] for state in states(self.reference("verbose"))
                       if state["signal"] not in (0, AT_START))

    @functools.cached_property
    def counts(self) -> differential.Counts:
        """An instruction that faults has started, but has not retired."""
        within = f"{self.code.start:#x}+{len(self.code):#x}"
        return differential.qemu_counts(self.program, self.folder / "log", *ARCH.qemu_options,
                                        "-dfilter", within) - self.faults

    def wrong(self, options: list[str]) -> list[Sequence]:
        """The sequences that tbemu gets wrong with these options."""
        result = self.run(options)
        done = len(result.stdout) // 8
        found = [member for i, member in enumerate(self.members[:done])
                 if result.stdout[8 * i:8 * i + 8] != self.output[8 * i:8 * i + 8]]
        if result.returncode or done < len(self.members):
            return [self.members[min(done, len(self.members) - 1)], *found]
        return found

    def miscounted(self) -> Optional[str]:
        """By the last run, which must have recorded."""
        stored = differential.stored_counts(self.folder / harness.STORE)
        return differential.count_difference(
            {address: count for address, count in stored.items() if address in self.code},
            self.counts)

    def first_difference(self, options: list[str]) -> list[str]:
        result = self.run(options, "verbose")
        start: State = {}
        text = " ".join(text for _, text in self.listing.values())
        numbers = {(letter in "xw", n) for letter, n in re.findall(r"\b([xwvbhsdq])(\d+)\b", text)}
        used = {"nzcv", "fpcr", "fpsr", *("vx"[is_general] + n for is_general, n in numbers)}
        for mine, theirs in zip(states(result.stdout), states(self.reference("verbose"))):
            start = theirs if theirs["signal"] == AT_START else start
            if mine != theirs:
                return [*(f"from {name} = {value:#018x}" for name, value in start.items()
                          if name.split(".")[0] in used),
                        *[f"{name} is {mine[name]:#018x}, under QEMU {theirs[name]:#018x}"
                          for name in FIELDS if mine[name] != theirs[name]][:8]]
        return [f"status {result.returncode}", result.stderr.decode(errors="replace")[-1000:]]

    def shrunk(self, sequence: Sequence, options: list[str]) -> Optional["Batch"]:
        """The sequence alone, less every item that the difference does not need; None if it needs
        the other sequences. The program is left under build/."""
        sequence, deadline = copy.deepcopy(sequence), time.monotonic() + SHRINK_SECONDS

        def alone() -> Batch:
            return Batch(harness.BUILD / "tests/failures" / sequence.name, [sequence], self.seed,
                         self.qemu)

        if not alone().wrong(options):
            return None
        for body in sequences.bodies(sequence.body):
            for index in reversed(range(len(body))):
                if time.monotonic() < deadline:
                    item = body.pop(index)
                    body[index:index] = [] if alone().wrong(options) else [item]
        return alone()

    def explain(self, wrong: list[Sequence], options: list[str]) -> str:
        lone = [[*sequences.lines(member.body)][-1] for member in wrong if len(member.body) == 1]
        words = [int(line.split()[1], 16) for line in lone if line.startswith(".inst")][:40]
        report = [f"{len(wrong)} differ with {shlex.join(options) or 'no options'}",
                  *(a64_forms.disassemble(words) if words else []), f"sequence {wrong[0].name}:"]
        small = self.shrunk(wrong[0], options)
        if not small:
            return "\n".join([*report, "only among the others", *wrong[0].assembly()])
        return "\n".join([*report, *(f"    {text}" for _, text in small.listing.values()),
                          *small.first_difference(options), "to repeat: " +
                          shlex.join([str(harness.TBEMU), *options, str(small.program)])])
