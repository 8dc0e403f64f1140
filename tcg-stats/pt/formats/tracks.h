/* What the exporters share: a *track* of packets for each thread or cpu. */
#ifndef PT_FORMATS_TRACKS_H
#define PT_FORMATS_TRACKS_H

#include "pt/formats/export.h"
#include "pt/packets/encoder.h"

typedef struct {
    int32_t key;
    unsigned index;
    PtContext first; /* of its first event */
    PtEncoder encoder;
    uint64_t offset; /* of encoder.bytes in the track */
} PtTrack;

typedef struct {
    PtExport *export;
    PtStyle style;
    /* Takes the track's encoder.bytes, which start at a PSB. It may pad them. */
    void (*flush)(void *self, PtTrack *track);
    void *self;
    GPtrArray *all; /* of PtTrack */
    GHashTable *by_key;
} PtTracks;

/* The first four members are set. */
void pt_tracks_init(PtTracks *tracks);
void pt_tracks_clear(PtTracks *tracks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtTracks, pt_tracks_clear)

/* The export's next event, with its IP in the image. */
bool pt_tracks_next(const PtTracks *tracks, PtEvent *event);
/* Made if it is new. */
PtTrack *pt_tracks_find(PtTracks *tracks, int32_t key, const PtContext *context);
void pt_tracks_put(const PtTracks *tracks, PtTrack *track, const PtEvent *event);
void pt_tracks_flush(const PtTracks *tracks);

/* Puts every event on its thread's track, and flushes. */
void pt_tracks_by_thread(PtTracks *tracks);

#endif
