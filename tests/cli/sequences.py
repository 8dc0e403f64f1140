"""Seeded random RISC-V instruction sequences, as assembly for tests/guest/sequence_driver.c.

A sequence always ends, and touches only its frame. It is a tree: a Body lists Items, and an Item
holds lines and further Bodies. Any Item can be deleted and what is left is still a sequence.
"""

import contextlib
import itertools
import random
import re
from dataclasses import dataclass
from typing import Callable, Iterator, Union

import instructions
from instructions import edge_float, edge_integer

Item = list[Union[str, "Body"]]
Body = list[Item]

FORMATS = ["s", "d", "mixed"]
FLOATING = {f: instructions.floating(f) for f in "sd"}
FLOATING["mixed"] = FLOATING["s"] + FLOATING["d"]
POOL_WORDS = 1024
RA, SP, T0, A0, A7 = 1, 2, 5, 10, 17
SPARE = 4  # registers that a template or a construct may need at once


@dataclass
class Sequence:
    name: str
    base: int
    format: str
    seed: int
    rounds: int
    start: list[str]
    body: Body

    def listing(self) -> list[str]:
        return [*self.start, *lines(self.body)]


def lines(body: Body) -> Iterator[str]:
    for part in itertools.chain.from_iterable(body):
        yield from [part] if isinstance(part, str) else lines(part)


def bodies(body: Body) -> Iterator[Body]:
    """The body, then those inside it; the caller may delete from each before the walk goes on."""
    yield body
    for part in itertools.chain.from_iterable(body):
        if not isinstance(part, str):
            yield from bodies(part)


