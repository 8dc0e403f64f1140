#include "emu/common/guest.h"

#include "emu/riscv/linux_abi.h"

const Guest *const guests[] = {&riscv_linux, NULL};

const Guest *guest_for_machine(unsigned machine)
{
    const Guest *const *guest = guests;
    while (*guest && (*guest)->machine != machine)
        guest++;
    return *guest;
}
