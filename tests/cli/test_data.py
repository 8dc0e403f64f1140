"""tbstats data, on guests that count their own accesses."""

import collections
import csv
import io
import json
import random
import re
import shutil
import struct
from pathlib import Path

import differential
import harness

GUESTS = harness.GUESTS / "data"
CLANG = ["clang", f"--target={harness.ARCH.name}-linux-gnu",
         *harness.pick(riscv64=["-march=rv64gc", "-mno-relax"], aarch64=["-march=armv8.1-a"])]
PROTECTED = ["-O2", "-gdwarf-5", "-fstack-protector-all"]


class DataCase(harness.TestCase):
    sysroot = harness.SYSROOT

    def record(self, program):
        """Returns what the guest says of itself: reads and writes by name."""
        self.store.unlink(missing_ok=True)
        self.program = program
        truth = collections.defaultdict(lambda: [0, 0])
        output = self.tbemu("-L", self.sysroot, "-d", "tb-stats", program).stdout
        for name, reads, writes in map(str.split, output.splitlines()):
            truth[name][0] += int(reads)
            truth[name][1] += int(writes)
        return dict(truth)

    def data(self, *args):
        return self.tbstats_json("data", "-n", 0, "--module", self.program.name, *args)

    def counts(self, by):
        return {row[by]: [row["reads"], row["writes"]] for row in self.data("--by", by)}


class Compilers(DataCase):
    def gcc(self, source, *variants):
        for flags in variants:
            with self.subTest(flags):
                self.check(harness.guest(GUESTS / source, *flags.split()))

    def clang(self, source, *variants):
        harness.require("clang")
        for flags in variants:
            with self.subTest(flags):
                self.command(*CLANG, f"-I{harness.GUESTS}", "-c", *flags.split(), GUESTS / source,
                             "-o", "guest.o")
                self.command(harness.CROSS + "g++", "-fuse-ld=bfd", "guest.o", "-o", "guest")
                self.check(self.dir / "guest")


class Truth(Compilers):
    def check(self, program):
        truth = self.record(program)
        fields = {name: counts for name, counts in self.counts("field").items()
                  if not re.match(r"tally\.|.*_vptr", name)}
        expected = {name: truth[name] for name in truth if "." in name}
        self.assertEqual([(name, fields.get(name), expected.get(name)) for name in fields | expected
                          if fields.get(name) != expected.get(name)], [])
        variables = self.counts("variable")
        for name in truth.keys() - fields.keys():
            self.assertEqual(variables.get(name), truth[name], name)

    def test_gcc_c(self):
        self.gcc("truth.c", "-O0 -g -fstack-protector-all", "-O1 -gdwarf-4",
                 " ".join(PROTECTED), "-O2 -gdwarf-4 -gz -static -fno-pie",
                 f"-O2 -g {differential.WITH_BITMANIP} -fPIC", "-O2 -g -flto",
                 "-O2 -g -fPIC -static")

    def test_dwz(self):
        """As in a distribution, whose files name the part that they share by its installed path."""
        harness.require("dwz")
        for name, flags in [("truth", PROTECTED), ("other", ["-O1", "-g"])]:
            shutil.copy(harness.guest(GUESTS / "truth.c", *flags), self.dir / name)
        self.sysroot = self.dir / "sysroot"
        common = self.sysroot / "usr/lib/debug/.dwz/truth.debug"
        common.parent.mkdir(parents=True)
        (self.sysroot / "lib").symlink_to(harness.SYSROOT / "lib")
        self.command("dwz", "-m", common, "-M", "/usr/lib/debug/.dwz/truth.debug", "truth", "other")
        self.check(self.dir / "truth")
        common.unlink()
        self.assertIn("truth.debug, which is missing", self.tbstats("data").stderr)

    def test_gcc_cxx(self):
        self.gcc("classes.cc", "-O0 -gdwarf-4 -fdebug-types-section", "-O2 -gdwarf-5")

    def test_clang_c(self):
        self.clang("truth.c", "-O0 -gdwarf-5 -fPIE", "-O2 -gdwarf-4 -fPIE -fstack-protector-all",
                   "-O2 -gdwarf-5 -fPIC")

    def test_clang_cxx(self):
        self.clang("classes.cc", "-O0 -gdwarf-4 -fPIE", "-O2 -gdwarf-5 -fPIE")


