"""tbstats runs, summary, top, show and sql, held to the views and to binutils."""

import csv
import io
import json
import os
import pty
import re
import select
import subprocess

import harness

COMMANDS = [["runs"], ["summary"], ["top"], ["show", "work"], ["sql", "SELECT * FROM runs"]]


class Recorded(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("recorded.c")
        self.tbemu("-d", "tb-stats", "-label", "first", self.program,
                   50000, "thread", 600, "fork", 7)

    def csv(self, *args):
        return list(csv.DictReader(io.StringIO(self.tbstats(*args, "--format", "csv").stdout)))


class Answers(Recorded):
    def test_runs_and_choosing_one(self):
        self.tbemu("-d", "tb-stats", "-label", "first", self.program)
        self.tbemu("-d", "tb-stats", self.program)
        listed = self.tbstats_json("runs")
        self.assertEqual([(run["run"], run["label"], run["processes"]) for run in listed["runs"]],
                         [(1, "first", 2), (2, "first", 1), (3, None, 1)])
        self.assertEqual(len(listed["processes"]), 4)
        for choice, run in (([], 3), (["--run", "1"], 1), (["--run", "first"], 2)):
            self.assertEqual(self.tbstats_json("summary", *choice)["run"], run)
            self.assertEqual(self.tbstats_json("sql", "SELECT :run AS n", *choice), [{"n": run}])

    def test_summary(self):
        summary = self.tbstats_json("summary")
        (retired, hg, count), = self.sql(
            "SELECT (SELECT retired FROM runs), 1.0 * sum(t.executions * (t.host_bytes - "
            "t.cold_bytes)) / sum(t.executions * guest_insns), count(*) "
            "FROM translations t JOIN blocks USING (run, block)")
        self.assertEqual((summary["retired"], summary["translations"], summary["threads"]),
                         (retired, count, 3))
        self.assertAlmostEqual(summary["hg"], hg, delta=0.001)

    def test_top_blocks_are_the_view(self):
        rows = self.tbstats_json("top", "-n", 0)
        columns = [name for name, in self.sql("SELECT name FROM pragma_table_info('blocks')")
                   if name not in ("run", "indirect")]
        self.assertEqual(
            [tuple(int(row[name], 16) if name == "addr" else row[name] for name in columns)
             for row in rows],
            self.sql(f"SELECT {', '.join(columns)} FROM blocks ORDER BY retired DESC, block"))

    def test_every_grouping_adds_up(self):
        (retired,), = self.sql("SELECT retired FROM runs")
        for by in ("function", "module", "opcode"):
            rows = self.tbstats_json("top", "--by", by, "-n", 0)
            self.assertEqual(sum(row["retired"] for row in rows), retired)
            self.assertEqual(rows[-1]["cumulative"], 100)

    def test_sort_and_cover(self):
        largest = [row["host_bytes"] for row in self.tbstats_json("top", "--sort", "host_bytes")]
        self.assertEqual([(size,) for size in largest],
                         self.sql("SELECT host_bytes FROM blocks ORDER BY 1 DESC LIMIT 20"))
        *_, short, enough = self.tbstats_json("top", "--cover", "90%")
        self.assertTrue(short["cumulative"] < 90 <= enough["cumulative"])

    def test_filters(self):
        for options, calls in (([], 50607), (["--process", 1], 50600), (["--process", 2], 7),
                               (["--thread", 2], 600), (["--process", "recorded"], 50607)):
            rows = self.tbstats_json("top", "--by", "function", "--function", "wor?", *options)
            self.assertEqual([(row["function"], row["calls"]) for row in rows], [("work", calls)])
        rows = self.tbstats_json("top", "--by", "opcode", "--function", "work", "--module", "rec*")
        self.assertEqual({row["opcode"]: row["retired"] for row in rows},
                         dict.fromkeys(harness.pick(riscv64=["addi", "jalr"],
                                                    aarch64=["nop", "ret"]), 50607))

    def test_show_adds_up_to_its_figures(self):
        shown = self.tbstats_json("show", "main")
        figures = shown["translations"][0]

        def stage(name):
            return [line for line in shown["code"] if line["stage"] == name]
        self.assertEqual((len(stage("ir")), len(stage("ir_opt"))),
                         (figures["ops"], figures["ops_opt"]))
        self.assertEqual(sum(len(line["bytes"]) // 2 for line in stage("host")),
                         figures["host_bytes"] + figures["probe_bytes"])
        listing = harness.run(harness.CROSS + "objdump", "--disassemble=main", self.program).stdout
        expected = re.findall(r"^ +(\w+):\t(\w+)", listing, re.M)[:shown["block"]["guest_insns"]]
        self.assertEqual([(line["addr"][2:], bytes.fromhex(line["bytes"])[::-1].hex())
                          for line in stage("guest")], expected)

    def test_ways_to_name_a_block(self):
        (block, address), = self.sql("SELECT block, addr FROM blocks WHERE function = 'work'")
        for name in (f"tb:{block}", "work", "work+2", "work+0x2", "recorded:work", hex(address),
                     f"{address:X}", f"recorded:{address:#x}", f"sub_{address:x}",
                     f"   {address:x}:", "<work>:", "<work+2>"):
            self.assertEqual(self.tbstats_json("show", name)["block"]["block"], block, name)
        for translation, in self.sql("SELECT translation FROM translations WHERE block = ?", block):
            shown = self.tbstats_json("show", "--translation", translation)["block"]
            self.assertEqual((shown["block"], shown["translation"]), (block, translation))

    @harness.only(harness.RISCV64)  # whose C library takes the same paths in both
    def test_an_ambiguous_block_lists_candidates(self):
        (address,), = self.sql(
            "SELECT addr + guest_bytes - 1 FROM blocks GROUP BY 1 HAVING count(*) = 2 LIMIT 1")
        complaint = self.tbstats("show", hex(address), status=1).stderr
        self.assertEqual(len(re.findall(r"^  tb:\d+ ", complaint, re.M)), 2)

    def test_csv_and_json_agree(self):
        for command, key in zip(COMMANDS, ("runs", None, None, "code", None)):
            rows = self.tbstats_json(*command)
            rows = rows[key] if key else [rows] if isinstance(rows, dict) else rows
            lines = self.csv(*command)
            self.assertEqual([list(line) for line in lines], [list(row) for row in rows])
            for line, row in zip(lines, rows):
                for name, value in row.items():
                    self.assertEqual(None if value is None and line[name] == ""
                                     else type(value)(line[name].removeprefix("'")), value)


class Manners(Recorded):
    def test_mistakes(self):
        for args, status, hint in (
                (["sumary"], 2, "did you mean 'summary'"),
                (["top", "--sort", "spils"], 2, "did you mean 'spills'"),
                (["top", "--by", "x"], 2, "choose from block, function"),
                (["top", "--covre=5"], 2, "did you mean --cover"),
                (["top", "--cover", "200"], 2, "percentage"),
                (["top", "-n", "many"], 2, "number of rows"),
                (["top", "--format", "jsno"], 2, "did you mean 'json'"),
                (["top", "extra"], 2, "unexpected argument"),
                (["top", harness.STORE], 2, "a store goes after -i"),
                (["show", "12"], 1, "did you mean tb:12"),
                (["show", "<>"], 1, "no function"),
                (["show"], 2, "BLOCK"),
                (["sql", "SELECT 1; SELECT 2"], 2, "one query"),
                (["show", "wrok"], 1, "did you mean 'work'"),
                (["show", "recordd:work"], 1, "did you mean 'recorded'"),
                (["show", "tb:0"], 1, "no block tb:0"),
                (["show", "0x1"], 1, "no code at"),
                (["top", "--process", "9"], 1, "no process"),
                (["top", "--run", "9"], 1, "no run has the number"),
                (["top", "-i", "absent.db"], 1, "absent.db: No such file"),
                (["sql", "SELECT nothing_ FROM blocks"], 1, "blocks(run, block,"),
                (["sql", "DELETE FROM run_rows"], 1, "only reads")):
            result = self.tbstats(*args, status=status)
            self.assertEqual(result.stdout, "")
            self.assertIn(hint, result.stderr)

    def test_a_value_may_touch_its_option(self):
        self.assertEqual(len(self.csv("top", "-n3", f"-i{harness.STORE}")), 3)
        self.assertIn("label '-n3'", self.tbstats("top", "--run", "-n3", status=1).stderr)

    def test_one_of_a_thing_is_singular(self):
        self.assertIn("1 of 1 function in", self.tbstats("top", "--by", "function", "--function",
                                                         "work").stdout)
        self.assertRegex(self.tbstats("top", "-n", 1).stdout, r"1 of [\d,]+ blocks in")

    def test_a_failed_write_names_its_cause(self):
        self.tbemu("-pt", "soft", self.program, 5000)
        for command in ["top"], ["pt", "dump"], ["export", "callgrind", "-o", "-"]:
            reader, writer = os.pipe()
            os.close(reader)
            result = subprocess.run([harness.TBSTATS, *command], cwd=self.dir, stdout=writer,
                                    stderr=subprocess.PIPE, text=True, restore_signals=False)
            os.close(writer)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, "(?m)^tbstats: .*output: Broken pipe\n\\Z")

    def test_missing_data_names_the_flag(self):
        for level, key in (("jit", "retired"), ("exec", "spills"), ("exec", "time")):
            self.tbemu("-d", f"tb-stats:{level}", self.program, 1)
            self.assertIn("tbemu -d tb-stats", self.tbstats("top", "--sort", key, status=1).stderr)
            for command in COMMANDS:
                self.assertNotEqual(self.tbstats(*command).stdout, "")

    def test_help(self):
        overview = self.tbstats("--help").stdout
        names = re.findall(r"^  (\w+(?: \w+)?)  ", overview, re.M)
        self.assertLessEqual({name for name, *_ in COMMANDS} | {"pt report"}, set(names))
        for name in names:
            text = self.tbstats(*name.split(), "--help").stdout
            self.assertIn(f"  tbstats {name}", text.partition("\nExamples:\n")[2])
            self.assertLessEqual(max(map(len, (overview + text).splitlines())), 80, name)

    def on_terminal(self, *args):
        controller, terminal = pty.openpty()
        env = {"COLUMNS": "80", "TERM": "xterm"}
        with subprocess.Popen([harness.TBSTATS, *args], cwd=self.dir, env=env,
                              stdout=terminal, stderr=terminal):
            os.close(terminal)
            chunks = []
            try:
                while chunk := os.read(controller, 65536):
                    chunks.append(chunk)
            except OSError:  # the other end has closed
                pass
        os.close(controller)
        return b"".join(chunks).decode()

    def test_a_terminal_gets_colour_and_tables_that_fit(self):
        for command in (*COMMANDS, ["top", "--by", "function"], ["top", "--by", "line"],
                        ["show", "main"], ["annotate", "main"], ["jit"], ["jit", "--by", "op"]):
            text = self.on_terminal(*command)
            self.assertIn("\033[1m", text)
            self.assertLessEqual(max(map(len, re.sub(r"\033\[\d*m", "", text).splitlines())), 80)
            self.assertNotIn("\033", self.tbstats(*command).stdout)

    def test_pt_report_keeps_ids_and_offsets_in_80_columns(self):
        source = """
            __attribute__((noipa)) int NAME(int n) {
                static void *const labels[] = {&&even, &&odd};
                int sum = 0;
            even: sum += n;
            odd: if (--n) goto *labels[n & 1];
                return sum;
            }
            int main(void) { return !NAME(300000); }"""
        name = "-DNAME=a_function_with_a_name_that_is_longer_than_half_a_terminal"
        self.tbemu("-pt", "soft", "-label", "long",
                   self.build("long.c", source, "-O1", "-static", name))
        for section, pattern in ("blocks", r"^ *\d+  \S+terminal\+0x"), \
                                ("jumps", r"^\S+terminal\+0x\w+ .* \S+terminal\+0x"):
            text = self.on_terminal("pt", "report", "--section", section, "--run", "long")
            text = re.sub(r"\033\[\d*m", "", text)
            self.assertRegex(text, f"(?m){pattern}")  # rows go by time, so it may not be first
            self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_long_work_shows_progress(self):
        wait = "WITH RECURSIVE t(n) AS (VALUES (0) UNION ALL SELECT n FROM t) SELECT max(n) FROM t"
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        with subprocess.Popen([harness.TBSTATS, "sql", wait], cwd=self.dir, stderr=terminal,
                              env={"TERM": "xterm"}) as endless:
            os.close(terminal)
            ready, _, _ = select.select([controller], [], [], harness.TIMEOUT)
            drawn = os.read(controller, 100) if ready else b""
            endless.kill()
        self.assertRegex(drawn, rb"^\rrunning the query .\033\[K")
        self.assertNotIn("running", self.on_terminal("sql", "SELECT 1"))

    def test_any_name_stays_plain_text(self):
        name = os.fsdecode(b'="a",\n<script>\033[31m\xff')
        harness.run(harness.CROSS + "objcopy", "--redefine-sym", f"obey={name[1:]}", self.program,
                    self.dir / name)
        logged = self.tbemu("-d", "tb-stats:all:5", "-label", name, f"./{name}", 9000, text=False)
        self.assertNotIn("\033", logged.stderr.decode())
        for command in COMMANDS:
            for form in ("table", "csv", "json"):
                text = self.tbstats(*command, "--format", form, text=False).stdout.decode()
                self.assertNotIn("\033", text)
                self.assertNotIn("\n<script>", text)
        self.assertEqual(self.csv("runs")[-1]["label"], "'=\"a\",\\x0a<script>\\x1b[31m\\xff")
        self.assertEqual(json.loads(self.tbstats("summary", "--format", "json").stdout)["label"],
                         '="a",\n<script>\033[31m\ufffd')
