/* Translations' details (record/code/detail.h) in the store, in the stretches that they were
 * recorded in. They are not compressed: halving them would add 7% to a large program's run. */
#ifndef STORE_PROFILE_DETAIL_H
#define STORE_PROFILE_DETAIL_H

#include "record/code/detail.h"
#include "store/profile/profile.h"

enum { DETAIL_LARGEST_STRETCH = 1 << 20 };

/* It keeps the last stretch, so translations are read fastest in order of id. */
typedef struct DetailReader DetailReader;

DetailReader *detail_reader_new(Store *store, int run);
void detail_reader_free(DetailReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DetailReader, detail_reader_free)

/* The caller frees it with g_free. Fails if the translation has none. */
RecDetail *detail_read(DetailReader *reader, const ProfileTranslation *translation, GError **error);

#endif
