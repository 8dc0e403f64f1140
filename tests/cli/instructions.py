"""What random sequences are made of: instruction templates and edge values.

A template is assembly with {fields}. These are drawn afresh at each use:
    d  a destination     s  a source          D, F  the same in floating point
    i  12-bit immediate  u  20-bit immediate  c     6-bit immediate, not 0
    h  shift below 64    w  shift below 32    m     a rounding mode
    k  64-bit constant   K  a float's bits    n     5 bits     r  a value for frm
These stay the same within a template:
    t, v  two temporaries     a, b  two sources   A  a floating-point register
    p     a temporary in x8-x15, where the sequence can spare one     B  the base
    H, W  shifts     z  a displacement     o  an offset into memory, a multiple of 8
"""

import math
import random
import struct

MASK = 2**64 - 1
BOX = 0xffffffff << 32


def each(names: str, operands: str) -> list[str]:
    """One template for each name. A * in the operands stands for the name, else it comes first."""
    form = operands if "*" in operands else f"* {operands}"
    return [form.replace("*", name) for name in names.split()]


INTEGER = [
    *each("add sub sll slt sltu xor srl sra or and addw subw sllw srlw sraw "
          "mul mulh mulhsu mulhu div divu rem remu mulw divw divuw remw remuw "
          "add.uw sh1add sh2add sh3add sh1add.uw sh2add.uw sh3add.uw "
          "andn orn xnor max maxu min minu rol rolw ror rorw bclr bext binv bset", "{d}, {s}, {s}"),
    *each("addi slti sltiu xori ori andi addiw", "{d}, {s}, {i}"),
    *each("slli srli srai slli.uw rori bclri bexti binvi bseti", "{d}, {s}, {h}"),
    *each("slliw srliw sraiw roriw", "{d}, {s}, {w}"),
    *each("clz clzw ctz ctzw cpop cpopw sext.b sext.h zext.h orc.b rev8", "{d}, {s}"),
    *each("lui auipc", "{d}, {u}"),
    "li {d}, {k}",
]

# The assembler shortens these when their registers allow it.
COMPRESSED = [
    *each("add sub xor or and addw subw", "{p}, {p}, {s}"),
    *each("addi addiw andi", "{p}, {p}, {c}"),
    *each("slli srli srai", "{p}, {p}, {h}"),
    "li {d}, {c}", "lui {d}, {c} & 0xfffff", "mv {d}, {s}", "nop", "addi {p}, sp, {n} * 32 + 4",
    "addi {t}, {t}, {c} * 16",
]

IDIOMS = [
    *each("srli srai", "slli {t}, {s}, {H}; * {d}, {t}, {H}"),
    *each("srli srai", "slli {t}, {s}, 32; * {t}, {t}, 32 - {W} % 5"),
    *each("srli srai", "slli {t}, {s}, 48; * {t}, {t}, 48"),
    *each("srli srai", "slli {t}, {s}, {h}; * {d}, {t}, {h}"),
    *each("srliw sraiw", "slliw {t}, {s}, {W}; * {t}, {t}, {W}"),
    *each("srli srai srliw", "* {t}, {s}, {W}; slli {d}, {t}, {W}"),
    *each("slli srli srai", "* {t}, {s}, {h}; andi {d}, {t}, {i}"),
    *each("slli srai slliw sraiw", "andi {t}, {s}, {i}; * {d}, {t}, {w}"),
    *each("add addw sub", "slli {t}, {s}, {W} % 5; * {d}, {t}, {s}"),
    "slli {t}, {s}, 32; srli {t}, {t}, 29; add {d}, {s}, {t}",
    "slli {t}, {a}, {H}; srli {v}, {a}, (64 - {H}) % 64; or {d}, {t}, {v}",
    "slliw {t}, {a}, {W}; srliw {v}, {a}, (32 - {W}) % 32; or {d}, {t}, {v}",
    *each("addw mulw and or xor sltu srl sra min maxu remuw",
          "sext.w {t}, {s}; zext.w {v}, {s}; * {t}, {t}, {v}; sext.w {d}, {t}"),
    *each("and or xor max minu", "addw {t}, {s}, {s}; sraiw {v}, {s}, {w}; * {t}, {t}, {v}; "
          "sext.w {d}, {t}"),
    *each("addi addiw", "lui {t}, {u}; * {d}, {t}, {i}"),
    *each("addi addiw", "* {t}, {s}, {i}; * {t}, {t}, {i}; * {d}, {t}, {i}"),
    *each("sext.w zext.w zext.b neg negw not seqz snez sltz sgtz", "{d}, {s}"),
    *each("seqz snez", "sub {t}, {s}, {s}; * {d}, {t}"),
    *each("slt sltu", "* {t}, {s}, {s}; xori {t}, {t}, 1; neg {t}, {t}; and {d}, {t}, {s}"),
    "add {t}, {a}, {b}; sltu {d}, {t}, {a}",
    *each("mulh mulhu", "* {t}, {a}, {b}; mul {d}, {a}, {b}"),
    "div {t}, {a}, {b}; rem {d}, {a}, {b}", "divuw {t}, {a}, {b}; remuw {d}, {a}, {b}",
    "mv {t}, {v}; mv {v}, {a}; mv {d}, {t}",
    # Constants on either side of an operation, or on both, which the optimiser folds.
    *[form for template in INTEGER if template.endswith("{s}, {s}")
      for form in each(template.split()[0], "li {t}, {k}; * {d}, {s}, {t}; * {d}, {t}, {s}; "
                       "li {v}, {k}; * {d}, {t}, {v}")],
]

