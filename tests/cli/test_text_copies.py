"""Code that a program replaces with a copy at the same address keeps its names."""

import harness


class TextCopies(harness.TestCase):
    def profile(self, way, *flags):
        self.store.unlink(missing_ok=True)
        self.tbemu("-L", harness.SYSROOT, "-calls", harness.guest("text_copy.c", *flags), way)
        return (self.sql("SELECT module, addr, executions FROM insns WHERE function = 'hot' "
                         "ORDER BY addr"),
                [row["calls"] for row in self.tbstats_json("calls", "-n", 0)
                 if row["function"] == "hot"],
                self.tbstats_json("data", "--by", "variable", "--function", "hot"))

    def test_each_way(self):
        expected = self.profile("stay")
        self.assertEqual(expected[1], [1])
        self.assertEqual([(row["variable"], row["writes"]) for row in expected[2]],
                         [("counter", 1000)])
        for way in "mremap", "memfd", "mmap", "code-only":
            with self.subTest(way):
                self.assertEqual(self.profile(way), expected)

    def test_a_position_independent_program(self):
        self.assertEqual(self.profile("mremap", "-O1", "-g"), self.profile("stay", "-O1", "-g"))

    def test_other_code_in_its_place_is_not_named(self):
        program = harness.guest("text_copy.c")
        self.tbemu("-d", "tb-stats", program, "other")
        rows = self.sql("SELECT module, function FROM insns WHERE addr = ?",
                        harness.symbols(program)["hot"])
        self.assertEqual(len(rows), 1)
        self.assertFalse({"text_copy", "hot"} & set(rows[0]))
