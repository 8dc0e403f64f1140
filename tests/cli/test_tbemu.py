"""tbemu's options, messages and logs."""

import re
import signal
import struct
from pathlib import Path

import differential
import harness
from test_linux import actor


def without_rseq(log):
    """Newer versions of glibc try rseq as they start."""
    return log.replace("Unsupported syscall: 293 (rseq)\n", "")


class Options(harness.TestCase):
    def test_guest_sees_what_it_sees_under_qemu(self):
        words = [actor(), "getenv", "A", "getenv", "B", "getenv", "C", "uname", "args", "-h", "a b"]
        variables = {"QEMU_SET_ENV": "A=1,B=2=3", "QEMU_UNSET_ENV": "C", "QEMU_ARGV0": "zero",
                     "QEMU_UNAME": "5.99", "C": "set"}
        for options, env in [
            ([], {}),
            (["-E", "A=1,B=2", "-E", "A=", "-U", "B,C", "-0", "zero", "--r", "6.1", "--"],
             {"C": ""}),
            ([], variables),
            (["-r", "6.2", "-E", "A=2"], variables),
        ]:
            self.assertEqual(self.tbemu(*options, *words, env=env).stdout,
                             self.qemu(*differential.QEMU_CPU, *options, *words, env=env).stdout)

    def test_exit_status_is_the_guests(self):
        self.tbemu(actor(), "exit", 256 + 42, status=42)

    def test_stack_size(self):
        self.tbemu("-s", "1M", actor(), "stack", 2 << 20, status=-signal.SIGSEGV)
        self.tbemu("-s", "64MiB", actor(), "stack", 60 << 20)

    @harness.only(harness.RISCV64)
    def test_cpu_sets_what_the_guest_is_told(self):
        for cpu, bits, isa in [("any", 0x80000003b, "zicond_zicsr_zifencei_zba_zbb_zbs"),
                               ("sifive-u54", 3, "zicsr_zifencei"),
                               ("rv64gc,zbb=true,v=false", 0x13, "zicsr_zifencei_zbb"),
                               ("any,zicond=off,zba=false", 0x33, "zicsr_zifencei_zbb_zbs")]:
            output = self.tbemu("-cpu", cpu, actor(), "hwprobe", "cat", "/proc/cpuinfo").stdout
            self.assertIn(f"0 {bits:#x} -1\n", output)
            self.assertIn(f": rv64imafdc_zicntr_{isa}\n", output)

    def test_seed(self):
        seeds = [self.tbemu(*options, actor(), "seed").stdout
                 for options in (["-seed", 1], ["-seed", 1], ["-seed", 2], [], [])]
        self.assertEqual(seeds[0], seeds[1])
        self.assertEqual(len(set(seeds)), 4)

    def test_repeatable(self):
        words = [actor(), "seed", "chance", "sleep", "fork", "chance", "exec", actor(), "chance"]
        first, second = (self.tbemu("-repeatable", *words).stdout for _ in range(2))
        self.assertEqual(first, second)
        self.assertEqual(first.splitlines()[2], "50")
        chances = [line.split() for line in first.splitlines() if " " in line]
        self.assertEqual(len({word for chance in chances for word in chance}), 15, first)
        self.assertNotEqual(self.tbemu("-repeatable", "-seed", 1, *words).stdout, first)

    def test_help(self):
        for options, word in [(["-h"], "QEMU_LD_PREFIX"), (["--help"], "-repeatable"),
                              (["-version"], "tcg-stats"), (["-d", "help"], "tb-stats[:LEVEL"),
                              (["-cpu", "help"], "sifive-u54"), (["-jit", "help"], "regions")]:
            self.assertIn(word, self.tbemu(*options).stdout)

    def test_the_manual_has_every_option_and_log_item(self):
        manual = (harness.ROOT / "docs/tbemu.md").read_text()
        names = re.findall(r"^  (-\S+)", self.tbemu("-h").stdout, re.M)
        names += re.findall(r"^  ([\w-]+)", self.tbemu("-d", "help").stdout, re.M)
        self.assertGreater(len(names), 30)
        self.assertEqual([name for name in names if f"`{name}" not in manual], [])


