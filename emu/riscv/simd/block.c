/* Rewrites a block. Where an instruction wants something that is not known, it and those after it
 * are translated several times, as arms (see ir/ops.h). For each guess at vtype and vxrm, one arm
 * assumes that vl is VLMAX and another takes any vl. A last one, with routines, learns a new guess.
 * A vset says what vtype is, so after one there are usually only two arms. */
#include "emu/riscv/simd/insn.h"
#include "emu/riscv/simd/simd.h"
#include "emu/riscv/vector/run.h"

enum {
    PAGE_BYTES = 4096,
    /* A guess is vtype's low byte, vxrm, the number of the instruction that it is for, and in the
     * first guess, vl. */
    GUESS_TYPE = 0xff,
    GUESS_ROUNDING_SHIFT = 8,
    GUESS_ROUNDING = 3 << GUESS_ROUNDING_SHIFT,
    GUESS_INSN_SHIFT = 10,
    GUESS_LENGTH_SHIFT = 16,
    MAX_ARMS = 2 * IR_MAX_GUESSES + 2,
    /* Ops to keep free for the piece in hand, and for the marks and tests of the arms. */
    SPARE_OPS = 1000,
};

typedef struct {
    Wants assumes;
    uint32_t guess;
    unsigned length; /* if not 0, it assumes this vl, in place of VLMAX */
    bool learns;
} Arm;

typedef struct {
    Simd s;
    const IrGuesses *guesses;
    IrOp ops[IR_MAX_INSNS * IR_MAX_INSN_OPS + 1];
    Plain insns[IR_MAX_INSNS];
    unsigned count;    /* less the one that ends the block, if one does */
    unsigned last_op;  /* of the block, less SPARE_OPS */
    unsigned owed_ops; /* that the plain translation of all that is still to come would take */
} Rewriter;

unsigned simd_vector_bytes(void)
{
    return MIN(rvv_vlenb(), sizeof(IrVector));
}

uint32_t simd_guess(const IrCpu *cpu)
{
    return (cpu->globals[RV_VTYPE] & GUESS_TYPE) | cpu->globals[RV_VXRM] << GUESS_ROUNDING_SHIFT |
           cpu->globals[RV_VL] << GUESS_LENGTH_SHIFT;
}

void simd_replay(IrRoutineCall *call, const uint8_t *bytes)
{
    RvvInsn insn;
    if ((*bytes & 3) != 3)
        return;
    memcpy(&call->imm, bytes, sizeof call->imm);
    if (!rvv_decode(call->imm, &insn))
        return;
    call->args[0] = call->cpu->globals[insn.vs1];
    call->args[1] = call->cpu->globals[insn.vs2];
    rvv_run(call);
}

/* --- Instructions --- */

static unsigned plain_ops(const Rewriter *self, unsigned first, unsigned end)
{
    unsigned ops = 0;
    for (unsigned i = first; i < end; i++)
        ops += 1 + self->insns[i].count;
    return ops;
}

static void translate(Rewriter *self, unsigned index, bool fills)
{
    self->owed_ops -= plain_ops(self, index, index + 1);
    self->s.last_op = self->last_op - MIN(self->owed_ops, self->last_op);
    simd_translate_insn(&self->s, &self->insns[index], fills);
}

static void mark(Rewriter *self, unsigned index, bool again)
{
    IrOp op = self->insns[index].mark;
    ir_emit(self->s.func, again ? (IrOp){.code = IR_AGAIN, .aux = index, .imm = op.imm} : op);
}

/* With what the instructions after it want of the same guess. Nothing is wanted for a vset's sake
 * alone. */
static Wants wants_from(const Rewriter *self, unsigned first)
{
    Wants wants = simd_wants(&self->s, &self->insns[first].insn);
    bool has_use = false;
    for (unsigned i = first; wants && i < self->count; i++) {
        const RvvInsn *insn = &self->insns[i].insn;
        has_use |= simd_rows[insn->op].walk != NULL;
        wants |= simd_wants(&self->s, insn) & WANTS_ROUNDING;
    }
    return has_use ? wants : 0;
}

/* --- Assumptions --- */

static IrRef either(IrFunc *func, IrRef a, IrRef b)
{
    return a ? ir_scalar(func, IR_OR, a, b) : b;
}

static IrRef is_not(Simd *s, unsigned global, uint64_t value)
{
    know(&s->known, global, value);
    return ir_scalar_imm(s->func, IR_XOR, get_global(s->func, global), (int64_t)value);
}

static IrRef compare(IrFunc *func, IrCond cond, IrRef a, int64_t b)
{
    return ir_emit(func, (IrOp){IR_CMP, IR_I64, cond, {a}, b});
}

static unsigned vlmax_at(const Simd *s, const RvvInsn *insn)
{
    uint64_t vtype = s->known.values[RV_VTYPE];
    if (is_setting(insn))
        simd_requested_type(s, insn, &vtype);
    return rvv_type(vtype).vlmax;
}

