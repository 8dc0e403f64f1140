/* What the instructions of base/insns.h leave to C: see isa/helpers.h. */
#ifndef EMU_AARCH64_BASE_ROUTINES_H
#define EMU_AARCH64_BASE_ROUTINES_H

#include "ir/routine.h"

/* What an instruction of the form `update` does. */
IrAtomic a64_atomic_of(uint32_t word);

/* For an exclusive store, a compare and swap or an update, of 1, 2 or 16 bytes. The arguments are
 * the address, which is 0 for an exclusive store that must fail, and the operand. The result is
 * whether that store was made, and for the others what memory held. */
uint64_t a64_run_atomic(IrRoutineCall *call);
uint64_t a64_run_crc(IrRoutineCall *call);
uint64_t a64_read_fpsr(IrRoutineCall *call); /* less IEEE's flags */
uint64_t a64_write_fpsr(IrRoutineCall *call);
uint64_t a64_read_word(IrRoutineCall *call);

#endif
