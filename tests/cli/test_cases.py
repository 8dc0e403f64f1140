"""The self-checking programs of tests/guest/cases, one for each kind of emulator fault.

NAME.expected is the output of NAME.c on Linux. A "// count: LABEL N" line in the source says that
the instruction at LABEL retires N times in the whole run.
"""

import re

import harness

MODES = {
    "plain": [],
    "stats": ["-d", "tb-stats"],
    "regions": ["-d", "tb-stats", "-jit", "hot=0"],
}


class Cases(harness.TestCase):
    def check(self, source, options):
        program = harness.guest(source)
        output = self.tbemu(*options, program, status=None, timeout=20)
        self.assertEqual(output.stdout, source.with_suffix(".expected").read_text(), output.stderr)
        self.assertEqual(output.returncode, 0, output.stderr)
        if "tb-stats" in options:
            self.check_counts(source, program)

    def check_counts(self, source, program):
        self.assertEqual(self.sql("SELECT state FROM runs"), [("complete",)])
        counts = re.findall(r"^// count: (\w+) (\d+)$", source.read_text(), re.M)
        self.assertEqual(len(counts), source.read_text().count(" count: "), "a malformed line")
        for label, count in counts:
            rows = self.sql("SELECT sum(executions) FROM insns WHERE addr = ?",
                            harness.symbols(program)[label])
            self.assertEqual(rows, [(int(count),)], label)


for source in sorted((harness.GUESTS / "cases").glob("*.c")):
    for mode, options in MODES.items():
        setattr(Cases, f"test_{source.stem}_{mode}",
                lambda self, source=source, options=options: self.check(source, options))