static IrRef leaves_page(Simd *s, const RvvInsn *insn)
{
    int64_t bytes = (int64_t)vlmax_at(s, insn) * insn->count << insn->width;
    IrRef offset = ir_scalar_imm(s->func, IR_AND, get_global(s->func, insn->vs1), PAGE_BYTES - 1);
    return compare(s->func, IR_GT, offset, PAGE_BYTES - bytes);
}

/* Tests what the arm assumes, which is known from then on. */
static void assume(Simd *s, const RvvInsn *insn, Arm arm)
{
    IrFunc *func = s->func;
    IrRef fails = 0;
    if (arm.assumes == WANTS_LENGTH && is_setting(insn) && !arm.length) {
        IrRef requested = get_global(func, simd_requested_length(insn));
        ir_emit(s->func, (IrOp){IR_ASSUME, IR_I64, IR_GEU, {requested}, vlmax_at(s, insn)});
        return;
    }
    if (arm.assumes & WANTS_TYPE)
        fails = is_not(s, RV_VTYPE, arm.guess & GUESS_TYPE);
    if (arm.assumes & WANTS_ROUNDING)
        fails = either(func, fails, is_not(s, RV_VXRM, arm.guess >> GUESS_ROUNDING_SHIFT));
    if (arm.length)
        fails = either(func, fails, is_not(s, RV_VL, arm.length));
    else if (arm.assumes & WANTS_LENGTH && is_setting(insn))
        fails = either(func, fails,
                       compare(func, IR_LTU, get_global(func, simd_requested_length(insn)),
                               vlmax_at(s, insn)));
    else if (arm.assumes & WANTS_LENGTH)
        fails = either(func, fails, is_not(s, RV_VL, vlmax_at(s, insn)));
    if (arm.assumes & WANTS_PAGE)
        fails = either(func, fails, leaves_page(s, insn));
    s->within_page = arm.assumes & WANTS_PAGE;
    if (fails)
        scalar_aux(func, IR_ASSUME, IR_EQ, fails, 0);
}

static void learn(IrFunc *func, unsigned index)
{
    IrRef type = ir_scalar_imm(func, IR_AND, get_global(func, RV_VTYPE), GUESS_TYPE);
    IrRef rounding = ir_scalar_imm(func, IR_SHL, get_global(func, RV_VXRM), GUESS_ROUNDING_SHIFT);
    IrRef state = ir_scalar(func, IR_OR, type, rounding);
    ir_scalar(func, IR_LEARN, ir_scalar_imm(func, IR_OR, state, index << GUESS_INSN_SHIFT), 0);
}

static bool has_guess(const Arm *arms, unsigned count, uint32_t guess)
{
    while (count--)
        if (arms[count].guess == guess && !arms[count].length)
            return true;
    return false;
}

/* One for instruction 0 is the state at the block's start, which lasts until a vset. */
static bool suits(const Rewriter *self, unsigned first, Wants wants, uint32_t guess)
{
    unsigned index = (guess >> GUESS_INSN_SHIFT) % IR_MAX_INSNS;
    return index == first || (index == 0 && (!(wants & WANTS_TYPE) || !self->s.vl_changes));
}

/* Code for a fixed number of elements sets vl before its loop, and on a processor with longer
 * registers than it needs that is less than VLMAX. Returns such a vl from the first guess, or 0. */
static unsigned short_length(const Rewriter *self, unsigned first, Wants wants)
{
    const RvvInsn *insn = &self->insns[first].insn;
    if (!(wants & WANTS_LENGTH) || self->s.vl_changes || !self->guesses->count ||
        (is_setting(insn) && simd_requested_length(insn) != RV_VL))
        return 0;
    uint32_t guess = self->guesses->values[0];
    unsigned length = guess >> GUESS_LENGTH_SHIFT;
    return length < rvv_type(guess & GUESS_TYPE).vlmax ? length : 0;
}

/* Returns how many, which is at most `most`, and that is at least 2. */
static unsigned choose_arms(const Rewriter *self, unsigned first, Wants wants, unsigned most,
                            Arm *arms)
{
    Wants guessed = wants & (WANTS_TYPE | WANTS_ROUNDING);
    uint32_t parts =
        (wants & WANTS_TYPE ? GUESS_TYPE : 0) | (wants & WANTS_ROUNDING ? GUESS_ROUNDING : 0);
    unsigned count = 0, length = most > 3 ? short_length(self, first, wants) : 0;
    if (length)
        arms[count++] = (Arm){wants, self->guesses->values[0] & parts, length, false};
    if (!guessed)
        arms[count++] = (Arm){.assumes = wants};
    for (unsigned i = 0; guessed && i < self->guesses->count && count + 1 < most; i++) {
        uint32_t guess = self->guesses->values[i] & parts;
        if (!suits(self, first, wants, self->guesses->values[i]) || has_guess(arms, count, guess) ||
            !rvv_type(guess & GUESS_TYPE).vlmax)
            continue;
        arms[count++] = (Arm){.assumes = wants, .guess = guess};
        if (wants != guessed && count + 1 < most)
            arms[count++] = (Arm){.assumes = guessed, .guess = guess};
    }
    arms[count] = (Arm){.learns = guessed && count + 1 < most};
    return count + 1;
}

