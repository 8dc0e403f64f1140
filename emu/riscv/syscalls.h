/* The system calls that only RISC-V has. */
#ifndef EMU_RISCV_SYSCALLS_H
#define EMU_RISCV_SYSCALLS_H

#include "emu/common/guest.h"

/* Guest.find_syscall. */
const Syscall *riscv_find_syscall(uint64_t number);
SyscallHandler riscv_prctl;

#endif
