#include "debug/demangle.h"

#include "base/names.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

enum { LONGEST_NAME = 16384, STYLE = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP };

typedef struct {
    char text[LONGEST_NAME];
    size_t length;
    jmp_buf too_long;
} Output;

/* A short symbol can stand for a name of exponential length, and only a jump stops the writer. */
static void append(const char *piece, size_t length, void *context)
{
    Output *output = context;
    if (length >= LONGEST_NAME - output->length)
        longjmp(output->too_long, 1);
    memcpy(output->text + output->length, piece, length);
    output->length += length;
}

/* Rust comes first, since its older symbols are also valid in C++. */
static bool expand(const char *symbol, Output *output)
{
    if (setjmp(output->too_long))
        return false;
    output->length = 0;
    if (rust_demangle_callback(symbol, STYLE, append, output))
        return true;
    output->length = 0;
    return cplus_demangle_v3_callback(symbol, STYLE, append, output);
}

char *demangle(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_Z") && !g_str_has_prefix(symbol, "_R"))
        return NULL;
    const char *suffix = strchrnul(symbol, '@');
    g_autofree char *stem = g_strndup(symbol, suffix - symbol);
    Output output;
    if (!expand(stem, &output) || !output.length)
        return NULL;
    output.text[output.length] = '\0';
    return g_strconcat(output.text, suffix, NULL);
}

static bool matches_less_parameters(const char *glob, const char *name)
{
    g_autofree char *with_parameters = g_strconcat(glob, "(*", NULL);
    return name_matches(with_parameters, name) ||
           (g_str_has_prefix(name, glob) && name[strlen(glob)] == '(');
}

bool demangle_matches(const char *glob, const char *symbol)
{
    if (name_matches(glob, symbol))
        return true;
    g_autofree char *name = demangle(symbol);
    if (!name)
        return false;
    g_autoptr(GString) shorter = g_string_new(name);
    g_string_replace(shorter, "(anonymous namespace)::", "", 0);
    g_autofree char *bare = name_bare(shorter->str);
    return name_matches(glob, name) || matches_less_parameters(glob, name) ||
           name_matches(glob, bare);
}
