/* The -jit switches. */
#ifndef JIT_OPTIONS_H
#define JIT_OPTIONS_H

#include "base/error.h"

#include <stdint.h>

/* clang-format off */
#define JIT_OPTIONS(X)                                                                             \
    /* name     kind    default    least most       help */                                        \
    X(opt,      SWITCH, 1,         0,    1,         "the optimiser: off overrides the next seven")  \
    X(copy,     SWITCH, 1,         0,    1,         "copy propagation")                            \
    X(fold,     SWITCH, 1,         0,    1,         "constant folding and propagation")            \
    X(bits,     SWITCH, 1,         0,    1,         "known bits: drop needless extensions")        \
    X(number,   SWITCH, 1,         0,    1,         "value numbering")                             \
    X(narrow,   SWITCH, 1,         0,    1,         "32-bit ops where the rest is not read")       \
    X(combine,  SWITCH, 1,         0,    1,         "address folding and shift idioms")            \
    X(dead,     SWITCH, 1,         0,    1,         "remove dead code and dead write-backs")       \
    X(pin,      SWITCH, 1,         0,    1,         "keep guest registers in host registers")      \
    X(inherit,  SWITCH, 1,         0,    1,         "keep values in place from block to block")    \
    X(defer,    SWITCH, 1,         0,    1,         "leave what is seldom seen to stop maps")      \
    X(chain,    SWITCH, 1,         0,    1,         "link direct jumps")                           \
    X(returns,  SWITCH, 1,         0,    1,         "use the host's call and ret")                 \
    X(lookup,   SWITCH, 1,         0,    1,         "look up indirect jumps inline")               \
    X(hardfp,   SWITCH, 1,         0,    1,         "floating point on the host's hardware")       \
    X(v3,       SWITCH, 1,         0,    1,         "AVX, FMA and BMI, where the host has them")   \
    X(crypto,   SWITCH, 1,         0,    1,         "AES, SHA and CLMUL, where the host has them") \
    X(simd,     SWITCH, 1,         0,    1,         "vector instructions inline, and not in C")    \
    X(regions,  SWITCH, 1,         0,    1,         "compile hot blocks again, together")          \
    X(inlining, SWITCH, 1,         0,    1,         "inline short callees into regions")           \
    X(guards,   SWITCH, 1,         0,    1,         "make steady indirect jumps direct")           \
    X(unroll,   SWITCH, 1,         0,    1,         "unroll the short loops of a region once")     \
    X(share,    SWITCH, 1,         0,    1,         "share translations between processes")        \
    X(hot,      NUMBER, 4000,      0,    1 << 30,   "executions that first make a block hot")      \
    X(regs,     NUMBER, 16,        3,    16,        "most host registers to use, of each class")   \
    X(cache,    SIZE,   128 << 20, 16 << 10, 192 << 20, "bytes of host code to keep")              \
    X(verify,   SWITCH, 0,         0,    1,         "check the IR, and that code can be moved")
/* clang-format on */

typedef struct {
#define X(name, ...) uint32_t name;
    JIT_OPTIONS(X)
#undef X
} JitOptions;

JitOptions jit_default_options(void);

/* Applies "KEY=VALUE,...". A switch takes on, off, 1 or 0. */
bool jit_parse_options(JitOptions *options, const char *text, GError **error);

/* The text of "-jit help". The caller frees it. */
char *jit_options_help(void);

#endif
