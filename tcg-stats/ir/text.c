#include "ir/text.h"

#include "ir/syntax.h"
#include "ir/verify.h"

#include <errno.h>
#include <string.h>

/* Printing */

static IrField field(const IrFunc *func, IrAux kind, int64_t number)
{
    return (IrField){number, ir_word(func->guest, kind, number)};
}

static void print_block(GString *text, const IrFunc *func, const IrBlock *block)
{
    g_autofree int *numbers = g_new(int, block->end - block->first);
    int values = 0;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        const IrOp *op = &func->ops[ref];
        numbers[ref - block->first] = ir_op_info[op->code].result == '-' ? IR_ABSENT : values++;
        if (op->code == IR_NOP)
            continue;
        IrForm form = ir_form(op->code, op->type);
        IrStatement statement = {
            .form = &form,
            .result = numbers[ref - block->first],
            .aux = field(func, ir_op_info[op->code].aux, op->aux),
            .imm = field(func, ir_imm_kind(op->code), op->imm),
            .taken = block->taken,
            .next = block->next,
        };
        for (unsigned i = 0; i < G_N_ELEMENTS(op->arg); i++) {
            IrRef arg = op->arg[i];
            bool known = arg >= block->first && arg < ref;
            statement.arg[i] = known ? numbers[arg - block->first] : IR_ABSENT;
        }
        g_string_append(text, "    ");
        ir_append_statement(text, &statement);
        g_string_append_c(text, '\n');
    }
}

char *ir_print(const IrFunc *func)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < func->block_count; i++) {
        g_string_append_printf(text, "b%u:\n", i);
        print_block(text, func, &func->blocks[i]);
    }
    return g_string_free(text, false);
}

/* Parsing */

typedef struct {
    IrFunc *func;
    IrBlock *block;     /* the one being read, or NULL between blocks */
    GHashTable *values; /* from name to IrRef, for this block */
    uint64_t next_pc;
    char **tokens; /* the rest of the line */
    GError **error;
} Parser;

static const char *peek(const Parser *parser)
{
    return *parser->tokens ? *parser->tokens : "";
}

static bool accept(Parser *parser, const char *token)
{
    bool found = g_str_equal(peek(parser), token);
    parser->tokens += found;
    return found;
}

static bool expected(Parser *parser, const char *what)
{
    if (!*parser->tokens)
        return fail(parser->error, "expected %s at the end of the line", what);
    return fail(parser->error, "expected %s, not `%s`", what, peek(parser));
}

static bool expect(Parser *parser, const char *token)
{
    return accept(parser, token) || expected(parser, token);
}

static bool take_number(Parser *parser, int64_t *number)
{
    const char *token = peek(parser);
    char *end;
    errno = 0;
    *number = (int64_t)g_ascii_strtoull(token, &end, 0);
    if (end == token || *end || errno)
        return expected(parser, "a number");
    parser->tokens++;
    return true;
}

static bool take_field(Parser *parser, IrAux kind, int64_t *number)
{
    if (kind == IR_AUX_NUMBER)
        return take_number(parser, number);
    const IrGuest *guest = parser->func->guest;
    for (*number = 0; ir_word(guest, kind, *number); ++*number)
        if (accept(parser, ir_word(guest, kind, *number)))
            return true;
    return expected(parser, "a name that suits the op");
}

static bool take_aux(Parser *parser, IrOp *op)
{
    int64_t number;
    if (!take_field(parser, ir_op_info[op->code].aux, &number))
        return false;
    op->aux = (uint8_t)number;
    return op->aux == number || fail(parser->error, "the aux is not from 0 to 255");
}

static bool take_value(Parser *parser, IrRef *ref)
{
    *ref = (IrRef)GPOINTER_TO_UINT(g_hash_table_lookup(parser->values, peek(parser)));
    if (!*ref)
        return expected(parser, "a value of this block");
    parser->tokens++;
    return true;
}

static bool take_value_or_number(Parser *parser, IrRef *ref, int64_t *number)
{
    return g_ascii_isalpha(*peek(parser)) ? take_value(parser, ref) : take_number(parser, number);
}

static bool take_operand(Parser *parser, char letter, IrRef *ref, int64_t *imm)
{
    if (letter == 'k')
        return take_value_or_number(parser, ref, imm);
    if (letter != 'a')
        return take_value(parser, ref);
    return expect(parser, "[") && take_value_or_number(parser, ref, imm) &&
           (!*ref || !accept(parser, "+") || take_number(parser, imm)) && expect(parser, "]");
}

static bool take_edge(Parser *parser, const char *name, IrEdge *edge)
{
    if (!expect(parser, name))
        return false;
    if (*peek(parser) != 'b')
        return take_number(parser, (int64_t *)&edge->pc);
    guint64 block;
    if (!g_ascii_string_to_unsigned(peek(parser) + 1, 10, 0, IR_MAX_BLOCKS - 1, &block, NULL))
        return expected(parser, "a block");
    edge->block = (int)block;
    parser->tokens++;
    return true;
}

