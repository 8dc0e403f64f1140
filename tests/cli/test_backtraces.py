"""A crash gives a backtrace and a core file, on which gdb agrees."""

import re
import signal
import stat

import harness
from pages import PageTest

SOURCE = "debugger/crashes.c"
FLAGS = ["-O2", "-pthread", "-fno-optimize-sibling-calls", "-fno-stack-protector"]
NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
HANDLER = "<signal handler called>"


def frames_of(message):
    """The pc, function and line of each frame that tbemu or gdb printed."""
    found = re.findall(r"^ *#\d+ +(0x\w+) in (<.*>|\S+).*?(?: at .*:(\d+))?$", message, re.M)
    return [(int(pc, 16), function, int(line or 0)) for pc, function, line in found]


def names_of(message):
    return [function for _, function, _ in frames_of(message)]


class Crash(harness.TestCase):
    def crash(self, way, *options, program=None, core="0", by=signal.SIGSEGV):
        """tbemu's messages."""
        self.program = program or harness.guest(SOURCE)
        return self.command("sh", "-c", f'ulimit -c {core} && exec "$@"', "sh", harness.TBEMU,
                            "-L", harness.SYSROOT, *options, self.program, way, status=-by,
                            env=harness.KEEP_CORE_LIMIT).stderr

    def cores(self):
        return list(self.dir.glob("*.core"))

    def gdb(self, *commands):
        """What gdb prints for the commands, on the one core file, which it then removes."""
        harness.require("gdb-multiarch")
        core, = self.cores()
        result = self.command(
            "gdb-multiarch", "-batch", "-nx", "-iex", f"set sysroot {harness.SYSROOT}", "-iex",
            "set backtrace past-main", self.program, core, "-ex", "echo ===\\n",
            *(word for command in commands for word in ("-ex", command)))
        core.unlink()
        self.assertNotRegex(result.stderr, "(?i)truncated|unexpected size|may not match")
        return result.stdout.partition("===\n")[2]

    def gdb_frames(self):
        text = self.gdb("bt -frame-info location-and-address")
        return frames_of(re.sub(r"^(#\d+ +)(?=<)", r"\g<1>0x0 in ", text, flags=re.M))


