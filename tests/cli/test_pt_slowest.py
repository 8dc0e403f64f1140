"""Finding a stall: -pt stop=, pt slowest, windows of a report, and system calls by name."""

import json
import signal

import harness

STALL_NS = 1_000_000_000


@harness.both
class Stall(harness.TestCase):
    def record(self, settings, *options):
        return self.tbemu("-pt", settings, *options, harness.guest("pt/stall.c"))

    def dump(self, *options):
        return self.tbstats_json("pt", "dump", *options)

    def check_the_cause(self):
        report = self.tbstats_json("pt", "slowest", "handle")
        calls, longest = report["calls"], report["longest"]
        self.assertEqual((calls["calls"], calls["partial"]), (100, 0))
        self.assertLessEqual(calls["median_ns"], calls["p99_ns"])
        self.assertLess(calls["p99_ns"], calls["longest_ns"])
        self.assertEqual(longest["end_ns"] - longest["start_ns"], calls["longest_ns"])

        top, *below = report["tree"]
        self.assertEqual((top["call"], top["time_ns"]), ("handle", calls["longest_ns"]))
        self.assertEqual((below[0]["call"], below[0]["depth"], below[0]["calls"]),
                         ("flush_log", 1, 1))
        [sleep] = [row for row in below if row["call"] == "[clock_nanosleep]"]
        self.assertGreaterEqual(sleep["time_ns"], STALL_NS)
        self.assertGreaterEqual(sleep["asleep_ns"], 0.9 * STALL_NS)
        self.assertEqual((sleep["timing"], top["timing"]), ("measured", "interpolated"))

        others = {row["mostly_in"].split()[0]: row for row in report["threads"]}
        self.assertEqual(set(others), {"[futex]", "[read]"})
        self.assertIn("pthread_mutex_lock < want_lock", others["[futex]"]["mostly_in"])
        self.assertEqual(others["[read]"]["process"], 2)
        return longest

    def test_a_ring_keeps_what_came_before_the_stop(self):
        self.record("soft,ring=64K,stop=report_*", "-jit", "hot=0")
        self.check_the_cause()
        names = {row["name"].split("+")[0] for row in self.dump() if row["name"]}
        self.assertLessEqual({"handle", "want_lock"}, names)
        self.assertNotIn("afterwards", names, "the child ran on in its trace")
        self.tbstats("pt", "report")
        stopped = self.sql("SELECT DISTINCT process FROM pt_gaps WHERE reason = 'stop'")
        self.assertCountEqual(stopped, [(1,), (2,)])
        self.assertGreaterEqual(
            self.sql("SELECT sum(retired) FROM blocks WHERE function = 'afterwards'")[0][0],
            2 * 2_000_000, "counting goes on")

    def test_a_whole_trace(self):
        self.record("soft,stop=report_slow")
        longest = self.check_the_cause()
        [[calls]] = self.sql("SELECT calls FROM functions WHERE function = 'fibonacci'")
        report = self.tbstats_json("pt", "slowest", "fibonacci", "-n", 0)
        self.assertEqual(report["calls"]["calls"], calls)
        self.assertEqual(sum(row["calls"] for row in report["tree"] if row["call"] == "fibonacci"),
                         calls)
        self.assertEqual(sum(row["self_ns"] for row in report["tree"]),
                         report["calls"]["longest_ns"])

        window = ["--from", longest["start_ns"], "--to", longest["end_ns"]]
        part = self.tbstats_json("pt", "report", *window, "-n", 0)
        blocks = [row for row in self.dump(*window) if int(row["payload"], 16) < 0x80000000]
        self.assertEqual(part["trace"]["markers"], len(blocks))
        self.assertNotIn("fibonacci", [row["function"] for row in part["functions"]])
        self.assertEqual(self.sql("SELECT count(*) FROM pt_blocks"), [(0,)])

        whole = self.tbstats_json("pt", "report", "-n", 0)
        for report in (part, whole):
            [sleep] = [row for row in report["syscalls"] if row["syscall"] == "clock_nanosleep"]
            self.assertEqual((sleep["calls"], sleep["number"]), (1, 115))
            self.assertGreaterEqual(sleep["wall_ns"], STALL_NS)

        [markers] = [row["markers"] for row in whole["functions"] if row["function"] == "handle"]
        self.assertEqual([row["name"][:6] for row in self.dump("--function", "hand*")],
                         ["handle"] * markers)

        events = json.loads(self.tbstats("export", "perfetto", "-o", "-").stdout)["traceEvents"]
        [sleep] = [each for each in events
                   if (each["name"], each.get("cat")) == ("clock_nanosleep", "tbemu")]
        self.assertGreaterEqual(sleep["dur"], STALL_NS / 1000)


