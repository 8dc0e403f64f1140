/* The gdb stub: a host thread that answers gdb's requests for as long as gdb stays. It has a table
 * of descriptors of its own, so the guest can neither see nor close the connection. */
#ifndef EMU_DEBUGGER_GDB_STUB_H
#define EMU_DEBUGGER_GDB_STUB_H

#include "emu/linux/task/process.h"

/* Called by the process's only thread, before it joins the roster, with signals blocked. It closes
 * `connection` for that thread. */
bool stub_start(Thread *thread, int connection, GError **error);

#endif
