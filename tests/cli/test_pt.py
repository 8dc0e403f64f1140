"""Tracing with tbemu -pt, and tbstats pt report."""

import shutil
import signal
import unittest
from pathlib import Path

import harness
import traces

HAS_PT = Path("/sys/bus/event_source/devices/intel_pt").exists()
MANY = 300_000  # rounds that fill several buffers


class Markers(traces.TestCase):
    def test_equal_executions(self):
        for scene in ["plain", "threads", "family", "spawn", "daemon"]:
            with self.subTest(scene):
                self.trace("soft", scene, MANY)
                self.assert_markers_equal_executions()

    def test_equal_executions_however_the_code_is_compiled(self):
        for switches in ["hot=1", "regions=off", "chain=off", "cache=16K"]:
            with self.subTest(switches):
                self.trace("soft", "plain", 1000, "-jit", switches)
                self.assert_markers_equal_executions()

    def test_trap_gives_the_same_sequence_as_soft(self):
        result = self.trace("trap", "plain", 1000, status=None)
        if "would not trap" in result.stderr:
            self.skipTest("this processor has PTWRITE")
        self.assert_markers_equal_executions()
        self.assertEqual(self.report()["trace"]["source"], "trap")
        self.trace("soft", "plain", 1000)
        trap, soft = ([event.payload for event in self.dump("--run", run)] for run in (1, 2))
        self.assertGreater(len(soft), 3000)
        self.assert_same(trap, soft)

    def test_translation_statistics_do_not_change(self):
        self.tbemu("-d", "tb-stats", harness.guest("pt/flow.c"), "plain", 5000)
        self.trace("soft", "plain", 5000)
        query = """SELECT translation, block, region, executions, ops, ops_opt, host_bytes,
                   host_insns, cold_bytes, spills, syncs, fills, helper_calls
                   FROM translations WHERE run = ? ORDER BY translation"""
        self.assert_same(self.sql(query, 2), self.sql(query, 1))

    def test_auto_says_what_it_chose(self):
        log = self.trace("auto", "plain", 10).stderr
        source = self.report()["trace"]["source"]
        self.assertRegex(log, f"-pt auto chose {source}: .+")
        self.assertEqual(self.sql("SELECT pt_source FROM runs"), [(source,)])

    def test_hardware(self):
        result = self.trace("hw", "plain", 1000, status=None)
        if "-pt soft works everywhere" in result.stderr:
            self.skipTest(result.stderr.strip())
        report = self.report()
        self.assertEqual(report["trace"]["source"], "hw")
        self.assertGreater(report["trace"]["ticks"], 0)
        if not report["gaps"]:
            self.assert_markers_equal_executions()

    def test_bad_options_stop_the_guest_from_starting(self):
        cases = {"fast": "unknown mode 'fast'", "soft,rng=1M": "unknown setting 'rng=1M'",
                 "soft,ring=big": "ring=big", "soft,max=0": "the least is", "soft,only=": "glob",
                 "soft,ring=1T": "ring=1T", "soft,cyc": "cyc needs"}
        if not HAS_PT:
            cases.update({"hw": "-pt soft works everywhere", "external": "perf record -e intel_pt"})
        for option, message in cases.items():
            with self.subTest(option):
                result = self.trace(option, "plain", 1, status=None)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(message, result.stderr)
                self.assertFalse(self.store.exists())


