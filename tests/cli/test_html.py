"""What the page of `tbstats html` shows, in headless Chromium."""

import collections
import os
import re

import harness
from pages import FUNCTIONS, ROWS, SOURCE, PageTest

# 3,000 functions of 12 blocks, with names of 400 characters. _start calls each, and each jumps
# on through two others, which makes 9,000 call stacks.
CROWD = r"""
    .macro function
    .type NAME\@, @function
NAME\@:
    .rept 12
    .rept 4
    mul a0, a0, a1
    .endr
    beqz zero, .+4
    .endr
    tail onward
    .size NAME\@, . - NAME\@
    .pushsection .text.start, "ax"
    call NAME\@
    .popsection
    .endm

    .option norvc
    .section .text.start, "ax"
    .globl _start
_start:
    .text
    .rept 3000
    function
    .endr
    .type onward, @function
onward:
    j last
    .type last, @function
last:
    ret
    .section .text.start, "ax"
    li a0, 0
    li a7, 93
    ecall
""".replace("NAME", "long" * 100)

# The command of each panel that has a table, with the cells of its rows.
TABLES = """it.querySelector('table, dl') && [it.querySelector('.command').textContent,
    [...it.querySelectorAll('tbody > tr, dl > div')].map(
        row => [...row.children].map(cell => cell.textContent))]"""


def number(text):
    return float(text.strip("%").replace(",", ""))


