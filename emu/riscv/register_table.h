/* RISC-V's registers, for gdb and core files. */
#ifndef EMU_RISCV_REGISTER_TABLE_H
#define EMU_RISCV_REGISTER_TABLE_H

#include "emu/common/register_table.h"

extern const RegisterTable riscv_register_table;

#endif
