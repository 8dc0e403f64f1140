/* The descriptors that the emulator keeps in the guest's table. They have high numbers and close on
 * exec, and the system calls see to it that the guest cannot use, close or list them. Any guest
 * call can move one, or take its number when there is no other, so ask for it each time. */
#ifndef EMU_COMMON_HIDDEN_H
#define EMU_COMMON_HIDDEN_H

#include <stdbool.h>

typedef enum {
    HIDDEN_LOG,
    HIDDEN_PROGRAM,   /* what /proc/self/exe leads to, even when it has no name */
    HIDDEN_EMULATOR,  /* these two once the guest has changed its root: see linux/exec/root.h */
    HIDDEN_RECORDING, /* its folder */
    HIDDEN_LIBRARY,   /* the run's shared translations */
    HIDDEN_COUNT,
} Hidden;

/* In place of a number. */
enum { HIDDEN_NONE = -1, HIDDEN_GAVE_WAY = -2 };

typedef struct {
    int fd[HIDDEN_COUNT];
} HiddenTable;

/* The calling thread's. A process that shares memory but not descriptors uses a copy. */
HiddenTable *hidden_table(void);
void hidden_use_table(HiddenTable *table);

static inline int hidden_get(Hidden which)
{
    return hidden_table()->fd[which];
}

bool hidden_is(int fd);
void hidden_close(Hidden which);

/* The rest need the limit on descriptors lifted. */

/* Keeps a copy of `fd`. */
void hidden_copy(Hidden which, int fd);
/* Moves it to a higher number, if there is one. */
void hidden_step_up(Hidden which);
/* Frees its number, even if there is no other. */
void hidden_step_aside(Hidden which);
/* The same, but it takes no lower number. */
void hidden_give_way(Hidden which);

#endif
