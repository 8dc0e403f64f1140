"""configure, make demo, and the test runner's own verdicts."""

import os
import re
import shutil
import sys

import harness
from making import OUTSIDE_MAKE, MakeTest

MARKED_TESTS = """
import harness
class Sample(harness.TestCase):
    def test_any(self): self.skipTest(harness.ARCH.name)
    @harness.both
    def test_both(self): self.test_any()
    @harness.only(harness.AARCH64)
    def test_arm(self): self.test_any()
@harness.only(harness.RISCV64)
class Other(harness.TestCase):
    def test_rv(self): self.skipTest(harness.ARCH.name)
"""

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


class Configure(MakeTest):
    def test_each_missing_library_is_named_with_its_package(self):
        result = self.configure("PKG_CONFIG=false", status=1)
        self.assertIn("<sqlite3.h> (Debian package libsqlite3-dev)", result.stderr)
        self.assertIn("libcapstone-dev", result.stderr)
        self.assertNotIn("libipt-dev", result.stderr)
        self.assertEqual(os.listdir(self.dir), [])

    def test_bad_arguments_are_named(self):
        for argument, message in [("--frobnicate", "unknown option '--frobnicate'"),
                                  ("CC=no-such-cc", "no C compiler 'no-such-cc'"),
                                  ("CFLAGS=-fno-such-flag", "-fno-such-flag"),
                                  (f"CC={harness.CROSS}gcc", "must be x86-64"),
                                  ("--install-deps=most", "takes build, demo, check or all"),
                                  ("--prefix", "needs a folder")]:
            self.assertIn(message, self.configure(argument, status=1).stderr)

    def test_out_of_tree_build_uses_the_given_flags(self):
        self.configure("CFLAGS=-O1 -DCHOSEN")
        self.assertIn("-O1 -DCHOSEN", self.make("V=1", "build/obj/tcg-stats/base/parse.o").stdout)
        self.assertTrue((self.dir / "build/obj/tcg-stats/base/parse.o").exists())

    def test_a_newer_configure_runs_again_with_the_same_answers(self):
        self.configure("--sanitize=undefined", "CFLAGS=-O1 -DCHOSEN", "--prefix=/Jo's #1, $5")
        config = self.dir / "config.mk"
        answers = config.read_text()
        config.write_text(answers.replace("-lipt", ""))
        os.utime(self.dir / "build/configured", (0, 0))
        self.make("config.mk")
        self.assertEqual(config.read_text(), answers)

    def test_another_makefile_is_not_overwritten(self):
        (self.dir / "Makefile").write_text("mine:\n")
        self.assertIn("a Makefile of its own", self.configure(status=1).stderr)
        self.assertEqual((self.dir / "Makefile").read_text(), "mine:\n")

    def test_a_prefix_is_made_absolute(self):
        for given, meant in [("~/tools", "/home/jo/tools"), ("tools", f"{self.dir}/tools")]:
            self.configure(f"--prefix={given}", env={"HOME": "/home/jo"})
            self.assertIn(f"'{meant}/bin/tbemu'", self.make("-n", "uninstall").stdout)
        self.assertIn("'/opt/bin/tbemu'", self.make("-n", "uninstall", "PREFIX=/opt").stdout)

    def packages_installed_by(self, argument):
        """Stands in for an apt that has installed nothing, and offers everything but LLDB."""
        tools = {"dpkg-query": "exit 1", "sudo": 'exec "$@"', "apt-get": 'echo "$@" >apt.log',
                 "apt-cache": 'case $2 in lldb*) exit 100 ;; *) echo Filename: x ;; esac'}
        for name, script in tools.items():
            (self.dir / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.dir / name).chmod(0o755)
        output = self.configure(argument, env={"PATH": f"{self.dir}:{os.environ['PATH']}"}).stdout
        return set((self.dir / "apt.log").read_text().split()), output

    def test_install_deps_installs_what_is_asked_for_and_can_be_had(self):
        demo, _ = self.packages_installed_by("--install-deps=demo")
        check, output = self.packages_installed_by("--install-deps")
        self.assertLessEqual({"install", "libipt-dev", "gcc-riscv64-linux-gnu"}, demo)
        self.assertLess(demo, check)
        self.assertLessEqual({"chromium", "qemu-user", "lld-19"}, check - demo)
        self.assertEqual(check & {"lldb-22", "eslint"}, set())
        self.assertIn("no lldb-22", output)

    def test_demo(self):
        self.borrow_programs()
        output = self.make("demo").stdout
        guest, top, report = output.split("$ build/tbstats")
        self.assertIn("primes below 200000: 17984", guest)
        self.assertIn("mandelbrot_area", top)
        self.assertIn("chase_pointers", report)
        suggested = re.findall(r"^(?:Next:| +) (build/tbstats .*?)  ", report, re.M)
        self.assertEqual(len(suggested), 2)
        for command in suggested:
            self.command(*command.split())

    def test_the_demo_and_the_next_prompt_fit_one_screen(self):
        harness.require("script")
        self.borrow_programs()
        self.make("build/demo")
        command = f"stty cols 80 rows 24 && make {' '.join(self.borrowed)} demo"
        lines = self.command("script", "-qec", command, "/dev/null", input="", env={
            **OUTSIDE_MAKE, "TERM": "dumb", "COLUMNS": ""}).stdout.splitlines()
        self.assertLess(len(lines), 24, "\n".join(lines))
        self.assertLessEqual(max(map(len, lines)), 80, "\n".join(lines))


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

    def test_marks_choose_the_processors(self):
        for options, ran in [([], "any-riscv64 arm-aarch64 both-aarch64 both-riscv64 rv-riscv64"),
                             (["--arch", "aarch64"], "any-aarch64 arm-aarch64 both-aarch64")]:
            output = self.verdict(MARKED_TESTS, *options, status=0)
            self.assertEqual(sorted(re.findall(r"test_(\w+): (\w+)", output)),
                             [tuple(word.split("-")) for word in ran.split()])

    def test_a_suite_that_breaks_or_runs_nothing_fails(self):
        dies = SAMPLE_TESTS.replace('self.skipTest("no hardware")', "os.abort()")
        for module, selector, last in [(dies, "sample", "1 passed, 1 failed"),
                                       ("import absent", "sample", "0 passed, 1 failed"),
                                       (SAMPLE_TESTS, "sample:absent", "0 passed, 1 failed")]:
            self.assertEqual(self.verdict(module, selector, status=1).splitlines()[-1], last)
