"""tbstats export, with the tools that read its files."""

import collections
import json
import os
import re

import harness

PRIMES = "compare/primes.c"


class ExportCase(harness.TestCase):
    def export(self, kind, *args):
        self.tbstats("export", kind, "-o", kind, *args)
        return (self.dir / kind).read_text()

    def retired(self):
        return self.sql("SELECT retired FROM runs ORDER BY run DESC")[0][0]

    def function(self, name, column):
        return self.sql(f"SELECT {column} FROM functions WHERE function = ?", name)[0][0]

    def annotate(self, *args):
        """The first column of callgrind_annotate's lines, by their ends."""
        harness.require("callgrind_annotate")
        result = self.command("callgrind_annotate", "--threshold=100", "--show=Ir",
                              "--show-percs=no", *args, "callgrind")
        self.assertEqual(result.stderr, "")
        return {text.strip(): int(count.replace(",", ""))
                for count, text in re.findall(r"^ *([\d,]+) +(.*)$", result.stdout, re.M)}

    def slices(self, *args):
        events = json.loads(self.export("perfetto", *args))["traceEvents"]
        return [event for event in events if event["ph"] == "X"]


def costs_of(rows, function):
    return [cost for text, cost in rows.items() if re.search(f":{function}( \\[|$)", text)]


class Callgrind(ExportCase):
    @harness.both
    def test_totals_functions_and_lines(self):
        self.tbemu("-d", "tb-stats", "-L", harness.SYSROOT, harness.guest(PRIMES, "-O0", "-g"))
        self.export("callgrind")
        rows = self.annotate("--auto=no")
        self.assertEqual(rows.pop("PROGRAM TOTALS"), self.retired())
        self.assertEqual(sum(rows.values()), self.retired())
        self.assertEqual(costs_of(rows, "is_prime"), [self.function("is_prime", "retired")])
        self.assertEqual(self.annotate("--auto=yes")["return 1;"] % 46, 0)
        self.export("callgrind", "--function", "digits")
        self.assertEqual(self.annotate()["PROGRAM TOTALS"], self.function("digits", "retired"))

    def test_inclusive_costs(self):
        self.tbemu("-calls", harness.guest(PRIMES))
        text = self.export("callgrind")
        self.assertIn("calls=200 ", text)
        self.assertEqual({len(line.split()) for line in re.findall("^0x.*", text, re.M)}, {4})
        self.assertEqual(self.annotate()["PROGRAM TOTALS"], self.retired())
        rows = self.annotate("--inclusive=yes", "--auto=no")
        self.assertEqual(costs_of(rows, "_start"), [self.retired()])
        self.assertEqual(costs_of(rows, "digits"), [self.function("digits", "retired")])


class Lcov(ExportCase):
    @harness.both
    def test_counts_agree_with_gcov(self):
        source = harness.GUESTS / PRIMES
        harness.compile_guest(source, self.dir / "primes", "-O0", "-static", "--coverage")
        self.qemu("primes")
        report = self.command(harness.CROSS + "gcov", "-jt", "primes.gcda").stdout
        gcov = json.loads(report)["files"][0]
        self.tbemu("-d", "tb-stats", harness.guest(PRIMES))
        text = self.export("lcov")
        self.assertEqual(re.findall("^SF:(.*)", text, re.M), [str(source)])
        lines = {int(line): int(count)
                 for line, count in re.findall(r"^DA:(\d+),(\d+)", text, re.M)}
        expected = {line["line_number"]: line["count"] for line in gcov["lines"]}
        # gcov puts a function's entry on its name, and DWARF on its brace.
        for function in gcov["functions"]:
            expected[function["start_line"] + 1] = expected.pop(function["start_line"])
        self.assertIn(0, expected.values())
        self.assertEqual({line: lines.get(line) for line in expected}, expected)
        source_lines = source.read_text().splitlines()
        self.assertEqual({source_lines[line - 1] for line in lines.keys() - expected.keys()}, {"}"})
        self.assertEqual({name: int(count) for count, name in re.findall(r"FNDA:(\d+),(.*)", text)},
                         {each["name"]: each["execution_count"] for each in gcov["functions"]})

        harness.require("genhtml")
        result = self.command("genhtml", "lcov", "-o", "coverage")
        # lcov 2 misses functions' last lines, for which the format of lcov 1 has no place.
        self.assertEqual(re.sub(r".*derive function end lines.*\n.*\n", "", result.stderr), "")
        self.assertIn(f"({sum(map(bool, lines.values()))} of {len(lines)} lines)", result.stdout)
        self.assertIn("(3 of 4 functions)", result.stdout)

    def test_without_sources(self):
        program = self.build("gone.c", "int main(void) { return 0; }")
        self.tbemu("-d", "tb-stats", program)
        (self.dir / "gone.c").unlink()
        self.assertIn("--all-sources", self.tbstats("export", "lcov", "-o", "-", status=1).stderr)
        self.assertIn("gone.c\nFN:1,main\n", self.export("lcov", "--all-sources"))
        self.build("gone.c", "int main(void) { return 1 - 1; }", "-static")
        self.assertIn("changed since", self.tbstats("export", "lcov", "-o", "-", status=1).stderr)
        self.tbemu("-d", "tb-stats", program)
        self.assertIn("with -g", self.tbstats("export", "lcov", "-o", "-", status=1).stderr)


