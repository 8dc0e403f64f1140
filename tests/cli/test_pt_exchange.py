"""pt dump, import and export, against perf, LLDB and traces from real hardware."""

import json
import os
import random
import re
import shutil
import struct

import harness
import traces

LLDB = "lldb-22"
PSB = b"\x02\x82" * 8
PHASES = 0xF0000000
FORMATS = {"perf": ["perf"], "raw": ["raw"], "lldb": ["lldb"], "cpus": ["lldb", "--per-cpu"]}


def by_thread(events, field):
    threads = {}
    for event in events:
        threads.setdefault(event.tid, []).append(field(event))
    return threads


def header(tsc):
    return PSB + b"\x19" + tsc.to_bytes(7, "little") + b"\x02\x23"


def ptw(payload):
    return b"\x02\x12" + struct.pack("<I", payload)


class RealHardware(traces.TestCase):
    def test_goldmont_gives_perfs_events(self):
        path = harness.shared("pt-traces/ptwrite-goldmont.data")
        ours = self.dump(path)
        self.assertEqual(len(ours), 85_859)
        self.assertEqual(sum(event.payload for event in ours) % 2**64, 0x6BE41E8563C68875)
        perfs = self.perf_script(path)
        self.assert_same(*([(event.tid, event.payload, event.ip) for event in events]
                           for events in (ours, perfs)))
        self.assertLessEqual(max(abs(a.time - b.time) for a, b in zip(ours, perfs)), 20)

    def test_branch_traces_name_the_missing_options(self):
        for name in ["branches.data", "branches-piped.data"]:
            result = self.tbstats("pt", "dump", harness.shared(f"pt-traces/{name}"), status=1)
            self.assertEqual(result.stdout, "")
            self.assertEqual(len(result.stderr.splitlines()), 1)
            self.assertRegex(result.stderr, "no PTWRITE packets.*without ptw=1,.*branch=0")


class Exported(traces.TestCase):
    def setUp(self):
        super().setUp()
        self.trace("soft", "threads", 300, "-sample", 10000)
        self.events = self.dump()

    def export(self, name, *options):
        self.tbstats("pt", "export", *FORMATS[name], "-o", name, *options)
        return self.dir / name

    def assert_same_threads(self, found, expected, field):
        found, expected = by_thread(found, field), by_thread(expected, field)
        self.assertCountEqual(found, expected)
        for tid in expected:
            self.assert_same(found[tid], expected[tid])