class Traps(Compilers):
    def check(self, program):
        self.record(program)
        source = (GUESTS / "traps.c").read_text().splitlines()
        sites = [site for site in self.data("--by", "site")
                 if site["field"] and not site["field"].startswith("tally.")]
        places = self.command(harness.CROSS + "addr2line", "-e", program,
                              *(site["addr"] for site in sites)).stdout.splitlines()
        self.assertGreater(len(sites), 8)
        for site, place in zip(sites, places):
            line = int(re.search(r"traps.c:(\d+)", place)[1])
            self.assertIn(f'"{site["field"]}"', source[line - 1])

    def test_gcc(self):
        self.gcc("traps.c", "-O0 -g", "-O2 -g", "-O2 -g -fno-pie -no-pie",
                 "-O2 -g -fno-var-tracking-assignments")

    def test_clang(self):
        self.clang("traps.c", "-O0 -gdwarf-4 -fPIE", "-O2 -gdwarf-4 -fPIE")


class Reports(DataCase):
    def setUp(self):
        super().setUp()
        self.truth = self.record(harness.guest(GUESTS / "truth.c", *PROTECTED))

    def sites(self, function):
        return self.data("--by", "site", "--function", function)

    @harness.only(harness.RISCV64)
    def test_classes_cover_every_load_and_store_that_objdump_shows(self):
        listing = self.command(harness.CROSS + "objdump", "-d", self.program).stdout
        kinds = {int(address, 16): kind for address, kind in re.findall(
            r"^ *([0-9a-f]+):\t[0-9a-f ]+\tf?(amo|[ls](?=[bhwd]u?\t))", listing, re.M)}
        expected = collections.Counter()
        for address, executions in self.sql("SELECT addr, executions FROM insns "
                                            "WHERE module = 'truth'"):
            expected[kinds.get(address)] += executions
        classes = self.counts("class")
        self.assertEqual([sum(column) for column in zip(*classes.values())],
                         [expected["l"] + expected["amo"], expected["s"] + expected["amo"]])
        self.assertEqual(classes.keys(),
                         {"named", "inferred", "save", "spill", "constant", "unknown"})
        self.assertEqual([sum(column) for column in zip(*self.counts("reason").values())],
                         classes["unknown"])

    @harness.both
    def test_the_canary_is_not_the_buffer(self):
        rows = self.sites("use_stack")
        canary = [(row["class"], row["reads"], row["writes"]) for row in rows
                  if row["name"] == "stack canary"]
        self.assertCountEqual(canary, [("spill", 3, 0), ("spill", 0, 3)])

    def test_a_container_is_not_guessed(self):
        unknown = [row["name"] for row in self.sites("weigh") if row["class"] == "unknown"]
        self.assertEqual(unknown, ["it is outside what the pointer points to"])

    @harness.only(harness.RISCV64)
    def test_why(self):
        for site in self.sites("add"):
            if site["field"] == "vm.stack[]":
                steps = [row["reasoning"] for row in self.tbstats_json(
                    "data", "--why", f"truth:{site['addr']}")]
                self.assertIn("DWARF puts vm in a register", steps[1])
                self.assertIn("an index times 8", steps[2])
                self.assertIn("offset 16 of struct vm", steps[-2])
                self.assertEqual(steps[-1], "inferred: vm->stack[]")
        offset = int(site["addr"], 16) - harness.symbols(self.program)["add"]
        self.assertIn(f"{site['addr']} in add",
                      self.tbstats("data", "--why", f"add+{offset}").stdout)

    @harness.both
    def test_layout(self):
        rows = [[row[key] for key in ("offset", "size", "field", "reads", "writes")]
                for row in self.data("entry")]
        self.assertEqual(rows, [[0, 8, "key", *self.truth["entry.key"]], [8, 2, "meta.kind", 0, 30],
                                [10, 2, "(hole)", None, None], [12, 4, "meta.hits", 30, 30],
                                [16, 8, "next", *self.truth["entry.next"]]])
        lines = {row["field"]: (row["cache_line"], row["cache_lines"])
                 for row in self.data("struct vm")}
        self.assertEqual([lines["sp"], lines["stack"], lines["depth"]], [(0, 1), (0, 9), (8, 1)])

    def test_formats(self):
        text = self.tbstats("data").stdout
        for heading in "Classes", "Fields", "Variables", "Layout of struct tally in truth":
            self.assertIn(heading, text)
        self.assertEqual(list(self.data()), ["classes", "fields", "variables", "layout"])
        rows = csv.DictReader(io.StringIO(self.tbstats("data", "--by", "type", "--format",
                                                       "csv").stdout))
        self.assertIn(("struct text", "0", "30"),
                      [(row["type"], row["reads"], row["writes"]) for row in rows])

    @harness.only(harness.RISCV64)
    def test_annotate(self):
        text = self.tbstats("annotate", "--vars", "add").stdout
        self.assertRegex(text, r"ld +\w+, ?8\(a0\) +\{ vm->sp, struct vm \}")
        self.assertIn("{ restore ra }", self.tbstats("annotate", "--vars", "use_stack").stdout)

    def test_text_alone_shortens_templates(self):
        self.record(self.build("long.cc", """
            template <typename A, typename B> struct Both { volatile A a; volatile B b; };
            Both<unsigned long long, Both<char, char> *> large;
            Both<int, int> small;
            int main() { return large.a + small.b; }"""))
        text = self.tbstats("data", "--by", "field").stdout
        self.assertIn("Both<...>.a", text)
        self.assertIn("Both<int, int>.b", text)
        self.assertIn("Both<long long unsigned int, Both<char, char>*>.a", self.counts("field"))

    def test_mistakes(self):
        for args, status, message in [
                (["--by", "feild"], 2, "field"), (["-n", "x"], 2, "number of rows"),
                (["--by", "type", "vm"], 2, "only one of"), (["nonesuch"], 1, "'nonesuch'"),
                (["--why", "0x1"], 1, "no code at '0x1'"),
                (["--why", "add+1"], 1, "no instruction that ran starts at 'add+1'"),
                (["--why", "_start"], 1, "no load or store ran at '_start'")]:
            self.assertIn(message, self.tbstats("data", *args, status=status).stderr)
        self.tbemu("-L", harness.SYSROOT, "-d", "tb-stats:jit", self.program)
        self.assertIn("execution counts", self.tbstats("data", status=1).stderr)