class Bolt(ExportCase):
    def test_bolt_sees_our_counts_and_its_program_runs(self):
        harness.require("llvm-bolt-19")
        program = harness.guest(PRIMES, "-O1", "-Wl,-q")
        output = self.tbemu("-d", "tb-stats", "-L", harness.SYSROOT, program).stdout
        self.export("bolt")
        result = self.command("llvm-bolt-19", program, "-data=bolt", "-o", "bolted", "-print-cfg",
                              "-print-only=is_prime.*", "-reorder-blocks=ext-tsp")
        report = result.stdout
        self.assertNotIn("invalid (possibly stale)", result.stderr)
        self.assertRegex(report, r"Profile Acc : 100.0%")
        counts = [int(count) for count in re.findall(r"^ +Exec Count : (\d+)", report, re.M)]
        starts = re.findall(r"^ +Exec Count : \d+\n(?:.*\n)*? +([0-9a-f]{8}):", report, re.M)
        base = self.function("is_prime", "addr")
        insns = dict(self.sql("SELECT addr, executions FROM insns WHERE function = 'is_prime'"))
        self.assertGreater(len(counts), 4)
        self.assertEqual(counts, [insns.get(base + int(start, 16), 0) for start in starts])
        self.assertEqual(self.qemu("-L", harness.SYSROOT, "bolted").stdout, output)

    def test_static_functions_of_one_name(self):
        harness.require("llvm-bolt-19")
        text = "static int twin(void) { return 0; }\n"
        (self.dir / "other.c").write_text(text + "int other(void) { return twin() + twin(); }")
        program = self.build("one.c", text + "int other(void);\n"
                             "int main(void) { return twin() + other(); }",
                             self.dir / "other.c", "-Wl,-q")
        self.tbemu("-calls", "-L", harness.SYSROOT, program)
        self.export("bolt")
        result = self.command("llvm-bolt-19", program, "-data=bolt", "-o", "bolted", "-print-cfg",
                              "-print-only=twin.*")
        self.assertNotIn("invalid (possibly stale)", result.stderr)
        self.assertEqual(re.findall(r"Exec Count  : (\d+)", result.stdout), ["1", "2"])


class Stacks(ExportCase):
    def test_folded(self):
        self.tbemu("-calls", harness.guest(PRIMES))
        rows = [line.rsplit(" ", 1) for line in self.export("folded").splitlines()]
        self.assertEqual(sum(int(count) for _, count in rows), self.retired())
        self.assertRegex(self.export("folded", "--function", "is_prime"),
                         f"^_start;.*;main;is_prime {self.function('is_prime', 'retired')}\n$")

    def inclusive_costs(self, text):
        costs = collections.Counter()
        for line in text.splitlines():
            stack, count = line.rsplit(" ", 1)
            frames = tuple(stack.split(";"))
            for depth in range(len(frames) + 1):
                costs[frames[:depth]] += int(count)
        return costs

    def test_folded_keeps_to_a_size_and_loses_no_count(self):
        self.tbemu("-calls", harness.guest(PRIMES))
        for scope in [], ["--function", "main"]:
            whole = self.export("folded", *scope)
            self.assertNotIn("[small calls]", whole)
            for size in 0, len(whole):
                self.assertEqual(self.export("folded", "--max-size", size, *scope), whole)
            exact = self.inclusive_costs(whole)
            for size in len(whole) - 1, len(whole) // 3, 30:
                done = self.tbstats("export", "folded", "-o", "-", "--max-size", size, *scope)
                self.assertLessEqual(len(done.stdout), size)
                least = int(re.search(r"fewer than ([\d,]+)", done.stderr)[1].replace(",", ""))
                kept = {stack: cost for stack, cost in self.inclusive_costs(done.stdout).items()
                        if "[small calls]" not in stack}
                self.assertEqual(kept, {stack: cost for stack, cost in exact.items()
                                        if cost >= least or not stack})
        self.assertIn("takes a size", self.tbstats("export", "folded", "-o", "-", "--max-size",
                                                   "big", status=2).stderr)

    def test_bbv(self):
        self.tbemu("-bbv", 1000, harness.guest(PRIMES))
        totals = collections.Counter()
        lines = self.export("bbv").splitlines()
        for line in lines:
            self.assertRegex(line, r"^T(:[1-9]\d*:[1-9]\d* )+$")
            totals.update({int(block): int(count)
                           for block, count in re.findall(r":(\d+):(\d+)", line)})
        self.assertAlmostEqual(len(lines), self.retired() / 1000, delta=1)
        self.assertEqual(totals, dict(self.sql("SELECT block, retired FROM blocks WHERE retired")))


