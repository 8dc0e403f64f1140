#include "x86/stubs.h"

#include "x86/lower/lower.h"
#include "x86/probes/probes.h"

#include <assert.h>

static const Reg callee_saved[] = {RBX, RBP, R12, R13, R14, R15};

static Operand saved(Reg reg)
{
    return in_frame((ptrdiff_t)(offsetof(X86Frame, regs) + reg * sizeof(uint64_t)));
}

/* Between the frame and the registers of one class that the allocator uses. */
static void move_class(const X86 *x86, Asm *as, IrClass class, unsigned vector_bytes, bool save)
{
    for (unsigned i = 0; i < x86->classes[class].count; i++) {
        Operand reg = in_reg(x86->classes[class].regs[i]);
        Operand kept = vector_bytes ? saved_vector(reg.reg) : saved(reg.reg);
        reg.vector_bytes = kept.vector_bytes = (uint8_t)vector_bytes;
        if (save)
            asm_store(as, kept, reg);
        else
            asm_move(as, reg.reg, kept);
    }
}

static void move_all(const X86 *x86, Asm *as, bool save)
{
    move_class(x86, as, IR_CLASS_INT, 0, save);
    move_class(x86, as, IR_CLASS_FLOAT, x86->vector_bytes, save);
}

/* C code may use SSE, which is slow while the upper halves are in use. */
static void clear_upper_halves(const X86 *x86, Asm *as)
{
    if (x86->vector_bytes > IR_ROW_BYTES)
        asm_vzeroupper(as);
}

static void move_pinned(const X86 *x86, Asm *as, bool save)
{
    FOR_EACH_IN (reg, x86->pinned.used) {
        Operand home = any_home(x86, x86->pinned.global[reg]), held = in_reg(reg);
        held.vector_bytes = home.vector_bytes;
        if (save)
            asm_store(as, home, held);
        else
            asm_move(as, reg, home);
    }
}

/* Returns eax from x86_run; the cursor is already stored. */
static void emit_return(const X86 *x86, Asm *as)
{
    clear_upper_halves(x86, as);
    asm_op(as, OP_STATE, STATE_STMXCSR, FRAME(mxcsr));
    asm_store(as, FRAME(return_top), in_reg(RSP));
    asm_move(as, RSP, FRAME(host_stack));
    asm_plain(as, OP_POP_REG, RCX);
    for (int i = G_N_ELEMENTS(callee_saved); i--;)
        asm_plain(as, OP_POP_REG, callee_saved[i]);
    asm_plain(as, OP_RET, RAX);
}

static void emit_enter(X86 *x86, Asm *as)
{
    memcpy(&x86->stubs.enter, &as->at, sizeof as->at);
    for (unsigned i = 0; i < G_N_ELEMENTS(callee_saved); i++)
        asm_plain(as, OP_PUSH_REG, callee_saved[i]);
    asm_plain(as, OP_PUSH_REG, RCX); /* aligns the stack for calls into C */
    asm_op(as, OP_LEA | WIDE, RBP, at_base(RDI, X86_BIAS));
    asm_store(as, FRAME(host_stack), in_reg(RSP));
    asm_move(as, RSP, FRAME(return_top));
    asm_op(as, OP_STATE, STATE_LDMXCSR, FRAME(mxcsr));
    asm_move(as, RAX, in_reg(RSI));
    move_pinned(x86, as, false);
    asm_move(as, X86_CURSOR, FRAME(cursor));
    x86->stubs.cursor_loaded = as->at;
    asm_op(as, OP_GROUP5, GROUP5_JMP, in_reg(RAX));
}

static void emit_leave(Asm *as, X86Left why, const uint8_t *to_return)
{
    asm_store(as, FRAME(cursor), in_reg(X86_CURSOR));
    asm_move(as, RAX, immediate(why));
    asm_jump(as, to_return);
}

