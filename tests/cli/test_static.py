"""tbemu-static in a root that holds nothing else of the host's, and guests that change their root.

All of it runs in a user namespace, which has its own root user, mounts and binfmt_misc entries.
"""

import shutil

import harness

STATIC = harness.BUILD / "tbemu-static"
SOURCE = "linux/rooted.c"


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        harness.require_static()
        harness.require_private_root()
        self.dir = self.dir.resolve()
        self.root = self.dir / "root"
        (self.root / "bin").mkdir(parents=True)
        self.program = harness.guest(SOURCE)
        shutil.copy(harness.guest(SOURCE, "-O1", "-g", "-static"), self.root / "bin/guest")

    def privately(self, *command, **options):
        return self.command(*harness.PRIVATE_ROOT, *command, **options)

    def inside(self, *command, **options):
        return self.privately(shutil.which("chroot") or "/usr/sbin/chroot", self.root, *command,
                              **options)

    def assert_has_lines(self, store):
        lines = self.tbstats("top", "-i", store, "--by", "line", "-n", 0, "--module", "guest")
        self.assertIn("rooted.c", lines.stdout)

    def assert_counted(self, store, count, programs):
        self.tbstats("runs", "-i", store)
        self.assertEqual(harness.sql(store, "SELECT state, sum(calls) FROM runs JOIN functions"
                                     " USING (run) WHERE function = 'counted'"),
                         [("complete", count)])
        self.assertEqual({path for path, in harness.sql(store, "SELECT program FROM processes")},
                         set(map(str, programs)))


@harness.both
class AloneInARoot(TestCase):
    def setUp(self):
        super().setUp()
        shutil.copy(STATIC, self.root / "bin")
        (self.root / "proc").symlink_to("/proc")  # as debootstrap leaves it in a container

    def test_is_found_through_path_and_finds_itself(self):
        for name in "tbemu-static", "bin/tbemu-static":
            output = self.inside(name, "bin/guest", "cd", "/bin", "exec", "guest", "second",
                                 "exec", "/bin/guest", "third", "list", 2000).stdout
            self.assertEqual(output, "bin/guest\nsecond\nthird\n")

    def test_records_and_names_a_dynamic_program(self):
        shutil.copy(harness.guest(SOURCE, "-O2"), self.root / "bin/dynamic")
        (self.root / "lib").mkdir()
        loader, = (harness.SYSROOT / "lib").glob("ld-linux-*")
        for library in loader, harness.SYSROOT / "lib/libc.so.6":
            shutil.copy(library, self.root / "lib")
        result = self.inside("tbemu-static", "-pt", "soft", "bin/guest", "count", 5,
                             "exec", "bin/dynamic", "second", "count", 70)
        self.assertIn("saved run 1", result.stderr)
        store = self.root / harness.STORE
        self.assert_counted(store, 75, ["/bin/guest", "/bin/dynamic"])
        self.assertEqual(harness.sql(store, "SELECT DISTINCT module FROM functions ORDER BY 1"),
                         [("dynamic",), ("guest",), (loader.name,), ("libc.so.6",)])
        trace = self.tbstats_json("pt", "report", "-i", store)["trace"]
        self.assertEqual(trace["markers"], trace["executions"])
        self.assert_has_lines(store)

    def test_executes_a_descriptor(self):
        output = self.inside("tbemu-static", "bin/guest", "fexec", "bin/guest", "second").stdout
        self.assertEqual(output, "bin/guest\nsecond\n")

    def test_lists_host_code(self):
        log = self.inside("tbemu-static", "-d", "out_asm", "bin/guest").stderr
        self.assertRegex(log, r"\bjmp\b")
        self.assertNotIn("cannot", log)


