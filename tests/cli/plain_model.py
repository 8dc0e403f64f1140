"""The model of docs/model.md, written plainly, for instructions as objdump lists them."""

import collections
import re

import harness

KINDS = ("l1i_misses", "l1d_misses", "ll_misses", "mispredicts")
BRANCH = harness.pick(riscv64=r"b(eq|ne|ltu?|geu?)|c\.b(eq|ne)z", aarch64=r"b\...|[ct]bn?z")
ACCESS = harness.pick(riscv64=r"(c\.)?[ls][bhwd](u|sp)?|amo.*", aarch64=r"(ld|st)u?r.*|ldadd")
Insn = collections.namedtuple("Insn", "size name operands")


def instructions(program):
    listing = harness.run(harness.CROSS + "objdump", "-d", "-M", "no-aliases", program).stdout
    return {int(address, 16): Insn(len(bits) // 2, name, operands) for address, bits, name, operands
            in re.findall(r"^ +(\w+):\t(\w+) +\t(\S+)\t?(\S*)", listing, re.M)}


def is_access(insn):
    return re.fullmatch(ACCESS, insn.name)


def is_indirect(insn):
    return (insn.name in ("jalr", "c.jalr", "c.jr", "br", "blr") and
            (insn.name, insn.operands) != ("c.jr", "ra"))


class Cache:
    def __init__(self, size, ways, line):
        self.ways, self.line = ways, line
        self.sets = [[] for _ in range(size // ways // line)]

    def lacks(self, address):
        number = address // self.line
        lines = self.sets[number % len(self.sets)]
        lacked = number not in lines
        lines[:] = [number, *(line for line in lines if line != number)][:self.ways]
        return lacked


class Model:
    def __init__(self, l1i, l1d, ll):
        self.caches = {"l1i_misses": Cache(*l1i), "l1d_misses": Cache(*l1d)}
        self.last = Cache(*ll)
        self.history, self.counters, self.targets = 0, collections.Counter(), {}
        self.misses = collections.defaultdict(collections.Counter)  # by address and kind

    def access(self, pc, kind, address, size):
        cache = self.caches[kind]
        for line in range(address - address % cache.line, address + size, cache.line):
            if cache.lacks(line):
                self.misses[pc].update({kind: 1, "ll_misses": self.last.lacks(line)})

    def branch(self, pc, taken):
        index = (pc * 0x9e3779b1 % 2**32 >> 18) + self.history
        if (self.counters[index] >= 2) != taken:
            self.misses[pc]["mispredicts"] += 1
        self.counters[index] = max(0, min(3, self.counters[index] + (1 if taken else -1)))
        self.history = (2 * self.history + taken) % 256

    def jump(self, pc, target):
        index = pc * 0x9e3779b1 % 2**32 >> 20
        if self.targets.get(index) != target:
            self.misses[pc]["mispredicts"] += 1
        self.targets[index] = target

    def run(self, code, path, accesses):
        """`path` is the address of each instruction that ran, and `accesses` has the instruction's
        address, the data's and the size of each access. Returns rows as in the view `misses`."""
        accesses = iter(accesses)
        for pc, then in zip(path, [*path[1:], None]):
            insn = code[pc]
            self.access(pc, "l1i_misses", pc, insn.size)
            if is_access(insn):
                by, address, size = next(accesses)
                assert by == pc, f"the trace lacks the access at {pc:#x}"
                self.access(pc, "l1d_misses", address, size)
            elif re.fullmatch(BRANCH, insn.name):
                self.branch(pc, then != pc + insn.size)
            elif is_indirect(insn):
                self.jump(pc, then)
        assert next(accesses, None) is None
        return sorted((pc, *(counts[kind] for kind in KINDS)) for pc, counts in self.misses.items())
