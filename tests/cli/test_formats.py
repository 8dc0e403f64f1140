"""Every released format's store, in tests/stores/, still gives what it gave, and perhaps more."""

import contextlib
import csv
import io
import json
import lzma
import os
import shlex
import shutil
import sqlite3

import harness

STORES = harness.ROOT / "tests" / "stores"


def parse(command, text):
    """CSV becomes the same shape as JSON, with its order of columns beside it."""
    if command.endswith("json"):
        return json.loads(text)
    if command.endswith("csv"):
        reader = csv.DictReader(io.StringIO(text))
        return {"rows": list(reader), "order": tuple(reader.fieldnames)}
    return text


class Formats(harness.TestCase):
    def assert_keeps(self, old, new, place):
        """`new` may have more keys in any of its objects, and more columns among the old."""
        if isinstance(old, dict) and isinstance(new, dict):
            for key in old:
                self.assertIn(key, new, place)
                if (key, old.get("stage")) != ("text", "host"):  # these words are Capstone's
                    self.assert_keeps(old[key], new[key], f"{place}: {key}")
        elif isinstance(old, tuple):
            self.assertEqual(tuple(name for name in new if name in old), old, place)
        elif isinstance(old, list) and isinstance(new, list):
            new = new[:len(old)] if place.endswith(": totals") else new  # a row for each metric
            self.assertEqual(len(old), len(new), place)
            for index, pair in enumerate(zip(old, new)):
                self.assert_keeps(*pair, f"{place}: {index}")
        else:
            self.assertEqual(old, new, place)

    def kept_stores(self):
        """Makes each in turn this test's store, and yields what is expected of it."""
        paths = sorted(STORES.glob("*.db.xz"))
        self.assertTrue(paths)
        for path in paths:
            self.store.unlink(missing_ok=True)
            self.store.write_bytes(lzma.decompress(path.read_bytes()))
            yield json.loads(lzma.decompress(
                path.with_name(path.name.replace(".db", ".json")).read_bytes()))

    def check_views(self, expected):
        for view, old in expected["views"].items():
            names = [name for name, in self.sql("SELECT name FROM pragma_table_info(?)", view)]
            self.assertEqual(names[:len(old["columns"])], old["columns"], view)
            rows = self.sql(f"SELECT {', '.join(old['columns'])} FROM {view}")
            self.assertCountEqual(rows, map(tuple, old["rows"]), view)

    def test_views(self):
        for expected in self.kept_stores():
            self.tbstats("runs")
            self.check_views(expected)

    def test_merging_and_adding_a_run(self):
        for expected in self.kept_stores():
            self.store.replace(self.dir / "old.db")
            self.tbstats("merge", "old.db", "-o", harness.STORE)
            self.check_views(expected)
            self.tbemu("-d", "tb-stats", "-o", "old.db", "-label", "new", harness.guest("forks.S"))
            self.assertEqual(self.tbstats_json("summary", "-i", "old.db")["label"], "new")

    def test_commands_as_a_user_who_may_only_read(self):
        tbstats = [shutil.copy(harness.TBSTATS, self.dir)]
        if os.geteuid() == 0:
            harness.require("setpriv")
            tbstats[:0] = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        out = self.dir / "out"
        out.mkdir()
        out.chmod(0o777)
        for expected in self.kept_stores():
            before = self.store.read_bytes()
            self.store.chmod(0o444)
            self.dir.chmod(0o555)
            self.addCleanup(self.dir.chmod, 0o700)
            for line, old in expected["commands"].items():
                new = self.command(*tbstats, *shlex.split(line)).stdout
                self.assert_keeps(parse(line, old), parse(line, new), line)
            for line in ("cfg spin", "html -o out/page", "export callgrind -o out/calls",
                         "export perfetto -o out/slices", "pt export perf -o out/perf.data",
                         "data", "sql 'SELECT :run'"):
                run = "values" if line == "data" else "trace"
                self.command(*tbstats, *shlex.split(line), "--run", run)
            self.command(*tbstats, "merge", harness.STORE, "-o", "out/merged.db")
            refused = self.command(*tbstats, "pt", "import", "out/perf.data", "--run", "trace",
                                   status=1)
            self.assertIn("it or its folder is read-only", refused.stderr)
            self.assertEqual(self.store.read_bytes(), before)
            self.dir.chmod(0o700)

    def test_this_format_is_kept_and_has_not_changed(self):
        """Every store has the same schema as a new one, once it has been opened."""
        self.tbemu("-d", "tb-stats", harness.guest("forks.S"))
        (number,), = self.sql("PRAGMA user_version")
        self.assertTrue((STORES / f"format-{number}.db.xz").exists())
        query = "SELECT name, sql FROM sqlite_schema ORDER BY name"
        new = self.sql(query)
        for _ in self.kept_stores():
            self.tbstats("runs")
            self.assertEqual(self.sql(query), new)
            self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])

    def test_the_user_s_own_view_outlives_an_upgrade(self):
        for _ in self.kept_stores():
            with contextlib.closing(sqlite3.connect(self.store)) as db:
                db.execute("CREATE VIEW mine AS SELECT sum(spills + count) FROM blocks, edges")
            before = self.sql("SELECT * FROM mine")
            self.tbstats("runs")
            self.assertEqual(self.sql("SELECT * FROM mine"), before)

    def test_a_later_format_is_refused_by_name(self):
        program = harness.guest("forks.S")
        self.tbemu("-d", "tb-stats", program)
        ours = self.tbstats("--version").stdout.split()[1]
        for change, maker in [
                ("PRAGMA user_version = 99; INSERT INTO format_history VALUES (99, '7.1')",
                 "tcg-stats 7.1"),
                ("PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = sql || ' NOVEL'"
                 " WHERE name = 'run_rows'", "a later tcg-stats")]:
            with contextlib.closing(sqlite3.connect(self.store)) as db:
                db.executescript(change)
            before = self.store.read_bytes()
            for refused in (self.tbstats("runs", status=1),
                            self.tbstats("merge", harness.STORE, "-o", "new.db", status=1),
                            self.tbemu("-d", "tb-stats", program, status=1)):
                self.assertIn(f"tb-stats.db: made by {maker} in store format 99; this is "
                              f"tcg-stats {ours}, which reads up to format", refused.stderr)
            self.assertEqual(self.store.read_bytes(), before)
