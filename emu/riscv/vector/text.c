#include "emu/riscv/vector/text.h"

#include "emu/riscv/isa/registers.h"

#include <glib.h>

typedef enum { ZERO_SCALAR, MINUS_ONE, SAME_SOURCES, ALL_SAME, BYTES } Condition;

/* An alias shows only the first `operands`. */
static const struct {
    RvvOp op;
    Condition condition;
    char mnemonic[16];
    unsigned operands;
} aliases[] = {
    {RVV_RSUB, ZERO_SCALAR, "vneg.v", 2},      {RVV_XOR, MINUS_ONE, "vnot.v", 2},
    {RVV_WADD, ZERO_SCALAR, "vwcvt.x.x.v", 2}, {RVV_WADDU, ZERO_SCALAR, "vwcvtu.x.x.v", 2},
    {RVV_NSRL, ZERO_SCALAR, "vncvt.x.x.w", 2}, {RVV_FSGNJN, SAME_SOURCES, "vfneg.v", 2},
    {RVV_FSGNJX, SAME_SOURCES, "vfabs.v", 2},  {RVV_MAND, SAME_SOURCES, "vmmv.m", 2},
    {RVV_MNAND, SAME_SOURCES, "vmnot.m", 2},   {RVV_MXOR, ALL_SAME, "vmclr.m", 1},
    {RVV_MXNOR, ALL_SAME, "vmset.m", 1},       {RVV_LOAD_WHOLE, BYTES, "vl#r.v", 1},
};

static bool holds(Condition condition, const RvvInsn *insn)
{
    switch (condition) {
    case ZERO_SCALAR:
        return (insn->form == RVV_IX || insn->form == RVV_MX) && insn->vs1 == RV_X0;
    case MINUS_ONE:
        return insn->form == RVV_II && insn->imm == -1;
    case SAME_SOURCES:
        return !rvv_has_scalar(insn) && insn->vs1 == insn->vs2;
    case ALL_SAME:
        return insn->vs1 == insn->vs2 && insn->vs1 == insn->vd;
    default:
        return insn->width == 0;
    }
}

static GString *spell(const char *mnemonic, const RvvInsn *insn)
{
    GString *text = g_string_new(NULL);
    for (; *mnemonic; mnemonic++) {
        if (*mnemonic == '?')
            g_string_append_c(text, "vvvixfx"[insn->form]);
        else if (*mnemonic == '%')
            g_string_append_printf(text, "%d", 8 << insn->width);
        else if (*mnemonic == '#')
            g_string_append_printf(text, "%d", insn->count);
        else if (*mnemonic != '*')
            g_string_append_c(text, *mnemonic);
        else if (insn->count > 1)
            g_string_append_printf(text, "seg%d", insn->count);
    }
    return text;
}

const char *rvv_mnemonic(const RvvInsn *insn)
{
    g_autoptr(GString) text = spell(rvv_row(insn)->mnemonic, insn);
    return g_intern_string(text->str);
}

/* `letter` is as in a shape. Each operand is followed by a comma. */
static void put_register(GString *text, char letter, unsigned number)
{
    if (letter == 'x' || letter == 'f')
        g_string_append_printf(text, "%s,", rv_globals[(letter == 'f' ? RV_F0 : 0) + number].name);
    else if (letter != '-')
        g_string_append_printf(text, "v%u,", number);
}

static void put_last_source(GString *text, const RvvInsn *insn)
{
    char letter = rvv_row(insn)->shape[RVV_VS1];
    if (letter == '-' || !rvv_has_scalar(insn))
        put_register(text, letter, insn->vs1);
    else if (insn->form == RVV_II)
        g_string_append_printf(text, "%d,", insn->imm);
    else
        put_register(text, insn->form == RVV_FF ? 'f' : 'x', insn->vs1);
}

static void put_setting(GString *text, const RvvInsn *insn)
{
    static const char lmuls[][4] = {"m1", "m2", "m4", "m8", "", "mf8", "mf4", "mf2"};
    unsigned vtype = insn->imm, sew = vtype >> 3 & 7;
    if (insn->op == RVV_SETIVLI)
        g_string_append_printf(text, "%d,", insn->vs1);
    else
        put_register(text, 'x', insn->vs1);
    if (insn->op == RVV_SETVL)
        put_register(text, 'x', insn->vs2);
    else if (vtype >> 8 || sew > 3 || !*lmuls[vtype & 7])
        g_string_append_printf(text, "%u,", vtype);
    else
        g_string_append_printf(text, "e%d,%s,t%c,m%c,", 8 << sew, lmuls[vtype & 7],
                               vtype & 64 ? 'a' : 'u', vtype & 128 ? 'a' : 'u');
}

static void put_operands(GString *text, const RvvInsn *insn, unsigned count)
{
    const RvvRow *row = rvv_row(insn);
    put_register(text, row->shape[RVV_VD], insn->vd);
    if (row->kind == RVV_SETS) {
        put_setting(text, insn);
        return;
    }
    if (row->kind != RVV_COMPUTES)
        g_string_append_printf(text, "(%s),", rv_globals[insn->vs1].name);
    if (rvv_has(insn, RVV_READS_VD))
        put_last_source(text, insn);
    if (count > RVV_VS2)
        put_register(text, row->shape[RVV_VS2], insn->vs2);
    if (count > RVV_VS1 && !rvv_has(insn, RVV_READS_VD))
        put_last_source(text, insn);
    if (insn->masked)
        g_string_append(text, rvv_has(insn, RVV_CARRY) ? "v0," : "v0.t,");
}

void rvv_disassemble(const RvvInsn *insn, char *text, size_t room)
{
    const char *mnemonic = rvv_row(insn)->mnemonic;
    unsigned operands = RVV_OPERAND_COUNT;
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
        if (aliases[i].op == insn->op && holds(aliases[i].condition, insn)) {
            mnemonic = aliases[i].mnemonic;
            operands = aliases[i].operands;
        }
    }
    g_autoptr(GString) line = g_string_append_c(spell(mnemonic, insn), ' ');
    put_operands(line, insn, operands);
    g_strlcpy(text, g_string_truncate(line, line->len - 1)->str, room);
}
