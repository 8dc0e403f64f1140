#include "emu/guest.h"

#include "emu/riscv/linux_abi.h"

const Guest *const guests[] = {&riscv_linux, NULL};
