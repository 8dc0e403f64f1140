"""Linux's behaviour: portable guests must print what they print on the host's own kernel."""

import functools
import os
import re
import shutil
import signal

import harness

MODES = {
    "plain": [],
    "sampled": ["-d", "tb-stats", "-sample", "10000"],
    "tiny_cache": ["-d", "tb-stats", "-jit", "cache=64K,hot=2"],
}
PORTABLE = ["signals.c", "threads.c", "control_flow.cc", "changing_code.c", "system_calls.c",
            "exec.c", "undisturbed.c"]


def actor():
    return harness.guest("linux/actor.c")


class LikeTheHost(harness.TestCase):
    def check(self, name):
        source = harness.GUESTS / "linux" / name
        native = self.dir / source.stem
        self.command("g++" if source.suffix == ".cc" else "gcc", f"-I{harness.GUESTS}", source,
                     "-o", native, *harness.guest_flags(source))
        expected = self.command(native).stdout
        self.assertTrue(expected.endswith("PASS\n"), expected)
        for mode, options in MODES.items():
            with self.subTest(mode):
                result = self.tbemu(*options, harness.guest(source), status=None)
                self.assertEqual((result.stdout, result.returncode), (expected, 0), result.stderr)
        self.assertEqual(self.sql("SELECT DISTINCT state FROM runs"), [("complete",)])

    @harness.both
    def test_locking(self):
        self.check("locking.c")

    @harness.both
    def test_growing(self):
        self.check("growing.c")


for name in PORTABLE:
    setattr(LikeTheHost, f"test_{name.split('.')[0]}",
            functools.partialmethod(LikeTheHost.check, name))


class SystemCalls(harness.TestCase):
    def test_numbers_are_those_of_the_kernels_headers(self):
        def preprocess(text, *flags):
            return self.command(harness.CROSS + "gcc", "-E", "-P", *flags, "-",
                                input=f"#include <asm/unistd.h>\n{text}").stdout

        names = set(re.findall(r"#define __NR_(\w+)", preprocess("", "-dM")))
        names = sorted(name for name in names - {"syscalls", "arch_specific_syscall"}
                       if not name.startswith("riscv_") and name != "renameat")
        theirs = dict(zip(names, preprocess(" ".join(f"__NR_{name}" for name in names)).split()))
        table = (harness.ROOT / "emu/linux/syscall/table.h").read_text()
        ours = {name: number for number, name in re.findall(r"\((\d+), (\w+)", table)}
        self.assertGreater(len(theirs), 290)
        newest = max(map(int, ours.values()))
        theirs = {name: number for name, number in theirs.items() if int(number) <= newest}
        self.assertEqual({name: ours.get(name) for name in theirs}, theirs)

    def test_every_timeout_moves_the_repeatable_clock(self):
        output = self.tbemu("-repeatable", harness.guest("linux/timeouts.c")).stdout
        self.assertRegex(output, r"\A(\w+ 20\n){3,}\Z")


class Vfork(harness.TestCase):
    def test_a_child_outlives_a_killed_parent(self):
        result = self.tbemu(harness.guest("linux/orphan.c"), status=-signal.SIGKILL)
        self.assertEqual(result.stdout, "alive\n")

    def test_but_not_one_whose_threads_may_have_held_a_lock(self):
        """A child that hung would hold the output open."""
        result = self.tbemu(harness.guest("linux/orphan.c"), "with", "threads",
                            status=-signal.SIGKILL)
        self.assertEqual(result.stdout, "")

    def test_a_parent_outlives_killed_children(self):
        program = harness.guest("linux/killed_child.c")
        for words in [], ["threads"]:
            for options in [], ["-d", "tb-stats"]:
                self.tbemu(*options, program, *words)
        self.assertEqual(self.sql("SELECT sum(executions) FROM insns WHERE addr = ? GROUP BY run",
                                  harness.symbols(program)["counted"]), [(40,), (40,)])


