"""Statistics are exact: QEMU's count at every instruction, and the same figures on every run."""

import differential
import harness
import sequences

PROGRAMS = sorted((harness.GUESTS / "freestanding").glob("*.c"))
BUILDS = [["-O0"], ["-O2"],
          ["-Os", differential.WITH_BITMANIP,
           *harness.pick(riscv64=["-msave-restore"], aarch64=[])]]

STATISTICS = [
    """SELECT b.module, b.addr, t.region, t.executions, t.ops, t.ops_opt, t.host_bytes,
              t.host_insns, t.cold_bytes, t.spills, t.syncs, t.fills, t.helper_calls
       FROM translations t JOIN blocks b USING (run, block) ORDER BY t.translation""",
    """SELECT module, addr, guest_insns, guest_bytes, executions, retired, translations,
              invalidations, spanning, ops, ops_opt, host_bytes, host_insns, cold_bytes, spills,
              syncs, fills, helper_calls
       FROM blocks ORDER BY module, addr, guest_bytes""",
]


def freestanding(source, flags):
    return harness.guest(source, *flags, *differential.FREESTANDING, "-lgcc")


class ExactCounts(harness.TestCase):
    def profile(self, *args):
        self.store.unlink(missing_ok=True)
        return self.tbemu("-d", "tb-stats", *args, text=False).stdout

    def test_every_instruction_has_qemus_count(self):
        for source, flags in [(source, flags) for source in PROGRAMS for flags in BUILDS]:
            program = freestanding(source, flags)
            output = self.qemu(program, text=False).stdout
            want = differential.qemu_counts(program, self.dir / "log")
            self.assertGreater(want.total(), 10000)
            for options in [[], ["-jit", "hot=0"], ["-jit", "hot=10,cache=16K"], ["-jit", "hot=40"],
                            ["-singlestep"]]:
                with self.subTest(source=source.name, flags=flags, options=options):
                    self.assertEqual(self.profile(*options, program), output)
                    got = differential.stored_counts(self.store)
                    self.assertIsNone(differential.count_difference(got, want))
                    self.assertEqual(self.sql("SELECT retired FROM runs"), [(want.total(),)])

    def test_inlining_changes_no_edge(self):
        program = freestanding(harness.GUESTS / "freestanding/callees.c", ["-O2"])
        with_caller = """SELECT DISTINCT b.function FROM translations t JOIN blocks b USING (block)
                         JOIN translations head ON head.translation = t.region
                         JOIN blocks h ON h.block = head.block WHERE h.function != b.function"""
        edges = "SELECT source, target, kind, count FROM edges ORDER BY 1, 2, 3"
        self.profile("-calls", "-jit", "regions=off", program)
        want = self.sql(edges), self.tbstats("export", "folded", "-o", "-").stdout
        for hot in (0, 10, 40):
            self.profile("-calls", "-jit", f"hot={hot}", program)
            self.assertEqual((self.sql(edges), self.tbstats("export", "folded", "-o", "-").stdout),
                             want)
        inlined = {"branches", "calls", "asks_the_system", "skips", "stub", "jumps_on", "nests",
                   "nests_twice", "through"}
        self.assertLessEqual(inlined, {name for name, in self.sql(with_caller)})
        self.profile("-jit", "hot=40,inlining=off", program)
        self.assertNotIn(("skips",), self.sql(with_caller))

    def statistics(self, *args):
        self.profile(*args)
        return [self.sql(query) for query in STATISTICS]

    def assert_repeatable(self, *args):
        first = self.statistics(*args)
        self.assertTrue(all(first))
        for options in [[], ["-pt", "soft"], ["-pt", "soft,ring=1M"], ["-calls", "-bbv", 1000]]:
            with self.subTest(args=args, options=options):
                for got, want in zip(self.statistics(*options, *args), first):
                    self.assertEqual([(a, b) for a, b in zip(got, want) if a != b][:3], [])
                    self.assertEqual(len(got), len(want))

    def test_statistics_repeat_with_and_without_markers(self):
        for source in PROGRAMS:
            self.assert_repeatable(freestanding(source, ["-O2"]))

    def test_statistics_repeat_in_inlined_callees(self):
        program = freestanding(harness.GUESTS / "freestanding/callees.c", ["-O2"])
        self.assert_repeatable("-jit", "hot=40", program)

    def test_counting_does_not_change_what_children_promote(self):
        """Without counts, a first translation's counters are not the recording's. A parent and its
        child run at once, so only the order within a process repeats."""
        query = """SELECT process, addr, promoted, t.host_bytes FROM translations t
                   JOIN blocks USING (block) ORDER BY process, translation"""
        got = []
        for level in ("jit", "all"):
            self.store.unlink(missing_ok=True)
            self.tbemu("-d", f"tb-stats:{level}", "-jit", "hot=100,share=off",
                       harness.guest("recorded.c"), 90, "fork", 30, "fork", 60)
            got.append(self.sql(query))
        self.assertEqual(got[0], got[1])

    def test_many_short_threads_make_a_block_hot(self):
        work = """SELECT sum(t.executions), max(promoted) FROM translations t
                  JOIN blocks USING (block) WHERE function = 'work'"""
        for threads, promoted in [(3, 0), (30, 1)]:
            self.profile("-jit", "hot=100", harness.guest("recorded.c"), *["thread", 10] * threads)
            self.assertEqual(self.sql(work), [(10 * threads, promoted)])

    def test_statistics_repeat_in_a_dynamic_program(self):
        program = harness.guest(harness.pick(riscv64="cases/fp_rounding.c",
                                             aarch64="aarch64/cases/flags.c"), "-O2")
        self.assert_repeatable("-L", harness.SYSROOT, program)

    @harness.only(harness.RISCV64)
    def test_statistics_repeat_while_the_cache_flushes(self):
        batch = differential.Batch(self.dir, sequences.mixtures(1, 60, []), differential.Setting(1))
        self.assert_repeatable("-jit", "hot=3,regs=5,cache=16K", batch.program)
        self.assertGreater(self.sql("SELECT sum(invalidations) FROM blocks")[0][0], 0)
