"""Vector code: random sequences against what QEMU 10 printed, and the cases at other lengths."""

import csv
import os
import signal
from unittest import mock

import differential
import harness
import vector_sequences


@harness.only(harness.RISCV64)
class Sequences(harness.TestCase):
    def check(self, batch, digest):
        plain = vector_sequences.PLAIN
        lines = batch.run(plain)
        self.assertEqual(vector_sequences.digest(lines), digest,
                         "`make check-rva23` says how this differs from QEMU")
        for options in vector_sequences.OPTIONS[:2]:
            vector_sequences.compare(batch, plain, lines, [harness.TBEMU, *options])


for batch, digest in vector_sequences.KEPT.items():
    setattr(Sequences, f"test_seed_{batch.seed}",
            lambda self, batch=batch, digest=digest: self.check(batch, digest))


@harness.only(harness.RISCV64)
class Programs(harness.TestCase):
    def test_the_cases_hold_at_other_lengths(self):
        for source in sorted((harness.GUESTS / "cases").glob("rvv_*.c")):
            for vlen in (256, 1024):
                with self.subTest(source=source.name, vlen=vlen):
                    result = self.tbemu("-cpu", f"rv64,v=true,vlen={vlen}", "-jit", "hot=100",
                                        harness.guest(source), status=None)
                    self.assertEqual(result.stdout, source.with_suffix(".expected").read_text())

    def test_every_instruction_has_qemus_count(self):
        program = harness.guest("strip_mined.c", "-O2", *differential.FREESTANDING,
                                "-march=rv64gcv")
        for vlen in (128, 256):
            cpu = {"QEMU_CPU": f"rv64,v=true,vlen={vlen},vext_spec=v1.0"}
            output = self.qemu(program, env=cpu).stdout
            with mock.patch.dict(os.environ, cpu):
                want = differential.qemu_counts(program, self.dir / "log")
            self.assertGreater(want.total(), 3000)
            for options in [[], ["-jit", "hot=0"], ["-jit", "hot=10"], ["-singlestep"]]:
                with self.subTest(vlen=vlen, options=options):
                    self.store.unlink(missing_ok=True)
                    result = self.tbemu("-d", "tb-stats", "-cpu", cpu["QEMU_CPU"], *options,
                                        program)
                    self.assertEqual(result.stdout, output)
                    got = differential.stored_counts(self.store)
                    self.assertIsNone(differential.count_difference(got, want))

    def test_a_processor_without_the_elements_refuses_them(self):
        program = self.build("one.S", ".globl _start\n_start: vsetivli zero, 4, e16, m1, ta, ma\n"
                             "vadd.vv v1, v2, v3\n vfadd.vv v1, v2, v3\n"
                             "li a0, 0\n li a7, 93\n ecall\n",
                             "-static", "-nostdlib", "-march=rv64gv")
        self.tbemu(program)
        self.tbemu("-cpu", "rva23u64", program, status=-signal.SIGILL)  # Zvfhmin, but not Zvfh
        self.tbemu("-cpu", "rv64", program, status=-signal.SIGILL)


GATHER = """// flags: -O2 -g -static -march=rv64gcv
#include <stdint.h>
int32_t table[8] = {10, 11, 12, 13, 14, 15, 16, 17}, out[4];
uint8_t offsets[4] = {28, 0, 8, 4};
__attribute__((noinline)) void gather(void) {
    __asm__ volatile("vsetivli zero, 4, e32, m1, tu, mu\\n vle8.v v1, (%0)\\n"
                     "vluxei8.v v2, (%1), v1\\n"
                     "vmv.v.i v0, 11\\n vse32.v v2, (%2), v0.t\\n vfrec7.v v3, v2"
                     : : "r"(offsets), "r"(table), "r"(out) : "memory");
}
int main(void) { for (int i = 0; i < 3000; i++) gather(); return out[0] != 17; }
"""


@harness.only(harness.RISCV64)
class Reports(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = self.build("gather.c", GATHER)

    def test_each_active_element_is_traced(self):
        at = harness.symbols(self.program)
        turn = [*(("read", at["offsets"] + i, n) for i, n in enumerate([28, 0, 8, 4])),
                *(("read", at["table"] + n, 10 + n // 4) for n in [28, 0, 8, 4]),
                *(("write", at["out"] + 4 * i, n) for i, n in [(0, 17), (1, 10), (3, 11)])]
        for source in ("soft", "trap"):
            self.store.unlink(missing_ok=True)
            self.tbemu("-pt", source, "-jit", "hot=50", "-vartrace", "reads,writes,only=gather",
                       self.program)
            table = self.tbstats("vars", "-n", 0, "--format", "csv").stdout
            rows = csv.DictReader(table.splitlines())
            got = [(row["kind"], int(row["data_addr"], 0), int(row["raw"], 0)) for row in rows]
            got = [access for access in got if access[1] in {address for _, address, _ in turn}]
            self.assertEqual(got[:len(turn)], turn)
            self.assertTrue(got == turn * 3000)

    def test_reports_name_vector_code_and_its_data(self):
        self.tbemu("-calls", "-pt", "soft", "-jit", "hot=50", self.program)
        data = self.tbstats("data", "--function", "gather", "--by", "variable").stdout
        for variable in ("offsets", "table", "out"):
            self.assertRegex(data, rf"3,000 .*\b{variable}\b|\b{variable}\b.* 3,000")
        self.assertIn("vluxei8.v v2,(", self.tbstats("show", "gather").stdout)
        self.assertRegex(self.tbstats("jit", "--by", "helper").stdout, r"vfrec7\.v")
        self.assertIn("main;gather", self.tbstats("export", "folded", "-o", "-").stdout)
        self.assertIn("gather", self.tbstats("pt", "report", "--section", "functions").stdout)
