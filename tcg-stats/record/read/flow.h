/* From a thread's counters and stops to the count of every translation and edge, by the equations
 * in region.h. A RecFlow borrows its Recording. */
#ifndef RECORD_READ_FLOW_H
#define RECORD_READ_FLOW_H

#include "record/read/reader.h"

typedef struct RecFlow RecFlow;

RecFlow *rec_flow_new(const Recording *recording);
void rec_flow_free(RecFlow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecFlow, rec_flow_free)

/* `region` is a place in the recording's list. The arrays have a count for each of its translations
 * and each of its edges, and `counters` has the thread's own, by the numbers that the region
 * gives them. They last only for the call. */
typedef void RecFlowVisitor(size_t region, const uint64_t *executions, const uint64_t *edges,
                            const uint64_t *counters, void *context);

/* Visits each region that the thread ran, once. A count that comes out negative, as it can for a
 * thread that is running or was killed, is given as 0. Returns false if its counters are damaged.
 */
bool rec_flow_solve(RecFlow *flow, const RecThreadEntry *thread, RecFlowVisitor *visit,
                    void *context);

#endif
