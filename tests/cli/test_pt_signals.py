"""A signal in a trace is no jump, and no tail call."""

import collections
import json

import harness
import traces

ROUNDS = 5


class Signals(traces.TestCase):
    def setUp(self):
        super().setUp()
        self.tbemu("-pt", "soft", harness.guest("pt/interrupted.c"))

    def test_a_handler_is_not_a_jumps_target(self):
        self.assert_markers_equal_executions()
        self.assertNotIn("allow_callee", {row["target"] for row in self.report()["jumps"]})
        names = collections.Counter(event.name for event in self.dump())
        self.assertEqual((names["[signal]"], names["[return from signal]"]), (2 * ROUNDS,) * 2)

    def test_a_timeline_goes_on_after_a_handler(self):
        events = json.loads(self.tbstats("export", "perfetto", "-o", "-").stdout)["traceEvents"]
        spans = collections.defaultdict(list)
        for event in events:
            if event["ph"] == "X":
                start = round(event["ts"] * 1000)
                spans[event["name"]].append((start, start + round(event["dur"] * 1000)))
        counts = {"main": 1, "caller": ROUNDS, "callee": ROUNDS, "allow_callee": 2 * ROUNDS}
        self.assertEqual({name: len(spans[name]) for name in counts}, counts)
        handlers = iter(spans["allow_callee"])
        for caller, callee in zip(spans["caller"], spans["callee"]):
            times = [caller[0], *next(handlers), *callee, *next(handlers), caller[1]]
            self.assertEqual(times, sorted(times))