class Generator:
    """Makes one sequence. Each draws its own set of registers, from a few to all of them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rng = rng = random.Random(name)
        self.format = rng.choice(FORMATS)
        self.base = rng.choice([SP, rng.randrange(8, 16), rng.randrange(1, 32),
                                rng.randrange(1, 32)])
        self.x = self.some(rng.choice([range(1, 32)] * 3 + [[SP, *range(8, 16)]]), SPARE + 1)
        self.f = self.some(rng.choice([range(32)] * 3 + [range(8, 16)]), 2)
        self.held = [self.base]  # registers that must not be written here
        self.recent: list[int] = []
        self.templates: list[list[str]] = []
        self.labels = itertools.count()
        self.depth = 0

    def some(self, registers: Union[range, list[int]], least: int) -> list[int]:
        size = self.rng.choice([least, 8, self.rng.randint(8, 32), 32])
        return self.rng.sample(registers, min(size, len(registers)))

    def finish(self, body: Body, rounds: int) -> Sequence:
        """The base starts as a constant that the optimiser can see, or as one that it cannot."""
        base = f"x{self.base}"
        start = [f"lla {base}, arena + BASE", f"ld {base}, SELF({base})"][:self.rng.randint(1, 2)]
        return Sequence(self.name, self.base, self.format, self.rng.getrandbits(64), rounds,
                        start, body)

    # Operands

    def free(self) -> list[int]:
        return [r for r in self.x if r not in self.held]

    def destination(self) -> str:
        self.recent = [*self.recent[-2:], self.rng.choice(self.free())]
        return "zero" if self.rng.random() < 0.03 else f"x{self.recent[-1]}"

    def source(self) -> str:
        """Often a recent result, so that instructions feed each other."""
        pool = self.rng.choices([self.recent, self.x, self.held, [0]], [6, 12, 1, 1])[0]
        return f"x{self.rng.choice(pool or self.x)}"

    def fields(self) -> dict[str, Callable[[], object]]:
        rng = self.rng
        t, v = rng.sample(self.free(), 2)
        p = rng.choice([r for r in self.free() if 8 <= r < 16] or [t])

        def shift(width: int) -> int:
            return rng.choice([0, 1, width // 2, width - 1, *rng.sample(range(width), 3)])

        def same(value: object) -> Callable[[], object]:
            return lambda: value

        return {
            "d": self.destination, "s": self.source,
            "D": lambda: f"f{rng.choice(self.f)}", "F": lambda: f"f{rng.choice(self.f)}",
            "i": lambda: rng.choice([0, 1, -1, 255, 2047, -2048, rng.randint(-32, 31),
                                     rng.randint(-2048, 2047)]),
            "u": lambda: rng.choice([0, 1, 0x7ffff, 0x80000, 0xfffff, rng.getrandbits(20)]),
            "c": lambda: rng.randint(-32, 31) or 1,
            "h": lambda: shift(64), "w": lambda: shift(32),
            "m": lambda: rng.choice(["dyn"] * 5 + ["rne", "rtz", "rdn", "rup", "rmm"]),
            "k": lambda: hex(edge_integer(rng)), "K": lambda: hex(edge_float(rng, self.format)),
            "n": lambda: rng.randrange(32), "r": lambda: rng.randrange(5),
            "t": same(f"x{t}"), "v": same(f"x{v}"), "p": same(f"x{p}"), "B": same(f"x{self.base}"),
            "a": same(self.source()), "b": same(self.source()), "A": same(f"f{rng.choice(self.f)}"),
            "H": same(shift(64)), "W": same(shift(32)), "z": same(rng.randint(-1700, 1700)),
            "o": same(8 * rng.choice([0, 1, rng.randint(-32, 27)])),
        }

    def expand(self, template: str) -> Item:
        fields = self.fields()
        text: str = re.sub(r"\{(\w)\}", lambda match: str(fields[match[1]]()), template)
        return [*text.split("; ")]

    def instruction(self) -> Item:
        return self.expand(self.rng.choice(self.rng.choice(self.templates)))

    # Control flow

    def label(self) -> str:
        return f".L{self.name}_{next(self.labels)}"

    @contextlib.contextmanager
    def hold(self, *liked: int) -> Iterator[str]:
        """Takes a register, most often a liked one, that nothing else writes meanwhile."""
        choices = [r for r in liked * 2 if r not in self.held] + [self.rng.choice(self.free())]
        self.held.append(self.rng.choice(choices))
        yield f"x{self.held[-1]}"
        self.held.pop()

    def body(self, most: int = 6) -> Body:
        self.depth += 1
        body = [self.item() for _ in range(self.rng.randint(0, most))]
        self.depth -= 1
        return body

    def item(self) -> Item:
        if self.rng.random() > 0.4 / self.depth or self.depth > 3 or len(self.free()) < SPARE:
            return self.instruction()
        return self.rng.choices(
            [self.skip, self.diamond, self.loop, self.loop_in_memory, self.calls, self.switch,
             self.jump, self.recursion, self.odd_return, self.leave_the_cache],
            [6, 4, 5, 2, 4, 2, 2, 1, 1, 0.5])[0]()

    def branch(self, target: str) -> Item:
        template = self.rng.choice(instructions.BRANCHES)
        return self.expand(f"{template}, {target}")

    def skip(self) -> Item:
        end = self.label()
        return [*self.branch(end), self.body(3), f"{end}:"]

    def diamond(self) -> Item:
        other, end = self.label(), self.label()
        return [*self.branch(other), self.body(), f"j {end}", f"{other}:", self.body(), f"{end}:"]

    def loop_inside(self) -> tuple[str, str, Item]:
        """The labels at the top and after the end, and a loop's inside. It may have a second
        entry, an early exit, and a way round its second half."""
        top, middle, latch, end = (self.label() for _ in range(4))

        def maybe(target: str) -> Body:
            return [self.branch(target)] if self.rng.random() < 0.2 else []

        return top, end, [maybe(middle), f"{top}:", self.body(), maybe(end), maybe(latch),
                          f"{middle}:", self.body(3), f"{latch}:"]

    def loop(self) -> Item:
        with self.hold() as count:
            top, end, inside = self.loop_inside()
        start = self.rng.choice([f"li {count}, {self.rng.randint(1, 6)}",
                                 f"andi {count}, {{s}}, 3; addi {count}, {count}, 1"])
        again = self.rng.choice([f"bnez {count}, {top}", f"bgtz {count}, {top}",
                                 f"beqz {count}, {end}; j {top}"])
        step = self.rng.choice(["addi", "addiw"])
        return [*self.expand(start), *inside,
                *self.expand(f"{step} {count}, {count}, -1; {again}"), f"{end}:"]

    def slot(self) -> str:
        return f"SLOTS + {8 * self.depth}(x{self.base})"

    def repeat(self, times: int, top: str, inside: Item) -> Item:
        """A loop that counts in memory; `inside` holds the label `top`."""
        slot = self.slot()
        return [*self.expand(f"li {{t}}, {times}; sd {{t}}, {slot}"), *inside,
                *self.expand(f"ld {{t}}, {slot}; addi {{t}}, {{t}}, -1; sd {{t}}, {slot}; "
                             f"bnez {{t}}, {top}")]

    def loop_in_memory(self) -> Item:
        top, end, inside = self.loop_inside()
        return [*self.repeat(self.rng.randint(1, 5), top, inside), f"{end}:"]

    def long_loop(self, body: Body, times: int) -> Item:
        """Adds up some registers each time round, so that a passing error leaves a mark."""
        top = self.label()
        add = "ld {t}, 248({B}); rori {t}, {t}, 1; add {t}, {t}, {s}; sd {t}, 248({B})"
        return self.repeat(times, top, [f"{top}:", body, [self.expand(add) for _ in range(3)]])

    def transfer(self, link: str, target: str, through: str) -> Item:
        """A jump that sets `link` and may use the register `through`, which can be the same."""
        return self.expand(self.rng.choice([
            f"jal {link}, {target}", f"jal {link}, {target}",
            f"lla {through}, {target}; jalr {link}, {through}",
            f"lla {through}, {target} - {{z}} + 1; jalr {link}, {{z}}({through})",
            f"9: auipc {through}, %pcrel_hi({target}); jalr {link}, %pcrel_lo(9b)({through})",
            f"lla {through}, {target}; sd {through}, STACK(x{self.base}); "
            f"ld {through}, STACK(x{self.base}); jalr {link}, {through}"]))

    def calls(self) -> Item:
        """A function, perhaps with a tail call, and several calls of it."""
        function, tail, end = self.label(), self.label(), self.label()
        with self.hold(RA, RA, T0) as link:
            inside: Item = [self.body(), f"j {tail}", "unimp", f"{tail}:", self.body(2)]
            through = f"x{self.rng.choice(self.free())}"
        if self.rng.random() < 0.5:
            inside = [f"sd {link}, {self.slot()}", self.body(), f"ld {link}, {self.slot()}"]
        sites = [[*self.transfer(link, function, self.rng.choice([link, through])), self.body(2)]
                 for _ in range(self.rng.randint(1, 3))]
        return [sites, f"j {end}", f"{function}:", *inside, f"jr {link}", f"{end}:"]

    def switch(self) -> Item:
        table, end, cases = self.label(), self.label(), [self.label() for _ in range(4)]
        item = self.expand(f"andi {{t}}, {{s}}, 3; lla {{v}}, {table}; sh3add {{t}}, {{t}}, {{v}}; "
                           "ld {t}, 0({t}); jr {t}")
        item.append(f".pushsection .rodata; {table}: .dword {', '.join(cases)}; .popsection")
        for case in cases:
            item += [f"{case}:", self.body(2), [[f"j {end}"]] if self.rng.random() < 0.7 else []]
        return [*item, f"{end}:"]

    def jump(self) -> Item:
        """If it links, it looks like a call that never returns."""
        target, link = self.label(), self.rng.choice(["zero", self.destination()])
        return [*self.transfer(link, target, f"x{self.rng.choice(self.free())}"), "unimp",
                f"{target}:"]

    def recursion(self) -> Item:
        function, bottom, end = self.label(), self.label(), self.label()
        with self.hold(RA) as link, self.hold() as count:
            saved = f"sh3add {{t}}, {count}, {{B}}; * {link}, STACK + 8({{t}})"
            plain = [[self.instruction() for _ in range(3)] for _ in range(2)]
            return [*self.expand(f"andi {count}, {{s}}, 7; jal {link}, {function}; j {end}"),
                    f"{function}:", f"beqz {count}, {bottom}",
                    *self.expand(saved.replace("*", "sd")), plain[0], f"addi {count}, {count}, -1",
                    f"jal {link}, {function}", f"addi {count}, {count}, 1", plain[1],
                    *self.expand(saved.replace("*", "ld")), f"{bottom}:", f"jr {link}", f"{end}:"]

    def odd_return(self) -> Item:
        """A function that sometimes returns one instruction further on than its call."""
        function, end = self.label(), self.label()
        with self.hold(RA, T0) as link:
            return [f"jal {link}, {function}", *self.expand("xori {t}, {s}, 1"), f"j {end}",
                    f"{function}:", self.body(3),
                    *self.expand(f"andi {{t}}, {{s}}, 4; add {link}, {link}, {{t}}; jr {link}"),
                    f"{end}:"]

    def leave_the_cache(self) -> Item:
        if A0 in self.held or A7 in self.held or self.rng.random() < 0.3:
            return ["fence.i"]
        return ["li a7, 172", "ecall", "sgtz a0, a0"]  # getpid, whose answer varies


def single(name: str, template: str, format: str) -> Sequence:
    """One template on many operands, with the flags of each use kept in memory."""
    generator = Generator(name)
    generator.format, generator.x, generator.f = format, list(range(1, 32)), list(range(32))
    flags = "; fsflags {t}, zero; sb {t}, -256 + %d({B})" if re.search("{[ADF]}", template) else ""
    return generator.finish([generator.expand(template + flags.replace("%d", str(i)))
                             for i in range(8)], rounds=12)


def singles(seed: int) -> list[Sequence]:
    """Every template that is not mostly an address computation."""
    plain = [*instructions.INTEGER, *instructions.COMPRESSED, *instructions.IDIOMS,
             *instructions.CSR, *instructions.ATOMIC]
    uses = [(template, "d") for template in plain]
    uses += [(template, f) for f in FORMATS for template in FLOATING[f]]
    return [single(f"s{seed}_{i}", *use) for i, use in enumerate(uses)]


def mixture(name: str, always: list[str], times: int) -> Sequence:
    """A few families of instructions, or a few of their members, under random control flow."""
    generator = Generator(name)
    rng = generator.rng
    families = [instructions.INTEGER, instructions.INTEGER, instructions.COMPRESSED,
                instructions.IDIOMS, instructions.IDIOMS, instructions.MEMORY, instructions.MEMORY,
                instructions.ATOMIC, instructions.CSR, *[FLOATING[generator.format]] * 3]
    generator.templates = [rng.sample(family, rng.choice([4, len(family)]))
                           for family in rng.sample(families, rng.randint(2, 8))]
    generator.templates += [always] if always else []
    if rng.random() < 0.25:
        body = [generator.instruction() for _ in range(rng.choice([5, 20, 80]))]
    else:
        body = generator.body(20)
    if times > 1:
        return generator.finish([generator.long_loop(body, times)], rounds=2)
    return generator.finish(body, rounds=8)


def mixtures(seed: int, count: int, always: list[str], times: int = 1) -> list[Sequence]:
    """Each includes the templates `always`, and runs `times` times in each round."""
    return [mixture(f"m{seed}_{i}", always, times) for i in range(count)]


def pools(seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    for f in ["x", *FORMATS, "h"]:
        values = [edge_integer(rng) if f == "x" else edge_float(rng, f) for _ in range(POOL_WORDS)]
        yield f".globl pool_{f}; pool_{f}: .dword {', '.join(map(hex, values))}"


def assembly(sequences: list[Sequence], seed: int) -> str:
    """A source file with the sequences, their table, and the values that their states draw on."""
    text = ['.include "sequence_frame.inc"', ".globl sequences, sequences_start, sequences_end"]
    text += [f"doors {base}" for base in sorted({sequence.base for sequence in sequences})]
    text.append("sequences_start:")
    for s in sequences:
        text += [f"{s.name}:", *s.listing(), f"j leave_{s.base}"]
    text += ["sequences_end:", ".section .rodata", ".balign 8", "sequences:"]
    text += [f".dword {s.name}, enter_{s.base}, pool_{s.format}, {s.seed:#x}, {s.rounds}"
             for s in sequences]
    return "\n".join([*text, ".dword 0", *pools(seed), ""])
