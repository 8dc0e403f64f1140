"""arm64 Linux: its processors, and process trees that mix it with RISC-V.

Each tests/guest/aarch64/told.CPU is what told.c printed on Linux 6.12, under qemu-system-aarch64.
"""

import re
import signal
import zlib

import harness
from harness import AARCH64, RISCV64

# An instruction of each extension that only some processors have.
OPTIONAL = {"aes": "aese v0.16b, v1.16b", "pmull": "pmull v0.1q, v1.1d, v2.1d",
            "sha1": "sha1h s0, s1", "sha256": "sha256su0 v0.4s, v1.4s",
            "crc32": "crc32b w0, w0, w0", "lse": "ldadd x0, x1, [sp]", "lrcpc": "ldapr x0, [sp]",
            "rdm": "sqrdmlah v0.4s, v1.4s, v2.4s", "fp16": "fadd h0, h1, h2",
            "dotprod": "udot v0.4s, v1.16b, v2.16b", "lor": "ldlar x0, [sp]"}
LACKING = {
    "sve": "ptrue p0.b; cntb x0; ld1b {z0.b}, p0/z, [x0]", "sme": "smstart; zero {za}",
    "pauth": "pacia x0, x1; pacga x0, x1, x2; retaa; blraa x0, x1; ldraa x0, [x1]",
    "mte": "addg x0, x1, 16, 1; stg x0, [x1]; stgp x0, x1, [x2]; irg x0, x1; subp x0, x1, x2",
    "lrcpc2": "ldapur x0, [x1, 8]; stlurb w0, [x1]", "sb": "sb", "wfxt": "wfet x0",
    "flagm": "cfinv; rmif x0, 1, 2; setf16 w0", "flagm2": "axflag; xaflag", "hbc": "bc.eq .",
    "mops": "setp [x0]!, x1!, x2; setm [x0]!, x1!, x2; sete [x0]!, x1!, x2",
    "cssc": "ctz x0, x1; abs w0, w1; umin x0, x1, x2; smax w0, w1, 3", "rng": "mrs x0, rndr",
    "dit": "msr dit, 1; mrs x0, dit", "jscvt": "fjcvtzs w0, d0",
    "fcma": "fcmla v0.4s, v1.4s, v2.4s, 90; fcmla v0.4s, v1.4s, v2.s[1], 0;"
            "fcadd v0.2d, v1.2d, v2.2d, 270",
    "fhm": "fmlal v0.2s, v1.2h, v2.2h; fmlsl v0.2s, v1.2h, v2.h[1]; fmlsl2 v0.4s, v1.4h, v2.4h;"
           "fmlal2 v0.2s, v1.2h, v2.h[7]",
    "frintts": "frint64x d0, d1; frint32z v0.4s, v1.4s",
    "bf16": "bfdot v0.4s, v1.8h, v2.8h; bfmlalt v0.4s, v1.8h, v2.h[1]; bfcvt h0, s1;"
            "bfmmla v0.4s, v1.8h, v2.8h; bfcvtn2 v0.8h, v1.4s",
    "i8mm": "ummla v0.4s, v1.16b, v2.16b; usdot v0.2s, v1.8b, v2.8b; sudot v0.2s, v1.8b, v2.4b[1]",
    "sha3": "bcax v0.16b, v1.16b, v2.16b, v3.16b; rax1 v0.2d, v1.2d, v2.2d;"
            "xar v0.2d, v1.2d, v2.2d, 3",
    "sha512": "sha512h2 q0, q1, v2.2d; sha512su0 v0.2d, v1.2d",
    "sm3": "sm3tt2a v0.4s, v1.4s, v2.s[1]; sm3partw2 v0.4s, v1.4s, v2.4s",
    "sm4": "sm4ekey v0.4s, v1.4s, v2.4s; sm4e v0.4s, v1.4s",
}
# It runs the instruction that its number of arguments chooses.
CHOOSER = """
    .arch armv9.3-a+crypto+sha3+sm4+memtag+sme+rng+fp16+cssc
    .globl _start
_start: ldr x0, [sp]; adr x1, 1f - 8; add x1, x1, x0, lsl 3; br x1
1:  %s
2:  mov x0, 0; mov x8, 93; svc 0
"""


def actor(arch, *flags):
    return harness.guest("linux/actor.c", *flags, arch=arch)


