"""A guest's own JIT names its code in a perf map or a jitdump file."""

import re

import harness


class OwnJit(harness.TestCase):
    def functions(self, how):
        path = self.tbemu("-calls", harness.guest("own_jit.c"), how).stdout.strip()
        (self.dir / path).unlink()
        return [(re.sub("^sub_.*", "sub_", name), retired) for name, retired in self.sql(
            "SELECT function, retired FROM functions WHERE module = '[anonymous]'"
            " AND run = (SELECT max(run) FROM runs) ORDER BY addr")]

    def test_both_files_name_code(self):
        for how in "map", "dump":
            self.assertEqual(self.functions(how),
                             [("JS:*hot script.js:1:2", 10001), ("next", 601),
                              ("second or first", 102), ("next", 15), ("sub_", 3)], how)
            self.assertRegex(self.tbstats("export", "folded", "-o", "-").stdout,
                             r";JS:\*hot script.js:1:2 10001\n")

    def test_a_file_that_is_older_than_the_run_is_another_s(self):
        self.assertEqual({name for name, _ in self.functions("stale")}, {"sub_"})
