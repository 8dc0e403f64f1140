/* Instructions as GNU objdump writes them. */
#include "emu/riscv/decode.h"
#include "emu/riscv/vector/text.h"

#include <glib.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* The fields that an alias fixes. */
enum { RD = 1, RS1 = 2, RS2 = 4, IMM = 8, SAME_SOURCES = 16, SHORT = 32, BITS = 64 };

typedef struct {
    const char *mnemonic, *operands;
    RvOpcode opcode;
    unsigned fixed;
    int64_t value; /* for IMM or BITS */
    uint8_t rd, rs1;
} Alias;

/* The first that fits wins. A fixed register is x0 unless the row gives another. */
#define ALIAS(name, text, spelling, ...)                                                      \
    {                                                                                         \
        .mnemonic = (text), .operands = (spelling), .opcode = RV_##name, .fixed = __VA_ARGS__ \
    }

static const Alias aliases[] = {
    ALIAS(ILLEGAL, "unimp", "", BITS, .value = 0),
    ALIAS(CSRRW, "unimp", "", RD | RS1 | IMM, .value = RV_CSR_CYCLE),
    ALIAS(ADDI, "nop", "", RD | RS1 | IMM),
    ALIAS(ADDI, "li", "d,i", RS1),
    ALIAS(ADDI, "c.mop", ".z", RD | SHORT),
    ALIAS(ADDI, "mv", "d,s", IMM),
    ALIAS(ADD, "ntl.p1", "", BITS, .value = 0x900a),
    ALIAS(ADD, "ntl.pall", "", BITS, .value = 0x900e),
    ALIAS(ADD, "ntl.s1", "", BITS, .value = 0x9012),
    ALIAS(ADD, "ntl.all", "", BITS, .value = 0x9016),
    ALIAS(ADD, "mv", "d,t", RS1 | SHORT),
    ALIAS(ADDIW, "sext.w", "d,s", IMM),
    ALIAS(ANDI, "zext.b", "d,s", IMM, .value = 0xff),
    ALIAS(ADD_UW, "zext.w", "d,s", RS2),
    ALIAS(XORI, "not", "d,s", IMM, .value = -1),
    ALIAS(SUB, "neg", "d,t", RS1),
    ALIAS(SUBW, "negw", "d,t", RS1),
    ALIAS(SLTIU, "seqz", "d,s", IMM, .value = 1),
    ALIAS(SLTU, "snez", "d,t", RS1),
    ALIAS(SLT, "sltz", "d,s", RS2),
    ALIAS(SLT, "sgtz", "d,t", RS1),
    ALIAS(BEQ, "beqz", "s,b", RS2),
    ALIAS(BNE, "bnez", "s,b", RS2),
    ALIAS(BGE, "blez", "t,b", RS1),
    ALIAS(BGE, "bgez", "s,b", RS2),
    ALIAS(BLT, "bltz", "s,b", RS2),
    ALIAS(BLT, "bgtz", "t,b", RS1),
    ALIAS(JAL, "j", "j", RD),
    ALIAS(JAL, "jal", "j", RD, .rd = RV_RA),
    ALIAS(JALR, "ret", "", RD | RS1 | IMM, .rs1 = RV_RA),
    ALIAS(JALR, "jr", "s", RD | IMM),
    ALIAS(JALR, "jr", "i(s)", RD),
    ALIAS(JALR, "jalr", "s", RD | IMM, .rd = RV_RA),
    ALIAS(JALR, "jalr", "i(s)", RD, .rd = RV_RA),
    ALIAS(JALR, "jalr", "d,s", IMM),
    ALIAS(FENCE, "fence", "", BITS, .value = 0x0ff0000f),
    ALIAS(FSGNJ_S, "fmv.s", "D,S", SAME_SOURCES),
    ALIAS(FSGNJ_D, "fmv.d", "D,S", SAME_SOURCES),
    ALIAS(FSGNJ_H, "fmv.h", "D,S", SAME_SOURCES),
    ALIAS(FSGNJN_S, "fneg.s", "D,S", SAME_SOURCES),
    ALIAS(FSGNJN_D, "fneg.d", "D,S", SAME_SOURCES),
    ALIAS(FSGNJN_H, "fneg.h", "D,S", SAME_SOURCES),
    ALIAS(FSGNJX_S, "fabs.s", "D,S", SAME_SOURCES),
    ALIAS(FSGNJX_D, "fabs.d", "D,S", SAME_SOURCES),
    ALIAS(FSGNJX_H, "fabs.h", "D,S", SAME_SOURCES),
    ALIAS(CSRRS, "frflags", "d", RS1 | IMM, .value = RV_CSR_FFLAGS),
    ALIAS(CSRRS, "frrm", "d", RS1 | IMM, .value = RV_CSR_FRM),
    ALIAS(CSRRS, "frcsr", "d", RS1 | IMM, .value = RV_CSR_FCSR),
    ALIAS(CSRRS, "rdcycle", "d", RS1 | IMM, .value = RV_CSR_CYCLE),
    ALIAS(CSRRS, "rdtime", "d", RS1 | IMM, .value = RV_CSR_TIME),
    ALIAS(CSRRS, "rdinstret", "d", RS1 | IMM, .value = RV_CSR_INSTRET),
    ALIAS(CSRRW, "fsflags", "s", RD | IMM, .value = RV_CSR_FFLAGS),
    ALIAS(CSRRW, "fsflags", "d,s", IMM, .value = RV_CSR_FFLAGS),
    ALIAS(CSRRW, "fsrm", "s", RD | IMM, .value = RV_CSR_FRM),
    ALIAS(CSRRW, "fsrm", "d,s", IMM, .value = RV_CSR_FRM),
    ALIAS(CSRRW, "fscsr", "s", RD | IMM, .value = RV_CSR_FCSR),
    ALIAS(CSRRW, "fscsr", "d,s", IMM, .value = RV_CSR_FCSR),
    ALIAS(CSRRWI, "fsflagsi", "d,z", IMM, .value = RV_CSR_FFLAGS),
    ALIAS(CSRRWI, "fsrmi", "d,z", IMM, .value = RV_CSR_FRM),
    ALIAS(CSRRS, "csrr", "d,c", RS1),
    ALIAS(CSRRW, "csrw", "c,s", RD),
    ALIAS(CSRRS, "csrs", "c,s", RD),
    ALIAS(CSRRC, "csrc", "c,s", RD),
    ALIAS(CSRRWI, "csrwi", "c,z", RD),
    ALIAS(CSRRSI, "csrsi", "c,z", RD),
    ALIAS(CSRRCI, "csrci", "c,z", RD),
};

