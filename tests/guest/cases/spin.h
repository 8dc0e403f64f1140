/* SPIN(name) defines long name(long n), which returns 3n and executes the instruction
 * at the global label name_loop exactly n times (n > 0). */
#include "check.h"
#include "pick.h"

#ifndef __x86_64__
#define SPIN(name)                                                                     \
    long name(long);                                                                   \
    __asm__(".text; .globl " #name "," #name "_loop; .type " #name ",@function;" #name \
            ":" PICK("mv a1,a0; li a0,0;", "mov x1,x0; mov x0,0;") #name               \
            "_loop:" PICK("addi a0,a0,3; addi a1,a1,-1; bnez a1,",                     \
                          "add x0,x0,3; sub x1,x1,1; cbnz x1,") #name "_loop; ret;"    \
                                                                      ".size " #name ",.-" #name)
#else
#define SPIN(name)           \
    static long name(long n) \
    {                        \
        return 3 * n;        \
    }
#endif