class Secrets(harness.TestCase):
    def test_only_the_names_of_variables_are_kept(self):
        result = self.tbemu("-d", "tb-stats", "-E", "TOKEN=hunter2,KEY=a=hunter2", "-r", "9",
                            actor(), "getenv", "TOKEN", env={"QEMU_SET_ENV": "OTHER=hunter2"})
        self.assertEqual(result.stdout, "hunter2\n")
        self.assertEqual(self.sql("SELECT options FROM runs"),
                         [("-d tb-stats -E TOKEN=...,KEY=... -r 9",)])
        self.tbstats("html", "-o", "report.html")
        for path in self.store, self.dir / "report.html":
            self.assertNotIn(b"hunter2", path.read_bytes())

    def test_a_mistake_does_not_print_one(self):
        for words in "-E A=1,hunter2", "-E =hunter2", "-U A=hunter2", "-EA=hunter2":
            message = self.tbemu(*words.split(), actor(), status=1).stderr
            self.assertIn(words[:2], message)
            self.assertNotIn("hunter2", message)


class AddressSpace(harness.TestCase):
    def test_is_laid_out_the_same_each_time(self):
        program = harness.guest("linux/actor.c", "-O2")
        first, second = (self.tbemu("-L", harness.SYSROOT, program, "cat", "/proc/self/maps").stdout
                         for _ in range(2))
        self.assertEqual(first, second)
        code = re.findall(r"^\w+-(\w+) r-xp .* (/.*)", first, re.M)
        self.assertEqual(len(code), 3, first)
        self.assertLessEqual(max(int(end, 16) for end, _ in code), 1 << 31)
        self.assertNotIn("tbemu", first)

    @harness.both
    def test_has_room_for_large_reservations(self):
        if b"__asan_init" in harness.TBEMU.read_bytes():
            self.skipTest("the address sanitizer leaves only 2 GiB")
        # Haskell's runtime never gives up on a size that it is given below 8 GiB.
        for size in 200 << 30, 250 << 30, 2 << 40:
            address = int(self.tbemu(actor(), "reserve", size).stdout, 16)
            self.assertTrue(8 << 30 <= address < 1 << 47, hex(address))
        self.tbemu(harness.guest("linux/reserving.c"))

    def test_a_library_at_a_reused_address_is_new_code(self):
        one, two = (self.build(f"lib{n}.c", f"int value(void) {{ return {n}; }}", "-O2", "-shared")
                    for n in (1, 2))
        lines = self.tbemu("-L", harness.SYSROOT, "-d", "tb-stats",
                           harness.guest("linux/plugins.c"), one, two, one).stdout.splitlines()
        addresses, sums = zip(*map(str.split, lines))
        self.assertEqual((len(set(addresses)), sums), (1, ("1000", "2000", "1000")))
        entry = harness.symbols(one)["value"]
        self.assertEqual(self.sql("SELECT module, addr, calls FROM functions"
                                  " WHERE function = 'value' ORDER BY 1"),
                         [("lib1", entry, 2000), ("lib2", entry, 1000)])


