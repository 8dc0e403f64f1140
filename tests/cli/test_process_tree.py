"""One run holds a whole tree of processes, whatever they do to themselves."""

import signal
import subprocess
import time

import harness
from test_linux import actor


class ProcessTree(harness.TestCase):
    def record(self, *words, **options):
        return self.tbemu("-d", "tb-stats", actor(), *words, **options)

    def check(self, spins, state="complete", status=0, number=None):
        self.assertEqual(self.sql("SELECT state, exit_status, signal FROM runs"),
                         [(state, status, number)])
        self.assertEqual(self.spins(), spins)

    def spins(self):
        return self.sql("SELECT sum(executions) FROM insns WHERE addr = ?",
                        harness.symbols(actor())["counted_loop"])[0][0]

    def wait_for(self, condition):
        deadline = time.monotonic() + harness.TIMEOUT
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def wait_for_the_end(self):
        self.wait_for(lambda: [path.name for path in self.dir.glob("tb-stats*")] == [harness.STORE])

    def test_fork_and_exec(self):
        result = self.record("spin", 1, "fork", "spin", 20, "exec", actor(), "spin", 300, "exit", 4,
                             status=4)
        self.check(321, status=4)
        self.assertEqual(self.sql("SELECT process, parent FROM processes ORDER BY 1"),
                         [(1, None), (2, 1), (3, 2)])
        self.assertRegex(result.stderr, r"\A.*tb-stats.db.*\n\Z")

    def test_the_first_process_can_exec(self):
        result = self.record("spin", 1, "exec", actor(), "spin", 20, "exit", 4, status=4)
        self.check(21, status=4)
        self.assertRegex(result.stderr, r"\A.*tb-stats.db.*\n\Z")

    def test_saved_before_a_host_program_takes_over(self):
        self.record("spin", 500, "exec", "/bin/sh", "-c", "sleep 0.05")
        self.check(500, status=None)

    def test_signals_do_not_upset_the_exec_of_a_host_program(self):
        result = self.record("spin", 5, "pester", "exec", "/bin/echo", "host")
        self.assertEqual(result.stdout, "host\n")
        self.assertRegex(result.stderr, r"\A.*tb-stats.db.*\n\Z")
        self.check(5, status=None)

    def test_fatal_signals(self):
        for words, number in [(["null"], signal.SIGSEGV), (["raise", 15], signal.SIGTERM)]:
            result = self.record("spin", 1000, *words, status=-number)
            self.assertIn(f"killed by {number.name}", result.stderr)
            self.check(1000, status=None, number=number)
            self.store.unlink()

    def test_a_guest_that_takes_everything_away(self):
        result = self.record("descriptors", "starve", "spin", 10, "fork", "exec", actor(),
                             "spin", 200)
        self.check(210)
        self.assertRegex(result.stderr, r"\A.*tb-stats.db.*\n\Z")

    def test_a_daemon_is_recorded_and_holds_no_pipe_open(self):
        self.record("spin", 5, "daemon", "exec", actor(), "await", "go", "spin", 60, timeout=20)
        self.assertEqual(self.sql("SELECT state FROM runs"), [("running",)])
        (self.dir / "go").touch()
        self.wait_for_the_end()
        self.check(65)

    def test_live_view_and_sigkill(self):
        words = ["-d", "tb-stats", actor(), "spin", "7000", "touch", "spun", "await", "never"]
        with subprocess.Popen([harness.TBEMU, *words], cwd=self.dir) as guest:
            try:
                self.wait_for((self.dir / "spun").exists)
                self.tbstats("runs")
                self.check(7000, "running", None)
            finally:
                guest.kill()
        self.tbstats("runs")
        self.assertEqual((self.sql("SELECT state FROM runs"), self.spins()), ([("killed",)], 7000))

    def test_runs_share_a_store(self):
        guests = [subprocess.Popen([harness.TBEMU, "-d", "tb-stats", "-D", "/dev/null", actor(),
                                    "fork", "spin", str(10 ** n)], cwd=self.dir) for n in range(4)]
        self.assertEqual([guest.wait(harness.TIMEOUT) for guest in guests], [0] * 4)
        self.assertEqual((self.sql("SELECT state FROM runs"), self.spins()),
                         ([("complete",)] * 4, 1111))

    def test_a_full_disk_changes_no_result(self):
        """The disk is a small tmpfs in a private namespace, filled during the run."""
        harness.require("unshare")
        (self.dir / "disk").mkdir()
        private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
        mount = "mount -t tmpfs -o size=16m none disk && cd disk"
        if self.command(*private, mount, status=None).returncode:
            self.skipTest("no tmpfs can be mounted in a user namespace here")
        tbemu = f"{harness.TBEMU} -d tb-stats {actor()}"
        result = self.command(*private, f"""{mount} || exit
            {tbemu} spin 9 2>/dev/null
            {tbemu} touch ../begun await ../full fork exec {actor()} chance exit 3 >/dev/null &
            until [ -e ../begun ] || ! kill -0 $!; do sleep 0.01; done
            cat /dev/zero >filler 2>/dev/null
            touch ../full
            wait $!; echo $?
            rm filler
            cp tb-stats.db* .. 2>/dev/null; true""")
        self.assertEqual(result.stdout, "3\n")
        self.assertRegex(result.stderr, "(?i)no space|full")
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])
        self.assertEqual((self.sql("SELECT state FROM runs WHERE run = 1"), self.spins()),
                         ([("complete",)], 9))

    def test_only_chooses_the_traced_functions_in_every_process(self):
        self.tbemu("-pt", "soft,only=count*", actor(), "spin", 5, "fork", "exec", actor(),
                   "spin", 70)
        self.tbstats("pt", "report")
        self.assertEqual(self.sql("SELECT function, sum(markers) FROM pt_blocks JOIN blocks"
                                  " USING (run, block) WHERE markers > 0 GROUP BY 1"),
                         [("counted", 77)])

    def test_draining_a_trace_is_not_charged_to_system_calls(self):
        self.tbemu("-pt", "soft", actor(), "spin", 10_000_000, "uname")
        summary = self.tbstats_json("summary")
        self.assertGreater(summary["samples_drain"], summary["samples_syscall"])

    def test_samples_fall_where_the_time_goes(self):
        for rate in ([], ["-sample", 5000]):
            self.tbemu("-d", "tb-stats", *rate, actor(), "sleep", "sleep", "fork", "exec", actor(),
                       "spin", 500_000_000)
            [(address, samples)] = self.sql("SELECT addr, samples FROM blocks"
                                            " ORDER BY 2 DESC LIMIT 1")
            self.assertEqual(address, harness.symbols(actor())["counted_loop"])
            self.assertGreater(samples, 100 if rate else 5)
            self.store.unlink()
