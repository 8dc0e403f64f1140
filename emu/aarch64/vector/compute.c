/* The instructions that touch no memory. A walk lays out the sources as arrays, and the expression
 * of operations.h is then worked out for each element. The destination is written last, so it may
 * be a source too. */
#include "emu/aarch64/vector/element.h"
#include "emu/aarch64/vector/recall.h"
#include "emu/aarch64/vector/run.h"

typedef struct {
    Wide a[A64_VECTOR_BYTES], b[A64_VECTOR_BYTES], d[A64_VECTOR_BYTES];
    Wide result[A64_VECTOR_BYTES];
} Arrays;

typedef void Loop(Element *e, Arrays *arrays, unsigned count);

#define X(name, ...)                                                                  \
    static void loop_##name(G_GNUC_UNUSED Element *e, Arrays *arrays, unsigned count) \
    {                                                                                 \
        G_GNUC_UNUSED A64vFloat *f = &e->real;                                        \
        for (unsigned i = 0; i < count; i++) {                                        \
            G_GNUC_UNUSED Wide a = arrays->a[i], b = arrays->b[i], d = arrays->d[i];  \
            arrays->result[i] = (Wide)(__VA_ARGS__);                                  \
        }                                                                             \
    }
A64V_OPERATIONS(X)
#undef X

#define X(name, ...) loop_##name,
static Loop *const loops[] = {A64V_OPERATIONS(X)};
#undef X

#define READER(type)                                                      \
    static void read_##type(const uint8_t *bytes, Wide *to, size_t count) \
    {                                                                     \
        for (size_t i = 0; i < count; i++) {                              \
            type##_t lane;                                                \
            memcpy(&lane, bytes + i * sizeof lane, sizeof lane);          \
            to[i] = (Wide)lane;                                           \
        }                                                                 \
    }
#define NAME(type) read_##type,
#define LANE_TYPES(X) X(uint8) X(uint16) X(uint32) X(uint64) X(int8) X(int16) X(int32) X(int64)
LANE_TYPES(READER)

/* For each IrAccess. */
static void (*const readers[])(const uint8_t *bytes, Wide *to, size_t count) = {LANE_TYPES(NAME)};

static void read_elements(const Element *e, A64vOperand operand, bool is_signed, Wide *to,
                          unsigned count)
{
    if (operand.place == A64V_LANES) {
        const uint8_t *bytes = a64_vector(e->call->cpu, operand.number);
        IrAccess lane = MIN(operand.size, IR_U64) + is_signed * IR_S8; /* pmull's 1q is no source */
        readers[lane](bytes + (operand.first << operand.size), to, count);
        return;
    }
    Wide value = operand.place == A64V_IMMEDIATE ? e->insn->imm : 0;
    if (operand.place == A64V_GENERAL)
        value = extend(e->call->args[0], operand.size, is_signed);
    else if (operand.place == A64V_SCALAR || operand.place == A64V_LANE)
        value = extend(lane_of(e, operand, operand.first), operand.size, is_signed);
    for (unsigned i = 0; i < count; i++)
        to[i] = value;
}

/* The integer of a conversion is as signed as the row says, and its float is bits. */
static void read_source(const Element *e, A64vOperand operand, Wide *to, unsigned count)
{
    read_elements(e, operand, a64v_has(e->insn, A64V_SIGNED) && !a64v_is_float(e->insn), to, count);
}

/* --- The walks --- */

static void walk_each(Element *e, Arrays *arrays)
{
    read_source(e, e->insn->n, arrays->a, e->insn->count);
    read_source(e, e->insn->m, arrays->b, e->insn->count);
    loops[e->insn->operation](e, arrays, e->insn->count);
}

static void join_neighbours(Element *e, Arrays *arrays, const Wide *sources, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        arrays->a[i] = sources[2 * i];
        arrays->b[i] = sources[2 * i + 1];
    }
    loops[e->insn->operation](e, arrays, count);
}

