"""AArch64's instructions give QEMU's registers, memory, flags, signals and counts, whatever -jit
says. `make check-aarch64` runs many more sequences, against Debian 13's QEMU 10.

TCG_STATS_SEEDS=FIRST-LAST (or one number) chooses the seeds. TCG_STATS_FORMS is a regular
expression that chooses among the forms of a64_forms.py, such as '^sq.*8h'.
"""

import os
import re

import a64_differential
import a64_forms
import a64_sequences
import harness
import trixie
from test_random import SEEDS, STRESS, SWITCHES, combinations, counted, plain

LONG = bool(os.environ.get("TCG_STATS_DOWNLOADS"))
FORMS = os.environ.get("TCG_STATS_FORMS", "")

# QEMU 7.2 lacks dc cvap, and extends the sign of one conversion's result to 32 bits.
WANTED = FORMS if LONG else f"^(?!dc cvap|fcvtzs h, h, #).*(?:{FORMS})"
# No QEMU has AArch32's ID registers, which Linux emulates.
AVOIDED = [a64_forms.Pattern.of("1101010100 1 11 000 0000 001.")]
AVOIDED += [] if LONG else [a64_forms.Pattern.of(text) for text in [
    "1101010100 0 01 011 0111 1100 001",  # dc cvap
    "01011110 .1110000 11..10",  # QEMU 7.2 runs these reserved words
    "0.001110 .1110000 11..10",
    "0.101111 00000... 111111",
    "0...1110 1111100. 111110"]]  # and aborts on some of these
SCALE = 10 if LONG else 1

# Where our text is meant to differ, in "OURS | THEIRS": objdump refuses one load whose registers
# overlap, names a register of Armv8-R, and does not ignore the spare bits of `msr ssbs`.
MEANT = r": ldpsw .* \| \.inst|mpuir_el1|: msr ssbs, .* msr s0_"


def misspelt(batch):
    """Of a batch of strays, an example for each pair of mnemonics."""
    log = batch.run(["-d", "in_asm"]).stderr.decode()
    texts = {int(at, 16): text for at, text in re.findall(r"^0x(\w+): +\w+ +(.*)", log, re.M)}
    wrong = {}
    for member, is_undefined in zip(batch.members, batch.output[::8]):
        address = batch.symbols[member.name] + 8  # after two moves
        ours, (word, theirs) = texts[address], batch.listing[address]
        theirs = re.sub(r"\s*(//|;).*", "", re.sub(r"(\w+) <.*", r"0x\1", theirs))
        line = f"{word:08x}: {ours} | {theirs}"
        if ours != theirs and not (is_undefined and ".inst" in ours or re.search(MEANT, line)):
            wrong[ours.split()[0], theirs.split()[0]] = line
    return [*wrong.values()]


@harness.only(harness.AARCH64)
class Random(harness.TestCase):
    def agree(self, members, seed, runs, cpu="neoverse-n1"):
        """Stops at the first difference: one fault would show under most of the runs."""
        qemu = trixie.unpacked("usr/bin/qemu-aarch64") if LONG else harness.QEMU
        batch = a64_differential.Batch(self.dir, members, seed, [qemu, "-cpu", cpu])
        for options in runs:
            wrong = batch.wrong(options)
            if wrong:
                self.fail(batch.explain(wrong, options))
            if "tb-stats" in options:
                self.assertIsNone(batch.miscounted(), options)
        return batch

    def test_each_form(self):
        settings = ["simd=off", "hot=0"]
        settings += ["hot=0,regs=3", "v3=off", "opt=off", "hardfp=off", "pin=off"] * LONG
        for seed in SEEDS:
            members = a64_sequences.singles(seed, WANTED, rounds=24 if LONG else 12, copies=SCALE)
            self.agree(members, seed, [*map(plain, settings), []])

    def test_the_sequences_reach_every_row(self):
        seed = SEEDS[0]
        members = [*a64_sequences.singles(seed, "", 1), *a64_sequences.mixtures(seed, "", 60)]
        batch = self.agree(members, seed, [])
        words = {batch.listing[address][0] for address in batch.counts.keys() | batch.faults.keys()}
        self.assertGreater(len(a64_forms.rows()), 500)
        missed = [row.text for row in a64_forms.patterns() if not any(map(row.fits, words))]
        self.assertEqual(missed, [])

    def test_each_switch_off(self):
        for seed in SEEDS:
            self.agree(a64_sequences.mixtures(seed, WANTED, 60 * SCALE), seed,
                       [plain(f"{switch}=off,hot={hot}") for switch in SWITCHES
                        for hot in [0, 4][:1 + LONG]])

    def test_regions_few_registers_and_a_tiny_cache(self):
        for seed in SEEDS:
            settings = [*STRESS, *combinations(seed, 3)] if LONG else STRESS[::4]
            self.agree(a64_sequences.mixtures(seed + 1000, WANTED, 120 * SCALE), seed,
                       [[], ["-d", "tb-stats"], *map(plain, settings), *map(counted, settings),
                        ["-one-insn-per-tb", *counted("hot=2")],
                        ["-pt", "soft", *counted("hot=2")]])

    def test_an_older_processor_lacks_the_same_forms(self):
        for seed in SEEDS:
            members = a64_sequences.singles(seed, f"^(?!mrs|msr)(?:{WANTED})", rounds=1)
            batch = self.agree(members, seed, [["-cpu", "cortex-a53"]], cpu="cortex-a53")
            self.assertGreater(len(batch.faults), 0 if FORMS else 500)

    def test_the_same_words_are_undefined_and_the_rest_have_objdumps_text(self):
        for seed in SEEDS:
            members = a64_sequences.strays(seed, 7000 * SCALE, AVOIDED)
            batch = self.agree(members, seed, [["-jit", "verify=on"]])
            self.assertAlmostEqual(batch.output.count(1) / len(members), 0.5, delta=0.25)
            self.assertEqual(misspelt(batch), [])
