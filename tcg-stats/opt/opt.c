#include "opt/passes.h"

#include <glib.h>

Opt *opt_new(OptPasses passes)
{
    Opt *opt = g_new0(Opt, 1);
    opt->passes = passes;
    return opt;
}

void opt_free(Opt *opt)
{
    g_free(opt);
}

void opt_run(Opt *opt, IrFunc *func)
{
    opt->func = func;
    opt_propagate(opt);
    for (unsigned i = 0; i < func->block_count; i++) {
        opt_remove_dead(opt, &func->blocks[i]);
        if (opt->passes.combine)
            opt_combine(opt, &func->blocks[i]);
    }
}
