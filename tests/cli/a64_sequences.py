"""Seeded random AArch64 sequences, as assembly for tests/guest/aarch64/sequence_driver.c.

Their instructions are the samples of a64_forms.py, with other registers. A sequence always ends,
and touches only the driver's State. It is a tree, as those of sequences.py are.
"""

import contextlib
import itertools
import random
import re
from dataclasses import dataclass
from typing import Iterator

import a64_forms
from a64_forms import CONDITIONS, RA, RD, RM, RN, Sample, field, is_access, with_field
from instructions import edge_integer
from sequences import Body, Item, lines

MEMORY, MEMORY_BYTES = 832, 384  # in the driver's State
POOLS = ["b", "h", "s", "d", "fh", "fs", "fd"]
POOL_BYTES = 4096

# {d} is a destination and {s} a source, {t} is one register throughout, {c} a condition, {i} a
# number below 32, and {B} the base.
SYSTEM = [
    "dmb ish", "dsb ish", "msr ssbs, 1; mrs {d}, ssbs; msr ssbs, {s}; mrs {d}, ssbs; msr ssbs, 0",
    *(f"mrs xzr, {name}" for name in ["cntfrq_el0", "cntvct_el0", "ctr_el0", "midr_el1"]),
    "mrs {d}, dczid_el0",
    *(f"mrs {{d}}, {name}" for name in ["nzcv", "fpcr", "fpsr", "tpidr_el0", "tpidrro_el0"]),
    "msr nzcv, {s}", "msr tpidr_el0, {s}", "and {t}, {s}, 0xff; msr fpsr, {t}",
    "mrs {d}, fpsr; msr fpsr, xzr", "and {t}, {s}, 1 << 27; msr fpsr, {t}",
    "and {t}, {s}, 0x07c00000; msr fpcr, {t}", "msr fpcr, xzr",
    f"add {{t}}, {{B}}, {MEMORY} + 7 * {{i}}; dc zva, {{t}}",
    *(f"{name}, {{B}}" for name in ["dc cvau", "dc cvac", "dc civac", "dc cvap", "ic ivau"]),
    "mov x8, 172; svc 0; cmp x0, 0; cset x0, gt",  # getpid, whose answer varies
]
TRAPS = ["brk {i}", "udf {i}", "hlt 0", "hvc 0", "mrs {d}, sctlr_el1"]
BRANCHES = [*(f"b.{condition}" for condition in CONDITIONS), "cmp {s}, {s}; b.{c}",
            "cmp {w}, {i}; b.{c}", "fcmp d{i}, d{i}; b.{c}", "cbz {s},", "cbnz {s},", "cbz {w},",
            "cbnz {w},", "tbz {s}, {i},", "tbnz {s}, {i},", "tbz {s}, 32 + {i},", "tbnz {s}, 63,"]

# Mixtures draw on a few of these, which are searched for in the forms.
FAMILIES = [
    r"^(adds|subs|ands|bics|negs|cmp|cmn|tst|ccm.|adcs?|sbcs?|ngcs?|fc?cmpe?) ",
    r"^(cs\w+|cin[cv]|cneg|ccm.|fcsel|fccmpe?|cmp) ",
    r"^(?!f)\w+ (w|x|sp)[^[v]*$", r"^(mov.?|[su]xt.|[su]?bf\w+|ls[lr]|asr|and|add|sub) [wx][^v]*$",
    r"^(ld|st)\w+ [wx].*\[", r"^(ld|st)\w+ [bhsdq]", r"^(ld|st)[1-4]", r"\[(x|sp)",
    r"^(f|[su]cvtf)[^v]*$", r"^f\w+ s, [sw]", r"^f\w+ d, [dx]", r"^f\w+ v\.[24]s", r"^f\w+ v\.2d",
    r"^[^f].*v\.(8|16)b", r"^[^f].*v\.[48]h", r"^[^f].*v\.[24]s", r"^[^f].*v\.2d",
    r"^(mov|dup|[su]mov|fmov|movi|ext|zip.|uzp.|trn.|tb[lx]) .*v", r"v\.",
]


