/* Waiting for gdb to connect. */
#ifndef EMU_DEBUGGER_GDB_LISTENER_H
#define EMU_DEBUGGER_GDB_LISTENER_H

#include "base/error.h"

/* `place` is a port of the loopback address, or else the path of a Unix socket, which only the user
 * can connect to and which is removed again. Returns one connection, or -1. */
int listener_accept(const char *place, GError **error);

#endif
