"""Input as people really give it, and input at and past the limits."""

import json
import os
import re
import shutil
import struct

import harness
import traces

PROGRAM = """#include <stdio.h>
static volatile int counter;
__attribute__((noinline)) void work(void)
{
    for (int i = 0; i < 50; i++)
        counter += i; /* déjà vu */
}
int main(int argc, char **argv)
{
    work();
    return puts(argv[argc - 1]) < 0;
}
"""
BARE = ["-O0", "-g", "-static", "-nostdlib", "-ffreestanding", "-mno-relax"]


class Paths(traces.TestCase):
    def check(self, name, env):
        """Every file has `name` in its own name and in its folder's."""
        def tbstats(*words):
            return self.tbstats(*words, "-i", store, env=env, text=False).stdout

        folder = self.dir / name
        folder.mkdir()
        source, store, sysroot = folder / f"{name}.c", folder / f"{name}.db", folder / f"{name} /"
        source.write_text(PROGRAM)
        program = harness.compile_guest(source, folder / name, "-O1", "-g")
        shutil.copytree(harness.SYSROOT / "lib", sysroot / "lib", ignore=lambda _, names: [
            file for file in names if not re.match(r"ld-|libc\.so\.", file)])
        result = self.tbemu("-L", sysroot, "-o", store, "-D", folder / f"{name}.log", "-label",
                            name, "-pt", "soft", "-calls", program, name, env=env, text=False)
        self.assertEqual(result.stdout, os.fsencode(name) + b"\n")
        self.assertIn(b"saved run 1", (folder / f"{name}.log").read_bytes())

        self.assertIn("counter += i; /* déjà vu */".encode(),
                      tbstats("annotate", "work", "--run", name))
        self.assertIn(b"counter", tbstats("data", "--module", name))
        self.assertIn(b"work", tbstats("show", f"{name}:work"))
        modules = json.loads(tbstats("top", "--by", "module", "--format", "json"))
        self.assertIn(os.fsencode(name).decode(errors="replace"),
                      [row["module"] for row in modules])
        self.assertIn(f"SF:{os.fsencode(source).decode(errors='backslashreplace')}\n".encode(),
                      tbstats("export", "lcov", "--all-sources", "-o", "-"))
        for words in ["html"], ["order"], ["export", "callgrind"]:
            tbstats(*words, "-o", folder / f"{name}.out")
            self.assertIn(b"work", (folder / f"{name}.out").read_bytes())
        for kind in "perf", "lldb":
            trace = folder / f"{name}.{kind}"
            tbstats("pt", "export", kind, "-o", trace)
            tbstats("pt", "import", trace)
        merged = folder / f"{name} 2.db"
        self.tbstats("merge", store, "-o", merged, env=env)
        self.tbstats("diff", store, f"{merged}@1", "--fail-if", "retired>+0%", env=env)

    def test_spaces_and_accents(self):
        self.check("Zoë’s café (1)", {"LC_ALL": "C.UTF-8"})

    def test_in_the_c_locale(self):
        self.check("Zoë’s café", {"LC_ALL": "C"})

    def test_latin_1_and_what_sqlite_takes_for_a_uri(self):
        self.check(os.fsdecode(b"caf\xe9 50%20 #1"), {"LC_ALL": "C.UTF-8"})