class Perfetto(ExportCase):
    def stacks(self, slices):
        """How often each stack is entered. The slices must nest."""
        stack, counts = [], collections.Counter()
        for each in slices:
            start = round(each["ts"] * 1000)
            end = start + round(each["dur"] * 1000)
            while stack and stack[-1][1] <= start and stack[-1][1] < end:
                stack.pop()
            self.assertTrue(not stack or end <= stack[-1][1], each)
            stack.append((each["name"], end))
            counts[tuple(name for name, _ in stack[-2:])] += 1
        return counts

    @harness.both
    def test_a_slice_for_each_call(self):
        self.tbemu("-pt", "soft", harness.guest(PRIMES))
        slices = self.slices()
        names = collections.Counter(each["name"] for each in slices)
        for name in "main", "is_prime", "digits":
            self.assertEqual(names[name], self.function(name, "calls"))
        self.assertEqual(names["exit_group"], 1)
        self.assertEqual(self.stacks(slices)["main", "is_prime"], 200)

        longest = self.slices("--slices", 10)
        self.assertEqual(sorted(each["dur"] for each in longest),
                         sorted(each["dur"] for each in slices)[-10:])
        main = next(each for each in slices if each["name"] == "main")
        late = self.slices("--from", f"{main['ts'] + main['dur'] + 1:.3f}us")
        self.assertNotIn("is_prime", {each["name"] for each in late})

    def test_longjmp_ends_the_calls_that_it_leaves(self):
        self.tbemu("-pt", "soft", self.build("leap.c", """
            #include <setjmp.h>
            jmp_buf place;
            void dive(int depth) { depth ? dive(depth - 1) : longjmp(place, 1); }
            void after(void) { for (volatile int i = 0; i < 1000; i++); }
            int main(void) { setjmp(place) ? after() : dive(3); }""", "-O0", "-static"))
        stacks = self.stacks(self.slices())
        self.assertEqual([stacks["main", "dive"], stacks["dive", "dive"], stacks["main", "after"]],
                         [1, 3, 1])

    def test_what_a_ring_lost_is_a_gap(self):
        self.tbemu("-pt", "soft,ring=64K", harness.guest(PRIMES), 20000)
        names = [each["name"] for each in self.slices()]
        self.assertEqual(names[0], "gaps")
        self.assertTrue(0 < names.count("is_prime") < 20000)

    def test_threads_have_their_own_tracks(self):
        self.tbemu("-pt", "soft", self.build("two.c", """
            #include <pthread.h>
            void *work(void *unused) { return unused; }
            int main(void) {
                pthread_t other;
                return pthread_create(&other, 0, work, 0) || pthread_join(other, 0);
            }"""))
        tids = {each["name"]: each["tid"] for each in self.slices()}
        self.assertEqual([(tids["main"],), (tids["work"],)],
                         self.sql("SELECT tid FROM threads ORDER BY thread"))


