"""tbstats merge."""

import contextlib
import sqlite3

import harness


class Merge(harness.TestCase):
    def setUp(self):
        super().setUp()
        program = harness.guest("compare/primes.c")
        self.tbemu("-d", "tb-stats", "-o", "a.db", "-label", "first", program, 10)
        self.tbemu("-d", "tb-stats:jit", "-o", "a.db", program, 20)
        self.tbemu("-pt", "soft", "-o", "b.db", program, 30)

    def files(self):
        return {path.name: path.read_bytes() for path in self.dir.iterdir()}

    def outcomes(self, *args):
        return [(row["run"], row["outcome"]) for row in self.tbstats_json("merge", *args)]

    def edit(self, store, statement):
        with contextlib.closing(sqlite3.connect(self.dir / store)) as db, db:
            db.execute(statement)

    def test_only_the_number_of_a_run_changes(self):
        self.tbstats("pt", "report", "-i", "b.db")
        before = self.files()
        self.assertEqual(self.outcomes("b.db", "a.db", "-o", harness.STORE),
                         [(1, "added"), (2, "added"), (3, "added")])
        self.assertEqual({name: self.files()[name] for name in before}, before)
        views = [name for name, in self.sql("SELECT name FROM sqlite_schema WHERE type = 'view'")]
        self.assertIn("pt_blocks", views)
        for number, (store, run) in enumerate([("b.db", 1), ("a.db", 1), ("a.db", 2)], 1):
            for view in views:
                query = f"SELECT * FROM {view} WHERE run = ?"
                original = harness.sql(self.dir / store, query, run)
                self.assertCountEqual([row[1:] for row in self.sql(query, number)],
                                      [row[1:] for row in original])
        self.tbstats("merge", "a.db", "b.db", "-o", "other.db")
        for command in ("pt", "dump"), ("show", "is_prime", "--format", "csv"):
            self.assertEqual(self.tbstats(*command, "-i", "other.db").stdout,
                             self.tbstats(*command, "-i", "b.db").stdout)

    def test_no_run_is_added_twice(self):
        self.assertEqual(self.outcomes("a.db@first", "a.db", "-o", "b.db"),
                         [(2, "added"), (2, "present"), (3, "added")])
        self.assertEqual(self.outcomes("./b.db@1", "a.db", "-o", "b.db"),
                         [(1, "present"), (2, "present"), (3, "present")])

    def test_a_finished_run_replaces_its_earlier_self(self):
        self.tbstats("merge", "b.db", "-o", "early.db")
        self.edit("early.db", "UPDATE run_rows SET state = 'running', retired = 5")
        self.assertIn("still running",
                      self.tbstats("merge", "early.db", "-o", harness.STORE).stdout)
        self.assertEqual(self.outcomes("b.db", "early.db", "-o", harness.STORE),
                         [(1, "updated"), (1, "present")])
        for query in "SELECT * FROM runs", "SELECT * FROM edges":
            self.assertEqual(self.sql(query), harness.sql(self.dir / "b.db", query))

    def test_a_failure_changes_nothing(self):
        (self.dir / "notes.txt").write_text("mine\n")
        self.edit("foreign.db", "CREATE TABLE mine (x)")
        self.tbstats("merge", "b.db", "-o", "odd.db")
        self.edit("odd.db", "ALTER TABLE edge_rows ADD COLUMN odd")
        before = self.files()
        for args, cause in [(("a.db", "-o", "notes.txt"), "notes.txt: not a tcg-stats store"),
                            (("a.db", "-o", "foreign.db"), "foreign.db: not a tcg-stats store"),
                            (("a.db", "foreign.db", "-o", "b.db"), "foreign.db: not a tcg-stats"),
                            (("a.db", "absent.db", "-o", "new.db"), "absent.db: No such file"),
                            (("a.db", "odd.db", "-o", "new.db"), "no column named odd"),
                            (("odd.db", "-o", "a.db"), "no column named odd")]:
            self.assertIn(cause, self.tbstats("merge", *args, status=1).stderr)
            self.assertEqual(self.files(), before, args)
        self.tbstats("merge", "a.db", status=2)

    def test_a_full_disk_changes_nothing(self):
        before = self.files()
        for output, limit in ("b.db", len(before["b.db"])), ("new.db", 20000):
            self.command("prlimit", f"--fsize={limit}", harness.TBSTATS, "merge", "a.db",
                         "-o", output, status=1)
            self.assertEqual(self.files(), before)
