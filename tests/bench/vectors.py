"""The table of vector code: loops.c as clang 22 vectorises it, and dav1d's hand-written kernels."""

import functools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import measure
import turns
from suite import CACHE, HERE, QEMU_OPTIONS, Suite, environment

LOOPS = re.findall(r"^LOOP (\w+)", (HERE / "loops.c").read_text(), re.M)
NAMES = [*LOOPS, "dav1d"]
# For each guest, the processors that are timed: their names under tbemu and QEMU, and options.
PROCESSORS = {
    "riscv64": [(f"vlen{vlen}", f"qemu{vlen}", ["-cpu", f"rva23u64,vlen={vlen}"])
                for vlen in (256, 128)],
    "aarch64": [("neon", "qemu", QEMU_OPTIONS["aarch64"])]}

# QEMU would take minutes, so it does this fraction of a loop's repeats.
QEMU_DIVISOR = 50
NO_REPEATS = 1 << 30

COMPILER = "clang-22"
MARCH = {"riscv64": "-march=rva23u64", "aarch64": "-mcpu=neoverse-n1"}


def columns(arch: str) -> list[tuple[str, str, str]]:
    ours, theirs, _ = zip(*PROCESSORS[arch])
    return [*((name, name, "native") for name in (*theirs, *ours, "scalar")),
            *((f"{name}/scalar", name, "scalar") for name in ours)]


@functools.cache
def loops(arch: str, build: str) -> Path:
    if not shutil.which(COMPILER):
        sys.exit(f"the vectors table needs the packages {COMPILER} and lld-22")
    cross = [f"--target={arch}-linux-gnu", "-fuse-ld=lld", MARCH[arch]]
    flags = {"native": ["-march=x86-64-v3"], "vector": cross,
             "scalar": [*cross, "-fno-vectorize", "-fno-slp-vectorize"]}[build]
    path = measure.BUILD / f"bench-loops-{arch}-{build}"
    subprocess.run([COMPILER, "-O3", "-static", *flags, HERE / "loops.c", "-o", path], check=True)
    return path


@functools.cache
def qemu(arch: str) -> str:
    """Debian 13's, since older ones do not know RVA23."""
    root = CACHE / "qemu-user"
    if not (root / "lib").is_symlink():  # it is made last
        subprocess.run([HERE / "make-sysroot", root, "amd64", "qemu-user"], check=True,
                       stdout=sys.stderr)
    return str(root / f"usr/bin/qemu-{arch}")


def command(arch: str, name: str, build: str) -> list[str]:
    if name in LOOPS:
        return [str(loops(arch, build)), name]
    dav1d = Suite(HERE / "vectors.json", arch)
    if build == "native":
        return dav1d.native(name)
    return dav1d.emulated(name) + (["--cpumask", "0"] if build == "scalar" else [])


def entrant(*argv: object) -> turns.Entrant:
    return turns.Entrant([str(word) for word in argv], environment(Path("/")))


def time_qemu(arch: str, name: str, cpu: list[str]) -> float:
    """The CPU time of one run, or for a loop what a whole one would take."""
    divisor = [QEMU_DIVISOR] if name in LOOPS else []
    emulated = [qemu(arch), *cpu, *command(arch, name, "vector")]
    result, native = turns.race([entrant(*emulated, *divisor),
                                 entrant(*command(arch, name, "native"), *divisor)])
    if result.digest != native.digest:
        sys.exit(f"{name}: output under QEMU differs from the native program's")
    if not divisor:
        return result.cpu
    start = measure.measure([*emulated, str(NO_REPEATS)]).cpu
    return start + (result.cpu - start) * QEMU_DIVISOR


def time_workload(arch: str, name: str, runs: int) -> list[dict[str, float]]:
    widest = PROCESSORS[arch][0][2]
    entrants = {"native": entrant(*command(arch, name, "native")),
                "scalar": entrant(*measure.STATS, *widest, *command(arch, name, "scalar"))}
    peers = {}
    for ours, theirs, cpu in PROCESSORS[arch]:
        entrants[ours] = entrant(*measure.STATS, *cpu, *command(arch, name, "vector"))
        peers[theirs] = time_qemu(arch, name, cpu)
    return [{**race, **peers} for race in turns.repeat(name, entrants, list(entrants), runs)]
