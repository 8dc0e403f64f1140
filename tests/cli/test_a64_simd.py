"""AArch64's vector accesses under the probes of -model and -vartrace, which leave them inline."""

import harness
from test_values import ValuesCase

LATEST = "run = (SELECT max(run) FROM runs)"

# Each access is to lines that nothing has touched. The first lies in two of them.
PROGRAM = """.globl _start
    .type _start, @function
    _start: adrp x0, area; add x0, x0, :lo12:area
        ldur q0, [x0, 56]
        fadd d1, d0, d0
        str s0, [x0, 128]
        add x1, x0, 192
        ld2 {v2.4s, v3.4s}, [x1]
        add x1, x0, 256
        st1 {v3.4s}, [x1]
        add x1, x0, 320
        st1 {v2.h}[2], [x1]
        mov x0, 0; mov x8, 93; svc 0
    .size _start, . - _start
    .data
    .balign 64
    area: .skip 56; .quad 11, 12
        .skip 120; .word 1, 0, 2, 0, 3, 0, 4, 5
        .skip 160
"""


@harness.only(harness.AARCH64)
class Probes(ValuesCase):
    def setUp(self):
        super().setUp()
        self.program = self.build("accesses.S", PROGRAM)

    def test_they_change_no_translation_statistic(self):
        figures = []
        for options in (["-d", "tb-stats"], ["-model", "default"], ["-vartrace", "reads,writes"]):
            self.tbemu(*options, "-jit", "hot=0", self.program)
            figures.append(self.sql("SELECT ops, ops_opt, host_bytes, host_insns, helper_calls"
                                    f" FROM translations WHERE {LATEST} ORDER BY translation"))
        self.assertEqual(figures, figures[:1] * 3)
        self.assertEqual({row[-1] for row in figures[0]}, {0})

    def test_the_model_is_asked_for_every_line(self):
        for options in "hot=4000", "hot=0", "simd=off":
            self.tbemu("-model", "default", "-jit", options, self.program)
            self.assertEqual(self.sql(f"SELECT l1d_misses FROM misses WHERE {LATEST}"
                                      " AND l1d_misses ORDER BY addr"), [(2,)] + [(1,)] * 4)

    def test_each_word_is_traced(self):
        area = harness.symbols(self.program)["area"]
        for options in "hot=4000", "hot=0,regs=3":
            self.trace("reads,writes", "-jit", options, self.program)
            found = [(row["kind"], int(row["data_addr"], 0) - area, int(row["value"], 0))
                     for row in self.rows()]
            self.assertEqual(found, [
                ("read", 56, 11), ("read", 64, 12), ("write", 128, 11),
                ("read", 192, 1), ("read", 200, 2), ("read", 208, 3), ("read", 216, 5 << 32 | 4),
                ("write", 256, 0), ("write", 264, 5 << 32), ("write", 320, 2)])
