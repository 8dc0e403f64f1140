/* Moves the globals from one RegMap to another: at the end of a block, and along edges. */
#include "x86/core/backend.h"

static void swap(Asm *as, Reg a, Reg b)
{
    if (reg_class(a) == IR_CLASS_INT) {
        asm_op(as, OP_XCHG | WIDE, a, in_reg(b));
        return;
    }
    asm_move(as, XMM0, in_reg(a));
    asm_move(as, a, in_reg(b));
    asm_move(as, b, in_reg(XMM0));
}

/* Puts the global in `reg` where `to` wants it. Whatever was there takes its place. */
static void move_to_place(Asm *as, RegMap *now, const RegMap *to, Reg reg)
{
    Reg target = reg_in_map(to, now->global[reg]);
    uint8_t displaced = now->global[target];
    if (displaced == NO_GLOBAL)
        asm_move(as, target, in_reg(reg));
    else
        swap(as, reg, target);
    now->global[target] = now->global[reg];
    now->global[reg] = displaced;
}

void emit_remap(X86 *x86, const RegMap *from, const RegMap *to)
{
    if (same_map(from, to))
        return;
    RegMap now = *from;
    FOR_EACH_REG (reg)
        if (now.global[reg] != NO_GLOBAL && reg_in_map(to, now.global[reg]) == NO_REG) {
            asm_store(x86->as, home_of(now.global[reg]), in_reg(reg));
            metrics(x86)->syncs++;
            now.global[reg] = NO_GLOBAL;
        }
    FOR_EACH_REG (reg)
        while (now.global[reg] != NO_GLOBAL && now.global[reg] != to->global[reg])
            move_to_place(x86->as, &now, to, reg);
    FOR_EACH_REG (reg)
        if (now.global[reg] != to->global[reg]) {
            asm_move(x86->as, reg, home_of(to->global[reg]));
            metrics(x86)->fills++;
        }
}
