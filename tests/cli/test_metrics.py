"""Translation statistics against figures worked out by hand, on tests/guest/worked.S.

Every function ends in `ret`: two ops (get ra, return) and, since ra has no host register, one fill.
a0, a1, sp and fa0 have host registers. s9 to s11 do not, and two host registers are free for them.
"""

import harness


@harness.only(harness.RISCV64)
class Worked(harness.TestCase):
    def figures(self, function, jit="verify=on"):
        self.tbemu("-d", "tb-stats", "-jit", jit, harness.guest("worked.S"))
        names = "guest_insns ops ops_opt spills syncs fills helper_calls".split()
        [row] = self.sql(f"SELECT {', '.join(names)} FROM blocks"
                         " WHERE function = ? AND run = (SELECT max(run) FROM runs)", function)
        return dict(zip(names, row))

    def check(self, function, jit="verify=on", **expected):
        figures = self.figures(function, jit)
        self.assertEqual({name: figures[name] for name in expected}, expected)

    def test_two_additions_become_one(self):
        # Twice (get, add, set), and then once.
        self.check("folded", guest_insns=3, ops=8, ops_opt=5, spills=0, syncs=0, fills=1)

    def test_without_the_optimiser_no_op_goes(self):
        self.check("folded", "opt=off", ops=8, ops_opt=8)

    def test_without_pinning_each_register_is_loaded_and_stored(self):
        self.check("folded", "pin=off", spills=0, syncs=1, fills=2)

    def test_registers_in_memory(self):
        # get, get, add, set: two loads and one store.
        self.check("in_memory", ops=6, ops_opt=6, spills=0, syncs=1, fills=3)

    def test_three_values_for_two_registers(self):
        # The store can fault, so all three sums are kept until it: s9 is spilled to make room for
        # s11. The three zeros go straight to memory.
        # Before: 3 (get, add, set), (get, get, store), 3 (const, add, set).
        # After: get, 3 (add, set), (get, store), 3 (const, set).
        self.check("crowded", ops=23, ops_opt=17, spills=1, syncs=3, fills=1)

    def test_with_registers_to_spare_nothing_is_spilled(self):
        self.check("crowded", "pin=off", spills=0, syncs=3, fills=3)

    def test_a_loaded_word_is_already_extended(self):
        # (get, load, set), (get, add, sext, set), and then only the first three.
        self.check("extended", ops=9, ops_opt=5)

    def test_a_helper_call(self):
        self.check("classify", helper_calls=1, spills=0)

    def test_a_scaled_index(self):
        # 2 (get, shift, set), (get, get, add, set), and then get, zext, get, addscaled, set.
        self.check("indexed", ops=12, ops_opt=7, helper_calls=0)
