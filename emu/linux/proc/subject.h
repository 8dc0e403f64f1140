/* What the emulator knows of the guest process and thread that a folder of /proc describes. For
 * another process that runs the same tbemu, it is read from that one's memory.
 *
 * A Subject has copies, taken while the process runs. No pointer in them may be followed. */
#ifndef EMU_LINUX_PROC_SUBJECT_H
#define EMU_LINUX_PROC_SUBJECT_H

#include "emu/linux/proc/place.h"
#include "emu/linux/task/process.h"

typedef struct {
    const ProcPlace *place;
    /* If not, its memory may not be read, and there is only what proc_publish told the kernel:
     * some of image.bounds, and image.program. */
    bool is_whole;
    ProcessImage image;
    Guest guest;
    Process process;
    Thread thread;
    IrCpu cpu;
    SignalAction actions[SIGNAL_COUNT + 1];
    HiddenTable hidden;
    uint64_t heap_end;
    unsigned filter_count;
    GArray *host_threads, *timers; /* the ids, as ints, of those that are only the emulator's */
} Subject;

/* NULL if it is no guest, or if the caller may not look into it. It waits a moment for one that is
 * just starting. The Subject keeps `place`. `own` is the caller's process, and is needed if
 * the place is that one's. */
Subject *subject_find(const ProcPlace *place, Process *own);
void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)

bool subject_has_id(const GArray *ids, int id);

/* Appends as much of the guest's memory as can be read. */
void subject_append_memory(const Subject *subject, GString *out, uint64_t address, uint64_t size);

#endif
