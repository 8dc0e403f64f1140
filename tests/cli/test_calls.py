"""-calls and -bbv: call stacks, indirect edges and block vectors, and tbstats calls."""

import collections
import contextlib
import functools
import re
import signal
import sqlite3

import differential
import harness

ROUNDS = 1500
EXCEPTIONS = """
#define APART extern "C" __attribute__((noipa))
APART void after() {}
APART void cleanup() {}
struct Guard { ~Guard() { cleanup(); } };
APART void thrower(int n) { if (n) throw n; }
APART void middle() { Guard guard; thrower(1); }
int main() { for (int i = 0; i < 3; i++) { try { middle(); } catch (int) {} after(); } }
"""


def leb128(data):
    number = shift = 0
    for byte in data:
        number |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield number
            number = shift = 0


class CallsCase(harness.TestCase):
    def ranking(self, *args):
        return self.tbstats_json("calls", "-n", 0, *args)

    def neighbours(self, function, relation, column="calls", *args):
        return {row["function"]: row[column] for row in self.ranking(function, *args)
                if row["relation"] == relation}

    def assert_adds_up(self):
        self.assertEqual(self.sql("SELECT retired FROM runs"),
                         [(sum(row["retired"] for row in self.ranking()),)])


class Stacks(CallsCase):
    def check_scenes(self, *options):
        self.tbemu("-calls", *options, harness.guest("call_stacks.c"))
        self.assert_adds_up()
        rows = {row["function"]: row for row in self.ranking()}
        exact = dict(self.sql("SELECT function, retired FROM functions"))
        callers = functools.partial(self.neighbours, relation="caller")

        for name, calls in [("tail_first", {"tails": ROUNDS}), ("after_tail", {"tails": ROUNDS}),
                            ("tail_middle", {"tail_first": ROUNDS}),
                            ("tail_end", {"tail_middle": ROUNDS}),
                            ("even", {"recursion": 2, "odd": 10000}), ("odd", {"even": 10000}),
                            ("dive", {"jumps": ROUNDS, "dive": 5 * ROUNDS}),
                            ("after_jump", {"jumps": ROUNDS}), ("in_handler", {"handler": 40}),
                            ("after_signal", {"provoke": 20}), ("after_escape", {"provoke": 20}),
                            ("provoke", {"signals": 2}), ("threads", {"main": 1}),
                            ("in_thread", {"thread_main": 6 * ROUNDS}), ("in_child", {"forks": 1}),
                            ("after_fork", {"forks": 1}), ("in_coroutine", {"coroutine": 10}),
                            ("after_switch", {"switches": 10})]:
            self.assertEqual(callers(name), calls, name)
            self.assertEqual(rows[name]["retired"], exact[name], name)
        self.assertEqual(callers("handler")["fault"], 20)
        self.assertEqual(callers("_start"), {"[thread start]": None})
        self.assertEqual((rows["_start"]["calls"], rows["main"]["calls"]), (0, 2))  # it execs

        for name, below in [("tails", ["tail_first", "tail_middle", "tail_end", "after_tail"]),
                            ("tail_first", ["tail_middle", "tail_end"]),
                            ("recursion", ["even", "odd", "bottom"]), ("even", ["odd", "bottom"]),
                            ("thread_main", ["in_thread"])]:
            self.assertEqual(rows[name]["inclusive"], sum(exact[n] for n in [name, *below]), name)
        self.assertLess(rows["odd"]["inclusive"], rows["even"]["inclusive"] - exact["bottom"] // 2)
        self.assertEqual(set(self.neighbours("main", "callee")),
                         {"tails", "recursion", "jumps", "signals", "threads", "forks", "switches"})

    @harness.both
    def test_every_way_in_and_out_of_a_function(self):
        self.check_scenes()

    def test_in_regions_and_through_flushes(self):
        self.check_scenes("-jit", "hot=1,cache=32K", "-bbv", 1000, "-pt", "soft")

    def test_with_the_stack_pointer_in_memory(self):
        self.check_scenes("-jit", "pin=off")

    def test_more_contexts_and_routes_than_the_caches_hold(self):
        count = 100
        source = "volatile int n; extern void (*leaves[])(void);\n"
        for i in range(count):
            source += (f"void leaf{i}(void) {{ n++; }}\n__attribute__((noipa)) void each{i}(void)"
                       f"{{ for (int k = 0; k < {count}; k++) leaves[k](); }}\n")
        source += "void (*leaves[])(void) = {%s};\n" % ",".join(f"leaf{i}" for i in range(count))
        source += ("int main(void) { for (int r = 0; r < 7; r++) { %s } return 0; }" %
                   "".join(f"each{i}();" for i in range(count)))
        self.tbemu("-calls", self.build("many.c", source, "-O1", "-static"))
        self.assert_adds_up()
        self.assertEqual(self.neighbours("leaf42", "caller"), {f"each{i}": 7 for i in range(count)})
        self.assertEqual(self.sql("""
            SELECT kind, count, count(*) FROM edges JOIN blocks ON block = source
            WHERE function LIKE 'leaf%' GROUP BY 1, 2"""), [("return", 7, count * count)])

    def test_a_child_starts_with_its_parents_stack(self):
        self.tbemu("-calls", harness.guest("call_stacks.c"))
        for process, retired in self.sql("SELECT process, retired FROM processes"):
            rows = {row["function"]: row for row in self.ranking("--process", process)}
            self.assertEqual(sum(row["retired"] for row in rows.values()), retired)
            if "forks" in rows and "tails" not in rows:
                self.assertEqual((rows["main"]["calls"], rows["main"]["inclusive"]), (0, retired))
        self.assertEqual(self.sql("SELECT count(*) FROM processes"), [(4,)])

    @harness.both
    def test_exceptions_and_calls_through_the_plt(self):
        self.tbemu("-calls", "-L", harness.SYSROOT, self.build("throw.cc", EXCEPTIONS, "-O1"))
        self.assert_adds_up()
        self.assertEqual(self.neighbours("after", "caller"), {"main": 3})
        self.assertEqual(self.neighbours("cleanup", "caller"), {"middle": 3})
        self.assertEqual(self.neighbours("__cxa_throw", "caller"), {"thrower": 3})

    def test_a_call_to_a_bad_address(self):
        source = "int main(void) { ((void (*)(void))-16L)(); return 0; }"
        self.tbemu("-calls", self.build("wild.c", source), status=-signal.SIGSEGV)
        self.assert_adds_up()
        self.assertEqual(self.sql("""SELECT target, count FROM edges JOIN blocks ON block = source
                                     WHERE function = 'main' AND kind = 'indirect-call'"""),
                         [(None, 1)])

    def test_a_full_recording_does_not_harm_the_guest(self):
        program = harness.guest("values.c")
        result = self.command("sh", "-c", 'ulimit -f 4000; exec "$@"', "sh", harness.TBEMU,
                              "-calls", "-bbv", 100, program)
        self.assertEqual(result.stdout, self.tbemu(program).stdout)
        self.assertIn("main", [row["function"] for row in self.ranking()])
        self.assertEqual(self.sql("SELECT state FROM runs"), [("truncated",)])

    def test_a_killed_run_keeps_its_stacks(self):
        source = "#include <signal.h>\nint main(void) { raise(SIGKILL); return 0; }"
        self.tbemu("-calls", self.build("killed.c", source), status=-signal.SIGKILL)
        self.assertEqual(self.neighbours("raise", "caller"), {"main": 1})
        self.assert_adds_up()


class AgainstQemu(CallsCase):
    """QEMU's log gives the address of every instruction, in order."""

    def trace(self, name, *flags):
        program = harness.guest(f"freestanding/{name}.c", *flags, *differential.FREESTANDING,
                                "-lgcc")
        self.qemu(differential.one_insn_option(), "-d", "exec,nochain", "-D", "log", program,
                  text=False)
        log = (self.dir / "log").read_text()
        self.store.unlink(missing_ok=True)
        self.tbemu("-calls", "-bbv", 1000, "-jit", "hot=5", program, text=False)
        return program, [int(pc, 16) for pc in re.findall(r"\[\w+/(\w+)/", log)]

    def blocks_of(self, pcs):
        blocks = {row[0]: row[1:] for row in
                  self.sql("SELECT addr, block, guest_insns, indirect FROM blocks")}
        at = 0
        while at < len(pcs):
            yield blocks[pcs[at]]
            at += blocks[pcs[at]][1]

    def test_indirect_edges(self):
        kinds = set()
        for name in ["callees", "machine", "sort"]:
            blocks = list(self.blocks_of(self.trace(name, "-O2")[1]))
            want = collections.Counter((a[0], b[0], a[2]) for a, b in zip(blocks, blocks[1:])
                                       if a[2])
            got = self.sql("""SELECT source, target, kind, count FROM edges
                              WHERE kind LIKE 'indirect-%' OR kind = 'return'""")
            self.assertCountEqual(got, [(*edge, count) for edge, count in want.items()])
            kinds |= {edge[2] for edge in got}
        self.assertEqual(len(kinds), 3)

    @harness.both
    def test_block_vectors(self):
        want = collections.defaultdict(collections.Counter)
        retired = 0
        for block, length, _ in self.blocks_of(self.trace("sort", "-O2")[1]):
            want[retired // 1000][block] += length
            retired += length
        got = {}
        for number, counts in self.sql("SELECT number, counts FROM interval_rows"):
            numbers = list(leb128(counts))
            got[number] = {1 + sum(numbers[:i + 1:2]): numbers[i + 1]
                           for i in range(0, len(numbers), 2)}
        self.assertGreater(len(want), 20)
        self.assertEqual(got, want)

    def test_inclusive_costs(self):
        program, pcs = self.trace("sort", "-O0")
        listing = harness.run(harness.CROSS + "objdump", "-d", program).stdout
        returns = {int(pc, 16) for pc in re.findall(r"(\w+):.*\tret$", listing, re.M)}
        starts = {address: name for name, address in harness.symbols(program).items()}
        stack, want = [], collections.Counter()
        for pc in pcs:
            stack += [starts[pc]] if pc in starts else []
            want.update(set(stack))
            if pc in returns:
                stack.pop()
        self.assertEqual({row["function"]: row["inclusive"] for row in self.ranking()}, want)

    @harness.only(harness.RISCV64)
    def test_routines_that_save_registers_are_not_callers(self):
        self.trace("sort", "-Os", "-msave-restore")
        self.assertEqual(set(self.neighbours("sort", "caller")), {"main", "sort"})
        self.assertEqual(self.sql("SELECT calls FROM functions WHERE function = 'sort'"),
                         [(self.neighbours("sort", "self")["sort"],)])


class Usage(harness.TestCase):
    def test_a_run_without_stacks_names_the_flag(self):
        self.tbemu("-d", "tb-stats", harness.guest("call_stacks.c"), "again")
        self.assertIn("tbemu -calls", self.tbstats("calls", status=1).stderr)

    def test_bad_words(self):
        program = harness.guest("call_stacks.c")
        self.assertIn("-bbv", self.tbemu("-bbv", 0, program, status=1).stderr)
        self.tbemu("-calls", program, "again")
        self.assertIn("'main'", self.tbstats("calls", "mian", status=1).stderr)
        self.assertIn("inclusive", self.tbstats("calls", "--sort", "inclusiv", status=2).stderr)
        self.assertRegex(self.tbstats("calls", "main").stdout, r"self .* main +1 ")
        self.assertEqual(self.tbstats("calls", "--format", "csv").stdout.splitlines()[0],
                         "module,addr,function,calls,inclusive,inclusive_share,retired,coverage")

    def test_damaged_stacks_are_refused(self):
        self.tbemu("-calls", harness.guest("call_stacks.c"), "again")
        with contextlib.closing(sqlite3.connect(self.store)) as db, db:
            db.execute("UPDATE call_rows SET nodes = x'00017f020101'")
        self.assertIn("damaged", self.tbstats("calls", status=1).stderr)
