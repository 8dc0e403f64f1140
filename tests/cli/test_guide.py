"""The README and the pages under docs/ are true: their commands run, and what they name exists."""

import os
import re
import shutil

import harness

DOCS = harness.ROOT / "docs"
PAGES = [harness.ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
# These build, install or test the project, which other suites cover, or need the right to profile.
NOT_RUN = re.compile(r"\b(make|configure|sudo|perf (record|inject)|git clone)|^tests/")
# What a page means by ./program, if it is not the demo.
PROGRAMS = {"values.md": "values.c", "variables.md": "data/truth.c"}


def examples(page):
    """Each command of a `sh` or `console` block, with the output that is shown after it."""
    for language, text in FENCED.findall(page.read_text()):
        text = text.replace("\\\n", "")
        if language == "sh":
            yield from ((line, "") for line in text.splitlines())
        elif language == "console":
            yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Guide(harness.TestCase):
    def lay_out(self, page):
        """A folder that looks like a built checkout."""
        folder = self.dir / page.stem
        (folder / "build").mkdir(parents=True)
        (folder / "examples").symlink_to(harness.ROOT / "examples")
        program = harness.guest(PROGRAMS.get(page.name, harness.ROOT / "examples/demo.c"))
        shutil.copy(program, folder / "program")
        shutil.copy(program, folder / "build/demo")
        for tool in harness.TBEMU, harness.TBSTATS:
            (folder / "build" / tool.name).symlink_to(tool)
        return folder

    @harness.only(harness.RISCV64)
    def test_commands_run_and_print_the_headings_shown(self):
        count = 0
        for page in PAGES:
            folder = self.lay_out(page)
            for line, shown in examples(page):
                if NOT_RUN.search(line):
                    continue
                with self.subTest(page=page.name, command=line):
                    printed = self.command("bash", "-o", "pipefail", "-c", line, cwd=folder, env={
                        "PATH": f"{harness.BUILD}:{os.environ['PATH']}"}).stdout
                    for headings in re.findall(r"^ *[a-z_]+(?:  +[a-z_]+)+$", shown, re.M):
                        self.assertEqual(set(headings.split()) - set(printed.split()), set())
                count += 1
        self.assertGreater(count, 40)

    def test_queries_run(self):
        self.tbemu("-d", "tb-stats", harness.guest("values.c"))
        queries = [query for page in PAGES for language, text in FENCED.findall(page.read_text())
                   if language == "sql" for query in text.split(";")[:-1]]
        self.assertTrue(queries)
        for query in queries:
            self.tbstats("sql", "--", query)

    def commands(self):
        names = re.findall(r"^  (\w+(?: \w+)?)  ", self.tbstats("--help").stdout, re.M)
        self.assertIn("pt report", names)
        return names

    def test_the_reference_has_every_command(self):
        listed = re.findall(r"^\| \[`([a-z]+(?: [a-z]+)?)", (DOCS / "tbstats.md").read_text(), re.M)
        self.assertEqual(sorted(listed), sorted(self.commands()))

    def test_options_beside_a_command_are_its_own(self):
        text = "\n".join(page.read_text() for page in PAGES)
        for name in self.commands():
            known = set(re.findall(r"--[\w-]+", self.tbstats(*name.split(), "--help").stdout))
            for use in re.findall(rf"(?:tbstats |`){name} ([^`&#\n]*)", text):
                self.assertEqual(set(re.findall(r"--[a-z][\w-]*", use)) - known, set(), name)

    def test_make_has_the_targets(self):
        makefile = "".join(path.read_text() for path in [harness.ROOT / "Makefile",
                                                         *harness.ROOT.glob("packaging/*.mk"),
                                                         *harness.ROOT.glob("tests/*/*.mk")])
        known = " ".join(re.findall(r"^([\w -]+):", makefile, re.M)).split()
        used = {target for page in PAGES for target in re.findall(
            r"(?:`|&& |sudo |^)make ([a-z][\w-]*)(?:`| [A-Z]+=| +#|$)", page.read_text(), re.M)}
        self.assertIn("check", used)
        self.assertEqual(used - set(known), set())

    def test_links_lead_somewhere(self):
        broken = []
        for page in PAGES:
            for file, anchor in re.findall(r"\]\(([^#:)]*)#?([^:)]*)\)", page.read_text()):
                target = page.parent / file if file else page
                if not target.exists() or anchor and anchor not in anchors(target):
                    broken.append((page.name, file, anchor))
        self.assertEqual(broken, [])

    def test_source_files_exist(self):
        """A page may give only the end of a file's path."""
        files = [str(path) for folder in ["emu", "examples", "tcg-stats", "tests", "tools"]
                 for path in (harness.ROOT / folder).rglob("*")]
        named = {(page.name, path) for page in PAGES
                 for path in re.findall(r"`([\w-]+/[a-z\d_/-]+\.(?:c|h|py))`", page.read_text())}
        self.assertGreater(len(named), 10)
        self.assertEqual({(page, path) for page, path in named
                          if not any(file.endswith("/" + path) for file in files)}, set())