static bool take_form(Parser *parser, IrOp *op, IrForm *form)
{
    for (op->code = 0; op->code < IR_CODE_COUNT; op->code++) {
        if (!g_str_has_prefix(peek(parser), ir_op_info[op->code].name))
            continue;
        for (op->type = IR_VOID; op->type < IR_TYPE_COUNT; op->type++) {
            *form = ir_form(op->code, op->type);
            g_autofree char *name = g_strjoin(*form->type ? "." : "", form->name, form->type, NULL);
            if (ir_op_info[op->code].types & 1U << op->type && accept(parser, name))
                return true;
        }
    }
    return expected(parser, "an op and its type");
}

static bool take_imm(Parser *parser, IrOp *op)
{
    if (op->code != IR_INSN)
        return take_field(parser, ir_imm_kind(op->code), &op->imm);
    bool is_first = parser->func->op_count == parser->block->first;
    op->imm = (int64_t)parser->next_pc;
    if ((is_first || *parser->tokens) && !take_number(parser, &op->imm))
        return false;
    if (is_first)
        parser->block->pc = op->imm;
    parser->next_pc = (uint64_t)op->imm + op->aux;
    return true;
}

static bool take_items(Parser *parser, const IrForm *form, IrOp *op)
{
    if (form->has_aux && !take_aux(parser, op))
        return false;
    for (unsigned i = 0; form->operands[i]; i++)
        if (!take_operand(parser, form->operands[i], &op->arg[i], &op->imm))
            return false;
    return !form->has_imm || strchr(form->operands, 'a') || take_imm(parser, op);
}

static bool end_block(Parser *parser, IrOp op, unsigned edges)
{
    IrBlock *block = g_steal_pointer(&parser->block);
    ir_end_block(parser->func, op, 0, 0);
    g_hash_table_remove_all(parser->values);
    return (!(edges & IR_HAS_TAKEN) || take_edge(parser, "taken", &block->taken)) &&
           (!(edges & IR_HAS_NEXT) || take_edge(parser, "next", &block->next));
}

static bool take_statement(Parser *parser)
{
    const char *result = NULL;
    if (g_strcmp0(parser->tokens[1], "=") == 0) {
        result = parser->tokens[0];
        parser->tokens += 2;
    }
    IrOp op = {0};
    IrForm form = {0};
    if (!take_form(parser, &op, &form) || !take_items(parser, &form, &op))
        return false;
    if (result && !form.has_result)
        return fail(parser->error, "`%s` has no result", form.name);
    if (parser->func->op_count - parser->block->first == IR_MAX_BLOCK_OPS)
        return fail(parser->error, "the block has too many ops");
    if (ir_op_info[op.code].flags & IR_ENDS)
        return end_block(parser, op, form.edges);

    IrRef ref = ir_emit(parser->func, op);
    if (result && !g_hash_table_insert(parser->values, g_strdup(result), GUINT_TO_POINTER(ref)))
        return fail(parser->error, "`%s` is already a value", result);
    return true;
}

static bool take_label(Parser *parser)
{
    IrFunc *func = parser->func;
    g_autofree char *label = g_strdup_printf("b%u:", func->block_count);
    if (!expect(parser, label))
        return false;
    if (func->block_count == IR_MAX_BLOCKS || func->op_count + IR_MAX_BLOCK_OPS > IR_MAX_OPS)
        return fail(parser->error, "there is no room for another block");
    ir_begin_block(func, 0);
    parser->block = &func->blocks[func->block_count - 1];
    return true;
}

/* Commas count as spaces, and each of "[]+=" is a token. */
static char **split_tokens(const char *line)
{
    g_autoptr(GStrvBuilder) tokens = g_strv_builder_new();
    while (line += strspn(line, " \t\r,"), *line && *line != '#') {
        size_t length = MAX(strcspn(line, " \t\r,#[]+="), 1);
        g_autofree char *token = g_strndup(line, length);
        g_strv_builder_add(tokens, token);
        line += length;
    }
    return g_strv_builder_end(tokens);
}

static bool parse_line(Parser *parser, const char *line)
{
    g_auto(GStrv) tokens = split_tokens(line);
    if (!*tokens)
        return true;
    parser->tokens = tokens;
    if (!(parser->block ? take_statement(parser) : take_label(parser)))
        return false;
    return !*parser->tokens || expected(parser, "the end of the line");
}

static void resolve_edge(const IrFunc *func, IrEdge *edge)
{
    if ((unsigned)edge->block < func->block_count)
        edge->pc = func->blocks[edge->block].pc;
}

bool ir_parse(IrFunc *func, const IrGuest *guest, const char *text, GError **error)
{
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    Parser parser = {.func = func, .values = values, .error = error};
    ir_reset(func, guest);
    for (unsigned i = 0; lines[i]; i++) {
        if (!parse_line(&parser, lines[i])) {
            g_prefix_error(error, "line %u: ", i + 1);
            return false;
        }
    }
    if (parser.block)
        return fail(error, "b%u has no last op", func->block_count - 1);
    for (unsigned i = 0; i < func->block_count; i++) {
        resolve_edge(func, &func->blocks[i].taken);
        resolve_edge(func, &func->blocks[i].next);
    }
    return ir_verify(func, error);
}
