"""Time spent in probes is a phase of its own, and no part of the guest's shares."""

import harness

PROGRAM = """
__attribute__((noipa)) void leaf(void) {}
int main(void) { for (int i = 0; i < 30000000; i++) leaf(); return 0; }
"""


class Probes(harness.TestCase):
    def phases(self, *options):
        self.tbemu(*options, "-sample", 2000, self.build("calls.c", PROGRAM))
        return dict(self.sql("SELECT phase, samples FROM phases"))

    def check_mostly_probes(self, *options):
        phases = self.phases(*options)
        self.assertGreater(phases["probes"], phases["generated code"] + phases["dispatch"])
        own = sum(phases.values()) - phases["probes"] - phases["draining"]
        [main] = self.tbstats_json("top", "--by", "function", "--function", "main")
        self.assertAlmostEqual(main["time"], 100 * main["samples"] / own, delta=0.01)

    def test_following_calls(self):
        self.check_mostly_probes("-calls")

    def test_what_a_probe_leaves_to_the_recorder(self):
        self.check_mostly_probes("-bbv", 1000000)
