"""The emulator uses the whole of a function's name, however long."""

import harness

STEM = "long_" * 100
SOURCE = f"""
__attribute__((noipa)) long {STEM}first(long x) {{ return x + 1; }}
__attribute__((noipa)) long {STEM}second(long y) {{ return y + 2; }}
int main(void) {{ return {STEM}first(3) + {STEM}second(4) != 10; }}
"""


class LongSymbols(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = self.build("long.c", SOURCE, "-O1", "-g", "-static")

    def test_tracing_only_one_function(self):
        self.tbemu("-pt", "soft,only=*_second", self.program)
        self.tbstats("pt", "report")
        self.assertEqual(self.sql("SELECT function, markers FROM pt_blocks"
                                  " JOIN blocks USING (run, block) WHERE markers"),
                         [(f"{STEM}second", 1)])

    def test_values_of_only_one_function(self):
        self.tbemu("-vartrace", "args,only=*_second", self.program)
        rows = self.tbstats_json("vars")
        self.assertEqual([(row["variable"], str(row["value"])) for row in rows], [("y", "4")])

    def test_the_log(self):
        self.assertIn(f"IN: {STEM}second\n", self.tbemu("-d", "in_asm", self.program).stderr)
