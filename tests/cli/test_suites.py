"""Several runs as one thing: diff --by run, --run all, Markdown, and a suite's coverage."""

import collections
import contextlib
import csv
import io
import json
import re
import shutil
import sqlite3
import statistics

import harness
import suites
from suites import KERNELS, TURNS

STORES = "old.db", "new.db"


def markdown_rows(text):
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in text.splitlines() if line.startswith("|")]


@harness.only(harness.RISCV64)
class Compare(harness.TestCase):
    def by_run(self, *options, status=0):
        result = self.tbstats("diff", *STORES, "--by", "run", "--format", "json", *options,
                              status=status)
        return json.loads(result.stdout)

    def test_the_table_the_gate_and_the_markdown(self):
        suites.record_both(self)
        old, new = suites.retired(self, "old"), suites.retired(self, "new")
        change = 100 * statistics.geometric_mean(new[name] / old[name] for name in KERNELS) - 100
        self.assertLess(change, -10)

        report = self.by_run()
        self.assertEqual({row["label"]: (row["retired_a"], row["retired_b"])
                          for row in report["runs"]},
                         {name: (old[name], new[name]) for name in KERNELS})
        changes = [row["change"] for row in report["runs"]]
        self.assertEqual(changes, sorted(changes, reverse=True))
        self.assertAlmostEqual(report["means"][0]["change"], change, delta=0.006)
        cause = report["changes"][0]
        self.assertEqual((cause["label"], cause["function"]), ("rotates", "rotates"))
        self.assertAlmostEqual(cause["delta"], -2 * TURNS, delta=5)

        worst = 100 * new["rotates"] / old["rotates"] - 100
        for condition, status in {f"mean:retired<{change + 0.01:.3f}%": 3,
                                  f"mean:retired<{change - 0.01:.3f}%": 0,
                                  f"retired<{worst + 0.01:.3f}%": 3,
                                  f"mean:retired<{worst + 0.01:.3f}%": 0,
                                  "mean:retired>+1%": 0, "mean:retired>+1000": 2}.items():
            with self.subTest(condition):
                self.tbstats("diff", *STORES, "--fail-if", condition, status=status)
        self.tbstats("diff", "old.db", "old.db", "--fail-if", "mean:retired!=0")

        text = self.tbstats("diff", *reversed(STORES), "--by", "run", "--format", "markdown",
                            "--fail-if", "mean:retired>+1%", status=3).stdout
        rows = markdown_rows(text)
        self.assertIn(["(mean)", "`mean:retired>+1%`", "tripped"], [row[:3] for row in rows])
        self.assertIn(["rotates", f"{old['rotates'] - new['rotates']:+,}",
                       f"{100 * old['rotates'] / new['rotates'] - 100:+.2f}%",
                       f"{new['rotates']:,}", f"{old['rotates']:,}"], rows)
        self.assertNotIn("hg", [row[0] for row in rows])

    def test_failed_and_missing_runs_are_listed_and_left_out(self):
        suites.record(self, "old", "rotates")
        suites.record(self, "old", "lookups")
        suites.record(self, "old", "divides")
        suites.record(self, "new", "rotates")
        suites.record(self, "new", "lookups", -1)
        report = self.by_run()
        self.assertEqual([(row["label"], row["outcome"], row["reason"]) for row in report["runs"]],
                         [("lookups", "failed", "new.db: signal 6 ended run 2"),
                          ("divides", "missing", "only in A"), ("rotates", "compared", None)])
        self.assertEqual(report["means"][0]["change"], report["runs"][2]["change"])
        gates = self.by_run("--fail-if", "mean:retired>+1%", status=1)["gates"]
        self.assertEqual([row["result"] for row in gates], ["refused", "refused", "passed"])
        result = self.tbstats("diff", *STORES, "--by", "class", "--format", "json")
        self.assertEqual(json.loads(result.stdout)["totals"][0]["a"],
                         suites.retired(self, "old")["rotates"])
        self.assertIn("leaves out 2 runs", result.stderr)

    def test_a_zero_on_one_side_has_no_mean(self):
        for side, turns in ("old", 5), ("new", 0):
            for label, count in ("same", 5), ("gone", turns):
                suites.record(self, side, "lookups", count,
                              options=("-d", "tb-stats", "-label", label))
        result = self.tbstats("diff", *STORES, "--function", "lookups", "--fail-if",
                              "mean:stores>+1%", status=1)
        self.assertIn("gone: stores is 0 in one run alone", result.stderr)

    def test_one_program_s_runs_are_told_apart_by_their_arguments(self):
        for side, inputs in ("old", [100, 200]), ("new", [200, 100]):
            for turns in inputs:
                suites.record(self, side, "divides", turns)
        self.assertEqual({row["label"]: (row["run_a"], row["run_b"])
                          for row in self.by_run()["runs"]},
                         {"divides 100": (1, 2), "divides 200": (2, 1)})

    def test_which_instructions_changed_and_where(self):
        suites.record_both(self)
        total = sum(suites.retired(self, "new").values()) - \
            sum(suites.retired(self, "old").values())
        rows = {}
        for by in "opcode", "class", "extension", "line", "module", "function":
            joining = ["--run", "all"] if by == "function" else []
            changes = self.tbstats_json("diff", *STORES, "--by", by, "-n", 0, *joining)["changes"]
            self.assertEqual(sum(row["delta"] for row in changes), total, by)
            rows[by] = {row[by]: row for row in changes}
        for opcode, delta in ("or", -TURNS), ("srliw", -TURNS), ("rolw", TURNS):
            self.assertRegex(rows["opcode"][opcode]["functions"], rf"^rotates:rotates \{delta:+,}")
        self.assertEqual(rows["extension"]["zbb"]["retired_b"], TURNS)
        self.assertEqual(max(rows["class"].values(), key=lambda row: -row["delta"])["class"],
                         "integer")
        source = (harness.GUESTS / "compare/kernels.c").read_text().splitlines()
        self.assertIn("x << 5", source[next(iter(rows["line"])) - 1])
        self.assertIn("not counted by opcode",
                      self.tbstats("diff", *STORES, "--by", "opcode", "--sort", "hg",
                                   status=2).stderr)

    def test_lines_are_paired_across_folders(self):
        for side, flags in suites.BUILDS.items():
            (self.dir / side).mkdir()
            source = shutil.copy(harness.GUESTS / "compare/kernels.c", self.dir / side)
            self.command(harness.CROSS + "gcc", "-O2", "-g", "-static", "-DKERNEL=rotates", *flags,
                         f"-I{harness.GUESTS}",
                         source, "-o", f"{side}/rotates")
            self.tbemu("-d", "tb-stats", "-repeatable", f"{side}/rotates")
        row = self.tbstats_json("diff", 1, 2, "--by", "line")["changes"][0]
        self.assertEqual(row["file"], source)
        self.assertAlmostEqual(row["delta"], -2 * TURNS, delta=5)
        self.assertGreater(row["retired_b"], TURNS)

    def test_two_builds_lead_with_the_guest_s_figures(self):
        for side in suites.BUILDS:
            suites.record(self, side, "lookups")
        options = *STORES, "--function", "lookups"
        text = self.tbstats("diff", *options).stdout.split("\n\n")[1]
        self.assertEqual([line.split()[0] for line in text.splitlines()],
                         ["metric", "retired", "loads", "stores", "branches", "footprint"])
        totals = {row["metric"]: row["a"] for row in self.tbstats_json("diff", *options)["totals"]}
        self.assertEqual((totals["loads"], totals["stores"], totals["branches"]),
                         (TURNS, TURNS, TURNS + 1))
        listing = self.command(harness.CROSS + "objdump", "--disassemble=lookups", "old/lookups")
        ran = {addr for addr, in harness.sql(self.dir / "old.db",
                                             "SELECT addr FROM insns WHERE executions")}
        self.assertEqual(totals["footprint"], sum(
            len(code) // 2 for addr, code in re.findall(r"^ +(\w+):\t(\w+)", listing.stdout, re.M)
            if int(addr, 16) in ran))