class Files(ExportCase):
    def setUp(self):
        super().setUp()
        self.program = self.build("empty.c", "int main(void) { return 0; }")
        self.tbemu("-d", "tb-stats", self.program)

    def files(self):
        return {path.name: path.read_bytes() for path in self.dir.iterdir()}

    def test_a_failure_leaves_every_file_as_it_was(self):
        (self.dir / "old").write_text("mine\n")
        (self.dir / "link").symlink_to(self.store)
        before = self.files()
        for kind, flag in ("folded", "-calls"), ("bbv", "-bbv N"), ("perfetto", "-pt"):
            for path in "old", "new":
                self.assertIn(f"tbemu {flag}",
                              self.tbstats("export", kind, "-o", path, status=1).stderr)
        for path, cause in [(self.store, "a store"), ("link", "a store"), (self.program, "ELF"),
                            ("absent/new", "No such file"), (".", "Is a directory"),
                            ("/dev/full", "No space")]:
            for command in ("export", "callgrind"), ("order",):
                self.assertIn(cause, self.tbstats(*command, "-o", path, status=1).stderr)
        self.assertIn("too large", self.command("prlimit", "--fsize=100", harness.TBSTATS, "export",
                                                "callgrind", "-o", "old", status=1).stderr)
        self.assertEqual(self.files(), before)

    def test_links_modes_and_standard_output(self):
        (self.dir / "real").touch(0o600)
        (self.dir / "callgrind").symlink_to("real")
        text = self.export("callgrind")
        self.assertEqual((self.dir / "real").read_text(), text)
        self.assertEqual((self.dir / "real").stat().st_mode & 0o777, 0o600)
        for path in "-", "/dev/stdout":
            self.assertEqual(self.tbstats("export", "callgrind", "-o", path).stdout, text)

    def test_usage(self):
        for args, cause in [(("lcov",), "-o PATH"), (("callgrin", "-o", "x"), "did you mean"),
                            (("bolt", "--thread", 1, "-o", "x"), "does not take --thread")]:
            self.assertIn(cause, self.tbstats("export", *args, status=2).stderr)


class HostileNames(ExportCase):
    NAME = b'=a"b,c;d e\n<script>\x1b[31m\xff\\*/)}'
    PLAIN = r'=a"b,c;d e\x0a<script>\x1b[31m\xff\*/)}'

    def test_they_stay_plain_text(self):
        name = os.fsdecode(self.NAME)
        source = self.dir / (name.replace("/", "") + ".c")
        source.write_text("int victim(void) { return 0; }\nint main(void) { return victim(); }")
        harness.compile_guest(source, self.dir / "code.o", "-g", "-c", "-ffunction-sections")
        code = self.dir / "code.o"
        self.command(harness.CROSS + "objcopy", "--redefine-sym",
                     "victim=" + "x" * len(self.NAME), code)
        code.write_bytes(code.read_bytes().replace(b"x" * len(self.NAME), self.NAME))
        program = harness.compile_guest(code, source.with_suffix(""), "-static")
        self.tbemu("-calls", "-pt", "soft", "-label", name, program, name)
        self.tbemu("-d", "tb-stats", "-o", "other.db", harness.guest(PRIMES))

        def output(*args):
            result = self.tbstats(*args, text=False)
            for text in result.stdout.decode(), result.stderr.decode():
                self.assertNotRegex(text, "\x1b|\n<script>")
            return result.stdout.decode()

        self.assertIn(f") {self.PLAIN}\n", output("export", "callgrind", "-o", "-"))
        self.export("callgrind")
        self.assertEqual(self.annotate("--auto=no")["PROGRAM TOTALS"], self.retired())
        self.assertIn(";main;" + self.PLAIN.replace(";", r"\x3b") + " ",
                      output("export", "folded", "-o", "-"))
        self.assertIn("FNDA:1," + self.PLAIN.replace(",", r"\x2c") + "\n",
                      output("export", "lcov", "--all-sources", "-o", "-"))
        self.assertIn(" 1 " + re.sub(r"([ \\])", r"\\\1", self.PLAIN) + " 0 0 1\n",
                      output("export", "bolt", "-o", "-"))
        self.assertNotIn("<", output("export", "perfetto", "-o", "-"))
        self.assertIn(self.PLAIN, [each["name"] for each in self.slices()])
        self.assertNotIn("script", output("order"))
        (self.dir / "order.ld").write_text(output("order", "--linker", "ld"))
        self.qemu(harness.compile_guest(code, self.dir / "again", "-static",
                                        f"-Wl,-T,{self.dir}/order.ld"))
        for form in "table", "csv", "json":
            self.assertIn("script", output("diff", "other.db", 1, "-n", 0, "--format", form))
            self.assertIn("script",
                          output("merge", harness.STORE, "-o", "all.db", "--format", form))
