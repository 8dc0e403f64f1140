/* Writes and calls a function that returns a small constant. */
#include "check.h"
#include "pick.h"

#define RWX (RW | PROT_EXEC)
#define LI_A0(v) PICK(0x00000513u | (uint32_t)(v) << 20, 0xd2800000u | (uint32_t)(v) << 5)
static inline void emit(char *at, int value)
{
#ifdef __x86_64__
    unsigned char code[8] = {0xb8, value, value >> 8, 0, 0, 0xc3};
#else
    uint32_t code[2] = {LI_A0(value), RET_WORD};
#endif
    memcpy(at, code, 8);
}

static inline void sync_code(char *at, long n)
{
    __builtin___clear_cache(at, at + n);
}

/* Calls it many times; -1 if the answers differ. */
static inline long call(char *at)
{
    long first = ((long (*)(void))at)();
    for (int i = 0; i < 200; i++)
        if (((long (*)(void))at)() != first)
            return -1;
    return first;
}
