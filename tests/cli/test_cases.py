"""The self-checking programs of tests/guest/cases, one for each kind of emulator fault.

NAME.expected is the output of NAME.c on Linux. A "// count: LABEL N" line in the source says that
the instruction at LABEL retires N times in the whole run. Those of tests/guest/aarch64/cases were
run on Linux 6.12, under qemu-system-aarch64 -cpu neoverse-n1, but for three that need only the
processor. tagged_accesses and interrupted pass under qemu-aarch64. changed_code follows the manual:
qemu-aarch64 7.2 misses a write through another mapping.
"""

import re

import harness

MODES = {
    "plain": [],
    "stats": ["-d", "tb-stats"],
    "regions": ["-d", "tb-stats", "-jit", "hot=0"],
}
RISCV_ONLY = re.compile(r"atomic_lrsc|fp_|insn_|int_|newer_|pointer_masking|rvv_|sys_hwprobe|"
                        r"sig_(async_state|large_region|wild_address)")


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


def add_tests(source, marks):
    """`marks` has one for each mode that is not for every processor in the usual way."""
    for mode, options in MODES.items():
        def test(self, options=options):
            self.check(source, options)
        setattr(Cases, f"test_{source.stem}_{mode}", marks[mode](test) if mode in marks else test)


for path in sorted(harness.GUESTS.glob("cases/*.c")):
    add_tests(path, dict.fromkeys(MODES, harness.only(harness.RISCV64))
              if RISCV_ONLY.match(path.stem) else {"regions": harness.both})
for path in sorted(harness.GUESTS.glob("aarch64/cases/*.c")):
    add_tests(path, dict.fromkeys(MODES, harness.only(harness.AARCH64)))
