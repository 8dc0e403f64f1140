/* Plain loads and stores, of one register or a pair. */
#include "emu/aarch64/base/forms.h"
#include "emu/aarch64/simd/simd.h"

typedef struct {
    IrRef base;
    int64_t offset;
} Address;

static Address address_for(A64Translator *t, const A64Transfer *transfer, IrRef base)
{
    Address address = {base, transfer->addressing == A64_AFTER ? 0 : transfer->offset};
    if (transfer->addressing == A64_LITERAL)
        return (Address){constant(t, t->pc + (uint64_t)transfer->offset), 0};
    if (transfer->addressing == A64_INDEX) {
        IrRef index = extended_source(t);
        if (bit(t, 12))
            index = emit_imm(t, IR_SHL, IR_I64, index, transfer->size);
        address.base = emit(t, IR_ADD, IR_I64, base, index);
    }
    if (t->source->mode & A64_MODE_TAGGED)
        return (Address){untagged(t, emit_imm(t, IR_ADD, IR_I64, address.base, address.offset)), 0};
    return address;
}

static IrRef load(A64Translator *t, IrAccess access, Address at)
{
    return ir_emit(t->func, (IrOp){IR_LOAD, IR_I64, access, {at.base}, at.offset});
}

static void store(A64Translator *t, IrAccess access, Address at, IrRef value)
{
    ir_emit(t->func, (IrOp){IR_STORE, IR_I64, access, {at.base, value}, at.offset});
}

static void move_general(A64Translator *t, const A64Transfer *transfer, unsigned number, Address at)
{
    if (!transfer->loads) {
        store(t, transfer->size, at, get_x(t, number));
        return;
    }
    IrRef value = load(t, transfer->size + (transfer->signed_to ? IR_S8 : IR_U8), at);
    set_x(t, number, transfer->signed_to == 32 ? emit_aux(t, IR_ZEXT, 32, value, 0) : value);
}

static void move_vector(A64Translator *t, const A64Transfer *transfer, unsigned number, Address at)
{
    (transfer->loads ? a64s_load : a64s_store)(t, number, transfer->size, at.base, at.offset);
}

/* Neither register changes unless both are read. */
static void load_general_pair(A64Translator *t, const A64Transfer *transfer, Address at)
{
    IrAccess access = transfer->size + (transfer->signed_to ? IR_S8 : IR_U8);
    IrOp op = {IR_LOAD, IR_I64, access, {at.base}, at.offset};
    IrRef first = ir_emit(t->func, op);
    op.imm += 1 << transfer->size;
    IrRef second = ir_emit(t->func, op);
    set_x(t, reg(t, A64_RT), first);
    set_x(t, reg(t, A64_RT2), second);
}

/* If the second load of a pair of vectors faults, the first has changed, as the manual allows. */
static void move_each(A64Translator *t, const A64Transfer *transfer, Address at)
{
    for (unsigned i = 0; i <= transfer->is_pair; i++, at.offset += 1 << transfer->size)
        (transfer->is_vector ? move_vector : move_general)(t, transfer,
                                                           reg(t, i ? A64_RT2 : A64_RT), at);
}

void a64_translate_transfer(A64Translator *t)
{
    A64Transfer transfer = a64_transfer(t->word);
    unsigned rn = reg(t, A64_RN);
    IrRef base = transfer.addressing == A64_LITERAL ? 0 : get(t, rn);
    bool loads_two = transfer.is_pair && transfer.loads && !transfer.is_vector;
    (loads_two ? load_general_pair : move_each)(t, &transfer, address_for(t, &transfer, base));
    if (transfer.addressing == A64_BEFORE || transfer.addressing == A64_AFTER)
        set(t, rn, emit_imm(t, IR_ADD, IR_I64, base, transfer.offset));
}
