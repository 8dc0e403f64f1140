"""-vartrace and tbstats vars, against guests that know their own values."""

import collections
import csv
import io
import re
import shutil
import signal

import differential
import harness
import sequences
from test_exact_counts import STATISTICS

CODE_KINDS = "args,returns,reads,writes,locals"
SHARED_COUNTER = """// flags: -O2 -g -static -pthread
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __aarch64__
#pragma GCC target("+lse") /* or atomic operations would be calls */
#endif
long word;
__attribute__((noipa)) void t_add(void) {
    long old = 0;
    while (!__atomic_compare_exchange_n(&word, &old, old + 1, 1, 0, 0)) {}
}
__attribute__((noipa)) void t_child(long *where) {}
void *work(void *unused) { for (int i = 0; i < 5000; i++) t_add(); return unused; }
int main(int argc, char **argv) {
    pthread_t other;
    if (argc > 1) return t_child(0), 0;
    pthread_create(&other, 0, work, 0); work(0); pthread_join(other, 0);
    if (!fork()) t_child(&word), execl(argv[0], argv[0], "again", (char *)0);
    return wait(0) < 0;
}
"""
NARROW_ATOMICS = """// flags: -O2 -g -static -march=armv8.1-a
unsigned char byte = 250;
short half = -2;
__attribute__((noipa)) void t_update(void) {
    unsigned char guess = 0;
    __atomic_fetch_add(&byte, 10, 0);
    while (!__atomic_compare_exchange_n(&byte, &guess, 7, 0, 0, 0)) {}
    __asm__("stsminh %w1, %0" : "+Q"(half) : "r"(1));
}
int main(void) { return t_update(), 0; }
"""
FAULTS = """
#include "pick.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
int cell;
__attribute__((noipa)) void t_put(volatile int *p, int value) { *p = value; }
__attribute__((noipa)) void t_nine(long a, long b, long c, long d, long e, long f, long g, long h,
                                   long ninth) {}
int main(void) {
    printf("%d\\n", open("/dev/null", O_RDONLY));
    fflush(stdout);
    __asm__ volatile(PICK("mv x19, sp; li sp, 0; call t_nine; mv sp, x19",
                          "mov x19, sp; mov x0, 0; mov sp, x0; bl t_nine; mov sp, x19")
                     : : : "x19", PICK("ra", "x30"), PICK("a0", "x0"), "memory");
    t_put(&cell, 7);
    t_put(0, 8);
}
"""
BIT_FIELDS = """
struct bits { unsigned a : 3; int b : 5; int n; signed char small : 4; long m; unsigned e : 8; };
struct pair { int x : 4; unsigned y : 12; };
__attribute__((noipa)) void t_set(volatile struct bits *p) { p->small = -2; p->e = 200; p->b = -3; }
__attribute__((noipa)) struct pair t_pass(struct pair v) { v.x--; return v; }
struct bits bits = {.a = 5};
int main(void) { t_set(&bits); t_pass((struct pair){-2, 99}); return 0; }
"""
SPIN = """// flags: -O2 -g -static
#include "pick.h"
__attribute__((noipa)) void t_spin(void) {
    __asm__ volatile(PICK("li x5, 0; li x6, 100000000; li x7, 0x1234; fmv.d.x ft7, x7\\n"
                          "1: addi x5, x5, 1; addi x6, x6, -1; bnez x6, 1b",
                          "mov x5, 0; ldr x6, =100000000; mov x7, 0x1234; fmov d7, x7\\n"
                          "1: add x5, x5, 1; subs x6, x6, 1; b.ne 1b") : : : "x5", "x6", "x7");
}
int main(void) { t_spin(); return 0; }
"""


class ValuesCase(harness.TestCase):
    def trace(self, kinds, *args, **options):
        self.store.unlink(missing_ok=True)
        return self.tbemu("-vartrace", kinds, *args, **options).stdout

    def require_traps(self):
        program = harness.guest("call_stacks.c")
        if "would not trap" in self.tbemu("-pt", "trap,only=main", program, "again",
                                          status=None).stderr:
            self.skipTest("this processor has PTWRITE")

    def rows(self, *args):
        text = self.tbstats("vars", "--format", "csv", *args).stdout
        return list(csv.DictReader(io.StringIO(text)))

    def told(self, *args):
        """The trace as values.c tells it."""
        return [f"{row['kind']} {re.split('[.>]', row['variable'])[-1]} {row['value']}"
                for row in self.rows(*args) if row["variable"] != "[constant]"
                and (row["kind"], row["function"]) != ("read", "t_many")]

    def assert_same(self, got, want):
        self.assertEqual([(a, b) for a, b in zip(got, want) if a != b][:5], [])
        self.assertEqual(len(got), len(want))