/* --- Arms --- */

/* The first arm goes on until an instruction wants more than it knows, or sets anew the vtype that
 * it had to guess. */
static bool ends_arms(const Rewriter *self, unsigned index, Wants wants)
{
    const RvvInsn *insn = &self->insns[index].insn;
    return wants_from(self, index) ||
           (wants & WANTS_TYPE && is_setting(insn) && simd_requested_length(insn) != RV_VL);
}

/* Translates up to `end`, or if that is 0, as far as the first arm should go. Returns where it
 * ended. */
static unsigned translate_arm(Rewriter *self, Arm arm, unsigned first, unsigned end, bool again)
{
    Simd *s = &self->s;
    unsigned index = first;
    do {
        mark(self, index, again);
        if (index == first)
            assume(s, &self->insns[index].insn, arm);
        if (index == first && arm.learns)
            learn(s->func, first);
        translate(self, index, index == first && arm.assumes & WANTS_LENGTH && !arm.length);
        index++;
    } while (end ? index < end : index < self->count && !ends_arms(self, index, arm.assumes));
    return index;
}

/* Returns the instruction after them. Half of the room is kept for ops beyond the plain ones. */
static unsigned translate_arms(Rewriter *self, unsigned first, Wants wants)
{
    Simd *s = &self->s;
    unsigned rest = plain_ops(self, first, self->count), used = s->func->op_count + self->owed_ops;
    unsigned most = 1 + (self->last_op - MIN(used, self->last_op)) / 2 / (rest + IR_MAX_INSN_OPS);
    Arm arms[MAX_ARMS] = {0};
    unsigned later = wants && most > 1 ? choose_arms(self, first, wants, most, arms) - 1 : 0;
    if (!later)
        return translate_arm(self, arms[0], first, first + 1, false);

    Known before = s->known;
    self->owed_ops += later * rest;
    unsigned end = translate_arm(self, arms[0], first, 0, false);
    self->owed_ops -= later * plain_ops(self, end, self->count);
    Known after = s->known;
    for (unsigned i = 1; i <= later; i++) {
        ir_emit(s->func, (IrOp){.code = IR_OTHERWISE});
        s->known = before;
        s->cached = (Cached){0};
        translate_arm(self, arms[i], first, end, true);
        known_meet(&after, &s->known);
    }
    ir_emit(s->func, (IrOp){.code = IR_REJOIN});
    s->known = after;
    s->cached = (Cached){0};
    return end;
}

/* --- The block --- */

static RvvInsn decode(const IrSource *source, const IrOp *mark)
{
    RvvInsn insn = {0};
    uint32_t bits = 0;
    memcpy(&bits, &source->bytes[(uint64_t)mark->imm - source->pc], MIN(mark->aux, sizeof bits));
    if (!rvv_decode(bits, &insn))
        return (RvvInsn){0};
    RvvKind kind = rvv_row(&insn)->kind;
    return source->simd == IR_SIMD_ALL || (kind != RVV_LOADS && kind != RVV_STORES) ? insn
                                                                                    : (RvvInsn){0};
}

/* Takes the block's ops out of the IrFunc. Returns how many instructions it has. */
static unsigned take_plain(Rewriter *self, const IrSource *source, const IrBlock *block)
{
    IrFunc *func = self->s.func;
    unsigned count = 0;
    for (IrRef ref = block->first; ref < block->end; ref++) {
        IrOp *op = &self->ops[ref - block->first];
        *op = func->ops[ref];
        if (op->code == IR_INSN)
            self->insns[count++] = (Plain){*op, op + 1, ref + 1, 0, decode(source, op)};
        else
            self->insns[count - 1].count++;
    }
    func->op_count = block->first;
    return count;
}

void simd_rewrite(IrFunc *func, const IrSource *source)
{
    if (source->simd == IR_SIMD_NONE || rv_config.tail_ones || rv_config.mask_ones)
        return;
    IrBlock *block = &func->blocks[func->block_count - 1];
    g_autofree Rewriter *self = g_new(Rewriter, 1);
    self->s = (Simd){.func = func, .size = simd_vector_bytes()};
    know(&self->s.known, RV_X0, 0);
    self->guesses = source->guesses;
    self->last_op = block->first + IR_MAX_BLOCK_OPS - SPARE_OPS;
    self->owed_ops = block->end - block->first;
    bool falls = ir_last_op(func, block)->code == IR_NEXT;
    self->count = take_plain(self, source, block) - !falls;
    self->insns[self->count - falls].count -= falls;

    for (unsigned index = 0; index < self->count;)
        index = translate_arms(self, index, wants_from(self, index));
    if (falls) {
        ir_emit(func, (IrOp){.code = IR_NEXT});
    } else {
        mark(self, self->count, false);
        self->insns[self->count].insn = (RvvInsn){0};
        translate(self, self->count, false);
    }
    block->end = (IrRef)func->op_count;
    g_assert(block->end - block->first <= IR_MAX_BLOCK_OPS);
}
