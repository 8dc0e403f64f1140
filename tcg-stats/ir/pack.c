/* A packed op is:
 *
 *     form      the index of its code and type among the dialect's forms: one byte, or for one
 *               of 255 or more, 255 and then the excess
 *     aux       one byte, if the op has one
 *     operands  a varint each: how many values back it was made, or 0 if it is absent
 *     imm       a signed varint, if the op has one or an operand is absent
 *     edges     a signed varint for each that the op uses: its distance from the block's address
 *
 * A mark has no imm, since instructions follow one another. Varints are LEB128, and signed ones
 * have the sign in the lowest bit. A dialect is a heading and then lines of three sorts:
 *
 *     words KIND NAME...
 *     op NAME TYPE RESULT OPERANDS AUX-KIND IMM-KIND EDGES
 *     short FORM COUNT
 *
 * A field may be empty. KIND is "number", or that of an earlier `words` line. RESULT is as in the
 * op table, but "!" for an op that ends its block. `short` adds COUNT forms that are whole ops of
 * one byte: they are FORM with an aux from 0 up, and with the latest value as each operand. */
#include "ir/pack.h"

#include "base/bytes.h"
#include "ir/syntax.h"

#include <string.h>

#define DIALECT_HEADING "tcg-stats ir 1"

/* Most ops are marks, and reads and writes of the first integer globals. */
enum { SHORT_SIZES = 8, SHORT_GLOBALS = 40, LONG_FORM = UINT8_MAX, MAX_FORMS = 2 * LONG_FORM + 1 };

/* Each op has one form for each of its types. Those of vector ops come last. */
/* clang-format off */
#define TYPES_BELOW(types, type) __builtin_popcount(IR_T_##types & ((1 << (type)) - 1))
#define X(name, text, family, types, ...) \
    FORM_##name, LAST_FORM_##name = FORM_##name + TYPES_BELOW(types, IR_TYPE_COUNT) - 1,
enum {
    IR_SCALAR_OPS(X)
    FIRST_SHORT_MARK,
    FIRST_SHORT_GET = FIRST_SHORT_MARK + SHORT_SIZES,
    FIRST_SHORT_SET = FIRST_SHORT_GET + SHORT_GLOBALS,
    LAST_SHORT = FIRST_SHORT_SET + SHORT_GLOBALS - 1,
    IR_VECTOR_OPS(X)
    FORM_COUNT,
};
#undef X
/* clang-format on */

G_STATIC_ASSERT((int)LAST_SHORT < LONG_FORM && (int)FORM_COUNT <= MAX_FORMS);

/* Writing */

typedef struct {
    uint16_t form[IR_TYPE_COUNT]; /* by type */
    uint8_t operand_count;
    bool has_result, has_aux, has_imm;
} Layout;

