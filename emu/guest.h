/* The processors that tbemu emulates. */
#ifndef EMU_GUEST_H
#define EMU_GUEST_H

#include "emu/common/guest.h"

/* Ends with NULL. */
extern const Guest *const guests[];

#endif