@harness.only(harness.AARCH64)
class Processors(harness.TestCase):
    def told(self, *options):
        return self.tbemu(*options, harness.guest("aarch64/told.c")).stdout

    def complaints(self, insns, *options):
        """For each instruction, the end of the message that its SIGILL gives, or None."""
        program = self.build("chooser.s", CHOOSER % "".join(f"{insn}; b 2f\n" for insn in insns),
                             "-static", "-nostdlib", "-Wa,-W")
        results = [self.tbemu(*options, program, *"x" * i, status=None) for i in range(len(insns))]
        self.assertLessEqual({result.returncode for result in results}, {0, -signal.SIGILL})
        return ["".join(re.findall("which needs (.*)", result.stderr)) if result.returncode
                else None for result in results]

    def test_a_program_is_told_what_linux_tells_it(self):
        for cpu in "cortex-a53", "cortex-a72", "neoverse-n1":
            kernels = (harness.GUESTS / f"aarch64/told.{cpu}").read_text()
            self.assertEqual(self.told("-cpu", cpu), kernels.replace("125.00", "2000.00"))
        self.assertEqual(self.told(), self.told("-cpu", "neoverse-n1"))

    def test_each_has_qemus_identity(self):
        names = re.findall(r"^(\S+) +aarch64", self.tbemu("-cpu", "help").stdout, re.M)
        known = set(self.qemu("-cpu", "help", status=None).stdout.split())
        self.assertLessEqual({"cortex-a53", "cortex-a72", "neoverse-n1", "max"}, set(names) & known)
        for cpu in set(names) & known:
            pattern = "midr_el1 .*" if cpu == "max" else "(?:midr|isar.)_el1 .*"
            theirs = self.qemu("-cpu", cpu, harness.guest("aarch64/told.c")).stdout
            self.assertEqual(re.findall(pattern, self.told("-cpu", cpu)),
                             re.findall(pattern, theirs), cpu)

    def test_an_instruction_runs_only_on_a_processor_that_has_it(self):
        for cpu, off in [("max,sve=off,sme512=off,pauth-impdef=on", ""),
                         ("cortex-a72", "lse lrcpc rdm fp16 dotprod lor"),
                         ("cortex-a53,aes=off,sha1=no,crc32=false,lse,fp16=on",
                          "aes pmull sha1 sha256 crc32 lrcpc rdm dotprod lor")]:
            self.assertEqual(self.complaints(OPTIONAL.values(), "-cpu", cpu),
                             [f"{name}; -cpu leaves that out" if name in off.split() else None
                              for name in OPTIONAL], cpu)
        self.assertIn("evtstrm sha1 sha2 crc32 atomics cpuid\n",
                      self.told("-cpu", "cortex-a53,aes=off,lse=on"))

    def test_the_message_names_an_extension_that_is_not_emulated(self):
        wanted = {insn: f"{name}; that is not emulated"
                  for name, insns in LACKING.items() for insn in insns.split(";")}
        wanted.update({"udf 0": "", "paciasp": None, "bti c": None})
        self.assertEqual(dict(zip(wanted, self.complaints(wanted))), wanted)

    def test_refusals_name_their_cause(self):
        for cpu, message in [("max,sve=on", "sve is not emulated"), ("max,sve256", "sve256 is not"),
                             ("max,lsf=off", "'lsf' is no"), ("max,lse=1", "lse takes on or off"),
                             ("max,neon=off", "neon cannot be switched off"),
                             ("rv64", "unknown aarch64 processor 'rv64'")]:
            result = self.tbemu("-cpu", cpu, harness.guest("aarch64/told.c"), status=1)
            self.assertIn(f"tbemu: -cpu: {message}", result.stderr)

    def test_registers_are_logged_as_qemu_logs_them(self):
        program = self.build("log.s", """.globl _start
            _start: mov x0, 4096; mov sp, x0; mov x30, 7; dup v31.4s, w30; cmp x30, 8; b 1f
            1: mov x0, 0; mov x8, 93; svc 0\n""")
        for items in "cpu,nochain", "cpu,fpu,nochain":
            ours, theirs = (run("-d", items, program).stderr.split(" PC=")[-1]
                            for run in (self.tbemu, self.qemu))
            self.assertEqual(ours, theirs)