/* Called, with a C function of the frame in rax. Returns its result in rax. */
static void emit_call_c(const X86 *x86, Asm *as)
{
    move_all(x86, as, true);
    clear_upper_halves(x86, as);
    asm_store(as, FRAME(cursor), in_reg(X86_CURSOR));
    asm_move(as, RCX, at_base(RSP, 0));
    asm_store(as, FRAME(caller), in_reg(RCX));
    asm_store(as, FRAME(return_top), in_reg(RSP));
    asm_move(as, RSP, FRAME(host_stack));
    asm_op(as, OP_LEA | WIDE, RDI, in_frame(0));
    asm_op(as, OP_GROUP5, GROUP5_CALL, in_reg(RAX));
    asm_move(as, X86_CURSOR, FRAME(cursor));
    asm_move(as, RSP, FRAME(return_top));
    asm_store(as, FRAME(caller), immediate(0));
    move_all(x86, as, false);
    asm_plain(as, OP_RET, RAX);
}

static void emit_miss(X86 *x86, Asm *as, const uint8_t *to_return)
{
    x86->stubs.miss = as->at;
    emit_miss_count(x86, as, REC_TABLE_MISSES);
    asm_alu(as, ALU_AND, WIDE, in_reg(RAX), immediate(~(int64_t)x86->guest->ignored_in_targets));
    asm_store(as, FRAME(value), in_reg(RAX));
    asm_move(as, RAX, FRAME(find));
    asm_call(as, x86->stubs.call_c);
    asm_move(as, RCX, in_reg(RAX));
    asm_move(as, RAX, FRAME(value));
    asm_op(as, OP_TEST | WIDE, RCX, in_reg(RCX));
    uint8_t *not_found = asm_skip_if(as, CC_E);
    asm_op(as, OP_GROUP5, GROUP5_JMP, in_reg(RCX));
    asm_land(as, not_found);
    x86->stubs.come_back = as->at;
    move_pinned(x86, as, true);
    emit_leave(as, X86_LEFT_MISS, to_return);
}

void x86_emit_stubs(X86 *x86, uint8_t *at)
{
    X86Stubs *stubs = &x86->stubs;
    const uint64_t *nans = x86->guest->floats.default_nan;
    const X86Constants constants = {
        .upper_half = {IR_UPPER_HALF},
        .lower_half = {~IR_UPPER_HALF},
        .nan = {{nans[0]}, {nans[1]}},
        .sign = {{UINT64_C(1) << 31}, {UINT64_C(1) << 63}},
        .not_sign = {{INT32_MAX}, {INT64_MAX}},
    };
    stubs->constants = memcpy(at, &constants, sizeof constants);
    Asm *as = &(Asm){.at = at + sizeof constants, .v3 = x86->options.v3};

    const uint8_t *to_return = as->at;
    emit_return(x86, as);
    emit_enter(x86, as);

    stubs->link = as->at;
    asm_store(as, FRAME(value), in_reg(RAX));
    move_pinned(x86, as, true);
    emit_leave(as, X86_LEFT_LINK, to_return);

    stubs->stop = as->at;
    asm_store(as, FRAME(value), in_reg(RAX));
    move_all(x86, as, true);
    if (x86->vector_bytes)
        move_class(x86, as, IR_CLASS_FLOAT, 0, true);
    asm_plain(as, OP_POP_REG, RAX);
    asm_op(as, OP_GROUP5 | WIDE, GROUP5_DEC, in_reg(RAX)); /* into the call */
    asm_store(as, FRAME(stopped_at), in_reg(RAX));
    stubs->stopped = as->at;
    emit_leave(as, X86_LEFT_STOP, to_return);

    stubs->slow_op = as->at;
    asm_move(as, RAX, immediate((intptr_t)x86_run_slow_op));
    stubs->call_c = as->at;
    emit_call_c(x86, as);
    stubs->routine = as->at;
    asm_move(as, RAX, immediate((intptr_t)x86_run_routine));
    asm_jump(as, stubs->call_c);
    emit_miss(x86, as, to_return);
    emit_status_stubs(x86, as);
    stubs->probes = as->at;
    emit_probe_stubs(x86, as);

    stubs->wrong_return = as->at;
    emit_miss_count(x86, as, REC_WRONG_RETURNS);
    asm_move(as, RSP, FRAME(return_base));
    emit_lookup(x86, as, false);
    assert(as->at + sizeof(uint64_t) <= at + X86_STUB_BYTES);
}
