/* What the instructions of base/insns.h leave to C: see isa/helpers.h. */
#ifndef EMU_AARCH64_BASE_ROUTINES_H
#define EMU_AARCH64_BASE_ROUTINES_H

#include "ir/routine.h"

/* An exclusive store, or a compare and swap, of 16 bytes. The arguments are the address, which is 0
 * for an exclusive store that must fail, and the first word to store. The result is whether that
 * store was made, or the first word that memory held. */
uint64_t a64_exchange_pair(IrRoutineCall *call);
uint64_t a64_run_crc(IrRoutineCall *call);
uint64_t a64_read_fpsr(IrRoutineCall *call); /* less IEEE's flags */
uint64_t a64_write_fpsr(IrRoutineCall *call);
uint64_t a64_read_word(IrRoutineCall *call);

#endif
