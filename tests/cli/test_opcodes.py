"""The opcode, class and extension of each instruction, in the view `insns` and in `top`."""

import lzma
import re

import harness
import suites


class Opcodes(harness.TestCase):
    @harness.only(harness.RISCV64)
    def test_the_view_agrees_with_objdump_and_top(self):
        program = suites.build(self, "new", "rotates")
        self.tbemu("-d", "tb-stats", program)
        listing = self.command(harness.CROSS + "objdump", "-d", "-M", "no-aliases", program).stdout
        mnemonics = {int(addr, 16): name for addr, name
                     in re.findall(r"^ +(\w+):\t\w{8} +\t([\w.]+)", listing, re.M)}
        found = {addr: opcode for addr, opcode in self.sql("SELECT addr, opcode FROM insns")
                 if addr in mnemonics}
        self.assertGreater(len(set(found.values())), 30)
        self.assertEqual(found, {addr: re.sub(r"\.(aq|rl|aqrl)$", "", mnemonics[addr])
                                 for addr in found})
        self.assertEqual(self.sql("SELECT function, class, extension, executions FROM insns"
                                  " WHERE opcode = 'rolw'"),
                         [("rotates", "integer", "zbb", suites.TURNS)])
        for by in "opcode", "class", "extension":
            self.assertCountEqual(
                self.sql(f"SELECT {by}, sum(executions) FROM insns WHERE executions GROUP BY 1"),
                [(row[by], row["retired"]) for row in self.tbstats_json("top", "--by", by, "-n", 0)
                 if row["retired"]])

    def test_tbstats_fills_them_when_it_saves_a_killed_run(self):
        text = "#include <signal.h>\nint main(void) { return raise(SIGKILL); }"
        self.tbemu("-d", "tb-stats", self.build("killed.c", text), status=-9)
        self.tbstats("runs")
        self.assertEqual(self.sql("SELECT count(*) > 500, sum(class IS NULL) FROM insns"), [(1, 0)])

    def test_a_run_of_format_1_has_them_only_in_top(self):
        self.store.write_bytes(
            lzma.decompress((harness.ROOT / "tests/stores/format-1.db.xz").read_bytes()))
        self.assertIn("load", [row["class"] for row in
                               self.tbstats_json("top", "--by", "class", "--run", 1)])
        self.assertEqual(self.sql("SELECT DISTINCT opcode, class, extension FROM insns"),
                         [(None, None, None)])
