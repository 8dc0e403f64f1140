#include "emu/aarch64/vector/text.h"

#include "emu/aarch64/isa/fields.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#define put g_string_append_printf

const char a64_condition_names[16][3] = {"eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc",
                                         "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"};

static const char size_letters[] = "bhsdq";

static void put_vector(GString *text, A64vOperand operand, unsigned listed)
{
    put(text, "v%u.", (operand.number + listed) % 32);
    if (operand.place == A64V_LANES)
        put(text, "%u", operand.first + operand.lanes);
    put(text, "%c", size_letters[operand.size]);
}

static void put_list(GString *text, A64vOperand list)
{
    bool is_range = list.registers > 2 && list.number + list.registers <= 32;
    for (unsigned i = 0; i < list.registers; i += is_range ? list.registers - 1 : 1) {
        put(text, "%s", i == 0 ? "{" : is_range ? "-" : ", ");
        put_vector(text, list, i);
    }
    put(text, "}");
    if (list.place == A64V_LANE)
        put(text, "[%u]", list.first);
}

static void put_register(GString *text, A64vOperand operand)
{
    char width = operand.size == 3 ? 'x' : 'w';
    if (operand.place == A64V_SCALAR)
        put(text, "%c%u", size_letters[operand.size], operand.number);
    else if (operand.place != A64V_GENERAL)
        put_vector(text, operand, 0);
    else if (operand.number == 31)
        put(text, "%czr", width);
    else
        put(text, "%c%u", width, operand.number);
    if (operand.place == A64V_LANE)
        put(text, "[%u]", operand.first);
}

static void put_modified(GString *text, const A64vInsn *insn)
{
    unsigned shift = 8 * a64_field(insn->bits, 13, insn->size);
    if (insn->size == 3 || shift == 0) {
        put(text, "#0x%" PRIx64, insn->imm);
        return;
    }
    bool shifts_ones = a64_field(insn->bits, 13, 3) == 6;
    shift = shifts_ones ? 8U << a64_bit(insn->bits, 12) : shift;
    put(text, "#0x%" PRIx64 ", %s #%u", insn->imm >> shift, shifts_ones ? "msl" : "lsl", shift);
}

static void put_float(GString *text, const A64vInsn *insn)
{
    IrFloatOp op = {.code = IR_FCONVERT, .format = IR_DOUBLE, .from = insn->size};
    uint64_t bits =
        ir_soft_float(&(IrFloatPolicy){0}, op, (uint64_t[]){insn->imm, 0, 0}, &(unsigned){0});
    double value;
    memcpy(&value, &bits, sizeof value);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    put(text, "#%s", g_ascii_formatd(digits, sizeof digits, "%.18e", value));
}

static void put_operand(GString *text, const A64vInsn *insn, char letter, A64vOperand operand)
{
    if (letter == 'b')
        put(text, "v%u.%ub", operand.number, 4 * operand.lanes);
    else if (letter == 'E')
        put(text, "v%u.4b[%u]", operand.number, operand.first);
    else if (letter == 't')
        put_list(text, operand);
    else if (letter == 'm')
        put_modified(text, insn);
    else if (letter == 'M')
        put_float(text, insn);
    else if (letter == 'n')
        put(text, "#0x%x", insn->nzcv);
    else if (letter == 'c')
        put(text, "%s", a64_condition_names[insn->condition]);
    else if (letter == 'i' || operand.place == A64V_IMMEDIATE)
        put(text, "#%" PRIu64 "%s", insn->imm, letter == '0' && a64v_is_float(insn) ? ".0" : "");
    else
        put_register(text, operand);
}

/* The alias that objdump prefers, which may leave out the last operand. */
static const char *alias_of(const A64vInsn *insn, size_t *operands)
{
    const char *name = insn->row->mnemonic;
    if (g_str_equal(name, "ins") || (g_str_equal(name, "dup") && insn->scalar) ||
        (g_str_equal(name, "umov") && insn->size >= 2))
        return "mov";
    if (g_str_equal(name, "not"))
        return "mvn";
    bool copies = insn->operation == A64V_ORR && insn->m.place == A64V_LANES &&
                  insn->m.number == insn->n.number;
    bool extends = g_str_equal(insn->row->shape, "wvl") && insn->imm == 0;
    *operands -= copies || extends;
    return copies ? "mov" : !extends ? name : a64v_has(insn, A64V_SIGNED) ? "sxtl" : "uxtl";
}

static void put_computation(GString *text, const A64vInsn *insn)
{
    const char *shape = insn->row->shape, *separator = " ";
    const A64vOperand operands[] = {insn->d, insn->n, insn->m, insn->addend, insn->addend};
    size_t count = strlen(shape);
    put(text, "%s%s", alias_of(insn, &count), insn->upper ? "2" : "");
    for (size_t i = 0; i < count; i++) {
        if (shape[i] == '-' || shape[i] == '=')
            continue;
        put(text, "%s", separator);
        put_operand(text, insn, shape[i], operands[i]);
        separator = ", ";
    }
}

static void put_access(GString *text, const A64vInsn *insn)
{
    put(text, "%s ", insn->row->mnemonic);
    put_list(text, insn->d);
    if (insn->n.number == 31)
        put(text, ", [sp]");
    else
        put(text, ", [x%u]", insn->n.number);
    if (insn->m.place != A64V_NOWHERE) {
        put(text, ", ");
        put_operand(text, insn, 'x', insn->m);
    }
}

void a64v_disassemble(const A64vInsn *insn, char *text, size_t room)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    (a64v_is_access(insn) ? put_access : put_computation)(whole, insn);
    g_strlcpy(text, whole->str, room);
}

InsnDescription a64v_describe(const A64vInsn *insn)
{
    return (InsnDescription){insn->row->mnemonic, a64_extension_names[a64v_extension(insn)],
                             a64v_class(insn)};
}