class Sysroot(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.root = self.dir / "root"
        (self.root / "proc").mkdir(parents=True)
        (self.root / "only-here").write_text("inside\n")

    def cat(self, path):
        return self.tbemu("-L", "root", actor(), "cat", path).stdout

    def test_comes_first_and_the_host_second(self):
        (self.dir / "outside").write_text("outside\n")
        self.assertEqual(self.cat("/only-here"), "inside\n")
        self.assertEqual(self.cat(self.dir / "outside"), "outside\n")

    def test_absolute_links_stay_inside(self):
        (self.root / "link").symlink_to("/only-here")
        self.assertEqual(self.cat("/link"), "inside\n")
        self.assertEqual(self.cat(self.root.resolve() / "link"), "inside\n")

    def test_the_first_program_is_found_there_if_the_host_has_no_such_guest(self):
        (self.root / "bin").mkdir()
        shutil.copy(actor(), self.root / "bin/sh")
        (self.root / "alternative").symlink_to("/bin/sh")
        for name in ["/bin/sh", "/alternative", "root/alternative"]:
            self.assertEqual(self.tbemu("-L", "root", name, "args").stdout, f"{name}\n")

    def test_exec_looks_there_from_any_folder(self):
        shutil.copy(actor(), self.root / "actor-here")
        output = self.tbemu("-L", "root", actor(), "starve", "exec", "/actor-here", "args")
        self.assertEqual(output.stdout, "/actor-here\n")


class HostProgramThatCannotStart(harness.TestCase):
    def record(self, loader, *words):
        (self.dir / "broken.c").write_text("int main(void) { return 0; }")
        self.command("gcc", "broken.c", "-o", "broken", f"-Wl,--dynamic-linker={loader}")
        (self.dir / "text").write_text("no loader\n" * 100)
        (self.dir / "text").chmod(0o700)
        result = self.tbemu("-d", "tb-stats", actor(), *words, "spin", 5, "try", "./broken",
                            "pester", "sleep", "spin", 60, "exit", 3, status=3)
        return result.stderr, self.sql(
            "SELECT state, exit_status, sum(executions) FROM runs JOIN insns USING (run)"
            " WHERE addr = ?", harness.symbols(actor())["counted_loop"])

    def test_a_missing_loader_is_foreseen(self):
        self.assertEqual(self.record("/absent")[1], [("complete", 3, 65)])

    def test_a_run_with_another_process_goes_on(self):
        self.assertEqual(self.record("text", "fork")[1], [("complete", 3, 65)])

    def test_otherwise_the_run_is_truncated(self):
        message, rows = self.record("text")
        self.assertRegex(message, "broken: .*the rest is not recorded")
        self.assertEqual(rows, [("truncated", None, 5)])


class Exec(harness.TestCase):
    def test_loader_variables_reach_guests_only(self):
        preload = ["-E", "LD_PRELOAD=/absent.so,KEPT=1"]
        guest = self.tbemu(*preload, actor(), "exec", actor(), "getenv", "LD_PRELOAD",
                           "getenv", "TBEMU_HANDOFF")
        self.assertEqual((guest.stdout, guest.stderr), ("/absent.so\nunset\n", ""))
        host = self.tbemu(*preload, actor(), "exec", "/bin/sh", "-c", "echo $KEPT $LD_PRELOAD")
        self.assertEqual((host.stdout, host.stderr), ("1\n", ""))

    def test_options_hold_in_the_new_image(self):
        output = self.tbemu("-r", "9.9", actor(), "fork", "exec", actor(), "uname").stdout
        self.assertEqual(output.split()[:2], [harness.ARCH.name, "9.9"])

    def test_a_missing_loader_is_an_error_for_the_caller(self):
        program = harness.guest("linux/actor.c", "-O2", "-Wl,--dynamic-linker=/absent/ld.so")
        result = self.tbemu(actor(), "exec", program, status=127)
        self.assertEqual(result.stderr, "execv: No such file or directory\n")

    def test_a_program_that_is_being_written_is_busy(self):
        shutil.copy(actor(), self.dir / "copy")
        release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        if release < (6, 8) or release in [(6, 11), (6, 12)]:
            self.skipTest("this kernel cannot be asked")
        with open(self.dir / "copy", "ab"):
            result = self.tbemu(actor(), "exec", "./copy", status=127)
        self.assertEqual(result.stderr, "execv: Text file busy\n")

    def test_the_first_program_can_be_a_script(self):
        (self.dir / "root").mkdir()
        shutil.copy(actor(), self.dir / "root/interpreter")
        (self.dir / "inner").write_text("#! /interpreter args\n")
        (self.dir / "outer").write_text("#!./inner\n")
        self.assertEqual(self.tbemu("-L", "root", "-d", "tb-stats", "outer", "a b").stdout,
                         "/interpreter\n./inner\nouter\na b\n")
        self.assertEqual(self.sql("SELECT command, program FROM runs JOIN processes USING (run)"),
                         [("outer 'a b'", str(self.dir.resolve() / "root/interpreter"))])

    def test_started_by_binfmt_misc(self):
        """In a new user namespace, binfmt_misc has registrations of its own."""
        harness.require("unshare")
        (self.dir / "mount").mkdir()
        private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec"]
        mount = "mount -t binfmt_misc none mount"
        if self.command(*private, mount, status=None).returncode:
            self.skipTest("this kernel has no binfmt_misc for a user namespace")
        os.symlink(actor(), self.dir / "actor")
        for flags, argv0 in [("", self.dir / "actor"), ("P", "zero"), ("POF", "zero")]:
            entry = rf":guest:M:18:\x{actor().read_bytes()[18]:02x}\x00::{harness.TBEMU}:{flags}"
            script = (f"{mount}; printf %s '{entry}' >mount/register; "
                      f"bash -c 'exec -a zero {self.dir}/actor args -h'")
            self.assertEqual(self.command(*private, script).stdout, f"{argv0}\n-h\n", flags)
