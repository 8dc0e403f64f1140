"""Function names and bounds, against binutils."""

import re
import shutil

import harness

SOURCE = """
#include <stdio.h>
__attribute__((noinline)) static int hidden(int x) { return printf("%d\\n", x) + 1; }
__attribute__((noinline)) int __real_name(int x) { return hidden(x) + 1; }
int alias(int) __attribute__((alias("__real_name")));
__attribute__((noipa)) int the_strong_name(int x) { return x + 2; }
int weak(int) __attribute__((weak, alias("the_strong_name")));
int main(int argc, char **argv) { return alias(weak(argc)) < 0; }
"""
LIBC = harness.SYSROOT / "lib" / "libc.so.6"


def binutils(tool, *args):
    return harness.run(harness.CROSS + tool, *args).stdout


def frames(path):
    ranges = re.findall(r"FDE .* pc=(\w+)\.\.(\w+)", binutils("readelf", "-wNf", path))
    return [range(int(start, 16), int(end, 16)) for start, end in ranges]


class Symbols(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = self.build("app.c", SOURCE, "-O1", "-g", "-fasynchronous-unwind-tables")
        self.addresses = harness.symbols(self.program)

    def functions(self, module="app", sysroot=harness.SYSROOT):
        self.tbemu("-L", sysroot, "-d", "tb-stats", self.program)
        return dict(self.sql("SELECT function, addr FROM functions WHERE module = ? "
                             "AND run = (SELECT max(run) FROM runs)", module))

    @harness.both
    def test_names_aliases_and_stubs(self):
        found = self.functions()
        for name in ("main", "hidden", "alias", "the_strong_name", "_start"):
            self.assertEqual(found[name], self.addresses[name])
        self.assertNotIn("__real_name", found)
        stub = re.search(r"(\w+) <printf@plt>:", binutils("objdump", "-d", self.program))
        self.assertEqual(found["printf@plt"], int(stub[1], 16))

    def test_a_static_programs_malloc_has_its_usual_name(self):
        """glibc makes that symbol local, and __malloc global."""
        self.program = self.build("app.c", SOURCE, "-O1", "-static")
        self.assertEqual(self.functions()["malloc"], harness.symbols(self.program)["malloc"])

    def test_libc_agrees_with_readelf(self):
        exported = {(name, int(address, 16)) for address, name in re.findall(
            r": (\w+) +\w+ I?FUNC .* ([^ @]+)@", binutils("readelf", "-W", "--dyn-syms", LIBC))}
        named = {(name, address) for name, address in self.functions("libc.so.6").items()
                 if not name.startswith("sub_") and not name.endswith("plt")}
        self.assertIn("printf", dict(named))
        self.assertEqual(named - exported, set())

        starts = dict(self.sql("SELECT i.addr, f.addr FROM insns i JOIN functions f "
                               "USING (run, module, function) WHERE module = 'libc.so.6'"))
        covered = {address: frame.start for frame in frames(LIBC) for address in frame
                   if address in starts}
        self.assertGreater(len(covered), 100)
        self.assertEqual({address: starts[address] for address in covered}, covered)

    def test_a_stripped_function_is_named_by_its_address(self):
        binutils("strip", self.program)
        address = self.addresses["hidden"]
        self.assertEqual(self.functions()[f"sub_{address:x}"], address)

    def split(self):
        debug = self.dir / "app.debug"
        binutils("objcopy", "--only-keep-debug", self.program, debug)
        binutils("strip", self.program)
        return debug

    def test_debug_file_by_build_id(self):
        build_id = re.search(r"Build ID: (\w+)", binutils("readelf", "-n", self.program))[1]
        sysroot = self.dir / "sysroot"
        folder = sysroot / "usr/lib/debug/.build-id" / build_id[:2]
        folder.mkdir(parents=True)
        (sysroot / "lib").symlink_to(harness.SYSROOT / "lib")
        shutil.move(self.split(), folder / f"{build_id[2:]}.debug")
        self.assertEqual(self.functions(sysroot=sysroot)["hidden"], self.addresses["hidden"])
        self.assertEqual(self.sql("SELECT build_id FROM modules WHERE module = 'app'"),
                         [(build_id,)])

    def test_debug_file_by_link_must_match(self):
        self.build("app.c", SOURCE, "-O1", "-Wl,--build-id=none")
        debug = self.split()
        binutils("objcopy", f"--add-gnu-debuglink={debug}", self.program)
        self.assertIn("hidden", self.functions())
        debug.write_bytes(debug.read_bytes() + b"changed")
        self.assertNotIn("hidden", self.functions())

    def test_the_store_outlives_the_program(self):
        self.functions()
        self.program.unlink()
        self.assertIn(harness.pick(riscv64="addi sp,sp,", aarch64="stp x29, x30"),
                      self.tbstats("show", "hidden").stdout)