@harness.only(harness.RISCV64)
class Joined(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.store = self.dir / "old.db"
        for kernel, turns in ("rotates", 100), ("divides", 300), ("rotates", 5000):
            suites.record(self, "old", kernel, turns, options=("-calls",))
        self.total = self.sql("SELECT sum(retired) FROM runs")[0][0]

    def all(self, *args):
        return self.tbstats_json(*args, "-i", "old.db", "--run", "all")

    def export(self, kind, *args, **options):
        return self.tbstats("export", kind, "-o", "-", "-i", "old.db", *args, **options)

    def test_rankings_and_the_summary_add_up(self):
        for by in "block", "function", "line", "module", "opcode", "class", "extension":
            rows = self.all("top", "--by", by, "-n", 0)
            self.assertEqual(sum(row["retired"] for row in rows), self.total, by)
        self.assertCountEqual(
            [(row["module"], row["function"], row["retired"], row["calls"])
             for row in self.all("top", "--by", "function", "-n", 0)],
            self.sql("SELECT module, function, sum(retired), sum(calls) FROM functions"
                     " GROUP BY module, addr"))
        self.assertEqual({row["class"]: row["retired"] for row in
                          self.all("top", "--by", "class", "--function", "divides")}["divide"], 300)
        summary = self.all("summary")
        self.assertEqual([summary[key] for key in ("runs", "processes", "modules", "retired")],
                         [3, 3, 2, self.total])
        self.assertEqual([(summary["blocks"],)], self.sql(
            "SELECT count(*) FROM (SELECT DISTINCT module, addr FROM blocks)"))
        self.assertEqual([(self.all("summary", "--process", "rot*")["retired"],)],
                         self.sql("SELECT sum(retired) FROM runs WHERE run != 2"))

    def test_exports_add_up(self):
        def stacks(run):
            counts = collections.Counter()
            for line in self.export("folded", "--run", run).stdout.splitlines():
                counts[line.rpartition(" ")[0]] += int(line.rpartition(" ")[2])
            return counts

        def transfers(run):
            counts = collections.Counter()
            text = self.export("bolt", "--run", run, "--module", "rotates").stdout
            for line in text.splitlines():
                counts[line.rpartition(" ")[0]] += int(line.rpartition(" ")[2])
            return counts

        self.assertEqual(stacks("all"), stacks(1) + stacks(2) + stacks(3))
        self.assertEqual(transfers("all"), transfers(1) + transfers(3))
        self.assertRegex(self.export("callgrind", "--run", "all").stdout,
                         rf"\ntotals: {self.total}\b")
        self.assertIn("several programs", self.export("bolt", "--run", "all", status=1).stderr)
        self.assertIn("one run at a time", self.export("bbv", "--run", "all", status=1).stderr)

    def test_code_with_no_bounds_still_adds_up(self):
        program = self.build("bare.c", """
            void one(long n) { while (n--) __asm__ volatile("nop"); }
            void two(long n) { while (n--) __asm__ volatile("nop; nop"); one(2); }
            int main(int argc, char **argv) { (argc > 1 ? one : two)(argc * 50); return 0; }""",
                             "-O0", "-static", "-s", "-fno-asynchronous-unwind-tables")
        for args in [], ["x"]:
            self.tbemu("-calls", "-o", "bare.db", program, *args)
        rows = self.tbstats_json("top", "-i", "bare.db", "--run", "all", "--by", "function",
                                 "-n", 0)
        self.assertEqual([(sum(row["retired"] for row in rows),)],
                         harness.sql(self.dir / "bare.db", "SELECT sum(retired) FROM runs"))
        self.assertEqual(len({row["addr"] for row in rows}), len(rows))

    def test_what_cannot_be_joined_is_refused(self):
        self.assertIn("only --process NAME", self.tbstats(
            "top", "-i", "old.db", "--run", "all", "--thread", 1, status=2).stderr)
        suites.record(self, "old", "divides", options=("-d", "tb-stats:jit"))
        self.assertIn("not every run has execution counts",
                      self.export("lcov", "--run", "all", status=1).stderr)
        self.assertIsNone(self.all("summary")["retired"])

    def test_a_command_that_takes_one_run_of_several_says_which(self):
        self.assertEqual(self.export("folded").stderr,
                         "tbstats: reading run 3 (old/rotates 5000), the latest of 3; "
                         "--run chooses another, or all\n")
        self.assertEqual(self.export("folded", "--run", 3).stderr, "")


@harness.only(harness.RISCV64)
class Time(harness.TestCase):
    def test_text_gives_no_time_from_a_few_samples(self):
        self.tbemu("-d", "tb-stats", "-sample", 100, suites.build(self, "old", "divides"), 5)
        for samples, shown in (2, False), (20, True):
            with contextlib.closing(sqlite3.connect(self.store)) as db, db:
                db.execute("DELETE FROM phase_sample_rows")
                db.execute("INSERT INTO phase_sample_rows VALUES (1, 1, 0, ?)", [samples])
            for command in "top", "top --by function", "summary", "annotate main", "jit":
                lines = self.tbstats(*command.split()).stdout.splitlines()
                self.assertEqual(any(re.search("  time(  |$)", line) for line in lines), shown,
                                 command)
            self.assertIsNotNone(self.tbstats_json("top")[0]["time"])


@harness.only(harness.RISCV64)
class Markdown(harness.TestCase):
    def test_text_stays_text(self):
        suites.record(self, "old", "divides")
        for text, cell in {"plain, as is": "plain, as is", "a|b": r"`a\|b`", "@team": "`@team`",
                           "<b>__x__</b>": "`<b>__x__</b>`", "a``b`": "``` a``b` ```",
                           "www.example": "`www.example`", "a::x::b": "`a::x::b`",
                           "GH-1": "`GH-1`", "11:22:33": "11:22:33",
                           "a\nb": r"`a\x0ab`"}.items():
            printed = self.tbstats("sql", "-i", "old.db", f"SELECT '{text}' AS x, 7 AS n",
                                   "--format", "markdown").stdout
            self.assertEqual(printed, f"| x | n |\n|:--|--:|\n| {cell} | 7 |\n")

    def test_every_report_has_it(self):
        self.tbemu("-calls", "-vartrace", "args", suites.build(self, "old", "divides"), 10)
        for command in ("runs", "summary", "top", "show main", "annotate main", "jit", "cfg main",
                        "calls", "data", "vars", "pt report", "pt dump", "diff 1 1"):
            text = self.tbstats(*command.split(), "--format", "markdown").stdout
            tables = [part for part in text.split("\n\n") if part.startswith("|")]
            self.assertTrue(tables, command)
            for rows in map(markdown_rows, tables):
                self.assertEqual({len(row) for row in rows}, {len(rows[0])}, command)
                self.assertLessEqual(set(rows[1]), {":--", "--:"}, command)
        top = self.tbstats("top", "--format", "csv").stdout
        self.assertEqual(len(markdown_rows(self.tbstats("top", "--format", "markdown").stdout)),
                         len(list(csv.reader(io.StringIO(top)))) + 1)


@harness.only(harness.RISCV64)
class Coverage(harness.TestCase):
    SOURCE = harness.GUESTS / "compare/covered.c"
    RUNS = (100, 7), (100, 871), (10, 27), (10, 97)  # each build's LIMIT, and an argument

    def record(self, *flags):
        """What the guests counted: by line, how often its condition was false, and true."""
        outcomes = collections.defaultdict(lambda: (0, 0))
        for limit, start in self.RUNS:
            program = harness.guest(self.SOURCE, "-g", "-static", f"-DLIMIT={limit}", *flags)
            for row in self.tbemu("-d", "tb-stats", "-jit", "hot=5", program,
                                  start).stdout.splitlines():
                line, false, true = map(int, row.split())
                if false or true:
                    outcomes[line] = outcomes[line][0] + false, outcomes[line][1] + true
        self.text = self.tbstats("export", "lcov", "--run", "all", "-o", "-").stdout
        return dict(outcomes)

    def branches(self):
        found = collections.defaultdict(list)
        for line, count in re.findall(r"^BRDA:(\d+),0,\d+,(.*)", self.text, re.M):
            found[int(line)].append(count if count == "-" else int(count))
        return found

    def test_a_suite_s_lines_are_gcov_s(self):
        self.record("-O0")
        expected: collections.Counter[int] = collections.Counter()
        for limit in {limit for limit, _ in self.RUNS}:
            harness.compile_guest(self.SOURCE, self.dir / f"p{limit}", "-O0", "-static",
                                  "--coverage", f"-DLIMIT={limit}")
            for start in (start for each, start in self.RUNS if each == limit):
                self.qemu(f"p{limit}", start)
            report = self.command(harness.CROSS + "gcov", "-jt", f"p{limit}-covered.gcda").stdout
            gcov = json.loads(report)["files"][0]
            # gcov puts a function's entry on its name, and DWARF on its brace.
            starts = {function["start_line"] for function in gcov["functions"]}
            expected.update({line["line_number"] + (line["line_number"] in starts): line["count"]
                             for line in gcov["lines"]})
        lines = {int(line): int(count)
                 for line, count in re.findall(r"^DA:(\d+),(\d+)", self.text, re.M)}
        self.assertIn(0, expected.values())
        self.assertEqual({line: lines.get(line) for line in expected}, dict(expected))
        source = self.SOURCE.read_text().splitlines()
        self.assertEqual({source[line - 1] for line in lines.keys() - expected.keys()}, {"}"})

    def test_branches_are_those_that_the_guest_counted(self):
        for level in "-O0", "-O1":
            self.store.unlink(missing_ok=True)
            outcomes = self.record(level)
            branches = self.branches()
            self.assertEqual(len(outcomes), 3)
            for line, counts in outcomes.items():
                self.assertCountEqual(branches[line], counts, (level, line))
            never = self.SOURCE.read_text().splitlines().index("    if (NOTED(n > 3))") + 1
            self.assertEqual(branches[never], ["-", "-"])

        harness.require("lcov")
        (self.dir / "all.info").write_text(self.text)
        ways = [count for counts in branches.values() for count in counts]
        result = self.command("genhtml", "--branch-coverage", "all.info", "-o", "coverage")
        self.assertIn(f"({sum(count not in ('-', 0) for count in ways)} of {len(ways)} branches)",
                      result.stdout)
