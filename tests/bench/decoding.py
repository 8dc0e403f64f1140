"""The table of decoding: how fast `tbstats pt report` reads a trace, and in how much memory."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from measure import BUILD, TRACE, measure, peak_megabytes
from suite import Suite, environment


def show_trace(name: str, command: list[str], suite: Suite, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "trace.db")
        measure([word.replace("{store}", str(store)) for word in command], environment(suite.guest))
        report = [str(BUILD / "tbstats"), "pt", "report", "-i", str(store)]
        wall = min(measure(report).wall for _ in range(runs))
        with closing(sqlite3.connect(store)) as db:
            markers, = db.execute("SELECT sum(markers) FROM pt_blocks").fetchone()
        print(f"{name:16}{markers / 1e6:11.0f}{store.stat().st_size / 1e6:10.0f}{wall:10.2f}"
              f"{markers / 1e6 / wall:13.0f}{peak_megabytes(report):9.0f}", flush=True)


def show_decoding(suite: Suite, workloads: list[str], runs: int) -> None:
    """The last row has only the start of a trace, whose report should need the same memory."""
    print(f"{'pt report':16}{'M markers':>11}{'store MB':>10}{'wall s':>10}{'M markers/s':>13}"
          f"{'peak MB':>9}   at least 200 M/s")
    for name in workloads:
        show_trace(name, TRACE + suite.emulated(name), suite, runs)
    name = workloads[-1]
    capped = [*TRACE[:-1], "soft,max=400M"]
    show_trace(f"{name}, max=400M", capped + suite.emulated(name), suite, runs)
