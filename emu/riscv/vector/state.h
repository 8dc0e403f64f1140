/* The vector state of a thread, within its IrCpu. vl, vtype, vstart and vxrm are globals. Register
 * n is at n * VLENB in IrCpu.vectors, so that a group is contiguous. vxsat follows v31: it is set
 * if any of its bytes is not zero, so that generated code can or lanes into it.
 *
 * All of it starts as zeros, as under Linux. vl is never above VLMAX. */
#ifndef EMU_RISCV_VECTOR_STATE_H
#define EMU_RISCV_VECTOR_STATE_H

#include "emu/riscv/isa/registers.h"
#include "emu/riscv/vector/layout.h"

enum { RVV_VXSAT = RVV_REGISTERS }; /* as a register's number */

/* vcsr holds vxsat, and vxrm above it. */
enum { RVV_VXRM_SHIFT = 1, RVV_VXRM_MASK = 3 };

static inline uint8_t *rvv_register(IrCpu *cpu, unsigned number)
{
    return cpu->vectors + (size_t)number * rvv_vlenb();
}

bool rvv_vxsat(const IrCpu *cpu);
void rvv_set_vxsat(IrCpu *cpu, bool vxsat);

/* Linux's record in a signal frame. Its header, of RVV_HEADER_BYTES, is the end of the fixed part
 * of the frame, and the rest makes the frame longer. */
enum { RVV_HEADER_BYTES = 8 };

size_t rvv_record_extra(void);
/* Whether a frame needs the record. It does not while the state is as it started. */
bool rvv_is_used(const IrCpu *cpu);
bool rvv_has_record(const void *header);
/* `header` is in zeroed memory, which the guest will see at `address`. */
void rvv_save(const IrCpu *cpu, void *header, uint64_t address);
/* With no record there, the state is again as it started. */
void rvv_restore(IrCpu *cpu, const void *header);

#endif
