#include "emu/guest.h"

#include "emu/aarch64/linux_abi.h"
#include "emu/riscv/linux_abi.h"

const Guest *const guests[] = {&riscv_linux, &aarch64_linux, NULL};
