"""A guest that meets one of the host's limits gets Linux's error, and its run is whole."""

from pathlib import Path

import harness


class TestCase(harness.TestCase):
    def under(self, limit, *args, **options):
        return self.command("sh", "-c", f'ulimit {limit} && exec "$@"', "sh", harness.TBEMU, *args,
                            **options)

    def assert_counted(self, program, count):
        self.assertEqual(self.sql("SELECT state, sum(executions) FROM runs JOIN insns USING (run)"
                                  " WHERE addr = ? GROUP BY run",
                                  harness.symbols(program)["counted"])[-1], ("complete", count))


class Crowd(TestCase):
    def setUp(self):
        super().setUp()
        if harness.SANITIZED:
            self.skipTest("the sanitizers need mappings and address space of their own")
        self.program = harness.guest("linux/crowd.c")

    def need_the_usual_limit(self):
        if Path("/proc/sys/vm/max_map_count").read_text() != "65530\n":
            self.skipTest("vm.max_map_count is not Linux's default")

    def test_threads_up_to_the_limit_on_mappings(self):
        self.need_the_usual_limit()
        result = self.tbemu("-d", "tb-stats", self.program, "threads", 10000)
        if "no room" not in result.stderr and result.stdout.endswith("EAGAIN\n"):
            self.skipTest("this user may not have so many threads")
        threads, error = result.stdout.split()
        self.assertEqual(error, "EAGAIN")
        self.assertGreater(int(threads), 6300)
        self.assertIn("no room for another thread: raise vm.max_map_count", result.stderr)
        self.assert_counted(self.program, 2 * int(threads))

    def test_mappings_up_to_the_limit(self):
        self.need_the_usual_limit()
        mappings, error = self.tbemu("-d", "tb-stats", self.program, "mappings").stdout.split()
        self.assertEqual(error, "ENOMEM")
        self.assertGreater(int(mappings), 64000)
        self.assert_counted(self.program, 1)

    @harness.only(harness.RISCV64)  # AArch64's larger stacks meet the limit before tbemu does
    def test_recording_costs_few_threads_under_a_limit_on_addresses(self):
        def most(*options):
            result = self.under("-v 4000000", *options, self.program, "threads", 1000)
            self.assertIn("no room for another thread: raise ulimit -v", result.stderr)
            return int(result.stdout.removesuffix(" EAGAIN\n"))

        plain, recorded = most(), most("-d", "tb-stats")
        self.assertGreater(recorded, max(64, 0.85 * plain))
        self.assert_counted(self.program, 2 * recorded)
        self.assert_counted(self.program, 2 * most("-pt", "soft"))


class FullTableOfDescriptors(TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("linux/full_table.c")

    def test_the_run_is_saved(self):
        for ending in [], ["/bin/true"]:
            result = self.under("-n 200", "-d", "tb-stats", self.program, *ending)
            self.assertIn("saved run", result.stderr)
            self.assert_counted(self.program, 200000)

    def test_the_trace_is_whole(self):
        self.under("-n 200", "-pt", "soft", self.program)
        self.assert_counted(self.program, 200000)
        trace = self.tbstats_json("pt", "report")["trace"]
        self.assertEqual(trace["markers"], trace["executions"])

    def test_the_log_gives_up_its_descriptor_and_goes_on(self):
        result = self.under("-n 200", "-strace", "-D", "log", self.program)
        self.assertEqual(result.stderr, "")
        self.assertRegex((self.dir / "log").read_text(),
                         r"(?s)fcntl\([^\n]* = 199\n[^\n]*errno=24.*exit_group\(0\)\n\Z")
