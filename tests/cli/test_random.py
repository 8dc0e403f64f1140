"""Random instruction sequences give QEMU's registers, memory, flags and counts, whatever -jit says.

TCG_STATS_SEEDS=FIRST-LAST (or one number) chooses the seeds.
"""

import os
import random
import re

import differential
import harness
import instructions
import sequences

FIRST, _, LAST = os.environ.get("TCG_STATS_SEEDS", "1").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
SWITCHES = re.findall(r"X\((\w+), +SWITCH, 1,",
                      (harness.ROOT / "tcg-stats/jit/options.h").read_text())
STRESS = ["hot=0", "hot=1", "hot=3", "hot=0,regs=3", "hot=5,regs=3", "regions=off,regs=3",
          "hot=0,regs=6", "hot=0,cache=16K", "hot=2,cache=16K"]


def plain(setting):
    return ["-jit", f"verify=on,{setting}"]


def counted(setting):
    return ["-d", "tb-stats", *plain(setting)]


def combinations(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        off = [f"{switch}=off" for switch in rng.sample(SWITCHES, rng.randint(2, 5))]
        yield ",".join([*off, f"hot={rng.choice([0, 2, 7])}", f"regs={rng.randint(3, 16)}"])


@harness.only(harness.RISCV64)
class Random(harness.TestCase):
    def agree(self, members, seed, runs, **setting):
        """Stops at the first difference: one fault would show under most of the runs."""
        batch = differential.Batch(self.dir, members, differential.Setting(seed, **setting))
        for options in runs:
            difference = batch.difference(options)
            if difference:
                self.fail(differential.explain(batch, options, *difference))
        return batch

    def test_each_instruction(self):
        settings = ["hot=0", "hot=0,regs=3", "hot=0,v3=off", "opt=off", "hardfp=off", "pin=off"]
        for seed in SEEDS:
            self.agree(sequences.singles(seed), seed, [[], *map(plain, settings)])

    def test_each_switch_off(self):
        self.assertIn("regions", SWITCHES)
        for seed in SEEDS:
            self.agree(sequences.mixtures(seed, 120, []), seed,
                       [*(counted(f"{switch}=off,hot=0") for switch in SWITCHES),
                        *(plain(f"{switch}=off,hot=4") for switch in SWITCHES)])

    def test_regions_few_registers_and_a_tiny_cache(self):
        for seed in SEEDS:
            settings = [*STRESS, *combinations(seed, 3)]
            self.agree(sequences.mixtures(seed, 200, []), seed,
                       [[], ["-d", "tb-stats"], *map(plain, settings), *map(counted, settings),
                        ["-one-insn-per-tb", *counted("hot=2")],
                        ["-pt", "soft", *counted("hot=2")]])

    def test_zicond(self):
        for seed in SEEDS:
            self.agree(sequences.mixtures(seed, 60, instructions.ZICOND), seed,
                       [[], *map(plain, ["hot=0", "hot=0,regs=3", "opt=off"])])

    def test_faults_are_precise(self):
        for seed in SEEDS:
            settings = [*STRESS, "opt=off", "pin=off,hot=0", *combinations(seed, 3)]
            batch = self.agree(sequences.mixtures(seed, 100, instructions.FAULTING), seed,
                               [[], plain("hot=0"), *map(counted, settings),
                                ["-pt", "soft", *counted("hot=2")]])
            self.assertGreater(len(batch.faults), 100)

    def test_traps_are_precise(self):
        for seed in SEEDS:
            settings = ["hot=0", "hot=3", "hot=0,regs=3", "hardfp=off"]
            batch = self.agree(sequences.mixtures(seed, 50, instructions.TRAPPING), seed,
                               [[], *map(counted, settings)])
            self.assertGreater(len(batch.faults), 50)

    def test_high_addresses(self):
        """Code that straddles 2 GiB or 4 GiB, where host code needs wider constants."""
        if b"__asan_init" in harness.TBEMU.read_bytes():
            self.skipTest("the address sanitizer leaves only 2 GiB")
        for seed in SEEDS:
            for address in [2**31 - 0x4000, 2**32 - 0x4000]:
                self.agree(sequences.mixtures(seed, 50, instructions.FAULTING), seed,
                           [[], *map(counted, ["hot=0", "hot=3,regs=3"])], address=address)

    def test_timer_signals_change_nothing(self):
        for seed in SEEDS:
            settings = ["hot=200", "hot=0", "hot=0,regs=3", "hot=20,cache=16K"]
            self.agree(sequences.mixtures(seed, 30, [], times=3000), seed,
                       [[], *map(counted, settings), ["-pt", "soft", *counted("hot=2")]], tick=100)
