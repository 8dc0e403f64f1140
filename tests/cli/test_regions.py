"""Regions and the dispatcher's counts, in the views, in `jit` and `show`, and on the page. The
counts are worked out in tests/guest/regions.S."""

import lzma
import signal

import harness
from pages import PageTest

COUNTS = ("table_misses", "wrong_returns", "failed_guards")
GROUPINGS = ("block", "function", "region", "opcode", "op")


def leaky_region(test):
    (region,), = test.sql("SELECT region FROM regions JOIN blocks USING (run, block)"
                          " WHERE function = 'leaky' ORDER BY entries DESC LIMIT 1")
    return region


@harness.only(harness.RISCV64)
class Regions(harness.TestCase):
    def record(self, *options, args=()):
        self.store.unlink(missing_ok=True)
        self.tbemu("-d", "tb-stats", "-jit", "hot=4000", *options, harness.guest("regions.S"),
                   *args)

    def dispatches(self):
        rows = self.sql("SELECT function, sum(table_misses), sum(wrong_returns), sum(failed_guards)"
                        " FROM dispatches JOIN blocks USING (run, block) GROUP BY 1")
        return {name: tuple(counts) for name, *counts in rows}

    def test_the_dispatcher_s_counts_are_exact_in_every_mode(self):
        """A first jump to any place misses. A wrong return then looks its target up."""
        expected = {"swap": (47, 0, 0), "steady": (1, 0, 0), "skipper": (1, 25, 0),
                    "guarded": (2, 0, 500)}
        for options in ([], ["-calls"], ["-pt", "soft"], ["-bbv", 1000], ["-jit", "regs=3"]):
            with self.subTest(options):
                self.record(*options)
                self.assertEqual(self.dispatches(), expected)
        self.assertEqual(self.sql(f"SELECT {', '.join(COUNTS)} FROM threads ORDER BY thread"),
                         [(44, 25, 500), (7, 0, 0)])

    def test_switches_change_what_the_dispatcher_does(self):
        self.record("-jit", "guards=off")
        self.assertEqual(self.dispatches()["guarded"], (2, 0, 0))
        self.record("-jit", "lookup=off,regions=off")
        self.assertEqual(self.dispatches(), {"swap": (47, 0, 0), "steady": (100, 0, 0),
                                             "skipper": (25, 25, 0), "guarded": (10500, 0, 0)})
        self.assertEqual(self.sql("SELECT * FROM regions"), [])

    def test_the_commands_have_the_same_counts(self):
        self.record()
        for by in ("block", "function", "region"):
            rows = self.tbstats_json("jit", "--by", by, "-n", 0)
            self.assertEqual([sum(row[name] for row in rows) for name in COUNTS], [51, 25, 500], by)
        for name, function in zip(COUNTS, ("swap", "skipper", "guarded")):
            self.assertEqual(self.tbstats_json("jit", "--sort", name)[0]["function"], function)
        self.assertIn("51 table misses, 25 wrong returns and 500 failed guards",
                      self.tbstats("jit").stdout)
        for process, misses in ((1, 40), (2, 7)):
            shown = self.tbstats_json("show", "swap", "--process", process)
            self.assertEqual([each["table_misses"] for each in shown["translations"]], [misses])

    def test_a_loop_with_a_side_exit(self):
        """It is entered once when it is made, and again after each detour but the last."""
        self.record("-jit", "unroll=off")
        region = leaky_region(self)
        self.assertEqual(self.sql("SELECT blocks, entries, side_exits, ended_by FROM regions"
                                  " WHERE region = ?", region), [(2, 300, 300, "untranslated")])
        shown = self.tbstats_json("show", f"region:{region}")
        symbols = harness.symbols(harness.guest("regions.S"))
        self.assertEqual(
            [(int(row["addr"], 16), row["executions"], row["side_exits"])
             for row in shown["blocks"]],
            [(symbols["leaky"], 6000, 300), (symbols["leaky_again"], 5700, 0)])
        self.assertEqual(
            [(row["translation"], row["kind"], row["count"], row["taken"], row["target"],
              row["left_out"]) for row in shown["exits"]],
            [(region, "branch", 300, 5.0, "detour", "untranslated")])
        self.assertEqual(shown["region"]["insns_per_entry"], (6000 * 3 + 5700) / 300)
        row, = [row for row in self.tbstats_json("jit", "--by", "region")
                if row["region"] == region]
        for name in ("blocks", "entries", "side_exits", "insns_per_entry", "hg", "ended_by"):
            self.assertEqual(row[name], shown["region"][name], name)
        self.assertIn("code that had not run yet", self.tbstats("show", f"region:{region}").stdout)
        self.assertIn(f"show region:{region}", self.tbstats("show", "leaky").stdout)

    def test_the_registers_are_those_of_the_host_code(self):
        self.record()
        region = leaky_region(self)
        head = self.tbstats_json("show", f"region:{region}")["blocks"][0]
        holders = {guest: host for host, guest in
                   (pair.split("=") for pair in head["registers"].split())}
        code = self.tbstats_json("show", "--translation", region)["code"]
        self.assertIn(f"xor {holders['a0']}, 0x5a", [line["text"] for line in code])
        self.record("-jit", "pin=off")
        shown = self.tbstats_json("show", f"region:{leaky_region(self)}")
        self.assertEqual(shown["blocks"][0]["registers"], "")

    def test_an_inlined_call_and_its_guard(self):
        self.record()
        row = self.tbstats_json("jit", "--by", "region", "--sort", "failed_guards")[0]
        blocks = self.tbstats_json("show", f"region:{row['region']}")["blocks"]
        call, = [i for i, each in enumerate(blocks) if each["failed_guards"]]
        self.assertEqual([(each["function"], each["inlined"]) for each in blocks[call:call + 2]],
                         [("guarded", 0), ("usual", 1)])
        self.assertEqual(blocks[call]["executions"] - blocks[call + 1]["executions"],
                         row["failed_guards"])
        most_taken = self.tbstats_json("show", f"region:{row['region']}")["exits"][0]
        self.assertEqual((most_taken["kind"], most_taken["count"]),
                         ("failed-guard", row["failed_guards"]))

    def test_each_reason_to_grow_no_further(self):
        loop = ".globl _start\n_start: li s1, {}\n1: {}\naddi s1, s1, -1\nbnez s1, 1b\n{}"
        end = "li a0, 0\nli a7, 93\necall\n"
        jumps = ".rept {}\nj 2f\n2:\n.endr".format
        rare = "andi t0, s1, 1023\nbnez t0, 2f\nli t1, 1\n2:"
        inner = f"li s2, 500\nj 3f\n3: {jumps(30)}\naddi s2, s2, -1\nbnez s2, 3b\n"
        for reason, text in {
                "size": loop.format(5000, jumps(100), end),
                "unlikely": loop.format(5000, rare, end),
                "no way on": ".globl _start\n_start: li s1, 5000\n1: lla t1, 1b\nlla t2, 2f\n"
                             "addi s1, s1, -1\nseqz t3, s1\nsub t2, t2, t1\nmul t2, t2, t3\n"
                             f"add t1, t1, t2\njr t1\n2: {end}",
                "other region": loop.format(5000, inner, end),
        }.items():
            with self.subTest(reason):
                self.store.unlink(missing_ok=True)
                program = self.build("loop.S", text, "-static", "-nostdlib")
                self.tbemu("-d", "tb-stats", "-jit", "guards=off", program)
                self.assertIn((reason,), self.sql("SELECT ended_by FROM regions"))

    def test_every_grouping_has_the_same_cost_and_time(self):
        self.record("-sample", 10000, args=["divide"])
        tables = {by: self.tbstats_json("jit", "--by", by, "-n", 0, "--sort", "time")
                  for by in GROUPINGS}
        time = sum(row["time"] for row in self.tbstats_json("top", "-n", 0))
        for by, rows in tables.items():
            self.assertEqual(sum(row["cost"] for row in rows),
                             sum(row["cost"] for row in tables["block"]), by)
            self.assertAlmostEqual(sum(row["time"] for row in rows), time, delta=0.2, msg=by)
        self.assertEqual([rows[0].get("function", rows[0].get(by)) for by, rows in tables.items()],
                         ["divide", "divide", "divide", "divu", "divu"])
        self.assertGreater(tables["op"][0]["time"], tables["op"][0]["share"])

    def test_what_is_no_promoted_region(self):
        self.record()
        region = leaky_region(self)
        self.assertIn(f"is in region:{region}",
                      self.tbstats("show", f"region:{region + 1}", status=1).stderr)
        self.assertIn("no region 9999", self.tbstats("show", "region:9999", status=1).stderr)
        self.assertIn("not 'x'", self.tbstats("show", "region:x", status=2).stderr)
        self.assertIn("first translation", self.tbstats("show", "region:1").stdout)
        narrowed = self.tbstats_json("show", f"region:{region}", "--process", 1)
        self.assertEqual((narrowed["region"]["entries"], narrowed["exits"]), (None, []))

    def test_runs_that_recorded_less(self):
        for level, entries, has_registers in (("jit", None, True), ("exec", 300, False)):
            self.store.unlink(missing_ok=True)
            self.tbemu("-d", f"tb-stats:{level}", harness.guest("regions.S"))
            (region,), = self.sql("SELECT min(region) FROM regions JOIN blocks USING (run, block)"
                                  " WHERE function = 'leaky'")
            shown = self.tbstats_json("show", f"region:{region}")
            self.assertEqual(shown["region"]["entries"], entries)
            self.assertEqual(shown["blocks"][0]["registers"] is not None, has_registers)
        self.store.write_bytes(lzma.decompress(
            (harness.ROOT / "tests/stores/format-1.db.xz").read_bytes()))
        row = self.tbstats_json("jit", "--run", "all", "--by", "region")[0]
        self.assertEqual([row[name] for name in ("entries", "time", *COUNTS)], [None] * 5)
        shown = self.tbstats_json("show", "--run", "all", f"region:{row['region']}")
        self.assertEqual({each["function"] for each in shown["blocks"]}, {"spin"})

    def test_a_direct_jump_or_call_to_address_0_faults(self):
        """It must not be taken for an indirect one, and go where the last of those went."""
        for link in ("zero", "ra"):
            program = self.build("zero.S", f"""
                .option norelax
                .globl _start
                _start: lla t1, 1f
                jr t1
                1: bnez s1, 2f
                li s1, 1
                jal {link}, nowhere
                2: li a7, 93
                ecall""", "-static", "-nostdlib", "-Wl,--defsym=nowhere=0")
            self.qemu(program, status=-signal.SIGSEGV)
            crash = self.tbemu("-d", "tb-stats", program, status=-signal.SIGSEGV)
            self.assertIn("nothing is mapped at 0x0)", crash.stderr)
        self.assertEqual(self.sql("SELECT retired FROM runs"), [(6,), (6,)])


@harness.only(harness.RISCV64)
class Page(PageTest):
    PANEL = "#translation .panel:has([data-column=ended_by])"

    def test_a_region_opens_to_its_blocks_and_exits(self):
        self.tbemu("-d", "tb-stats", "-jit", "unroll=off", harness.guest("regions.S"))
        region = leaky_region(self)
        self.open()
        self.browser.click(f"{self.PANEL} tr.opens", "leaky")
        self.assertEqual(self.browser.address(), f"#region={region}")
        inside = f"{self.PANEL} .inside"
        self.assertEqual(self.browser.texts(f"{inside} td[data-column=executions]"),
                         ["6,000", "5,700"])
        self.assertEqual(self.browser.texts(f"{inside} td[data-column=count]"), ["300"])
        self.assertIn("code that had not run yet", self.text(inside))
        self.assertIn("in host registers at the head", self.text(inside))

        self.browser.click(f"{inside} td[data-column=target_block] a")
        self.browser.open(self.page, self.browser.address())
        self.assertIn("bne", self.text(f"{inside} .block .guest"))
        self.browser.click(f"{self.PANEL} tr.opens", "[first translations]")
        self.assertEqual(self.browser.address(), "#region=first")
