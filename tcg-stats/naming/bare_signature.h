/* What stands in for the signature of a function that has no DWARF: the registers of its first
 * integer arguments, by name, and that of an integer result. None has a type. */
#ifndef NAMING_BARE_SIGNATURE_H
#define NAMING_BARE_SIGNATURE_H

#include "naming/abi.h"

enum { BARE_PARAMETERS = 8 };

typedef struct {
    Signature signature; /* points into the rest */
    Parameter parameters[BARE_PARAMETERS];
} BareSignature;

void bare_signature_init(BareSignature *bare, const Abi *abi);

#endif
