/* The front end. */
#ifndef EMU_AARCH64_TRANSLATE_H
#define EMU_AARCH64_TRANSLATE_H

#include "emu/aarch64/isa/translator.h"

/* IrGuest.translate. Nothing can be fetched at an address that is not a multiple of 4. */
size_t a64_translate(IrFunc *func, const IrSource *source);

/* For a word in the encodings of vector/. */
void a64_translate_vector(A64Translator *t);

#endif
