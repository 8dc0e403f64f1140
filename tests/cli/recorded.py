"""Tests of runs of tests/guest/recorded.c, whose arguments say what it does."""

import os
import select
import subprocess

import harness

CALLS = "SELECT state, calls FROM runs JOIN functions USING (run) WHERE function = 'work'"


class StoreCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("recorded.c")
        self.recordings = self.dir / f"{harness.STORE}.rec"

    def record(self, *words, **options):
        return self.tbemu("-d", "tb-stats", self.program, *words, **options)

    def start(self, *words, options=("-d", "tb-stats"), before=(), stderr=subprocess.DEVNULL):
        process = subprocess.Popen(
            [*before, harness.TBEMU, *options, self.program, *map(str, words)], cwd=self.dir,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, text=True)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def kill_a_run(self):
        guest = self.start(1000, "say", "wait")
        guest.stdout.readline()
        guest.kill()
        guest.wait()

    def read_line(self, pipe):
        self.assertTrue(select.select([pipe], [], [], harness.TIMEOUT)[0], "nothing was said")
        return pipe.readline()

    def assert_only_the_store_is_left(self):
        self.assertEqual(os.listdir(self.dir), [harness.STORE])
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])
