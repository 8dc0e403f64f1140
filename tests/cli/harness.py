"""What the command-line tests share: building guests, and running tbemu, tbstats and QEMU.

    class Hello(harness.TestCase):
        def test_counts(self):
            program = harness.guest("hello.c")
            self.assertEqual(self.tbemu("-d", "tb-stats", program).stdout, "hello\\n")
            self.assertEqual(self.sql("SELECT state FROM runs"), [("complete",)])

Each test has a folder of its own, self.dir, in which its commands run.

A module is run for one guest processor at a time, ARCH, and all that is here follows that. A test
serves every processor unless it is marked `only`. `make check` runs for AArch64 just the tests that
are marked `both` or `only(AARCH64)`, and `make check-aarch64` runs the rest too.
"""

import contextlib
import hashlib
import json
import os
import resource
import shlex
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Mapping, Optional, TypeVar, Union

Arg = Union[str, int, Path]
Result = subprocess.CompletedProcess[Any]
Tests = TypeVar("Tests")


@dataclass(frozen=True)
class Arch:
    """A guest processor, and the tools for it."""

    name: str  # as in runs.arch
    go_name: str
    qemu_options: tuple[str, ...] = ()  # that choose tbemu's default processor

    @property
    def qemu(self) -> str:
        return f"qemu-{self.name}"

    @property
    def cross(self) -> str:
        return f"{self.name}-linux-gnu-"

    @property
    def sysroot(self) -> Path:
        """The cross compiler's: -L for dynamic guests."""
        return Path(f"/usr/{self.name}-linux-gnu")


RISCV64 = Arch("riscv64", "riscv64")
AARCH64 = Arch("aarch64", "arm64", ("-cpu", "neoverse-n1"))
ARCHES = {arch.name: arch for arch in (RISCV64, AARCH64)}
ARCH = ARCHES[os.environ.get("TCG_STATS_ARCH", RISCV64.name)]

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TCG_STATS_BUILD", ROOT / "build")).resolve()
GUESTS = ROOT / "tests" / "guest"
SHARED = ROOT.parent / "shared"  # other people's test data; may be absent
TBEMU = BUILD / "tbemu"
TBSTATS = BUILD / "tbstats"
QEMU, CROSS, SYSROOT = ARCH.qemu, ARCH.cross, ARCH.sysroot
# Before a command: it is root, with mounts of its own, in a new user namespace.
PRIVATE_ROOT = ["unshare", "--user", "--map-root-user", "--mount"]
STORE = "tb-stats.db"
CONFIG = BUILD.parent / "config.mk"
SANITIZED = CONFIG.exists() and "-fsanitize" in CONFIG.read_text()
KEEP_CORE_LIMIT = {"ASAN_OPTIONS": "disable_coredump=0"}  # which a sanitized tbemu would clear
TIMEOUT = 300 if SANITIZED else 60

resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


def only(*arches: Arch) -> Callable[[Tests], Tests]:
    """Marks a test, or a class of them, as one to run for just these processors."""
    def mark(tests: Tests) -> Tests:
        setattr(tests, "arches", arches)
        return tests
    return mark


both = only(RISCV64, AARCH64)


def pick(**values: Any) -> Any:
    """ARCH's value, as in pick(riscv64="ecall", aarch64="svc")."""
    return values[ARCH.name]


def run(*command: Arg, status: Optional[int] = 0, input: Union[str, bytes, None] = None,
        env: Optional[Mapping[str, str]] = None, cwd: Optional[Path] = None, text: bool = True,
        timeout: float = TIMEOUT) -> Result:
    """Runs a command and captures its output; `env` adds to the environment.

    Fails unless it exits with `status` (-N for signal N, None for any). When the time is up, its
    whole process group is killed.
    """
    argv = [str(word) for word in command]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL if input is None else subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=cwd,
                          env={**os.environ, **(env or {})}, start_new_session=True,
                          errors="replace" if text else None) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if status is not None and process.returncode != status:
        raise AssertionError(f"{shlex.join(argv)}\nexited with {process.returncode}, not {status}\n"
                             f"stdout: {stdout[-2000:]}\nstderr: {stderr[-2000:]}")
    return subprocess.CompletedProcess(argv, process.returncode, stdout, stderr)


def guest_flags(source: Path, arch: Arch = ARCH) -> list[str]:
    """The flags that a first line of "// flags: ..." gives, else those of a static program.

    A second line such as "// aarch64 flags: ..." replaces them for that processor."""
    for line in reversed(source.read_text().splitlines()[:2]):
        if line.startswith(("// flags:", f"// {arch.name} flags:")):
            return shlex.split(line.partition(":")[2])
    return ["-static", "-nostdlib"] if source.suffix in (".S", ".s") else ["-O2", "-g", "-static"]