ZICOND = [
    *each("czero.eqz czero.nez", "{d}, {s}, {s}"),
    *each("czero.eqz czero.nez", "li {t}, {k}; * {d}, {t}, {s}; * {d}, {s}, {t}"),
    "slt {t}, {s}, {s}; czero.eqz {v}, {s}, {t}; czero.nez {t}, {s}, {t}; or {d}, {t}, {v}",
]


def floating(f: str) -> list[str]:
    """The instructions of format "h", "s" or "d"."""
    bits = f.replace("s", "w")
    exact = "" if f == "d" else ", {m}"  # the assembler takes no mode where nothing can be lost
    return [
        *each("fadd fsub fmul fdiv", f"*.{f} {{D}}, {{F}}, {{F}}, {{m}}"),
        *each("fmadd fmsub fnmadd fnmsub", f"*.{f} {{D}}, {{F}}, {{F}}, {{F}}, {{m}}"),
        *each("fsgnj fsgnjn fsgnjx fmin fmax", f"*.{f} {{D}}, {{F}}, {{F}}"),
        *each("fmv fneg fabs", f"*.{f} {{D}}, {{F}}"),
        *each("feq flt fle", f"*.{f} {{d}}, {{F}}, {{F}}"),
        *each("w wu l lu", f"fcvt.*.{f} {{d}}, {{F}}, {{m}}"),
        *each("w wu", f"fcvt.{f}.* {{D}}, {{s}}{exact}"),
        *each("l lu", f"fcvt.{f}.* {{D}}, {{s}}, {{m}}"),
        f"fsqrt.{f} {{D}}, {{F}}, {{m}}", f"fclass.{f} {{d}}, {{F}}",
        f"fmv.x.{bits} {{d}}, {{F}}", f"fmv.{bits}.x {{D}}, {{s}}",
        "fcvt.s.d {D}, {F}, {m}", "fcvt.d.s {D}, {F}", "li {t}, {K}; fmv.d.x {D}, {t}",
        f"fmul.{f} {{A}}, {{F}}, {{F}}; fadd.{f} {{A}}, {{A}}, {{F}}; fmv.x.d {{d}}, {{A}}",
        f"fcvt.l.{f} {{t}}, {{A}}, {{m}}; fcvt.{f}.l {{D}}, {{t}}, {{m}}",
        f"frflags {{t}}; flt.{f} {{v}}, {{F}}, {{F}}; fsflags {{t}}",
    ]


# frm never holds a reserved mode: that would end the program with SIGILL.
CSR = [
    *each("csrrw csrrs csrrc", "{d}, fflags, {s}"),
    *each("csrrwi csrrsi csrrci", "{d}, fflags, {n}"),
    *each("fflags frm fcsr", "csrr {d}, *"),
    *each("frm fcsr", "csrrc {d}, *, {s}"),
    *each("csrrwi csrrsi csrrci", "{d}, fcsr, {n}"),
    "csrrwi {d}, frm, {r}", "csrrci {d}, frm, {n}", "csrrw {d}, fflags, zero",
    "andi {t}, {s}, ~4; csrrw {d}, frm, {t}", "andi {t}, {s}, ~0x80; csrrw {d}, fcsr, {t}",
]

