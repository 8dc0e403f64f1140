"""csmith's programs print what they print under QEMU, and count the same, whatever -jit says.

TCG_STATS_SEEDS=FIRST-LAST (or one number) chooses the seeds, each of which gives two programs.
"""

import subprocess
import unittest

import differential
import harness
from test_random import SEEDS, SWITCHES

BUILDS = [["-O2"], ["-O1", differential.WITH_BITMANIP]]
SETTINGS = ["hot=0", "hot=2", "hot=0,regs=3", *(f"{switch}=off,hot=1" for switch in SWITCHES)]
COUNTS = "SELECT addr, executions FROM insns WHERE executions > 0 ORDER BY addr"


class Csmith(harness.TestCase):
    def counts(self, *args):
        self.store.unlink(missing_ok=True)
        self.tbemu("-repeatable", "-d", "tb-stats", *args)
        return self.sql(COUNTS)

    def check(self, seed, flags):
        """Returns whether the program ends, which csmith does not promise."""
        text = self.command("csmith", "--seed", seed, "--max-funcs", 6).stdout
        program = self.build("random.c", text, *flags, "-static", "-w", "-I/usr/include/csmith")
        try:
            want = self.qemu(program, 1, timeout=5).stdout  # with "1", it prints after each global
        except subprocess.TimeoutExpired:
            return False
        self.assertIn("checksum", want)
        for setting in SETTINGS:
            with self.subTest(seed=seed, flags=flags, setting=setting):
                got = self.tbemu("-jit", f"verify=on,{setting}", program, 1).stdout
                self.assertEqual(got, want)
        self.assertTrue(self.counts("-jit", "hot=1", program) ==
                        self.counts("-jit", "regions=off", program), f"counts differ, seed {seed}")
        return True

    def test_output_and_counts(self):
        harness.require("csmith")
        ended = [self.check(len(BUILDS) * seed + i, flags)
                 for seed in SEEDS for i, flags in enumerate(BUILDS)]
        if not any(ended):
            raise unittest.SkipTest("none of these seeds' programs ends")
