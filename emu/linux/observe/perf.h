/* -perfmap and -jitdump: names for generated code, in the files that perf looks for. They are
 * opened for each write, so that the guest cannot close them. */
#ifndef EMU_LINUX_OBSERVE_PERF_H
#define EMU_LINUX_OBSERVE_PERF_H

#include "base/error.h"
#include "emu/common/settings.h"
#include "record/code/region.h"

/* `continues` is true after an exec, when this pid's files are already begun. */
bool perf_start(const Settings *settings, bool continues, GError **error);
/* The same after fork or exec, where a failure is only logged. */
void perf_restart(const Settings *settings, bool continues);

/* For JitHooks.translated. */
void perf_region(const RecRegion *region);

#endif
