"""Runs a command once and measures it, and names the commands that the tables compare."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Optional

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TCG_STATS_BUILD", ROOT / "build")).resolve()

PLAIN = [str(BUILD / "tbemu")]
STATS = [*PLAIN, "-d", "tb-stats", "-o", "{store}"]
CALLS = [*STATS, "-calls"]
MODEL = [*STATS, "-model", "default"]
COUNT = [*STATS, "-count", "in=__libc_start_main"]  # the programs have no symbol for main
CACHEGRIND = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes",
              "--I1=65536,4,64", "--D1=65536,4,64", "--LL=1048576,8,64",
              "--cachegrind-out-file={store}"]
RING = [*STATS, "-pt", "soft,ring=16M"]
TRACE = [*STATS, "-pt", "soft"]


@dataclass
class Measurement:
    cpu: float  # user and system seconds, children included
    wall: float


def measure(argv: list[str], env: Optional[Mapping[str, str]] = None) -> Measurement:
    """{store} in an argument stands for a fresh path. A failure ends the benchmark."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as errors:
        argv = [word.replace("{store}", f"{scratch}/store.db") for word in argv]
        start = time.perf_counter()
        child = subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{errors.read()[-400:].decode(errors='replace')}\n"
                     f"failed with status {child.returncode}: {shlex.join(argv)}")
    return Measurement(usage.ru_utime + usage.ru_stime, wall)


def peak_megabytes(argv: list[str], env: Optional[Mapping[str, str]] = None) -> float:
    """Through GNU time: a child of ours would start with this interpreter's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        measure(["time", "-f", "%M", "-o", report.name, *argv], env)
        return int(report.read()) / 1024