class Exchange(Exported):
    def test_perf_gives_every_marker(self):
        perfs = self.perf_script(self.export("perf"), "tid,time,event,synth,ip,sym")
        self.assertEqual(len(by_thread(perfs, id)), 3)
        self.assert_same_threads(perfs, self.events, lambda e: (e.time, e.payload, e.name))

    def test_every_format_reads_back(self):
        for name in FORMATS:
            with self.subTest(name):
                events = self.dump(self.export(name))
                exact = name != "cpus"  # there, each context switch takes a few ns
                self.assert_same_threads(events, self.events,
                                         lambda e: (e.payload, exact and e.time))

    def test_export_then_import_gives_the_same_report(self):
        self.trace("soft,ring=32K", "family", 2000, "-sample", 10000)
        for run in (1, 2):
            before = self.report("--run", run)
            self.assertGreater(before["trace"]["ticks"], 0)
            for name in FORMATS:
                with self.subTest(run=run, format=name):
                    shutil.copy(self.store, self.dir / "copy.db")
                    path = self.export(name, "--run", run)
                    self.tbstats("pt", "import", path, "-i", "copy.db", "--run", run)
                    after = self.report("-i", "copy.db", "--run", run)
                    if name == "cpus" and before["gaps"]:
                        after["gaps"][0]["span_ns"] = before["gaps"][0]["span_ns"]
                    if name == "cpus":
                        self.assert_nearly_the_same_calls(after["syscalls"], before["syscalls"])
                        after["syscalls"] = before["syscalls"]
                    self.assertEqual(after, before)

    def assert_nearly_the_same_calls(self, got, wanted):
        """A context switch takes a few ns from the system call that it falls in."""
        got, wanted = (sorted(rows, key=lambda row: row["number"]) for rows in (got, wanted))
        self.assertEqual(*([(row["syscall"], row["calls"]) for row in rows]
                           for rows in (got, wanted)))
        for one, other in zip(got, wanted):
            for time in "wall_ns", "longest_ns":
                self.assertAlmostEqual(one[time], other[time], delta=20 * one["calls"])

    def test_interpolated_times_are_marked(self):
        for source in [[], [self.export("perf")]]:
            kinds = {(int(row["payload"], 16) >= PHASES, row["timing"])
                     for row in self.rows("pt", "dump", *source)}
            self.assertEqual(kinds, {(True, "measured"), (False, "interpolated")})
        described = json.loads((self.export("lldb") / "source.json").read_text())
        self.assertEqual((described["source"], described["times"]), ("soft", "interpolated"))

    def test_a_relative_time_counts_from_the_first_event(self):
        first, last = self.events[0].time, self.events[1000].time
        self.assert_same(self.dump("--to", f"+{last - first}"),
                         [event for event in self.events if event.time <= last])

    def test_a_window(self):
        start, end = self.events[1000].time, self.events[2000].time
        window = ["--from", start, "--to", f"{end / 1000:.3f}us"]
        expected = [event for event in self.events if start <= event.time <= end]
        self.assert_same(self.dump(*window), expected)
        path = self.export("perf", *window)
        self.assert_same_threads(self.dump(path), expected, lambda e: (e.time, e.payload))

        before = self.report()
        self.assertIn("--replace", self.tbstats("pt", "import", path, status=1).stderr)
        self.assertEqual(self.report(), before)
        self.tbstats("pt", "import", path, "--replace")
        self.assertEqual([row["reason"] for row in self.report()["gaps"]], ["window"])

    def test_another_runs_trace_is_refused(self):
        path = self.export("perf")
        self.trace("soft", "threads", 300)
        before = self.report()
        self.assertIn("another run: run 1", self.tbstats("pt", "import", path, status=1).stderr)
        (self.dir / "alien").write_bytes(header(1) + ptw(1))
        self.assertIn("not a trace of run 2",
                      self.tbstats("pt", "import", "alien", status=1).stderr)
        self.assertEqual(self.report(), before)

    def test_a_hardware_trace_is_tied_by_its_markers(self):
        (nonce,), = self.sql("SELECT nonce FROM pt_run")
        packets = header(5) + b"".join(map(ptw, [0xC0000000 | nonce, 0xD0000001, 1, 2, 1 << 30]))
        (self.dir / "hardware").write_bytes(packets)
        self.tbstats("pt", "import", "hardware", "--replace")
        report = self.report()
        self.assertEqual([report["trace"][key] for key in ("source", "markers", "unknown_ids")],
                         ["external", 2, 1])
        self.assertEqual(report["threads"][0]["process"], 1)

    def test_bad_requests(self):
        for options, status, message in [
                (["pref", "-o", "x"], 2, "perf"), (["perf"], 2, "-o PATH"),
                (["raw", "-o", harness.STORE], 1, "that is a store"),
                (["lldb", "-o", harness.STORE], 1, "Not a directory"),
                (["perf", "-o", "-"], 2, "regular file"), (["lldb", "-o", "-"], 2, "a folder"),
                (["raw", "-o", "x", "--from", "soon"], 2, "not a time"),
                (["raw", "-o", "x", "--from", "99s"], 1, "no events"),
                (["raw", "-o", "x", "--tid", "0"], 1, "no thread 0"),
                (["perf", "-o", "missing/x"], 1, "missing/x: No such file"),
                (["raw", "-o", "/dev/full"], 1, "No space left")]:
            self.assertIn(message, self.tbstats("pt", "export", *options, status=status).stderr)

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.dir.rglob("*")}

    def test_raw_packets_can_go_to_standard_output(self):
        self.assertEqual(self.tbstats("pt", "export", "raw", "-o", "-", text=False).stdout,
                         self.export("raw").read_bytes())

    def test_no_store_or_program_is_replaced(self):
        (self.dir / "bundle").mkdir()
        for kind, path, victim in [("raw", "a", "a"), ("perf", "b", "b"), ("perf", "c", "c.elf"),
                                   ("lldb", "bundle", "bundle/guest.elf")]:
            for source in self.store, harness.guest("recorded.c"):
                (self.dir / victim).write_bytes(source.read_bytes())
                before = self.files()
                self.assertRegex(self.tbstats("pt", "export", kind, "-o", path, status=1).stderr,
                                 f"{victim}: .* left as it is")
                self.assertTrue(self.files() == before)

    def test_an_export_is_whole_or_absent(self):
        for kind in "raw", "perf", "lldb":
            for _ in range(2):  # the second time, over an earlier export
                before = self.files()
                failed = self.command("prlimit", "--fsize=2000", harness.TBSTATS, "pt", "export",
                                      kind, "-o", kind, status=1)
                self.assertRegex(failed.stderr, f"^tbstats: {kind}: .*File too large\n$")
                self.assertTrue(self.files() == before)
                self.assertEqual(len(self.dump(self.export(kind))), len(self.events))


