"""Finding a stall: -pt stop=, pt slowest, windows of a report, and system calls by name."""

import json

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
        self.assertEqual((calls["calls"], calls["unfinished"]), (100, 0))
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


class Refusals(harness.TestCase):
    def refused(self, *words):
        return self.tbstats("pt", *words, status=None).stderr

    def test_each_names_its_cause(self):
        program = self.build("brief.c", "int main(void) { return 0; }", "-static")
        self.assertIn("no function that stop= names was reached",
                      self.tbemu("-pt", "soft,stop=mian", program).stderr)
        self.assertIn("no whole call of exit", self.refused("slowest", "exit"))
        self.assertIn("no function", self.refused("slowest", "mian"))
        self.assertIn("no function", self.refused("dump", "--function", "mian"))
        self.assertIn("no events in that time", self.refused("report", "--from", "1000s"))
        self.assertNotIn("stop=", self.tbemu("-pt", "soft,stop=main,only=main", program).stderr)
        self.assertIn("only=", self.refused("slowest", "main"))
        for settings, cause in (("soft,stop=", "takes a glob"), ("external,stop=main", "perf")):
            self.assertIn(cause, self.tbemu("-pt", settings, program, status=1).stderr)