class Backtraces(Crash):
    @harness.both
    def test_equal_those_of_gdb_on_the_core_file(self):
        ways = {"inlined": ["innermost", "inner", "inlined", "main"],
                "in_handler": ["innermost", "inner", "inlined", "on_signal", HANDLER, "in_handler",
                               "main"],
                "odd_frames": ["innermost", "inner", "inlined", "use", "large_frame", "odd_frames",
                               "main"],
                "bad_call": ["??", "bad_call", "main"]}
        for way, expected in ways.items():
            with self.subTest(way):
                ours = frames_of(self.crash(way, core="unlimited"))
                self.assertEqual([name for _, name, _ in ours[:len(expected)]], expected)
                self.assertEqual(ours[-1][1], "_start")
                for frame, theirs in zip(ours, self.gdb_frames(), strict=True):
                    if frame[1] == HANDLER:
                        self.assertEqual(theirs[1], HANDLER)
                    else:  # the two choose differently among a library function's names
                        self.assertEqual(frame if frame[2] else frame[0],
                                         theirs if theirs[2] else theirs[0])

    def test_pass_through_a_stripped_library(self):
        program = harness.guest(SOURCE, "-g", *FLAGS)
        message = self.crash("in_library", program=program, by=signal.SIGABRT, core="unlimited")
        self.assertRegex(" ".join(names_of(message)),
                         r"abort .*__assert_fail compare .*qsort.* in_library main .*_start$")
        self.assertRegex(message, r"in abort \(libc\.so\.6:0x\w+\)\n")
        self.assertRegex(self.gdb("info sharedlibrary"), r"Yes .*/libc\.so\.6\n")

    def test_need_neither_tables_nor_symbols(self):
        """Stripping removes .debug_frame, and changes no address."""
        program = harness.guest(SOURCE, "-g", "-static", *FLAGS, *NO_TABLES)
        for option in "--strip-debug", "--strip-all":
            bare = self.dir / "bare"
            self.command(harness.CROSS + "strip", option, "-R.eh_frame", program, "-o", bare)
            for way in "in_handler", "odd_frames", "many_arguments", "bad_call", "in_library":
                with self.subTest(option=option, way=way):
                    by = signal.SIGABRT if way == "in_library" else signal.SIGSEGV
                    whole, guessed = (
                        list(dict.fromkeys(pc for pc, _, _ in
                                           frames_of(self.crash(way, program=each, by=by))))
                        for each in (program, bare))
                    self.assertGreater(len(whole), 4)
                    self.assertEqual(guessed, whole)

    @harness.only(harness.RISCV64)
    def test_need_no_simple_prologues(self):
        """A frame's size is loaded first, and a switch comes before any call. The crash is where
        only one path has changed the return address, or else in the switch."""
        for case, names in ("jal forks", ["fault", "first"]), ("ld a0, 0(a0)", ["case"]):
            program = self.build("odd.s", f"""
                .globl _start
                _start: li a0, 0; jal large; third: nop
                large: lui t0, 0xffffb; addi sp, sp, -16; sd ra, 8(sp); add sp, sp, t0
                    jal switches; second: ret
                switches: addi sp, sp, -16; sd ra, 8(sp); lla a5, case; jr a5
                    case: {case}; first: ret
                forks: addi sp, sp, -16; sd ra, 8(sp); bnez a0, fault; jal leaf
                    fault: ld a0, 0(a0)
                leaf: ret\n""", "-static", "-nostdlib")
            places = harness.symbols(program)
            bare = self.dir / "bare"
            self.command(harness.CROSS + "strip", program, "-o", bare)
            self.assertEqual([pc for pc, _, _ in frames_of(self.crash("", program=bare))],
                             [places[name] for name in (*names, "second", "third")])

    def test_names_are_demangled(self):
        program = self.build("box.c", '''int _ZN3Box3getEv(volatile int *box) { return *box; }
            int main(void) { return _ZN3Box3getEv(0); }''', "-O0", "-static")
        self.assertRegex(self.crash("", program=program),
                         r"(?s)killed by [^\n]* in Box::get\(\)\+0x.* #0 +\w+ in Box::get\(\)")

    def test_a_ruined_stack_gives_a_short_one(self):
        for way in "ruined", "circular":
            message = self.crash(way)
            self.assertEqual(names_of(message)[:4], ["innermost", "inner", "inlined", "ruin"])
            self.assertLess(len(frames_of(message)), 10)
            self.assertRegex(message, r"\n  \((the stack is damaged|its caller cannot be found)")

    def test_a_stack_that_overflowed_gives_its_start(self):
        message = self.crash("recursion", "-s", "256K")
        self.assertEqual(names_of(message), ["recursion"] * 100)
        self.assertIn("(there are more callers)", message)

    def test_the_store_keeps_it_for_summary(self):
        message = self.crash("in_handler", "-d", "tb-stats")
        self.assertEqual(self.sql("SELECT pc, function, ifnull(line, 0) FROM backtraces"
                                  " ORDER BY frame"), frames_of(message))
        self.assertEqual(self.sql("SELECT frame FROM backtraces WHERE inlined"), [(0,), (1,)])
        (cause, registers), = self.sql("SELECT cause, registers FROM crashes")
        self.assertIn(f"crashes: {cause}\n", message)
        self.assertEqual([(name, int(value, 16))
                          for name, value in re.findall(r"(\w+)=(\w+)", registers)],
                         [(name, int(value, 16))
                          for name, value in re.findall(r"  (\w+) +(\w{16})\b", message)])
        self.assertIn(f"pc={frames_of(message)[0][0]:#x}", registers)
        summary = self.tbstats("summary").stdout
        self.assertIn(cause, summary)
        self.assertRegex(summary, r"innermost \[inlined\] +\S+crashes\.c:\d+\n(.*\n){3}.*<signal")
        self.tbemu("-d", "tb-stats", self.program, "none")
        self.assertNotIn("Crash", self.tbstats("summary").stdout)


class CoreFiles(Crash):
    @harness.both
    def test_have_every_thread_and_all_written_memory(self):
        message = self.crash("threads", "-jit", "hot=10", core="unlimited")
        core, = self.cores()
        self.assertRegex(core.name, r"^tbemu_crashes_\d{8}-\d{6}_\d+\.core$")
        self.assertIn(f"core dumped to {core.name}\n", message)
        self.assertEqual(stat.S_IMODE(core.stat().st_mode), 0o600)
        self.assertLess(core.stat().st_blocks * 512, 4 << 20)
        text = self.gdb("p $_siginfo.si_signo", "p/d sparse[1 << 29]", "p/d sparse[1 << 28]",
                        "bt", "thread apply all bt full")
        self.assertRegex(text, r"\A\$1 = 11\n\$2 = 42\n\$3 = 0\n#0 .*innermost")
        self.assertIn("held = 7.5\n", text)
        self.assertRegex(text, r" sleeper \(")

    def test_obey_the_limit(self):
        self.assertNotIn("core", self.crash("inlined"))
        self.assertIn("no core file: it would be larger than ulimit -c allows, 8192 bytes",
                      self.crash("inlined", core="16"))
        self.assertEqual(self.cores(), [])

    def test_are_not_made_of_a_process_that_forbids_it(self):
        self.assertIn("secret", names_of(self.crash("secret", core="unlimited")))
        self.assertEqual(self.cores(), [])


class Page(PageTest):
    def test_leads_with_the_crash(self):
        message = self.tbemu("-d", "tb-stats", harness.guest(SOURCE), "in_handler",
                             status=-signal.SIGSEGV).stderr
        self.open()
        self.assertIn("killed by SIGSEGV (nothing is mapped at 0x0)", self.text("section#crash"))
        self.assertEqual([name.removesuffix(" [inlined]") for name
                          in self.browser.texts("#crash tbody [data-column=function]")],
                         names_of(message))
