"""Counting a part of a run: -count, tbstats control, and instret."""

import functools
import json
import re
import tempfile
from pathlib import Path

import harness
import recorded

SCENES = """recursion tail_call jump_table long_jump builtin_jump in_handler handler signal fault
thread fork run_into frameless""".split()

EXCEPTIONS = """
#define APART extern "C" __attribute__((noipa))
APART void cleanup() {}
struct Guard { ~Guard() { cleanup(); } };
namespace deep { __attribute__((noipa)) void thrower(int n) { Guard guard; if (n) throw n; } }
APART void middle(int n) { try { deep::thrower(n); } catch (long) {} cleanup(); }
int main() { for (int i = 0; i < 9; i++) { try { middle(i % 3); } catch (int) {} } }
"""

NAMES = """
#include <string>
#define APART __attribute__((noipa))
namespace math { template <class T, int N> APART T dot(T x) { return x * N; } }
APART std::string tagged(int) { return {}; }
struct Row { APART int operator[](int i) { return i; } APART int begin(int, char *) { return 0; } };
namespace { APART int hidden(int i) { return i; } }
int main() {
    math::dot<int, 3>(1), math::dot<long, 4>(1), tagged(1), hidden(1);
    Row()[1], Row().begin(1, 0);
}
"""


def inclusive(program):
    """Each function's inclusive count under -calls."""
    with tempfile.TemporaryDirectory() as folder:
        run = functools.partial(harness.run, cwd=Path(folder))
        run(harness.TBEMU, "-calls", program)
        rows = json.loads(run(harness.TBSTATS, "calls", "-n", 0, "--format", "json").stdout)
    return {row["function"]: row["inclusive"] for row in rows}


class CountCase(harness.TestCase):
    def latest(self, columns, view="runs", where="1"):
        return self.sql(f"SELECT {columns} FROM {view}"
                        f" WHERE run = (SELECT max(run) FROM runs) AND {where}")

    def retired(self, *words, **options):
        self.tbemu(*words, **options)
        [(retired,)] = self.latest("retired")
        self.assertEqual(self.latest("ifnull(sum(executions), 0)", "insns"), [(retired,)])
        return retired

    def calls(self, function):
        return self.latest("ifnull(sum(calls), 0)", "functions", f"function = '{function}'")[0][0]


