"""-calls where control does not simply call and return: coroutines, falls and loops of jumps."""

import collections

import harness

FALLS = """
.macro function name
.type \\name, @function
\\name:
.endm
.globl _start
function _start
    li s0, 5000
    la s1, landing
1:  call first
    call leaps
    addi s0, s0, -1
    bnez s0, 1b
    li a0, 0
    li a7, 93
    ecall
function first
    addi a0, a0, 1
function second
    addi a0, a0, 1
    addi a0, a0, 1
function third
    andi a1, s0, 1
    beqz a1, 1f
    addi a0, a0, 1
1:  ret
function leaps
    mv t1, s1
function onward
    jr t1
function landing
    ret
"""

HANDLERS = 32
INTERPRETER = """
#include <stdlib.h>
typedef long Handler(unsigned long seed, long left);
extern Handler *handlers[];
#define HANDLER(n) __attribute__((noipa)) long op##n(unsigned long seed, long left) { \\
    seed = seed * 6364136223846793005 + 1; \\
    return --left ? handlers[seed >> 59](seed, left) : 0; }
%s
Handler *handlers[] = {%s};
int main(int argc, char **argv) { return (int)op0(1, atol(argv[1])); }
""" % ("\n".join(f"HANDLER({n})" for n in range(HANDLERS)),
       ", ".join(f"op{n}" for n in range(HANDLERS)))


class StacksCase(harness.TestCase):
    def record(self, *args, **options):
        """Returns the rows of `calls` by function, which must add up to the run."""
        self.store.unlink(missing_ok=True)
        self.tbemu("-calls", *args, **options)
        rows = {row["function"]: row for row in self.tbstats_json("calls", "-n", 0)}
        self.exact = dict(self.sql("SELECT function, retired FROM functions"))
        return rows

    def callers(self, function):
        rows = self.tbstats_json("calls", function, "-n", 0)
        return {row["function"]: row["calls"] for row in rows if row["relation"] == "caller"}

    def stacks(self):
        """Each function's stacks."""
        found = collections.defaultdict(set)
        for line in self.tbstats("export", "folded", "-o", "-").stdout.splitlines():
            stack = line.rpartition(" ")[0]
            found[stack.rpartition(";")[2]].add(stack)
        return found


class Coroutines(StacksCase):
    def check_scenes(self, *options):
        rows = self.record(*options, harness.guest("coroutines.c"))
        stacks = self.stacks()
        [main] = stacks["main"]
        starter = harness.pick(riscv64="__start_context;", aarch64="")
        for name, scene, base in [("swapped", "swapped", starter), ("migrant", "migrant", starter),
                                  ("above", "home_made", ""), ("below", "home_made", ""),
                                  ("leaping", "leaping", f"{main};leaping;wake;call_on;")]:
            with self.subTest(name):
                names = [f"{part}_{name}" for part in ("coroutine", "step", "inside", "outside")]
                self.assertEqual([rows[each]["calls"] for each in names], [1, 10, 10, 10])
                self.assertEqual(stacks[names[2]], {base + ";".join(names[:3])})
                self.assertEqual(stacks[names[3]], {f"{main};{scene};{names[3]}"})
                for each in names:
                    self.assertEqual(rows[each]["retired"], self.exact[each], each)
        self.assertEqual(self.callers("pass_on"),
                         {"home_made": 10, "step_above": 10, "step_below": 10})
        self.assertEqual(rows["resume"]["calls"], 20)

    @harness.both
    def test_each_has_its_own_stack(self):
        self.check_scenes()

    def test_in_regions(self):
        self.check_scenes("-jit", "hot=1,pin=off")

    def test_goroutines_in_ten_runs(self):
        harness.require("go")
        programs = {"whole": "-ldflags=-w", "stripped": "-ldflags=-s"}
        for name, flag in programs.items():
            self.command("go", "build", flag, "-o", name, harness.GUESTS / "goroutines.go",
                         env={"GOARCH": harness.ARCH.go_name,
                              "GOCACHE": str(harness.BUILD / "tests/go")})
        costs = []
        for program in 5 * list(programs):
            rows = self.record(f"./{program}", env={"GOMAXPROCS": "3"})
            self.assertEqual([rows[f"main.{name}"]["calls"]
                              for name in ("worker", "work", "rest", "fail", "down", "across")],
                             [8, 8, 8, 32, 32 * 301, 32 * 300])
            start = "main.main.func1;main.worker"
            self.assertEqual(self.stacks()["main.spin"], {
                f"{start};main.rest;main.spin", f"{start};main.work;main.spin",
                f"{start};main.work;main.down;main.spin",
                f"{start};main.work;main.down;main.across;main.down;main.spin"})
            costs.append(rows["main.work"]["inclusive"] / self.exact["main.spin"])
        self.assertLess(max(costs) / min(costs), 1.02, costs)


class Jumps(StacksCase):
    @harness.only(harness.RISCV64)
    def test_functions_that_are_fallen_into(self):
        program = self.build("falls.S", FALLS)
        for options in "hot=1", "regions=off", "hot=4000":
            rows = self.record("-jit", options, program)
            self.assertEqual({name: row["retired"] for name, row in rows.items()}, self.exact)
            for caller, name in [("first", "second"), ("second", "third"), ("leaps", "onward"),
                                 ("onward", "landing")]:
                self.assertEqual(self.callers(name), {caller: 5000})
            self.assertEqual(rows["first"]["inclusive"], 5000 * 6 + 2500)

    def test_an_interpreter_that_makes_tail_calls(self):
        seed, op, arcs = 1, 0, collections.Counter()
        for _ in range(200_000 - 1):
            seed = (seed * 6364136223846793005 + 1) % 2**64
            arcs[op, seed >> 59] += 1
            op = seed >> 59
        rows = self.record(self.build("interpreter.c", INTERPRETER), 200_000)
        self.assertEqual(self.callers("op7"),
                         {f"op{op}": arcs[op, 7] for op in range(HANDLERS) if op != 7})
        handlers = [f"op{op}" for op in range(HANDLERS)]
        self.assertEqual(rows["op0"]["inclusive"], sum(self.exact[name] for name in handlers))
        self.assertLess(rows["op7"]["inclusive"], 1.01 * self.exact["op7"])
        [(size,)] = self.sql("SELECT sum(length(nodes)) FROM call_rows")
        self.assertLess(size, 20 * HANDLERS * HANDLERS)
