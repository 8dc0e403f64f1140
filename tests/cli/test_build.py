"""configure, make install, make demo, and the test runner's own verdicts."""

import os
import shutil
import sys

import harness

CONFIGURE = harness.ROOT / "configure"
OUTSIDE_MAKE = {"MAKEFLAGS": "", "MAKELEVEL": "0"}

SAMPLE_TESTS = """
import os
import unittest

class Sample(unittest.TestCase):
    def test_good(self):
        pass
    def test_skipped(self):
        self.skipTest("no hardware")
    def test_subtests(self):
        for n in range(3):
            with self.subTest(n=n):
                self.assertEqual(n, 0)

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no fixture")
    def test_never_run(self):
        pass
"""


class Configure(harness.TestCase):
    def make(self, *args):
        return self.command("make", *args, env=OUTSIDE_MAKE)

    def test_each_missing_library_is_named_with_its_package(self):
        result = self.command(CONFIGURE, "PKG_CONFIG=false", status=1)
        self.assertIn("<sqlite3.h> (Debian package libsqlite3-dev)", result.stderr)
        self.assertIn("libcapstone-dev", result.stderr)
        self.assertNotIn("libipt-dev", result.stderr)
        self.assertEqual(os.listdir(self.dir), [])

    def test_bad_arguments_are_named(self):
        for argument, message in [("--frobnicate", "unknown option '--frobnicate'"),
                                  ("CC=no-such-cc", "no C compiler 'no-such-cc'"),
                                  ("CFLAGS=-fno-such-flag", "-fno-such-flag"),
                                  (f"CC={harness.CROSS}gcc", "must be x86-64"),
                                  ("--prefix", "needs a folder")]:
            self.assertIn(message, self.command(CONFIGURE, argument, status=1).stderr)

    def test_out_of_tree_build_uses_the_given_flags(self):
        self.command(CONFIGURE, "CFLAGS=-O1 -DCHOSEN")
        self.assertIn("-O1 -DCHOSEN", self.make("V=1", "build/obj/tcg-stats/base/parse.o").stdout)
        self.assertTrue((self.dir / "build/obj/tcg-stats/base/parse.o").exists())

    def test_a_newer_configure_runs_again_with_the_same_answers(self):
        self.command(CONFIGURE, "--sanitize=undefined", "CFLAGS=-O1 -DCHOSEN")
        config = self.dir / "config.mk"
        answers = config.read_text()
        config.write_text(answers.replace("-lipt", ""))
        os.utime(self.dir / "build/configured", (0, 0))
        self.make("config.mk")
        self.assertEqual(config.read_text(), answers)

    def make_with_programs(self, *args):
        """Borrows the programs under test, which saves building them again."""
        self.command(CONFIGURE, "--prefix=/opt/tb")
        for program in [harness.TBEMU, harness.TBSTATS]:
            shutil.copy(program, self.dir / "build")
        return self.make("-o", "build/tbemu", "-o", "build/tbstats", *args)

    def test_demo(self):
        output = self.make_with_programs("demo").stdout
        guest, top, report = output.split("$ build/tbstats")
        self.assertIn("primes below 200000: 17984", guest)
        self.assertIn("mandelbrot_area", top)
        self.assertIn("chase_pointers", report)

    def test_install_and_uninstall(self):
        staging = self.dir / "staging area"
        self.make_with_programs("install", f"DESTDIR={staging}")
        self.assertEqual(sorted(os.listdir(staging / "opt/tb/bin")), ["tbemu", "tbstats"])
        self.command(staging / "opt/tb/bin/tbemu", "-version")
        self.make("uninstall", f"DESTDIR={staging}")
        self.assertEqual([path for path in staging.rglob("*") if path.is_file()], [])


class Runner(harness.TestCase):
    def verdict(self, module, *selectors, status):
        """Runs a copy of the runner in a tree whose only test module is `module`."""
        tests = self.dir / "tests"
        (tests / "cli").mkdir(parents=True, exist_ok=True)
        for name in ["run", "cli/harness.py"]:
            shutil.copy(harness.ROOT / "tests" / name, tests / name)
        (tests / "cli/test_sample.py").write_text(module)
        return self.command(sys.executable, tests / "run", *selectors, status=status).stdout

    def test_failures_are_counted_and_shown(self):
        output = self.verdict(SAMPLE_TESTS, status=1)
        self.assertEqual(output.splitlines()[-1], "1 passed, 2 failed, 1 skipped")
        for text in ["no hardware", "(n=2)", "no fixture"]:
            self.assertIn(text, output)

    def test_success_is_quiet(self):
        output = self.verdict(SAMPLE_TESTS, "sample:good", status=0)
        self.assertEqual(output, "1 passed, 0 failed\n")

    def test_a_suite_that_breaks_or_runs_nothing_fails(self):
        dies = SAMPLE_TESTS.replace('self.skipTest("no hardware")', "os.abort()")
        for module, selector, last in [(dies, "sample", "1 passed, 1 failed"),
                                       ("import absent", "sample", "0 passed, 1 failed"),
                                       (SAMPLE_TESTS, "sample:absent", "0 passed, 1 failed")]:
            self.assertEqual(self.verdict(module, selector, status=1).splitlines()[-1], last)
