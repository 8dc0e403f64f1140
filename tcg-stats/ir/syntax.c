#include "ir/syntax.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_DECIMAL = 4095 };

IrAux ir_imm_kind(IrCode code)
{
    if (code == IR_FTOINT || code == IR_FFROMINT)
        return IR_AUX_ACCESS;
    return ir_op_info[code].flags & IR_IMM ? IR_AUX_NUMBER : IR_AUX_NONE;
}

static const char *global_name(const IrGuest *guest, uint64_t global)
{
#define TEN(tens)                                                                             \
    tens "0", tens "1", tens "2", tens "3", tens "4", tens "5", tens "6", tens "7", tens "8", \
        tens "9"
    static const char *const vectors[IR_VECTOR_GLOBALS] = {TEN("vr"), TEN("vr1"), TEN("vr2"),
                                                           "vr30",    "vr31",     "vr32"};
#undef TEN
    if (global < guest->global_count)
        return guest->globals[global].name;
    global -= guest->global_count;
    return guest->vector_bytes && global < IR_VECTOR_GLOBALS ? vectors[global] : NULL;
}

const char *ir_word(const IrGuest *guest, IrAux kind, uint64_t value)
{
#define X(name, text) text,
    static const char *const words[][IR_TEST_COUNT] = {
        [IR_AUX_COND] = {IR_CONDS(X)},     [IR_AUX_ACCESS] = {IR_ACCESSES(X)},
        [IR_AUX_ATOMIC] = {IR_ATOMICS(X)}, [IR_AUX_ROUND] = {IR_ROUNDS(X)},
        [IR_AUX_CAUSE] = {IR_CAUSES(X)},   [IR_AUX_TEST] = {IR_TESTS(X)},
    };
#undef X
    if (kind == IR_AUX_GLOBAL)
        return global_name(guest, value);
    if (kind == IR_AUX_HELPER)
        return value < guest->helper_count ? guest->helpers[value].name : NULL;
    return value < G_N_ELEMENTS(words[kind]) ? words[kind][value] : NULL;
}

IrForm ir_form(IrCode code, IrType type)
{
    static const char *const type_names[] = {"void", "i8",  "i16", "i32",
                                             "i64",  "f32", "f64", "vec"};
    const IrOpInfo *info = &ir_op_info[code];
    return (IrForm){
        .name = info->name,
        .type = info->types == 1U << type ? "" : type_names[type],
        .operands = info->operands,
        .has_result = info->result != '-',
        .has_aux = info->aux != IR_AUX_NONE,
        .has_imm = info->flags & IR_IMM,
        .edges = ir_op_edges(code),
    };
}

static void append_number(GString *text, int64_t number)
{
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    if (magnitude <= LARGEST_DECIMAL)
        g_string_append_printf(text, "%" PRId64, number);
    else if (number < 0 && magnitude <= UINT32_MAX)
        g_string_append_printf(text, "-0x%" PRIx64, magnitude);
    else
        g_string_append_printf(text, "0x%" PRIx64, (uint64_t)number);
}

static void append_field(GString *text, IrField field)
{
    if (field.word)
        g_string_append(text, field.word);
    else
        append_number(text, field.number);
}

static void append_address(GString *text, int base, int64_t offset)
{
    g_string_append_c(text, '[');
    if (base != IR_ABSENT)
        g_string_append_printf(text, offset ? "v%d + " : "v%d", base);
    if (base == IR_ABSENT || offset)
        append_number(text, offset);
    g_string_append_c(text, ']');
}

static void append_operand(GString *text, char letter, int value, int64_t imm)
{
    if (letter == 'a')
        append_address(text, value, imm);
    else if (value != IR_ABSENT)
        g_string_append_printf(text, "v%d", value);
    else if (letter == 'k')
        append_number(text, imm);
    else
        g_string_append_c(text, '?');
}

static void append_edge(GString *text, const char *name, IrEdge edge)
{
    if (edge.block == IR_OUTSIDE)
        g_string_append_printf(text, "%s 0x%" PRIx64, name, edge.pc);
    else
        g_string_append_printf(text, "%s b%d", name, edge.block);
}

/* Starts the next item after the op's name, which ends at `start`. */
static GString *item(GString *text, size_t start)
{
    return g_string_append(text, text->len == start ? " " : ", ");
}

void ir_append_statement(GString *text, const IrStatement *statement)
{
    const IrForm *form = statement->form;
    if (form->has_result)
        g_string_append_printf(text, "v%d = ", statement->result);
    g_string_append_printf(text, "%s%s%s", form->name, *form->type ? "." : "", form->type);

    size_t start = text->len;
    if (form->has_aux)
        append_field(item(text, start), statement->aux);
    for (unsigned i = 0; form->operands[i]; i++)
        append_operand(item(text, start), form->operands[i], statement->arg[i],
                       statement->imm.number);
    if (form->has_imm && !strchr(form->operands, 'a'))
        append_field(item(text, start), statement->imm);
    if (form->edges & IR_HAS_TAKEN)
        append_edge(item(text, start), "taken", statement->taken);
    if (form->edges & IR_HAS_NEXT)
        append_edge(item(text, start), "next", statement->next);
}
