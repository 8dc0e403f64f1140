"""The table of vector code: loops.c as clang 22 vectorises it, and dav1d's hand-written kernels."""

import functools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import measure
import turns
from suite import CACHE, HERE, Suite, environment

LOOPS = re.findall(r"^LOOP (\w+)", (HERE / "loops.c").read_text(), re.M)
NAMES = [*LOOPS, "dav1d"]
VLENS = [256, 128]
COLUMNS = [(name, name, "native") for name in
           [*(f"qemu{vlen}" for vlen in VLENS), *(f"vlen{vlen}" for vlen in VLENS), "scalar"]]
COLUMNS += [(f"vlen{vlen}/scalar", f"vlen{vlen}", "scalar") for vlen in VLENS]

# QEMU would take minutes, so it does this fraction of a loop's repeats.
QEMU_DIVISOR = 50
NO_REPEATS = 1 << 30

COMPILER = "clang-22"
CROSS = ["--target=riscv64-linux-gnu", "-fuse-ld=lld"]
BUILDS = {"native": ["-march=x86-64-v3"], "vector": [*CROSS, "-march=rva23u64"],
          "scalar": [*CROSS, "-march=rva23u64", "-fno-vectorize", "-fno-slp-vectorize"]}
DAV1D = Suite(HERE / "vectors.json")


@functools.cache
def loops(build: str) -> Path:
    if not shutil.which(COMPILER):
        sys.exit(f"the vectors table needs the packages {COMPILER} and lld-22")
    path = measure.BUILD / f"bench-loops-{build}"
    subprocess.run([COMPILER, "-O3", "-static", *BUILDS[build], HERE / "loops.c", "-o", path],
                   check=True)
    return path


@functools.cache
def qemu() -> str:
    """Debian 13's, since older ones do not know RVA23."""
    root = CACHE / "qemu-user"
    if not (root / "lib").is_symlink():  # it is made last
        subprocess.run([HERE / "make-sysroot", root, "amd64", "qemu-user"], check=True,
                       stdout=sys.stderr)
    return str(root / "usr/bin/qemu-riscv64")


def command(name: str, build: str) -> list[str]:
    if name in LOOPS:
        return [str(loops(build)), name]
    if build == "native":
        return DAV1D.native(name)
    return DAV1D.emulated(name) + (["--cpumask", "0"] if build == "scalar" else [])


def entrant(*argv: object) -> turns.Entrant:
    return turns.Entrant([str(word) for word in argv], environment(Path("/")))


def cpu(vlen: int) -> list[str]:
    return ["-cpu", f"rva23u64,vlen={vlen}"]


def time_qemu(name: str, vlen: int) -> float:
    """The CPU time of one run, or for a loop what a whole one would take."""
    divisor = [QEMU_DIVISOR] if name in LOOPS else []
    emulated = [qemu(), *cpu(vlen), *command(name, "vector")]
    result, native = turns.race([entrant(*emulated, *divisor),
                                 entrant(*command(name, "native"), *divisor)])
    if result.digest != native.digest:
        sys.exit(f"{name}: output under QEMU differs from the native program's")
    if not divisor:
        return result.cpu
    start = measure.measure([*emulated, str(NO_REPEATS)]).cpu
    return start + (result.cpu - start) * QEMU_DIVISOR


def time_workload(name: str, runs: int) -> list[dict[str, float]]:
    entrants = {"native": entrant(*command(name, "native")),
                "scalar": entrant(*measure.STATS, *cpu(VLENS[0]), *command(name, "scalar"))}
    for vlen in VLENS:
        entrants[f"vlen{vlen}"] = entrant(*measure.STATS, *cpu(vlen), *command(name, "vector"))
    peers = {f"qemu{vlen}": time_qemu(name, vlen) for vlen in VLENS}
    return [{**race, **peers} for race in turns.repeat(name, entrants, list(entrants), runs)]
