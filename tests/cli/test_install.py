"""make install, dist and deb. Release builds everything twice more, for "make check-release"."""

import os
import re
import shlex
import shutil
import stat
import tarfile
import unittest

import harness
from making import MakeTest

VERSION = harness.run(harness.TBSTATS, "--version").stdout.split()[-1]
NOBODY = 65534
HOUR = 3600


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class InstallTest(MakeTest):
    def ordinary_user(self):
        """The words to put before a command so that it is not root's. Gives that user self.dir."""
        if os.geteuid() != 0:
            return []
        harness.require("setpriv")
        os.chown(self.dir, NOBODY, NOBODY)
        return ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

    def check_main_job(self, prefix):
        """Uses nothing but what is under `prefix`, and the system's own folders."""
        user = [*self.ordinary_user(), "env", "-i", f"PATH={prefix}/bin:/usr/bin:/bin"]

        def output(*command):
            return self.command(*user, *command).stdout

        source = prefix / "share/doc/tcg-stats/examples/demo.c"
        output(harness.CROSS + "gcc", "-O2", "-g", "-static", source, "-o", "demo")
        self.assertIn("primes below 200000: 17984",
                      output("tbemu", "-d", "tb-stats", "-pt", "auto", "./demo"))
        self.assertNotEqual(self.store.stat().st_uid, 0)
        self.assertIn("mandelbrot_area", output("tbstats", "top"))
        self.assertRegex(output("tbstats", "show", "count_primes"), r"(?s)demo\.c:.*\bjmp\b")
        self.assertIn("chase_pointers", output("tbstats", "pt", "report"))
        output("tbstats", "html", "-o", "report.html")
        self.assertIn("mandelbrot_area", (self.dir / "report.html").read_text())
        self.assertIn(VERSION, output("tbemu-static", "-version"))
        self.assertEqual(self.sql("SELECT state, version FROM runs"), [("complete", VERSION)])


class Install(InstallTest):
    def test_install_and_uninstall(self):
        harness.require_static()
        staging, prefix = self.dir / "staging área", "/opt/Jo's #1, $5 & up"
        root = staging / prefix[1:]
        self.borrow_programs(f"--prefix={prefix}")
        self.addCleanup(os.umask, os.umask(0o077))
        self.make("install", f"DESTDIR={staging}")

        self.assertLessEqual({"bin/tbemu", "bin/tbstats", "share/man/man1/tbemu.1",
                              "bin/tbemu-static", "share/man/man1/tbemu-static.1",
                              "share/man/man1/tbstats.1", "share/bash-completion/completions/tbemu",
                              "share/bash-completion/completions/tbstats",
                              "share/doc/tcg-stats/CHANGELOG.md"}, files_below(root))
        for path in root.rglob("*"):
            mode = 0o755 if path.is_dir() or path.parent.name == "bin" else 0o644
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), mode, path)
        self.assertIn(VERSION, self.command(root / "bin/tbemu", "-version").stdout)
        for arch in harness.ARCHES.values():
            entry = (root / f"share/doc/tcg-stats/examples/tbemu-{arch.name}.conf").read_text()
            self.assertTrue(entry.endswith(f":{prefix}/bin/tbemu-static:POF\n"), entry)
            self.check_entry(entry, arch)
        self.assertEqual(files_below(root / "share/doc/tcg-stats/docs"),
                         files_below(harness.ROOT / "docs"))

        (root / "bin/other").touch()
        self.make("uninstall", f"DESTDIR={staging}")
        self.assertEqual(files_below(root), {"bin/other"})
        self.assertFalse((root / "share/doc/tcg-stats").exists())

    def test_the_package_runs_the_main_job(self):
        harness.require("dpkg-shlibdeps")
        harness.require_static()
        self.borrow_programs()
        self.make("deb")
        package = self.dir / f"build/tcg-stats_{VERSION}_amd64.deb"
        depends = self.command("dpkg-deb", "--field", package, "Depends").stdout
        for library in ["libc6", "libcapstone", "libdw1", "libipt2", "libsqlite3-0", "libzstd1"]:
            self.assertIn(library, depends)
        listing = self.command("dpkg-deb", "--contents", package).stdout.splitlines()
        self.assertEqual({line.split()[1] for line in listing}, {"root/root"})
        root = self.dir / "root"
        self.command("dpkg-deb", "--raw-extract", package, root)
        self.command("md5sum", "--check", "DEBIAN/md5sums", cwd=root)
        self.assertIn("usr/share/man/man1/tbstats.1.gz", files_below(root))
        self.assertIn(f"\n## {VERSION}\n",
                      (root / "usr/share/doc/tcg-stats/CHANGELOG.md").read_text())
        # Nothing runs on installation, and binfmt_misc is left alone.
        self.assertEqual(files_below(root / "DEBIAN"), {"control", "md5sums"})
        self.assertEqual(sorted(os.listdir(root / "usr")), ["bin", "share"])
        self.check_main_job(root / "usr")

    def test_the_tarball_configures_and_makes_itself_again(self):
        name = f"tcg-stats-{VERSION}"
        if not any((harness.ROOT / index).exists() for index in [".git", "MANIFEST"]):
            self.skipTest("this tree is neither a clone nor an unpacked tarball")
        self.configure()
        self.make("dist")
        tarball = self.dir / f"build/{name}.tar.gz"
        with tarfile.open(tarball) as archive:
            members = [member.removeprefix(f"{name}/") for member in archive.getnames()]
        self.assertLessEqual({"configure", ".clang-format", "tests/run", "CHANGELOG.md"},
                             set(members))
        self.assertEqual([m for m in members if re.match(r"\.git/|build/|config.mk", m)], [])

        sources, elsewhere = self.dir / "my sources", self.dir / "my build"
        sources.mkdir()
        elsewhere.mkdir()
        self.command("tar", "xf", tarball, "-C", sources)
        self.command(sources / name / "configure", cwd=elsewhere)
        self.make("dist", "build/obj/tcg-stats/base/parse.o", cwd=elsewhere)
        self.command("cmp", tarball, elsewhere / "build" / tarball.name)
        self.make("distclean", cwd=elsewhere)
        self.assertEqual(os.listdir(elsewhere), [])
        self.assertTrue((sources / name / "Makefile").exists())

    def check_entry(self, text, arch):
        """The binfmt_misc entry matches the programs of `arch`, and nothing else."""
        entry, = (line for line in text.splitlines() if not line.startswith("#"))
        _, _, kind, offset, *patterns, _, _ = entry.split(":")
        magic, mask = (text.encode().decode("unicode_escape").encode("latin1") for text in patterns)
        self.assertEqual((kind, offset, len(magic)), ("M", "", len(mask)))

        def matches(path):
            return not any((a ^ b) & m for a, b, m in zip(path.read_bytes(), magic, mask))

        def built(*flags):
            self.command(arch.cross + "gcc", "-xc", "-", "-nostdlib", "-o", "built", *flags,
                         input="int _start(void) { return 0; }")
            return self.dir / "built"

        narrow = ["-mabi=ilp32", *(["-march=rv32i"] if arch == harness.RISCV64 else [])]
        self.assertTrue(matches(built("-static")))
        self.assertTrue(matches(built("-pie")))
        self.assertFalse(matches(built("-c")))
        self.assertFalse(matches(built("-static", *narrow)))
        self.assertFalse(matches(harness.TBEMU))
        for other in harness.ARCHES.values():
            self.assertEqual(matches(other.sysroot / "lib/libc.so.6"), other == arch)


