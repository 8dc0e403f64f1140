/* Vector instructions and CSRs to IR, plainly: a vset is a few integer ops, and any other
 * instruction is a call of rvv_run. Nothing here depends on vtype. */
#ifndef EMU_RISCV_TRANSLATE_VECTOR_H
#define EMU_RISCV_TRANSLATE_VECTOR_H

#include "emu/riscv/translator.h"

bool rvv_has_csr(unsigned csr, bool writes);
IrRef rvv_read_csr(Translator *t);
/* It also sets rd to `old`, unless that is absent. */
void rvv_write_csr(Translator *t, IrRef value, IrRef old);

#endif
