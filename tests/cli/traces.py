"""What the tests of Intel PT share."""

import csv
import io
import re
from collections import namedtuple

import harness

Event = namedtuple("Event", "tid time payload ip name")

PERF_EVENT = re.compile(
    r"\s*(\d+)\s+(\d+)\.(\d{9}):\s+ptwrite:\s+IP: 1 payload: (\w+) .*?\s([0-9a-f]{8,})(?: (.*))?$")


class TestCase(harness.TestCase):
    def trace(self, mode, scene, rounds, *options, **keywords):
        program = harness.guest("pt/flow.c")
        return self.tbemu("-pt", mode, *options, program, scene, rounds, **keywords)

    def report(self, *options):
        return self.tbstats_json("pt", "report", "-n", 0, *options)

    def rows(self, *arguments):
        text = self.tbstats(*arguments, "--format", "csv").stdout
        return list(csv.DictReader(io.StringIO(text)))

    def dump(self, *arguments):
        return [Event(int(row["tid"] or -1), int(row["time_ns"] or 0), int(row["payload"], 16),
                      int(row["ip"] or "0", 16), row["name"])
                for row in self.rows("pt", "dump", *arguments)]

    def perf_script(self, path, fields="tid,time,event,synth,ip"):
        harness.require("perf")
        text = self.command("perf", "script", "-f", "-i", path, "--itrace=w", "--ns", "-G",
                            "-F", fields, env={"HOME": str(self.dir)}).stdout
        matches = [PERF_EVENT.match(line) for line in text.splitlines() if "ptwrite:" in line]
        return [Event(int(m[1]), int(m[2] + m[3]), int(m[4], 16), int(m[5], 16), m[6])
                for m in matches]

    def assert_same(self, found, expected):
        """As assertEqual, which takes minutes to describe how long lists differ."""
        for index, (left, right) in enumerate(zip(found, expected)):
            if left != right:
                self.fail(f"item {index} is {left}, not {right}")
        self.assertEqual(len(found), len(expected))

    def assert_markers_equal_executions(self):
        trace = self.report()["trace"]
        self.assertEqual((trace["gaps"], trace["unknown_ids"]), (0, 0))
        self.assertEqual(self.sql("""
            SELECT function, executions, markers FROM blocks LEFT JOIN pt_blocks USING (run, block)
            WHERE run = (SELECT max(run) FROM runs) AND executions != coalesce(markers, 0)"""), [])
        self.assertEqual(trace["markers"], trace["executions"])
