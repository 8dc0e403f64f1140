"""AddressSanitizer and ThreadSanitizer find the address space that they expect."""

import os
import re
import sys
import unittest

import harness

SOURCE = "linux/race.c"
# Leaks are another test's business.
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0"}


class TestCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        if harness.SANITIZED:
            self.skipTest("the address sanitizer leaves only 2 GiB")

    def check_threads(self, *command):
        calm = self.command(*command)
        self.assertEqual((calm.stdout, calm.stderr), ("2\n", ""))
        self.assertRegex(self.command(*command, "race", status=66).stderr,
                         r"(?s)ThreadSanitizer: data race.* count ")

    def check_addresses(self, *command):
        calm = self.command(*command, env=ENVIRONMENT)
        self.assertEqual((calm.stdout, calm.stderr), ("2\n", ""))
        self.assertRegex(self.command(*command, "overflow", env=ENVIRONMENT, status=1).stderr,
                         r"(?s)AddressSanitizer: heap-buffer-overflow.* main ")


class CrossCompiler(TestCase):
    EMULATOR = [harness.TBEMU, "-L", harness.SYSROOT]

    @harness.only(harness.AARCH64)
    def test_thread_sanitizer(self):
        for flags in [], ["-static-libtsan"]:
            self.check_threads(*self.EMULATOR, harness.guest(SOURCE, "-fsanitize=thread", *flags))

    @harness.only(harness.AARCH64)
    def test_thread_sanitizer_preloaded(self):
        self.command(*self.EMULATOR, "-E", "LD_PRELOAD=libtsan.so.2", harness.guest(SOURCE, "-O1"))

    @harness.only(harness.AARCH64)
    def test_address_sanitizer(self):
        self.check_addresses(*self.EMULATOR, harness.guest(SOURCE, "-fsanitize=address"))

    @harness.only(harness.RISCV64)
    def test_mappings_are_where_thread_sanitizer_takes_them(self):
        """GCC has it for RISC-V only from version 14. Under Sv39 it takes what is below 8 GiB, and
        from 240 to 256 GiB."""
        maps = self.command(*self.EMULATOR, harness.guest("linux/actor.c", "-O2"), "reserve",
                            1 << 30, "cat", "/proc/self/maps").stdout
        ranges = [[int(address, 16) for address in pair]
                  for pair in re.findall(r"^(\w+)-(\w+) ", maps, re.M)]
        self.assertGreater(len(ranges), 10)
        self.assertEqual([(start, end) for start, end in ranges
                          if end > 8 << 30 and not 240 << 30 <= start < end <= 256 << 30], [])


@harness.both
class Debian13(TestCase):
    """Its own GCC 14, which runs as a guest, has newer libraries with other demands."""

    def build_there(self, sanitizer):
        if not os.environ.get("TCG_STATS_DOWNLOADS"):
            raise unittest.SkipTest("this is for make check-recipes")
        sys.path.append(str(harness.ROOT / "tests/bench"))
        import suite
        root = suite.Suite(harness.ROOT / "tests/programs/suite.json").sysroot(
            suite.DEBIAN_NAMES[harness.ARCH.name])
        self.tbemu("-L", root, root / "usr/bin/gcc", f"--sysroot={root}", f"-fsanitize={sanitizer}",
                   harness.GUESTS / SOURCE, "-o", "program", timeout=600)
        return harness.TBEMU, "-L", root, "./program"

    def test_thread_sanitizer(self):
        self.check_threads(*self.build_there("thread"))

    def test_address_sanitizer(self):
        self.check_addresses(*self.build_there("address"))
