/* Events back to packets, for the store and for export. The TSC of what it writes counts ns. */
#ifndef PT_PACKETS_ENCODER_H
#define PT_PACKETS_ENCODER_H

#include "pt/packets/event.h"

#include <glib.h>

typedef enum {
    PT_STYLE_PLAIN, /* a bare PTW for each write */
    PT_STYLE_IP,    /* with a FUP, from which perf finds a symbol */
    PT_STYLE_FLOW,  /* traced as a lone instruction, which is all that LLDB lists */
} PtStyle;

typedef struct {
    PtStyle style;
    /* The owner takes packets from here when it likes, and then calls pt_encoder_restart. */
    GByteArray *bytes;
    PtContext context;
    uint64_t time;
    size_t since_header; /* 0 if one is due */
    /* While ticks are the last thing written, further ones are merged into them. */
    size_t ticks_at;
    PtTicks ticks;
} PtEncoder;

void pt_encoder_init(PtEncoder *encoder, PtStyle style);
void pt_encoder_clear(PtEncoder *encoder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtEncoder, pt_encoder_clear)

/* Takes what a PtReader gives. */
void pt_encoder_put(PtEncoder *encoder, const PtEvent *event);

/* Empties `bytes`. What comes next starts at a PSB. */
void pt_encoder_restart(PtEncoder *encoder);

#endif
