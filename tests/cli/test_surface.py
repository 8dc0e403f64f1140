"""Nothing in surface.txt, the released flags and columns, goes away."""

import re
import shlex

import harness

SURFACE = harness.ROOT / "tests" / "cli" / "surface.txt"


def promised(kind):
    """For each entry of this kind, its subject and its words."""
    entries = re.findall(rf"^{kind} (.*):((?:\n  .*)+)", SURFACE.read_text(), re.M)
    assert entries, kind
    return [(subject, words.split()) for subject, words in entries]


class Surface(harness.TestCase):
    def record(self):
        self.tbemu("-calls", "-vartrace", "args,writes", harness.guest("data/truth.c"))
        self.tbemu("-d", "tb-stats", "-jit", "hot=2", harness.guest("data/truth.c"))
        (self.dir / "truth").symlink_to(harness.guest("data/truth.c"))

    def test_flags(self):
        for command, flags in promised("flags"):
            program, *words = command.split()
            text = self.command(harness.BUILD / program, *words, "-h").stdout
            listed = re.findall(r"(?:^ *|, |\()(--?\w[\w-]*)", text, re.M)
            self.assertEqual(set(flags) - set(listed), set(), command)

    def test_every_command_is_promised(self):
        names = re.findall(r"^  (\w+(?: \w+)?)  ", self.tbstats("--help").stdout, re.M)
        self.assertEqual({command for command, _ in promised("flags")},
                         {"tbemu", *(f"tbstats {name}" for name in names)})

    def test_columns_and_choices(self):
        self.record()
        for command, columns in promised("csv"):
            header = self.tbstats(*shlex.split(command), "--format", "csv").stdout.splitlines()[0]
            self.assertEqual([name for name in header.split(",") if name in columns], columns,
                             command)
        for subject, keys in promised("json"):
            command, _, name = subject.rpartition(" .")
            table = self.tbstats_json(*shlex.split(command))[name]
            row = table[0] if isinstance(table, list) else table
            self.assertEqual(set(keys) - set(row), set(), subject)
        for view, columns in promised("view"):
            found = [name for name, in self.sql("SELECT name FROM pragma_table_info(?)", view)]
            self.assertEqual(found[:len(columns)], columns, view)
        for command, choices in promised("choices"):
            message = self.tbstats(*shlex.split(command), "?" * 30, status=2).stderr
            offered = message.partition("choose from ")[2].strip().split(", ")
            self.assertEqual(set(choices) - set(offered), set(), command)

    def test_exit_statuses(self):
        self.tbstats("top", status=1)
        self.record()
        self.tbstats("top", status=0)
        self.tbstats("show", "nonesuch", status=1)
        self.tbstats("top", "--nonesuch", status=2)
        self.assertIn("--format does not apply",
                      self.tbstats("html", "-o", "-", "--format", "csv", status=2).stderr)
        self.tbstats("diff", 1, 1, "--fail-if", "retired>=0", status=3)
