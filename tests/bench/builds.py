"""The table of builds: short programs, and many of them in one run."""

import shlex
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from random import Random
from typing import Callable

import turns
from measure import PLAIN, STATS
from suite import CACHE, DEBIAN_NAMES, HERE, Suite, c_unit, environment, program

FILES = 40
# After the words that run the compiler, with the files in $FILES.
COMPILE_ALL = 'for file in $FILES; do "$@" -quiet -nostdinc -O2 "$file" -o -; done'
# With the sources, and a folder to make.
BUILD_ZLIB = ('cp -r "$1" "$2" && cd "$2" && "$SHELL" configure >log && '
              'make SHELL="$SHELL" >>log && cat libz.so libz.a minigzip')
NAMES = ["cc1", "python", "ls", "files", "zlib"]


def zlib_sources() -> Path:
    root = CACHE / "zlib-source"
    if not list(root.glob("zlib-*/configure")):
        subprocess.run([HERE / "make-sysroot", root, "source", "zlib"], check=True,
                       stdout=subprocess.DEVNULL)
    return max(root.glob("zlib-*/configure")).parent


def wrap_tools(root: Path, qemu: list[str], folder: Path) -> None:
    """Gives each of a sysroot's programs a script that runs it under QEMU, as one must without
    binfmt_misc. gcc is told to find its own parts among them."""
    folder.mkdir()
    parts = [*root.glob("usr/libexec/gcc/*/*/cc1"), *root.glob("usr/libexec/gcc/*/*/collect2")]
    emulator = [shutil.which(qemu[0]) or qemu[0], *qemu[1:], "-L", str(root)]
    for tool in [*(root / "usr/bin").iterdir(), *parts]:
        words = [*emulator, str(tool), *([f"-B{folder}/"] if tool.name == "gcc" else [])]
        (folder / tool.name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (folder / tool.name).chmod(0o755)


class Builds:
    def __init__(self, suite: Suite, runs: int, scratch: Path) -> None:
        self.suite, self.runs, self.scratch = suite, runs, scratch
        self.guest, self.host = suite.guest, suite.sysroot("amd64")
        self.files = [scratch / f"{n}.c" for n in range(FILES)]
        for file, function in zip(self.files, c_unit(Random(1)).splitlines(keepends=True)):
            file.write_text(function)

    def show(self, what: str, entrants: dict[str, turns.Entrant], runs: int, target: str) -> None:
        races = turns.repeat(what, entrants, [name for name in entrants if name != "native"], runs)

        def least(name: str) -> str:
            return f"{1000 * min(cpu[name] for cpu in races):.1f}" if name in entrants else ""

        def ratio(above: str, below: str) -> str:
            if below not in entrants:
                return ""
            return f"{statistics.median(cpu[above] / cpu[below] for cpu in races):.2f}x"

        times = "".join(f"{least(name):>9}" for name in ("native", "qemu", "plain", "stats"))
        ratios = f"{ratio('stats', 'native'):>14}{ratio('qemu', 'stats'):>12}"
        print(f"{what:28}{times}{ratios}  {target}", flush=True)

    def alone(self, what: str, name: str, *args: str) -> None:
        command = ["-L", str(self.guest), program(self.guest, name), *args]
        entrants = {emulator: turns.Entrant(words + command, environment(self.guest))
                    for emulator, words in [("qemu", self.suite.qemu), ("plain", PLAIN),
                                            ("stats", STATS)]}
        entrants["native"] = turns.Entrant([*self.suite.host_program(name), *args],
                                           environment(self.host))
        self.show(what, entrants, 3 * self.runs, "qemu/stats 1x or more")

    def many_files(self) -> None:
        env = {**environment(self.guest), "FILES": " ".join(map(str, self.files))}
        sysroot, cc1 = ["-L", str(self.guest)], program(self.guest, "cc1")
        script = ["-c", COMPILE_ALL, "sh"]
        shell = [*sysroot, program(self.guest, "dash"), *script, cc1]
        host_shell = [*self.suite.host_program("dash"), *script]
        self.show(f"a shell, cc1 on {FILES} files", {
            "qemu": turns.Entrant([*host_shell, *self.suite.qemu, *sysroot, cc1], env, 30),
            "plain": turns.Entrant(PLAIN + shell, env, 4),
            "stats": turns.Entrant(STATS + shell, env, 5),
            "native": turns.Entrant(host_shell + self.suite.host_program("cc1"), env),
        }, 1, "stats/native 5x or less")

    def zlib(self) -> None:
        root = Suite(HERE / "builds.json").sysroot(DEBIAN_NAMES[self.suite.arch])
        wrappers = self.scratch / "wrappers"
        wrap_tools(root, self.suite.qemu, wrappers)
        script = ["-c", BUILD_ZLIB, "sh", str(zlib_sources()), "{store}.zlib"]
        shell = ["-L", str(root), program(root, "dash"), *script]

        def within(tools: Path) -> dict[str, str]:
            return {"LC_ALL": "C", "PATH": str(tools), "SHELL": str(tools / "dash"),
                    "CC": f"gcc --sysroot={root}"}

        self.show("zlib: configure and make", {
            "qemu": turns.Entrant([str(wrappers / "dash"), *script], within(wrappers), 5),
            "plain": turns.Entrant(PLAIN + shell, within(root / "usr/bin")),
            "stats": turns.Entrant(STATS + shell, within(root / "usr/bin")),
        }, 1, "qemu/stats 5x or more")


def show_builds(suite: Suite, names: list[str], runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        builds = Builds(suite, runs, Path(scratch))
        rows: dict[str, Callable[[], None]] = {
            "cc1": lambda: builds.alone("cc1 -O2 on one function", "cc1", "-quiet", "-nostdinc",
                                        "-O2", str(builds.files[0]), "-o", "-"),
            "python": lambda: builds.alone("python -c 'print(1)'", "python3", "-c", "print(1)"),
            "ls": lambda: builds.alone("ls -l", "ls", "-l", str(suite.guest / "data")),
            "files": builds.many_files, "zlib": builds.zlib}
        print(f"{'CPU ms':28}{'native':>9}{'qemu':>9}{'plain':>9}{'stats':>9}{'stats/native':>14}"
              f"{'qemu/stats':>12}  target")
        for name in names:
            rows[name]()
