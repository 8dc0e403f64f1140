"""The table of scale: what a run takes with ten times the processes, and what a thread costs."""

import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from costs import row
from measure import BUILD, STATS, measure, peak_megabytes
from suite import HERE, Suite, c_unit, environment, program

# The shell then waits, so that the recording can be measured before it is saved and removed.
LOOP = 'i=0; while [ $i -lt {count} ]; do {body} || exit; i=$((i + 1)); done; echo; read _; exit 0'
MEGABYTE = 1 << 20
THREADS = 5000


@dataclass
class Sizes:
    """In MB."""
    memory: float  # the peak of any process, saving included
    recording: float
    store: float
    query: float  # the peak of tbstats top


def record(suite: Suite, store: Path, body: str, count: int) -> Sizes:
    peak = store.with_suffix(".peak")
    command = ["time", "-f", "%M", "-o", str(peak),
               *(word.replace("{store}", str(store)) for word in STATS), "-L", str(suite.guest),
               program(suite.guest, "dash"), "-c", LOOP.format(count=count, body=body)]
    with subprocess.Popen(command, env=environment(suite.guest), cwd=store.parent, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as run:
        assert run.stdout
        run.stdout.readline()
        blocks = sum(path.stat().st_blocks for path in store.parent.glob(f"{store.name}.rec/*/*"))
        _, errors = run.communicate()
    if run.returncode:
        sys.exit(f"{errors[-400:]}\nfailed with status {run.returncode}: {body}")
    return Sizes(int(peak.read_text()) / 1024, blocks * 512 / MEGABYTE,
                 store.stat().st_size / MEGABYTE,
                 peak_megabytes([str(BUILD / "tbstats"), "top", "-i", str(store)]))


def compare(suite: Suite, scratch: Path, what: str, body: str, count: int, most: str = "") -> None:
    few, many = (record(suite, scratch / f"{what}{n}.db", body, n) for n in (count, 10 * count))
    title = f"{10 * count:,} / {count:,} {what}"
    row(f"{title}: peak memory", many.memory, few.memory, "MB", "1.5x")
    row(f"{title}: store", many.store, few.store, "MB", "2x")
    row(f"{title}: recording", many.recording, few.recording, "MB", most)
    row(f"{title}: memory of tbstats top", many.query, few.query, "MB", "1.5x")


def show_threads(suite: Suite, scratch: Path, runs: int) -> None:
    guest = str(scratch / "short_threads")
    subprocess.run([f"{suite.arch}-linux-gnu-gcc", "-O2", "-static", "-pthread",
                    HERE / "short_threads.c", "-o", guest], check=True)

    def each(emulator: list[str], *more: str) -> float:
        """Microseconds of CPU time that one more thread takes."""
        many, one = (min(measure([*emulator, guest, str(count), *more]).cpu for _ in range(runs))
                     for count in (THREADS + 1, 1))
        return (many - one) / THREADS * 1e6

    stats = each(STATS)
    row("a short thread: stats / qemu", stats, each(suite.qemu), "us", "1x")
    late = each(STATS, "cold")
    row("a short thread, stats: after 200,000 blocks / none", late, stats, "us", "1x")


def show_scale(suite: Suite, runs: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        print(f"{'size or CPU time: A / B':52}{'A':>9}{'B':>9}{'A/B':>12}  at most")
        compare(suite, scratch, "execs", program(suite.guest, "true"), 2000, "500 MB")
        if "cc1" in suite.workloads:
            rng = random.Random(1)
            functions = [line for _ in range(4) for line in c_unit(rng).splitlines()]
            for number, function in enumerate(functions):
                (scratch / f"{number}.c").write_text(function + "\n")
            cc1 = f"{program(suite.guest, 'cc1')} -quiet -nostdinc -O2 $i.c -o $i.s"
            compare(suite, scratch, "compiles", cc1, 40)
        show_threads(suite, scratch, runs)