class HardwareTrace(TestCase):
    """Few machines have Intel PT, so the guest has a host program mark its recording as such."""

    MARKER = """
        #include "record/log/format.h"
        #include <fcntl.h>
        #include <sys/mman.h>
        int main(int argc, char **argv) {
            RecHeader *header = mmap(0, 4096, PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
            header->config.pt.source = REC_PT_HW;
        }"""

    def test_is_left_for_tbstats_to_save(self):
        flags = self.command("pkg-config", "--cflags", "glib-2.0").stdout.split()
        self.command("gcc", f"-I{harness.ROOT}/tcg-stats", *flags, "-xc", "-", "-o", "mark",
                     input=self.MARKER)
        result = self.privately(STATIC, "-pt", "soft", self.program, "count", 7, "spawn", "/",
                                "/bin/sh", "-c", "./mark *.rec/*/log")
        self.assertRegex(result.stderr, "cannot decode a hardware trace; .* the next tbstats")
        self.command(STATIC, "-d", "tb-stats", self.program)
        self.assertEqual(self.sql("SELECT state FROM runs"), [("running",), ("complete",)])
        self.assert_counted(self.store, 7, [self.program])


@harness.both
class GuestChangesRoot(TestCase):
    AGAIN = ["close", 3, "count", 30, "exec", "/bin/guest", "second", "count", 400, "close", 3,
             "exec", "/bin/guest", "third", "list", 2000, "count", 5000]

    def test_and_executes_a_program(self):
        for emulator in STATIC, harness.TBEMU:
            for change in "chroot", "pivot":
                output = self.privately(emulator, self.program, change, "root", *self.AGAIN).stdout
                self.assertEqual(output, f"{self.program}\nsecond\nthird\n")

    def test_and_is_still_recorded(self):
        for emulator in STATIC, harness.TBEMU:
            self.store.unlink(missing_ok=True)
            result = self.privately(emulator, "-pt", "soft", self.program, "count", 2, "chroot",
                                    "root", *self.AGAIN)
            self.assertIn("the next tbstats will save the run", result.stderr)
            self.assert_counted(self.store, 5432, [self.program, self.root / "bin/guest"])
            trace = self.tbstats_json("pt", "report")["trace"]
            self.assertEqual(trace["markers"], trace["executions"])
            self.assert_has_lines(self.store)

    def test_in_a_child_whose_parent_saves_the_run(self):
        for emulator in STATIC, harness.TBEMU:
            self.store.unlink(missing_ok=True)
            result = self.privately(emulator, "-d", "tb-stats", self.program, "count", 2, "spawn",
                                    "root", "/bin/guest", *self.AGAIN)
            self.assertIn("saved run 1", result.stderr)
            self.assert_counted(self.store, 5432, [self.program, self.root / "bin/guest"])

    def test_tbemu_static_takes_over_the_translations_of_tbemu(self):
        """The same file runs before and after, from a child that has lent its code."""
        self.privately(harness.TBEMU, "-d", "tb-stats", "-jit", "hot=2", "root/bin/guest", "spawn",
                       "/", "root/bin/guest", "count", 100, "chroot", "root", *self.AGAIN)
        self.assert_counted(self.store, 5530, [self.root / "bin/guest"])

    def test_tbemu_alone_says_what_it_lacks(self):
        shutil.copy(harness.TBEMU, self.dir)
        result = self.privately("./tbemu", self.program, "chroot", "root", *self.AGAIN, status=1)
        self.assertRegex(result.stderr, "tbemu-static beside it.*\nexec: No such file")


@harness.both
class StartedByTheKernel(TestCase):
    def test_needs_no_copy_in_the_root(self):
        (self.dir / "mount").mkdir()
        mount = "mount -t binfmt_misc none mount"
        if self.privately("sh", "-c", mount, status=None).returncode:
            self.skipTest("this kernel has no binfmt_misc for a user namespace")
        machine = f"{self.program.read_bytes()[18]:x}"
        (self.dir / "entry").write_text(self.command(
            harness.ROOT / "packaging/make-binfmt", harness.ARCH.name, machine, STATIC).stdout)
        output = self.privately(
            "sh", "-ec", f"{mount}; grep ^: entry >mount/register; PATH=$PATH:/usr/sbin;"
            "chroot root bin/guest count 1 exec bin/guest second count 20 list 2000",
            env={"QEMU_LOG": "tb-stats"}).stdout
        self.assertEqual(output, "bin/guest\nsecond\n")
        self.assert_counted(self.root / harness.STORE, 21, ["/bin/guest"])
