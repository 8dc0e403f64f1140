#include "pt/tracks.h"

#include <errno.h>

enum { FLUSH_SIZE = 256 << 10 };

static void check(PtFile *file, bool ok)
{
    if (!ok && !file->cause)
        file->cause = errno;
}

PtFile pt_file_open(const char *path, const char *mode)
{
    PtFile file = {.path = g_strdup(path)};
    file.stream = fopen(path, mode);
    check(&file, file.stream);
    return file;
}

void pt_file_write(PtFile *file, const void *bytes, size_t size)
{
    if (!file->cause && size)
        check(file, fwrite(bytes, size, 1, file->stream) == 1);
}

void pt_file_rewind(PtFile *file)
{
    if (!file->cause)
        check(file, fseek(file->stream, 0, SEEK_SET) == 0);
}

bool pt_file_close(PtFile *file, GError **error)
{
    g_autofree char *path = file->path;
    if (file->stream)
        check(file, fclose(file->stream) == 0);
    return !file->cause || fail(error, "%s: %s", path, g_strerror(file->cause));
}

void pt_file_put(const char *path, const char *mode, const void *bytes, size_t size, GError **error)
{
    if (*error)
        return;
    PtFile file = pt_file_open(path, mode);
    pt_file_write(&file, bytes, size);
    pt_file_close(&file, error);
}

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
