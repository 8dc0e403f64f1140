#include "emu/aarch64/isa/extensions.h"

#define X(name, text) text,
const char *const a64_extension_names[A64_EXT_COUNT] = {A64_EXTENSIONS(X)};
#undef X

A64Config a64_config;
