/* The entries of a guest process's folders in /proc that are the emulator's: its descriptors, its
 * threads and its mappings. */
#ifndef EMU_LINUX_PROC_LISTING_H
#define EMU_LINUX_PROC_LISTING_H

#include "emu/linux/proc/subject.h"

/* One folder, for the time of one getdents. It starts as zeros, but for the first two. */
typedef struct {
    Process *reader;
    int fd;
    bool is_known;
    ProcPlace place;
    Subject *subject; /* or NULL, if nothing is hidden */
} ProcListing;

bool proc_listing_hides(ProcListing *listing, const char *name);
void proc_listing_clear(ProcListing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcListing, proc_listing_clear)

#endif
