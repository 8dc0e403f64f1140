/* Guest blocks to IR, by the form that each instruction's row names. */
#include "emu/aarch64/translate.h"

#include "emu/aarch64/base/forms.h"
#include "emu/aarch64/vector/decode.h"

#include <glib.h>
#include <string.h>

#define X(name) a64_translate_##name,
static void (*const forms[A64_FORM_COUNT])(A64Translator *t) = {A64_FORMS(X)};
#undef X

static void translate_insn(A64Translator *t)
{
    ir_emit(t->func, (IrOp){.code = IR_INSN, .aux = A64_INSN_BYTES, .imm = (int64_t)t->pc});
    if (a64v_owns(t->word)) {
        a64_translate_vector(t);
        return;
    }
    const A64Row *row = a64_base_row(t->word);
    (row && a64_runs(row->extension) ? forms[row->form] : undefined)(t);
}

size_t a64_translate(IrFunc *func, const IrSource *source)
{
    A64Translator t = {.func = func, .source = source, .pc = source->pc};
    size_t most = MIN(source->max_insns, source->size / A64_INSN_BYTES), count = 0;
    if (!most || source->pc % A64_INSN_BYTES)
        return 0;
    ir_begin_block(func, source->pc);
    func->float_mode = (source->mode & A64_MODE_FZ ? IR_FLUSHES : 0) |
                       (source->mode & A64_MODE_DN ? IR_DEFAULT_NANS : 0);
    while (!t.ended) {
        memcpy(&t.word, &source->bytes[count++ * A64_INSN_BYTES], sizeof t.word);
        translate_insn(&t);
        t.pc += A64_INSN_BYTES;
        if (!t.ended && count == most)
            end(&t, (IrOp){.code = IR_NEXT}, 0, t.pc);
    }
    return count * A64_INSN_BYTES;
}
