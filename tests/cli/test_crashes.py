"""What a user learns of a crash: the address, the thread, and who wrote the bad value."""

import collections
import csv
import io
import re
import signal

import harness


class Overrun(harness.TestCase):
    def crash(self, *options):
        """The id of the thread that crashed, and tbemu's messages."""
        self.program = harness.guest("linux/overrun.c")
        result = self.tbemu(*options, self.program, input="A" * 24, status=-signal.SIGSEGV)
        return int(result.stdout), result.stderr

    def writers(self):
        address = harness.symbols(self.program)["conf"] + 16
        return self.tbstats("vars", "--address", hex(address), "--format", "csv")

    def test_the_message_has_the_address_and_the_thread(self):
        tid, message = self.crash()
        address = "41" * harness.pick(riscv64=8, aarch64=7)  # its top byte is a tag
        self.assertIn(f"overrun: thread {tid} (worker): killed by SIGSEGV (nothing is mapped at "
                      f"0x{address}) at ", message)

    def test_the_last_blocks_mark_the_thread(self):
        for mode in "soft", "soft,ring=64K", "trap":
            tid, _ = self.crash("-pt", mode)
            rows = self.tbstats_json("pt", "report", "--last", 3)
            self.assertGreater(len({row["tid"] for row in rows}), 1)
            self.assertEqual([(row["tid"], row["function"], row["signal"])
                              for row in rows if row["signal"]], [(tid, "follow", 11)])
            self.assertIn(f"(Segmentation fault) in thread {tid}.",
                          self.tbstats("pt", "report", "--last", 1).stdout)

    def test_the_last_writer_is_the_system_call(self):
        for options in ["-pt", "soft"], ["-pt", "trap"], ["-jit", "hot=0"]:
            with self.subTest(options):
                self.crash("-vartrace", "writes", *options)
                first, last = csv.DictReader(io.StringIO(self.writers().stdout))
                self.assertEqual((first["function"], first["variable"]), ("main", "conf.table"))
                self.assertEqual((last["variable"], last["raw"]),
                                 ("[system call read]", "0x4141414141414141"))
                self.assertRegex(last["function"], "read$")
                code = self.command(harness.CROSS + "objdump", "-d", self.program,
                                    f"--start-address={last['addr']}",
                                    f"--stop-address={int(last['addr'], 16) + 4}").stdout
                self.assertIn(harness.pick(riscv64="ecall", aarch64="svc"), code)

    def test_a_partial_list_of_writers_says_so(self):
        self.crash("-vartrace", "writes,only=main")
        result = self.writers()
        self.assertEqual(len(result.stdout.splitlines()), 2)
        self.assertIn("other code may have accessed the address", result.stderr)


@harness.both
class Callers(harness.TestCase):
    def callers(self, *options):
        """For each write of `mark`: its value, and the program's own functions that led to it."""
        program = harness.guest("debugger/callers.c")
        self.tbemu("-vartrace", "writes", *options, program, input="\7")
        self.question = "vars", "--address", hex(harness.symbols(program)["mark"]), "--callers"
        return [(int(row["raw"], 16),
                 re.findall(r"(\w+) at callers.c|(?<=<)signal", row["callers"]))
                for row in self.tbstats_json(*self.question)]

    def test_follow_inlining_signals_longjmp_threads_and_system_calls(self):
        for options in [], ["-jit", "hot=0"]:
            self.assertEqual(self.callers(*options), [
                (1, ["inner", "outer", "main"]), (2, ["main"]),
                (3, ["on_signal", "", "signalled", "main"]), (4, ["signalled", "main"]),
                (5, ["worker"]), (6, ["descend"] * 3 + ["main"]), (7, ["receive", "main"])])
        self.assertRegex(self.tbstats(*self.question).stdout,
                         r"mark = 1\n +from inner at callers.c:\d+\n +from outer at ")

    def test_need_the_whole_order_of_blocks(self):
        self.tbemu("-vartrace", "writes", "-pt", "soft,only=put",
                   harness.guest("debugger/callers.c"))
        self.assertIn("-pt only=", self.tbstats("vars", "--callers", status=1).stderr)
        self.tbstats("vars", "--callers", "--by", "site", status=2)


class SystemCallWrites(harness.TestCase):
    @harness.both
    def test_are_the_bytes_that_the_kernel_changed(self):
        program = harness.guest("linux/outputs.c")
        arena = harness.symbols(program)["arena"]
        changed = collections.defaultdict(set)
        for line in self.tbemu("-vartrace", "writes,only=syscall", program).stdout.splitlines():
            name, *items = line.split()
            changed[name] |= {tuple(map(int, item.split("="))) for item in items}
        traced = {name: set() for name in changed}
        for row in csv.DictReader(io.StringIO(self.tbstats("vars", "--format", "csv").stdout)):
            offset = int(row["data_addr"], 16) - arena
            if 0 <= offset < 3 * 4096:
                data = int(row["raw"], 16).to_bytes(int(row["size"]), "little")
                traced[row["variable"].split()[-1][:-1]] |= set(enumerate(data, offset))
        self.assertGreater(len(changed), 25)
        for name, written in changed.items():
            with self.subTest(name):
                self.assertLessEqual(written, traced[name])
                self.assertEqual({at for at, _ in traced[name]}, {at for at, _ in written})