class Release(InstallTest):
    def as_user(self, script):
        """Runs a shell script as an ordinary user, with none of this run's environment."""
        return self.command(*self.ordinary_user(), "env", "-i", "PATH=/usr/bin:/bin",
                            f"HOME={self.dir}", "sh", "-ec", script, timeout=HOUR).stdout

    def test_a_clone_installs_and_runs_the_main_job(self):
        self.command("git", "clone", "--bare", harness.ROOT.as_uri(), "origin.git")
        if self.ordinary_user():
            self.command("chown", "-R", f"{NOBODY}:{NOBODY}", "origin.git")
        self.as_user(f"git clone {self.dir.as_uri()}/origin.git 'my clone'; cd 'my clone';"
                     "./configure --prefix='~/my tools'; make; make install; make deb")
        self.assertEqual(self.as_user("git -C 'my clone' status --porcelain"), "")
        # The project states no licence, and has no address of its own.
        self.as_user("lintian --fail-on error,warning --suppress-tags "
                     "no-copyright-file,bogus-mail-host 'my clone'/build/*.deb")
        shutil.rmtree(self.dir / "my clone")
        self.check_main_job(self.dir / "my tools")

    def test_the_tarball_builds_and_passes_its_tests(self):
        self.configure()
        self.make("dist")
        chosen = shlex.quote(os.environ.get("TESTS", ""))
        flags = "CFLAGS='-O2 -g -flto=auto'"  # as distributions build; the clone has the defaults
        output = self.as_user(f"tar xf build/*.tar.gz; cd tcg-stats-{VERSION};"
                              f"./configure {flags}; make;"
                              f"make check TESTS={chosen} >log || echo failed >>log; cat log")
        self.assertTrue(re.search(r"\n[1-9]\d* passed, 0 failed(, \d+ skipped)?\n$", output),
                        output)


def load_tests(loader, tests, pattern):
    chosen = Release if os.environ.get("TCG_STATS_RELEASE") else Install
    return unittest.TestSuite(loader.loadTestsFromTestCase(chosen))