@dataclass
class Sequence:
    name: str
    base: int
    pool: str
    seed: int
    rounds: int
    body: Body
    stray: bool = False

    def assembly(self) -> list[str]:
        """The base starts as a constant that the optimiser can see, or as one that it cannot."""
        base = f"x{self.base}"
        if self.stray:
            return [f"{self.name}: mov x29, x0; mov x30, x0", *lines(self.body), "b leave"]
        start = f"adrp {base}, state; add {base}, {base}, :lo12:state"
        return [f"{self.name}:", start if self.seed & 1 else f"mov {base}, x30",
                f"ldp x29, x30, [{base}, 232]", *lines(self.body), f"str x30, [{base}, 240]",
                "b leave"]


def encoded(word: int) -> str:
    return f".inst {word:#010x}"


class Generator:
    """Makes one sequence. Each draws its own set of registers, from a few to all of them."""

    def __init__(self, name: str, seed: int) -> None:
        self.name, self.forms = name, a64_forms.forms(seed)
        self.rng = rng = random.Random(name)
        self.base = rng.randrange(9, 29)
        self.held = [self.base]  # registers that must not be written here
        self.registers = rng.sample(range(31), rng.choice([9, 9, 12, 31]))
        self.recent: list[int] = []
        self.families: list[list[str]] = []
        self.faults = False
        self.labels = itertools.count()
        self.depth = 0

    def finish(self, body: Body, pool: str, rounds: int) -> Sequence:
        return Sequence(self.name, self.base, pool, self.rng.getrandbits(64), rounds, body)

    # Instructions

    def register(self) -> int:
        """Often a recent one, so that instructions feed each other."""
        while True:
            is_recent = self.recent and self.rng.random() < 0.5
            number = self.rng.choice(self.recent if is_recent else self.registers)
            if number not in self.held:
                return number

    def expand(self, template: str) -> Item:
        same = f"x{self.register()}"
        fields = {"d": lambda: f"x{self.register()}", "s": lambda: f"x{self.register()}",
                  "w": lambda: f"w{self.register()}", "c": lambda: self.rng.choice(CONDITIONS),
                  "i": lambda: str(self.rng.randrange(32)), "t": lambda: same,
                  "B": lambda: f"x{self.base}"}
        text: str = re.sub(r"\{(\w)\}", lambda match: fields[match[1]](), template)
        return [*text.split("; ")]

    def renamed(self, sample: Sample) -> int:
        word = sample.word
        for place in sample.registers:
            number = self.register()
            if place == RM and re.search(r"\.h\[\d\]$", sample.text):  # its top bit is the lane's
                number = number % 16 | field(word, RM) & 16
            word = with_field(word, place, number)
        return word

    def is_predictable(self, sample: Sample, word: int) -> bool:
        """Whether an access's registers overlap only where that has one meaning."""
        numbers = {place: {field(word, place)} for place in {*sample.registers, RN}}
        if sample.text.startswith("casp"):
            if word & 0x10001:
                return False
            for place in RD, RM:
                numbers[place] = {field(word, place), field(word, place) + 1}
            if numbers[RM] & {*self.held}:
                return False
        if not re.search(r"!|\],|^(st|ld)[al]?x|^cas|\[\w+, [xw]", sample.text):
            del numbers[RN]
        return sum(map(len, numbers.values())) == len(set().union(*numbers.values()))

    def index(self, sample: Sample, word: int) -> tuple[Item, int]:
        """What sets the register that an address adds, and all that the address adds."""
        if match := re.search(r"\[\w+, #(-?\d+)", sample.text):
            return [], int(match[1])
        match = re.search(r"\[\w+, ([xw])\d+(?:, (\w+)(?: #(\d))?)?", sample.text)
        if not match:
            return [], 0
        value, register = self.rng.randint(0 if match[2] == "uxtw" else -9, 9), field(word, RM)
        junk = [f"movk x{register}, {self.rng.getrandbits(16)}, lsl 32"] * (match[1] == "w")
        return [f"mov x{register}, {value}", *junk], value << int(match[3] or 0)

    def address(self, sample: Sample, word: int) -> Item:
        """Sets the registers of an address in the State's memory, or else one that faults."""
        item, added = self.index(sample, word)
        base = "sp" if field(word, RN) == 31 else f"x{field(word, RN)}"
        is_aligned = base == "sp" or not re.match(r"(ld|st)(u?r|t|n?p|\d)", sample.text)
        offset = MEMORY + self.rng.randint(16, MEMORY_BYTES - 80) - added
        offset &= -16 if is_aligned or self.rng.random() < 0.5 else -1
        if self.faults and self.rng.random() < 0.3:
            offset += 1 << 23
        sign, size = ("add", offset) if offset >= 0 else ("sub", -offset)
        item.append(f"{sign} {base}, x{self.base}, {size & 0xfff}")
        if size >> 12:
            item.append(f"{sign} {base}, {base}, {size & ~0xfff}")
        elif base != "sp" and not self.faults and self.rng.random() < 0.01:
            item.append(f"movk {base}, {self.rng.getrandbits(8) << 8}, lsl 48")  # a tag
        return item

    def chance_to_succeed(self, sample: Sample, word: int) -> Item:
        """What comes between the address and a store that has a condition."""
        base = "sp" if field(word, RN) == 31 else f"x{field(word, RN)}"
        if re.match(r"stl?x", sample.text):
            is_pair = word >> 21 & 1
            has_zero = field(word, RD) == 31 or is_pair and field(word, RA) == 31
            if has_zero or self.rng.random() < 0.2:
                return ["clrex"]
            load = word | 1 << 22 | 31 << RM | (0 if is_pair else 31 << RA)
            return [encoded(load), f"mvn x{field(word, RD)}, x{field(word, RD)}"]
        if sample.text.startswith("cas") and field(word, RM) < 30 and self.rng.random() < 0.6:
            first, width = field(word, RM), "wx"[word >> 30 & 1]
            if sample.text.startswith("casp"):
                return [f"ldp {width}{first}, {width}{first + 1}, [{base}]"]
            return [f"ldr x{first}, [{base}]"]
        return []

    def access(self, sample: Sample) -> Item:
        if "[" not in sample.text:  # a literal, which is some of the code
            distance = self.rng.randint(-9, 9) % 2**19
            return [encoded(self.renamed(sample) & 0xff00001f | distance << 5)]
        for _ in range(200):
            word = self.renamed(sample)
            if self.is_predictable(sample, word):
                return [*self.address(sample, word), *self.chance_to_succeed(sample, word),
                        encoded(word)]
        return []

    def instance(self, form: str) -> Item:
        if form in BRANCHES:
            return self.skip(form, [self.expand("mvn {t}, {t}")])
        if form not in self.forms:
            return self.expand(form)
        sample = self.rng.choice(self.forms[form])
        if is_access(sample.word):
            return self.access(sample)
        word = self.renamed(sample)
        self.recent = [*self.recent[-2:], field(word, RD) % 31]
        return [encoded(word)]

    def instruction(self) -> Item:
        return self.instance(self.rng.choice(self.rng.choice(self.families)))

    # Control flow

    def label(self) -> str:
        return f".L{self.name}_{next(self.labels)}"

    @contextlib.contextmanager
    def hold(self, number: int) -> Iterator[str]:
        self.held.append(number)
        yield f"x{number}"
        self.held.pop()

    def body(self, most: int = 6) -> Body:
        self.depth += 1
        body = [self.item() for _ in range(self.rng.randint(0, most))]
        self.depth -= 1
        return body

    def item(self) -> Item:
        if self.rng.random() > 0.3 / self.depth or self.depth > 2:
            return self.instruction()
        return self.rng.choices([self.option, self.diamond, self.loop, self.calls, self.jump],
                                [6, 3, 5, 2, 1])[0]()

    def branch(self, target: str) -> Item:
        return self.expand(f"{self.rng.choice(BRANCHES)} {target}")

    def skip(self, branch: str, body: Body) -> Item:
        end = self.label()
        return [*self.expand(f"{branch} {end}"), body, f"{end}:"]

    def option(self) -> Item:
        return self.skip(self.rng.choice(BRANCHES), self.body(3))

    def diamond(self) -> Item:
        other, end = self.label(), self.label()
        return [*self.branch(other), self.body(), f"b {end}", f"{other}:", self.body(), f"{end}:"]

    def loop(self) -> Item:
        """Its count either sets the flags or lets them live round the loop."""
        top, end = self.label(), self.label()
        with self.hold(self.rng.choice([r for r in range(9, 29) if r not in self.held])) as count:
            leave: Body = [self.branch(end)] if self.rng.random() < 0.2 else []
            again = self.rng.choice([f"subs {count}, {count}, 1; b.ne {top}",
                                     f"sub {count}, {count}, 1; cbnz {count}, {top}"])
            return [f"mov {count}, {self.rng.randint(1, 6)}", f"{top}:", self.body(), leave,
                    self.body(3), *again.split("; "), f"{end}:"]

    def calls(self) -> Item:
        if 30 in self.held:
            return self.option()
        function, end = self.label(), self.label()
        with self.hold(30):
            inside = self.body()
        ways = [f"bl {function}", f"adr {{t}}, {function}; blr {{t}}"]
        sites = [[*self.expand(self.rng.choice(ways)), self.body(2)]
                 for _ in range(self.rng.randint(1, 3))]
        back = self.rng.choice(["ret", "ret", "br x30"])
        return [sites, f"b {end}", f"{function}:", inside, back, f"{end}:"]

    def jump(self) -> Item:
        target, way = self.label(), self.rng.choice(["br", "ret"])
        return [*self.expand(f"adr {{t}}, {target}; {way} {{t}}; udf 0"), f"{target}:"]


