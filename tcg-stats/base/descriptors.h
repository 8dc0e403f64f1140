/* Opening files in a process whose table of descriptors is full, as a guest's may be. */
#ifndef BASE_DESCRIPTORS_H
#define BASE_DESCRIPTORS_H

#include <stdbool.h>

/* Whether there is room for a few more. */
bool has_spare_descriptors(void);

/* Calls `work`, which may open a few files and must close them again. If there is no room for them
 * it runs on another thread, with a copy of the table in which the highest numbers are closed, and
 * with the caller's thread-local variables. Safe in a signal handler. */
void with_spare_descriptors(void (*work)(void *data), void *data);

/* Always runs it on such a thread, with nothing closed. False if there can be no thread. */
bool with_copy_of_descriptors(void (*work)(void *data), void *data);

#endif
