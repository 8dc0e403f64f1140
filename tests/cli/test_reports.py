"""top --by line, annotate, jit and cfg, held to the views, binutils and Graphviz."""

import collections
import csv
import io
import json
import os
import re
import shutil
import xml.etree.ElementTree

import harness

SOURCE = harness.GUESTS / "shapes.cc"
TOTAL = "geometry::total(geometry::Point const*, int)"
POINTS = 3000
# Keeps the square's `mul` apart from the sum, and so on its own line.
UNFUSED = harness.pick(riscv64=[], aarch64=["-fdisable-rtl-combine"])


def line_marked(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith("// " + mark))


class Shapes(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = self.dir / "shapes"  # a copy is newer than its source, whatever git did
        shutil.copy(harness.guest("shapes.cc", "-O2", "-g", *UNFUSED), self.program)
        self.record(self.program)

    def record(self, program, level="all"):
        self.tbemu("-L", harness.SYSROOT, "-d", f"tb-stats:{level}", program)


class Lines(Shapes):
    def test_frames_are_those_of_addr2line(self):
        code = self.tbstats_json("annotate", "main")["code"]
        listing = harness.run(harness.CROSS + "addr2line", "-aife", self.program,
                              *(row["addr"] for row in code)).stdout
        expected = [re.findall(r"([^/\n]+:\d+)(?: \(disc.*)?$", part, re.M)
                    for part in re.split(r"^0x\w+\n", listing, flags=re.M)[1:]]
        found = [re.findall(r"[^/]+:\d+", f"{row['file']}:{row['line']}{row['inlined_at'] or ''}")
                 for row in code]
        self.assertGreater(max(map(len, found)), 5)
        self.assertEqual(found, expected)

    def test_a_line_includes_what_was_inlined_there(self):
        shown = self.tbstats_json("annotate", TOTAL)
        rows = {(row["depth"], row["line"]): row for row in shown["lines"]}
        outer, middle, inner = (rows[depth, line_marked(mark)]
                                for depth, mark in enumerate(("total", "norm", "square")))
        self.assertEqual((inner["inlined"], inner["executions"], inner["retired"]),
                         ("square", POINTS, POINTS))
        self.assertEqual(inner["source"], "    return side * side; // square")
        self.assertTrue(outer["retired"] > middle["retired"] > inner["retired"])
        self.assertEqual(sum(row["retired"] for row in shown["lines"] if row["depth"] == 0),
                         shown["function"]["retired"])
        self.assertEqual([(int(row["addr"], 16), row["executions"]) for row in shown["code"]],
                         self.sql("SELECT addr, executions FROM insns WHERE function = ? "
                                  "ORDER BY addr", shown["function"]["symbol"]))
        shallow = self.tbstats_json("annotate", TOTAL, "--lines", "--depth", 1)
        self.assertEqual({row["depth"] for row in shallow["lines"]}, {0, 1})
        self.assertNotIn("code", shallow)

    def test_top_adds_a_line_up_over_functions(self):
        rows = self.tbstats_json("top", "--by", "line", "-n", 0)
        self.assertEqual([(sum(row["retired"] for row in rows),)],
                         self.sql("SELECT retired FROM runs"))
        square, = (row for row in rows
                   if (row["file"], row["line"]) == (str(SOURCE), line_marked("square")))
        self.assertEqual((square["executions"], square["function"]), (POINTS + 1, TOTAL))
        self.assertEqual(self.tbstats_json("top", "--by", "line", "-n", 0, "--module", "shapes")[0]
                         ["retired"], next(r for r in rows if r["module"] == "shapes")["retired"])

    def test_show_and_variables(self):
        loop = next(row for row in self.tbstats_json("annotate", TOTAL, "--vars")["code"]
                    if row["executions"] == POINTS and row["variable"])
        self.assertIn("geometry::Point", loop["variable"])
        block = self.tbstats_json("top", "--function", "geometry::total")[0]["block"]
        self.assertIn(f"shapes.cc:{line_marked('square')} in square  return side * side;",
                      self.tbstats("show", f"tb:{block}").stdout)

    def test_files_that_changed_are_reported_and_not_used(self):
        source = self.dir / "tiny.c"
        program = self.build("tiny.c", "int main(void)\n{\n    return 0; /* old */\n}\n", "-g",
                             "-static")
        self.record(program)
        self.assertIn("/* old */", self.tbstats("annotate", "main").stdout)

        (self.dir / "kept").mkdir()
        shutil.move(source, self.dir / "kept")
        self.assertIn("no such source file", self.tbstats("annotate", "main").stderr)
        self.assertIn("/* old */", self.tbstats("annotate", "main", "--source", "kept").stdout)

        source.write_text("/* new */\n" * 4)
        os.utime(source, (program.stat().st_mtime + 5,) * 2)
        result = self.tbstats("annotate", "main")
        self.assertIn("newer than the program", result.stderr)
        self.assertNotIn("/* new */", result.stdout)

        self.build("tiny.c", "int main(void) { return 1; }\n")
        result = self.tbstats("annotate", "main")
        self.assertIn("changed since the run", result.stderr)
        self.assertIn(harness.pick(riscv64="li a5,0", aarch64="mov w0, #0x0"), result.stdout)
        self.assertNotIn("tiny.c", result.stdout)

    def test_a_separate_debug_file(self):
        objcopy = harness.CROSS + "objcopy"
        self.command(objcopy, "--only-keep-debug", self.program, "bare.debug")
        self.command(objcopy, "--strip-all", "--add-gnu-debuglink=bare.debug", self.program, "bare")
        self.record("./bare")
        self.assertIn("// square", self.tbstats("annotate", TOTAL).stdout)
        (self.dir / "bare.debug").unlink()
        for command in (["annotate", TOTAL, "--lines"], ["top", "--by", "line"]):
            self.assertIn("build with -g", self.tbstats(*command, status=1).stderr)


class Names(Shapes):
    def test_names_are_those_of_cxxfilt(self):
        rows = self.tbstats_json("sql", "SELECT function, demangle(function) name FROM functions")
        filtered = harness.run("c++filt", "-i", input="\n".join(r["function"] for r in rows)).stdout
        for row, expected in zip(rows, filtered.splitlines()):
            self.assertTrue(expected.endswith(row["name"]), row)  # less any return type
            self.assertNotRegex(row["name"], "^_Z")
        names = {row["function"] for row in self.tbstats_json("top", "--by", "function", "-n", 0)}
        self.assertEqual(names, {row["name"] for row in rows})
        self.assertIn("operator new(unsigned long)@plt", names)

    def test_ways_to_name_a_function(self):
        function = self.tbstats_json("annotate", TOTAL)["function"]
        block = self.tbstats_json("show", TOTAL + "+4")["block"]["block"]
        for name in (function["symbol"], f"shapes:{TOTAL}", f"shapes:{function['addr']}",
                     f"tb:{block}"):
            self.assertEqual(self.tbstats_json("annotate", name)["function"], function)
        for name in ("total", "geometry::total"):
            self.assertIn("any of 2 functions", self.tbstats("annotate", name, status=1).stderr)
        self.assertIn("did you mean 'total'", self.tbstats("annotate", "totl", status=1).stderr)


class Jit(Shapes):
    def test_every_grouping_has_the_cost_of_the_views(self):
        costs = dict(self.sql("SELECT block, sum(executions * (host_bytes - cold_bytes)) "
                              "FROM translations GROUP BY 1 HAVING sum(executions)"))
        blocks = self.tbstats_json("jit", "-n", 0)
        self.assertEqual({row["block"]: row["cost"] for row in blocks}, costs)
        self.assertEqual([row["cost"] for row in blocks], sorted(costs.values(), reverse=True))
        for by in ("opcode", "op"):
            rows = self.tbstats_json("jit", "--by", by, "-n", 0)
            self.assertEqual(sum(row["cost"] for row in rows), sum(costs.values()))
        excess = [row["excess"] for row in self.tbstats_json("jit", "--sort", "excess", "-n", 0)]
        self.assertEqual(excess, sorted(excess, reverse=True))
        self.assertTrue(excess[0] > 0 > excess[-1])

    def test_exits_are_apart_from_their_branches(self):
        expected = collections.Counter()
        for translation, executions in self.sql(
                "SELECT translation, t.executions FROM translations t JOIN blocks USING (block) "
                "WHERE function GLOB '*5total*'"):
            for line in self.tbstats_json("show", "--translation", translation)["code"]:
                if line["stage"] == "host" and line["role"] in (None, "entry", "exit"):
                    expected[line["role"]] += executions * len(line["bytes"]) // 2
        found = collections.Counter()
        rows = self.tbstats_json("jit", "--by", "opcode", "--function", "total", "-n", 0)
        for row in rows:
            role = re.match(r"\[(\w+)", row["opcode"])
            found[role and role[1]] += row["cost"]
        self.assertEqual(found, expected)
        self.assertEqual({row["opcode"]: row["executions"] for row in rows}["mul"], POINTS + 1)

    @harness.only(harness.RISCV64)
    def test_helpers(self):
        self.record(self.build("slow.S", """.globl _start
            _start: li s0, 70
            1: rdtime a0; fadd.d fa0, fa0, fa1, rmm; fadd.d fa2, fa2, fa1, rmm; fmul.d fa3, fa3, fa1
            addi s0, s0, -1; bnez s0, 1b
            li a0, 0; li a7, 93; ecall\n"""))
        first, second = self.tbstats_json("jit", "--by", "helper")
        self.assertEqual((first["helper"], first["executions"], second["executions"]),
                         ("fadd", 140, 70))
        self.assertEqual(self.tbstats_json("jit", "--sort", "helper_calls")[0]["block"],
                         first["worst_block"])

    def test_missing_data_names_the_flag(self):
        self.record(self.program, "jit")
        for command in (["jit"], ["cfg", "main"], ["annotate", "main"], ["top", "--by", "line"]):
            self.assertIn("tbemu -d tb-stats", self.tbstats(*command, status=1).stderr)
        for kind, flag in [("folded", "-calls"), ("bbv", "-bbv N"), ("perfetto", "-pt auto"),
                           ("callgrind", "-d tb-stats")]:
            self.assertIn("tbemu " + flag, self.tbstats("export", kind, "-o", "-", status=1).stderr)
        self.record(self.program, "exec")
        self.assertIn("no translation statistics", self.tbstats("jit", status=1).stderr)


class Graph(Shapes):
    def draw(self, *args):
        """The blocks and the counted edges that dot finds in the graph."""
        result = harness.run("dot", "-Tdot_json", input=self.tbstats("cfg", *args).stdout)
        self.assertEqual(result.stderr, "")
        graph = json.loads(result.stdout)
        blocks = {node["_gvid"]: int(node["name"][2:]) for node in graph["objects"]
                  if node["name"].startswith("tb")}
        edges = {(blocks[edge["tail"]], blocks[edge["head"]], kind, int(count.replace(",", "")))
                 for edge in graph.get("edges", []) if edge["head"] in blocks
                 for kind, count in re.findall(r"(\S+)\\n (\S+)", edge["label"])}
        return set(blocks.values()), edges

    def test_the_neighbourhood_has_the_edges_of_the_view(self):
        centre = self.tbstats_json("show", TOTAL)["block"]["block"]
        every = self.sql("SELECT source, target, kind, count FROM edges")
        self.assertEqual(self.draw(TOTAL, "--depth", 0)[0], {centre})
        self.assertEqual(self.draw(TOTAL, "--depth", 1)[0],
                         {block for edge in every if centre in edge[:2] for block in edge[:2]})
        blocks, edges = self.draw(TOTAL, "--depth", 4)
        self.assertEqual(edges, {edge for edge in every if set(edge[:2]) <= blocks})
        self.assertIn(POINTS - 2, [count for source, target, _, count in edges if source == target])
        self.assertEqual(len(self.draw(TOTAL, "--depth", 50, "-n", 12, "--brief")[0]), 12)

    def test_json_and_csv_list_what_is_drawn(self):
        blocks, edges = self.draw(TOTAL, "--depth", 4)
        listed = self.tbstats_json("cfg", TOTAL, "--depth", 4)
        self.assertEqual({row["block"] for row in listed["blocks"]}, blocks)
        self.assertEqual({row["distance"] for row in listed["blocks"]}, set(range(5)))
        rows = [tuple(row.values()) for row in listed["edges"]]
        self.assertEqual({row for row in rows if None not in row}, edges)
        self.assertIn((None, "return"), [row[1:3] for row in rows])
        text = self.tbstats("cfg", TOTAL, "--depth", 4, "--format", "csv").stdout
        self.assertEqual(text.splitlines()[1:],
                         [",".join(str(cell or "") for cell in row) for row in rows])


class OddNames(harness.TestCase):
    def test_they_stay_plain_text(self):
        name = os.fsdecode(b'="a",\n<script>&lt;\\N\033[31m\xff')
        plain = '="a",\\x0a<script>&lt;\\N\\x1b[31m\\xff'
        source = self.dir / f"{name}.c"
        source.write_bytes(b"int main(void) { return 0; } /* \033[31m\xff\",= */\n")
        harness.compile_guest(source, self.dir / "plain", "-g", "-static")
        program = self.dir / name
        odd = os.fsencode(name)
        stand_in = "x" * len(odd)  # objcopy would split the real name at its =
        self.command(harness.CROSS + "objcopy", f"--redefine-sym=main={stand_in}", "plain", program)
        program.write_bytes(program.read_bytes().replace(stand_in.encode(), odd))
        self.tbemu("-d", "tb-stats", program)

        only = ["--function", name]
        for command in (["top", *only], ["top", "--by", "line", *only], ["jit", *only],
                        ["annotate", name, "--lines"], ["annotate", name], ["show", name]):
            for form in ("table", "csv", "json"):
                with self.subTest(command=command[0], form=form):
                    result = self.tbstats(*command, "--format", form, text=False)
                    text = result.stdout.decode()
                    self.assertNotRegex(text + result.stderr.decode(), r"\033|\n<script>")
                    if form == "json":
                        self.assertIn(json.dumps(name[:-1])[1:-1], json.dumps(json.loads(text)))
                        self.assertNotIn("<", text)
                    elif form == "csv":
                        cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
                        self.assertTrue(any(plain in cell for cell in cells))
                        self.assertFalse(any(cell.startswith("=") for cell in cells))
                    else:
                        self.assertIn(plain, text)
        picture = harness.run("dot", "-Tsvg", input=self.tbstats("cfg", name).stdout).stdout
        self.assertIn(plain, xml.etree.ElementTree.fromstring(picture).itertext())
