"""The store and its recordings: views, process trees, kills, sharing, full disks, foreign files."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import harness
from recorded import CALLS, StoreCase

# In a loop of quick instructions, the counter would take every sample.
DIVIDES = """
volatile unsigned long divisor = 3, x;
int main(void) { for (int i = 0; i < 10000000; i++) x = ~x / divisor; return 0; }
"""


class Views(StoreCase):
    def test_totals_agree(self):
        self.record(3000, "thread", 500, "fork", 70, "crash")
        (retired,), = self.sql("SELECT retired FROM runs")
        for view in ("processes", "threads", "functions", "blocks"):
            self.assertEqual(self.sql(f"SELECT sum(retired) FROM {view}"), [(retired,)], view)
        self.assertEqual(self.sql("SELECT sum(executions) FROM insns"), [(retired,)])
        self.assertEqual(
            self.sql("SELECT block, sum(executions), count(*) FROM translations GROUP BY 1"),
            self.sql("SELECT block, executions, translations FROM blocks ORDER BY 1"))
        self.assertEqual(
            self.sql("SELECT kind, sum(count) FROM edges JOIN blocks ON block = target "
                     "WHERE function = 'work' GROUP BY 1"), [("call", 3570)])
        self.assertEqual(self.sql("SELECT function FROM functions WHERE first_call = 1"),
                         [("_start",)])

    def test_what_was_not_recorded_is_null(self):
        for level in ("jit", "exec"):
            self.tbemu("-d", f"tb-stats:{level}", self.program, 1)
        self.assertEqual(
            self.sql("SELECT executions, retired, samples, ops > 0 FROM blocks "
                     "WHERE function = 'work' ORDER BY run"),
            [(None, None, None, 1), (1, 2, None, None)])
        self.assertEqual(self.sql("SELECT DISTINCT executions, samples FROM insns WHERE run = 1"),
                         [(None, None)])

    def test_samples_agree(self):
        self.tbemu("-d", "tb-stats", "-sample", 2000, self.build("divides.c", DIVIDES))
        (samples,), = self.sql("SELECT samples FROM phases WHERE phase = 'generated code'")
        self.assertGreater(samples, 0)
        for view in ("functions", "blocks", "insns"):
            self.assertEqual(self.sql(f"SELECT sum(samples) FROM {view}"), [(samples,)], view)

    def test_no_join_is_quadratic(self):
        for _ in range(2):
            self.record("sprawl")
        (rows,), = self.sql("SELECT count(*) FROM blocks")
        self.assertGreater(rows, 10_000)
        page = (harness.ROOT / "docs/store.md").read_text()
        documented = re.findall(r"^-- .*?;", page, re.M | re.S)
        self.assertGreater(len(documented), 2)
        joins = ["blocks JOIN edges ON block = source",
                 "blocks b LEFT JOIN edges e ON e.run = b.run AND target = block WHERE b.run = 1",
                 "blocks LEFT JOIN translations USING (run, block) WHERE run = 1",
                 "blocks JOIN insns USING (run, module, addr) WHERE run = 1",
                 "edges a JOIN edges b USING (run, target) WHERE run = 1",
                 "translations a JOIN translations b USING (run, region) WHERE run = 1"]
        with contextlib.closing(sqlite3.connect(self.store)) as db:
            db.set_progress_handler(lambda: True, 500 * rows)  # ends a query after so many steps
            for query in documented + [f"SELECT count(*) FROM {join}" for join in joins]:
                with self.subTest(query):
                    db.execute(query).fetchall()

    def test_the_sqlite3_shell_reads_them(self):
        harness.require("sqlite3")
        self.record(5)
        query = "SELECT DISTINCT executions FROM insns WHERE function = 'work'"
        self.assertEqual(self.command("sqlite3", self.store, query).stdout, "5\n")


class Processes(StoreCase):
    def test_one_run_holds_the_tree(self):
        self.record(1, "fork", 20, "spawn", 300, "exec", 4000)
        self.assertEqual(self.sql(CALLS), [("complete", 4321)])
        self.assertEqual(self.sql("SELECT process, parent, ended_by FROM processes"),
                         [(1, None, "exit"), (2, 1, "exit"), (3, 2, "exec"), (4, 3, "exec"),
                          (5, 4, "exit")])
        self.assertEqual(self.sql("SELECT count(*) FROM modules WHERE path NOT NULL"), [(1,)])
        self.assert_only_the_store_is_left()

    def test_a_signal_leaves_a_complete_run(self):
        self.record(9, "exec", "crash", status=-signal.SIGSEGV)
        self.assertEqual(self.sql(CALLS), [("complete", 9)])
        self.assertEqual(self.sql("SELECT exit_status, signal FROM runs"), [(None, signal.SIGSEGV)])

    def test_a_guest_that_shuts_everything(self):
        self.record(1, "shut", "sprawl", "fork", "thread", 20)
        self.assertEqual(self.sql(CALLS), [("complete", 21)])
        self.assert_only_the_store_is_left()

    def test_exec_after_dropping_privileges(self):
        self.dir.chmod(0o755)
        self.program = shutil.copy(self.program, self.dir)
        self.addCleanup(os.umask, os.umask(0o022))
        for before in ["fork"], []:
            result = self.record(5, *before, "drop", "exec", 70, "say")
            if not result.stdout:
                self.skipTest("cannot change user")
            self.assertRegex(result.stderr, "Permission denied.*recorded is not recorded")
            self.assertIn("is truncated", self.tbstats("top").stderr)
        self.assertEqual(self.sql(CALLS), [("truncated", 5)] * 2)

    def test_live_view(self):
        guest = self.start(1000, "say", "wait", 234)
        guest.stdout.readline()
        self.assertIn("still running", self.tbstats("top").stderr)
        self.assertEqual(self.sql(CALLS), [("running", 1000)])
        guest.communicate(timeout=harness.TIMEOUT)
        self.assertEqual(self.sql(CALLS), [("complete", 1234)])
        self.assert_only_the_store_is_left()

    def test_tbstats_saves_a_killed_run(self):
        self.kill_a_run()
        self.assertIn("was killed", self.tbstats("top").stderr)
        self.assertEqual(self.sql(CALLS), [("killed", 1000)])
        self.assert_only_the_store_is_left()

    def test_the_next_run_saves_a_killed_run(self):
        self.kill_a_run()
        self.record(2)
        self.assertEqual(self.sql(CALLS), [("killed", 1000), ("complete", 2)])

    def test_a_daemon_finishes_the_run(self):
        guest = self.start(1, "daemon", "exec", "wait", 50)
        guest.wait(harness.TIMEOUT)
        self.assertEqual(self.sql(CALLS), [("running", 1)])
        guest.stdin.close()
        deadline = time.monotonic() + harness.TIMEOUT
        while len(os.listdir(self.dir)) > 1 and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(self.sql(CALLS), [("complete", 51)])

    def test_runs_share_a_store(self):
        counts = range(1, 9)
        for guest in [self.start(count, "fork") for count in counts]:
            self.assertEqual(guest.wait(harness.TIMEOUT), 0)
        self.assertCountEqual(self.sql(CALLS), [("complete", count) for count in counts])
        self.assert_only_the_store_is_left()

    def test_a_store_removed_under_a_run_is_made_again(self):
        guest = self.start(7, "say", "wait")
        guest.stdout.readline()
        self.store.unlink()
        guest.communicate(timeout=harness.TIMEOUT)
        self.assertEqual(self.sql(CALLS), [("complete", 7)])

    def test_a_recording_outlives_its_store(self):
        self.kill_a_run()
        self.store.rename(self.dir / "moved.db")
        self.record(2)
        self.assertEqual(self.sql(CALLS), [("killed", 1000), ("complete", 2)])
        self.tbstats("merge", harness.STORE, "-o", "moved.db")
        self.assertEqual(harness.sql(self.dir / "moved.db", CALLS), self.sql(CALLS))

    def test_another_version_s_recording_is_kept(self):
        self.kill_a_run()
        log, = self.dir.glob("*.rec/*/log")
        with log.open("r+b") as file:
            file.write(b"tcg-stats log 0")
        self.store.unlink()
        self.record(2)
        self.assertRegex(self.tbstats("runs").stderr, f"{log.parent}: .*another version")
        self.assertTrue(log.exists())


class Files(StoreCase):
    def test_other_files_are_left_alone(self):
        (self.dir / "notes").write_text("precious\n")
        with contextlib.closing(sqlite3.connect(self.dir / "other.db")) as db:
            db.execute("CREATE TABLE t (x)")
        for name in ("notes", "other.db"):
            before = (self.dir / name).read_bytes()
            refused = self.tbemu("-d", "tb-stats", "-o", name, self.program, "say", status=1)
            self.assertEqual(refused.stdout, "")
            self.assertIn(f"{name}: not a tcg-stats store", refused.stderr)
            self.assertIn("not a tcg-stats store", self.tbstats("top", "-i", name, status=1).stderr)
            self.assertEqual((self.dir / name).read_bytes(), before)
        self.assertCountEqual(os.listdir(self.dir), ["notes", "other.db"])

    def test_places_that_cannot_hold_a_store(self):
        for path, cause in (("no/such.db", "No such file"), (".", "not a regular file")):
            refused = self.tbemu("-d", "tb-stats", "-o", path, self.program, "say", status=1)
            self.assertEqual((refused.stdout, refused.stderr.count("\n")), ("", 1))
            self.assertIn(cause, refused.stderr)

    def test_odd_names(self):
        for name in (":memory:", "file:a?mode=ro", "caf\u00e9 'x'.db"):
            self.tbemu("-d", "tb-stats", "-o", name, self.program, 3)
            self.assertEqual(harness.sql(self.dir / name, CALLS), [("complete", 3)])

    def test_a_damaged_run_is_refused(self):
        self.record()
        with contextlib.closing(sqlite3.connect(self.store)) as db, db:
            db.execute("UPDATE block_rows SET function = 1 << 20 WHERE block = 5")
        self.assertIn("run 1 is damaged", self.tbstats("top", status=1).stderr)

    def test_a_read_only_store(self):
        self.record(4)
        self.store.chmod(0o444)
        obedient = self.obedient()
        self.assertIn("work", self.command(*obedient, harness.TBSTATS, "show", "work").stdout)
        refused = self.command(*obedient, harness.TBEMU, "-d", "tb-stats", self.program, status=1)
        self.assertIn("read-only", refused.stderr)

    def test_a_save_cut_short_in_a_read_only_store(self):
        self.record(4)
        writer = ("import os, sqlite3; db = sqlite3.connect('tb-stats.db'); "
                  "db.execute('DELETE FROM function_rows'); "
                  "db.execute('CREATE TABLE t AS SELECT zeroblob(4000000)'); os._exit(0)")
        self.command(sys.executable, "-c", writer)
        for path, mode in (self.store, 0o444), (self.dir, 0o555):
            path.chmod(mode)
            refused = self.command(*self.obedient(), harness.TBSTATS, "top", status=1)
            path.chmod(0o700)
            self.assertIn("a save was cut short", refused.stderr)
        self.tbstats("top")
        self.assertEqual(self.sql(CALLS), [("complete", 4)])

    def test_sql_changes_nothing(self):
        self.record()
        before = self.store.read_bytes()
        for query in ("PRAGMA journal_mode = WAL", "PRAGMA user_version = 5", "VACUUM INTO 'x'",
                      "DELETE FROM run_rows", "ATTACH 'new.db' AS new", "ANALYZE"):
            self.tbstats("sql", query, status=1)
            self.assertEqual(self.store.read_bytes(), before, query)
        self.assertIn(":rum", self.tbstats("sql", "SELECT :rum", status=2).stderr)
        self.assert_only_the_store_is_left()

    def test_a_trace_that_is_replaced_under_a_reader(self):
        self.tbemu("-pt", "soft", self.program, 500_000)
        self.tbstats("pt", "export", "raw", "-o", "raw")
        with subprocess.Popen([harness.TBSTATS, "pt", "dump"], cwd=self.dir, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
            reader.stdout.readline()
            self.tbstats("pt", "import", "raw", "--replace")
            self.assertIn("replaced while it was being read", reader.communicate()[1])
        self.assertEqual(reader.returncode, 1)


class FullDisk(StoreCase):
    def check(self, cause, script, *wrapper):
        """`script` makes one run with room, and one that runs out; the store ends up here."""
        run = f"{shlex.quote(str(harness.TBEMU))} -d tb-stats {shlex.quote(str(self.program))}"
        result = self.command(*wrapper, "sh", "-ec", script.format(
            first=f"{run} 1 2>/dev/null", second=f"{run} 20 sprawl fork thread say"))
        self.assertEqual(result.stdout, "ready\n")
        complaints = [line for line in result.stderr.splitlines() if "saved run" not in line]
        self.assertRegex("\n".join(complaints), rf"\A.*{cause}.*(\n.*recording is kept.*)?\Z")
        self.assertIn("truncated", self.tbstats("top").stderr)
        self.assertEqual(self.sql(CALLS), [("complete", 1), ("truncated", 20)])
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])

    def test_file_size_limit(self):
        self.check("size limit .see ulimit", "{first}; ulimit -f 2400; {second}")

    def test_more_address_space_never_stops_a_save(self):
        if harness.SANITIZED:
            self.skipTest("the sanitizers need unlimited address space")
        saved = []
        for mib in range(1800, 3200, 64):
            self.store.unlink(missing_ok=True)
            shutil.rmtree(f"{self.store}.rec", ignore_errors=True)
            result = self.command("sh", "-c", f'ulimit -v {mib << 10}; exec "$@"', "sh",
                                  harness.TBEMU, "-d", "tb-stats", self.program, 1, status=None)
            saved.append("saved run" in result.stderr)
        self.assertEqual(saved, sorted(saved))
        self.assertTrue(saved[-1])

    def test_small_file_system(self):
        harness.require("unshare")
        (self.dir / "disk").mkdir()
        private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        mount = "mount -t tmpfs -o size=2m none disk"
        if self.command(*private, "sh", "-c", mount, status=None).returncode:
            self.skipTest("cannot mount a private tmpfs")
        self.check("no space left", mount + "; cd disk; {first}; {second}; cp -a . ..", *private)
