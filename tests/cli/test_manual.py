"""The man pages and bash completion, held to what the programs say of themselves."""

import os
import re
import sys

import harness

PACKAGING = harness.ROOT / "packaging"
PROGRAMS = {"tbemu": harness.TBEMU, "tbstats": harness.TBSTATS}


def options_of(*command):
    text = harness.run(*command, "--help").stdout
    rows = re.findall(r"^(?:  (-[\w-]+),?)?(?: {1,6}(--[\w-]+))?", text, re.M)
    return {name for row in rows for name in row if name}


def commands():
    listing = harness.run(harness.TBSTATS, "--help").stdout
    return re.findall(r"^  (\w+(?: \w+)?)  ", listing, re.M)


class Manual(harness.TestCase):
    def page(self, name):
        page = self.dir / f"{name}.1"
        page.write_text(self.command(sys.executable, PACKAGING / "make-manual",
                                     harness.ROOT / f"docs/{name}.md", PROGRAMS[name], "1.2.3",
                                     86400).stdout)
        return page

    def read(self, name):
        harness.require("man")
        result = self.command("man", "--warnings", "-l", self.page(name),
                              env={"MANWIDTH": "80", "LC_ALL": "C.UTF-8", "MANPAGER": "cat"})
        self.assertEqual(result.stderr, "")
        self.assertRegex(result.stdout, r"tcg-stats 1\.2\.3 +1970-01-02")
        self.assertIn("\nEXIT STATUS\n", result.stdout)
        self.assertNotRegex(result.stdout, r"`|\]\(|\| *---|\\f[BIR]", "Markdown or roff shows")
        return result.stdout

    def test_mandoc_finds_no_fault(self):
        harness.require("mandoc")
        for name in PROGRAMS:
            self.assertEqual(self.command("mandoc", "-Tlint", self.page(name)).stdout, "")

    def test_tbemu_has_every_option_and_variable(self):
        words = set(re.findall(r"[\w-]+", self.read("tbemu")))
        expected = options_of(harness.TBEMU) | set(re.findall(r"QEMU_\w+", self.tbemu("-h").stdout))
        self.assertIn("-vartrace", expected)
        self.assertEqual(expected - words - {"QEMU_VERSION"}, set())

    def test_tbstats_has_every_option_of_every_command(self):
        before, *rest = re.split(r"\n   (\S.*)\n(?= +tbstats \1 \[)", self.read("tbstats"))
        sections = dict(zip(rest[::2], rest[1::2]))
        self.assertEqual(list(sections), commands())
        self.assertRegex(before, r"-i, --input STORE\s+the store")
        for name, text in sections.items():
            long = {word for word in options_of(harness.TBSTATS, *name.split()) if word[1] == "-"}
            self.assertIn("--help", long)
            self.assertEqual(long - set(re.findall(r"[\w-]+", text)), set(), name)


class Completion(harness.TestCase):
    def typed(self, *lines):
        """Types each line into an interactive bash, and returns the words that it then holds."""
        for name in ["guest", "my store.db"]:
            (self.dir / name).touch()
        (self.dir / "sysroot").mkdir(exist_ok=True)
        keys = "".join(f"{line}\x01printf '%s\\n' \x05 =\n" for line in lines)
        result = self.command("bash", "--rcfile", PACKAGING / "completion.bash", "-i", input=keys,
                              env={"PATH": f"{harness.BUILD}:{os.environ['PATH']}", "TERM": "dumb",
                                   "HISTFILE": "", "INPUTRC": "/dev/null"})
        self.assertNotRegex(result.stderr, r"bash: (?!cannot set terminal|no job control)")
        answers = [answer.splitlines() for answer in result.stdout.split("\n=\n")[:-1]]
        self.assertEqual(len(answers), len(lines))
        return answers

    def offered(self, *lines):
        """Everything that could follow each line, which ends in a space or a dash."""
        answers = self.typed(*(f"{line}\x1b*" for line in lines))
        return [set(words[line.count(" "):]) for line, words in zip(lines, answers)]

    def check(self, cases):
        """Each case is a line, with a tab in it, and its words afterwards."""
        self.assertEqual(dict(zip(cases, map(" ".join, self.typed(*cases)))), cases)

    def test_every_command_and_option_is_offered(self):
        names = commands()
        tbemu, first, second, *each = self.offered("tbemu -", "tbstats ", "tbstats pt ",
                                                   *(f"tbstats {name} -" for name in names))
        self.assertEqual(tbemu, options_of(harness.TBEMU))
        self.assertEqual(first, {name.split()[0] for name in names})
        self.assertEqual(second, {name[3:] for name in names if name.startswith("pt ")})
        self.assertEqual(each, [options_of(harness.TBSTATS, *name.split()) for name in names])

    def test_values(self):
        cases = {"tbemu -pt ": "auto hw soft trap external",
                 "tbemu -vartrace ": "args returns reads writes locals regs",
                 "tbstats top --by ": "block function line module opcode class extension",
                 "tbstats vars --by ": "variable site",
                 "tbstats order --linker ": "lld ld",
                 "tbstats order --method ": "call_order call_order_fair frequency alphabetical",
                 "tbstats --format ": "table csv json markdown",
                 "tbstats export ": "callgrind folded lcov bolt bbv perfetto",
                 "tbstats pt export ": "perf lldb raw"}
        self.assertEqual(dict(zip(cases, self.offered(*cases))),
                         {line: set(words.split()) for line, words in cases.items()})

    def test_tbemu(self):
        self.check({"tbemu -d tb\t": "tbemu -d tb-stats",
                    "tbemu -d in_asm,out\t": "tbemu -d in_asm,out_asm",
                    "tbemu -jit cac\t1M": "tbemu -jit cache=1M",
                    "tbemu -jit cache=1M -cpu sifive-u5\t":
                        "tbemu -jit cache=1M -cpu sifive-u54",
                    "tbemu -d tb-stats:all --lab\t": "tbemu -d tb-stats:all -label",
                    "tbemu -label gu\t": "tbemu -label gu",
                    "tbemu -L \t": "tbemu -L sysroot/",
                    "tbemu -calls -o my\t gu\t": "tbemu -calls -o my store.db guest",
                    "tbemu guest -cal\t": "tbemu guest -cal"})

    def test_tbstats(self):
        self.check({"tbstats -i my\t su\t": "tbstats -i my store.db summary",
                    "tbstats --ver\t": "tbstats --version",
                    "tbstats help ann\t": "tbstats help annotate",
                    "tbstats top --by=fu\t --form\tj\t": "tbstats top --by=function --format json",
                    "tbstats top --format=\x1b*": "tbstats top --format=csv json markdown table",
                    "tbstats show tb:4 --tr\t": "tbstats show tb:4 --translation",
                    "tbstats top --input=gu\t": "tbstats top --input=guest",
                    "tbstats export -o gu\t lc\t": "tbstats export -o guest lcov",
                    "tbstats pt import gu\t": "tbstats pt import guest",
                    "tbstats nonsense --b\t": "tbstats nonsense --b"})
