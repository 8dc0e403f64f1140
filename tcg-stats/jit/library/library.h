/* The *library* is a memory file in which the processes of a run leave *items* for each other. It
 * takes no lock: an item is written where nothing leads, is then listed by one atomic store, and
 * never changes afterwards. So a process can be killed anywhere, and only wastes some room.
 *
 * A Library is one address space's mapping of it, for one thread at a time. */
#ifndef JIT_LIBRARY_LIBRARY_H
#define JIT_LIBRARY_LIBRARY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Library Library;

/* An item starts with this, and is aligned to 8 bytes. */
typedef struct {
    uint32_t in_list;           /* the one before it in its list */
    _Atomic uint32_t successor; /* the next that its maker added in sequence */
} LibraryItem;

/* A close-on-exec descriptor for a new, empty one; or -1. */
int library_create(void);
/* NULL if there is no room for it. The descriptor is not needed afterwards. */
Library *library_open(int fd);
void library_close(Library *library);
/* In a fork child. */
void library_after_fork(Library *library);

/* Whether items of a `family`, such as one program's, are worth their memory. Many programs run
 * only once, so when the library has grown, it wants only those that another address space has
 * asked about before. */
bool library_wants(Library *library, uint64_t family);
/* Adds a copy of the item to the list of `key`, unless the library is full. Keys that are close
 * have lists that lie close together. */
void library_add(Library *library, uint64_t key, const LibraryItem *item, size_t size,
                 bool in_sequence);

/* The latest item in the list of `key`, which other keys share; and the one before it. Or NULL. */
const LibraryItem *library_first(const Library *library, uint64_t key);
const LibraryItem *library_next(const Library *library, const LibraryItem *item);

/* Notes that the item is used here, as are all that were added from here. */
void library_take(Library *library, const LibraryItem *item);
bool library_is_taken(const Library *library, const LibraryItem *item);
/* NULL if it has none yet. */
const LibraryItem *library_successor(const Library *library, const LibraryItem *item);

#endif