class BadDebugInformation(DataCase):
    """The program is damaged after it has run; its build id stays the same."""

    def setUp(self):
        super().setUp()
        self.original = harness.guest(GUESTS / "truth.c", *PROTECTED)
        self.truth = self.record(Path(shutil.copy(self.original, self.dir)))

    def sections(self):
        """Where each section's header and contents are in the file, and their size."""
        table = self.command(harness.CROSS + "readelf", "-SW", self.original).stdout
        headers, = struct.unpack_from("<Q", self.original.read_bytes(), 0x28)
        return {name: (headers + 64 * int(index), int(offset, 16), int(size, 16))
                for index, name, offset, size in
                re.findall(r"\[ *(\d+)\] (\S+) +\S+ +\w{16} (\w+) (\w+)", table)}

    def patch(self, *changes):
        image = bytearray(self.original.read_bytes())
        for offset, data in changes:
            image[offset:offset + len(data)] = data
        self.program.write_bytes(image)

    def report(self):
        """The warnings, and the variables, within 1 GiB and 10 s."""
        sanitized = b"__asan_init" in harness.TBSTATS.read_bytes()
        limit = [] if sanitized else ["prlimit", f"--as={1 << 30}"]
        result = self.command(*limit, harness.TBSTATS, "data", "-n", 0, "--module", "truth",
                              "--format", "json", timeout=10)
        return result.stderr.splitlines(), {row["variable"]: [row["reads"], row["writes"]]
                                            for row in json.loads(result.stdout)["variables"]}

    def check(self, warning):
        warnings, variables = self.report()
        self.assertEqual(len(warnings), 1, warnings)
        self.assertRegex(warnings[0], f"truth: .*{warning}")
        self.assertEqual(variables.get("total"), self.truth["total"])

    def entries(self):
        """The text of each entry in readelf's dump, which starts with its offset."""
        dump = self.command(harness.CROSS + "readelf", "--debug-dump=info", self.original).stdout
        return re.split(r"\n <\d+><", dump)[1:]

    def retype(self, entry, offset):
        place = int(re.search(r"<(\w+)> +DW_AT_type", entry)[1], 16)
        self.patch((self.sections()[".debug_info"][1] + place, struct.pack("<I", offset)))

    def test_truncated_sections(self):
        for name in ".debug_info", ".debug_abbrev", ".debug_str", ".debug_loclists":
            with self.subTest(name):
                header, _, size = self.sections()[name]
                self.patch((header + 32, struct.pack("<Q", size // 8)))
                self.check("damaged debug information")

    def test_cyclic_types(self):
        entries = self.entries()
        for pattern, back in [(r"typedef.*: Cell\n", 0), ("volatile_type", 0),
                              (r"member.*: key\n", 1)]:  # to the struct that it begins
            with self.subTest(pattern):
                index = next(i for i, text in enumerate(entries) if re.search(pattern, text, re.S))
                self.retype(entries[index], int(entries[index - back].partition(">")[0], 16))
                self.check("itself")

    def test_a_wild_reference(self):
        self.retype(next(text for text in self.entries() if ": hits\n" in text), 0x7ffffff0)
        self.check("leads nowhere")

    def test_a_section_that_claims_to_be_huge(self):
        header, offset, _ = self.sections()[".debug_str"]
        compressed = 0x800
        self.patch((header + 8, struct.pack("<Q", compressed)),
                   (offset, struct.pack("<IIQQ", 1, 0, 1 << 34, 1)))
        self.check("claim more than")

    def test_accelerator_tables_are_not_needed(self):
        (self.dir / "junk").write_bytes(b"\xff" * 999)
        self.command(harness.CROSS + "objcopy", "--update-section", ".debug_aranges=junk",
                     *(f"--add-section={name}=junk" for name in (".debug_names", ".gdb_index")),
                     self.program)
        self.assertEqual(self.report()[0], [])
        self.assertEqual(self.counts("field")["vm.stack[]"], self.truth["vm.stack[]"])

    def test_random_damage(self):
        sections = [place for name, place in self.sections().items() if name.startswith(".debug_")]
        for seed in range(60):
            with self.subTest(seed):
                rng = random.Random(seed)
                _, offset, size = rng.choices(sections, [size for _, _, size in sections])[0]
                self.patch(*((offset + rng.randrange(size - 4), rng.randbytes(rng.randint(1, 4)))
                             for _ in range(rng.choice([1, 3, 20]))))
                self.assertLessEqual(len(self.report()[0]), 1)

    def test_line_tables_alone(self):
        self.truth = self.record(harness.guest(GUESTS / "truth.c", "-O2", "-g1"))
        self.check("lines but no variables")

    def test_a_program_that_has_changed_is_not_used(self):
        shutil.copy(harness.guest(GUESTS / "truth.c", "-O2", "-g1"), self.program)
        warnings, variables = self.report()
        self.assertEqual((len(warnings), variables), (1, {}))
        self.assertIn("changed since the run", warnings[0])

    def test_a_separate_debug_file_is_found(self):
        objcopy = harness.CROSS + "objcopy"
        self.command(objcopy, "--only-keep-debug", "truth", "truth.debug")
        self.command(objcopy, "--strip-all", "--add-gnu-debuglink=truth.debug", "truth")
        self.assertEqual(self.counts("field")["vm.stack[]"], self.truth["vm.stack[]"])
