"""What tbstats must know of AArch64 alone: pairs, AAPCS64, jump tables, stubs and NEON's lanes."""

import collections
import re

import harness
import pages
from test_calls import CallsCase
from test_data import Compilers
from test_values import ValuesCase

ACCESSES = harness.GUESTS / "aarch64/accesses.c"
PAIRS = "aarch64/pairs.c"
LOOP = """.globl _start
    .type _start, @function
    _start: mov x9, 5000; sub sp, sp, 64
    1:  add v0.4s, v0.4s, v1.4s
        mul v2.4h, v2.4h, v3.4h
        ld2 {v4.16b, v5.16b}, [sp]
        fadd d6, d6, d7
        subs x9, x9, 1; b.ne 1b
        mov x0, 0; mov x8, 93; svc 0
    .size _start, . - _start
"""
LIBRARY = """
    __thread int shared; static __thread int own;
    int one(void), two(void);
    int both(void) { return one() + two() + shared++ + own++; }
"""


@harness.only(harness.AARCH64)
class Data(Compilers):
    def names(self, function):
        """How often each name is read, and written."""
        rows = self.data("--by", "site", "--function", function)
        return tuple(+sum((collections.Counter({row["name"]: row[column]}) for row in rows),
                          collections.Counter()) for column in ("reads", "writes"))

    def check(self, program):
        self.record(program)
        once = collections.Counter
        self.assertEqual(self.names("pairs"),
                         (once(["from->next", "from->previous", "from->next->start",
                                "from->previous->end"]), once(["to->start", "to->end"])))
        fields = "start", "end", "next", "previous"
        self.assertEqual(self.names("copies"), tuple(once(f"{pointer}->{field}" for field in fields)
                                                     for pointer in ("from", "to")))
        for names in self.names("saves"):
            self.assertLessEqual({"x30", "d8", "d9"}, set(names))
        self.assertEqual(self.names("thread_local")[1]["per_thread[]"], 1)
        self.assertEqual(self.names("lanes")[1], {"values[]": 4})
        self.assertEqual(self.names("choose")[0]["jump table"], 12)
        self.assertEqual([self.counts("field")[f"hits.{field}"][1]
                          for field in ("by_case[]", "last", "others")], [8, 2, 2])

    def test_gcc(self):
        self.gcc(ACCESSES, "-O2 -g -static", "-O2 -g -fPIC -ftls-model=initial-exec")

    def test_clang(self):
        self.clang(ACCESSES, "-O2 -gdwarf-4 -fPIE")

    def test_an_atomic_pair_is_two_accesses(self):
        self.record(harness.guest(PAIRS))
        for function, times in ("swaps", 2), ("exclusives", 1):
            self.assertEqual(self.names(function), ({"pair->low": times, "pair->high": times},) * 2)

    def test_a_store_exclusive_has_a_name(self):
        source = "int n; int main(void) { return __sync_fetch_and_add(&n, 1); }"
        self.record(self.build("add.c", source, "-O2", "-g", "-static", "-mno-outline-atomics"))
        self.assertEqual(self.names("main"), ({"n": 1}, {"n": 1}))

    def test_a_librarys_thread_local_variables(self):
        for dialect in "desc", "trad":
            library = self.build("lib.c", "static __thread long a = 1, b[4];\n"
                                 "long touch(long *p, int i) { return b[i]++ + a++ + *p; }",
                                 "-O2", "-g", "-shared", "-fPIC", f"-mtls-dialect={dialect}")
            self.record(self.build("user.c", "long n, touch(long *, int);\n"
                                   "int main(void) { return touch(&n, 2) - 1; }", library))
            self.program = library
            self.assertLessEqual({"a", "b[]", "*p"}, set(self.names("touch")[0]), dialect)

    def test_annotate_and_why_give_both_halves(self):
        self.record(harness.guest(ACCESSES))
        self.assertRegex(self.tbstats("annotate", "--vars", "saves").stdout,
                         r"stp x29, x30, .* \{ save x29 \} \{ save x30 \}")
        [address] = {row["addr"] for row in self.data("--by", "site", "--function", "pairs")
                     if row["name"] == "from->previous"}
        self.assertRegex(self.tbstats("data", "--why", address).stdout,
                         r"(?s)named: from->next\n.*named: from->previous\n")


@harness.only(harness.AARCH64)
class Values(ValuesCase):
    def test_arguments_and_results(self):
        program = harness.guest("aarch64/calling.c")
        for options in "hot=4000", "hot=0", "simd=off,pin=off":
            truth = self.trace("args,returns,only=t_*", "-jit", options, program)
            self.assert_same(self.told(), truth.splitlines())

    def test_each_word_of_a_pair_has_its_own_name(self):
        self.trace("reads,writes,only=copies", harness.guest(ACCESSES))
        told = [re.sub(r" 0x\w+", "", line) for line in self.told()]
        self.assertCountEqual(told, [f"{kind} {what}" for kind in ("read", "write") for what in
                                     ("start 1", "end 2", "next <first>", "previous <first>")])
        self.assertEqual(self.tbstats_json("vars", "--stats")[-1]["executions"], 8)

    def test_atomic_pairs(self):
        truth = ["read low 1", "read high 2",
                 "read low 1", "read high 2", "write low 3", "write high 4",
                 "read low 3", "read high 4", "write low 4", "write high 3"]
        for kinds in "reads,writes", "reads", "writes":
            self.trace(kinds, harness.guest(PAIRS))
            told = self.told("--function", "swaps") + self.told("--function", "exclusives")
            self.assertEqual(told, [line for line in truth if line.split()[0] in kinds])


