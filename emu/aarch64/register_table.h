/* AArch64's registers, for gdb and core files. */
#ifndef EMU_AARCH64_REGISTER_TABLE_H
#define EMU_AARCH64_REGISTER_TABLE_H

#include "emu/common/register_table.h"

extern const RegisterTable aarch64_register_table;

#endif
