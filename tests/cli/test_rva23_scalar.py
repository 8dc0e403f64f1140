"""The newer scalar extensions against QEMU and binutils.

Zfh and Zbc are held to the system's QEMU. The rest need Debian 13's, and so `make check-rva23`.
"""

import itertools
import os
from unittest import mock

import differential
import harness
import instructions
import legality
import sequences
import test_processors
import test_random
import trixie
from test_random import SEEDS, counted, plain

MARCH = ("rv64gcv_zba_zbb_zbc_zbs_zcb_zcmop_zfa_zfh_zicbom_zicbop_zicboz_zicond_zihintntl"
         "_zihintpause_zimop_zawrs_zvbb")


def singles(seed, templates, formats):
    return [sequences.single(f"s{seed}_{i}", *use)
            for i, use in enumerate(itertools.product(templates, formats))]


@harness.only(harness.RISCV64)
class Sequences(harness.TestCase):
    agree = test_random.Random.agree

    def test_zfh_and_zbc(self):
        self.enterContext(mock.patch.multiple(
            differential, QEMU_CPU=["-cpu", "rv64,Zfh=true"],
            WITH_BITMANIP=f"{differential.WITH_BITMANIP}_zbc_zfh"))
        for seed in SEEDS:
            members = singles(seed, instructions.ZFH + instructions.ZBC, ["h", "h", "s", "d"])
            self.agree(members, seed, [[], plain("hot=0,regs=3")])

    def use_qemu_10(self):
        self.enterContext(mock.patch.object(harness, "QEMU", trixie.qemu()))
        self.enterContext(mock.patch.object(
            differential, "QEMU_CPU", ["-cpu", "rva23s64,zfh=true,zbc=true"]))
        self.enterContext(mock.patch.dict(
            os.environ, COMPILER_PATH=str(trixie.binutils(self.dir / "bin", MARCH))))
        differential.one_insn_option.cache_clear()
        self.addCleanup(differential.one_insn_option.cache_clear)

    def test_each_instruction_equals_qemu_10(self):
        self.use_qemu_10()
        settings = ["hot=0", "hot=0,regs=3", "hot=0,v3=off", "opt=off", "hardfp=off"]
        for seed in SEEDS:
            self.agree(singles(seed, instructions.NEWER, ["h", "s", "d", "mixed"]), seed,
                       [[], *map(plain, settings)])

    def test_mixtures_equal_qemu_10(self):
        self.use_qemu_10()
        for seed in SEEDS:
            members = sequences.mixtures(seed, 200,
                                         instructions.NEWER + instructions.NEWER_FAULTING)
            self.agree(members, seed, [[], *map(counted, ["hot=0", "hot=3,regs=3", "opt=off"])])


def scalar_words():
    """Every funct7 and funct3 of the opcodes that do not jump, and every such compressed word."""
    load_float, store_float, system = 0x07, 0x27, 0x73
    for opcode, funct7, funct3, rs2 in itertools.product(
            [0x03, load_float, 0x0f, 0x13, 0x1b, 0x23, store_float, 0x2f, 0x33, 0x3b, 0x43, 0x53,
             system], range(128), range(8), [0, 1, 2, 4, 5, 8, 28]):
        is_vector = opcode in (load_float, store_float) and funct3 in (0, 5, 6, 7)
        if not is_vector and (opcode != system or funct3 == 4):
            yield funct7 << 25 | rs2 << 20 | 10 << 15 | funct3 << 12 | opcode
    for word in range(0, 1 << 16, 7):
        jumps = word & 3 == 1 and word >> 13 >= 5 or word & 0xe07f == 0x8002
        if word & 3 != 3 and not jumps:
            yield word
    yield from (csr << 20 | 0x22f3 for csr in range(4096))  # csrr t0
    yield from test_processors.WORDS.values()


# Linux and RVA23 allow these, which user-mode QEMU never does; and QEMU reads the others without F.
CLEAN_AND_FLUSH = [0x15200f, 0x25200f]
FLOAT_CSRS = [0x1022f3, 0x2022f3, 0x3022f3]


@harness.only(harness.RISCV64)
class Tools(harness.TestCase):
    def test_the_same_words_are_illegal_as_under_qemu_10(self):
        qemu = trixie.qemu()
        words = list(scalar_words())
        program = legality.build(self.dir, words)
        cpus = [cpu for cpu in test_processors.RUNS
                if cpu.split(",")[0] not in ("any", "max") and "f=off" not in cpu]
        for cpu in [*cpus, "rva22u64", "rva22s64", "rva23s64", "shakti-c", "sifive-e51",
                    "rva23u64,v=false", "rv64,c=false", "rv64,m=false,a=false,zawrs=false",
                    "rv64,d=false,zfh=true", "rv64,zfhmin=true"]:
            with self.subTest(cpu):
                theirs = self.command(qemu, "-cpu", cpu.lower(), program).stdout
                ours = self.tbemu("-cpu", cpu, program).stdout
                self.assertEqual((len(ours), len(theirs)), (len(words), len(words)))
                meant = FLOAT_CSRS if cpu == "sifive-e51" else CLEAN_AND_FLUSH
                self.assertEqual([f"{word:#x} {mine}" for word, mine, other
                                  in zip(words, ours, theirs)
                                  if mine != other and word not in meant][:12], [])

    def test_the_text_is_that_of_objdump_2_44(self):
        folder = trixie.binutils(self.dir / "bin", MARCH)
        self.command(harness.BUILD / "tests/unit/disassemble_test", timeout=300,
                     env={"PATH": f"{folder}:{os.environ['PATH']}", "TCG_STATS_NEW_OBJDUMP": "1"})
