/* Counting a run's events, in memory that grows with the program and not with the trace. Each tick
 * gives its time to whatever the last marker stood for. A PtTally belongs to one thread. */
#ifndef PT_ANALYSIS_TALLY_H
#define PT_ANALYSIS_TALLY_H

#include "pt/decode/reader.h"
#include "pt/packets/marker.h"

/* What time can go to besides translations. */
enum { PT_OTHER_GAP, PT_OTHER_UNKNOWN, PT_OTHER_OUTSIDE, PT_OTHER_PHASES, PT_OTHER_COUNT = 32 };

/* Three translations that were entered in a row, with only phases between them. Every marker is
 * the end of one; after a gap, a signal or untraced code, the earlier ids are 0. */
typedef struct {
    uint32_t first, second, third;
    uint64_t count;
} PtSequence;

/* One thread on one cpu. */
typedef struct {
    uint32_t process;
    int32_t tid, cpu;
    uint64_t markers;
    PtTicks ticks;
} PtPlace;

/* The system calls of one number. Their wall times are those of the calls that returned. */
typedef struct {
    uint64_t count, wall_ns, longest_ns;
} PtCalls;

typedef struct {
    uint32_t last_id;
    PtSequence *sequences; /* a hash table, in which a count of 0 is a free slot */
    size_t sequence_slots, sequence_count;
    PtTicks *ticks; /* by translation id */
    PtTicks other_ticks[PT_OTHER_COUNT];
    uint64_t other_markers[PT_OTHER_COUNT];
    PtCalls calls[MARKER_CALL_NUMBERS];
    uint64_t values; /* 8-byte writes */
    GTree *places;   /* keys are PtPlaces, in order */
    GArray *gaps;    /* of PtEvent */
    uint16_t source; /* that the trace claims; see PtContext */
} PtTally;

/* What a thread's earlier events leave behind. All zeros at its start. */
typedef struct {
    uint32_t second, third; /* the last two translations */
    uint32_t other;         /* what has the time, unless that is `third` */
    uint32_t call;          /* the MARKER_CALL of the system call in hand, or 0 */
    uint64_t now, call_start;
    bool in_translation;
    bool broken; /* by a gap, a signal or untraced code, so nothing earlier matters */
} PtHistory;

/* Whether the events that gave this history are enough to know it. */
bool pt_history_is_known(const PtHistory *history);

/* Ids above `last_id` are unknown. */
PtTally *pt_tally_new(uint32_t last_id);
void pt_tally_free(PtTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtTally, pt_tally_free)

/* Adds a stream, or a part of one, of a single thread. */
void pt_tally_stream(PtTally *tally, PtStream *stream, PtHistory *history);

/* Adds what a reader of a single thread gives, but for the gaps around its window. */
void pt_tally_reader(PtTally *tally, PtReader *reader);

void pt_tally_merge(PtTally *tally, const PtTally *more);

#endif
