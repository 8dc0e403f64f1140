"""Vector code: random sequences against what QEMU 10 printed, and the cases at other lengths."""

import os
import signal
from unittest import mock

import differential
import harness
import vector_sequences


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
                    result = self.tbemu("-d", "tb-stats", "-cpu", cpu["QEMU_CPU"], *options, program)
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