def pool_for(form: str) -> str:
    """By the first source, or else the destination."""
    widths = re.findall(r"(?:\.\d*| )([bhsd])\b", form) or ["d"]
    width = widths[min(1, len(widths) - 1)]
    return "f" + width if form.startswith("f") and width != "b" else width


def chosen_forms(seed: int, wanted: str) -> list[str]:
    forms = [*a64_forms.forms(seed), *SYSTEM, *TRAPS, *BRANCHES]
    return [form for form in forms if re.search(wanted, form)]


def singles(seed: int, wanted: str, rounds: int, copies: int = 1) -> list[Sequence]:
    """Lone instructions of each form in which the regular expression `wanted` is found."""
    made = []
    for number, form in enumerate(chosen_forms(seed, wanted) * copies):
        generator = Generator(f"s{seed}_{number}", seed)
        made.append(generator.finish([generator.instance(form)], pool_for(form), rounds))
    return made


def mixtures(seed: int, wanted: str, count: int) -> list[Sequence]:
    """A few families of instructions, or a few of their members, under random control flow."""
    chosen = [form for form in chosen_forms(seed, wanted) if form not in TRAPS + BRANCHES]
    families = [[form for form in chosen if re.search(family, form) and form not in SYSTEM]
                for family in FAMILIES] + [[form for form in chosen if form in SYSTEM]]
    families = [family for family in families if family] or [chosen]
    made = []
    for number in range(count):
        generator = Generator(f"m{seed}_{number}", seed)
        rng = generator.rng
        some = rng.choices(families, k=rng.randint(1, 4)) + families[:rng.choice([0, 1, 2, 3])]
        generator.families = [rng.choices(family, k=rng.choice([4, 200])) for family in some]
        generator.faults = rng.random() < 0.15
        generator.families += [TRAPS] if generator.faults and rng.random() < 0.3 else []
        if rng.random() < 0.25:
            body = [generator.instruction() for _ in range(rng.choice([5, 20, 80]))]
        else:
            body = generator.body(20)
        made.append(generator.finish(body, pool_for(generator.families[0][0]), rounds=6))
    return made


