/* The one decoder: a stream's packets to events, through libipt, in a window of fixed size. It
 * never fails: what it cannot read becomes a gap, and it goes on at the next PSB. */
#ifndef PT_DECODE_DECODER_H
#define PT_DECODE_DECODER_H

#include "pt/decode/stream.h"

typedef struct PtDecoder PtDecoder;

/* False in tbemu-static, which has no libipt. Its decoders give no event. */
bool pt_decoder_exists(void);

/* With `fast_lane`, plain 4-byte PTW packets bypass libipt and come as PT_EVENT_MARKERS. The stream
 * stays the caller's, and must outlive the decoder. */
PtDecoder *pt_decoder_new(PtStream *stream, bool fast_lane);
void pt_decoder_free(PtDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtDecoder, pt_decoder_free)

/* Returns false at the end. What the event points to is good until the next call. */
bool pt_decoder_next(PtDecoder *decoder, PtEvent *event);

#endif