static bool fits(const Alias *alias, const RvInsn *insn)
{
    unsigned equal = (insn->rd == alias->rd ? RD : 0) | (insn->rs1 == alias->rs1 ? RS1 : 0) |
                     (insn->rs2 == RV_X0 ? RS2 : 0) | (insn->imm == alias->value ? IMM : 0) |
                     (insn->rs1 == insn->rs2 ? SAME_SOURCES : 0) | (insn->length == 2 ? SHORT : 0) |
                     (insn->bits == alias->value ? BITS : 0);
    return !(alias->fixed & ~equal);
}

static Alias spelling_of(const RvInsn *insn)
{
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (aliases[i].opcode == insn->opcode && fits(&aliases[i], insn))
            return aliases[i];
    if (insn->opcode == RV_ILLEGAL)
        return (Alias){.mnemonic = insn->length == 2 ? ".2byte" : ".4byte", .operands = "x"};
    return (Alias){.mnemonic = rv_mnemonic(insn->opcode), .operands = rv_operands(insn->opcode)};
}

typedef struct {
    char *text;
    size_t room, length;
} Writer;

G_GNUC_PRINTF(2, 3) static void put(Writer *writer, const char *format, ...)
{
    if (writer->length >= writer->room)
        return;
    va_list args;
    va_start(args, format);
    writer->length +=
        g_vsnprintf(writer->text + writer->length, writer->room - writer->length, format, args);
    va_end(args);
}