@harness.only(harness.AARCH64)
class ProcessTrees(harness.TestCase):
    def test_each_change_of_guest_begins_a_run(self):
        arm, riscv = actor(AARCH64), actor(RISCV64)
        self.tbemu("-calls", "-label", "first", "-cpu", "rv64", riscv, "spin", 5,
                   "exec", arm, "spin", 60, "exec", arm, "spin", 700,
                   "exec", riscv, "spin", 8000, "exit", 3, status=3)
        self.assertEqual(self.sql("SELECT label, arch, cpu, state, exit_status FROM runs"),
                         [("first", "riscv64", "rv64", "complete", None),
                          (None, "aarch64", "neoverse-n1", "complete", None),
                          (None, "riscv64", "rv64", "complete", 3)])
        for run, arch, count in (1, RISCV64, 5), (2, AARCH64, 760), (3, RISCV64, 8000):
            self.assertEqual(self.sql("SELECT executions FROM insns WHERE run = ? AND addr = ?",
                                      run, harness.symbols(actor(arch), arch)["counted_loop"]),
                             [(count,)])
            self.assertIn("main", self.tbstats("calls", "--run", run).stdout)
        self.assertEqual(list(self.dir.glob("*.rec")), [])

    def test_a_childs_run_leaves_its_parents_whole(self):
        program = self.build("parent.c", """
            #include <spawn.h>
            #include <sys/wait.h>
            void after(void) {}
            int main(int argc, char **argv) {
                int status;
                posix_spawn(0, argv[1], 0, 0, argv + 1, 0), wait(&status), after();
                return WEXITSTATUS(status) + 1;
            }""", "-static")
        self.tbemu("-d", "tb-stats", program, actor(RISCV64), "exit", 6, status=7)
        self.assertEqual(self.sql("SELECT arch, state, exit_status FROM runs"),
                         [("aarch64", "complete", 7), ("riscv64", "complete", 6)])
        self.assertEqual(self.sql("SELECT run, calls FROM functions WHERE function = 'after'"),
                         [(1, 1)])

    def test_borrowed_code_keeps_its_constants(self):
        """crc32 is a host instruction whose immediate follows the address of a constant."""
        program = self.build("crc.c", """
            #include <arm_acle.h>
            #include <stdio.h>
            #include <unistd.h>
            int main(int argc, char **argv) {
                printf("%x\\n", __crc32b(0, !argv[argc])), fflush(stdout);
                return argc > 1 ? execv(argv[1], argv + 1) : 0;
            }""", "-O2", "-static", "-march=armv8.1-a")
        wanted = zlib.crc32(bytes([1]), 0xffffffff) ^ 0xffffffff
        self.assertEqual(self.tbemu(*[program] * 4).stdout, f"{wanted:x}\n" * 4)

    def test_each_guest_can_have_its_own_sysroot(self):
        arm, riscv = actor(AARCH64, "-O2"), actor(RISCV64, "-O2")
        words = [arm, "uname", "exec", riscv, "uname", "exec", arm, "uname"]
        output = self.tbemu("-L", "/usr/%M-linux-gnu", *words).stdout
        self.assertEqual([line.split()[0] for line in output.splitlines()],
                         ["aarch64", "riscv64", "aarch64"])
        self.assertEqual(self.tbemu("-L", AARCH64.sysroot, *words, status=127).stderr,
                         "execv: No such file or directory\n")

    def test_a_loader_of_another_guest_is_refused(self):
        [loader] = RISCV64.sysroot.glob("lib/ld-linux-*.so.1")
        program = actor(AARCH64, "-O2", f"-Wl,--dynamic-linker={loader}")
        self.assertIn("(RISC-V), not for aarch64", self.tbemu(program, status=255).stderr)

    def test_diff_pairs_the_functions_of_one_source(self):
        for arch in RISCV64, AARCH64:
            self.tbemu("-d", "tb-stats", "-L", arch.sysroot, "-label", arch.name,
                       harness.guest("compare/primes.c", "-O2", "-g", arch=arch))
        report = self.tbstats_json("diff", "riscv64", "aarch64", "-n", 0)
        rows = {row["function"]: row for row in report["changes"]}
        for name in "is_prime", "digits":
            self.assertEqual([(rows[name]["retired_a"],), (rows[name]["retired_b"],)], self.sql(
                "SELECT retired FROM functions WHERE function = ? ORDER BY run", name))
        modules = self.tbstats_json("diff", "riscv64", "aarch64", "--by", "module")["changes"]
        self.assertEqual([row["only_in"] for row in modules], [None] * 3)
        self.assertIn("primes.c", self.tbstats("diff", "riscv64", "aarch64", "--by", "line").stdout)
