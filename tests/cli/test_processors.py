"""What -cpu takes, what it tells the guest, and which instructions it lets run."""

import re
import signal

import harness
import legality

# An instruction of each extension.
WORDS = {
    "m": 0x02b542b3, "zmmul": 0x02b502b3, "a": 0x00b522af, "f": 0x00000053, "d": 0x02000053,
    "c": 0x0285, "zicsr": 0xc01022f3, "zifencei": 0x0000100f, "zba": 0x20b522b3, "zbb": 0x60051293,
    "zbc": 0x0ab512b3, "zbs": 0x28b512b3, "zicond": 0x0eb552b3, "zicbom": 0x0015200f,
    "zicboz": 0x0045200f, "zawrs": 0x01d00073, "zfa": 0xf0180053, "zfhmin": 0x40200053,
    "zfh": 0x04000053, "zcb": 0x9d61, "zcmop": 0x6081, "zimop": 0x81c542f3, "v": 0x010572d7,
    "zvbb": 0x4a2520d7, "hints": 0x00156013,
}
GC = "hints m zmmul a f d c zicsr zifencei"
RV64 = f"{GC} zba zbb zbc zbs zicbom zicboz zawrs zfa"
RVA23 = " ".join(WORDS.keys() - {"zbc", "zfh", "zifencei"})
LLVM = "rv64,zfa=false,zba=false,zbb=false,zbc=false,zbs=false"
GNU = "rv64i,m=true,a=true,f=true,d=true,c=true,zicsr=true,zifencei=true,zmmul=true"
RUNS = {
    "any": " ".join(WORDS), "max": " ".join(WORDS), "rv64i": "hints", "sifive-u54": GC, GNU: GC,
    "rv64i,g=on,c=on": GC, "rv64": RV64, "rv64,pmp=false": RV64,
    LLVM: f"{GC} zicbom zicboz zawrs",
    "rv64,v=true,vlen=256,vext_spec=v1.0": f"{RV64} v",
    "rv64,Zfh=yes,zicond=on,zawrs=no": f"{RV64.replace('zawrs', '')} zfh zfhmin zicond",
    "rv64,f=off": "hints m zmmul a c zicsr zifencei zba zbb zbc zbs zicbom zicboz zawrs",
    "rv64i,zmmul=true": "hints zmmul",
    "rva23u64,rvv_ta_all_1s=true,rvv_ma_all_1s=true": RVA23, "rv64i,rva23u64=true": RVA23,
    "any,zbb=off": " ".join(WORDS.keys() - {"zbb"}),
}


@harness.only(harness.RISCV64)
class Processors(harness.TestCase):
    def told(self, *options):
        """AT_HWCAP's letters, hwprobe's extensions, its two block sizes, and the ISA string."""
        hwcap, *rest = self.tbemu(*options, harness.guest("riscv/told.c")).stdout.split()
        return ("".join(chr(ord("a") + i) for i in range(26) if int(hwcap, 16) >> i & 1), *rest)

    def test_an_instruction_runs_only_on_a_processor_that_has_it(self):
        program = legality.build(self.dir, list(WORDS.values()))
        self.assertEqual(self.tbemu(program).stdout, "1" * len(WORDS))
        for cpu, extensions in RUNS.items():
            with self.subTest(cpu):
                verdicts = self.tbemu("-cpu", cpu, program).stdout
                self.assertEqual({name for name, ran in zip(WORDS, verdicts) if ran == "1"},
                                 set(extensions.split()))

    def test_the_message_names_the_extension(self):
        for name in ["zbb", "zcb", "zfa", "v"]:
            program = self.build(f"{name}.s", f".globl _start; _start: .word {WORDS[name]}\n")
            result = self.tbemu("-cpu", "sifive-u54", program, status=-signal.SIGILL)
            self.assertRegex(result.stderr, rf"SIGILL.*, which needs {name}; -cpu leaves that out")
        program = self.build("none.s", ".globl _start; _start: .word -1\n")
        result = self.tbemu("-cpu", "sifive-u54", program, status=-signal.SIGILL)
        self.assertNotIn("needs", result.stderr)

    def test_the_default_tells_what_it_always_did(self):
        self.assertEqual(self.told(), ("acdfim", "0x80000003b", "0", "0",
                                       "rv64imafdc_zicntr_zicond_zicsr_zifencei_zba_zbb_zbs"))

    def test_rva23_tells_of_all_that_the_profile_requires(self):
        letters, bits, zero_size, flush_size, isa = self.told("-cpu", "rva23u64")
        self.assertEqual((letters, zero_size, flush_size), ("acdfimv", "64", "64"))
        self.assertEqual([bit for bit in range(64) if int(bits, 16) >> bit & 1],
                         [0, 1, 2, 3, 4, 5, 6, 16, 17, 19, 26, 28, 29, 31, 32, 35, 36, 37, 38, 39,
                          40, 41, 42, 43, 44, 47, 48, 49, 51, 55, 60])
        self.assertRegex(isa, "^rv64imafdcbv_zicbom_zicbop_zicboz_.*_zcmop_zba_.*_zvkt_supm$")
        self.assertIn(isa, self.tbemu("-cpu", "help").stdout.split())

    def test_a_string_may_name_every_extension(self):
        isa = re.findall(r"^max +rv64(.*)", self.tbemu("-cpu", "help").stdout, re.M)[0]
        letters, *names = isa.split("_")
        cpu = ",".join(["rv64i", *(f"{name}=true" for name in [*letters, *names]), "zk=false"])
        self.assertEqual(self.told("-cpu", cpu), self.told("-cpu", "max"))

    def test_refusals_name_their_cause(self):
        for cpu, message in [
            ("rv64,zvkned=true", "zvkned is not emulated"), ("rv64,zbbb=false", "'zbbb' is no"),
            ("rv64,zbb=maybe", "zbb takes on or off, not 'maybe'"), ("rv64,,v", "'' is no"),
            ("max,vlen=96", "vlen cannot be '96'; choose from 128 256 512 1024"),
            ("max,vlen=128 256", "vlen cannot be"), ("max,vext_spec=v0.7.1", "vext_spec cannot"),
            ("rv64,v=on,d=off", "v needs d, which is switched off"), ("rv64,i=off", "i cannot"),
            ("thead-c906,v=on", "unknown processor 'thead-c906'"),
        ]:
            result = self.tbemu("-cpu", cpu, harness.guest("riscv/told.c"), status=1)
            self.assertIn(f"tbemu: -cpu: {message}", result.stderr)

    def test_only_a_processor_with_supm_masks_pointers(self):
        program = harness.guest("cases/pointer_masking.c")
        self.assertEqual(self.tbemu("-cpu", "rva23u64", program).stdout, self.tbemu(program).stdout)
        self.assertEqual(self.tbemu("-cpu", "rv64", program).stdout, "no pointer masking\n")
