/* Pausing, resuming and resetting a run from outside it, through its log's control word. */
#ifndef RECORD_READ_CONTROL_H
#define RECORD_READ_CONTROL_H

#include "record/read/reader.h"

typedef enum { REC_PAUSE, REC_RESUME, REC_RESET } RecOrder;

/* Changes the word of the recording in `folder`, and gives what it was in recording->control. */
bool rec_control_order(Recording *recording, const char *folder, RecOrder order, GError **error);

/* How many threads still run guest code as an earlier word had it. It reads the recording again. */
unsigned rec_control_laggards(Recording *recording);

#endif
