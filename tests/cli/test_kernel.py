"""What the emulator does in the kernel's place: /proc, processes that share memory, ptrace for leak
checkers, asynchronous I/O, seccomp, and exec without a path or a free descriptor."""

import resource
from pathlib import Path

import harness

MODES = {"plain": [], "sampled": ["-d", "tb-stats", "-sample", "10000"]}


@harness.both
class LikeTheHost(harness.TestCase):
    """Each guest checks itself, and must print what it prints on the host's own kernel."""

    def check(self, name, *words, before=(), modes=MODES, env=None):
        source = harness.GUESTS / "linux" / name
        native = self.dir / source.stem
        self.command("gcc", f"-I{harness.GUESTS}", source, "-o", native, "-O2", "-static")
        expected = self.command(*before, native, *words, status=None).stdout
        if not expected.endswith("PASS\n") and name in ("aio.c", "seccomp.c", "tracer.c"):
            self.skipTest("the host's kernel does not allow it")
        self.assertTrue(expected.endswith("PASS\n"), expected)
        for mode, options in modes.items():
            with self.subTest(mode):
                result = self.command(*before, harness.TBEMU, *options, harness.guest(source),
                                      *words, status=None, env=env)
                self.assertEqual((result.stdout, result.returncode), (expected, 0), result.stderr)
        self.assertEqual(self.sql("SELECT state FROM runs"), [("complete",)])
        return expected

    def test_proc(self):
        self.check("proc_files.c")

    def test_proc_of_a_process_whose_memory_may_not_be_read(self):
        """As under Yama, for any process but a descendant."""
        source = self.dir / "yama.c"
        source.write_text("""
            #include <errno.h>
            #include <fcntl.h>
            #include <string.h>
            #include <sys/stat.h>
            int open(const char *path, int flags, ...) {
                size_t length = strlen(path);
                if (length > 4 && !strcmp(path + length - 4, "/mem"))
                    return mkdir("refused", 0700), errno = EACCES, -1;
                return openat(AT_FDCWD, path, flags, 0666);
            }""")
        self.command("gcc", "-shared", "-fPIC", source, "-o", "yama.so")
        self.check("proc_files.c", "outside", env={"LD_PRELOAD": str(self.dir / "yama.so"),
                                                   "ASAN_OPTIONS": "verify_asan_link_order=0"})
        self.assertTrue((self.dir / "refused").exists())

    def test_borrowers(self):
        self.check("borrowers.c")
        self.assertEqual(self.turns(), 200)

    def turns(self):
        counted = harness.symbols(harness.guest("linux/borrowers.c"))["counted"]
        return self.sql("SELECT sum(executions) FROM insns WHERE addr = ?", counted)[0][0]

    def test_a_borrower_that_is_left_alone_is_counted(self):
        self.tbemu("-d", "tb-stats", harness.guest("linux/borrowers.c"), "leave")
        self.tbstats("runs")  # a container may keep it from learning that it is the last
        self.assertEqual((self.sql("SELECT state FROM runs"), self.turns()), ([("complete",)], 3))

    def test_a_lender_outlives_a_killed_borrower(self):
        result = self.tbemu("-d", "tb-stats", harness.guest("linux/borrowers.c"), "kill")
        self.assertEqual(result.stdout, "killed: 0x109\nPASS\n")

    def test_forks_beside_threads_and_borrowers(self):
        self.check("company.c")

    def test_a_borrower_that_is_killed_in_a_fork_holds_nobody(self):
        result = self.tbemu("-d", "tb-stats", harness.guest("linux/company.c"), "kill")
        self.assertIn("killed meanwhile: 0xa\nthe borrower: 0\nPASS\n", result.stdout)

    def test_a_thread_that_has_been_joined_is_gone(self):
        result = self.tbemu(harness.guest("linux/company.c"), "join")
        self.assertIn("alone again: 0\n", result.stdout)

    def test_a_borrower_traces_its_lender(self):
        self.check("tracer.c")

    def test_nameless_programs_and_a_full_table(self):
        self.check("nameless.c", before=["sh", "-c", 'ulimit -n 200 && exec "$@"', "sh"])

    def test_asynchronous_io(self):
        self.check("aio.c")

    def test_seccomp(self):
        self.assertGreater(len(self.check("seccomp.c").splitlines()[-3].split()), 300,
                           "random programs that were valid")


@harness.both
class Proc(harness.TestCase):
    def cat(self, *words):
        return self.tbemu(*words[:-1], harness.guest("linux/actor.c"), "cat", words[-1]).stdout

    def test_the_kernel_has_the_name_that_uname_gives(self):
        self.assertEqual(self.cat("-r", "9.8.7", "/proc/sys/kernel/osrelease"), "9.8.7\n")

    def test_a_host_program_sees_the_guests_command(self):
        program = self.build("parent.c", """
            #include <stdlib.h>
            int main(void) { return system("cat /proc/$PPID/cmdline") != 0; }""")
        self.assertEqual(self.tbemu("-0", "name", program, "word").stdout, "name\0word\0")


@harness.both
class WaitStatus(harness.TestCase):
    def test_says_whether_core_was_dumped(self):
        if set(Path("/proc/sys/kernel/core_pattern").read_text()) & set("/|@"):
            self.skipTest("the host sends its core files elsewhere")
        if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
            self.skipTest("core files are limited")
        program = self.build("crash.c", """
            #include <stdio.h>
            #include <stdlib.h>
            #include <sys/resource.h>
            #include <sys/wait.h>
            #include <unistd.h>
            int main(void) {
                for (int limit = 0, status; limit < 3; limit++) {
                    setrlimit(RLIMIT_CORE, &(struct rlimit){limit << 26, RLIM_INFINITY});
                    if (!fork())
                        abort();
                    wait(&status);
                    printf("%#x ", status);
                }
            }""")
        statuses = self.tbemu(program,
                              env={"TMPDIR": str(self.dir), **harness.KEEP_CORE_LIMIT}).stdout
        self.assertEqual(statuses, "0x6 0x86 0x86 ")
        self.assertEqual([path.name[:12] for path in self.dir.glob("*core*")], ["tbemu_crash_"] * 2)
        stubs = [path.stat().st_size <= 4096 for path in self.dir.glob("tbemu-dumps-*/*")]
        self.assertEqual(stubs, [True])


class AddressSanitizer(harness.TestCase):
    """For AArch64, GCC 12's leak check takes 13 billion instructions whatever the program, so
    that is left to make check-aarch64."""

    def run_leaks(self, *words, **options):
        if harness.SANITIZED:
            self.skipTest("the host's sanitizer leaves no room for the guest's")
        return self.tbemu("-L", harness.SYSROOT, "-d", "tb-stats", harness.guest("linux/leaks.c"),
                          *words, env={"ASAN_OPTIONS": "symbolize=0"}, **options)

    def test_blocks_that_threads_hold_are_no_leak(self):
        self.assertNotIn("Sanitizer", self.run_leaks().stderr)
        self.assertEqual(self.sql("SELECT state FROM runs"), [("complete",)])

    def test_only_a_lost_block_is_one(self):
        self.assertIn("AddressSanitizer: 123 byte(s) leaked in 1 allocation(s)",
                      self.run_leaks("lose", status=1).stderr)