class Truth(ValuesCase):
    def check(self, flags, *options):
        program = harness.guest("values.c", *flags)
        truth = self.trace("args,returns,reads,writes,only=t_*", "-L", harness.SYSROOT, *options,
                           program)
        self.assert_same(self.told(), truth.splitlines())

    def test_unoptimised(self):
        self.check(["-O0", "-g", "-static"])

    @harness.both
    def test_optimised(self):
        self.check(["-O2", "-g", "-static"])

    def test_position_independent_with_dwarf_4(self):
        self.check(["-O2", "-gdwarf-4"])

    def test_wherever_the_allocator_has_a_value(self):
        for options in ["hot=0,opt=off", "regs=3,hot=2,cache=16K", "pin=off,v3=off"]:
            with self.subTest(options):
                self.check(["-O2", "-g", "-static"], "-jit", options)

    def test_real_ptwrite_instructions(self):
        self.require_traps()
        self.check(["-O2", "-g", "-static"], "-pt", "trap,only=t_*")

    def test_bit_fields(self):
        for level in "-O0", "-O2":
            self.trace("args,returns,writes,only=t_*",
                       self.build("bits.c", BIT_FIELDS, level, "-g", "-static"))
            values = {row["variable"]: row["value"] for row in self.rows()}
            del values["p"]
            self.assertEqual(values, {"p->small": "-2", "p->e": "200",
                                      "p->{a|b}": hex((-3 & 31) << 3 | 5),
                                      "v": "{x = -2, y = 99}", "t_pass()": "{x = -3, y = 99}"})

    def test_the_threads_id_chooses_its_values(self):
        self.trace("args,only=t_*", self.build("shared.c", SHARED_COUNTER))
        rows = self.rows()
        tid = rows[-1]["tid"]
        self.assertEqual([row["time_ns"] for row in self.rows("--tid", tid)],
                         [row["time_ns"] for row in rows if row["tid"] == tid])
        self.assertGreater(len(self.sql("SELECT DISTINCT tid FROM threads")), 1)
        self.assertIn("no thread 1", self.tbstats("vars", "--tid", 1, status=1).stderr)

    def test_addresses(self):
        program = harness.guest("values.c")
        self.trace("writes,only=t_*", program)
        hits = harness.symbols(program)["entry"] + 8
        rows = self.rows("--variable", "hits")
        self.assertEqual({(row["data_addr"], row["size"]) for row in rows}, {(hex(hits), "4")})
        self.assertEqual(len(self.rows("--address", hex(hits + 3))), 3000)
        self.assertEqual([row["value"] for row in self.rows("--address", f"{hits + 4:x}")], ["-3"])

    def test_locals_widen_or_replace_accesses(self):
        for kinds, want in [("reads,writes", []), ("writes,locals", ["write kept 42"]),
                            ("locals", ["write kept 42", "read kept 42"])]:
            self.trace(kinds + ",only=t_local", harness.guest("values.c"))
            self.assertEqual(self.told(), want)

    def test_threads_and_processes(self):
        self.trace("args,writes,only=t_*", self.build("shared.c", SHARED_COUNTER))
        rows = self.rows("--variable", "word")
        self.assertEqual(sorted(int(row["value"]) for row in rows), list(range(1, 10001)))
        self.assertEqual(list(collections.Counter(row["tid"] for row in rows).values()), [5000] * 2)
        self.assertEqual(len(self.rows("--thread", 2)), 5000)
        self.assertRegex(self.told("--process", 2)[0], r"arg where 0x\w+ <word>")
        self.assertEqual(self.told("--process", 3), ["arg where 0x0"])

    @harness.only(harness.AARCH64)
    def test_narrow_atomics_read_and_write(self):
        self.trace("reads,writes,only=t_*", self.build("narrow.c", NARROW_ATOMICS))
        told = [(row["kind"], row["size"], row["value"].split()[0])
                for name in ("byte", "half") for row in self.rows("--variable", name)]
        self.assertEqual(told, [("read", "1", "250"), ("write", "1", "4"), ("read", "1", "4"),
                                ("read", "1", "4"), ("write", "1", "7"),
                                ("read", "2", "-2"), ("write", "2", "-2")])

    @harness.both
    def test_a_first_instruction_that_is_tried_again_is_no_new_call(self):
        for options in [], ["-jit", "hot=0"], ["-count", "in=t_*"]:
            self.trace("args,only=t_*", *options, harness.guest("restarts.c"))
            self.assertEqual(self.told("--variable", "call"),
                             [f"arg call {number}" for number in (1, 2, 3, 4)], options)

    def test_a_crash_keeps_the_values_before_it(self):
        program = self.build("faults.c", FAULTS)
        want = self.tbemu(program, status=-signal.SIGSEGV).stdout
        got = self.trace("args,writes,only=t_*", "-D", "/dev/null", program, status=-signal.SIGSEGV)
        self.assertEqual(got, want)
        self.assertEqual(self.told("--kind", "writes"), ["write *p 7"])
        self.assertEqual(self.told("--variable", "value"), ["arg value 7", "arg value 8"])
        self.assertEqual(self.told("--variable", "ninth"), ["arg ninth 0"])
        self.assertEqual([row["executions"] for row in self.rows("--stats")], ["3", "1", "4"])

    @harness.both
    def test_registers(self):
        self.trace("regs", self.build("spin.c", SPIN))
        records = collections.defaultdict(dict)
        for row in self.rows("--function", "t_spin"):
            records[row["event"]][row["variable"]] = int(row["value"], 16)
        up, down, mark, real = harness.pick(riscv64="t0 t1 t2 ft7", aarch64="x5 x6 x7 d7").split()
        inside = [each for each in records.values() if each[mark] == 0x1234]
        self.assertGreater(len({each[up] for each in inside}), 5)
        self.assertEqual({(each[up] + each[down], each[real]) for each in inside},
                         {(100000000, 0x1234)})