class Limits(traces.TestCase):
    def gaps(self):
        return [reason for reason, in self.sql("SELECT reason FROM pt_gaps")]

    def test_ring_keeps_the_end(self):
        self.trace("soft,ring=600K", "plain", MANY)
        markers = self.report()["trace"]["markers"]
        self.assertTrue(0.95 < markers * 6 / (600 << 10) <= 1, markers)
        self.assertEqual(self.gaps(), ["ring"])
        self.assertEqual(self.rows("pt", "report", "--last", 1)[0]["function"], "_exit")

    def test_max_keeps_the_start_and_warns_once(self):
        for size, rounds in [(1500 << 10, MANY), (100 << 10, 20_000)]:
            self.store.unlink(missing_ok=True)
            log = self.trace(f"soft,max={size}", "plain", rounds).stderr
            self.assertEqual(log.count("has reached max="), 1)
            self.assertTrue(0.5 < self.report()["trace"]["markers"] * 6 / size <= 1)
            self.assertEqual(self.gaps(), ["max"])
            self.assertEqual(self.sql("SELECT calls FROM functions WHERE function = 'step_seldom'"),
                             [(rounds // 4,)])

    def test_only_traces_the_chosen_functions(self):
        self.trace("soft,only=step_*", "plain", 4000)
        report = self.report()
        self.assertEqual({row["function"]: row["markers"] for row in report["functions"]},
                         {"step_often": 3000, "step_seldom": 1000})
        self.assertIn("outside only=", [row["activity"] for row in report["time"]])
        self.assertEqual(report["sequences"], [])


class Report(traces.TestCase):
    def test_paths_threads_and_phases(self):
        self.trace("soft", "family", 4000)
        report = self.report()
        calls = [(row["target"], row["count"], row["share"], row["targets"])
                 for row in report["jumps"] if row["source"].startswith("dispatch+")]
        self.assertEqual(sum(count for target, count, *_ in calls if target == "step_often"), 9000)
        self.assertEqual(sum(count for target, count, *_ in calls if target == "step_seldom"), 3000)
        self.assertIn("step_often", report["sequences"][0].values())
        self.assertEqual(sorted(row["process"] for row in report["threads"]), [1, 2, 3])
        for section in ["threads", "cpus", "functions", "blocks"]:
            self.assertEqual(sum(row["markers"] for row in report[section]),
                             report["trace"]["markers"], section)
        self.assertEqual(sum(row["time_ns"] for row in report["time"]), report["trace"]["time_ns"])
        phases = {row["activity"]: row["markers"] for row in report["time"]}
        self.assertGreater(phases["translation"], 100)
        self.assertGreater(phases["system calls"], 10)

    def test_blocks_carry_their_jit_statistics(self):
        self.trace("soft", "plain", 4000)
        columns = ["block", "executions", "guest_insns", "ops", "ops_opt", "host_bytes", "spills"]
        rows = self.rows("pt", "report", "-n", 0)
        self.assertCountEqual([tuple(int(row[column]) for column in columns) for row in rows],
                              self.sql(f"SELECT {','.join(columns)} FROM blocks WHERE executions"))
        self.assertEqual({row["ns_per_exec"] for row in rows if int(row["ticks"]) < 30}, {""})

    def test_paths_are_exact_across_the_decoders_tasks(self):
        rounds = 8_000_000
        self.trace("soft", "plain", rounds)
        report = self.report()
        self.assertEqual(sum(row["count"] for row in report["sequences"]),
                         report["trace"]["executions"] - 2)
        self.assertEqual(sum(row["count"] for row in report["jumps"]
                             if row["target"] == "step_seldom"), rounds // 4)

    def test_a_run_without_a_trace_names_the_flag(self):
        self.tbemu("-d", "tb-stats", harness.guest("pt/flow.c"), "plain", 1)
        for command in [["report"], ["dump"], ["export", "raw", "-o", "out"]]:
            self.assertIn("-pt", self.tbstats("pt", *command, status=1).stderr)

    def test_a_damaged_chunk_is_a_gap(self):
        self.trace("soft", "plain", MANY)
        harness.require("sqlite3")
        self.command("sqlite3", self.store,
                     "UPDATE pt_chunk SET frame = substr(frame, 1, 40) WHERE seq = 2")
        trace = self.report()["trace"]
        self.assertEqual(self.sql("SELECT reason FROM pt_gaps"), [("damaged",)])
        self.assertAlmostEqual(trace["executions"] - trace["markers"], (1 << 20) / 6, delta=100)


class Last(traces.TestCase):
    def test_a_crash(self):
        self.trace("soft,ring=64M", "crash", 4 * MANY, status=-signal.SIGSEGV)
        rows = self.rows("pt", "report", "--last", 40)
        source = (harness.GUESTS / "pt/flow.c").read_text().splitlines()
        line = 1 + next(i for i, text in enumerate(source) if "the crash" in text)
        self.assertEqual([rows[-1][name] for name in ("function", "file", "line")],
                         ["fall", str(harness.GUESTS / "pt/flow.c"), str(line)])
        self.assertLessEqual(len(rows), 40)
        seldom = [int(row["times"]) for row in rows if row["function"] == "step_seldom"]
        self.assertIn(max(seldom), [MANY - 1, MANY])
        self.assertIn("signal 11", self.tbstats("pt", "report", "--last", 1).stdout)

    def test_sigkill(self):
        for mode in ["soft", "soft,ring=64K"]:
            self.trace(mode, "kill", MANY, status=-signal.SIGKILL)
            functions = [row["function"] for row in self.rows("pt", "report", "--last", 200)]
            self.assertIn("kill", functions[-1])
            self.assertIn("step_seldom", functions)
        header = self.tbstats("pt", "report", "--last", 1).stdout.splitlines()[1]
        self.assertEqual(header.split()[-1], "function")  # the C library has no lines
        self.assertNotIn("loop", header)

    def test_a_trace_that_cannot_be_read_is_kept(self):
        self.trace("soft", "kill", MANY, status=-signal.SIGKILL)
        log, = self.dir.glob("*.rec/*/trace.1.log")
        aside = log.rename(self.dir / "aside")
        log.mkdir()
        self.assertIn("cannot read the trace", self.tbstats("runs").stderr)
        log.rmdir()
        aside.rename(log)
        trace = self.report()["trace"]
        self.assertAlmostEqual(trace["markers"], trace["executions"], delta=1)

    def test_a_trace_that_was_never_saved(self):
        self.trace("soft", "kill", 1, status=-signal.SIGKILL)
        self.store.chmod(0o444)
        result = self.command(*self.obedient(), harness.TBSTATS, "pt", "report", status=1)
        self.assertIn("no trace in the store yet", result.stderr)

    def test_a_rebuilt_program_gives_no_lines(self):
        program = Path(shutil.copy(harness.guest("pt/flow.c"), self.dir))
        self.tbemu("-pt", "soft", program, "crash", 1, status=-signal.SIGSEGV)
        shutil.copy(harness.guest("pt/clock.c"), program)
        result = self.tbstats("pt", "report", "--last", 3)
        self.assertIn("changed since the run", result.stderr)
        self.assertNotIn(".c:", result.stdout)


class Time(traces.TestCase):
    """Both sides measure the thread's CPU time, so a busy machine moves them together."""

    def check_shares(self, turn_us):
        output = self.tbemu("-pt", "soft", "-sample", 5000, harness.guest("pt/clock.c"),
                            turn_us, 1000).stdout
        near_ns, far_ns, _ = map(int, output.split())
        functions = {row["function"]: row for row in self.report()["functions"]}
        near, far = functions["walk_near"], functions["walk_far"]
        self.assertAlmostEqual(near["weighted_guest_insns"] / far["weighted_guest_insns"], 1,
                               delta=harness.pick(riscv64=0, aarch64=0.01))  # padding differs
        if near["ticks"] + far["ticks"] < 1000:
            raise unittest.SkipTest("this machine's timer gave under 1,000 ticks")
        if far_ns < 1.3 * near_ns:
            raise unittest.SkipTest("the far links fit this machine's cache")
        for row, own_ns in [(near, near_ns), (far, far_ns)]:
            self.assertAlmostEqual(100 * row["time_ns"] / (near_ns + far_ns),
                                   100 * own_ns / (near_ns + far_ns), delta=5)

    def test_shares_follow_the_guests_clock(self):
        self.check_shares(20_000)

    def test_also_with_a_system_call_every_100_us(self):
        self.check_shares(100)