@harness.both
class OddCalls(harness.TestCase):
    def record(self, way, settings="soft", status=0):
        self.tbemu("-pt", settings, harness.guest("pt/odd_calls.c"), way, status=status)

    def slowest(self, function, *options):
        """Its whole and partial calls, what the longest lacks, and that one's tree."""
        self.report = self.tbstats_json("pt", "slowest", function, *options)
        calls = self.report["calls"]
        return (calls["calls"], calls["partial"], self.report["longest"]["lacks"],
                [row["call"] for row in self.report["tree"]])

    def test_one_that_stops_the_trace_itself(self):
        """Another thread is in a call that lasts longer, but only after the stop."""
        self.record("notices", "soft,ring=64K,stop=report_slow")
        *calls, tree = self.slowest("handle")
        self.assertEqual(calls, [3, 2, "end"])
        self.assertEqual(tree[:2], ["handle", "slow_request"])

    def test_one_that_never_returns(self):
        self.record("hangs", status=-signal.SIGALRM)
        *calls, tree = self.slowest("handle")
        self.assertEqual(calls, [0, 1, "end"])
        self.assertIn("[ppoll]", tree)
        self.assertIsNone(self.report["calls"]["median_ns"])

    def test_one_whose_start_the_ring_has_lost(self):
        self.record("burns", "soft,ring=64K")
        *calls, tree = self.slowest("handle")
        self.assertEqual(calls, [0, 1, "start"])
        self.assertEqual(tree[:2], ["handle", "burn"])
        self.assertIn("larger ring=", self.tbstats("pt", "slowest", "handle").stdout)

    def test_recursions(self):
        self.record("recurs")
        *calls, tree = self.slowest("handle")
        self.assertEqual(calls, [1, 0, None])
        self.assertEqual(tree[:6], ["handle", "descend_far", *["descend"] * 3, "doze"])
        self.assertEqual(self.slowest("descend")[:2], (10001, 0))
        self.assertEqual(self.slowest("ping")[:2], (21, 0))
        self.assertEqual(self.slowest("pass_on")[:2], (5, 0))

    def test_a_recursion_that_returns_part_of_the_way(self):
        self.record("rebounds")
        self.assertEqual(self.slowest("rebound", "-n", 0)[:2], (6, 0))
        depths = {row["call"]: row["depth"] for row in self.report["tree"]}
        self.assertEqual(depths["doze"], 1)

    def test_the_tree_reaches_a_deep_cause_unless_it_is_limited(self):
        self.record("layers")
        self.assertIn("[clock_nanosleep]", self.slowest("handle")[-1][25:])
        self.assertEqual(len(self.slowest("handle", "-n", 5)[-1]), 5)

    def test_no_call_is_missed_among_signals(self):
        self.record("interrupted")
        for function in "nothing", "on_alarm":
            [[calls]] = self.sql("SELECT max(executions) FROM insns WHERE function = ?", function)
            self.assertEqual(self.slowest(function)[:2], (calls, 0))


class Refusals(harness.TestCase):
    def refused(self, *words):
        return self.tbstats("pt", *words, status=None).stderr

    def test_each_names_its_cause(self):
        program = self.build("brief.c", "int main(void) { return 0; }", "-static")
        self.assertIn("no function that stop= names was reached",
                      self.tbemu("-pt", "soft,stop=mian", program).stderr)
        self.assertIn("no function", self.refused("slowest", "mian"))
        self.assertIn("no function", self.refused("dump", "--function", "mian"))
        self.assertIn("no events in that time", self.refused("report", "--from", "1000s"))
        self.tbemu("-pt", "soft,stop=main", program)
        self.assertIn("the trace has no call of main", self.refused("slowest", "main"))
        self.assertNotIn("stop=", self.tbemu("-pt", "soft,stop=main,only=main", program).stderr)
        self.assertIn("only=", self.refused("slowest", "main"))
        for settings, cause in (("soft,stop=", "takes a glob"), ("external,stop=main", "perf")):
            self.assertIn(cause, self.tbemu("-pt", settings, program, status=1).stderr)
