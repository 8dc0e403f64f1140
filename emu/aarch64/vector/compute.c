/* The instructions that touch no memory. Each is an expression of operations.h, and one of a few
 * walks over the elements. The destination is written last, so it may be a source too. */
#include "emu/aarch64/vector/element.h"
#include "emu/aarch64/vector/run.h"

#define UNUSED G_GNUC_UNUSED
#define X(name, ...)                                                                    \
    static Wide element_##name(Element *e, UNUSED Wide a, UNUSED Wide b, UNUSED Wide d, \
                               UNUSED unsigned i)                                       \
    {                                                                                   \
        UNUSED A64vFloat *f = &e->real;                                                 \
        return (Wide)(__VA_ARGS__);                                                     \
    }
A64V_OPERATIONS(X)
#undef X

#define X(name, ...) element_##name,
static Wide (*const expressions[])(Element *e, Wide a, Wide b, Wide d,
                                   unsigned i) = {A64V_OPERATIONS(X)};
#undef X

static Wide element_of(const Element *e, A64vOperand operand, unsigned index, bool is_signed)
{
    switch (operand.place) {
    case A64V_NOWHERE:
        return 0;
    case A64V_IMMEDIATE:
        return e->insn->imm;
    case A64V_GENERAL:
        return extend(e->call->args[0], operand.size, is_signed);
    default:
        index = operand.first + (operand.place == A64V_LANES ? index : 0);
        return extend(lane_of(e, operand, index), operand.size, is_signed);
    }
}

/* The integer of a conversion is as signed as the row says, and its float is bits. */
static bool has_signed_sources(const A64vInsn *insn)
{
    return a64v_has(insn, A64V_SIGNED) && !a64v_is_float(insn);
}

static Wide evaluate(Element *e, Wide a, Wide b, unsigned index)
{
    const A64vInsn *insn = e->insn;
    Wide d = element_of(e, insn->addend, index, a64v_has(insn, A64V_SAT_S));
    Wide result = expressions[insn->operation](e, a, b, d, index);
    if (a64v_has(insn, A64V_ADDS | A64V_SUBTRACTS))
        result = a64v_has(insn, A64V_ADDS) ? d + result : d - result;
    return a64v_has(insn, A64V_SAT_S | A64V_SAT_U) ? saturate(e, result, a64v_has(insn, A64V_SAT_S))
                                                   : result;
}

/* --- The walks. Each gives one element of the result. --- */

static Wide walk_each(Element *e, unsigned index)
{
    bool is_signed = has_signed_sources(e->insn);
    return evaluate(e, element_of(e, e->insn->n, index, is_signed),
                    element_of(e, e->insn->m, index, is_signed), index);
}

static Wide joined_source(const Element *e, unsigned index)
{
    return extend(joined(e, index), e->insn->size, has_signed_sources(e->insn));
}

static Wide walk_pairs(Element *e, unsigned index)
{
    return evaluate(e, joined_source(e, 2 * index), joined_source(e, 2 * index + 1), index);
}

static Wide walk_across(Element *e, UNUSED unsigned index)
{
    Wide parts[A64_VECTOR_BYTES] = {0};
    size_t count = e->insn->n.lanes;
    for (size_t i = 0; i < count; i++)
        parts[i] = joined_source(e, i);
    while (count /= 2)
        for (size_t i = 0; i < count; i++)
            parts[i] = evaluate(e, parts[2 * i], parts[2 * i + 1], 0);
    return parts[0];
}

/* --- One instruction --- */

static void take_registers_whole(A64vInsn *insn)
{
    A64vOperand *operands[] = {&insn->d, &insn->n, &insn->m, &insn->addend};
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++)
        *operands[i] = (A64vOperand){A64V_SCALAR, operands[i]->number, A64V_WHOLE_SIZE, .lanes = 1};
    insn->count = 1;
}

static uint64_t write_result(Element *e)
{
    static Wide (*const walks[])(Element * e, unsigned index) = {[A64V_EACH] = walk_each,
                                                                 [A64V_PAIRS] = walk_pairs,
                                                                 [A64V_ACROSS] = walk_across,
                                                                 [A64V_WHOLE] = walk_each};
    A64vOperand d = e->insn->d;
    if (d.place == A64V_GENERAL || d.place == A64V_NOWHERE)
        return (uint64_t)extend(walk_each(e, 0), d.size, false);
    uint8_t bytes[A64_VECTOR_BYTES], *home = a64_vector(e->call->cpu, d.number);
    memcpy(bytes, home, sizeof bytes);
    for (unsigned i = 0; i < d.lanes; i++) {
        Wide value = walks[e->insn->walk](e, i);
        a64v_copy_lane(bytes + ((d.first + i) << d.size), &value, d.size);
    }
    a64v_clear_above(bytes, d);
    memcpy(home, bytes, sizeof bytes);
    return 0;
}

uint64_t a64v_compute(IrRoutineCall *call)
{
    static const IrFloatPolicy policy = A64_FLOAT_POLICY;
    A64vInsn insn;
    if (!a64v_decode(call->imm, &insn))
        g_assert_not_reached();
    if (insn.walk == A64V_WHOLE)
        take_registers_whole(&insn);
    uint64_t fpcr = call->cpu->globals[A64_FPCR];
    IrRound current = policy.rounds[fpcr >> A64_FPCR_ROUND_SHIFT & 3];
    Element e = {.call = call,
                 .insn = &insn,
                 .bits = 8U << insn.size,
                 .holds = insn.condition >= A64V_ALWAYS || call->args[0],
                 .real = {insn.size, insn.round == IR_ROUND_CURRENT ? current : insn.round, fpcr}};
    uint64_t result = write_result(&e);
    call->flags = e.real.flags;
    call->cpu->vectors[A64_SATURATED_AT] |= e.saturated;
    call->cpu->vectors[A64_DENORMAL_AT] |= e.real.flushed_input;
    return result;
}
