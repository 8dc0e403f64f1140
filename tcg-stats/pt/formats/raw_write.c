#include "pt/formats/tracks.h"

static void write_packets(void *out, PtTrack *track)
{
    fwrite(track->encoder.bytes->data, 1, track->encoder.bytes->len, out);
}

void pt_export_raw(PtExport *export, FILE *out)
{
    g_auto(PtTracks) tracks = {export, PT_STYLE_IP, write_packets, .self = out};
    pt_tracks_init(&tracks);
    pt_tracks_by_thread(&tracks);
}
