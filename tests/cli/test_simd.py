"""The inline translation of vector instructions, against their routines."""

import unittest
from pathlib import Path

import differential
import harness

PLAIN = ["-jit", "simd=off"]


@unittest.skipUnless(" avx2 " in Path("/proc/cpuinfo").read_text(), "this host lacks AVX2")
@harness.only(harness.RISCV64)
class Inline(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("changing_types.c", "-O2", "-static", "-march=rv64gcv")

    def profile(self, program, *options):
        self.store.unlink(missing_ok=True)
        output = self.tbemu("-d", "tb-stats", "-repeatable", *options, program).stdout
        blocks = self.sql("SELECT addr, guest_insns, executions FROM blocks WHERE executions"
                          " ORDER BY 1, 2")
        return output, [tuple(block) for block in blocks]

    def test_a_wrong_guess_changes_no_result_block_or_count(self):
        for vlen in (128, 256, 1024):
            cpu = ["-cpu", f"rv64,v=true,vlen={vlen}"]
            wanted = self.profile(self.program, *cpu, *PLAIN)
            for switches in ("verify=on", "hot=20,regs=4", "hot=0,cache=64K"):
                with self.subTest(vlen=vlen, switches=switches):
                    self.assertEqual(self.profile(self.program, *cpu, "-jit", switches), wanted)

    def test_a_block_learns_the_types_that_reach_it(self):
        """It is first reached with bytes."""
        log = self.dir / "log"
        self.tbemu("-d", "op", "-D", log, self.program)
        for lane in ("u8", "u16", "u32", "u64"):
            self.assertIn(f"= vadd {lane},", log.read_text())

    def test_strip_mined_loops_call_no_routine(self):
        program = harness.guest("strip_mined.c", "-O2", *differential.FREESTANDING,
                                "-march=rv64gcv")
        query = "SELECT sum(helper_calls) FROM translations"
        self.profile(program, *PLAIN)
        self.assertGreater(self.sql(query)[0][0], 0)
        self.profile(program)
        self.assertEqual(self.sql(query)[0][0], 0)