class Numbers(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.guest("pt/flow.c")

    def test_sizes(self):
        spellings = ["16M", "16m", "16MiB", "16mib", "16MB", "16 MB", "16384K", "0x1000000",
                     "16777216"]
        for size in spellings:
            self.tbemu("-s", size, "-jit", f"cache={size}", "-pt", f"soft,ring={size},max={size}",
                       harness.guest("worked.S", arch=harness.RISCV64), status=None)
        self.assertEqual(self.sql("SELECT pt_ring, pt_max FROM run_rows"),
                         [(16 << 20, 16 << 20)] * len(spellings))

    def test_what_is_no_size(self):
        for size in "", "M", "16Q", "1.5G", "-1", "16MM", "1e6", "99999999T":
            for words in ["-s", size], ["-jit", f"cache={size}"], ["-pt", f"soft,ring={size}"]:
                self.assertIn(f"'{size}' is not a size",
                              self.tbemu(*words, self.program, status=1).stderr)

    def test_empty_values(self):
        for option in "-o", "-D", "-label", "-pt":
            self.assertIn(f"{option} needs a value",
                          self.tbemu("-d", "tb-stats", option, "", self.program, status=1).stderr)

    def test_addresses_of_blocks(self):
        self.tbemu("-d", "tb-stats", self.program, "plain", 4)
        at = harness.symbols(self.program)["dispatch"]
        expected = self.tbstats("show", "dispatch").stdout
        for text in f"{at:#x}", f"{at:#X}", f"{at:x}", f"{at:X}", f"{at:016x}", f"flow:{at:x}":
            self.assertEqual(self.tbstats("show", text).stdout, expected)

    def test_addresses_in_a_filter(self):
        def log(text):
            return self.tbemu("-d", "in_asm", "-dfilter", text, self.program, "plain", 4).stderr

        at = harness.symbols(self.program)["dispatch"]
        expected = log(f"{at:#x}+2")
        self.assertIn("dispatch", expected)
        for text in f"{at:#X}+0X2", f"{at:x}..{at + 1:X}", f"{at:016x}+2", f"{at + 1:x}-2":
            self.assertEqual(log(text), expected)
        self.assertEqual(log("10000..12000"), log("0x10000..0x12000"))
        self.assertEqual(log(f"{at}+2"), f"tbemu: -dfilter: {at} is decimal, as in QEMU; "
                                         f"write 0x{at} for hexadecimal\n{expected}")


class Texts(harness.TestCase):
    def test_sources_from_other_systems(self):
        def annotated(contents):
            source.write_bytes(contents)
            program = harness.compile_guest(source, self.dir / "work", *BARE)
            self.tbemu("-d", "tb-stats", "-sample", 0, program)
            return self.tbstats("annotate", "main", "--lines", "--format", "csv").stdout

        source = self.dir / "work.c"
        text = 'int main(void) {\n    return 0; /* é */\n}\n#include "freestanding.h"\n'
        expected = annotated(text.encode())
        self.assertIn("return 0; /* é */", expected)
        for contents in (text.encode("utf-8-sig"), text.replace("\n", "\r\n").encode(),
                         text.replace("\n", "\r").encode()):
            self.assertEqual(annotated(contents), expected)


class Bundles(traces.TestCase):
    def setUp(self):
        super().setUp()
        (self.dir / "é 1.pt").write_bytes(b"\x02\x82" * 8 + b"\x19\x64" + bytes(6) +
                                          b"\x02\x23\x02\x12\x05\0\0\0")
        self.text = json.dumps({
            "type": "intel-pt",
            "cpuInfo": {"vendor": "GenuineIntel", "family": 6, "model": 151, "stepping": 2},
            "processes": [{"pid": 7, "threads": [{"tid": 8, "iptTrace": "é 1.pt"}]}],
            "tscPerfZeroConversion": {"timeMult": 2, "timeShift": 0, "timeZero": 1000},
            "more": None}, indent=1, ensure_ascii=False)

    def events(self, contents):
        (self.dir / "trace.json").write_bytes(contents)
        return [event[:3] for event in self.dump(".")]

    def refusal(self, contents):
        (self.dir / "trace.json").write_bytes(contents)
        return self.tbstats("pt", "dump", ".", status=1).stderr

    def test_spellings(self):
        for contents in (self.text.encode(), self.text.encode("utf-8-sig"),
                         self.text.replace("\n", "\r\n").encode(),
                         self.text.replace("é", "\\u00e9").encode(),
                         re.sub(r": (\d+)", r': "\1"', self.text).encode()):
            self.assertEqual(self.events(contents), [(8, 1200, 5)])

    def test_a_clock_that_starts_before_zero(self):
        for zero in "-100", str(2**64 - 100), f'"{2**64 - 100}"':
            self.assertEqual(self.events(self.text.replace("1000", zero).encode()), [(8, 100, 5)])

    def test_what_is_not_json(self):
        for contents, message in [
                (self.text.encode("utf-16"), "UTF-8"),
                (self.text.encode("cp1252"), "UTF-8"),
                (self.text.replace("null", "1 // a note").encode(), "line 25: .* no comments"),
                (self.text.replace('"more"', "'more'").encode(), "no single quotes"),
                (2 * self.text.encode(), "more follows its end")]:
            self.assertRegex(self.refusal(contents), f"trace.json: .*{message}")

    def test_nesting(self):
        def nested(depth, before=""):
            return self.text.replace("null", before + "[" * depth + "]" * depth).encode()

        self.assertEqual(self.events(nested(63)), [(8, 1200, 5)])
        for depth in 64, 1_000_000:
            self.assertIn("nested more than 64 deep", self.refusal(nested(depth)))
        self.assertIn("no comments", self.refusal(nested(1_000_000, '/* " */')))

    def test_size(self):
        with open(self.dir / "trace.json", "wb") as file:
            file.truncate((64 << 20) + 1)
        self.assertIn("more than 64 MiB", self.tbstats("pt", "dump", ".", status=1).stderr)


class TraceSize(harness.TestCase):
    def test_ring(self):
        self.assertIn("the most is 4G", self.tbemu("-pt", "soft,ring=5G", "x", status=1).stderr)

    def test_compressed_records(self):
        """Each of these zstd blocks stands for 128 KiB of one byte."""
        frame = b"\x28\xb5\x2f\xfd\0\x38" + b"\x02\0\x10\x07" * 8200
        (self.dir / "perf.data").write_bytes(
            b"PERFILE2" + struct.pack("<QIHH", 16, 81, 0, 8 + len(frame)) + frame)
        self.assertIn("expand to more than 1 GiB",
                      self.tbstats("pt", "dump", "perf.data", status=1).stderr)


class DwarfDepth(harness.TestCase):
    def variables(self, text):
        program = self.build("deep.c", '#include "freestanding.h"\n' + text, *BARE)
        self.tbemu("-d", "tb-stats", program)
        result = self.tbstats("data", "--by", "variable", "-n", 0, "--format", "json")
        return {row["variable"] for row in json.loads(result.stdout)}, result.stderr

    def test_scopes(self):
        def scopes(depth):
            return self.variables("int main(void) {" + "{ int outer;" * depth +
                                  "{ int inner = 0; return inner; }" + "}" * depth + "}")

        names, warnings = scopes(995)
        self.assertEqual(("inner" in names, warnings), (True, ""))
        self.assertIn("scopes nest more than 1000 deep", scopes(1005)[1])

    def test_types(self):
        def types(depth):
            return self.variables(
                "typedef int T0;" +
                "".join(f"typedef struct {{ const T{i} m; }} T{i + 1};" for i in range(depth)) +
                f"T{depth} deep; int main(void) {{ return *(volatile int *)&deep; }}")

        names, warnings = types(198)
        self.assertEqual(("deep" in names, warnings), (True, ""))
        for depth in 201, 2000:
            self.assertIn("types nest more than 200 deep", types(depth)[1])
