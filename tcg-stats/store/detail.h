/* Translations' details (record/detail.h) in the store, where they are kept as zstd frames. */
#ifndef STORE_DETAIL_H
#define STORE_DETAIL_H

#include "record/detail.h"
#include "record/reader.h"
#include "store/profile.h"

/* --- Saving --- */

typedef struct DetailPacker DetailPacker;

/* Starts compressing the recording's details on another thread, while the caller saves the rest. */
DetailPacker *detail_packer_start(const Recording *recording);

/* Helps with what is left, inserts the frames and frees the packer. */
void detail_packer_finish(DetailPacker *packer, Store *store, int run);

/* --- Reading --- */

/* It keeps the last frame, so translations are read fastest in order of id. */
typedef struct DetailReader DetailReader;

DetailReader *detail_reader_new(Store *store, int run);
void detail_reader_free(DetailReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DetailReader, detail_reader_free)

/* The caller frees it with g_free. Fails if the translation has none. */
RecDetail *detail_read(DetailReader *reader, const ProfileTranslation *translation, GError **error);

#endif
