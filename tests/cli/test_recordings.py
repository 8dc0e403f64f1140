"""A recording among other things: the guest's files and umask, other users, locks and shortages."""

import contextlib
import os
import resource
import shlex
import shutil
import signal
import sqlite3
import stat
import subprocess

import harness
from recorded import CALLS, StoreCase

STATES = "SELECT state FROM runs"
LITTLE_MEMORY = 24 << 20


class Modes(StoreCase):
    def modes(self):
        """Of the folders and of the files in them."""
        paths = [self.recordings, *self.recordings.rglob("*")]
        return tuple({stat.S_IMODE(path.stat().st_mode) for path in paths if is_kind(path)}
                     for is_kind in (os.path.isdir, os.path.isfile))

    def test_a_recording_is_as_private_as_its_store(self):
        self.record()
        for mode, folder_mode in (0o600, 0o700), (0o640, 0o750), (0o666, 0o777):
            self.store.chmod(mode)
            for words in [], ["umask"]:
                guest = self.start(*words, "fork", "say", "wait", options=["-pt", "soft"])
                guest.stdout.readline()
                self.assertEqual(self.modes(), ({folder_mode}, {mode}))
                guest.communicate(timeout=harness.TIMEOUT)

    def test_it_has_the_store_s_owner_and_group(self):
        self.record()
        try:
            os.chown(self.store, 65534, 65533)
        except OSError:
            self.skipTest("cannot give a file away")
        self.start("say", "wait", options=["-pt", "soft"]).stdout.readline()
        self.assertEqual({(path.stat().st_uid, path.stat().st_gid)
                          for path in self.recordings.rglob("*")}, {(65534, 65533)})

    def test_the_guest_s_umask_spoils_no_trace(self):
        result = self.command(*self.obedient(), harness.TBEMU, "-pt", "soft", self.program,
                              "umask", "fork", "thread", "exec", 30)
        self.assertRegex(result.stderr, r"\Atbemu: saved run 1 [^(]*\n\Z")
        self.tbstats("pt", "report")
        self.assertEqual(self.sql("SELECT markers FROM pt_blocks JOIN blocks USING (run, block)"
                                  " WHERE function = 'work'"), [(30,)])


class Removal(StoreCase):
    def remove_under(self, *words, **options):
        guest = self.start(*words, stderr=subprocess.PIPE, **options)
        guest.stdout.readline()
        shutil.rmtree(self.recordings)
        return guest

    def test_the_run_is_saved_from_memory(self):
        guest = self.remove_under(5, "fork", 20, "say", "wait", 300)
        self.assertIn("run 1 is truncated: its recording is no longer in tb-stats.db.rec",
                      self.tbstats("runs").stderr)
        self.assertIn("was removed during the run", guest.communicate(timeout=harness.TIMEOUT)[1])
        self.assertEqual(self.sql(CALLS), [("complete", 325)])
        self.assertEqual(self.tbstats("jit", "--by", "op").stderr, "")
        self.assert_only_the_store_is_left()

    def test_with_its_store_too(self):
        self.store.touch(0o600)
        guest = self.remove_under("umask", "say", "wait", 7)
        self.store.unlink()
        guest.communicate(timeout=harness.TIMEOUT)
        self.assertEqual(self.sql(CALLS), [("complete", 7)])
        self.assertEqual(stat.S_IMODE(self.store.stat().st_mode), 0o600)

    def test_a_trace_is_lost_but_not_the_counts(self):
        guest = self.remove_under(5, "say", "wait", 20, options=["-pt", "soft"])
        guest.communicate(timeout=harness.TIMEOUT)
        self.assertEqual(self.sql(CALLS), [("truncated", 25)])
        self.assertIn("is truncated", self.tbstats("pt", "report", status=None).stderr)

    def test_a_killed_run_waits_for_its_recording_to_come_back(self):
        self.kill_a_run()
        self.recordings.rename(self.dir / "aside")
        self.assertIn("no longer in", self.tbstats("runs").stderr)
        self.assertEqual(self.sql(STATES), [("truncated",)])
        (self.dir / "aside").rename(self.recordings)
        self.assertEqual(self.tbstats("runs").stderr, "")
        self.assertEqual(self.sql(CALLS), [("killed", 1000)])

    def test_a_merged_run_has_its_recording_elsewhere(self):
        self.start("say", "wait").stdout.readline()
        self.tbstats("merge", harness.STORE, "-o", "other.db")
        self.assertEqual(self.tbstats("runs", "-i", "other.db").stderr, "")
        self.assertEqual(harness.sql(self.dir / "other.db", STATES), [("running",)])


