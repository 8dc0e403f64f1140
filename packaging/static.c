/* All that tbemu-static has and tbemu does not. It is linked ahead of the project's libraries, so
 * what it defines takes the place of their own. */
#include "pt/decode/decoder.h"

#include <capstone/capstone.h>
#include <errno.h>
#include <pwd.h>

/* --- libipt has no static library, so there is no decoder --- */

bool pt_decoder_exists(void)
{
    return false;
}

PtDecoder *pt_decoder_new(PtStream *stream G_GNUC_UNUSED, bool fast_lane G_GNUC_UNUSED)
{
    return NULL;
}

void pt_decoder_free(PtDecoder *decoder G_GNUC_UNUSED)
{
}

bool pt_decoder_next(PtDecoder *decoder G_GNUC_UNUSED, PtEvent *event G_GNUC_UNUSED)
{
    return false;
}

/* --- Nothing is loaded at run time: the libraries in a guest's root are not for the host --- */

/* The linker sends the calls of NAME here: see STATIC_WRAPPED in packaging.mk. */
#define INSTEAD_OF(name) __asm__("__wrap_" #name)

void *open_library(const char *name, int flags) INSTEAD_OF(dlopen);
void *find_function(void *library, const char *name) INSTEAD_OF(dlsym);
struct passwd *find_user(uid_t id) INSTEAD_OF(getpwuid);
int find_user_by_id(void) INSTEAD_OF(getpwuid_r);
int find_user_by_name(void) INSTEAD_OF(getpwnam_r);

/* What record/code/listing.c asks of Capstone. */
static const struct {
    const char *name;
    void *address;
} capstone[] = {{"cs_open", cs_open}, {"cs_malloc", cs_malloc}, {"cs_disasm_iter", cs_disasm_iter}};

void *open_library(const char *name, int flags G_GNUC_UNUSED)
{
    return name && g_str_has_prefix(name, "libcapstone.") ? (void *)capstone : NULL;
}

void *find_function(void *library, const char *name)
{
    for (size_t i = 0; library == capstone && i < G_N_ELEMENTS(capstone); i++)
        if (g_str_equal(name, capstone[i].name))
            return capstone[i].address;
    return NULL;
}

/* GLib can look users up, for which libc loads libraries. tbemu never asks it to. */
struct passwd *find_user(uid_t id G_GNUC_UNUSED)
{
    return NULL;
}

int find_user_by_id(void)
{
    return ENOSYS;
}

int find_user_by_name(void)
{
    return ENOSYS;
}
