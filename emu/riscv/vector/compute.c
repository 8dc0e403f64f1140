/* The instructions that touch no memory. Each is the expression in its row of insns.h, and one of a
 * few walks over the elements. The overlaps that are legal let a walk upwards work in place. */
#include "emu/riscv/vector/element.h"

typedef uint64_t Expression(Element *e);

#define X(name, mnemonic, encoding, forms, shape, traits, walk, ...)       \
    static uint64_t element_##name(Element *e)                             \
    {                                                                      \
        G_GNUC_UNUSED uint64_t a = e->a, b = e->b, d = e->d, i = e->index; \
        G_GNUC_UNUSED int64_t sa = as_signed(a, e->run->vs2.width);        \
        G_GNUC_UNUSED int64_t sb = as_signed(b, e->run->vs1.width);        \
        return (uint64_t)(__VA_ARGS__);                                    \
    }
RVV_COMPUTATIONS(X)
#undef X

static uint64_t evaluate(Element *e, Expression *expression, unsigned index)
{
    e->index = index;
    e->a = e->run->vs2.size ? element_at(e->run->vs2, index) : 0;
    return expression(e);
}

static void each_from(Element *e, Expression *expression, uint64_t first)
{
    const Execution *run = e->run;
    bool reads_vd = rvv_has(&run->insn, RVV_READS_VD), carries = rvv_has(&run->insn, RVV_CARRY);
    for (uint64_t i = first; i < run->vl; i++) {
        if (!is_active(run, i)) {
            pass_over(run, run->vd, i);
            continue;
        }
        e->b = run->vs1.size ? element_at(run->vs1, i) : e->b;
        e->d = reads_vd ? element_at(run->vd, i) : 0;
        e->carry = carries && element_at(run->v0, i);
        put_element(run->vd, i, evaluate(e, expression, i));
    }
    if (run->start < run->vl)
        end_with_tail(run, run->vd, run->vl);
}

/* --- The walks. Each returns the value of rd, if there is one. --- */

static uint64_t walk_each(Element *e, Expression *expression)
{
    each_from(e, expression, e->run->start);
    return 0;
}

/* The elements below b stay as they are. */
static uint64_t walk_rise(Element *e, Expression *expression)
{
    each_from(e, expression, MAX(e->run->start, e->b));
    return 0;
}

/* Always in order, so that an unordered sum of floats is the same on every host. */
static uint64_t walk_fold(Element *e, Expression *expression)
{
    const Execution *run = e->run;
    e->b = run->vs1.size ? element_at(run->vs1, 0) : 0;
    for (unsigned i = 0; i < run->vl; i++)
        if (is_active(run, i))
            e->b = evaluate(e, expression, i);
    if (run->vd.size && run->vl) {
        put_element(run->vd, 0, e->b);
        end_with_tail(run, run->vd, 1);
    }
    return e->b;
}

static uint64_t walk_find(Element *e, Expression *expression)
{
    for (unsigned i = 0; i < e->run->vl; i++)
        if (is_active(e->run, i) && evaluate(e, expression, i))
            return i;
    return UINT64_MAX;
}

static uint64_t walk_pack(Element *e, Expression *expression)
{
    const Execution *run = e->run;
    unsigned count = 0;
    for (unsigned i = 0; i < run->vl; i++)
        if (element_at(run->vs1, i))
            put_element(run->vd, count++, evaluate(e, expression, i));
    if (run->vl)
        end_with_tail(run, run->vd, count);
    return 0;
}

static uint64_t walk_extract(Element *e, Expression *expression)
{
    return evaluate(e, expression, 0);
}

/* As in QEMU, the tail keeps its value under every policy. */
static uint64_t walk_insert(Element *e, Expression *expression)
{
    if (e->run->start < e->run->vl)
        put_element(e->run->vd, 0, evaluate(e, expression, 0));
    return 0;
}

static uint64_t walk_whole(Element *e, Expression *expression)
{
    const Execution *run = e->run;
    for (unsigned i = run->start; i < run->vd.size >> run->vd.width; i++)
        put_element(run->vd, i, evaluate(e, expression, i));
    return 0;
}

/* --- One instruction --- */

#define X(name, mnemonic, encoding, forms, shape, traits, walk, ...) \
    [RVV_##name] = {walk_##walk, element_##name},
static const struct {
    uint64_t (*walk)(Element *e, Expression *expression);
    Expression *expression;
} meanings[] = {RVV_COMPUTATIONS(X)};
#undef X

/* A float that is not boxed in ones is the canonical NaN. */
static uint64_t unbox(uint64_t value, IrFloatFormat format)
{
    static const uint32_t nans[] = {[IR_HALF] = 0x7e00, [IR_SINGLE] = 0x7fc00000};
    return (value | low_ones(bits_of(format))) == UINT64_MAX ? value : nans[format];
}

static uint64_t scalar_of(const Execution *run)
{
    const RvvInsn *insn = &run->insn;
    uint64_t value = insn->form == RVV_II ? (uint64_t)insn->imm : run->call->args[0];
    if (insn->form == RVV_FF && run->type.sew != IR_DOUBLE)
        value = unbox(value, run->type.sew);
    return rvv_has(insn, RVV_INDEX) ? value : value & low_ones(bits_of(run->type.sew));
}

uint64_t rvv_compute(const Execution *run)
{
    IrRoutineCall *call = run->call;
    Element e = {.run = run,
                 .bits = bits_of(run->type.sew),
                 .format = MAX(run->vd.width, run->type.sew),
                 .round = call->cpu->globals[RV_FRM],
                 .b = rvv_has_scalar(&run->insn) ? scalar_of(run) : 0};
    uint64_t result = meanings[run->insn.op].walk(&e, meanings[run->insn.op].expression);
    call->flags = e.flags;
    if (e.clipped)
        rvv_set_vxsat(call->cpu, true);
    return result;
}
