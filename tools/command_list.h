/* Every command, in the order of the help. Each is a Command named NAME_command. */
#ifndef TOOLS_COMMAND_LIST_H
#define TOOLS_COMMAND_LIST_H

#define COMMANDS(X) \
    X(runs)         \
    X(summary)      \
    X(top)          \
    X(show)         \
    X(annotate)     \
    X(jit)          \
    X(vector)       \
    X(cfg)          \
    X(calls)        \
    X(diff)         \
    X(order)        \
    X(data)         \
    X(vars)         \
    X(export)       \
    X(html)         \
    X(control)      \
    X(merge)        \
    X(sql)          \
    X(pt_report)    \
    X(pt_slowest)   \
    X(pt_dump)      \
    X(pt_import)    \
    X(pt_export)

#endif
