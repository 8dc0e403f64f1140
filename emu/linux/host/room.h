/* The guest shares two of the host's limits with the emulator: the number of mappings, and
 * `ulimit -v`. A little of each is kept back, so that the guest's request is the one that fails and
 * never the emulator's own. Like the limits, the account belongs to the address space. */
#ifndef EMU_LINUX_HOST_ROOM_H
#define EMU_LINUX_HOST_ROOM_H

#include <stdint.h>

typedef enum { ROOM_ENOUGH, ROOM_NO_MAPPINGS, ROOM_NO_ADDRESSES } Room;

/* Before any thread starts. */
void room_init(void);

/* Whether the guest may have up to so many more mappings and bytes of address space. */
Room room_ask(int mappings, uint64_t bytes);
/* For a change that cannot be refused. */
void room_take(int mappings);

#endif