class Refusals(harness.TestCase):
    def refused(self, words, message, status=1):
        result = self.tbemu(*words, status=status)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, rf"\Atbemu: .*{message}.*\n\Z")
        self.assertEqual(list(self.dir.glob("tb-stats*")), [])

    def test_bad_options(self):
        self.refused([], "no program")
        self.refused(["-L"], "-L needs a value")
        for options, message in [
            ("-bogus", "unknown option '-bogus'"), ("-R 1G", "-R: .*not supported"),
            ("-plugin x", "-plugin: .*not supported"), ("-d in_asm,bogus", "log item 'bogus'"),
            ("-d tb-stats:bogus", "level 'bogus'"), ("-d tb-stats:all:x", "'x'"),
            ("-E A", "'A' is not VAR=VALUE"), ("-s big", "-s: .*big"), ("-seed x", "-seed: "),
            ("-cpu bogus", "processor 'bogus'"), ("-cpu max,vlen=7", "vlen"),
            ("-dfilter 5", "'5' is not"), ("-dfilter 9..1", "ends before"),
            ("-jit bogus=1", "bogus"), ("-pt bogus", "bogus"), ("-o store", "-o needs -d tb-stats"),
            ("-d tb-stats -label 12", "12"), ("-D absent/log", "absent/log: .*No such file"),
            ("-d tb-stats -o absent/store", "absent/store"),
        ]:
            self.refused([*options.split(), actor(), "args"], message)

    def test_bad_programs(self):
        whole = actor().read_bytes()
        for content, message, status in [
            (b"", "not an ELF file", 1), (b"#!/bin/sh\n", "/bin/sh is the host's", 1),
            (b"#!/bin/sh\r\n", r"interpreter /bin/sh\\r: No such file", 1),
            (whole[:20], "truncated", 255), (whole[:100], "truncated", 255),
            (whole[:20000], "truncated", 255),
            (Path("/bin/true").read_bytes(), r"another processor \(x86-64\)", 255),
            (whole[:4] + b"\1" + whole[5:], "32-bit (RISC-V|AArch64)", 255),
            (whole[:16] + b"\1" + whole[17:], "not a linked program", 255),
            (whole[:56] + b"\xff\xff" + whole[58:], "damaged", 255),
        ]:
            (self.dir / "program").write_bytes(content)
            self.refused(["-d", "tb-stats", "program"], f"program: .*{message}", status)
        self.refused(["absent"], "absent: No such file")
        self.refused(["."], "Is a directory")

    def test_missing_loader(self):
        program = harness.guest("linux/actor.c", "-O2", "-Wl,--dynamic-linker=/absent/ld.so")
        self.refused(["-d", "tb-stats", program], "/absent/ld.so.* -L", 255)
        self.qemu(program, status=255)

    def test_a_file_that_is_no_store_is_left_alone(self):
        (self.dir / "notes").write_text("precious\n")
        self.refused(["-d", "tb-stats", "-o", "notes", actor(), "args"], "notes")
        self.assertEqual((self.dir / "notes").read_text(), "precious\n")


class FatalSignals(harness.TestCase):
    def message(self, action, number):
        self.qemu(actor(), action, status=-number)
        return self.tbemu(actor(), action, status=-number).stderr

    def test_bad_store(self):
        at = hex(harness.symbols(actor())["bad_store"])
        self.assertRegex(self.message("null", signal.SIGSEGV),
                         rf"\Atbemu: actor: killed by SIGSEGV \(nothing is mapped at 0x8\) at {at} "
                         rf"in store_to_null\+0x[04] \(actor:{at}\): "
                         r"(00002423  sw|b900081f  str) .*\n"
                         r"tbemu: actor: registers and backtrace:\n(  .*\n)+\Z")

    def test_illegal_instruction(self):
        at = hex(harness.symbols(actor())["bad_instruction"])
        self.assertRegex(self.message("illegal", signal.SIGILL), f"SIGILL .* at {at} .*: .234500b ")

    def test_jump_to_data(self):
        at = hex(harness.symbols(actor())["words"])
        self.assertIn(f"SIGSEGV (no permission for {at}) at {at}",
                      self.message("data", signal.SIGSEGV))

    def test_a_broken_pipe_is_quiet(self):
        result = self.tbemu(actor(), "raise", int(signal.SIGPIPE), status=-signal.SIGPIPE)
        self.assertEqual(result.stderr, "")


