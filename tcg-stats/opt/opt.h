/* The optimiser. It rewrites ops in place and turns the ones that it removes into nops. Blocks,
 * edges and instruction marks stay as they are, and at every op that can stop, each global holds
 * what the guest would see. An Opt is scratch memory, reused from one IrFunc to the next. */
#ifndef OPT_OPT_H
#define OPT_OPT_H

#include "ir/ir.h"

/* Each is named as its -jit switch is. */
#define OPT_PASSES(X) X(copy) X(fold) X(bits) X(number) X(dead) X(combine) X(narrow)

typedef struct {
#define X(name) bool name;
    OPT_PASSES(X)
#undef X
} OptPasses;

typedef struct Opt Opt;

Opt *opt_new(void);
void opt_free(Opt *opt);
void opt_run(Opt *opt, IrFunc *func, OptPasses passes);

#endif
