"""The pages of a suite and of a comparison, in headless Chromium."""

import csv
import io

import harness
import pages
import suites


@harness.only(harness.RISCV64)
class SuitePages(pages.PageTest):
    def setUp(self):
        super().setUp()
        suites.record_both(self)

    def cells(self, section, column):
        return self.browser.texts(f"#{section} > .panel:first-of-type > .table > .scroll > table"
                                  f" > tbody > tr > [data-column={column}]")

    def check_commands(self):
        """Each panel's command prints the first figure that the panel shows."""
        shown = self.browser.each(".panel:has(> .heading .command):has(td.number)", """[
            it.querySelector('.command').textContent,
            [...it.querySelectorAll('td.number')].map(td => td.textContent).find(t => t != '–')]""")
        self.assertGreater(len(shown), 5)
        for command, figure in shown:
            self.assertIn(figure, self.shell(command), command)

    def test_a_suite(self):
        retired = suites.retired(self, "new")
        self.open("-i", "new.db", "--run", "all")
        self.assertEqual(self.text("h1"), "3 runs")
        self.assertEqual(self.cells("runs", "retired"), [f"{n:,}" for n in retired.values()])
        self.assertEqual(set(self.cells("functions", "function")[:3]), set(suites.KERNELS))
        self.assertIn("zbb", self.browser.texts("#instructions [data-column=extension]"))
        self.browser.click("#functions .opener", "rotates")
        self.assertIn("x << 5", self.text("#functions .opened"))
        self.browser.click("#runs .opener", "new/divides")
        self.assertEqual(self.browser.texts("#runs .opened td[data-column=function]")[0], "divides")
        self.check_commands()

    def test_a_comparison_of_two_suites(self):
        suites.record(self, "new", "lookups", -1, options=("-d", "tb-stats", "-label", "<b>x"))
        self.open("old.db", "new.db")
        runs = list(csv.DictReader(io.StringIO(
            self.tbstats("diff", "old.db", "new.db", "--by", "run", "--format", "csv").stdout)))
        self.assertEqual(self.cells("runs", "label"), [row["label"] for row in runs])
        self.assertEqual(self.cells("runs", "reason")[0], "only in B")
        self.assertIn("1 run failed or had no partner", self.text(".warnings"))
        mean = self.tbstats_json("diff", "old.db", "new.db", "--by", "run")["means"][0]
        self.assertEqual(self.browser.texts(".figures b")[0], f"{mean['change']:.2f}%")
        self.browser.click("#runs .opener", "rotates")
        self.assertIn("rolw", self.browser.texts("#runs .opened td[data-column=opcode]"))
        self.browser.reload()
        self.assertIn("rolw", self.browser.texts("#runs .opened td[data-column=opcode]"))
        self.check_commands()

    def test_a_comparison_of_two_runs(self):
        self.open("old.db@1", "new.db@3")
        self.assertEqual(self.browser.texts("nav a"), ["Totals", "Code", "Instructions"])
        self.assertEqual(self.cells("code", "function")[0], "rotates")
        self.assertIn("a comparison takes two",
                      self.tbstats("html", "-o", "-", "old.db", status=2).stderr)
        self.assertFalse((self.dir / harness.STORE).exists())