class Undisturbed(ValuesCase):
    def check(self, *args):
        self.store.unlink(missing_ok=True)
        output = self.tbemu("-d", "tb-stats", *args, text=False).stdout
        statistics = [self.sql(query) for query in STATISTICS]
        self.assertEqual(self.trace(CODE_KINDS + ",regs", "-sample", 20000, *args, text=False),
                         output)
        for query, want in zip(STATISTICS, statistics):
            self.assert_same(self.sql(query), want)

    def test_a_dynamic_program(self):
        self.check("-L", harness.SYSROOT, harness.guest("values.c", "-O2", "-gdwarf-4"))

    @harness.only(harness.RISCV64)
    def test_random_instructions(self):
        batch = differential.Batch(self.dir, sequences.mixtures(1, 60, []), differential.Setting(1))
        for options in ["hot=0", "hot=3,regs=5,cache=16K"]:
            self.check("-jit", options, batch.program)

    def test_trap_and_soft_give_the_same_values(self):
        self.require_traps()
        program = harness.guest("freestanding/sort.c", "-O2", "-g", *differential.FREESTANDING)
        values = []
        for mode in ["soft", "trap"]:
            self.trace(CODE_KINDS, "-pt", mode, program)
            values.append([(row["addr"], row["data_addr"], row["raw"]) for row in self.rows()])
        self.assertGreater(len(values[0]), 100)
        self.assert_same(*values)


