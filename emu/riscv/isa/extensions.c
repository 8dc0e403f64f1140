#include "emu/riscv/isa/extensions.h"

#define X(name, text, probe, whole, needs) {text, probe, RV_EXT_##whole, needs},
const RvExtensionInfo rv_extensions[RV_EXT_COUNT] = {RV_EXTENSIONS(X)};
#undef X

RvConfig rv_config = {.vlen = RV_MIN_VLEN};