static void put_csr(Writer *writer, unsigned csr)
{
    static const struct {
        unsigned csr;
        char name[8];
    } names[] = {
        {RV_CSR_FFLAGS, "fflags"},   {RV_CSR_FRM, "frm"},     {RV_CSR_FCSR, "fcsr"},
        {RV_CSR_VSTART, "vstart"},   {RV_CSR_VXSAT, "vxsat"}, {RV_CSR_VXRM, "vxrm"},
        {RV_CSR_VCSR, "vcsr"},       {RV_CSR_VL, "vl"},       {RV_CSR_VTYPE, "vtype"},
        {RV_CSR_VLENB, "vlenb"},     {RV_CSR_CYCLE, "cycle"}, {RV_CSR_TIME, "time"},
        {RV_CSR_INSTRET, "instret"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (names[i].csr == csr) {
            put(writer, "%s", names[i].name);
            return;
        }
    }
    put(writer, "0x%x", csr);
}

static void put_fence_set(Writer *writer, unsigned set)
{
    put(writer, "%s%s%s%s%s", set & RV_INPUT ? "i" : "", set & RV_OUTPUT ? "o" : "",
        set & RV_READS ? "r" : "", set & RV_WRITES ? "w" : "", set ? "" : "0");
}

static void put_rounding(Writer *writer, const RvInsn *insn)
{
    static const char *const names[] = {"rne", "rtz", "rdn",
                                        "rup", "rmm", [RV_ROUND_DYNAMIC] = "dyn"};
    if (insn->rounding != (insn->traits & RV_IS_EXACT ? IR_ROUND_NEAREST : RV_ROUND_DYNAMIC))
        put(writer, ",%s", names[insn->rounding]);
}

static void put_constant(Writer *writer, const RvInsn *insn)
{
    if (insn->rs1 == RV_LEAST_NORMAL)
        put(writer, "min");
    else
        put(writer, "%a", rv_float_constants[insn->rs1]);
}

static unsigned mop_number(const RvInsn *insn)
{
    unsigned high = (insn->bits >> 28 & 4) | (insn->bits >> 26 & 3);
    return insn->opcode == RV_MOP_RR ? high : high << 2 | (insn->rs2 & 3);
}

/* Beside the letters of insns.h, x is the whole encoding. */
static void put_operand(Writer *writer, const RvInsn *insn, uint64_t pc, char letter)
{
    static const char register_letters[] = "dstr";
    const uint8_t registers[] = {insn->rd, insn->rs1, insn->rs2, insn->rs3};
    const char *found = strchr(register_letters, g_ascii_tolower(letter));
    if (found) {
        unsigned file = g_ascii_isupper(letter) ? RV_F0 : RV_X0;
        put(writer, "%s", rv_globals[file + registers[found - register_letters]].name);
    } else if (letter == 'i' || letter == 'o' || letter == 'f') {
        put(writer, "%d", insn->imm);
    } else if (letter == 'b' || letter == 'j') {
        put(writer, "0x%" PRIx64, pc + insn->imm);
    } else if (letter == 'h' || letter == 'u') {
        put(writer, "0x%x", (uint32_t)insn->imm >> (letter == 'u' ? 12 : 0));
    } else if (letter == 'm' || letter == 'e') {
        put_rounding(writer, insn);
    } else if (letter == 'p' || letter == 'q') {
        put_fence_set(writer, letter == 'p' ? rv_fence_before(insn) : rv_fence_after(insn));
    } else if (letter == 'c') {
        put_csr(writer, insn->imm);
    } else if (letter == 'k') {
        put_constant(writer, insn);
    } else if (letter == 'n') {
        put(writer, "%u", mop_number(insn));
    } else if (letter == 'z') {
        put(writer, "%u", insn->rs1);
    } else if (letter == 'x') {
        put(writer, "0x%x", insn->bits);
    } else {
        put(writer, "%c", letter);
    }
}

size_t riscv_disassemble(const uint8_t *bytes, size_t size, uint64_t pc, char *text, size_t room)
{
    static const char *const orderings[] = {"", ".rl", ".aq", ".aqrl"};
    if (room)
        *text = '\0';
    RvInsn insn;
    if (!rv_decode(bytes, size, &insn))
        return 0;

    RvvInsn vector;
    if (insn.traits & RV_IS_VECTOR && rvv_decode(insn.bits, &vector)) {
        rvv_disassemble(&vector, text, room);
        return insn.length;
    }

    Writer writer = {.text = text, .room = room};
    Alias spelling = spelling_of(&insn);
    bool is_atomic = g_str_has_suffix(spelling.operands, ",(s)");
    put(&writer, "%s%s%s", spelling.mnemonic, is_atomic ? orderings[rv_ordering(&insn)] : "",
        *spelling.operands && *spelling.operands != '.' ? " " : "");
    for (const char *letter = spelling.operands; *letter; letter++)
        put_operand(&writer, &insn, pc, *letter);
    return insn.length;
}

static unsigned access_of(const RvvInsn *insn)
{
    const RvvRow *row = rvv_row(insn);
    if (row->kind != RVV_LOADS && row->kind != RVV_STORES)
        return 0;
    return (insn->masked ? INSN_MASKED : 0) | (row->shape[RVV_VS2] == 'x' ? INSN_STRIDED : 0) |
           (row->shape[RVV_VS2] == 'e' ? INSN_INDEXED : 0);
}

size_t riscv_summarise(const uint8_t *bytes, size_t size, uint64_t pc, RiscvSummary *summary)
{
    RvInsn insn;
    if (!rv_decode(bytes, size, &insn))
        return 0;
    bool has_target = insn.traits & RV_HAS_TARGET;
    *summary = (RiscvSummary){
        .mnemonic = rv_mnemonic(insn.opcode),
        .has_target = has_target,
        .target = has_target ? pc + insn.imm : 0,
        .extension = rv_extensions[rv_extensions[rv_extension(insn.opcode)].whole].name,
        .class = rv_class(&insn),
    };
    RvvInsn vector;
    if (insn.traits & RV_IS_VECTOR && rvv_decode(insn.bits, &vector)) {
        summary->mnemonic = rvv_mnemonic(&vector);
        summary->access = access_of(&vector);
        summary->extension = rv_extensions[rv_extensions[rvv_extension(&vector)].whole].name;
    }
    return insn.length;
}

InsnDescription riscv_describe(const uint8_t *bytes, size_t size)
{
    RiscvSummary summary = {.mnemonic = "illegal", .extension = "i", .class = INSN_SYSTEM};
    riscv_summarise(bytes, size, 0, &summary);
    return (InsnDescription){summary.mnemonic, summary.extension, summary.class};
}