class Reports(ValuesCase):
    def setUp(self):
        super().setUp()
        self.program = shutil.copy(harness.guest("values.c"), self.dir)

    def test_text(self):
        self.trace(CODE_KINDS + ",located", self.program)
        text = self.tbstats("vars").stdout
        self.assertRegex(text, r"values\.c:\d+ +arg .* f2 \{ a = 2, int \} \{ b = 1, int \}\n")
        self.assertRegex(text, r"f2 .* int +-> -1\n")
        self.assertRegex(text, r"t_fill .* write .* entry\.meta\.bias = -3\n")
        self.assertNotIn("[unknown]", text)
        self.assertEqual(len(self.tbstats_json("vars", "-n", 3, "--kind", "returns")), 3)

    def test_by_variable(self):
        self.trace("args,writes,only=t_*", self.program)
        rows = {row["variable"]: row for row in self.rows("--by", "variable")}
        columns = ["function", "count", "distinct", "min", "max", "commonest"]
        self.assertEqual([rows["by"][name] for name in columns],
                         ["t_hit", "3000", "3", "0", "2", "0 (1000), 1 (1000), 2 (1000)"])
        self.assertEqual([rows["tickets"][name] for name in ["min", "max"]], ["-10", "-5"])
        for name in ["e->meta.hits", "meta.hits", "hits", "h?ts"]:
            writers = self.rows("--by", "site", "--variable", name)
            self.assertEqual([(row["function"], row["max"]) for row in writers],
                             [("t_hit", "3000")])

    def test_many_values_keep_the_commonest(self):
        source = """volatile int cell; int main(void) {
                        for (int i = 0; i < 30000; i++) cell = i % 3 ? i : -1; return 0; }"""
        self.trace("writes,only=main", self.build("many.c", source))
        (row,) = self.rows("--by", "variable")
        self.assertEqual([row[name] for name in ["count", "distinct", "min", "max"]],
                         ["30000", "", "-1", "29999"])
        self.assertRegex(row["commonest"], r"-1 \(99\d\d\+\)")

    def test_stats_agree_with_the_trace_and_the_code(self):
        program = harness.guest("freestanding/sort.c", "-O2", "-g", *differential.FREESTANDING)
        self.tbemu("-pt", "soft", program)
        (markers,), = self.sql("SELECT sum(probe_bytes) FROM translations")
        self.trace(CODE_KINDS, program)
        (probes, host), = self.sql("SELECT sum(probe_bytes), sum(host_bytes) FROM translations")
        stats = {row["kind"]: row for row in self.tbstats_json("vars", "--stats")}
        sizes = [row["size"] for row in self.tbstats_json("pt", "dump")
                 if row["size"] == 8 or 0x80000000 <= int(row["payload"], 16) < 0xc0000000]
        self.assertEqual([stats["all"][name] for name in ["ptwrites", "trace_bytes", "code_bytes"]],
                         [len(sizes), sum(sizes) + 2 * len(sizes), probes - markers])
        self.assertAlmostEqual(stats["all"]["growth"], 100 * (probes - markers) / host, 1)
        self.assertEqual(stats["locals"]["executions"], len(self.rows("--kind", "locals")))

    def test_located_leaves_out_what_dwarf_does_not_cover(self):
        self.trace(CODE_KINDS, self.program)
        every = self.tbstats_json("vars", "--stats")[-1]
        self.trace(CODE_KINDS + ",located", self.program)
        located = self.tbstats_json("vars", "--stats")[-1]
        for name in ["site", "execution"]:
            self.assertEqual(located[f"unlocated_{name}_share"], 0)
            self.assertAlmostEqual(every[f"unlocated_{name}_share"],
                                   100 - 100 * located[name + "s"] / every[name + "s"], 1)

    def test_a_ring_keeps_the_end(self):
        truth = self.trace("args,returns,reads,writes,only=t_*", "-pt", "soft,ring=64K,only=t_*",
                           self.program).splitlines()
        told = self.told()
        self.assertTrue(100 < len(told) < len(truth))
        self.assert_same(told, truth[-len(told):])
        self.assertIn("gap", self.tbstats("vars").stderr)

    def test_without_dwarf_values_are_raw(self):
        self.trace("args,returns,only=f2", harness.guest("values.c", "-O2", "-static"))
        told = self.told()
        self.assertEqual(told[:2] + told[8:], harness.pick(
            riscv64=["arg a0 0x2", "arg a1 0x1", "return f2() 0xffffffffffffffff"],
            aarch64=["arg x0 0x2", "arg x1 0x1", "return f2() 0xffffffff"]))

    def test_a_rebuilt_program_is_not_used(self):
        self.trace("args,only=f2", self.program)
        shutil.copy(harness.guest("values.c", "-O0", "-g", "-static"), self.program)
        self.assertIn("changed since the run", self.tbstats("vars").stderr)
        self.assertEqual(self.told(), ["arg [word 1] 0x2", "arg [word 2] 0x1"])

    def test_bad_words(self):
        for words, message in [(["-vartrace", "arg"], "unknown word 'arg'"),
                               (["-vartrace", "located"], "name what to trace"),
                               (["-vartrace", "args,only="], "only="),
                               (["-vartrace", "regs", "-sample", 0], "needs time samples")]:
            self.assertIn(message, self.tbemu(*words, self.program, status=1).stderr)
        self.tbemu("-d", "tb-stats", self.program)
        self.assertIn("-vartrace", self.tbstats("vars", status=1).stderr)
        self.trace("args,only=f2", self.program)
        self.assertIn("-vartrace reads", self.tbstats("vars", "--kind", "reads", status=1).stderr)
        self.assertEqual(self.rows("--kind", "arg"), self.rows("--kind", "args"))
        self.assertIn("'args'", self.tbstats("vars", "--kind", "argz", status=2).stderr)
        self.assertIn("--address", self.tbstats("vars", "--address", "x", status=2).stderr)
        self.assertIn("no value of 'c'", self.tbstats("vars", "--variable", "c").stdout)