class InFunction(CountCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("counting/scenes.c")

    def check_scenes(self, *options):
        expected = inclusive(self.program)
        for name in (f"scene_{scene}" for scene in SCENES):
            with self.subTest(name):
                self.assertEqual(self.retired("-count", f"in={name}", *options, self.program),
                                 expected[name])

    def test_it_retires_the_inclusive_count(self):
        self.check_scenes()

    def test_it_does_so_in_regions(self):
        self.check_scenes("-jit", "hot=3")

    def test_under_stress(self):
        expected = inclusive(self.program)["jumps"]
        for options in ("-jit hot=0,regs=4", "-jit cache=16K,hot=5", "-d nochain", "-singlestep",
                        "-jit pin=off,returns=off,hot=3", "-d tb-stats:exec", "-bbv 100",
                        "-pt soft", "-vartrace args,reads,writes"):
            with self.subTest(options):
                self.assertEqual(self.retired("-count", "in=jumps", *options.split(), self.program),
                                 expected)

    def test_exceptions_and_demangled_names(self):
        program = self.build("throws.cc", EXCEPTIONS)
        expected = inclusive(program)
        self.assertEqual(self.retired("-count", "in=middle", program), expected["middle"])
        [thrower] = (count for name, count in expected.items()
                     if re.fullmatch(r"deep::thrower(\(int\))?", name))
        self.assertEqual(self.retired("-count", "in=deep::thrower", program), thrower)

    @harness.both
    def test_names_as_reports_print_them_and_as_people_type_them(self):
        program = self.build("names.cc", NAMES)
        dots = ["math::dot<int, 3>(int)", "math::dot<long, 4>(long)"]
        tagged, begin = "tagged[abi:cxx11](int)", "Row::begin(int, char*)"
        for glob, names in {"math::dot": dots, "math::dot<int, 3>": dots[:1], dots[1]: dots[1:],
                            "tagged": [tagged], tagged: [tagged], begin: [begin],
                            "Row::operator[]": ["Row::operator[](int)"], "begin": [],
                            "hidden": ["(anonymous namespace)::hidden(int)"]}.items():
            with self.subTest(glob):
                self.tbemu("-count", f"in={glob},from=main", program)
                rows = self.tbstats_json("top", "--by", "function")
                self.assertCountEqual([row["function"] for row in rows], names)

        self.tbemu("-pt", f"soft,only={begin},ring=1M", program)
        self.assertEqual([row["function"] for row in self.tbstats_json("pt", "report")["blocks"]],
                         [begin])
        self.tbemu("-vartrace", "only=math::dot<int, 3>,returns", program)
        self.assertEqual([row["function"] for row in self.tbstats_json("vars")], dots[:1])

    def test_nothing_else_is_in_the_reports(self):
        self.tbemu("-count", "in=scene_recursion", "-sample", 10000, self.program)
        self.assertCountEqual(self.latest("function", "functions"),
                              [("scene_recursion",), ("between",), ("work",)])
        self.assertEqual(self.tbstats_json("summary")["counted"], "in=scene_recursion")

    def test_call_stacks_start_with_the_function(self):
        retired = self.retired("-count", "in=scene_recursion", "-calls", self.program)
        rows = {row["function"]: row for row in self.tbstats_json("calls")}
        self.assertEqual(set(rows), {"scene_recursion", "between", "work"})
        self.assertEqual(rows["scene_recursion"]["inclusive"], retired)

    def test_a_trace_has_a_marker_for_each_counted_execution(self):
        self.tbemu("-count", "in=scene_recursion", "-pt", "soft", self.program)
        self.tbstats("pt", "report")
        self.assertEqual(self.sql("SELECT block, markers FROM pt_blocks ORDER BY block"),
                         self.sql("SELECT block, executions FROM blocks ORDER BY block"))

    def test_a_function_that_never_runs_passes_no_gate(self):
        self.tbemu("-count", "in=work", "-label", "a", self.program)
        said = self.tbemu("-count", "in=wrok", "-label", "b", self.program).stderr
        self.assertIn("0 instructions, 2 processes; counted: in=wrok, which never began", said)
        for command in ("summary", "top", "jit", "data", "html -o page", "export lcov -o lcov"):
            self.assertIn(self.tbstats(*command.split(), status=None).returncode, (0, 1), command)
        self.tbemu("-d", "tb-stats", "-label", "whole", self.program)
        for other, reason in (("b", "B counted nothing"), ("whole", "and B the whole")):
            refused = self.tbstats("diff", "a", other, "--fail-if", "retired>+1%", status=1)
            self.assertIn(reason, refused.stderr)

    def test_bad_values(self):
        for value, reason in (("", "name what to count"), ("main", "unknown word 'main'"),
                              ("in=", "in= takes a glob"), ("in=a,in=b", "in= is given twice"),
                              ("from=a,to=a", "different functions")):
            self.assertIn(reason, self.tbemu("-count", value, self.program, status=1).stderr)


class FromTo(CountCase):
    def serve(self, count, requests):
        return self.retired("-count", count, harness.guest("counting/server.c"), input=requests)

    def test_repeats_add_up_in_every_thread(self):
        self.serve("from=begin,to=end", "1[2]4][[t]8")
        self.assertEqual([self.calls(name) for name in ("work", "begin", "end")], [7000, 3, 0])

    def test_to_and_from_one_function_make_the_whole(self):
        program = harness.guest("counting/server.c")
        whole = self.retired("-d", "tb-stats", program, input="1[9")
        self.assertEqual(self.serve("to=begin", "1[9") + self.serve("from=begin", "1[9"), whole)

    def test_with_in_both_must_hold(self):
        self.assertEqual(self.serve("in=work,from=begin,to=end", "1[2]4"), 2000)


class Control(recorded.StoreCase, CountCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("counting/server.c")

    def ask(self, server, requests):
        for request in requests:
            server.stdin.write(request)
            server.stdin.flush()
            self.read_line(server.stdout)

    def serve(self, *options):
        server = self.start(options=options)
        self.ask(server, "1")
        return server

    def finish(self, server):
        server.stdin.close()
        self.assertEqual(server.wait(harness.TIMEOUT), 0)
        return self.latest("retired, counted")[0]

    def control(self, order):
        done = self.tbstats("control", order, "--format", "json")
        self.assertEqual(done.stderr, "")
        return json.loads(done.stdout)

    def test_counts_before_and_after_a_reset_add_up_to_the_whole(self):
        whole = self.retired("-d", "tb-stats", self.program, input="1928")
        server = self.serve("-d", "tb-stats")
        dropped = 0
        for requests in "92":
            self.ask(server, requests)
            dropped += self.control("reset")["dropped"]
        self.ask(server, "8")
        retired, counted = self.finish(server)
        self.assertEqual((dropped + retired, counted, self.calls("work")), (whole, "control", 8000))
        self.assertEqual(self.latest("count(*)", "functions", "function = '_start'"), [(0,)])

    def test_only_what_comes_between_resume_and_pause_is_counted(self):
        server = self.serve("-count", "paused", "-d", "tb-stats:exec")
        self.assertEqual(self.control("resume")["counting"], "on")
        self.ask(server, "2t")
        so_far = self.control("pause")
        self.ask(server, "4")
        self.assertEqual(so_far["counting"], "paused")
        self.assertEqual(self.finish(server), (so_far["retired"], "paused,control"))
        self.assertEqual(self.calls("work"), 7000)

    def test_a_thread_that_makes_no_system_call_obeys(self):
        server = self.serve("-d", "tb-stats")
        self.ask(server, "s")
        paused = self.control("pause")["retired"]
        self.assertEqual(self.tbstats_json("summary")["retired"], paused)
        self.assertEqual(self.control("reset"), {"run": 1, "counting": "paused", "dropped": paused})
        self.assertEqual(self.finish(server)[0], 0)
        self.assertEqual(self.sql("SELECT sum(samples) FROM phases"), [(0,)])

    def test_refusals(self):
        def refusal(*words, status=1):
            return self.tbstats("control", *words, status=status).stderr

        self.finish(self.serve("-d", "tb-stats"))
        self.assertIn("no run is going", refusal("pause"))
        self.assertIn("run 1 has ended", refusal("pause", "--run", 1))
        self.assertIn("pause", refusal("stop", status=2))
        self.serve("-calls")
        self.assertIn("run 2 cannot be reset", refusal("reset"))
        self.serve("-d", "tb-stats:exec")
        self.assertIn("runs 2 and 3 are both going", refusal("pause"))
        self.assertIn("run 3 cannot be controlled", refusal("pause", "--run", 3))


@harness.only(harness.RISCV64)
class Instret(harness.TestCase):
    def test_it_gains_what_the_thread_retires(self):
        for options in ("", "-repeatable", "-calls -bbv 100000", "-count in=over_loop*",
                        "-jit hot=0"):
            with self.subTest(options):
                said = self.tbemu(*options.split(), harness.guest("counting/instret.c")).stdout
                self.assertEqual(said.split(), ["21", "2000001", "6000001", "11"])
