/* Code that a program has replaced with a copy at the same address, as servers do to get huge
 * pages. Memory that no module backs is taken for a module's if that module's code was once mapped
 * there, and the page still equals the file's. What is noted lasts as long as the process. */
#ifndef EMU_LINUX_OBSERVE_TEXT_COPIES_H
#define EMU_LINUX_OBSERVE_TEXT_COPIES_H

#include "emu/linux/memory/space.h"

/* Notes that a request with a module has been mapped at `address`. It borrows `path`. */
void text_copies_expect(const MapRequest *request, const char *path, uint64_t address);

/* Whether a request puts a nameless file in a module's place, and starts as that did. Such a copy
 * has the module's ELF header but not its symbols. */
bool text_copies_is_one(const MapRequest *request);

/* If the page of `pc` is such a copy, fills in the mapping's `module` and `bias`. */
bool text_copies_find(uint64_t pc, Mapping *mapping);

#endif