def strays(seed: int, count: int, avoided: list[a64_forms.Pattern]) -> list[Sequence]:
    """Words of the rows, words a bit or two away from those, and any words. A direct branch is made
    to go to the next instruction, and every register holds an address that faults."""
    rng, rows = random.Random(seed), a64_forms.patterns()
    made = []
    for number in range(count):
        word = rows[number % len(rows)].word(rng) if rng.random() < 0.85 else rng.getrandbits(32)
        for _ in range(rng.randrange(3)):
            word ^= 1 << rng.randrange(10, 32)
        word = a64_forms.settled(word)
        if word >> 26 & 31 == 5:
            word = word & ~0x3ffffff | 1
        elif word >> 26 & 31 == 13 or word >> 25 == 0x2a:
            word = word & ~(0x7ffff << 5) | 1 << 5
        if not any(pattern.fits(word) for pattern in avoided):
            made.append(Sequence(f"w{seed}_{number}", 0, "d", 0, 1, [[encoded(word)]], stray=True))
    return made


def edge_float(rng: random.Random, bits: int, tame: bool) -> int:
    fraction_bits = {16: 10, 32: 23, 64: 52}[bits]
    top, ones = (1 << bits - 1 - fraction_bits) - 1, (1 << fraction_bits) - 1
    noise, one = rng.getrandbits(fraction_bits), top // 2
    exponents = [0, 0, 1, 2, top, top, top - 1, top - 2, one, one - 1, one // 2, rng.randrange(top),
                 one + rng.choice([15, 16, 30, 31, 32, 62, 63, 64, 127, -14, -15, -24, -126, -127])]
    fractions = [noise, noise & ~(ones >> 3), 0, 0, 1, ones, ones >> rng.randrange(fraction_bits),
                 ones & ~(ones >> rng.randrange(fraction_bits))]
    exponent = one + rng.randint(-3, 5) if tame else rng.choice(exponents) & top
    fraction = rng.choice(fractions[:2] if tame else fractions)
    return rng.getrandbits(1) << bits - 1 | exponent << fraction_bits | fraction