class Lldb(Exported):
    def check_bundle(self, name):
        harness.require(LLDB)
        moved = self.export(name).rename(self.dir / "moved here")
        expected = by_thread(self.events, lambda event: event.name)
        commands = [f"trace load '{moved}/trace.json'",
                    *(f"thread trace dump instructions {i + 1} -f -a"
                      for i in range(len(expected))),
                    "trace save saved"]
        text = self.command(LLDB, "-x", "-b", *(w for c in commands for w in ("-o", c))).stdout
        listed = {}
        for tid, listing in re.findall(r"thread #\d+: tid = (\d+)\n(.*?)\(lldb\)", text, re.S):
            self.assertNotIn("error", re.sub(r"guest\.elf`.*", "", listing))
            names = listed[int(tid)] = []
            for symbol in re.finditer(r"guest\.elf`(.*)|ptwrite", listing):
                name = symbol[1] or name
                if not symbol[1]:
                    names.append(name)
        self.assertCountEqual(listed, expected)
        for tid, names in expected.items():
            self.assert_same(listed[tid], names)
        self.assert_same_threads(self.dump("saved"), self.events, lambda event: event.payload)

    def test_per_thread(self):
        self.check_bundle("lldb")

    def test_per_cpu_with_threads_that_move(self):
        if len(os.sched_getaffinity(0)) > 1:
            self.assertGreater(max(row["cpus"] for row in self.report()["threads"]), 1)
        self.check_bundle("cpus")


