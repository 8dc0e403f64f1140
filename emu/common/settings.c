#include "emu/common/settings.h"

#include <stdlib.h>

void settings_choose_sysroot(Settings *settings, const char *guest)
{
    if (!*settings->sysroots)
        return;
    g_autoptr(GString) path = g_string_new(settings->sysroots);
    g_string_replace(path, SETTINGS_GUEST_MARK, guest, 0);
    if (!realpath(path->str, settings->sysroot) || g_str_equal(settings->sysroot, "/"))
        settings->sysroot[0] = '\0';
}
