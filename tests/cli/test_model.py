"""-model: its misses against a plain simulator and against sums by hand, and their reports."""

import csv
import io
import re

import harness
import pages
import plain_model
from plain_model import KINDS

COLUMNS = ", ".join(KINDS)
SUMS = ", ".join(f"sum({kind})" for kind in KINDS)
LATEST = "run = (SELECT max(run) FROM runs)"

# For l1i, l1d and ll: the size, the ways and the line.
SHAPES = [((256, 2, 32), (1024, 4, 32), (4096, 8, 64)),
          ((128, 1, 16), (768, 3, 16), (2048, 16, 16)),
          ((512, 2, 256), (2048, 16, 128), (5120, 5, 256)),
          ((65536, 4, 64), (65536, 4, 64), (1048576, 8, 64))]

# 40 KiB of code, a hundred times over.
LOOP = """
    .option norvc
    .globl _start
    .balign 4096
_start: li a0, 100
1:  .rept 10235
    nop
    .endr
    addi a0, a0, -1
    beqz a0, 2f
    j 1b
2:  li a7, 93
    .balign 64
    ecall
"""

# A load, and then a store-conditional that has no reservation, ten times over.
UNRESERVED = """// flags: -O2 -static
#include "pick.h"
long cell;
int main(void) {
    for (int i = 0; i < 10; i++)
        __asm__ volatile(PICK("ld x5, (%0); sc.d x6, x5, (%0)", "ldr x5, [%0]; stxr w6, x5, [%0]")
                         : : "r"(&cell) : "x5", "x6", "memory");
}
"""


def option(shape):
    return ",".join(f"{key}={size}:{ways}:{line}"
                    for key, (size, ways, line) in zip(("l1i", "l1d", "ll"), shape))