class Saving(StoreCase):
    def test_a_question_saves_only_its_own_run(self):
        self.record(3)
        self.start(1000, "say", "wait").stdout.readline()
        before = self.store.read_bytes()
        for words in ["top", "--run", 1], ["diff", 1, 1], ["merge", "tb-stats.db@1", "-o", "m.db"]:
            self.assertEqual(self.tbstats(*words).stderr, "")
        self.assertEqual(self.store.read_bytes(), before)
        self.tbstats("top")
        self.assertEqual(self.sql(CALLS), [("complete", 3), ("running", 1000)])

    def test_a_recording_too_large_for_memory_harms_nothing_else(self):
        if harness.SANITIZED:
            self.skipTest("the sanitizers need unlimited memory")
        self.record(3)
        # With no limit at all, it would have set memory aside before it waits for the store.
        guest = self.start("flood", "say", "wait", stderr=subprocess.PIPE,
                           before=["prlimit", f"--data={1 << 40}"])
        guest.stdout.readline()
        with contextlib.closing(sqlite3.connect(self.store)) as db:
            db.execute("BEGIN IMMEDIATE")
            guest.stdin.close()
            self.read_line(guest.stderr)  # it has begun to save
            resource.prlimit(guest.pid, resource.RLIMIT_DATA, (LITTLE_MEMORY, LITTLE_MEMORY))
        self.assertRegex(self.read_line(guest.stderr),
                         "not enough memory to save run 2.*recording is kept")
        self.assertEqual(guest.wait(harness.TIMEOUT), 0)
        small = ["prlimit", f"--data={LITTLE_MEMORY}", harness.TBSTATS]
        self.assertEqual(self.command(*small, "top", "--run", 1).stderr, "")
        for words in ["runs"], ["top"], ["merge", harness.STORE, "-o", "m.db"]:
            self.assertIn("not enough memory to save run 2", self.command(*small, *words).stderr)
        self.record(4)
        self.assertEqual(self.sql(STATES), [("complete",), ("running",), ("complete",)])
        self.assertEqual(self.tbstats("runs").stderr, "")
        self.assertEqual(self.sql(STATES), [("complete",)] * 3)

    def test_a_save_that_the_kernel_kills(self):
        self.kill_a_run()
        with contextlib.closing(sqlite3.connect(self.store)) as db:
            db.execute("""CREATE TRIGGER endless BEFORE INSERT ON block_rows BEGIN
                SELECT count(*) FROM
                    (WITH r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT * FROM r);
                END""")
        result = self.command("prlimit", "--cpu=1", harness.TBSTATS, "runs")
        self.assertRegex(result.stderr, "is kept: .*died of SIGKILL")
        self.assertIn("running", result.stdout)


class Waiting(StoreCase):
    def test_a_long_wait_is_told_and_can_be_ended(self):
        self.record(1)
        endings = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, None]
        guests = [self.start(7, "thread", "say", "wait", "exit", stderr=subprocess.PIPE,
                             before=["env", "--default-signal"]) for _ in endings]
        for guest in guests:
            guest.stdout.readline()
        with contextlib.closing(sqlite3.connect(self.store)) as reader:
            rows = reader.execute("SELECT * FROM blocks")
            for guest in guests:
                guest.stdin.close()
            for guest, ending in zip(guests, endings):
                self.assertRegex(self.read_line(guest.stderr), "^tbemu: .*tb-stats.db: waiting")
                if ending:
                    guest.send_signal(ending)
                    self.assertEqual(guest.wait(harness.TIMEOUT), -ending)
            rows.close()
        self.assertEqual(guests[-1].wait(harness.TIMEOUT), 0)
        self.tbstats("runs")
        self.assertEqual(self.sql(CALLS), [("complete", 1)] + [("complete", 7)] * len(endings))


