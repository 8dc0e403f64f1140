"""The view vector_insns, and the reports on it, against what a guest counts itself."""

import harness
import pages

VIEW = """SELECT addr, sew, CAST(lmul * 8 AS INT), executions, elements, capacity
          FROM vector_insns WHERE run = (SELECT max(run) FROM runs)"""


def guest():
    return harness.guest("riscv/lengths.c")


def record(test, *options):
    """Gives the guest's own counts, as rows of VIEW."""
    output = test.tbemu("-d", "tb-stats", *options, guest()).stdout
    symbols = harness.symbols(guest())
    return {(symbols[label], *map(int, counts))
            for label, *counts in map(str.split, output.splitlines())}


@harness.only(harness.RISCV64)
class View(harness.TestCase):
    def test_sums_of_vl_equal_the_guests_own(self):
        for options in ["", "-jit hot=0", "-jit hot=3,regs=3", "-jit regions=off", "-jit opt=off",
                        "-jit hot=2,cache=16K", "-jit simd=off", "-one-insn-per-tb",
                        "-calls -pt soft", "-cpu max,vlen=256", "-cpu max,vlen=1024 -jit hot=5"]:
            with self.subTest(options):
                own = record(self, *options.split())
                labels = {row[0] for row in own}
                self.assertEqual((len(labels), len(own)), (8, 13))
                self.assertEqual({row for row in self.sql(VIEW) if row[0] in labels}, own)

    def test_it_has_every_vector_instruction_but_vset(self):
        record(self)
        self.assertEqual(
            self.sql("SELECT module, addr, function, opcode, sum(executions) FROM vector_insns "
                     "GROUP BY addr"),
            self.sql("SELECT module, addr, function, opcode, executions FROM insns WHERE executions"
                     " AND class IN ('vector', 'vector-load', 'vector-store') ORDER BY addr"))

    def test_an_illegal_vtype_has_no_shape(self):
        program = self.build("whole.s", ".option arch, +v; .globl _start; _start: li t0, -1\n"
                             "vsetvl zero, t0, t0; vl1re8.v v1, (sp); li a0, 0; li a7, 93; ecall\n")
        self.tbemu("-d", "tb-stats", program)
        self.assertEqual([row[1:] for row in self.sql(VIEW)], [(None, None, 1, 0, 0)])


@harness.only(harness.RISCV64)
class Reports(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.own = record(self)

    def rows(self, by, *options):
        rows = self.tbstats_json("vector", "--by", by, "-n", 0, *options)
        return {row["opcode" if by == "opcode" else "function"]: row for row in reversed(rows)}

    def own_total(self, label, column):
        address = harness.symbols(guest())[label]
        return sum(row[column] for row in self.own if row[0] == address)

    def test_a_function_that_runs_half_empty(self):
        row = self.rows("function")["run_half_empty"]
        wanted = dict(vector_insns=15000, vsets=5000, sew=32, lmul=1, shape="e32,m1", mean_vl=2,
                      fill=50, elements=30000, capacity=60000, idle=30000, accesses=10000,
                      masked=5000, strided=5000, indexed=5000, scalar=row["retired"] - 20000)
        self.assertEqual({name: row[name] for name in wanted}, wanted)
        self.assertAlmostEqual(row["vector_share"], 100 * 15000 / row["retired"], 1)
        self.assertAlmostEqual(row["vset_share"], 100 * 5000 / row["retired"], 1)
        self.assertIn(("run_half_empty", row["retired"]),
                      self.sql("SELECT function, retired FROM functions"))
        self.assertRegex(self.rows("function")["under_any_type"]["shape"], r"^e\d+,mf?\d\+$")

    def test_each_grouping_has_every_element(self):
        [(elements,)] = self.sql("SELECT sum(elements) FROM vector_insns")
        for by in ["function", "block", "opcode"]:
            rows = self.tbstats_json("vector", "--by", by, "-n", 0)
            self.assertEqual(sum(row["elements"] for row in rows), elements, by)
        self.assertEqual(self.rows("opcode")["vadd.vv"]["elements"], self.own_total("strip_add", 4))

    def test_loops_say_what_stayed_scalar_and_what_is_idle(self):
        loops = self.rows("loop")
        scalar = loops["stay_scalar"]
        source = (harness.GUESTS / "riscv/lengths.c").read_text().splitlines()
        self.assertIn("sum * 5", source[scalar["line"] - 1])
        self.assertEqual((scalar["vector_insns"], scalar["fill"], scalar["retired"] % 100000),
                         (0, None, 0))
        self.assertEqual(loops["strip_mine"]["elements"], 2 * self.own_total("strip_add", 4))
        self.assertNotIn("under_any_type", loops)
        for key, function in [("scalar", "stay_scalar"), ("idle", "strip_mine")]:
            text = self.tbstats("vector", "--by", "loop", "--sort", key, "--function", "st*").stdout
            self.assertRegex(text.splitlines()[1], rf"\b{function}\b")

    def test_threads_and_joined_runs(self):
        whole = self.own_total("strip_add", 4)
        for options in [["--thread", 2], ["--process", 2]]:
            self.assertEqual(self.rows("opcode", *options)["vadd.vv"]["elements"], whole // 3)
        record(self, "-cpu", "max,vlen=256")
        self.assertEqual(self.rows("opcode", "--run", "all")["vadd.vv"]["elements"], 2 * whole)

    def test_annotate(self):
        code = self.tbstats_json("annotate", "run_half_empty")["code"]
        self.assertEqual([(row["instruction"].split()[0], row["sew"], row["mean_vl"], row["fill"])
                          for row in code if row["sew"]],
                         [(name, 32, 2, 50) for name in ["vmv.v.i", "vlse32.v", "vluxei32.v"]])
        self.assertRegex(self.tbstats("annotate", "run_half_empty").stdout,
                         r"vlse32.v .* e32,m1 +2\.0 +50\.00%")
        self.assertNotIn("fill", self.tbstats("annotate", "stay_scalar").stdout)

    def test_runs_with_nothing_to_show(self):
        self.tbemu("-d", "tb-stats", harness.guest("riscv/told.c"))
        self.assertIn("none of this code ran a vector instruction", self.tbstats("vector").stdout)
        self.tbemu("-d", "tb-stats:jit", guest())
        self.assertIn("no execution counts", self.tbstats("vector", status=1).stderr)


@harness.only(harness.RISCV64)
class Page(pages.PageTest):
    def test_vectors_have_a_section_and_show_beside_their_instructions(self):
        record(self)
        self.open()
        self.assertRegex(self.text("#vectors .panel:first-of-type tbody tr"),
                         r"run_half_empty.*e32,m12\.050\.00%")
        block = self.tbstats_json("vector", "--by", "block", "--sort", "indexed")[0]["block"]
        self.browser.open(self.page, f"#vector-block={block}")
        self.assertIn("e32,m1 · mean vl 2.0 · 50", self.text("#vectors td.guest"))
