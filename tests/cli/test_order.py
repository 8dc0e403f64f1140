"""tbstats order, with the linkers that read its files."""

import harness

STAGES = "compare/stages.c"


def stages(symbols):
    return "".join(name[-1] for name in symbols if name[:-1] == "stage_")


class Order(harness.TestCase):
    def record(self, *inputs, store=harness.STORE):
        for letters in inputs:
            self.tbemu("-d", "tb-stats", "-o", store, harness.guest(STAGES), letters)

    def order(self, *args):
        return stages(self.tbstats("order", *args).stdout.splitlines())

    def pages(self, store):
        """Code with no symbol, such as the PLT, cannot be ordered."""
        return harness.sql(self.dir / store, "SELECT count(DISTINCT addr / 4096) FROM insns"
                                             " WHERE executions > 0"
                                             " AND function NOT GLOB 'sub_*'")[0][0]

    def test_methods(self):
        self.record("dbbaaa", "ec")
        self.record("dfc", store="other.db")
        self.assertEqual(self.order(), "ec")
        self.assertEqual(self.order("--run", 1), "dba")
        self.assertEqual(self.order("other.db", "tb-stats.db@2"), "dfce")
        for method, expected in {"call_order": "dbaecf", "call_order_fair": "debfca",
                                 "frequency": "adbcef", "alphabetical": "abcdef"}.items():
            self.assertEqual(self.order(harness.STORE, "other.db", "--method", method), expected)
        self.assertEqual(self.tbstats("order").stdout.splitlines(), [name for name, in self.sql(
            "SELECT function FROM functions WHERE run = 2 AND retired"
            " AND function NOT GLOB 'sub_*' AND function NOT GLOB '*@plt'"
            " GROUP BY function ORDER BY min(first_call) NULLS LAST")])

    def relink(self, linker, flags, order_flag):
        source = harness.GUESTS / STAGES
        flags = [*harness.guest_flags(source), "-g0", *flags]
        before = harness.compile_guest(source, self.dir / "before", *flags)
        output = self.tbemu("-d", "tb-stats", before, "eafdb").stdout
        self.tbstats("order", "--linker", linker, "-o", "order")
        after = harness.compile_guest(source, self.dir / "after", *flags,
                                      f"{order_flag}{self.dir / 'order'}")
        self.assertEqual(self.qemu(after, "eafdb").stdout, output)
        addresses = harness.symbols(after)
        self.assertEqual(stages(sorted(addresses, key=addresses.get)).replace("c", ""), "eafdb")

        self.tbemu("-d", "tb-stats", "-o", "after.db", after, "eafdb")
        old = self.tbstats_json("order", "--verify", before)
        new = self.tbstats_json("order", "--verify", after)
        self.assertEqual(new["found"], len(self.tbstats("order").stdout.splitlines()))
        self.assertEqual((old["pages_before"], old["pages_after"], new["pages_before"]),
                         (self.pages(harness.STORE),) * 3)
        self.assertAlmostEqual(new["pages_after"], self.pages("after.db"), delta=1)
        self.assertLess(new["pages_after"], new["pages_before"] - 2)

    def test_lld(self):
        harness.require("ld.lld-19")
        (self.dir / "ld.lld").symlink_to(harness.run("which", "ld.lld-19").stdout.strip())
        self.relink("lld", ["-B", self.dir, "-fuse-ld=lld"], "-Wl,--symbol-ordering-file=")

    @harness.both
    def test_gnu_ld(self):
        self.relink("ld", [], "-Wl,-T,")

    def test_a_library(self):
        source = harness.GUESTS / STAGES
        flags = ["-O1", "-shared", "-fPIC", "-ffunction-sections", "-Dmain=run", "-nostartfiles"]
        library = harness.compile_guest(source, self.dir / "libstages.so", *flags)
        program = self.build("user.c", "int run(int, char **);\n"
                             "int main(int argc, char **argv) { return run(argc, argv); }", library)
        self.tbemu("-d", "tb-stats", "-L", harness.SYSROOT, program, "cab")
        main = self.tbstats("order").stdout
        self.assertIn("main\n", main)
        self.assertNotRegex(main, "plt|stage|sub_")
        self.assertEqual(self.tbstats("order", "--module", "libst*").stdout,
                         "run\nstage_c\nstage_a\nstage_b\n")
        self.tbstats("order", "--module", "libst*", "--linker", "ld", "-o", "order.ld")
        harness.compile_guest(source, self.dir / "new.so", *flags, f"-Wl,-T,{self.dir}/order.ld")
        for file, in_order in (library, 2), ("new.so", 4):
            report = self.tbstats_json("order", "--module", "libst*", "--verify", file)
            self.assertEqual((report["symbols"], report["in_order"]), (4, in_order))
        self.assertIn("must name one", self.tbstats("order", "--module", "lib*", status=1).stderr)
        self.assertIn("did you mean 'libstages.so'",
                      self.tbstats("order", "--module", "libstage.so", status=1).stderr)

    def test_symbols_are_not_demangled(self):
        program = self.build("shape.cc", "struct Shape { int size; Shape(); };\n"
                             "Shape::Shape() : size(0) {}\nint main() { return Shape().size; }",
                             "-static", "-ffunction-sections")
        self.tbemu("-d", "tb-stats", program)
        self.assertIn("main\n_ZN5ShapeC1Ev\n", self.tbstats("order").stdout)
        self.assertIn(".text._ZN5ShapeC2Ev", self.tbstats("order", "--linker", "ld").stdout)

    def test_runs_that_cannot_be_used(self):
        self.record("ba")
        self.tbemu("-d", "tb-stats:jit", self.build("bare.c", "int main(void) {}", "-static", "-s"))
        result = self.tbstats("order", harness.STORE)
        self.assertEqual(stages(result.stdout.splitlines()), "ba")
        self.assertIn("did not load stages: 1", result.stderr)
        self.assertIn("stripped", self.tbstats("order", status=1).stderr)
        self.assertIn("-d tb-stats",
                      self.tbstats("order", "--method", "frequency", status=1).stderr)
        self.assertIn("did you mean",
                      self.tbstats("order", "--method", "call-order", status=2).stderr)
        self.assertIn("not an ELF", self.tbstats("order", "--verify", self.store, status=1).stderr)
