#include "pt/tracks.h"

static void write_packets(void *file, PtTrack *track)
{
    pt_file_write(file, track->encoder.bytes->data, track->encoder.bytes->len);
}

bool pt_export_raw(PtExport *export, GError **error)
{
    PtFile file = pt_file_open(export->path, "wb");
    g_auto(PtTracks) tracks = {export, PT_STYLE_IP, write_packets, .self = &file};
    pt_tracks_init(&tracks);
    if (!file.cause)
        pt_tracks_by_thread(&tracks);
    return pt_file_close(&file, error);
}
