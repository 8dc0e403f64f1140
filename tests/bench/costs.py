"""The table of costs: start-up, threads, processes, memory, and growth with the work."""

import subprocess
import tempfile
from pathlib import Path

from measure import BUILD, PLAIN, STATS, TRACE, measure, peak_megabytes
from suite import HERE, Suite, environment, program

SHELL_LOOP = 'i=0; while [ $i -lt 200 ]; do "$0"; i=$((i + 1)); done'


def row(what: str, figure: float, base: float, unit: str, target: str) -> None:
    print(f"{what:52}{figure:9.1f}{base:9.1f} {unit}{figure / base:8.2f}x  {target}", flush=True)


def lone_row(what: str, figure: float, unit: str, target: str) -> None:
    print(f"{what:52}{figure:9.1f}{'':9} {unit}{'':9}  {target}", flush=True)


class Costs:
    def __init__(self, suite: Suite, runs: int, scratch: Path) -> None:
        self.suite, self.runs, self.scratch = suite, runs, scratch
        self.env = environment(suite.guest)
        self.sysroot = ["-L", str(suite.guest)]
        self.true = program(suite.guest, "true")
        self.spin = self.compile_guest("spin.c", "spin", "-O2", "-pthread")

    def compile_guest(self, source: str, name: str, *flags: str) -> str:
        output = str(self.scratch / name)
        subprocess.run([f"{self.suite.arch}-linux-gnu-gcc", "-static", HERE / source, "-o", output,
                        *flags], check=True)
        return output

    def wall(self, what: str, command: list[str], base: list[str], target: str,
             repeat: int = 1) -> None:
        pairs = [(measure(command, self.env).wall, measure(base, self.env).wall)
                 for _ in range(self.runs * repeat)]
        row(what, 1000 * min(a for a, _ in pairs), 1000 * min(b for _, b in pairs), "ms", target)

    def memory(self, what: str, command: list[str], base: list[str], target: str) -> None:
        row(what, peak_megabytes(command, self.env), peak_megabytes(base, self.env), "MB", target)

    def start_up(self) -> None:
        true = [*self.sysroot, self.true]
        self.wall("dynamic true: plain / qemu", PLAIN + true, self.suite.qemu + true, "1x",
                  repeat=10)
        self.wall("dynamic true: stats / plain", STATS + true, PLAIN + true, "+30 ms", repeat=10)
        shared = [word.replace("{store}", str(self.scratch / "shared.db")) for word in STATS]
        measure(shared + true, self.env)
        self.wall("the same, to a store that has other runs", shared + true, PLAIN + true,
                  "+30 ms", repeat=10)

    def threads_and_processes(self) -> None:
        spin = [*STATS, self.spin, "300000000"]
        self.wall("one loop, stats: two threads / one", [*spin, "2"], [*spin, "1"], "1.15x")
        shell = [*self.sysroot, program(self.suite.guest, "dash"), "-c", SHELL_LOOP, self.true]
        self.wall("shell loop of 200 guests: stats / plain", STATS + shell, PLAIN + shell, "1.5x")

    def growth(self) -> None:
        many, few = (self.compile_guest("blocks.S", f"blocks{n}", "-nostdlib", f"-DBLOCKS={n}")
                     for n in (200_000, 20_000))
        self.wall("distinct blocks, stats: 200,000 / 20,000", [*STATS, many], [*STATS, few], "12x")
        for name, emulator in [("stats", STATS), ("trace", TRACE)]:
            self.memory(f"peak memory, {name}: 300 M executions / 30 M",
                        [*emulator, self.spin, "300000000", "1"],
                        [*emulator, self.spin, "30000000", "1"], "1x")

    def large_program(self) -> None:
        store = str(self.scratch / "cc1.db")
        cc1 = self.suite.emulated("cc1")
        self.memory("peak memory on cc1: stats / qemu",
                    [word.replace("{store}", store) for word in STATS] + cc1,
                    self.suite.qemu + cc1, "1.5x")
        page = self.scratch / "cc1.html"
        queries: list[tuple[str, list[str], str]] = [
            ("top", [], "300 ms"), ("show", ["main"], "300 ms"), ("jit", [], ""),
            ("jit --by opcode", [], ""), ("html", ["-o", str(page)], "5000 ms")]
        for query, arguments, target in queries:
            command = [str(BUILD / "tbstats"), *query.split(), *arguments, "-i", store]
            best = min(measure(command).wall for _ in range(self.runs))
            lone_row(f"cc1 store: tbstats {query}", 1000 * best, "ms", target)
        lone_row("cc1 store: size of the page", page.stat().st_size / 1e6, "MB", "5 MB")


def show_costs(suite: Suite, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        costs = Costs(suite, runs, Path(scratch))
        print(f"{'wall time or memory: A / B':52}{'A':>9}{'B':>9}{'A/B':>12}  at most")
        costs.start_up()
        costs.threads_and_processes()
        costs.growth()
        if "cc1" in suite.workloads:
            costs.large_program()