class Damage(Exported):
    def dump_bytes(self, data):
        (self.dir / "damaged").write_bytes(data)
        warnings = self.tbstats("pt", "dump", "damaged", "--format", "csv").stderr
        return [event.payload for event in self.dump("damaged")], warnings

    def test_decoding_resumes_at_the_next_psb(self):
        data = self.export("raw").read_bytes()
        whole, warnings = self.dump_bytes(data)
        self.assertEqual(warnings, "")
        second = data.index(PSB, 5000)
        rest, _ = self.dump_bytes(data[second:])

        payloads, warnings = self.dump_bytes(data[3:])
        self.assertIn("1 gap (start", warnings)
        self.assert_same(payloads[-len(rest):], rest)
        overwritten = data[:second - 900] + b"\xff" * 40 + data[second - 860:]
        payloads, warnings = self.dump_bytes(overwritten)
        self.assertIn("1 gap (damaged", warnings)
        self.assert_same(payloads[-len(rest):], rest)
        self.assertTrue(len(whole) - 100 < len(payloads) < len(whole))
        self.assertIn("1 gap (cut", self.dump_bytes(data[:-2])[1])

    def test_a_cut_perf_data_gives_what_it_has(self):
        data = self.export("perf").read_bytes()
        payloads, warnings = self.dump_bytes(data[:len(data) // 2])
        self.assertIn("(cut", warnings)
        self.assertAlmostEqual(len(payloads) / len(self.events), 0.5, delta=0.05)

    def test_random_damage_never_crashes(self):
        chance = random.Random(5)
        whole = self.export("perf", "--to", self.events[100].time).read_bytes()
        for _ in range(60):
            data = bytearray(whole)
            for _ in range(4):
                data[chance.randrange(8, chance.choice([700, len(data)]))] = chance.randrange(256)
            result = self.tbstats("pt", "dump", "-", input=bytes(data), text=False, status=None)
            self.assertIn(result.returncode, [0, 1], result.stderr)


class OtherPeoplesFiles(traces.TestCase):
    def bundle(self, lag=-10):
        """Threads 7 and 8 take turns on cpu 0, and then 7 moves to cpu 1. ns = 1000 + 2 * TSC."""
        for cpu, slices in enumerate([[(7, 100), (8, 200)], [(7, 300)]]):
            packets = b"".join(header(tsc) + ptw(tsc) for _, tsc in slices)
            switches = b"".join(
                struct.pack("<IHHIIIIQ", 15, misc, 32, 0, 0, 7, tid, 1000 + 2 * tsc + offset)
                for tid, tsc in slices for misc, offset in [(0, lag), (0x2000, 10)])
            (self.dir / f"{cpu}.pt").write_bytes(packets)
            (self.dir / f"{cpu}.cs").write_bytes(switches)
        return {"type": "intel-pt",
                "cpuInfo": {"vendor": "GenuineIntel", "family": 6, "model": "0x97", "stepping": 2},
                "processes": [{"pid": "7", "threads": [{"tid": 7}, {"tid": 8, "iptTrace": None}]}],
                "cpus": [{"id": cpu, "iptTrace": f"{cpu}.pt", "contextSwitchTrace": f"{cpu}.cs"}
                         for cpu in (0, 1)],
                "tscPerfZeroConversion": {"timeMult": 4, "timeShift": 1, "timeZero": "1000"}}

    def test_a_per_cpu_bundle_as_people_write_it(self):
        text = "\ufeff" + json.dumps(self.bundle(), indent=1).replace("\n", "\r\n")
        (self.dir / "trace.json").write_bytes(text.encode())
        self.assertEqual([(row["tid"], row["time_ns"], row["cpu"])
                          for row in self.rows("pt", "dump", ".")],
                         [("7", "1200", "0"), ("8", "1400", "0"), ("7", "1600", "1")])
        self.assertEqual(len(self.dump(".", "--from", "+200", "--tid", 7)), 1)

    def test_a_trace_starts_before_its_switch_is_noted(self):
        (self.dir / "trace.json").write_text(json.dumps(self.bundle(lag=5)))
        self.assertEqual([event.tid for event in self.dump(".")[1:2]], [8])

    def test_a_bad_trace_json_names_the_field(self):
        for path, value, message in [
                (["type"], "arm", 'type must be "intel-pt"'),
                (["cpuInfo", "model"], None, "cpuInfo.model is missing"),
                (["processes", 0, "threads", 1, "tid"], "x", "processes[0].threads[1].tid must"),
                (["processes", 0, "threads"], {}, "processes[0].threads must be an array"),
                (["processes", 0, "pid"], -1, "processes[0].pid must"),
                (["processes", 0, "pid"], 1.5, "processes[0].pid must"),
                (["cpus", 1], 4, "cpus[1] must be an object"),
                (["cpus", 1, "iptTrace"], "gone.pt", "cpus[1].iptTrace: ./gone.pt: No such file"),
                (["tscPerfZeroConversion"], None, "tscPerfZeroConversion is missing")]:
            parent = root = self.bundle()
            for key in path[:-1]:
                parent = parent[key]
            parent[path[-1]] = value
            (self.dir / "trace.json").write_text(json.dumps(root))
            self.assertIn(f"trace.json: {message}",
                          self.tbstats("pt", "dump", "trace.json", status=1).stderr)

    def test_whole_numbers_may_have_a_point(self):
        text = json.dumps(self.bundle())
        dumps = []
        for root in json.loads(text), json.loads(text, parse_int=float):
            (self.dir / "trace.json").write_text(json.dumps(root))
            dumps.append(self.tbstats("pt", "dump", "trace.json").stdout)
        self.assertEqual(*dumps)

    def test_files_that_are_no_trace(self):
        for data, message in [(b"", "empty"), (b"hello", "not perf.data"),
                              (b"PERFILE2\x68", "cut short"), (b'{"type": ]', "JSON at line 1:"),
                              (b"{" + b"[" * 100_000, "nested"), (header(1), "no PTWRITE packets")]:
            (self.dir / "file").write_bytes(data)
            self.assertRegex(self.tbstats("pt", "dump", "file", status=1).stderr,
                             f"^tbstats: file: .*{message}")

    def test_per_cpu_perf_data_through_a_pipe(self):
        def record(kind, body, misc=0):
            return struct.pack("<IHH", kind, misc, 8 + len(body)) + body

        def trailer(tid, time):
            return struct.pack("<IIQII", 7, tid, time, 3, 0)

        def auxtrace(offset, packets):
            body = struct.pack("<QQQIiiI", len(packets), offset, 1, 0, -1, 3, 0)
            return record(71, body) + packets

        first, second = header(100) + ptw(1), header(200) + ptw(2)
        attr = struct.pack("<IIQQQQQ", 8, 128, 0x1401, 1, 0x86, 0, 1 << 18).ljust(128, b"\0")
        start = (b"PERFILE2" + struct.pack("<Q", 16) + record(64, attr + struct.pack("<Q", 1))
                 + record(70, struct.pack("<II10Q", 1, 0, 8, 0, 1, 0, 1, 0x400, 0x800, 3, 0, 1)))
        kernels = (record(12, struct.pack("<II", 7, 7) + trailer(7, 90))
                   + record(11, struct.pack("<QQQ", 0, len(first), 1) + trailer(7, 150))
                   + record(14, trailer(7, 180), misc=0x2000) + record(14, trailer(8, 205)))
        # What perf record -z makes of them: a zstd frame, here of one raw block, over two records.
        frame = b"\x28\xb5\x2f\xfd\0\0" + (len(kernels) << 3).to_bytes(3, "little") + kernels
        packets = auxtrace(0, first + second[:20]) + auxtrace(len(first) + 20, second[20:])
        for middle in [kernels, record(81, frame[:40]) + record(81, frame[40:])]:
            result = self.tbstats("pt", "dump", "-", "--format", "csv",
                                  input=start + middle + packets, text=False)
            self.assertEqual(result.stdout.decode().split()[1:],
                             ["7,100,0x1,,4,3,measured,", "8,200,0x2,,4,3,measured,"])
            self.assertIn(b"1 gap (truncated", result.stderr)
            self.assertNotIn(b"perf lost", result.stderr)
        lost = b"".join(record(2, struct.pack("<QQ", 1, count) + trailer(7, 190))
                        for count in (3, 4))
        result = self.tbstats("pt", "dump", "-", input=start + kernels + lost + packets, text=False)
        self.assertIn(b"perf lost 7 records", result.stderr)
