"""A run's cost grows with its code. Its many threads and processes add little, and stay exact."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import harness

PAGE = 4096
# The bytes that one more thread may add, with its process.
RECORDED, STORED = 700, 250


def written_bytes(path):
    """In the pages of a sparse file that are not zeros: a file system may give it more of those."""
    total = at = 0
    with open(path, "rb") as file, contextlib.suppress(OSError):  # ENXIO after the last
        while (at := os.lseek(file.fileno(), at, os.SEEK_DATA)) < path.stat().st_size:
            total += PAGE * any(os.pread(file.fileno(), PAGE, at))
            at += PAGE
    return total


class Crowd(harness.TestCase):
    def start(self, how, count, *options):
        """Returns once the crowd has gone, with its first process still running."""
        self.store.unlink(missing_ok=True)
        command = [harness.TBEMU, "-d", "tb-stats", *options, harness.guest("crowd.c"), how, count]
        run = subprocess.Popen(list(map(str, command)), cwd=self.dir, stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.enterContext(run)
        self.assertEqual(run.stdout.readline(), b"\n")
        return run

    def finish(self, run):
        run.communicate(timeout=harness.TIMEOUT)
        self.assertEqual(run.returncode, 0)

    def steps(self, *scope):
        return sum(row["calls"] for row in self.tbstats_json("top", "--by", "function", "-n", 0,
                                                             *scope) if row["function"] == "step")

    def check_counts(self, count, each=1):
        """Of `count` members of the crowd, with `each` threads."""
        expected = [number % 7 + 1 for number in range(count) for _ in range(each)]
        self.assertEqual(self.steps(), sum(expected))
        (retired, by_thread, by_process), = self.sql(
            "SELECT retired, (SELECT sum(retired) FROM threads),"
            " (SELECT sum(retired) FROM processes) FROM runs")
        self.assertEqual((by_thread, by_process), (retired, retired))
        (last, own), = self.sql("SELECT thread, retired FROM threads ORDER BY 1 DESC LIMIT 1")
        self.assertEqual(self.steps("--thread", last), expected[-1])
        self.assertEqual(sum(row["retired"] for row in
                             self.tbstats_json("top", "-n", 0, "--thread", last)), own)
        self.assertEqual(self.steps("--process", "crowd*"), sum(expected))

    def sizes(self, how, count):
        run = self.start(how, count, "-sample", 0)
        recorded = written_bytes(next(self.dir.glob("*.rec/*/log")))
        self.finish(run)
        self.check_counts(count)
        (members,), = self.sql("SELECT count(*) FROM threads")
        return members, recorded, self.store.stat().st_size

    @harness.both
    def test_ten_times_as_many_add_little(self):
        for how, count in ("exec", 25), ("thread", 100):
            with self.subTest(how):
                few, many = (self.sizes(how, n) for n in (count, 10 * count))
                members, recorded, stored = (b - a for a, b in zip(few, many))
                self.assertLess(recorded, members * RECORDED)
                self.assertLess(stored, members * STORED)

    def test_threads_that_end_leave_nothing_to_the_next(self):
        for options in [], ["-jit", "hot=30"], ["-jit", "regions=off"], ["-jit", "cache=16K"]:
            for how, count, each in ("thread", 60, 1), ("wave", 9, 20):
                with self.subTest(how=how, options=options):
                    self.finish(self.start(how, count, *options))
                    self.check_counts(count, each)

    def test_a_thread_starts_with_an_empty_model(self):
        self.finish(self.start("thread", 15, "-model", "default", "-jit", "regions=off"))
        cold = [sum(row["l1i_misses"] for row in self.tbstats_json(
            "top", "-n", 0, "--sort", "l1i_misses", "--thread", thread)) for thread in (2, 16)]
        self.assertGreater(cold[1], cold[0] / 2)

    def test_killed_and_live_processes_keep_their_counts(self):
        run = self.start("fork", 41)
        self.check_counts(41)
        self.assertEqual(self.sql("SELECT state FROM runs"), [("running",)])
        run.kill()
        run.wait()
        self.check_counts(41)
        self.assertEqual(self.steps("--process", 7), 6)
        self.assertEqual(self.sql("SELECT count(*) FROM processes WHERE ended_by IS NULL"), [(21,)])

    def test_a_process_keeps_its_counts_when_another_stays_in_its_memory(self):
        self.finish(self.start("lend", 3))
        self.check_counts(3, each=2)

    def test_counting_goes_on_after_an_exec_that_fails(self):
        loader = b"/lib64/ld-linux-x86-64.so.2"
        program = Path(shutil.which("true")).read_bytes()
        self.assertIn(loader, program)
        program = program.replace(loader, b"text".ljust(len(loader), b"\0"))
        for name, content in ("broken", program), ("text", b"no loader\n" * 100):
            (self.dir / name).write_bytes(content)
            (self.dir / name).chmod(0o755)
        self.finish(self.start("fail", 12))
        self.check_counts(12)
        self.assertEqual(self.sql("SELECT DISTINCT ended_by FROM processes"), [("exit",)])
