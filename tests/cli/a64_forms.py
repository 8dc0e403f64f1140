"""Seeded words for every row of the AArch64 table, sorted into forms by objdump.

A form is an instruction's text less its numbers, such as "sqshl v.8h, v.8h, #". So each size,
addressing mode and alias is one, whatever our own decoder thinks.
"""

import functools
import random
import re
import struct
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Iterable, NamedTuple, Optional

import harness

CROSS = harness.AARCH64.cross
RD, RN, RA, RM = FIELDS = (0, 5, 10, 16)  # where registers are
WORDS_PER_ROW, SAMPLES_PER_FORM = 96, 30  # a row of the base has fewer forms, and gets a third
CONDITIONS = "eq ne cs cc mi pl vs vc hi ls ge lt gt le al nv".split()
NUMBERS = (r"(?m)(?<=\b[xwvbhsdq])\d+|(?<=[#\[])-?\d[\w.+-]*|\b0x\w+|\bp(l[di]|st)l\d\w+|"
           f", ({'|'.join(CONDITIONS)})$")

ROWS = """
#include "emu/aarch64/base/insns.h"
#include "emu/aarch64/vector/rows.h"
#define RESERVED(...)
#define ROW(name, pattern, ...) <pattern>
#define X(group, name, pattern, ...) <pattern>
#define G(name) A64V_##name##_ROWS(X, name)
A64_BASE_ROWS A64V_GROUPS(G)
"""


class Pattern(NamedTuple):
    text: str
    mask: int
    bits: int

    @staticmethod
    def of(text: str) -> "Pattern":
        bits = text.replace(" ", "").ljust(32, ".")
        return Pattern(text, int("".join("01"[bit in "01"] for bit in bits), 2),
                       int("".join("01"[bit == "1"] for bit in bits), 2))

    def fits(self, word: int) -> bool:
        return word & self.mask == self.bits

    def word(self, rng: random.Random) -> int:
        """Fields of mostly zeros or ones are the edges of immediates, and 31 is sp or zero."""
        a, b = rng.getrandbits(32), rng.getrandbits(32)
        word = (a, a, a & b, a | b)[b & 3]
        if a & 1:
            word |= 31 << FIELDS[b >> 30]
        return settled(word & ~self.mask | self.bits)


CASP = Pattern.of("0. 001000 0.1")
HINTS = Pattern.of("1101010100 0 00 011 001")  # and barriers

# The fields that should be ones. Otherwise the manual lets a processor run the word or refuse it.
UNUSED = [(Pattern.of(".. 001000 ..0"), RA), (Pattern.of(".. 001000 01."), RM),
          (Pattern.of(".. 001000 1.0"), RM), (Pattern.of("100 11011 .10"), RA)]


def settled(word: int) -> int:
    for group, place in UNUSED:
        word |= 31 << place if group.fits(word) and not CASP.fits(word) else 0
    return word


class Sample(NamedTuple):
    word: int
    text: str
    registers: tuple[int, ...]  # those of FIELDS that hold a register, and may hold any other


@functools.cache
def rows() -> list[Pattern]:
    listing = harness.run(CROSS + "cpp", "-P", f"-I{harness.ROOT}", input=ROWS).stdout
    return [Pattern.of(text.replace('"', "")) for text in re.findall(r"<(.*?)>", listing, re.S)]


def patterns() -> list[Pattern]:
    """The rows, and the twins that some have in half precision."""
    twins = [(Pattern.of("0...1110 ..1..... 11...1"), 0x0060c000),
             (Pattern.of("0...1110 ..10000. ....10"), 0x00580000)]
    return rows() + [Pattern(row.text, row.mask | 1 << 22, row.bits ^ change)
                     for row in rows() for group, change in twins
                     if group.fits(row.bits) and row.mask >> 22 & 3 == 2]


def disassemble(words: Iterable[int]) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="tcg-stats-") as folder:
        path = Path(folder) / "words"
        path.write_bytes(b"".join(struct.pack("<I", word) for word in words))
        listing = harness.run(CROSS + "objdump", "-Dz", "-bbinary", "-maarch64",
                              "--no-show-raw-insn", path).stdout
    return re.findall(r":\t(.*?)\s*(?://.*)?$", listing, re.M)


def field(word: int, place: int) -> int:
    return word >> place & 31


def with_field(word: int, place: int, value: int) -> int:
    return word & ~(31 << place) | value << place


def is_access(word: int) -> bool:
    return word >> 25 & 5 == 4


def sample(row: Pattern, word: int, text: str) -> Optional[Sample]:
    """A field holds a register if the text names that number. Where more fields do than the text
    has registers, only a destination is sure, and nothing of an access."""
    named = [int(number) for number in
             re.findall(r"\b[xwvbhsdq](\d+)\b", re.sub(r"({v\d+)[^}]*", r"\1", text))]
    places = tuple(place for place in FIELDS
                   if field(word, place) in named and not field(row.mask, place) & 30)
    if len(places) <= len(named):
        return Sample(word, text, places)
    return None if is_access(word) else Sample(word, text, places[:places[0] == RD])


@functools.cache
def forms(seed: int) -> dict[str, list[Sample]]:
    """Some samples of each form, but for branches, traps, and moves of system registers."""
    rng = random.Random(seed)
    plain = [row for row in patterns() if row.bits >> 26 & 7 != 5 or HINTS.fits(row.bits)]
    drawn = {row.word(rng): row for row in plain
             for _ in range(WORDS_PER_ROW if row.bits >> 25 & 7 == 7 else WORDS_PER_ROW // 3)}
    texts = "\n".join(disassemble(drawn)).replace("\t", " ")
    names = re.sub(NUMBERS, "", texts).replace("zr", "")
    found: dict[str, list[Sample]] = defaultdict(list)
    for (word, row), text, name in zip(drawn.items(), texts.split("\n"), names.split("\n")):
        if len(found[name]) < SAMPLES_PER_FORM and not text.startswith((".inst", "udf")):
            found[name] += filter(None, [sample(row, word, text)])
    return {name: samples for name, samples in found.items() if samples}