# Each lacks its last operand, the target.
CONDITIONS = "beq bne blt bge bltu bgeu"
BRANCHES = [
    *each(CONDITIONS, "{s}, {s}"), *each(CONDITIONS, "{s}, {s}"),
    *each(CONDITIONS, "li {t}, {k}; * {s}, {t}"),
    *each("beqz bnez bltz bgez blez bgtz", "{s}"),
    *each("beqz bnez", "andi {p}, {s}, {i}; * {p}"),
    *each("slt sltu xor subw bext", "* {t}, {s}, {s}; beqz {t}"),
    *each("feq.d flt.d fle.s", "* {t}, {F}, {F}; bnez {t}"),
    *each("bltz bgez", "slli {t}, {s}, {h}; * {t}"),
]

LOADS = [*each("lb lbu lh lhu lw lwu ld", "{d}, @"), *each("flw fld", "{D}, @")]
STORES = [*each("sb sh sw sd", "{s}, @"), *each("fsw fsd", "{F}, @")]
AMOS = [f"{name}.{size}{order} {{d}}, {{s}}, ({{t}})"
        for name in "amoswap amoadd amoxor amoand amoor amomin amomax amominu amomaxu".split()
        for size, order in [("w", ""), ("d", ".aqrl")]]


def accesses(ways: list[tuple[str, str]]) -> list[str]:
    """Each load and store with each way of making its address: a set-up and an operand."""
    return [setup + access.replace("@", operand)
            for setup, operand in ways for access in LOADS + STORES]


MEMORY = accesses([
    ("", "{o}({B})"),
    ("", "{o} + {n} % 8({B})"),
    ("addi {t}, {B}, {z}; ", "{o} - {z}({t})"),
    ("addi {p}, {B}, {o}; ", "{n} % 4 * 8({p})"),
    ("andi {t}, {s}, 24; add {t}, {t}, {B}; ", "{o}({t})"),
    ("andi {t}, {s}, 3; slli {t}, {t}, 3; add {t}, {B}, {t}; ", "{o}({t})"),
    ("andi {t}, {s}, 7; sh2add {t}, {t}, {B}; ", "{o}({t})"),
    ("9: auipc {t}, %pcrel_hi(arena + BASE + {o}); ", "%pcrel_lo(9b)({t})"),
    ("lla {t}, arena + BASE; ", "{o}({t})"),
]) + [
    *each("lb lbu lh lhu lw lwu", "* {t}, {o}({B}); sext.w {v}, {t}; zext.w {d}, {t}"),
    *each("lb lbu lh lhu lw lwu", "* {t}, {o}({B}); slli {t}, {t}, {H}; srai {d}, {t}, {H}"),
    *each("sb sh sw sd", "ld {t}, {o}({B}); * {s}, {o}({B}); ld {d}, {o}({B})"),
    "lw {t}, {o}({B}); addiw {t}, {t}, {c}; sw {t}, {o}({B})",
]

ATOMIC = [
    *[f"addi {{t}}, {{B}}, {{o}}; {amo}" for amo in AMOS],
    *each("w d", "addi {t}, {B}, {o}; lr.* {v}, ({t}); add {v}, {v}, {s}; sc.* {d}, {v}, ({t})"),
    *each("w d", "addi {t}, {B}, {o}; lr.*.aq {v}, ({t}); sc.*.rl {v}, {s}, ({t}); "
          "sc.* {d}, {s}, ({t})"),
    "fence", "fence r, rw", "fence rw, w", "fence.tso",
]

# The page after the frame has no access and the next is read-only; the data chooses among them.
SOMETIMES_BAD = "andi {t}, {s}, 1; slli {t}, {t}, 12 + {W} % 2; add {t}, {t}, {B}; "
FAULTING = accesses([
    (SOMETIMES_BAD, "{o}({t})"),
    ("lui {p}, 1; add {p}, {p}, {B}; ", "{n} % 4 * 8({p})"),
    ("", "{n} * 8(zero)"),
]) + [SOMETIMES_BAD + amo for amo in AMOS]

TRAPPING = [
    "unimp", ".word 0xffffffff", "ebreak", "csrr {d}, mscratch",
    *[f"andi {{t}}, {{s}}, 6; add {{t}}, {{t}}, {{B}}; {amo}" for amo in AMOS[::3]],  # misaligned
    # frm is sometimes reserved, which matters only to an instruction that takes its mode from it.
    *[f"fsrm {{v}}, {{s}}; {insn}, {{m}}; fsrm {{v}}"
      for insn in ["fadd.d {D}, {F}, {F}", "fmadd.s {D}, {F}, {F}, {F}", "fcvt.w.d {t}, {F}",
                   "fcvt.s.l {D}, {s}", "fsqrt.s {D}, {F}"]],
]

