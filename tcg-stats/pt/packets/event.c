#include "pt/packets/event.h"

#include "pt/packets/marker.h"

static const struct {
    const char *name, *meaning;
} gaps[] = {
#define X(id, name, meaning) {name, meaning},
    PT_GAPS(X)
#undef X
};

const char *pt_gap_name(PtGap gap)
{
    return gaps[gap].name;
}

const char *pt_gap_meaning(PtGap gap)
{
    return gaps[gap].meaning;
}

bool pt_event_interpolated(const PtEvent *event)
{
    bool phase = event->write.size == 4 && marker_kind(event->write.payload) == MARKER_PHASE;
    return event->context.timing != PT_TIMING_MEASURED && !phase;
}