class Simulated(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("model/mixed.c")

    def rows(self, *words):
        return csv.DictReader(io.StringIO(self.tbstats(*words, "--format", "csv").stdout))

    def misses(self):
        return self.sql(f"SELECT addr, {COLUMNS} FROM misses WHERE {LATEST} ORDER BY addr")

    def simulate(self, shape):
        """From the latest run's trace."""
        code = plain_model.instructions(self.program)
        blocks = {number: rest for number, *rest in self.sql(
            "SELECT translation, addr, guest_insns FROM translations JOIN blocks"
            f" USING (run, block) WHERE {LATEST}")}
        path = []
        for row in self.rows("pt", "dump"):
            marker = int(row["payload"], 16) if row["size"] == "4" else None
            pc, count = blocks.get(marker, (0, 0))
            for _ in range(count):
                path.append(pc)
                pc += code[pc].size
        values = ((int(row["addr"], 16), int(row["data_addr"], 16), int(row["size"]), row["kind"])
                  for row in self.rows("vars", "-n", 0))
        accesses = [(pc, address, size) for pc, address, size, kind in values
                    if kind == "read" or not code[pc].name.startswith(("amo", "ldadd"))]
        return plain_model.Model(*shape).run(code, path, accesses)

    @harness.both
    def test_each_instruction_misses_as_in_a_plain_simulator(self):
        for shape in SHAPES:
            with self.subTest(option(shape)):
                self.tbemu("-model", option(shape), "-vartrace", "reads,writes,locals",
                           "-jit", "hot=20", self.program)
                expected = self.simulate(shape)
                self.assertTrue(all(map(any, zip(*expected))))
                self.assertEqual(self.misses(), expected)

    def test_the_translator_s_choices_do_not_matter(self):
        self.tbemu("-model", option(SHAPES[0]), self.program)
        expected = self.misses()
        for options in ("-jit hot=0", "-jit hot=5,regs=4", "-jit hot=5,opt=off,pin=off",
                        "-jit hot=5,inherit=off,v3=off", "-singlestep", "-d nochain",
                        "-calls -bbv 100 -jit hot=5", "-count in=_start -jit hot=5,cache=16K"):
            with self.subTest(options):
                self.tbemu("-model", option(SHAPES[0]), *options.split(), self.program)
                self.assertEqual(self.misses(), expected)

    @harness.only(harness.RISCV64)
    def test_a_long_loop_worked_out_by_hand(self):
        self.tbemu("-model", "l1i=32K:8:64",
                   self.build("loop.S", LOOP, "-static", "-nostdlib", "-mno-relax"))
        # Ten lines take turns in each set of eight, and the ecall has one more. The branch is
        # predicted not to be taken, and is wrong only at the end.
        self.assertEqual(self.sql(f"SELECT {SUMS} FROM misses"), [(100 * 640 + 1, 0, 641, 1)])

    @harness.both
    def test_a_store_conditional_without_a_reservation_asks_for_no_line(self):
        for options in "hot=4000", "hot=0":
            self.tbemu("-model", "l1d=64:1:64", "-jit", options, self.build("sc.c", UNRESERVED))
            self.assertEqual(self.sql("SELECT sum(l1d_misses) FROM misses"
                                      f" WHERE function = 'main' AND {LATEST}"), [(1,)])

    def test_a_counted_part_has_the_misses_that_it_has_in_the_whole(self):
        self.tbemu("-model", option(SHAPES[0]), self.program)
        expected = self.sql(f"SELECT addr, {COLUMNS} FROM misses WHERE function = 'count_bits'"
                            " ORDER BY addr")
        self.tbemu("-model", option(SHAPES[0]), "-count", "in=count_bits", self.program)
        self.assertTrue(expected)
        self.assertEqual(self.misses(), expected)

    def test_it_changes_no_translation_statistic(self):
        program = harness.guest("counting/server.c")
        figures = []
        for options in (["-d", "tb-stats"], ["-model", "default"]):
            self.tbemu(*options, "-repeatable", "-jit", "hot=3", program, input="1[2]3")
            figures.append(self.sql(
                "SELECT translation, block, region, executions, ops, ops_opt, host_bytes,"
                " host_insns, cold_bytes, spills, syncs, fills, helper_calls, promoted"
                f" FROM translations WHERE {LATEST} ORDER BY translation"))
        self.assertGreater(sum(row[-1] for row in figures[0]), 50)
        self.assertEqual(*figures)

    def test_bad_values(self):
        for value, reason in (("", "unknown word"), ("l2=1M:8:64", "unknown word 'l2="),
                              ("ll=1M", "SIZE:WAYS:LINE"), ("l1d=32K:0:64", "1 to 16 ways"),
                              ("l1d=32K:8:48", "a line is a power of two"),
                              ("l1d=48K:8:64", "l1d=48K:8:64: the size must be"),
                              ("ll=1G:8:64", "at most 256M"), ("l1i=32K:8:128", "lines of ll")):
            self.assertIn(reason, self.tbemu("-model", value, self.program, status=1).stderr)


class Sweeps(harness.TestCase):
    """The caches hold 512 and 32,768 lines. Each sweep makes ten passes."""

    CACHES = "l1i=32K:8:64,l1d=32K:8:64,ll=2M:16:64"

    def setUp(self):
        super().setUp()
        self.record("a")

    def record(self, label, *words, model=CACHES):
        self.tbemu("-cpu", "max", "-model", model, "-label", label,
                   harness.guest("model/sweeps.c"), *words)

    def test_misses_worked_out_by_hand(self):
        found = {row["function"]: (row["l1d_misses"], row["ll_misses"])
                 for row in self.tbstats_json("data", "--by", "site", "-n", 0)
                 if row["reads"] + row["writes"] >= 80}
        expected = {"fits_l1": (512, 512), "fits_ll": (10 * 1024, 1024),
                    "fits_nowhere": (10 * 65536, 10 * 65536), "eight_in_a_set": (8, 8),
                    "nine_in_a_set": (10 * 9, 9), "straddles": (2 * 64, 2 * 64),
                    "in_threads": (2 * 256, 2 * 256)}  # the fork child finds its lines there
        self.assertEqual({name: found[name] for name in expected}, expected)
        vectors = harness.pick(riscv64=[2, 4], aarch64=[1] * 6)
        self.assertEqual(self.sql("SELECT l1d_misses FROM misses WHERE function = 'vectors'"
                                  " AND l1d_misses ORDER BY addr")[-len(vectors):],
                         [(count,) for count in vectors])

    def test_the_default_caches(self):
        self.record("b", model="default")
        self.assertEqual(self.tbstats_json("summary")["model"],
                         "l1i=64K:4:64,l1d=64K:4:64,ll=1M:8:64")

    def test_every_report_adds_up_to_the_view(self):
        [totals] = self.sql(f"SELECT {SUMS} FROM misses")
        summary = self.tbstats_json("summary")
        self.assertEqual(tuple(summary[kind] for kind in KINDS), totals)
        self.assertEqual(summary["model"], self.CACHES)
        for by in ("block", "function", "line", "module", "opcode"):
            rows = self.tbstats_json("top", "--by", by, "-n", 0, "--sort", "l1d_misses")
            self.assertEqual(tuple(sum(row[kind] for row in rows) for kind in KINDS), totals, by)
            self.assertGreaterEqual(rows[0]["l1d_misses"], 9 * 65536)
        threads = [self.tbstats_json("summary", "--thread", number) for number in (1, 2, 3)]
        self.assertEqual(tuple(sum(each[kind] for each in threads) for kind in KINDS), totals)

        [own] = self.sql(f"SELECT {SUMS} FROM misses WHERE function = 'fits_ll'")
        annotation = self.tbstats_json("annotate", "fits_ll")
        for rows in (annotation["lines"], annotation["code"], [annotation["function"]]):
            self.assertEqual(tuple(sum(row[kind] for row in rows) for kind in KINDS), own)
        self.assertRegex(self.tbstats("annotate", "fits_ll").stdout,
                         r"10,240 +1,02\d .* ((c\.)?sd|str)")

        harness.require("callgrind_annotate")
        self.tbstats("export", "callgrind", "-o", "out")
        listing = self.command("callgrind_annotate", "--show-percs=no", "--threshold=100",
                               "--show=L1iMisses,L1dMisses,LLMisses,Mispredicts", "out").stdout
        for name, expected in (("PROGRAM TOTALS", totals), (r"\S*:fits_ll ", own)):
            [cells] = re.findall(rf"^([\d, ]+) {name}", listing, re.M)
            self.assertEqual(tuple(map(int, cells.replace(",", "").split())), expected)

    def test_by_field(self):
        rows = self.tbstats_json("data", "--by", "field", "--sort", "l1d_misses", "-n", 1)
        self.assertEqual([(row["field"], row["l1d_misses"], row["ll_misses"]) for row in rows],
                         [("record.value", 4096, 4096)])
        layout = {row["field"]: row["l1d_misses"] for row in self.tbstats_json("data", "record")}
        self.assertEqual([layout[name] for name in ("key", "value", "beside")], [0, 4096, 0])

    def test_diff_and_gates(self):
        self.record("b", *"x" * 100)
        [change] = self.tbstats_json("diff", "a", "b", "--by", "function", "--sort", "l1d_misses",
                                     "-n", 1)["changes"]
        self.assertEqual((change["function"], change["delta"]), ("nine_in_a_set", 100 * 90))
        self.tbstats("diff", "a", "b", "--fail-if", "l1d_misses>+1%", status=3)
        self.tbstats("diff", "a", "b", "--fail-if", "ll_misses>+1%")
        self.assertEqual(self.tbstats_json("summary", "--run", "all")["mispredicts"],
                         self.sql("SELECT sum(mispredicts) FROM misses")[0][0])

        self.record("other", model="l1d=16K:8:64")
        self.tbemu("-cpu", "max", "-d", "tb-stats", "-label", "none",
                   harness.guest("model/sweeps.c"))
        for run, reason in (("other", "the same -model"), ("none", "-model default")):
            refused = self.tbstats("diff", "a", run, "--fail-if", "ll_misses>+1%", status=1)
            self.assertIn(reason, refused.stderr)
        for command in ("top", "data"):
            self.assertIn("-model default",
                          self.tbstats(command, "--sort", "ll_misses", status=1).stderr)
        self.assertNotIn("mispredicts", self.tbstats_json("summary", "--run", "all"))


class Page(pages.PageTest):
    def test_it_ranks_functions_and_shows_lines(self):
        self.record("-model", "default")
        self.open()
        [top] = self.tbstats_json("top", "--by", "function", "--sort", "mispredicts", "-n", 1)
        self.assertEqual(self.browser.texts("#misses td[data-column=mispredicts]")[0],
                         f"{top['mispredicts']:,}")
        self.assertIn("say nothing of cycles", self.text("#misses"))
        self.browser.click(pages.ROWS, "leaf")
        self.assertLessEqual(set(KINDS), set(self.browser.texts(".opened .lines th")))
