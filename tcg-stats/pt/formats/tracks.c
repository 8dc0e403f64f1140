#include "pt/formats/tracks.h"

enum { FLUSH_SIZE = 256 << 10 };

static void free_track(void *track)
{
    pt_encoder_clear(&((PtTrack *)track)->encoder);
    g_free(track);
}

void pt_tracks_init(PtTracks *tracks)
{
    tracks->all = g_ptr_array_new_with_free_func(free_track);
    tracks->by_key = g_hash_table_new(g_int_hash, g_int_equal);
}

void pt_tracks_clear(PtTracks *tracks)
{
    g_hash_table_unref(tracks->by_key);
    g_ptr_array_unref(tracks->all);
}

bool pt_tracks_next(const PtTracks *tracks, PtEvent *event)
{
    PtExport *export = tracks->export;
    if (!pt_reader_next(export->reader, event))
        return false;
    if (event->context.pid == PT_UNKNOWN)
        event->context.pid = event->context.tid;
    if (event->kind == PT_EVENT_WRITE) {
        event->write.ip = pt_image_ip(&export->image, event);
        export->writes++;
        export->interpolated |= pt_event_interpolated(event);
    }
    return true;
}

PtTrack *pt_tracks_find(PtTracks *tracks, int32_t key, const PtContext *context)
{
    PtTrack *track = g_hash_table_lookup(tracks->by_key, &key);
    if (track)
        return track;
    track = g_new(PtTrack, 1);
    *track = (PtTrack){.key = key, .index = tracks->all->len, .first = *context};
    pt_encoder_init(&track->encoder, tracks->style);
    g_hash_table_insert(tracks->by_key, &track->key, track);
    g_ptr_array_add(tracks->all, track);
    return track;
}

static void flush_track(const PtTracks *tracks, PtTrack *track)
{
    if (!track->encoder.bytes->len)
        return;
    tracks->flush(tracks->self, track);
    track->offset += track->encoder.bytes->len;
    pt_encoder_restart(&track->encoder);
}

void pt_tracks_put(const PtTracks *tracks, PtTrack *track, const PtEvent *event)
{
    pt_encoder_put(&track->encoder, event);
    if (track->encoder.bytes->len >= FLUSH_SIZE)
        flush_track(tracks, track);
}

void pt_tracks_flush(const PtTracks *tracks)
{
    for (unsigned i = 0; i < tracks->all->len; i++)
        flush_track(tracks, tracks->all->pdata[i]);
}

void pt_tracks_by_thread(PtTracks *tracks)
{
    for (PtEvent event; pt_tracks_next(tracks, &event);)
        pt_tracks_put(tracks, pt_tracks_find(tracks, event.context.tid, &event.context), &event);
    pt_tracks_flush(tracks);
}
