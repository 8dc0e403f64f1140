"""Lines, inlined calls and variables are the same however the DWARF is stored."""

import os
import random
import re
import shutil
import struct

import harness
from test_data import CLANG, GUESTS, DataCase

GCC = [harness.CROSS + "gcc"]
UNRELAXED = harness.pick(riscv64=["-mno-relax"], aarch64=[])
OBJCOPY = harness.CROSS + "objcopy"
ZSTD = "-Wl,--compress-debug-sections=zstd"
OTHER = "struct other { long first, second; } other; long get(void) { return other.second; }"


class FormatCase(DataCase):
    def setUp(self):
        super().setUp()
        (self.dir / "other.c").write_text(OTHER)

    def link(self, *args):
        self.command(harness.CROSS + "g++", *args, "-o", "guest")
        self.record(self.dir / "guest")

    def plain(self, compiler, source, *flags):
        for name, path in ("other", "other.c"), ("guest", GUESTS / source):
            self.command(*compiler, "-c", *flags, path, "-o", f"{name}.o")
        self.link("other.o", "guest.o")

    def report(self, *args):
        result = self.tbstats(*args, "--format", "csv")
        self.assertEqual(result.stderr, "")
        return result.stdout.splitlines()

    def names(self):
        return self.report("data", "--module", "guest", "--by", "site", "-n", 0)

    def frames(self):
        return [row for function in ("main", "use_stack") for row in self.report(
            "annotate", function, "--lines", "--depth", 9)]

    def answers(self):
        names, frames = self.names(), self.frames()
        self.assertTrue(any(",named," in row and "->" in row for row in names))
        self.assertTrue(any(",tally_up," in row for row in frames))
        return names, frames


class Compressed(FormatCase):
    def test_each_method(self):
        self.plain(GCC, "truth.c", "-O2", "-g")
        expected = self.answers()
        for method in "zstd", "zlib", "zlib-gnu":
            with self.subTest(method):
                self.link("other.o", "guest.o", f"-Wl,--compress-debug-sections={method}")
                self.assertEqual(self.answers(), expected)

    def test_zstd_in_a_debug_file_and_what_dwz_shares(self):
        harness.require("dwz")
        self.plain(GCC, "truth.c", "-O2", "-g")
        expected = self.answers()
        self.command(OBJCOPY, "--only-keep-debug", "guest", "guest.debug")
        shutil.copy(self.dir / "guest.debug", self.dir / "twin")
        self.command("dwz", "-m", "common", "guest.debug", "twin")
        for name in "guest.debug", "common":
            self.command(OBJCOPY, "--compress-debug-sections=zstd", name)
        self.command(OBJCOPY, "--strip-debug", "--add-gnu-debuglink=guest.debug", "guest")
        self.assertEqual(self.answers(), expected)

    def test_damaged_zstd(self):
        self.record(harness.compile_guest(GUESTS / "truth.c", self.dir / "guest", "-g", ZSTD))
        image = self.program.read_bytes()
        self.program.write_bytes(image.replace(struct.pack("<I", 0xfd2fb528), b"junk"))
        self.assertIn("cannot be decompressed", self.tbstats("data").stderr)


class Dwz(FormatCase):
    def setUp(self):
        super().setUp()
        harness.require("dwz")
        self.plain(GCC, "truth.c", "-O2", "-g")
        shutil.copy(self.program, self.dir / "twin")
        self.command("dwz", "-m", "common", "guest", "twin")
        (self.dir / "common").unlink()

    def test_a_stripped_program_does_not_need_the_shared_file(self):
        """Debian's keep the section that names it."""
        self.command(OBJCOPY, "--strip-debug", "--keep-section=.gnu_debugaltlink", "guest")
        self.assertIn(b".gnu_debugaltlink", self.program.read_bytes())
        self.assertNotIn("missing", self.tbstats("html", "-o", "page.html").stderr)

    def test_one_that_does_is_warned_of_once(self):
        warnings = self.tbstats("html", "-o", "page.html").stderr
        self.assertEqual(warnings.count("common, which is missing"), 1, warnings)


