"""Getting around the page of `tbstats html`: by its address, by filters, by keyboard and in a
narrow window. One page serves every test. Its run has calls, and a trace with a gap."""

import re
import shutil
import tempfile
from pathlib import Path

import harness
from pages import FUNCTIONS, ROWS, SOURCE, PageTest

BLOCKS = "#translation .panel:has([data-column=spills])"
TRACE_BLOCKS = "#trace .panel:has([data-column=ops_opt])"
TRACE_FUNCTIONS = "#trace .panel:has([data-column=hg])"
OPENED = "tr.opens:has(+ .opened) .opener"
IN_VIEW = """(box => box.top >= 0 && box.top + box.height / 2 < innerHeight)(
    it.getBoundingClientRect())"""


class Use(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.shared = Path(tempfile.mkdtemp(prefix="tcg-stats-"))
        cls.addClassCleanup(shutil.rmtree, cls.shared)
        (cls.shared / "app.c").write_text(SOURCE)
        program = harness.compile_guest(cls.shared / "app.c", cls.shared / "app", "-O1", "-g",
                                        "-static")
        harness.run(harness.TBEMU, "-calls", "-pt", "soft,ring=32M", "-sample", 10000, program,
                    300_000, cwd=cls.shared)
        harness.run(harness.TBSTATS, "html", "-o", "report.html", cwd=cls.shared)

    def setUp(self):
        self.dir, self.store = self.shared, self.shared / harness.STORE
        self.page = self.dir / "report.html"
        self.browser.open(self.page)
        self.assertIn("the ring kept only the end", self.text("#trace"))
        self.hot = self.tbstats_json("top", "-n", 1)[0]

    def focus(self):
        """The text or label of what has the focus, which must be on the screen."""
        self.assertEqual(self.browser.each(":focus", IN_VIEW), [True])
        return self.browser.each(":focus", "it.ariaLabel || it.textContent")[0]

    # Addresses

    def test_an_open_function_can_be_sent_and_reloaded(self):
        self.browser.click(ROWS, "leaf")
        self.browser.type(f"{FUNCTIONS} input", "main")
        self.browser.click(ROWS, "main")
        self.browser.click(".tabs button", "Guest")
        self.browser.click(".choices button:last-child")
        block, address = self.text(".block b"), self.browser.address()
        self.assertEqual(address, f"#function=app:{harness.symbols(self.dir / 'app')['main']:#x}"
                                  f"&block={block[3:-1]}")
        self.browser.reload()
        self.assertEqual((self.browser.texts(OPENED), self.text(".block b"), self.focus()),
                         (["leaf", "main"], block, "main"))
        self.browser.open(self.page, address)
        self.assertEqual((self.text(OPENED), self.text(".block b"), self.focus()),
                         ("main", block, "main"))

    def test_back_and_forward_retrace_each_step(self):
        def state():
            return [self.browser.address(), self.text(OPENED), self.text(".frames"),
                    self.text("[aria-pressed=true]:not([hidden] *)")]

        states = [state()]
        for step in [(ROWS, "leaf"), (".line button", "13"), ("nav a", "Calls"),
                     (".frames button", "heavy"), (".status a", "Open heavy"), (ROWS, "leaf"),
                     ("#trace .point",)]:
            self.browser.click(*step)
            self.assertNotIn(state(), states)
            states.append(state())
        for direction, expected in [(-1, states[-2::-1]), (1, states[1:])]:
            for each in expected:
                self.browser.go(direction)
                self.assertEqual(state(), each)

    def test_a_row_of_each_table_opens_to_its_code_and_has_an_address(self):
        self.browser.click("#trace summary")
        self.browser.each(".table", "it.querySelector('.opener')?.click()")
        self.assertEqual(self.browser.each(".opened", "it.querySelector('.listing') !== null"),
                         [True] * len(self.browser.texts(OPENED)))
        self.assertEqual(self.browser.texts("#trace .table:has([data-column$=function], "
                                            "[data-column=third], [data-column=target])"
                                            ":not(:has(.opened))"), [])
        addresses = self.browser.evaluate("history.state")
        self.assertLessEqual({"#function", "#block", "#opcode", "#trace-block", "#trace-function",
                              "#sequence", "#jump"}, {each.split("=")[0] for each in addresses})
        for address, name in zip(addresses, self.browser.texts(OPENED)):
            self.browser.open(self.page, address)
            self.assertEqual((self.text(OPENED), self.focus()), (name, name), address)

    def test_an_address_that_means_nothing_says_so(self):
        for address in ["#block=99999", "#function=%ff<b>", "#frame=length", "#nonsense=1"]:
            self.browser.evaluate(f"location.hash = '{address}'")
            self.browser.click("h1")
            self.assertRegex(self.text(".notice"), f"^No table here has the {address[1:6]}")
        self.browser.click(ROWS, "leaf")
        self.assertEqual((self.text(".notice"), self.text(OPENED)), ("", "leaf"))

    # Finding things

    def test_a_block_is_found_by_its_id_or_any_address_in_it(self):
        block, start = self.hot["block"], self.hot["addr"]
        (inside,), = self.sql("""SELECT min(i.addr) FROM insns i JOIN blocks b ON i.addr > b.addr
            WHERE block = ?""", block)
        for text in [f"tb:{block}", str(block), start, f"app:{start}", f"{inside:x}"]:
            for table, column, expected in [(BLOCKS, "block", block),
                                            (TRACE_BLOCKS, "block", block),
                                            (FUNCTIONS, "function", "leaf"),
                                            (TRACE_FUNCTIONS, "function", "leaf")]:
                self.browser.type(f"{table} input", text)
                self.assertEqual(self.browser.texts(f"{table} td[data-column={column}]")[:1],
                                 [str(expected)], (text, table))
        self.browser.type(f"{BLOCKS} input", f"libc.so.6:{start}")
        self.assertEqual(self.browser.texts(f"{BLOCKS} td"), [])

    def test_a_block_that_a_table_lacks_opens_under_its_function(self):
        (block,), = self.sql("SELECT block FROM blocks WHERE function = '_start' LIMIT 1")
        self.browser.type(f"{TRACE_BLOCKS} input", f"tb:{block}")
        self.browser.click(f"{TRACE_BLOCKS} .more a")
        self.assertEqual((self.focus(), self.text(".block b")), ("_start", f"tb:{block} "))

    def test_a_point_of_the_trace_opens_its_block(self):
        self.browser.click("#trace .point")
        self.assertEqual(self.text("#trace .block b"), f"tb:{self.hot['block']} ")
        self.assertIn("A sample lands just after", self.text("#trace .opened"))
        self.browser.click("#trace .opened a", "Open leaf")
        self.browser.click(".tabs button", "Source")
        self.assertIn("A sample lands just after", self.text("#functions .inside > :not([hidden])"))

    def test_a_flame_search_leads_to_the_matches_however_thin(self):
        stacks = self.tbstats("export", "folded", "-o", "-").stdout.splitlines()
        frames = {stack[:match.end()] for stack in stacks
                  for match in re.finditer(r"memcpy\w*", stack)}
        self.browser.type(".flame input", "memcpy")
        self.assertIn(f"under {len(frames)} matches", self.text(".status"))
        widths = self.browser.each(".match", "it.offsetWidth")
        self.assertEqual([width >= 3 for width in widths], [True] * len(frames))
        self.assertTrue(any(";main;" not in frame for frame in frames))
        self.browser.click(".status a")
        self.assertRegex(self.text(OPENED), r"^(memcpy|__memcpy_\w+)$")
        visited = set()
        for _ in frames:
            self.browser.click(".flame .next")
            visited.add(self.browser.address())
        self.assertEqual(len(visited), len(frames))
        self.browser.open(self.page, self.browser.address())
        self.assertIn("memcpy", self.focus())
        self.assertIn(f"under {len(frames)} matches", self.text(".status"))

    def test_a_flame_search_unfolds_the_callers_that_match(self):
        self.browser.click(".frames button", "heavy")
        self.browser.click(".frames button", "leaf")
        self.assertNotIn("_start", self.browser.texts(".frames button"))
        self.browser.type(".flame input", "_start")
        self.assertEqual(self.browser.texts(".match")[0], "_start")

    # The keyboard

    def test_the_focus_outlives_each_button_that_is_pressed(self):
        self.browser.tab_to(".opener", "leaf")
        self.browser.press("Enter")
        self.assertEqual((self.focus(), self.text(OPENED)), ("leaf", "leaf"))
        self.browser.tab_to(".line button", "13")
        self.browser.press("Enter")
        self.assertEqual(self.focus(), self.text(".choices [aria-pressed=true]"))
        self.browser.go(-1)
        self.assertEqual(self.focus(), "13")
        for label, first_new in [("50 more", 15), ("All", 65)]:
            self.browser.tab_to(".more button", label)
            self.browser.press("Enter")
            self.assertEqual(self.focus(), self.column("function")[first_new])
        self.browser.tab_to(".more button", "Fewer")
        self.browser.press("Enter")
        self.assertEqual(self.focus(), "50 more")
        self.browser.tab_to(".status a")
        self.browser.press("Enter")
        self.assertEqual(self.focus(), "main")
        self.browser.tab_to(".unfold")
        before = len(self.browser.texts(".lines tr"))
        for expanded in [False, True]:
            self.browser.press("Enter")
            self.assertEqual(self.focus(), "inlined")
            self.assertEqual(len(self.browser.texts(".lines tr")) == before, expanded)

    def test_keys_reach_every_frame(self):
        def walk():
            """The stacks under the frame that has the focus, which gets it back."""
            name = self.focus()
            self.assertEqual(self.text(".tip b"), name)
            stacks = {name}
            while self.moves("ArrowRight" if len(stacks) > 1 else "ArrowDown"):
                stacks |= {f"{name};{stack}" for stack in walk()}
            if len(stacks) > 1:
                self.browser.press("ArrowUp")
            return stacks

        self.browser.click("nav a", "Calls")
        self.browser.tab_to(".frames button", "main")
        reached = walk()
        folded = self.tbstats("export", "folded", "-o", "-").stdout
        self.assertEqual(reached, set(re.findall(r";(main\b.*) ", folded)))
        self.browser.press("ArrowDown", "ArrowRight", "Enter")
        self.assertEqual(self.focus(), "light")
        self.assertNotIn("heavy", self.browser.texts(".frames button"))

    def moves(self, key):
        """Presses the key. Does another frame then have the focus?"""
        place = "[it.ariaLabel, it.style.cssText]"
        before = self.browser.each(":focus", place)
        self.browser.press(key)
        return self.browser.each(":focus", place) != before

    def test_keys_reach_every_point(self):
        self.browser.tab_to("#overview .chart")
        self.browser.press("Home")
        seen = set()
        for _ in self.browser.texts("#overview circle"):
            seen.add(self.text(".tip:not([hidden]) b"))
            self.browser.press("ArrowRight")
        self.assertEqual(len(seen), len(self.browser.texts("#overview circle")))
        for section, name in [("translation", "Translation"), ("trace", "Trace")]:
            self.browser.click("nav a", name)
            self.browser.tab_to(f"#{section} .chart")
            self.browser.press("End")
            self.resize(1100 + len(name))
            block = re.search(r"tb:\d+ ", self.text(".tip:not([hidden]) div"))[0]
            self.browser.press("Enter")
            self.assertEqual(self.text(f"#{section} .block b"), block)
            self.assertEqual(self.focus(), self.text(f"#{section} {OPENED}"))
            self.browser.go(-1)
            self.assertIn("arrow keys", self.focus())

    # A narrow window

    def test_nothing_is_lost_at_600_pixels(self):
        self.browser.click("#trace summary")
        self.browser.each(".more button", "it.textContent == '50 more' && it.click()")
        self.resize(600)
        lost = """(!it.offsetWidth || it.getBoundingClientRect().right > 600 ||
            it.scrollWidth > it.clientWidth + 1) && it.textContent"""
        cells = self.browser.each("th, td, .opener, .scroll, nav a", lost)
        self.assertGreater(len(cells), 1000)
        self.assertEqual(list(filter(None, cells)), [])
