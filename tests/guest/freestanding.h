/* The least that a guest without libc needs: an entry point that calls main, and system calls.
 * Build with -static -nostdlib -ffreestanding -mno-relax: nothing sets gp. */
#ifndef FREESTANDING_H
#define FREESTANDING_H

#include "pick.h"

#include <asm/unistd.h>
#include <stddef.h>
#include <stdint.h>

static inline long system_call(long number, long first, long second, long third, long fourth)
{
    return LABELLED_CALL("", number, first, second, third, fourth);
}

static inline void write_out(const void *bytes, size_t size)
{
    system_call(__NR_write, 1, (long)bytes, size, 0);
}

/* Prints one line of 16 hexadecimal digits. */
static inline void print_hex(uint64_t value)
{
    char line[17];
    for (int i = 0; i < 16; i++)
        line[i] = "0123456789abcdef"[value >> (60 - 4 * i) & 15];
    line[16] = '\n';
    write_out(line, sizeof line);
}

/* Knuth's MMIX generator, less its weak low bits. */
static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

int main(void);

void _start(void)
{
    system_call(__NR_exit_group, main(), 0, 0, 0);
}

#endif