ZBC = each("clmul clmulh clmulr", "{d}, {s}, {s}")
ZFH = [*floating("h"), *each("s d", "fcvt.*.h {D}, {F}"), *each("s d", "fcvt.h.* {D}, {F}, {m}"),
       "flh {D}, {o} + {n} % 8({B})", "fsh {F}, {o} + {n} % 8({B})"]

# With the rest of RVA23's scalar instructions.
NEWER = [
    *ZBC, *ZFH,
    *[template.replace("@", f) for f in "hsd" for template in [
        *each("fminm fmaxm", "*.@ {D}, {F}, {F}"), *each("fleq fltq", "*.@ {d}, {F}, {F}"),
        *each("fround froundnx", "*.@ {D}, {F}, {m}"),
        *each("-1.0 min 0.3125 256.0 0x1p-16 0x1p+16 inf nan", "fli.@ {D}, *")]],
    "fcvtmod.w.d {d}, {F}, rtz",
    *each("zext.b sext.b zext.h sext.h zext.w not", "{p}, {p}"), "mul {p}, {p}, {s}",
    *each("lbu sb", "addi {p}, {B}, {o}; * {p}, {n} % 4({p})"),
    *each("lhu lh sh", "addi {p}, {B}, {o}; * {p}, {n} & 2({p})"),
    "addi {t}, {B}, {o} + {n} % 8; cbo.zero ({t})",
    *each("i r w", "prefetch.* {c} << 5({s})"), "mop.r.{n} {d}, {s}", "mop.rr.{r} {d}, {s}, {s}",
    *each("c.mop.1 c.mop.15 pause ntl.p1 ntl.all wrs.nto wrs.sto", "*"),
]
NEWER_FAULTING = [SOMETIMES_BAD + access for access in
                  ["flh {D}, {o}({t})", "fsh {F}, {o}({t})", "cbo.zero ({t})"]]


def edge_integer(rng: random.Random) -> int:
    power = 1 << rng.choice([0, 5, 6, 7, 8, 11, 15, 16, 24, 31, 31, 32, 32, 53, 63, 63])
    low = rng.choice([0, 1, 2**31 - 1, 2**31, 2**32 - 1, rng.getrandbits(32)])
    return MASK & rng.choice([
        0, -1, -2**63, rng.randint(-4, 4), rng.randint(-70, 70),
        power + rng.randint(-1, 1), -power + rng.randint(-1, 1), 1 << rng.randrange(64),
        low - (low >> 31 << 32), rng.getrandbits(32) << 32 | low,
        rng.getrandbits(64), rng.getrandbits(rng.randint(1, 64)),
    ])


def edge_float(rng: random.Random, f: str) -> int:
    """A register image of "h", "s" or "d"; "mixed" gives a single, a double or a bad box."""
    if f == "mixed":
        single = edge_float(rng, "s")
        return rng.choice([single, single, edge_float(rng, "d"), edge_float(rng, "d"),
                           single ^ rng.choice([BOX, 1 << rng.randrange(32, 64)])])
    code, width, digits, box = {"h": ("e", 16, 10, MASK - 0xffff), "s": ("f", 32, 23, BOX),
                                "d": ("d", 64, 52, 0)}[f]
    top, ones = 2**(width - 1 - digits) - 1, 2**digits - 1
    bias = top // 2
    if rng.random() < 0.3:  # ties, and the limits of the integer types
        value = rng.choice([rng.randrange(40) / 4, math.ldexp(1, rng.choice([31, 32, 63, 64]))
                            - rng.choice([0, 0, 0.5, 1, 1.5])])
        magnitude = int.from_bytes(struct.pack(f"<{code}", value % 65504 if f == "h" else value),
                                   "little")
    else:
        exponent = rng.choice([0, 0, 1, 2, top, top, top - 1, bias, bias - 1, bias - digits - 1,
                               bias + digits, bias // 2, bias + rng.choice([30, 31, 62, 63, 127]),
                               max(0, bias - rng.choice([126, 127, 149, 150])), rng.randrange(top),
                               *(bias + rng.randint(-4, 4) for _ in range(4))])
        fraction = rng.choice([0, 0, 1, ones, ones - 1, 1 << digits - 1, 1 << rng.randrange(digits),
                               ones & ones << rng.randrange(digits), rng.getrandbits(digits)])
        magnitude = min(exponent, top) << digits | fraction
    return box | rng.getrandbits(1) << width - 1 | magnitude