class Split(FormatCase):
    def split(self, compiler, source, *flags):
        """No RISC-V assembler here writes lengths in a .dwo file, so a linker works them out."""
        for name, path in ("other", "other.c"), ("guest", GUESTS / source):
            text = self.dir / f"{name}.s"
            options = ["-Xclang", "-split-dwarf-file", "-Xclang", f"{name}.dwo"]
            self.command(*compiler, "-S", "-gsplit-dwarf", *flags, path, "-o", text,
                         *options * (compiler is CLANG))
            sections = set(re.findall(r"(\.debug_\w+)\.dwo", text.read_text()))
            renamed = re.sub(r"(\.debug_\w+)\.dwo", r"\1.split", text.read_text())
            text.write_text(re.sub(r"\.split,.*", '.split,"",@progbits', renamed))
            self.command(*compiler, "-c", *UNRELAXED, text, "-o", f"{name}.o")
            self.command(harness.CROSS + "ld", "--no-relax", "--unresolved-symbols=ignore-all",
                         f"{name}.o", "-o", f"{name}.dwo")
            self.command(OBJCOPY, "--strip-all", "--only-section=*.split", "--keep-section=*.split",
                         *(f"--rename-section={each}.split={each}.dwo" for each in sections),
                         f"{name}.dwo")
            self.command(OBJCOPY, "--remove-section=*.split", f"{name}.o")
        self.link("other.o", "guest.o")

    def pack(self, tool="llvm-dwp"):
        harness.require(tool)
        self.command(tool, "other.dwo", "guest.dwo", "-o", "guest.dwp")
        for path in self.dir.glob("*.dwo"):
            path.unlink()

    def compare(self, compiler, *flags):
        self.plain(compiler, "truth.c", *UNRELAXED, *flags)
        expected = self.answers()
        self.split(compiler, "truth.c", *UNRELAXED, *flags)
        self.assertEqual(self.answers(), expected)
        return expected

    def test_gcc(self):
        self.compare(GCC, "-O2", "-gdwarf-5")

    def test_gcc_dwarf_4_and_its_package(self):
        expected = self.compare(GCC, "-O2", "-gdwarf-4")
        self.pack("dwp")
        self.assertEqual(self.answers(), expected)

    def test_clang_and_its_packages(self):
        harness.require("clang")
        for version in "-gdwarf-4", "-gdwarf-5":
            with self.subTest(version):
                (self.dir / "guest.dwp").unlink(missing_ok=True)
                expected = self.compare(CLANG, "-O2", "-fPIE", version)
                self.pack()
                self.assertEqual(self.answers(), expected)

    def test_type_units(self):
        for version in "-gdwarf-5", "-gdwarf-4":
            with self.subTest(version):
                self.plain(GCC, "classes.cc", "-O0", version)
                expected = self.names()
                self.plain(GCC, "classes.cc", "-O0", version, "-gsplit-dwarf",
                           "-fdebug-types-section")
                self.assertEqual(self.names(), expected)
        self.pack("dwp")
        self.assertEqual(self.names(), expected)

    @harness.only(harness.RISCV64)
    def test_as_gcc_leaves_it_with_no_lengths(self):
        self.plain(GCC, "truth.c", "-O2", "-g")
        expected = self.answers()[0]
        self.plain(GCC, "truth.c", "-O2", "-g", "-gsplit-dwarf")
        self.assertEqual(self.names(), expected)
        result = self.tbstats("annotate", "main", "--lines", "--depth", 9)
        self.assertIn("print_tallies", result.stdout)
        self.assertIn("some inlined calls are not shown", result.stderr)
        self.plain(GCC, "truth.c", "-O2", "-gdwarf-4", "-gsplit-dwarf")
        self.assertIn("build with -gdwarf-5", self.tbstats("data").stderr)

    def test_files_that_are_compressed_or_have_moved_with_the_program(self):
        self.plain(GCC, "truth.c", "-O2", "-g", "-gsplit-dwarf")
        expected = self.names()
        self.command(OBJCOPY, "--compress-debug-sections=zstd", "guest.dwo")
        (self.dir / "moved").mkdir()
        for name in "guest", "guest.dwo", "other.dwo":
            (self.dir / name).rename(self.dir / "moved" / name)
        self.record(self.dir / "moved" / "guest")
        self.assertEqual(self.names(), expected)

    def test_a_bad_file_costs_only_its_own_unit(self):
        self.plain(GCC, "truth.c", "-O2", "-g", "-gsplit-dwarf")
        expected = self.counts("field")
        other = self.dir / "other.dwo"
        for make, cause in [(lambda: shutil.copy(self.dir / "guest.dwo", other),
                             "is damaged or from another build"),
                            (lambda: os.mkfifo(other), "is damaged or from another build"),
                            (lambda: None, "is missing")]:
            other.unlink()
            make()
            self.assertIn(f"other.dwo, which {cause}", self.tbstats("data").stderr)
            self.assertEqual(self.counts("field"), expected)

    def test_random_damage_to_a_package(self):
        self.split(GCC, "truth.c", *UNRELAXED, "-O2", "-gdwarf-4")
        self.pack("dwp")
        package = self.dir / "guest.dwp"
        whole = package.read_bytes()
        warned = 0
        for seed in range(30):
            rng = random.Random(seed)
            image = bytearray(whole)
            for _ in range(4):  # the index and the section headers are at the end
                image[-rng.randint(1, rng.choice([1500, len(image)]))] = rng.randrange(256)
            package.write_bytes(image)
            warnings = self.tbstats("data", "--module", "guest", timeout=10).stderr.splitlines()
            self.assertLessEqual(len(warnings), 1, seed)
            warned += len(warnings)
        self.assertGreater(warned, 0)
