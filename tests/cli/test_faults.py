"""Spoils one write after another, and kills at random, in each command that changes a store.

A write meets one of FAULTS, and within a series of like writes only one in STRIDE does. With
TCG_STATS_FAULTS=all, every write meets each fault.
"""

import collections
import contextlib
import errno
import functools
import itertools
import lzma
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import harness

THOROUGH = os.environ.get("TCG_STATS_FAULTS") == "all"
STRIDE = 8
KILL = 0
FORMAT_1 = lzma.decompress((harness.ROOT / "tests/stores/format-1.db.xz").read_bytes())
# What happens, and whether to every later write too.
FAULTS = [(errno.EIO, False), (errno.ENOSPC, True), (KILL, False), (errno.ENOSPC, False),
          (errno.EIO, True)]


@functools.cache
def faulty_disk():
    library = harness.BUILD / "tests" / "faulty_disk.so"
    library.parent.mkdir(exist_ok=True)
    harness.run("gcc", "-shared", "-fPIC", Path(__file__).with_name("faulty_disk.c"), "-o", library)
    return library


def contents(store):
    """Each run's rows in every view, and its trace, by UUID. Opening undoes a hot journal."""
    with contextlib.closing(sqlite3.connect(store)) as db:
        verdict = db.execute("PRAGMA integrity_check").fetchall()
        if verdict != [("ok",)]:
            raise AssertionError(verdict)
        names = [name for name, in db.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'view' OR name = 'pt_chunk'")]
        runs = db.execute("SELECT uuid, run FROM runs").fetchall() if names else []
        return {uuid: {name: db.execute(f"SELECT * FROM {name} WHERE run = ?", [run]).fetchall()
                       for name in names} for uuid, run in runs}


def holds(new, old):
    """Whether the contents `new` have the rows of `old`, perhaps with more views and columns."""
    return all(collections.Counter(row[:len(rows[0])] if rows else row for row in new[uuid][name])
               == collections.Counter(rows) for uuid in old for name, rows in old[uuid].items())


class FaultCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("forks.S")
        self.outside = self.dir
        self.dir = self.outside / "work"
        self.store = self.dir / harness.STORE
        self.dir.mkdir()

    def faulty(self, command, first=0, last=0, cause=KILL, **options):
        """Also returns the names of the calls that changed files."""
        log = self.outside / "calls"
        log.write_text("")
        env = {"LD_PRELOAD": faulty_disk(), "FAULT_LOG": log, "FAULT_FIRST": first,
               "FAULT_LAST": last, "FAULT_ERRNO": cause,
               "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
        result = self.command(*command, env={name: str(env[name]) for name in env}, **options)
        return result, log.read_text().split()

    def kill_after(self, command, seconds):
        with subprocess.Popen(list(map(str, command)), cwd=self.dir, start_new_session=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            time.sleep(seconds)
            os.killpg(process.pid, signal.SIGKILL)
            stdout, stderr = process.communicate()
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def restore(self):
        shutil.rmtree(self.dir)
        self.command("cp", "-a", self.outside / "start", self.dir, cwd=self.outside)

    def trials(self, *command):
        """Runs the command from the same start, once for each fault. Yields its result, and whether
        it was killed or named the fault's cause."""
        self.command("cp", "-a", self.dir, self.outside / "start")
        start = time.monotonic()
        calls = self.faulty(command)[1]
        seconds = time.monotonic() - start
        self.assertGreater(calls.count("write"), 3)
        faults = itertools.cycle(FAULTS)
        for number, usual in enumerate(calls, 1):
            if not THOROUGH and number % STRIDE and calls[number - 2:number + 1] == [usual] * 3:
                continue
            for cause, lasting in FAULTS if THOROUGH else [next(faults)]:
                self.restore()
                result, made = self.faulty(command, number, 1 << 30 if lasting else number, cause,
                                           status=None)
                call = "".join(made[number - 1:number])  # processes race, so the order can vary
                self.trial = f"{call} {number}, {cause=}, {lasting=}: {result.stderr}"
                words = os.strerror(cause)
                if call == "madvise":  # Linux gives one error for every cause
                    words = "no space left for the recording, or its disk has failed"
                elif call == "openat" and not lasting:  # SQLite drops the cause
                    words += "|cannot make it or its journal"
                yield result, (result.returncode == -signal.SIGKILL if cause == KILL
                               else re.search(words, result.stderr))
        chance = random.Random(1)
        for _ in range(100 if THOROUGH else 5):
            self.restore()
            delay = chance.uniform(0, seconds)
            result = self.kill_after(command, delay)
            self.trial = f"killed after {delay} s: {result.stderr}"
            yield result, result.returncode == -signal.SIGKILL

    def expect(self, condition):
        self.assertTrue(condition, self.trial)

    def finish(self):
        """A later tbstats finishes what was left, and has nothing to complain of."""
        self.assertEqual(self.tbstats("runs").stderr, "", self.trial)
        self.assertEqual([path.name for path in self.dir.glob("*.rec")], [], self.trial)
        return contents(self.store)

    def all_or_nothing(self, *args):
        """For a tbstats command that can be repeated to the same effect."""
        before = contents(self.store)
        after = None
        outcomes = set()
        for result, explained in self.trials(harness.TBSTATS, *args):
            left = contents(self.store) if args[0] == "runs" else self.finish()
            if left == before:
                self.expect(explained)
            if left == before and (THOROUGH or not after) or args[0] == "runs":
                self.tbstats(*args)
                after = after or self.finish()
                self.expect(self.finish() == after)
            self.expect(left in (before, after))
            self.expect(result.returncode in (0, -signal.SIGKILL) or left == before)
            outcomes.add(result.returncode)
        self.assertNotEqual(before, after)
        self.assertIn(-signal.SIGKILL, outcomes)
        return before, after


class Faults(FaultCase):
    def setUp(self):
        super().setUp()
        self.tbemu("-pt", "soft", self.program)
        self.earlier = contents(self.store)

    def test_recording_and_saving(self):
        counts = "SELECT addr, executions FROM insns WHERE run = ?"
        states = set()
        for result, explained in self.trials(harness.TBEMU, "-pt", "soft", self.program):
            saved = self.sql("SELECT state FROM runs WHERE run = 2") if not explained else None
            self.expect(explained or saved == [("complete",)])
            runs = self.finish()
            self.expect(self.earlier.items() <= runs.items() and len(runs) <= 2)
            state, = self.sql("SELECT max(state) FROM runs WHERE run = 2")[0]
            states.add(state)
            if result.returncode != -signal.SIGKILL:  # the guest runs to its end, or not at all
                self.expect((result.returncode, result.stdout) ==
                            ((0, "ran\n") if state else (1, "")))
            if state == "complete":
                self.expect(self.sql(counts, 2) == self.sql(counts, 1))
            if state == "complete" and "trace stops" in result.stderr:
                self.tbstats("pt", "report")
                self.expect(self.sql("SELECT * FROM pt_gaps WHERE reason = 'unwritten'"))
        self.assertLessEqual({None, "complete", "truncated"}, states)
        self.assertNotIn("running", states)

    def test_saving_what_a_killed_run_left(self):
        self.tbemu("-pt", "soft", self.program, "die", status=-signal.SIGKILL)
        before, after = self.all_or_nothing("runs")
        self.assertLessEqual(self.earlier.items(), after.items())
        self.assertEqual(self.sql("SELECT state FROM runs"), [("complete",), ("killed",)])

    def test_merging(self):
        for _ in range(2):
            self.tbemu("-pt", "soft", "-o", "../other.db", self.program)
        before, after = self.all_or_nothing("merge", "../other.db", "-o", harness.STORE)
        self.assertLessEqual(before.items(), after.items())
        self.assertEqual(len(after), 3)

    def test_importing(self):
        self.tbemu("-pt", "soft", self.program)
        self.tbstats("pt", "report")
        self.tbstats("pt", "export", "perf", "-o", "../perf.data")
        after = self.all_or_nothing("pt", "import", "../perf.data")[1]
        self.assertLessEqual(self.earlier.items(), after.items())

    def test_filling_the_views_of_a_trace(self):
        self.tbemu("-pt", "soft", self.program)
        after = self.all_or_nothing("pt", "report")[1]
        self.assertLessEqual(self.earlier.items(), after.items())

    def test_upgrading(self):
        self.store.write_bytes(FORMAT_1)
        before = contents(self.store)
        upgraded = set()
        for result, explained in self.trials(harness.TBSTATS, "sql", "SELECT 1"):
            self.expect(holds(contents(self.store), before))
            upgraded.add(self.sql("PRAGMA user_version") != [(1,)])
            if self.sql("PRAGMA user_version") == [(1,)]:
                self.expect(explained and result.returncode)
                self.expect(self.store.read_bytes() == FORMAT_1)
        self.tbstats("sql", "SELECT 1")
        self.assertTrue(holds(contents(self.store), before))
        self.assertIn(False, upgraded)

    def test_an_upgrade_that_does_not_fit_gives_back_its_room(self):
        self.store.write_bytes(FORMAT_1)
        with contextlib.closing(sqlite3.connect(self.store)) as db, db:  # more than SQLite's cache
            db.execute("""WITH n(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
                INSERT INTO block_rows (run, block, translation) SELECT 1, i, i FROM n""")
        before = self.store.read_bytes()
        refused = self.command("prlimit", f"--fsize={len(before) + (1 << 20)}", harness.TBSTATS,
                               "runs", status=1)
        self.assertRegex(refused.stderr, "cannot upgrade from store format 1: .*File too large")
        self.assertEqual(os.listdir(self.dir), [harness.STORE])
        self.assertTrue(self.store.read_bytes() == before)

    def test_a_killed_export_leaves_nothing(self):
        command = [harness.TBSTATS, "pt", "export", "lldb", "-o", "bundle"]
        calls = self.faulty(command)[1]
        shutil.rmtree(self.dir / "bundle")
        self.faulty(command, len(calls), len(calls), status=-signal.SIGKILL)
        self.assertEqual(os.listdir(self.dir), [harness.STORE])

    def test_every_change_is_synced(self):
        command = [harness.TBEMU, "-d", "tb-stats", "-o", "new.db", self.program]
        merge = [harness.TBSTATS, "merge", "new.db", "-o", harness.STORE]
        for each in command, command, merge:
            # For each transaction: the journal, then the store, before the journal is removed.
            self.assertRegex(" ".join(self.faulty(each)[1]),
                             r"openat (write )+(sync )+write sync (write )+sync unlinkat")
