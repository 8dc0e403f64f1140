"""What the tests of suites share: three programs, each built in two ways."""

import shutil
import signal

import harness

KERNELS = "rotates", "lookups", "divides"
BUILDS = {"old": ["-march=rv64gc"], "new": ["-march=rv64gc_zba_zbb"]}
TURNS = 10000


def build(test, side, kernel):
    program = test.dir / side / kernel
    program.parent.mkdir(exist_ok=True)
    shutil.copy(harness.guest("compare/kernels.c", "-O2", "-g", "-static", f"-DKERNEL={kernel}",
                              *BUILDS[side]), program)
    return f"{side}/{kernel}"


def record(test, side, kernel, *args, options=("-d", "tb-stats")):
    """Adds a run with no label to SIDE.db. A negative argument makes it crash."""
    test.tbemu(*options, "-repeatable", "-o", f"{side}.db", build(test, side, kernel), *args,
               status=-signal.SIGABRT if args and args[0] < 0 else 0)


def record_both(test):
    for kernel in KERNELS:
        record(test, "old", kernel)
    for kernel in reversed(KERNELS):
        record(test, "new", kernel)


def retired(test, side):
    """By program, from its latest run."""
    rows = harness.sql(test.dir / f"{side}.db", "SELECT command, retired FROM runs ORDER BY run")
    return {command.removeprefix(f"{side}/"): count for command, count in rows}
