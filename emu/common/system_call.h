/* The description of a system call: a static row in the table of Linux's generic calls, or of a
 * processor's own.
 *
 * Each letter of `args` is an argument:
 *     i  int            l  long            u  unsigned long      x  in hex       o  in octal
 *     s  string         k  signal          f  descriptor         O  the flags of open
 *     d  the folder of the path after it   a  AT_* flags, which can make a P an L
 *     P  a path whose last link is followed                      L  one whose last link is not */
#ifndef EMU_COMMON_SYSTEM_CALL_H
#define EMU_COMMON_SYSTEM_CALL_H

#include <stdint.h>

typedef struct Thread Thread;

enum { SYSCALL_MAX_ARGS = 6 };

typedef int64_t SyscallHandler(Thread *thread, const uint64_t *args);

typedef enum {
    SYSCALL_ADDRESS = 1, /* it returns one */
    SYSCALL_LEAVES = 2,  /* it need not return */
    SYSCALL_MISSING = 4,
} SyscallFlags;

typedef struct {
    const char *name;
    const char *args;        /* a letter for each */
    SyscallHandler *handler; /* or NULL, to make the host's call */
    uint8_t flags;
    uint16_t host_number;
} Syscall;

#endif
