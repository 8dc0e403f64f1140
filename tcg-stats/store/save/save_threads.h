/* Writes the rows of a run that grow with its threads and processes, each as soon as the digest has
 * made it, so that none stays in memory. A ThreadSaver borrows its store. */
#ifndef STORE_SAVE_SAVE_THREADS_H
#define STORE_SAVE_SAVE_THREADS_H

#include "store/save/digest.h"

typedef struct ThreadSaver ThreadSaver;

ThreadSaver *thread_saver_new(Store *store, int run, const RecConfig *config);
void thread_saver_free(ThreadSaver *saver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThreadSaver, thread_saver_free)

/* For digest_new. */
DigestSink thread_saver_sink(ThreadSaver *saver);

#endif
