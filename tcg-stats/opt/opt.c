#include "opt/passes.h"

#include <glib.h>

Opt *opt_new(void)
{
    return g_new0(Opt, 1);
}

void opt_free(Opt *opt)
{
    g_free(opt);
}

void opt_run(Opt *opt, IrFunc *func, OptPasses passes)
{
    opt->passes = passes;
    opt->func = func;
    opt_propagate(opt);
    for (unsigned i = 0; i < func->block_count; i++) {
        opt_remove_dead(opt, &func->blocks[i]);
        if (passes.combine)
            opt_combine(opt, &func->blocks[i]);
        if (passes.narrow)
            opt_narrow(opt, &func->blocks[i]);
    }
}
