"""The rows of top and jit: each once, and adding up as they are sorted."""

import itertools

import harness


class Rankings(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.tbemu("-d", "tb-stats", "-sample", 10000, harness.guest("compare/primes.c"), 100000)

    def test_jit_has_one_row_for_each_name(self):
        total = sum(row["cost"] for row in self.tbstats_json("jit", "-n", 0))
        for by in "op", "opcode":
            rows = self.tbstats_json("jit", "--by", by, "-n", 0)
            self.assertCountEqual([row[by] for row in rows], {row[by] for row in rows})
            self.assertEqual(sum(row["cost"] for row in rows), total)

    def test_cumulative_adds_up_the_share_that_is_sorted_by(self):
        for key, share in ("time", "time"), ("samples", "time"), ("retired", "coverage"):
            rows = self.tbstats_json("top", "--sort", key, "-n", 5)
            self.assertGreater(rows[0][share], 0)
            for row, so_far in zip(rows, itertools.accumulate(row[share] for row in rows)):
                self.assertAlmostEqual(row["cumulative"], so_far, delta=0.03, msg=key)
