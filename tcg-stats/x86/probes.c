/* Counters, markers and reports of transfers. They are added to code whose registers and layout are
 * already decided, and are accounted apart from it. */
#include "x86/backend.h"

enum { PTW_HEADER = 0x1202, PTW_BYTES = 6 };

static void emit_count(X86 *x86, uint32_t counter)
{
    asm_op(x86->as, OP_GROUP5 | WIDE, GROUP5_INC,
           in_frame(X86_COUNTERS_OFFSET + (ptrdiff_t)(counter * sizeof(uint64_t))));
}

static void emit_marker(X86 *x86, uint32_t id, bool keep_rax)
{
    Asm *as = x86->as;
    if (x86->options.markers == REC_MARKERS_PTWRITE) {
        asm_move(as, keep_rax ? RCX : RAX, in_reg(RAX));
        asm_move(as, RAX, immediate(id));
        asm_op(as, OP_PTWRITE, STATE_PTWRITE, in_reg(RAX));
        asm_move(as, RAX, in_reg(keep_rax ? RCX : RAX));
        return;
    }
    Operand packet = immediate(PTW_HEADER | (int64_t)id << 16);
    if (!fits_int32(packet.value)) {
        asm_move(as, RCX, packet);
        packet = in_reg(RCX);
    }
    asm_store(as, at_base(X86_CURSOR, 0), packet);
    asm_alu(as, ALU_ADD, WIDE, in_reg(X86_CURSOR), immediate(PTW_BYTES));
}

static void emit_retire(X86 *x86, int count)
{
    if (count)
        asm_alu(x86->as, ALU_ADD, WIDE, FRAME(retired), immediate(count));
}

static void emit_report(X86 *x86, const X86Probes *probes, const RegMap *map, Operand target)
{
    Asm *as = x86->as;
    unsigned stack_pointer = x86->guest->stack_pointer;
    Reg reg = reg_in_map(map, stack_pointer);
    if (reg == NO_REG)
        asm_move(as, reg = RCX, home_of(stack_pointer));
    asm_move(as, RDX, FRAME(next_transfer));
    asm_store(as, at_base(RDX, offsetof(RecTransfer, stack_pointer)), in_reg(reg));
    asm_move(as, RAX, target);
    asm_move(as, RCX, immediate((int64_t)rec_transfer_source(probes->kind, probes->reports)));
    asm_call(as, x86->stubs.transfer);
}

bool has_probes(const X86Probes *probes)
{
    return probes->counter != REC_NO_COUNTER || probes->marker || probes->reports;
}

void emit_probes(X86 *x86, const X86Probes *probes, const RegMap *map, Operand target)
{
    if (!has_probes(probes))
        return;
    RecRole role = ledger_role(x86, REC_ROLE_MARKER);
    if (probes->marker)
        emit_marker(x86, probes->marker, is_reg(target, RAX));
    ledger_role(x86, REC_ROLE_COUNTER);
    if (probes->counter != REC_NO_COUNTER)
        emit_count(x86, probes->counter);
    emit_retire(x86, probes->retires + probes->ahead);
    if (probes->reports)
        emit_report(x86, probes, map, target);
    emit_retire(x86, -probes->ahead);
    ledger_role(x86, role);
}