def guest(source: Union[str, Path], *flags: Arg, arch: Arch = ARCH) -> Path:
    """Compiles a .c, .cc or .S file, named from tests/guest/, and returns the program.

    `flags` replace those of guest_flags(). The program has the name of its source, less the
    suffix. It is kept under build/ until the source or a header beside it changes: do not alter it.
    """
    source = GUESTS / source
    words = [str(flag) for flag in flags] or guest_flags(source, arch)
    digest = hashlib.sha256(repr((source, words, arch.name)).encode())
    for path in [source, *sorted({*source.parent.glob("*.h"), *GUESTS.glob("*.h"),
                                  GUESTS / "cases/check.h"})]:
        digest.update(path.read_bytes())
    program = BUILD / "tests" / "guest" / digest.hexdigest()[:16] / source.stem
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        partial = program.with_name(f"{program.name}.{os.getpid()}")
        compile_guest(source, partial, *words, arch=arch)
        partial.replace(program)
    return program


def compile_guest(source: Path, program: Path, *flags: Arg, arch: Arch = ARCH) -> Path:
    """Compiles `source` to `program`, every time, and returns `program`."""
    compiler = "g++" if source.suffix in (".cc", ".cpp") else "gcc"
    if arch != RISCV64:  # no other linker rewrites code unless it is told not to
        flags = tuple(flag for flag in flags if flag != "-mno-relax")
    run(arch.cross + compiler, f"-I{GUESTS}", source, "-o", program, *flags)
    return program


def symbols(program: Path, arch: Arch = ARCH) -> dict[str, int]:
    """The address of each symbol that `program` defines, according to binutils."""
    rows = map(str.split, run(arch.cross + "nm", "--defined-only", program).stdout.splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def require(tool: str) -> None:
    """Skips the test unless `tool` is installed."""
    if not shutil.which(tool):
        raise unittest.SkipTest(f"{tool} is not installed")


def require_private_root() -> None:
    """Skips the test unless PRIVATE_ROOT works."""
    require(PRIVATE_ROOT[0])
    if run(*PRIVATE_ROOT, "true", status=None).returncode:
        raise unittest.SkipTest("there are no user namespaces here")


def require_static() -> None:
    """Skips the test unless this configuration builds tbemu-static."""
    if "\nSTATIC_LIBS = \n" in CONFIG.read_text():
        raise unittest.SkipTest("there is no tbemu-static in this configuration")


def shared(name: str) -> Path:
    """A file under ../shared. Skips the test when it is absent."""
    if not (SHARED / name).exists():
        raise unittest.SkipTest(f"../shared/{name} is absent")
    return SHARED / name


def sql(store: Path, query: str, *parameters: Any) -> list[Any]:
    """The rows of a query, as tuples, read by plain SQLite."""
    with contextlib.closing(sqlite3.connect(f"{store.resolve().as_uri()}?mode=ro", uri=True)) as db:
        return db.execute(query, parameters).fetchall()


class TestCase(unittest.TestCase):
    """A test with a scratch folder. Keyword options are those of run()."""

    maxDiff = 4000

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="tcg-stats-")
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)
        self.store = self.dir / STORE

    def command(self, *command: Arg, **options: Any) -> Result:
        options.setdefault("cwd", self.dir)
        return run(*command, **options)

    def tbemu(self, *args: Arg, **options: Any) -> Result:
        return self.command(TBEMU, *args, **options)

    def tbstats(self, *args: Arg, **options: Any) -> Result:
        return self.command(TBSTATS, *args, **options)

    def qemu(self, *args: Arg, **options: Any) -> Result:
        return self.command(QEMU, *ARCH.qemu_options, *args, **options)

    def obedient(self) -> list[str]:
        """The words to put before a command so that it obeys file modes, even for root."""
        if os.geteuid() != 0:
            return []
        require("setpriv")
        words = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        if self.command(*words, "true", status=None).returncode:
            self.skipTest("cannot drop a capability")
        return words

    def tbstats_json(self, *args: Arg) -> Any:
        return json.loads(self.tbstats(*args, "--format", "json").stdout)

    def sql(self, query: str, *parameters: Any) -> list[Any]:
        """The rows of a query on this test's default store."""
        return sql(self.store, query, *parameters)

    def build(self, name: str, text: str, *flags: Arg, arch: Arch = ARCH) -> Path:
        """Compiles `text`, as the source file `name`, in this test's folder."""
        source = self.dir / name
        source.write_text(text)
        return compile_guest(source, source.with_suffix(""), *(flags or guest_flags(source, arch)),
                             arch=arch)
