"""The guide's recipes for other projects' tools, run as they are written: `make check-recipes`.

The one for debootstrap needs root. It and cargo's download from Debian 13.
"""

import os
import re
import shlex
import shutil
import unittest

import harness
import trixie

GUIDE = (harness.ROOT / "docs/guide.md").read_text()
SAMPLE = harness.ROOT / "tests/recipes"
DEBIAN_ARCH = harness.pick(riscv64="riscv64", aarch64="arm64")
HOUR = 3600


def setUpModule():
    if not os.environ.get("TCG_STATS_DOWNLOADS"):
        raise unittest.SkipTest("this is for make check-recipes")


def script(heading, which=0):
    """A block of commands in that section of the guide."""
    section = re.search(rf"^#+ {heading}\n(.*?)^#+ ", GUIDE, re.M | re.S)
    assert section, heading
    return re.findall(r"^```bash\n(.*?)^```", section[1], re.M | re.S)[which]


def debian(name, arch, *packages, **options):
    root = trixie.CACHE / name
    if not (root / "lib").exists():  # it is made last
        harness.run(harness.ROOT / "tests/bench/make-sysroot", root, arch, *packages, timeout=HOUR,
                    **options)
    return root


@harness.both
class Recipes(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.tools = self.dir / "tools"
        self.tools.mkdir()
        self.project = self.dir / "project"
        shutil.copytree(SAMPLE, self.project)

    def wrap(self, tool, *words, last=""):
        command = shlex.join(map(str, words))
        (self.tools / tool).write_text(f'#!/bin/sh\nexec {command} "$@" {last}\n')
        (self.tools / tool).chmod(0o755)

    def follow(self, heading, status=0, before=(), **env):
        choice = script("Builds, test suites and containers", harness.pick(riscv64=0, aarch64=1))
        env.update(PATH=f"{self.tools}:{harness.BUILD}:{os.environ['PATH']}", MAKEFLAGS="")
        return self.command(*before, "bash", "-ec", choice + script(heading), cwd=self.project,
                            status=status, timeout=HOUR, env=env)

    def check_suite(self, heading, **env):
        """Each sample's test calls `tested` 1,000 times, and fails if it is told to."""
        self.follow(heading, **env)
        self.assertEqual(harness.sql(self.project / "tests.db",
                                     "SELECT arch, state, exit_status, sum(calls) FROM runs"
                                     " JOIN functions USING (run) WHERE function LIKE '%tested%'"),
                         [(harness.ARCH.name, "complete", 0, 1000)])
        failed = self.follow(heading, status=None, SAMPLE_FAILS="1", **env)
        self.assertNotEqual(failed.returncode, 0)
        self.assertEqual(harness.sql(self.project / "tests.db",
                                     "SELECT exit_status != 0 FROM runs ORDER BY run")[-1], (1,))

    def test_cmake(self):
        self.check_suite("CMake and ctest")

    def test_meson(self):
        self.check_suite("Meson")

    def test_go(self):
        self.check_suite("Go")

    def test_cargo(self):
        rust = debian("rust", "amd64", "cargo", "rustc")
        library = debian(f"rust-{DEBIAN_ARCH}", DEBIAN_ARCH, "libstd-rust-dev", env={"ALONE": "1"})
        libraries = rust / "usr/lib/x86_64-linux-gnu"
        loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
        self.wrap("cargo", *loader, rust / "usr/bin/cargo")
        self.wrap("rustc", *loader, rust / "usr/bin/rustc", "--sysroot", library / "usr")
        self.check_suite("Cargo", CARGO_HOME=str(self.dir / "cargo"))

    def test_debootstrap(self):
        harness.require_static()
        if os.geteuid() != 0:
            self.skipTest("debootstrap needs root")
        cache = trixie.CACHE / f"debootstrap-{DEBIAN_ARCH}"
        cache.mkdir(parents=True, exist_ok=True)
        self.wrap("debootstrap", shutil.which("debootstrap"), f"--cache-dir={cache}",
                  last="$DEBIAN_MIRROR")
        self.wrap("sudo", "env")
        # What it mounts goes with the namespace, however it ends.
        output = self.follow("A root file system", before=["unshare", "--mount"]).stdout
        self.assertIn("Base system installed successfully", output)
        self.assertIn("libc.so.6", output)
        status = (self.project / "root/var/lib/dpkg/status").read_text()
        self.assertEqual(set(re.findall("^Status: (.*)", status, re.M)), {"install ok installed"})
        self.assertIn(f"Architecture: {DEBIAN_ARCH}", status)
