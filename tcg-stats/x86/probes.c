/* Counters and markers. They are added to code whose registers and layout are already decided, and
 * are accounted apart from it. */
#include "x86/backend.h"

enum { PTW_HEADER = 0x1202, PTW_BYTES = 6 };

static void emit_counter(X86 *x86, uint32_t counter)
{
    RecRole role = ledger_role(x86, REC_ROLE_COUNTER);
    asm_op(x86->as, OP_GROUP5 | WIDE, GROUP5_INC,
           in_frame(X86_COUNTERS_OFFSET + (ptrdiff_t)(counter * sizeof(uint64_t))));
    ledger_role(x86, role);
}

static void emit_marker(X86 *x86, uint32_t id)
{
    RecRole role = ledger_role(x86, REC_ROLE_MARKER);
    if (x86->options.markers == REC_MARKERS_PTWRITE) {
        asm_move(x86->as, RAX, immediate(id));
        asm_op(x86->as, OP_PTWRITE, STATE_PTWRITE, in_reg(RAX));
    } else {
        Operand packet = immediate(PTW_HEADER | (int64_t)id << 16);
        if (!fits_int32(packet.value)) {
            asm_move(x86->as, RAX, packet);
            packet = in_reg(RAX);
        }
        asm_store(x86->as, at_base(X86_CURSOR, 0), packet);
        asm_alu(x86->as, ALU_ADD, WIDE, in_reg(X86_CURSOR), immediate(PTW_BYTES));
    }
    ledger_role(x86, role);
}

void emit_probes(X86 *x86, X86Probes probes)
{
    if (probes.marker)
        emit_marker(x86, probes.marker);
    if (probes.counter != REC_NO_COUNTER)
        emit_counter(x86, probes.counter);
}
