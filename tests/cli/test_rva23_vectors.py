"""Random sequences of vector instructions against QEMU 10. TCG_STATS_SEEDS=2-5 tries others."""

import os

import harness
import trixie
from vector_sequences import KEPT, ONES, OPTIONS, PLAIN, Batch, compare, cpu, digest

FIRST, _, LAST = os.environ.get("TCG_STATS_SEEDS", "1").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
CPUS = {"128": cpu(128), "256": cpu(256), "512": cpu(512), "1024": cpu(1024),
        "128_with_ones": cpu(128, ONES), "1024_with_ones": cpu(1024, ONES)}


def reference():
    """With its blocks chained, QEMU 10 can go by an earlier vl, and write past the present one."""
    return [trixie.qemu(), "-d", "nochain"]


@harness.only(harness.RISCV64)
class Sequences(harness.TestCase):
    def test_the_kept_digests_are_qemus(self):
        qemu = reference()
        outputs = {batch: batch.run(qemu) for batch in KEPT}
        self.assertEqual([digest(lines) for lines in outputs.values()], list(KEPT.values()))
        for batch, lines in outputs.items():
            compare(batch, qemu, lines, PLAIN)

    def check_cycle(self, processor, seed):
        """Every form of every instruction comes first in a sequence at every SEW and LMUL."""
        qemu = reference()
        cycle = int(Batch(processor, seed, 0, 1).run(qemu)[0].split()[1])
        batch = Batch(processor, seed, 0, cycle)
        wanted = batch.run(qemu)
        rows = [line.split() for line in wanted[1:]]
        self.assertEqual(len({(form, shape) for _, form, shape, _, _ in rows}), cycle)
        self.assertEqual({form for _, form, _, traps, _ in rows if traps == "0"},
                         {form for _, form, _, _, _ in rows}, "a form never ran without a trap")
        for emulator in [PLAIN, *([harness.TBEMU, *options] for options in OPTIONS)]:
            compare(batch, qemu, wanted, emulator)


for number, (name, processor) in enumerate(CPUS.items()):
    for seed in SEEDS:
        setattr(Sequences, f"test_vlen_{name}_seed_{seed}",
                lambda self, args=(processor, seed * len(CPUS) + number): self.check_cycle(*args))
