/* The spelling of one op, which the text form and the listing of packed IR share:
 *
 *     [vN =] NAME[.TYPE] [AUX,] OPERAND... [, IMM] [, taken EDGE] [, next EDGE]
 *
 * The type is left out where the op has only one. Nothing here owns memory. */
#ifndef IR_SYNTAX_H
#define IR_SYNTAX_H

#include "ir/ir.h"

#include <glib.h>

enum { IR_HAS_TAKEN = 1, IR_HAS_NEXT = 2 };

/* Which of its block's edges an op uses. */
static inline unsigned ir_op_edges(IrCode code)
{
    switch (code) {
    case IR_JUMP:
        return IR_HAS_TAKEN;
    case IR_NEXT:
    case IR_EXIT:
    case IR_CALL_TO:
        return IR_HAS_NEXT;
    case IR_BRANCH:
    case IR_CALL:
        return IR_HAS_TAKEN | IR_HAS_NEXT;
    default:
        return 0;
    }
}

/* What `imm` holds when all of the op's operands are present. */
IrAux ir_imm_kind(IrCode code);

/* The name of one value of a kind, or NULL past the last and for kinds that have no names. */
const char *ir_word(const IrGuest *guest, IrAux kind, uint64_t value);

/* What all ops of one code and type have in common. */
typedef struct {
    const char *name;
    const char *type;     /* or "" */
    const char *operands; /* as in the op table */
    bool has_result, has_aux, has_imm;
    unsigned edges;
} IrForm;

IrForm ir_form(IrCode code, IrType type);

typedef struct {
    int64_t number;
    const char *word; /* printed in place of the number, or NULL */
} IrField;

enum { IR_ABSENT = -1 };

typedef struct {
    const IrForm *form;
    int result, arg[3]; /* value numbers, or IR_ABSENT */
    IrField aux, imm;
    IrEdge taken, next;
} IrStatement;

void ir_append_statement(GString *text, const IrStatement *statement);

#endif