class Logs(harness.TestCase):
    LOOP = """.globl _start
        .type _start, @function
        _start: li t0, 3
        again:  addi t0, t0, -1
                bnez t0, again
        leave:  li a0, 0
                li a7, 93
                ecall
        .size _start, . - _start
    """

    def log(self, *words, run=None):
        (run or self.tbemu)("-D", "log", *words, status=None)
        return without_rseq((self.dir / "log").read_text())

    @harness.only(harness.RISCV64)
    def test_exec_and_in_asm_list_what_qemu_does(self):
        program = self.build("loop.S", self.LOOP)
        again = harness.symbols(program)["again"]
        for options, pattern in [
            (["-d", "exec,nochain"], r"^Trace 0: \w+ \[\w+/(\w+)/.*\] (\w+)$"),
            ([differential.one_insn_option(), "-d", "exec,nochain"], r"^Trace 0: \w+ \[\w+/(\w+)/"),
            (["-d", "exec,nochain", "-dfilter", f"{again:#x}+2,0..1"], r"\[\w+/(\w+)/"),
            (["-d", "in_asm"], r"^0x0*(\w+): +(\w+) "),
            (["-d", "cpu,nochain"], r"(pc|x5/t0|f1/ft1) +(\w+)"),
            (["-d", "cpu,fpu,nochain"], r"(pc|x5/t0|f1/ft1) +(\w+)"),
        ]:
            ours, theirs = (re.findall(pattern, self.log(*options, program, run=run), re.M)
                            for run in (self.tbemu, self.qemu))
            self.assertTrue(ours)
            self.assertEqual(ours, theirs, options)

    @harness.only(harness.RISCV64)
    def test_translation_logs_agree_with_the_store(self):
        log = self.log("-d", "op,op_opt,out_asm,tb-stats", self.build("loop.S", self.LOOP))
        sizes = [(int(size),) for size in re.findall(r"^OUT: \[size=(\d+)\]", log, re.M)]
        self.assertEqual(sizes, self.sql("SELECT host_bytes + probe_bytes FROM translations"
                                         " ORDER BY translation"))
        self.assertEqual((log.count("\nOP:\n"), log.count("\nOP after optimization:\n")), (3, 3))

    def test_strace(self):
        log = self.log("-strace", actor(), "cat", "absent", "unknown", "raise", 15)
        for line in [r'openat\(AT_FDCWD,"absent",0,0\) = -1 errno=2 \(No such file or directory\)',
                     r"syscall_9999\(\) = -1 errno=38 .*", r"tgkill\(\d+,\d+,SIGTERM\) = 0",
                     r"--- SIGTERM .*"]:
            self.assertRegex(log, rf"(?m)^\d+ {line}$")
        ours, theirs = (re.findall(r"(?m)^\d+ (\w+)\(", self.log("-strace", actor(), run=run))
                        for run in (self.tbemu, self.qemu))
        self.assertEqual(set(ours) - set(theirs) - {"rseq"}, set())  # QEMU 7 has no name for it
        self.assertEqual(ours[-1], "exit_group")

    def test_unimp_guest_errors_and_page(self):
        self.assertEqual(self.log("-d", "unimp", actor(), "unknown"), "Unsupported syscall: 9999\n")
        self.assertRegex(self.log("-d", "guest_errors", actor(), "null"),
                         r"\ASIGSEGV .*store_to_null")
        self.assertRegex(self.log("-d", "page", actor()), r"(?m)^0+(1|40)0000-\w+ \w+ r-x$")

    def test_the_name_can_hold_the_process_id(self):
        for run in (self.tbemu, self.qemu):
            run("-D", "log-%d.txt", "-strace", actor())
            [log] = self.dir.glob("log-*")
            self.assertEqual(log.name, f"log-{log.read_text().split()[0]}.txt")
            log.unlink()

    def test_the_log_outlives_every_descriptor(self):
        words = ["-d", "unimp", actor(), "descriptors", "unknown", "fork", "exec", actor(),
                 "descriptors", "unknown"]
        expected = "Unsupported syscall: 9999\n" * 2
        self.assertEqual(self.log(*words), expected)
        self.assertEqual(without_rseq(self.tbemu(*words).stderr), expected)


@harness.only(harness.RISCV64)
class Perf(harness.TestCase):
    # It executes itself once, with an argument, and then spins. perf inject writes a file for each
    # translation, so it has few.
    SPIN = """.globl _start
        .type _start, @function
        _start: ld a0, 8(sp)
                ld t0, 16(sp)
                bnez t0, spin
                sd a0, 0(sp)
                mv a1, sp
                li a2, 0
                li a7, 221
                ecall
        spin:   li a0, 300000000
        again:  addi a0, a0, -1
                bnez a0, again
                li a7, 93
                ecall
        .size _start, . - _start
    """

    def record(self, *options):
        harness.require("perf")
        record = ["perf", "record", "-q", "-N", "-k", "1", "-e", "cpu-clock:u", "-o", "perf.data"]
        if self.command(*record, "true", status=None).returncode:
            self.skipTest("perf record is not permitted here")
        self.program = self.build("spin.S", self.SPIN)
        self.command(*record, "sh", "-c", 'echo $$ >pid; exec "$@"', "-", harness.TBEMU, *options,
                     self.program)
        return int((self.dir / "pid").read_text())

    def check_report(self, data):
        report = self.command("perf", "report", "-i", data, "--stdio", "-q", "--sort", "symbol")
        loop = harness.symbols(self.program)["again"]
        self.assertRegex(report.stdout.splitlines()[0], rf"\] _start@{loop:#x}\b")

    def test_perfmap(self):
        self.addCleanup(Path(f"/tmp/perf-{self.record('-perfmap')}.map").unlink)
        self.check_report("perf.data")

    def test_jitdump(self):
        pid = self.record("-jitdump")
        header = struct.unpack_from("6I", (self.dir / f"jit-{pid}.dump").read_bytes())
        self.assertEqual(header, (0x4a695444, 1, 40, 62, 0, pid))
        self.command("perf", "inject", "-j", "-i", "perf.data", "-o", "injected.data",
                     env={"HOME": str(self.dir)})
        self.check_report("injected.data")
