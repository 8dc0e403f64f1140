#include "base/names.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* The length of the text at `at` whose brackets are no pair, as in `operator<<`; or 0. */
static size_t operator_length(const char *at)
{
    static const char *const signs[] = {"()", "<=>", "<<=", ">>=", "<<", ">>",
                                        "<=", ">=",  "->",  "<",   ">"};
    if (g_str_has_prefix(at, "->"))
        return strlen("->");
    if (!g_str_has_prefix(at, "operator"))
        return 0;
    size_t word = strlen("operator");
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(at + word, signs[i]))
            return word + strlen(signs[i]);
    return 0;
}

/* As `(anonymous namespace)::`, `<T as Trait>::` and `a::<impl T>::` do, and Rust's `f::<T>` not.
 */
static bool begins_scope(const char *name, const char *bracket)
{
    return bracket == name ||
           (bracket[-1] == ':' && (*bracket == '(' || g_str_has_prefix(bracket, "<impl ")));
}

/* Brackets that begin a scope are kept. `mark` stands for what is left out; if it is NULL, the
 * brackets go too. */
static char *leave_out(const char *name, unsigned kept, const char *mark)
{
    GString *out = g_string_new(NULL);
    unsigned depth = 0;
    unsigned in_scope = 0;
    for (const char *at = name; *at;) {
        size_t length = operator_length(at);
        bool opens = !length && strchr("<(", *at);
        bool closes = !length && depth && strchr(">)", *at);
        if (opens && !depth)
            in_scope = begins_scope(name, at);
        depth -= closes;
        bool at_edge = (opens || closes) && depth == kept + in_scope;
        if (depth <= kept + in_scope && (mark || !at_edge))
            g_string_append_len(out, at, (gssize)MAX(length, 1));
        if (at_edge && opens && !mark && g_str_has_suffix(out->str, "::"))
            g_string_truncate(out, out->len - strlen("::"));
        if (at_edge && opens && mark && !strchr(">)", at[1]))
            g_string_append(out, mark);
        if (at_edge && *at == ')' && !mark && !strstr(at, "::"))
            break;
        depth += opens;
        at += MAX(length, 1);
    }
    return g_string_free(out, false);
}

char *name_elide(const char *name, unsigned depth)
{
    return leave_out(name, depth, "..");
}

char *name_bare(const char *name)
{
    char *bare = leave_out(name, 0, NULL);
    char *tag = strstr(bare, "[abi:");
    if (tag && !strstr(tag, "::"))
        *tag = '\0';
    const char *stub = g_str_has_suffix(name, "@plt") && !strchr(bare, '@') ? "@plt" : "";
    char *whole = g_strconcat(g_strchomp(bare), stub, NULL);
    g_free(bare);
    return whole;
}

static bool ends_in_scopes(const char *name, const char *end)
{
    if (!g_str_has_suffix(name, end))
        return false;
    size_t start = strlen(name) - strlen(end);
    return start == 0 || name[start - 1] == ':';
}

bool name_abbreviates(const char *typed, const char *name)
{
    const char *colon = strrchr(typed, ':');
    if (!typed[0] || !strpbrk(name, ":(<") || !strstr(name, colon ? colon + 1 : typed))
        return false;
    g_autofree char *bare = name_bare(name);
    return ends_in_scopes(bare, typed) || (strchr(typed, '(') && ends_in_scopes(name, typed));
}

bool name_matches(const char *glob, const char *name)
{
    return !glob || (name && (g_str_equal(glob, name) || fnmatch(glob, name, 0) == 0));
}

/* Ever shorter forms, by `step` from 0; NULL after the last. */
static char *shorter_form(const char *name, int step)
{
    enum { DEEPEST_KEPT = 2 };
    if (step <= DEEPEST_KEPT)
        return name_elide(name, DEEPEST_KEPT - step);
    if (step > DEEPEST_KEPT + 1)
        return NULL;
    g_autofree char *bare = name_bare(name);
    const char *offset = g_strrstr(name, "+0x");
    return g_strconcat(bare, offset && !g_str_has_suffix(bare, offset) ? offset : "", NULL);
}

char *name_fit(const char *name, unsigned width)
{
    enum { DOTS = sizeof ".." - 1 };
    g_autofree char *brief = g_strdup(name);
    char *next = NULL;
    for (int step = 0; text_width(brief) > width && (next = shorter_form(name, step)); step++) {
        g_free(brief);
        brief = next;
    }
    if (text_width(brief) <= width)
        return g_steal_pointer(&brief);
    unsigned room = width - DOTS;
    unsigned head = strstr(brief, "::") ? 0 : room / 2;
    return g_strdup_printf("%.*s..%s", (int)(text_head_end(brief, head) - brief), brief,
                           text_tail(brief, room - head));
}
