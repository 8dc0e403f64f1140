/* The plain meaning of the instructions, one element at a time: the reference for generated code,
 * and what runs wherever that has nothing quicker. It owns no memory.
 *
 * These are routines, whose `imm` is an instruction that decodes. They read FPCR. */
#ifndef EMU_AARCH64_VECTOR_RUN_H
#define EMU_AARCH64_VECTOR_RUN_H

#include "ir/routine.h"

/* For all but an access. Its first argument is the general register that is a source, or else
 * whether the condition holds, if there is one. It returns the value of a general destination, or
 * for a comparison NZCV in bits 3:0. */
uint64_t a64v_compute(IrRoutineCall *call);

/* For a load or a store, at the address in its first argument, which has no tag. The caller steps
 * the base register. A load that faults changes no register. */
uint64_t a64v_access(IrRoutineCall *call);

#endif
