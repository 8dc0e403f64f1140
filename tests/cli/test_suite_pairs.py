"""Which runs of two stores are paired: no program of a suite may slip past a gate."""

import json
import shutil

import harness

GATE = "--fail-if", "retired>+5%"
USUAL, MORE = 1000, 50000

# It takes its turns from standard input, so that one command can do more work.
SOURCE = """
#include <stdio.h>
__attribute__((noinline)) void spin(long turns) { for (volatile long i = 0; i < turns; i++) {} }
int main(void) { long turns; if (scanf("%ld", &turns) == 1 && turns) spin(turns); return 0; }
"""


class Pairs(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = self.build("spin.c", SOURCE)

    def record(self, side, path, *args, label=None, turns=USUAL, options=("-d", "tb-stats")):
        """Runs the program as SIDE/PATH, into SIDE.db."""
        copy = self.dir / side / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.program, copy)
        self.tbemu(*options, "-repeatable", "-o", f"{side}.db", *["-label", label] * bool(label),
                   f"{side}/{path}", *args, input=str(turns))

    def diff(self, *options, status=0):
        return self.tbstats("diff", "old.db", "new.db", *options, status=status)

    def verdicts(self, *options, status):
        report = json.loads(self.diff(*GATE, "--format", "json", *options, status=status).stdout)
        return {row["label"]: row["result"] for row in report["gates"]}

    def test_one_label_for_a_whole_store(self):
        for labels in ("ci", "ci"), ("gcc", "clang"), (None, "clang"):
            with self.subTest(labels):
                for side, label, turns in zip(("old", "new"), labels, (USUAL, MORE)):
                    (self.dir / f"{side}.db").unlink(missing_ok=True)
                    self.record(side, "sort", label=label, turns=turns)
                    self.record(side, "hash", label=label)
                self.assertEqual(self.verdicts(status=3), {"sort": "tripped", "hash": "passed"})

    def test_a_label_for_several_programs_or_inputs(self):
        for side, turns in ("old", USUAL), ("new", MORE):
            self.record(side, "sort", "a", label="O2", turns=turns)
            self.record(side, "sort", "b", label="O2")
            self.record(side, "hash", label="O2")
            self.record(side, "sort", "a", label="alone")
        self.assertEqual(self.verdicts(status=3), {"O2: sort a": "tripped", "O2: sort b": "passed",
                                                   "O2: hash": "passed", "alone": "passed"})

    def test_programs_of_one_name_are_told_apart_by_their_folders(self):
        for labels, prefix in ((None, None), ""), (("gcc", "clang"), ""), (("O2", "O2"), "O2: "):
            with self.subTest(labels):
                for side, label, turns in zip(("old", "new"), labels, (USUAL, MORE)):
                    (self.dir / f"{side}.db").unlink(missing_ok=True)
                    self.record(side, f"sort/{side}-O2/test", label=label, turns=turns)
                    self.record(side, f"hash/{side}-O2/test", label=label)
                    if prefix:
                        self.record(side, "test", label="other")
                verdicts = self.verdicts(status=3)
                self.assertEqual([verdicts[f"{prefix}{name}/test"] for name in ("sort", "hash")],
                                 ["tripped", "passed"])

    @harness.only(harness.RISCV64)
    def test_both_guests_in_one_store(self):
        for arch, turns in (harness.RISCV64, MORE), (harness.AARCH64, USUAL):
            self.program = self.build("spin.c", SOURCE, arch=arch)
            self.record("old", f"{arch.name}/sort", label="sort")
            self.record("new", f"{arch.name}/sort", label="sort", turns=turns)
        self.assertEqual(self.verdicts(status=3),
                         {"riscv64/sort": "tripped", "aarch64/sort": "passed"})
        self.assertIn("give each guest a store", self.diff("--run", "all", status=1).stderr)

    def test_the_latest_run_of_a_label_counts_and_the_report_says_so(self):
        for side in "old", "new":
            self.record(side, "hash", label="hash")
            self.record(side, "monday/sort", label="sort", turns=MORE if side == "new" else USUAL)
        self.record("new", "tuesday/sort", label="sort")
        self.assertEqual(self.verdicts(status=0), {"sort": "passed", "hash": "passed"})
        for by in "run", "opcode":
            self.assertIn("latest counts, which leaves out 1 run", self.diff("--by", by).stdout)

    def test_a_gate_refuses_suites_in_which_nothing_pairs(self):
        for side in "old", "new":
            for data in "a", "b":
                self.record(side, "sort", f"{side}/{data}")
        self.assertIn("no run has a partner", self.diff(*GATE, status=1).stderr)
        self.assertIn("these are the latest of each store", self.diff().stdout)
        self.tbstats("diff", "old.db@2", "new.db@2", *GATE)

    def test_a_pair_that_runs_none_of_the_chosen_code_is_no_failure(self):
        for side in "old", "new":
            self.record(side, "idle", turns=0)
            self.record(side, "busy")
        self.assertEqual(self.verdicts("--function", "spin", status=0), {"busy": "passed"})
        text = self.diff("--function", "spin", "--by", "run").stdout
        self.assertIn("the filters choose nothing in 1 other pair", text)
        self.assertNotIn("failed", text)
        self.assertIn("no function 'spun' ran",
                      self.diff("--function", "spun", "--by", "run", *GATE, status=1).stderr)
        for side, other in ("old", "new"), ("new", "old"):
            self.record(side, "idle")
            self.record(other, "idle", turns=0)
            self.assertEqual(self.verdicts("--function", "spin", status=1),
                             {"busy": "passed", "idle": "refused"})

    def test_sums_and_comparisons_say_what_was_counted(self):
        for path in "sort", "hash":
            self.record("old", path, options=("-count", "in=spin"))
            self.record("new", path, options=("-count", "in=main"))
        for options in [], ["--run", "all"]:
            sides = json.loads(self.diff("--format", "json", *options).stdout)["runs"]
            self.assertEqual([side["counted"] for side in sides], ["in=spin", "in=main"])
        self.record("old", "whole")
        self.assertEqual(self.tbstats_json("summary", "-i", "old.db", "--run", "all")["counted"],
                         "not alike in all runs")

    @harness.both
    def test_misses_add_up_over_runs_of_one_model(self):
        kinds = "l1i_misses", "l1d_misses", "ll_misses", "mispredicts"
        for path, turns in ("sort", USUAL), ("hash", 0):
            self.record("old", path, turns=turns, options=("-model", "default"))
        [sums] = harness.sql(self.dir / "old.db",
                             f"SELECT {', '.join(f'sum({kind})' for kind in kinds)} FROM misses")
        self.assertTrue(all(sums))
        joined = "-i", "old.db", "--run", "all"
        for by in "block", "function", "line", "opcode":
            rows = self.tbstats_json("top", "--by", by, "-n", 0, *joined)
            self.assertEqual(tuple(sum(row[kind] for row in rows) for kind in kinds), sums, by)
        self.record("old", "other", options=("-model", "l1d=1K:2:64"))
        self.assertIn("the same tbemu -model", self.tbstats(
            "top", "--sort", "l1d_misses", *joined, status=1).stderr)