static const Layout layouts[IR_CODE_COUNT] = {
#define FORM(name, types, type) (FORM_##name + TYPES_BELOW(types, type))
#define X(name, text, family, types, result, operands, aux, memory, flags)                         \
    {{FORM_##name, FORM(name, types, IR_I8), FORM(name, types, IR_I16), FORM(name, types, IR_I32), \
      FORM(name, types, IR_I64), FORM(name, types, IR_F32), FORM(name, types, IR_F64),             \
      FORM(name, types, IR_VECTOR)},                                                               \
     sizeof(operands) - 1,                                                                         \
     (result) != '-',                                                                              \
     IR_AUX_##aux != IR_AUX_NONE,                                                                  \
     ((flags)&IR_IMM) != 0 && IR_##name != IR_INSN},
    IR_OPS(X)
#undef X
#undef FORM
};

static uint8_t *put_signed(uint8_t *out, uint64_t value)
{
    return bytes_put_leb128(out, value << 1 ^ -(value >> 63));
}

/* `numbers` has those of the values so far, by IrRef, and `values` is their count. */
static uint8_t *put_op(uint8_t *at, IrOp op, const uint16_t *numbers, unsigned values)
{
    const Layout layout = layouts[op.code];
    unsigned form = layouts[op.code].form[op.type];
    if (G_UNLIKELY(form >= LONG_FORM)) {
        *at++ = LONG_FORM;
        form -= LONG_FORM;
    }
    at[0] = (uint8_t)form;
    at[1] = op.aux;
    at += 1 + layout.has_aux;
    bool has_imm = layout.has_imm;
#pragma GCC unroll 3
    for (unsigned i = 0; i < G_N_ELEMENTS(op.arg); i++) {
        if (i == layout.operand_count)
            break;
        has_imm |= !op.arg[i];
        at = bytes_put_leb128(at, (values - numbers[op.arg[i]]) & -(op.arg[i] != 0));
    }
    return has_imm ? put_signed(at, op.imm) : at;
}

size_t ir_pack(const IrFunc *func, const IrBlock *block, uint8_t *out)
{
    uint16_t numbers[IR_MAX_OPS];
    numbers[0] = 0;
    unsigned values = 0;
    uint8_t *at = out;
    for (size_t ref = block->first, end = block->end; ref < end; ref++) {
        const IrOp *op = &func->ops[ref];
        if (op->code == IR_NOP)
            continue;
        if (op->code == IR_INSN && op->aux < SHORT_SIZES) {
            *at++ = FIRST_SHORT_MARK + op->aux;
        } else if (op->code == IR_GET && op->type == IR_I64 && op->aux < SHORT_GLOBALS) {
            *at++ = FIRST_SHORT_GET + op->aux;
            numbers[ref] = (uint16_t)values++;
        } else if (op->code == IR_SET && op->type == IR_I64 && op->aux < SHORT_GLOBALS &&
                   numbers[op->arg[0]] + 1U == values) {
            *at++ = FIRST_SHORT_SET + op->aux;
        } else {
            numbers[ref] = (uint16_t)values;
            at = put_op(at, *op, numbers, values);
            values += layouts[op->code].has_result;
        }
    }

    unsigned edges = ir_op_edges(ir_last_op(func, block)->code);
    if (edges & IR_HAS_TAKEN)
        at = put_signed(at, block->taken.pc - block->pc);
    if (edges & IR_HAS_NEXT)
        at = put_signed(at, block->next.pc - block->pc);
    return at - out;
}

/* Dialects */

static const char *const kind_names[] = {
    [IR_AUX_NONE] = "",         [IR_AUX_NUMBER] = "number", [IR_AUX_GLOBAL] = "global",
    [IR_AUX_HELPER] = "helper", [IR_AUX_COND] = "cond",     [IR_AUX_ACCESS] = "access",
    [IR_AUX_ATOMIC] = "atomic", [IR_AUX_ROUND] = "round",   [IR_AUX_CAUSE] = "cause",
    [IR_AUX_TEST] = "test",
};

static void append_op_line(GString *text, IrCode code, IrType type)
{
    const IrOpInfo *info = &ir_op_info[code];
    IrForm form = ir_form(code, type);
    char result = info->flags & IR_ENDS ? '!' : info->result;
    g_string_append_printf(text, "op %s %s %c %s %s %s %u\n", form.name, form.type, result,
                           form.operands, kind_names[info->aux], kind_names[ir_imm_kind(code)],
                           form.edges);
}

static void append_op_lines(GString *text, IrCode first, IrCode end)
{
    for (IrCode code = first; code < end; code++)
        for (IrType type = IR_VOID; type < IR_TYPE_COUNT; type++)
            if (ir_op_info[code].types & 1U << type)
                append_op_line(text, code, type);
}

char *ir_dialect_text(const IrGuest *guest)
{
    GString *text = g_string_new(DIALECT_HEADING "\n");
    for (IrAux kind = IR_AUX_GLOBAL; kind < G_N_ELEMENTS(kind_names); kind++) {
        g_string_append_printf(text, "words %s", kind_names[kind]);
        for (unsigned i = 0; ir_word(guest, kind, i); i++)
            g_string_append_printf(text, " %s", ir_word(guest, kind, i));
        g_string_append_c(text, '\n');
    }
    append_op_lines(text, 0, IR_VCONST);
    g_string_append_printf(text, "short %d %d\nshort %d %d\nshort %d %d\n",
                           layouts[IR_INSN].form[IR_VOID], SHORT_SIZES,
                           layouts[IR_GET].form[IR_I64], SHORT_GLOBALS,
                           layouts[IR_SET].form[IR_I64], SHORT_GLOBALS);
    append_op_lines(text, IR_VCONST, IR_CODE_COUNT);
    return g_string_free(text, false);
}

typedef struct {
    IrForm form;
    char **aux_words, **imm_words; /* NULL for a plain number */
    bool is_mark, is_again, is_otherwise, is_rejoin, is_last, calls_helper, is_short;
    uint8_t aux; /* if it is short */
} DialectOp;

struct IrDialect {
    GPtrArray *lines;  /* each split into fields; all other strings point into these */
    GHashTable *kinds; /* from a kind's name to its words */
    unsigned op_count;
    DialectOp ops[MAX_FORMS];
};

static bool add_op(IrDialect *dialect, char **fields)
{
    enum { NAME = 1, TYPE, RESULT, OPERANDS, AUX, IMM, EDGES, FIELD_COUNT };
    guint64 edges;
    if (dialect->op_count == MAX_FORMS || g_strv_length(fields) != FIELD_COUNT ||
        strlen(fields[OPERANDS]) > G_N_ELEMENTS((IrStatement){0}.arg) ||
        !g_ascii_string_to_unsigned(fields[EDGES], 10, 0, IR_HAS_TAKEN | IR_HAS_NEXT, &edges, NULL))
        return false;
    dialect->ops[dialect->op_count++] = (DialectOp){
        .form = {.name = fields[NAME],
                 .type = fields[TYPE],
                 .operands = fields[OPERANDS],
                 .has_result = g_ascii_isalpha(*fields[RESULT]),
                 .has_aux = *fields[AUX] != '\0',
                 .has_imm = *fields[IMM] != '\0',
                 .edges = (unsigned)edges},
        .aux_words = g_hash_table_lookup(dialect->kinds, fields[AUX]),
        .imm_words = g_hash_table_lookup(dialect->kinds, fields[IMM]),
        .is_mark = g_str_equal(fields[NAME], ir_op_info[IR_INSN].name),
        .is_again = g_str_equal(fields[NAME], ir_op_info[IR_AGAIN].name),
        .is_otherwise = g_str_equal(fields[NAME], ir_op_info[IR_OTHERWISE].name),
        .is_rejoin = g_str_equal(fields[NAME], ir_op_info[IR_REJOIN].name),
        .is_last = *fields[RESULT] == '!',
        .calls_helper = g_str_equal(fields[AUX], kind_names[IR_AUX_HELPER]),
    };
    return true;
}

static bool add_shorts(IrDialect *dialect, char **fields)
{
    guint64 form, count;
    if (g_strv_length(fields) != 3 || !dialect->op_count ||
        !g_ascii_string_to_unsigned(fields[1], 10, 0, dialect->op_count - 1, &form, NULL) ||
        !g_ascii_string_to_unsigned(fields[2], 10, 0, MAX_FORMS - dialect->op_count, &count, NULL))
        return false;
    for (unsigned aux = 0; aux < count; aux++) {
        DialectOp *op = &dialect->ops[dialect->op_count++];
        *op = dialect->ops[form];
        op->is_short = true;
        op->aux = (uint8_t)aux;
    }
    return true;
}

static bool add_line(IrDialect *dialect, const char *line)
{
    char **fields = g_strsplit(line, " ", 0);
    g_ptr_array_add(dialect->lines, fields);
    if (!fields[0])
        return true;
    if (g_str_equal(fields[0], "words") && fields[1])
        return g_hash_table_insert(dialect->kinds, fields[1], fields + 2);
    if (g_str_equal(fields[0], "short"))
        return add_shorts(dialect, fields);
    return g_str_equal(fields[0], "op") && add_op(dialect, fields);
}

static bool add_lines(IrDialect *dialect, const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    if (g_strcmp0(lines[0], DIALECT_HEADING) != 0)
        return fail(error, "the IR dialect does not start with \"" DIALECT_HEADING "\"");
    for (unsigned i = 1; lines[i]; i++)
        if (!add_line(dialect, lines[i]))
            return fail(error, "line %u of the IR dialect is damaged", i + 1);
    return true;
}

IrDialect *ir_dialect_new(const char *text, GError **error)
{
    g_autoptr(IrDialect) dialect = g_new0(IrDialect, 1);
    dialect->lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    dialect->kinds = g_hash_table_new(g_str_hash, g_str_equal);
    return add_lines(dialect, text, error) ? g_steal_pointer(&dialect) : NULL;
}

void ir_dialect_free(IrDialect *dialect)
{
    if (!dialect)
        return;
    g_hash_table_unref(dialect->kinds);
    g_ptr_array_unref(dialect->lines);
    g_free(dialect);
}

const char *ir_dialect_global(const IrDialect *dialect, unsigned global)
{
    char **names = g_hash_table_lookup(dialect->kinds, kind_names[IR_AUX_GLOBAL]);
    return names && global < g_strv_length(names) ? names[global] : NULL;
}

/* Listing */

typedef struct {
    ByteReader bytes; /* `failed` also marks damage */
    size_t size;
    GString *text; /* scratch, or NULL if lines need no text */
    bool ended, in_later_arm;
    uint64_t block_pc, next_pc;
    unsigned marks, insn;
    int values;
} Reader;

static uint64_t take_signed(Reader *reader)
{
    uint64_t value = bytes_leb128(&reader->bytes);
    return value >> 1 ^ -(value & 1);
}

static int take_operand(Reader *reader, const DialectOp *op, char letter)
{
    uint64_t distance = op->is_short ? 1 : bytes_leb128(&reader->bytes);
    if (distance && distance <= (uint64_t)reader->values)
        return reader->values - (int)distance;
    reader->bytes.failed |= distance || (letter != 'a' && letter != 'k');
    return IR_ABSENT;
}

static IrEdge take_edge(Reader *reader, bool present)
{
    return (IrEdge){.pc = present ? reader->block_pc + take_signed(reader) : 0,
                    .block = IR_OUTSIDE};
}

static IrField name_field(Reader *reader, char **words, uint64_t number)
{
    bool named = words && number < g_strv_length(words);
    reader->bytes.failed |= words && !named;
    return (IrField){(int64_t)number, named ? words[number] : NULL};
}

static IrStatement take_statement(Reader *reader, const DialectOp *op)
{
    const IrForm *form = &op->form;
    IrStatement statement = {.form = form, .result = reader->values};
    if (form->has_aux)
        statement.aux = name_field(reader, op->aux_words,
                                   op->is_short ? op->aux : bytes_number(&reader->bytes, 1));
    bool has_imm = form->has_imm;
    for (unsigned i = 0; form->operands[i]; i++) {
        statement.arg[i] = take_operand(reader, op, form->operands[i]);
        has_imm |= statement.arg[i] == IR_ABSENT;
    }
    if (op->is_mark) {
        statement.imm.number = (int64_t)reader->next_pc;
        reader->next_pc += statement.aux.number;
        reader->insn = reader->marks++;
    } else if (has_imm) {
        statement.imm = name_field(reader, op->imm_words, take_signed(reader));
    }
    if (op->is_again) {
        reader->insn = (unsigned)statement.aux.number;
        reader->bytes.failed |= reader->insn >= reader->marks;
    }
    reader->in_later_arm |= op->is_otherwise;
    statement.taken = take_edge(reader, form->edges & IR_HAS_TAKEN);
    statement.next = take_edge(reader, form->edges & IR_HAS_NEXT);
    reader->values += form->has_result;
    reader->ended = op->is_last;
    return statement;
}

static bool take_line(Reader *reader, const IrDialect *dialect, IrLine *line, GError **error)
{
    size_t start = reader->size - reader->bytes.left;
    if (!reader->bytes.left)
        return fail(error, "packed IR is cut short at byte %zu", start);
    unsigned index = bytes_number(&reader->bytes, 1);
    if (index == LONG_FORM)
        index += bytes_number(&reader->bytes, 1);
    if (index >= dialect->op_count)
        return fail(error, "packed IR has an unknown op at byte %zu", start);
    const DialectOp *op = &dialect->ops[index];
    IrStatement statement = take_statement(reader, op);
    if (reader->bytes.failed || reader->marks == 0 || (reader->ended && reader->bytes.left))
        return fail(error, "packed IR has a damaged `%s` at byte %zu", op->form.name, start);

    *line = (IrLine){
        .is_mark = op->is_mark,
        .is_unusual = reader->in_later_arm,
        .insn = reader->insn,
        .name = op->form.name,
        .helper = op->calls_helper ? statement.aux.word : NULL,
    };
    reader->in_later_arm &= !op->is_rejoin;
    if (reader->text) {
        ir_append_statement(g_string_truncate(reader->text, 0), &statement);
        g_strlcpy(line->text, reader->text->str, sizeof line->text);
    }
    return true;
}

static GArray *take_lines(const IrDialect *dialect, ByteReader bytes, uint64_t pc, GString *text,
                          GError **error)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(IrLine));
    Reader reader = {bytes, bytes.left, text, .block_pc = pc, .next_pc = pc};
    while (!reader.ended) {
        IrLine line;
        if (!take_line(&reader, dialect, &line, error))
            return NULL;
        g_array_append_val(lines, line);
    }
    return g_steal_pointer(&lines);
}

GArray *ir_list(const IrDialect *dialect, const uint8_t *packed, size_t size, uint64_t pc,
                GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    return take_lines(dialect, bytes_reader(packed, size), pc, text, error);
}

GArray *ir_outline(const IrDialect *dialect, const uint8_t *packed, size_t size, GError **error)
{
    return take_lines(dialect, bytes_reader(packed, size), 0, NULL, error);
}