class Places(StoreCase):
    def test_the_guest_does_not_come_across_it(self):
        walker = harness.guest("walker.c")
        (self.dir / "other" / "tb-stats.db.rec").mkdir(parents=True)
        seen = self.tbemu("-d", "tb-stats", walker, "list", ".").stdout.split()
        self.assertCountEqual(seen, [".", "./tb-stats.db", "./other", "./other/tb-stats.db.rec"])

    def test_nor_does_it_keep_the_guest_from_removing_its_folder(self):
        (self.dir / "out").mkdir()
        result = self.tbemu("-d", "tb-stats", "-o", "out/s.db", harness.guest("walker.c"), "remove",
                            "out")
        self.assertEqual(os.listdir(self.dir), [])
        self.assertIn("the recording was removed, so the run is lost", result.stderr)

    def test_a_long_path(self):
        deep = self.dir.joinpath(*["d" * 200] * 15)
        deep.mkdir(parents=True)
        (self.dir / "link.db").symlink_to(deep / "linked.db")
        for name, cwd in (harness.STORE, deep), ("link.db", self.dir):
            self.tbemu("-pt", "soft", "-o", name, self.program, 3, "exec", "thread", 40, cwd=cwd)
            self.assertEqual(self.tbstats("sql", "-i", name, "--format", "csv", CALLS,
                                          cwd=cwd).stdout.split(), ["state,calls", "complete,43"])
        self.assertCountEqual(os.listdir(deep), [harness.STORE, "linked.db"])

    def test_a_name_with_no_room_for_its_journal_s(self):
        refused = self.tbemu("-d", "tb-stats", "-o", "n" * 250, self.program, "say", status=1)
        self.assertIn("File name too long", refused.stderr)
        self.assertEqual((refused.stdout, os.listdir(self.dir)), ("", []))

    def test_a_copy_on_write_disk_that_fills(self):
        harness.require("mkfs.btrfs")
        (self.dir / "disk").mkdir()
        self.command("truncate", "-s", "32M", "image")
        self.command("mkfs.btrfs", "--mixed", "image")
        mount = "mount -o loop image disk"
        if self.command("unshare", "--mount", "sh", "-c", mount, status=None).returncode:
            self.skipTest("cannot mount a private Btrfs")
        os.mkfifo(self.dir / "go")
        for options in "-calls -bbv 1000000 -sample 5000", "-pt soft":
            run = shlex.join(map(str, [harness.TBEMU, *options.split(), self.program, 20, "thread",
                                       "say", "wait", 3_000_000, "sprawl", "fork", "exec", "say"]))
            # Syncing makes the pages of the recording clean, so that a write needs new room.
            result = self.command("unshare", "--mount", "sh", "-ec", f"""
                {mount}; cd disk; exec 3<>../go
                {{ {run} <&3; echo status $?; }} | {{
                    read -r ready; sync -f .
                    while head -c 4096 /dev/urandom >> filler && cat /dev/urandom >> filler 2>&- ||
                          {{ sync -f .; head -c 4096 /dev/urandom >> filler; }}; do :; done 2>&-
                    echo >&3; cat; }}
                rm filler; sync -f .
                {shlex.quote(str(harness.TBSTATS))} sql --format csv '{STATES}'; rm -r ./*""")
            self.assertEqual(result.stdout.split(), ["ready", "status", "0", "state", "truncated"])
            self.assertIn("no space left for the recording", result.stderr)