@harness.only(harness.AARCH64)
class FirstTag(harness.TestCase):
    """The host refuses a thread's first tagged address, and the instruction is tried again."""

    def test_the_model_sees_one_access(self):
        program = harness.guest("aarch64/first_tag.c")
        for access, lines in enumerate((1, 2, 1, 1)):
            misses = []
            for tag in 0, 5:
                self.store.unlink(missing_ok=True)
                self.tbemu("-repeatable", "-model", "l1d=1K:4:64", program, access, tag)
                misses.append(self.sql("SELECT addr, l1i_misses, l1d_misses, ll_misses, mispredicts"
                                       " FROM misses ORDER BY addr"))
                self.assertEqual(self.sql("SELECT sum(l1d_misses) FROM misses"
                                          " WHERE function GLOB 't_*'"), [(lines,)])
            self.assertEqual(*misses)


@harness.only(harness.AARCH64)
class Stubs(CallsCase):
    def assert_stubs_are_objdumps(self, module):
        listing = self.command(harness.CROSS + "objdump", "-d", "-j", ".plt", module).stdout
        theirs = {(name, int(address, 16))
                  for address, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)}
        ours = set(self.sql("SELECT function, addr FROM functions WHERE module = ?"
                            " AND function GLOB '*@plt'", module.name))
        self.assertGreater(len(ours), 1)
        self.assertLessEqual(ours, theirs)

    def test_beside_thread_local_descriptors_and_with_landing_pads(self):
        library = self.build("lib.c", LIBRARY, "-O1", "-shared", "-fPIC")
        program = self.build("app.c", "int both(void); int one(void) { return 0; }\n"
                             "int two(void) { return 0; } int main(void) { return both(); }",
                             library, "-O1", "-no-pie", "-Wl,-z,force-bti", "-Wl,-z,pac-plt")
        self.tbemu("-calls", "-L", harness.SYSROOT, program)
        self.assert_stubs_are_objdumps(library)
        self.assert_stubs_are_objdumps(program)
        self.assertEqual(self.neighbours("both", "caller"), {"main": 1})
        self.assertEqual(self.neighbours("two", "caller"), {"both": 1})

    def test_of_a_static_programs_indirect_functions(self):
        self.tbemu("-calls", self.build("app.c", "#include <string.h>\n"
                                        "int main(int n, char **v) { return strlen(*v) < 2; }"))
        self.assertEqual([name for name in self.neighbours("main", "callee") if "plt" not in name],
                         ["__strlen_asimd"])
        self.assertEqual(self.sql("SELECT count(*) FROM functions WHERE function = 'strlen@plt'"),
                         [(1,)])
        self.assertEqual(self.sql("SELECT function FROM functions WHERE function GLOB '$*'"), [])


@harness.only(harness.AARCH64)
class Instructions(harness.TestCase):
    def test_neon_has_lanes_and_no_groups(self):
        program = self.build("loop.S", LOOP)
        for options in "hot=4000", "simd=off", "regions=off":
            self.store.unlink(missing_ok=True)
            self.tbemu("-d", "tb-stats", "-jit", options, program)
            self.assertEqual(self.sql("SELECT opcode, sew, lmul, executions, elements / 5000,"
                                      " capacity / 5000 FROM vector_insns ORDER BY addr"),
                             [("add", 32, None, 5000, 4, 4), ("mul", 16, None, 5000, 4, 8),
                              ("ld2", 8, None, 5000, 16, 16)])
        rows = {row["opcode"]: (row["shape"], row["lmul"], row["fill"])
                for row in self.tbstats_json("vector", "--by", "opcode")}
        self.assertEqual(rows["mul"], ("e16", None, 50))
        [loop] = self.tbstats_json("vector", "--by", "loop")
        self.assertEqual((loop["vector_insns"], loop["scalar"], loop["accesses"]),
                         (15000, 15000, 5000))

    def test_classes_and_extensions(self):
        self.tbemu("-d", "tb-stats", self.build("loop.S", LOOP))
        self.assertEqual(
            self.sql("SELECT class, extension FROM insns WHERE executions > 1 ORDER BY addr"),
            [("vector", "advsimd"), ("vector", "advsimd"), ("vector-load", "advsimd"),
             ("float", "fp"), ("integer", "base"), ("branch", "base")])


@harness.only(harness.AARCH64)
class Page(pages.PageTest):
    def test_it_shows_the_code_and_its_lanes(self):
        self.tbemu("-d", "tb-stats", self.build("loop.S", LOOP))
        self.open()
        block = self.tbstats_json("vector", "--by", "block")[0]["block"]
        self.browser.open(self.page, f"#vector-block={block}")
        self.assertRegex(self.text("#vectors td.guest"),
                         r"mul v2\.4h, v2\.4h, v3\.4h\s*e16 · mean vl 4\.0 · 50")
