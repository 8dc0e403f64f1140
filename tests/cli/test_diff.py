"""tbstats diff, and the repeatable counts that make it a gate."""

import csv
import io
import json
import shutil
import signal
import sqlite3

import harness

PRIMES = "compare/primes.c"


class Diff(harness.TestCase):
    def record(self, label, program, *args, options=("-d", "tb-stats"), status=0):
        self.tbemu(*options, "-repeatable", "-label", label, program, *args, status=status)

    def two_inputs(self):
        program = harness.guest(PRIMES)
        self.record("small", program, 200)
        self.record("large", program, 400)
        return [retired for retired, in self.sql("SELECT retired FROM runs ORDER BY run")]

    def test_repeatable_runs_count_the_same(self):
        program = harness.guest("compare/fickle.c")
        self.record("one", program)
        self.record("two", program)
        report = self.tbstats_json("diff", "one", "two", "--fail-if", "retired!=0")
        self.assertEqual(report["changes"], [])
        self.assertEqual({row["metric"] for row in report["totals"] if row["delta"]} - {"samples"},
                         set())
        for _ in range(3):
            self.tbemu("-d", "tb-stats", program)
        self.assertGreater(self.sql("SELECT count(DISTINCT retired) FROM runs")[0][0], 2)

    def test_a_jit_change_is_compared_by_block(self):
        program = harness.guest(PRIMES)
        self.record("slow", program, options=("-d", "tb-stats", "-jit", "regs=3"))
        self.record("fast", program)
        report = self.tbstats_json("diff", "slow", "fast", "-n", "0")
        self.assertEqual([(run["by"], run["unmatched"]) for run in report["runs"]],
                         [("block", 0)] * 2)
        totals = {row["metric"]: row for row in report["totals"]}
        self.assertEqual(totals["retired"]["delta"], 0)
        self.assertLess(totals["hg"]["b"], totals["hg"]["a"])
        for metric, query in {
                "host_bytes": "sum(host_bytes) FROM blocks",
                "blocks": "count(*) FROM blocks",
                "cost": "sum(executions * (host_bytes - cold_bytes)) FROM translations",
                "weighted_fills": "sum(executions * fills) FROM translations"}.items():
            self.assertEqual([(totals[metric]["a"],), (totals[metric]["b"],)],
                             self.sql(f"SELECT {query} GROUP BY run"), metric)
        deltas = [row["delta"] for row in report["changes"]]
        self.assertEqual(sum(deltas), totals["cost"]["delta"])
        self.assertEqual(deltas, sorted(deltas, key=abs, reverse=True))
        first = report["changes"][0]
        self.assertEqual(self.sql("SELECT addr, host_bytes FROM blocks WHERE run = 1 AND block = ?",
                                  first["block_a"]),
                         [(int(first["addr"], 16), first["host_bytes_a"])])

    def test_two_builds_are_compared_by_function(self):
        text = """
            static volatile int sum;
            __attribute__((noinline)) static void add(int n, int step) {
                for (int i = 0; i < n; i += step) sum += i;
            }
            static void inlined(void) { for (int i = 0; i < 3000; i++) sum++; }
            int main(int argc, char **argv) { add(argc * 5000, 1); inlined(); return 0; }"""
        self.record("O0", self.build("plain.c", text, "-O0", "-static"))
        fast = self.build("fast.c", text, "-O3", "-static")
        self.assertIn("add.constprop.0", harness.symbols(fast))
        self.record("O3", fast)
        report = self.tbstats_json("diff", "O0", "O3")
        changes = {row["function"]: row for row in report["changes"]}
        self.assertEqual((changes["add"]["only_in"], changes["inlined"]["only_in"]), (None, "A"))
        self.assertEqual([(changes["add"]["retired_a"],), (changes["add"]["retired_b"],)], self.sql(
            "SELECT retired FROM functions WHERE function IN ('add', 'add.constprop.0')"
            " ORDER BY run"))
        total = self.sql("SELECT retired FROM runs WHERE run = 1")[0][0]
        self.assertEqual(report["runs"][0]["by"], "function")
        self.assertAlmostEqual(report["runs"][0]["unmatched"],
                               100 * changes["inlined"]["retired_a"] / total, delta=0.1)

    def test_aliases_are_paired_across_linkers(self):
        harness.require("ld.lld-19")
        (self.dir / "ld.lld").symlink_to(shutil.which("ld.lld-19") or "")
        text = """#include <string.h>
            int main(int argc, char **argv) { return !strchr(argv[0], '/'); }"""
        for label, flags in ("ld", []), ("lld", ["-B", self.dir, "-fuse-ld=lld"]):
            program = self.build("program.c", text, "-O2", "-static", *flags)
            self.record(label, program)
            program.unlink()
        report = self.tbstats_json("diff", "ld", "lld", "-n", 0)
        self.assertEqual([row["function"] for row in report["changes"]
                          if row["only_in"] and not row["function"].endswith("plt")], [])
        self.assertEqual(self.sql("SELECT count(*) FROM functions WHERE function = 'strchr'"),
                         [(2,)])

    def test_either_file_shows_that_two_names_are_aliases(self):
        text = """
            int first(void) __attribute__((alias("body"), noipa, %s));
            int other(void) __attribute__((alias("body"), %s));
            static int body(void) { return 0; }
            int main(void) { return first(); }"""
        programs = [self.build("one.c", text % ("used", "weak")),
                    self.build("two.c", text % ("weak", "used"))]
        for program in programs:
            self.record(program.name, program)
        self.assertEqual(self.sql("SELECT function FROM functions WHERE function IN"
                                  " ('first', 'other') ORDER BY run"), [("first",), ("other",)])
        programs[0].unlink()
        for runs in (1, 2), (2, 1):
            changes = self.tbstats_json("diff", *runs, "-n", 0)["changes"]
            self.assertEqual([row["function"] for row in changes if row["only_in"]], [])

    def test_nameless_functions_of_two_builds_are_not_paired(self):
        for limit in 1000, 1001:
            text = f"int main(void) {{ for (volatile int i = 0; i < {limit}; i++); return 0; }}"
            self.record(f"to-{limit}", self.build("stripped.c", text, "-static", "-s"))
        for run in self.tbstats_json("diff", 1, 2)["runs"]:  # AArch64's stubs have names
            self.assertGreaterEqual(run["unmatched"], harness.pick(riscv64=100, aarch64=99))

    def test_gates(self):
        small, large = self.two_inputs()
        percent = 100 * (large - small) // small
        for condition, status in {
                f"retired>+{percent}%": 3, f"retired > {percent + 1}%": 0,
                f"retired>+{large - small}": 0, f"retired>=+{large - small}": 3,
                "retired<-1%": 0, "retired!=0": 3, "invalidations>0%": 0, "h/g>+900%": 0,
                "retired": 2, "retired>": 2, "retired>5": 2, "retired>+nan": 2, "retired=>1%": 2,
                "retired>+2%%": 2, ">+2%": 2}.items():
            with self.subTest(condition):
                result = self.tbstats("diff", 1, 2, "--fail-if", condition, status=status)
                self.assertEqual(bool(result.stderr), bool(status))
        result = self.tbstats("diff", 2, 1, "--fail-if", "retired>+2%", "--fail-if", "retired<-2%",
                              "--format", "csv", status=3)
        self.assertEqual(result.stderr, "tbstats: --fail-if 'retired<-2%' tripped: "
                                        f"retired went from {large} to {small}\n")
        self.assertEqual(next(csv.DictReader(io.StringIO(result.stdout)))["function"], "is_prime")
        self.tbstats("diff", 1, 2, "--function", "_start", "--fail-if", "retired!=0")
        self.assertIn("did you mean 'retired'",
                      self.tbstats("diff", 1, 2, "--fail-if", "retierd>0", status=2).stderr)

    def test_a_gate_refuses_what_it_cannot_judge(self):
        program = harness.guest(PRIMES)
        self.record("whole", program)
        self.record("crashed", program, -1, status=-signal.SIGABRT)
        self.record("uncounted", program, options=("-d", "tb-stats:jit"))
        self.record("killed", self.build("killed.c", "#include <signal.h>\n"
                                         "int main(void) { return raise(SIGKILL); }"),
                    status=-signal.SIGKILL)
        for label, cause in {"crashed": "signal 6", "uncounted": "tbemu -d tb-stats",
                             "killed": "needs complete runs"}.items():
            for runs in ("whole", label), (label, "whole"):
                self.tbstats("diff", *runs)
                result = self.tbstats("diff", *runs, "--fail-if", "retired>+2%", status=1)
                self.assertIn(cause, result.stderr)
        shutil.copy(self.store, self.dir / "other.db")
        self.assertIn("other.db: run 4 was killed",
                      self.tbstats("diff", "whole", "other.db@killed").stderr)

    def test_a_gate_refuses_runs_that_ended_badly(self):
        program = self.build("ending.c", """
            #include <stdlib.h>
            #include <sys/wait.h>
            #include <unistd.h>
            int main(int argc, char **argv) {
                if (argv[1][0] == 'e') return 1;
                if (argv[1][0] == 'i') __asm__(".word 0");
                if (argv[1][0] == 'c' && !fork()) abort();
                wait(NULL);
                return 0;
            }""")
        for how, status in ("well", 0), ("early", 1), ("illegal", -signal.SIGILL), ("child", 0):
            self.record(how, program, how, status=status)
        for runs, cause in {("well", "early"): "A exited with status 0 and B with 1",
                            ("early", "well"): "A exited with status 1 and B with 0",
                            ("illegal", "illegal"): "signal 4 ended run 3",
                            ("well", "child"): "0 of A's processes crashed and 1 of B's"}.items():
            with self.subTest(runs):
                result = self.tbstats("diff", *runs, "--fail-if", "retired>+900%", status=1)
                self.assertIn(cause, result.stderr)
        self.assertIn("both runs ended with status 1",
                      self.tbstats("diff", "early", "early", "--fail-if", "retired!=0").stdout)

    def record_suite(self, store, **limits):
        options = "-d", "tb-stats", "-o", store
        for label, limit in limits.items():
            self.record(label, harness.guest(PRIMES), limit, options=options,
                        status=0 if limit > 0 else -signal.SIGABRT)

    def gate(self, *stores, status):
        result = self.tbstats("diff", *stores, "--fail-if", "retired>+2%", "--format", "json",
                              status=status)
        report = json.loads(result.stdout)
        return ({row["label"]: row["result"] for row in report["gates"]},
                [run["label"] for run in report["runs"]], result.stderr)

    def test_a_gate_covers_every_label_of_two_suites(self):
        self.record_suite("a.db", one=100, two=200, three=300)
        self.record_suite("b.db", two=250, one=100, three=300)
        results, shown, said = self.gate("a.db", "b.db", status=3)
        self.assertEqual(results, {"one": "passed", "two": "tripped", "three": "passed"})
        self.assertEqual(shown, ["two", "two"])
        self.assertRegex(said, r"^tbstats: two: --fail-if 'retired>\+2%' tripped: .*\n$")
        self.assertEqual(self.gate("a.db@one", "b.db@one", status=0)[0], {None: "passed"})

    def test_a_suite_with_a_missing_or_crashed_run_fails(self):
        self.record_suite("a.db", one=100, two=200, three=300)
        self.record_suite("b.db", three=300)
        for stores in ("a.db", "b.db"), ("b.db", "a.db"):
            results, _, said = self.gate(*stores, status=1)
            self.assertEqual(results, {"one": "refused", "two": "refused", "three": "passed"})
            self.assertIn("two: b.db has no such run", said)
        self.record_suite("b.db", one=-1, two=250)
        results, _, said = self.gate("a.db", "b.db", status=1)
        self.assertEqual(results, {"one": "refused", "two": "tripped", "three": "passed"})
        self.assertIn("one: b.db: signal 6", said)

    def test_stores_that_share_no_label_give_their_latest_runs(self):
        self.record_suite("a.db", monday=100, tuesday=200)
        self.record_suite("b.db", friday=200)
        self.assertEqual(self.gate("a.db", "b.db", status=0)[1], ["tuesday", "friday"])

    def test_samples_are_compared_only_at_one_rate(self):
        for label, rate in ("slow", 100), ("fast", 1000):
            self.record(label, harness.guest(PRIMES), options=("-d", "tb-stats", "-sample", rate))
        for first, delta in ("fast", 0), ("slow", None):
            totals = self.tbstats_json("diff", first, "fast")["totals"]
            self.assertEqual({row["metric"]: row["delta"] for row in totals}["samples"], delta)
        for options in ["--sort", "samples"], ["--fail-if", "samples>+5%"]:
            self.assertIn("the same -sample HZ",
                          self.tbstats("diff", "slow", "fast", *options, status=1).stderr)

    def test_naming_runs(self):
        self.two_inputs()
        shutil.copy(self.store, self.dir / "me@host.db")
        with sqlite3.connect(self.store) as db:
            db.execute("UPDATE run_rows SET label = 'v@1' WHERE run = 1")
        for text, store, run in [("me@host.db", "me@host.db", 2),
                                 ("me@host.db@small", "me@host.db", 1),
                                 ("tb-stats.db@v@1", harness.STORE, 1), ("v@1", harness.STORE, 1),
                                 ("@large", harness.STORE, 2)]:
            side = self.tbstats_json("diff", text, 1)["runs"][0]
            self.assertEqual((side["store"], side["run"]), (store, run))
        self.assertIn("absent.db: No such file",
                      self.tbstats("diff", "absent.db@1", 1, status=1).stderr)
        self.assertIn("no run has the number", self.tbstats("diff", 1, 9, status=1).stderr)