def edge_lane(rng: random.Random, bits: int) -> int:
    near = rng.choice([0, 0, 1 << bits - 1, 1 << bits - 1, 1 << rng.randrange(bits), 1 << bits // 2,
                       -1 << bits // 2 - 1, 1 << bits // 2 - 1, bits, -bits])
    values = [near + rng.choice([-1, 0, 0, 1]), rng.getrandbits(bits), rng.randint(-bits, bits)]
    return rng.choice(values + [edge_integer(rng)] * (bits == 64)) % (1 << bits)


def pool(rng: random.Random, name: str) -> str:
    """The first third of a pool of floats is tame, so that whole vectors have no NaN."""
    size = 1 << "bhsd".index(name[-1])
    count = POOL_BYTES // size
    values = [edge_float(rng, 8 * size, i < count // 3) if name[0] == "f"
              else edge_lane(rng, 8 * size) for i in range(count)]
    return f".{size}byte ".replace("1", "") + ", ".join(map(hex, values))


def assembly(sequences: list[Sequence], seed: int) -> str:
    """A source file with the sequences, their table, and the values that their states draw on."""
    rng = random.Random(seed)
    return "\n".join([
        ".arch armv8.2-a+ssbs", ".globl sequences, pools", "sequences_start:",
        *(line for sequence in sequences for line in sequence.assembly()),
        "sequences_end:", ".section .rodata", ".balign 8", "sequences:",
        *(f".8byte {s.name}, {s.seed:#x}; .4byte {s.rounds}; "
          f".2byte {POOLS.index(s.pool)}, {s.stray:d}" for s in sequences),
        ".8byte 0", "pools:", *(pool(rng, name) for name in POOLS), ""])