class Page(PageTest):
    def check_tables(self):
        """Each row's cells are on a line of the command's output, in the same order of rows."""
        self.browser.each(".more button", "it.textContent == 'All' && it.click()")
        tables = list(filter(None, self.browser.each(".panel", TABLES)))
        for command, rows in tables:
            lines = (set(re.split(r"\s{2,}", line.strip()))
                     for line in self.shell(command).splitlines())
            self.assertTrue(rows, command)
            for row in rows:
                cells = {cell.strip().lstrip("±") for cell in row} - {"–", ""}
                self.assertTrue(any(cells <= line for line in lines), (command, row))
        return {command.partition(" -n ")[0].partition(" --run")[0] for command, _ in tables}

    def test_each_table_is_what_its_command_prints(self):
        self.record("-pt", "soft", "-sample", 4000, size=100_000)
        self.open()
        self.assertLessEqual(
            {f"tbstats {words}" for words in [
                "summary", "top --by function", "top --by block", "jit --by opcode",
                "data --by field", "data", "pt report --section trace",
                "pt report --section correlation"]}, self.check_tables())
        self.assertIn("A software trace", self.text("#trace"))
        self.resize(390)
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 390)

    def test_coverage_agrees_with_top(self):
        self.record("-d", "tb-stats", size=10)
        self.open()
        for by in ["function", "block"]:
            sizes = [f"{part}% in {len(self.tbstats_json('top', '--by', by, '--cover', part))}"
                     for part in [50, 90, 99]]
            self.assertEqual(self.text(f".key.{by}s"), f"{by}s {' · '.join(sizes)}")

    def test_sorting_and_filtering(self):
        self.record("-d", "tb-stats")
        self.open()
        self.assertEqual(self.column("function")[0], "leaf")
        self.browser.click(f"{FUNCTIONS} .more button", "All")
        calls = sorted(row[0] for row in self.sql("SELECT calls FROM functions"))
        for expected in [calls[::-1], calls]:
            self.browser.click(f"{FUNCTIONS} th button", "calls")
            self.assertEqual([number(text) for text in self.column("calls")], expected)
        self.browser.click(f"{FUNCTIONS} th button", "function")
        names = [name for name in self.column("function") if name.isalpha()]
        self.assertEqual(names, sorted(names))
        self.browser.type(f"{FUNCTIONS} input", "HEAV")
        self.assertEqual(self.column("function"), ["heavy"])

    def test_a_function_opens_to_source_guest_and_host_code(self):
        self.record("-d", "tb-stats")
        self.open()
        self.browser.click(ROWS, "leaf")
        rows = self.browser.each(".lines tr", "[...it.children].map(cell => cell.textContent)")
        executions = {row[-1].removesuffix("inlined").strip(): row[0] for row in rows}
        self.assertEqual(executions["into->sum += twist(i + into->sum);"], "28,000")
        self.assertEqual(executions["into->turns++;"], "14")
        self.assertIn("twist, inlined from app.c", executions)
        self.assertIn("into->turns++;", self.shell(self.browser.texts(".opened .command")[0]))

        self.browser.click(".lines .line button", "14")
        self.assertIn("app.c:14", self.browser.texts(".place span"))
        shown = self.tbstats_json("show", self.text(".block b").strip())["code"]
        for stage, cells in [("guest", "td.guest"), ("host", "td.host div")]:
            self.assertEqual(self.browser.each(cells, "it.firstChild.textContent"),
                             [line["text"] for line in shown
                              if line["stage"] == stage and "cold" not in (line["role"] or "")])
        before = self.text(".block b")
        self.browser.click(".choices button:last-child")
        self.assertNotEqual(self.text(".block b"), before)
        self.browser.click(ROWS, "leaf")
        self.assertEqual(self.browser.texts(".opened"), [])

    def test_a_point_of_the_plot_opens_its_block(self):
        self.record("-d", "tb-stats")
        self.open()
        hottest = self.tbstats_json("top", "-n", 1)[0]
        across = self.browser.each("#translation .point", "it.cx.baseVal.value")
        point = f"#translation .point:nth-of-type({across.index(max(across)) + 1})"
        self.browser.point(point)
        self.assertIn(f"tb:{hottest['block']} · h/g {hottest['hg']:.2f}", self.text(".tip"))
        self.browser.click(point)
        self.assertEqual(self.text(".block b"), f"tb:{hottest['block']} ")

    def test_flame_graph(self):
        self.record("-calls", size=50_000)
        self.open()

        def widths():
            return dict(self.browser.each(".frames button", "[it.textContent, it.offsetWidth]"))

        self.assertAlmostEqual(widths()["heavy"] / widths()["light"], 3, delta=0.05)
        self.assertEqual(self.browser.texts(".frames button").count("leaf"), 2)
        self.browser.type(".flame input", "ligh")
        self.assertAlmostEqual(number(self.text(".status").split()[0]), 25, delta=0.5)
        self.browser.click(".frames button", "light")
        self.assertEqual(widths()["light"], widths()["main"])
        self.assertNotIn("heavy", widths())
        self.browser.click(".status a", "Open light")
        self.assertIn("void light(long n)", self.text(".opened"))
        self.assertIn(";main;light;leaf ", self.shell(self.text("#calls .command")))

    def test_a_function_has_one_hg_whatever_the_trace_lacks(self):
        for run, trace in enumerate(["soft", "soft,ring=64K"], 1):
            self.record("-pt", trace, "-jit", "regs=3")
            self.open()
            self.browser.each(".more button", "it.textContent == 'All' && it.click()")
            self.assertEqual("the ring kept only the end" in self.text("#trace"), run == 2)
            top, traced = (dict(self.browser.each(
                f"{section} tr:has(td[data-column=hg])",
                "['function', 'hg'].map(name => it.querySelector(`[data-column=${name}]`)"
                ".textContent)")) for section in [FUNCTIONS, "#trace"])
            self.assertIn("leaf", traced)
            self.assertEqual(traced, {name: top[name] for name in traced})
        self.assertIn("tbstats pt report --section gaps", self.check_tables())
        spills = dict(self.sql("""SELECT function, sum(t.executions * t.spills) FROM translations t
            JOIN blocks USING (run, block) WHERE run = 1 GROUP BY function"""))
        rows = self.tbstats_json("pt", "report", "--run", 1, "-n", 100)["functions"]
        self.assertEqual({row["function"]: row["weighted_spills"] for row in rows},
                         {row["function"]: spills[row["function"]] for row in rows})

    def test_each_line_leads_to_the_block_in_which_it_retired_most(self):
        program = harness.guest(harness.ROOT / "examples/demo.c")
        self.tbemu("-d", "tb-stats", program)
        self.open()
        for function in ["mandelbrot_area", "find_median"]:  # the second has inlined code
            retired = collections.defaultdict(collections.Counter)
            for block, executions, address in self.sql("""SELECT block, b.executions, i.addr
                    FROM blocks b JOIN insns i ON i.addr - b.addr BETWEEN 0 AND guest_bytes - 1
                    WHERE b.function = ?1 AND i.function = ?1""", function):
                frames = self.command(harness.CROSS + "addr2line", "-ie", program, hex(address))
                retired[re.findall(r":(\d+)", frames.stdout)[-1]][f"tb:{block} "] += executions
            self.browser.click(ROWS, function)
            links = ".lines tr:not(:has([style*='--depth: 1'])) .line button"
            self.assertEqual(set(self.browser.texts(links)), set(retired))
            for line, blocks in retired.items():
                self.browser.click(links, line)
                self.assertEqual(blocks[self.text(".block b")], max(blocks.values()), line)
                self.browser.click(".tabs button", "Source")
            self.browser.click(ROWS, function)

    def test_long_names_keep_their_ends_and_open_whole(self):
        self.tbemu("-calls", "-pt", "soft", harness.guest("long_names.cc", "-O1", "-g", "-static"))
        self.open()
        rows = self.tbstats_json("top", "--by", "function", "-n", 0)
        methods = [row["function"] for row in rows if row["function"].startswith("std::_Rb_tree<")]
        self.assertGreater(len(methods), len({name[:400] for name in methods}))
        self.browser.type(f"{FUNCTIONS} input", "std::_Rb_tree<std::__cxx11::basic_string<char")
        self.assertEqual(len(set(self.column("function"))), len(methods))

        whole, = (name for name in methods if "_M_erase" in name)
        short = "std::_Rb_tree<..>::_M_erase(..)"
        self.assertIn(short, self.tbstats("top", "--function", whole).stdout)
        for table, offset in [(FUNCTIONS, ""), ("#translation", r"(\+0x\w+)?"),
                              ("#trace .panel:has([data-column=hg])", "")]:
            self.browser.type(f"{table} input", "_M_erase")
            self.browser.click(f"{table} tr.opens .opener", short)
            self.assertRegex(self.text(f"{table} .whole"), f"^{re.escape(whole)}{offset}$")
        self.browser.type(".flame input", "_M_erase")
        self.assertEqual(self.text(".status a"), f"Open {short}")
        self.browser.each("#trace .more button", "it.textContent == 'All' && it.click()")
        self.assertNotIn("…", self.text("td"))

    def test_hostile_names_stay_plain_text(self):
        name = os.fsdecode(b'="a\',\\`\n<script>alert(1)<!--<img src=x>\033[31m\xff')
        plain = '="a\',\\`\\x0a<script>alert(1)<!--<img src=x>\\x1b[31m\\xff'
        (self.dir / f"{name}.c").write_text(SOURCE)
        harness.run(harness.CROSS + "gcc", "-O1", "-g", "-static", f"./{name}.c", "-o", "app",
                    cwd=self.dir)
        harness.run(harness.CROSS + "objcopy", "--redefine-sym", f"leaf={name[1:]}", "app",
                    f"./{name}", cwd=self.dir)
        self.tbemu("-calls", "-pt", "soft", "-label", name, "-o", f"{name}.db", f"./{name}", 1000)
        self.open("-i", f"{name}.db")
        self.check_tables()
        self.assertEqual(self.text("h1"), plain * 2)
        self.assertEqual(self.column("function")[0], plain[1:])
        self.assertIn(plain[1:], self.browser.texts(".frames button"))
        self.browser.click(ROWS)
        self.assertIn(f"{plain}.c", self.text(".remark"))
        self.assertIn(re.search(r"/\*.*", SOURCE)[0], self.text(".source"))
        self.assertIn("into->turns++;", self.shell(self.browser.texts(".opened .command")[0]))
        self.assertEqual(self.browser.each("script, img", "it.tagName"), ["SCRIPT"] * 2)
        self.assertNotIn("\033", self.page.read_bytes().decode())

    def test_what_a_run_lacks_is_named_with_its_flag(self):
        self.record("-d", "tb-stats:jit")
        self.tbemu("-d", "tb-stats:exec", self.program, 1000)
        for run, lacking in [(1, "execution counts"), (2, "translation statistics")]:
            self.open("--run", run)
            self.assertIn(f"no {lacking}: record it with tbemu -d tb-stats", self.text("main"))
            self.assertIn("tbemu -calls", self.text("#calls"))
            self.check_tables()
            self.browser.click(ROWS)
            self.browser.click(".tabs button", "Guest")
            self.assertTrue(self.browser.texts("td.guest"))
            self.assertEqual(bool(self.text("td.host").strip()), run == 1)
            self.assertNotRegex(self.text("main"), r"NaN|undefined|\bnull\b|\bfalse\b")

    def test_one_process_of_several(self):
        child = "if (!fork()) light(50), exit(0); wait(0); "
        forking = SOURCE.replace("for (int i", child + "for (int i")
        self.tbemu("-calls", self.build("app.c", forking, "-O1", "-static"), 9)
        self.open("--process", 2)
        self.assertIn("tbstats runs --processes", self.check_tables())
        self.assertIn("only --process 2", self.text(".facts"))
        for names in [self.column("function"), self.browser.texts(".frames button")]:
            self.assertEqual(set(names) & {"light", "heavy"}, {"light"})

    def test_every_function_opens_with_generated_code_among_them(self):
        self.tbemu("-d", "tb-stats", harness.guest("cases/smc_dual_map.c"))
        self.open()
        self.browser.click(f"{FUNCTIONS} .more button", "All")
        self.assertIn("[anonymous]", self.column("module"))
        self.browser.each(ROWS, "it.click()")
        self.browser.each(".tabs button:last-child", "it.click()")
        self.assertEqual([(len(self.browser.texts(".block")),)],
                         self.sql("SELECT count(DISTINCT function) FROM blocks"))

    def test_warnings(self):
        self.program = self.build("app.c", SOURCE, "-O1", "-g", "-static")
        self.tbemu("-d", "tb-stats", self.program, 10, "crash", status=-11)
        (self.dir / "app.c").unlink()
        self.open()
        self.assertIn("ended by signal 11", self.text(".warnings"))
        self.assertIn("app.c", self.text(".warnings"))

    def test_no_source(self):
        self.record("-d", "tb-stats")
        self.open("--no-source")
        self.assertNotIn("turns++", self.page.read_text())
        self.browser.click(ROWS, "leaf")
        self.assertIn("14", self.browser.texts(".lines .line"))

    @harness.only(harness.RISCV64)
    def test_a_large_run_is_cut_to_size_and_says_so(self):
        self.tbemu("-calls", "-pt", "soft,ring=64K", self.build("crowd.S", CROWD))
        self.open()
        self.assertTrue(4_000_000 < self.page.stat().st_size < 5_000_000)
        listed = self.browser.evaluate("data.code.blocks.length")
        (blocks,), = self.sql("SELECT count(*) FROM blocks")
        self.assertIn(f"here for {listed:,} of {blocks:,} blocks", self.text(".omissions"))
        self.assertIn("has 1,000 of 3,003 functions", self.text(".omissions"))
        self.assertIn("flame graph lacks 3,000 frames", self.text(".omissions"))
        self.assertRegex(self.text(".omissions"), r"whole text of \d+ long names had no room")
        self.browser.click(f"{FUNCTIONS} .more button", "All")
        self.browser.click(f"{ROWS}:last-child")
        self.assertIn("mul a0,a0,a1", self.browser.texts("td.guest"))
        self.assertRegex(self.text(".whole"), r"^(long){100}\d+$")

        # The trace's blocks are on the page even if their functions are not.
        self.browser.each("#trace .more button", "it.textContent == 'All' && it.click()")
        self.browser.each("#trace tr.opens:has([data-column=block])", "it.click()")
        self.assertEqual(len(self.browser.texts("#trace .block")),
                         len(self.browser.texts("#trace .opened")))
        self.assertGreater(len(self.browser.texts("#trace .block")),
                           len(self.browser.texts("#trace .opened a")))
        (block,), = self.sql("SELECT max(block) FROM blocks WHERE function LIKE '%long2000'")
        self.browser.type("#translation input", f"tb:{block}")
        self.assertRegex(self.shell(self.text("#translation .more .command")), r"long2000\+0x")


class File(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.tbemu("-d", "tb-stats", self.build("app.c", SOURCE, "-O1", "-static"), 10)
        self.page = self.dir / "report.html"

    def test_it_never_replaces_the_store(self):
        before = self.store.read_bytes()
        self.assertIn(harness.STORE, self.tbstats("html", "-o", harness.STORE, status=1).stderr)
        self.assertIn("-o FILE", self.tbstats("html", status=2).stderr)
        self.tbstats("html", "-o", self.page)
        self.assertEqual(self.store.read_bytes(), before)
        self.assertEqual(self.tbstats("html", "-o", "-").stdout, self.page.read_text())

    def test_a_failure_leaves_the_old_page(self):
        self.page.write_text("old")
        files = set(os.listdir(self.dir))
        self.tbstats("html", "-o", self.page, "--run", 9, status=1)
        limited = self.command("prlimit", "--fsize=50000", harness.TBSTATS, "html", "-o",
                               self.page, status=1)
        self.assertIn("report.html", limited.stderr)
        self.assertEqual((self.page.read_text(), set(os.listdir(self.dir))), ("old", files))