static void walk_pairs(Element *e, Arrays *arrays)
{
    const A64vInsn *insn = e->insn;
    Wide sources[2 * A64_VECTOR_BYTES];
    read_source(e, insn->n, sources, insn->n.lanes);
    read_source(e, insn->m, sources + insn->n.lanes, insn->n.lanes);
    join_neighbours(e, arrays, sources, insn->count);
}

static void walk_across(Element *e, Arrays *arrays)
{
    read_source(e, e->insn->n, arrays->result, e->insn->n.lanes);
    for (unsigned count = e->insn->n.lanes / 2; count; count /= 2)
        join_neighbours(e, arrays, arrays->result, count);
}

static void walk_whole(Element *e, Arrays *arrays)
{
    const A64vInsn *insn = e->insn;
    memcpy(arrays->a, a64_vector(e->call->cpu, insn->n.number), A64_VECTOR_BYTES);
    memcpy(arrays->b, a64_vector(e->call->cpu, insn->m.number), A64_VECTOR_BYTES);
    memcpy(arrays->d, a64_vector(e->call->cpu, insn->d.number), A64_VECTOR_BYTES);
    loops[insn->operation](e, arrays, 1);
    memcpy(a64_vector(e->call->cpu, insn->d.number), arrays->result, A64_VECTOR_BYTES);
}

/* --- One instruction --- */

static void apply_traits(Element *e, Arrays *arrays)
{
    const A64vInsn *insn = e->insn;
    Wide *result = arrays->result;
    for (unsigned i = 0; a64v_has(insn, A64V_ADDS | A64V_SUBTRACTS) && i < insn->count; i++)
        result[i] = arrays->d[i] + (a64v_has(insn, A64V_ADDS) ? result[i] : -result[i]);
    for (unsigned i = 0; a64v_has(insn, A64V_SAT_S | A64V_SAT_U) && i < insn->count; i++)
        result[i] = saturate(e, result[i], a64v_has(insn, A64V_SAT_S));
}

static uint64_t run(Element *e)
{
    const A64vInsn *insn = e->insn;
    A64vOperand d = insn->d;
    Arrays arrays;
    g_assert(insn->count > 0);
    if (insn->walk == A64V_WHOLE) {
        walk_whole(e, &arrays);
        return 0;
    }
    read_elements(e, insn->addend, a64v_has(insn, A64V_SAT_S), arrays.d, insn->count);
    (insn->walk == A64V_EACH    ? walk_each
     : insn->walk == A64V_PAIRS ? walk_pairs
                                : walk_across)(e, &arrays);
    apply_traits(e, &arrays);
    if (d.place == A64V_GENERAL || d.place == A64V_NOWHERE)
        return (uint64_t)extend(arrays.result[0], d.size, false);
    uint8_t *bytes = a64_vector(e->call->cpu, d.number);
    for (unsigned i = 0; i < d.lanes; i++)
        a64v_copy_lane(bytes + ((d.first + i) << d.size), &arrays.result[i], d.size);
    a64v_clear_above(bytes, d);
    return 0;
}

uint64_t a64v_compute(IrRoutineCall *call)
{
    static const IrFloatPolicy policy = A64_FLOAT_POLICY;
    A64vInsn spare;
    const A64vInsn *insn = a64v_recall(call->imm, &spare);
    uint64_t fpcr = call->cpu->globals[A64_FPCR];
    IrRound current = policy.rounds[fpcr >> A64_FPCR_ROUND_SHIFT & 3];
    Element e = {.call = call,
                 .insn = insn,
                 .bits = 8U << insn->size,
                 .holds = insn->condition >= A64V_ALWAYS || call->args[0],
                 .real = {policy, insn->size,
                          insn->round == IR_ROUND_CURRENT ? current : insn->round, fpcr}};
    uint64_t result = run(&e);
    call->flags = e.real.flags & ~IR_FLUSHED;
    call->cpu->vectors[A64_SATURATED_AT] |= e.saturated;
    call->cpu->vectors[A64_DENORMAL_AT] |= (e.real.flags & IR_FLUSHED) != 0;
    return result;
}
