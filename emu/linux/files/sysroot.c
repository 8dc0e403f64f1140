#include "emu/linux/files/sysroot.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* A walk down a path, one name at a time. */
typedef struct {
    char *place; /* the host's path of where it has got to, with no link in it */
    size_t root; /* the length of the sysroot, with which that starts; 0 outside it */
    size_t length;
    const char *rest; /* what is left to walk */
    bool is_literal;  /* the guest named a place in the sysroot by way of the sysroot's own path */
    int links;
    const char *target;      /* the last absolute link's, with the rest of the path; or NULL */
    char texts[2][PATH_MAX]; /* for `rest` after a relative link, and after an absolute one */
} Walk;

/* How a step ends, unless with -errno. */
typedef enum { GOES_ON, ARRIVED, MISSING, LEFT_SYSROOT } Step;

static const char *skip_slashes(const char *path)
{
    return path + strspn(path, "/");
}

static bool starts_with_name(const char *path, const char *name)
{
    return strcspn(path, "/") == strlen(name) && g_str_has_prefix(path, name);
}

/* A sysroot has empty folders of these names, and programs mean the host's. */
static bool is_always_the_hosts(const char *from_top)
{
    if (starts_with_name(from_top, "tmp"))
        return !*skip_slashes(from_top + strlen("tmp"));
    return !*from_top || starts_with_name(from_top, "proc") || starts_with_name(from_top, "sys") ||
           starts_with_name(from_top, "dev");
}

/* `place` has the folder that it starts from. An initialiser would clear all of `texts`. */
static void start_walk(Walk *walk, char *place, size_t root, const char *path, bool is_literal)
{
    walk->place = place;
    walk->root = root;
    walk->length = strlen(place);
    walk->rest = path;
    walk->is_literal = is_literal;
    walk->links = 0;
    walk->target = NULL;
}

static void go_back_to(Walk *walk, size_t length)
{
    walk->length = length;
    walk->place[length] = '\0';
}

static bool append(Walk *walk, const char *name, size_t length)
{
    if (walk->length + strlen("/") + length >= PATH_MAX)
        return false;
    walk->place[walk->length] = '/';
    memcpy(walk->place + walk->length + 1, name, length);
    go_back_to(walk, walk->length + 1 + length);
    return true;
}

/* `text`, which has PATH_MAX bytes of room, starts with `length` bytes that readlink gave. */
static int follow_link(Walk *walk, char *text, size_t length, const char *after)
{
    if (++walk->links > MAX_LINKS)
        return -ELOOP;
    if (g_strlcpy(text + length, after, PATH_MAX - length) >= PATH_MAX - length)
        return -ENAMETOOLONG;
    bool is_absolute = text[0] == '/';
    walk->rest = memcpy(walk->texts[is_absolute], text, strlen(text) + 1);
    walk->is_literal = false;
    if (is_absolute) {
        walk->target = walk->rest;
        go_back_to(walk, walk->root);
    }
    return GOES_ON;
}

static int go_up(Walk *walk)
{
    if (walk->length == walk->root)
        return walk->is_literal ? LEFT_SYSROOT : GOES_ON;
    go_back_to(walk, strrchr(walk->place, '/') - walk->place);
    return GOES_ON;
}

/* A final slash or dot stays in the host's path, since calls go by them. */
static int step(Walk *walk, bool follow)
{
    const char *name = skip_slashes(walk->rest), *after = strchrnul(name, '/');
    size_t folder = walk->length;
    if (folder == walk->root && !walk->is_literal && is_always_the_hosts(name))
        return LEFT_SYSROOT;
    if (!*name)
        return ARRIVED;
    char text[PATH_MAX];
    if (!append(walk, name, after - name))
        return -ENAMETOOLONG;
    ssize_t length = readlink(walk->place, text, sizeof text - 1);
    bool is_last = !*skip_slashes(after), is_up = starts_with_name(name, "..");
    walk->rest = after;
    if (length < 0 && errno != EINVAL)
        return MISSING;
    if (length >= 0 && (follow || *after)) {
        go_back_to(walk, folder);
        /* lstat follows "link/", but rmdir and rename must not take the folder for the link. */
        return follow_link(walk, text, (size_t)length, is_last && !follow ? "/." : after);
    }
    if (is_up || starts_with_name(name, ".")) {
        go_back_to(walk, folder);
        walk->rest = is_last ? "/." : after;
        return is_up && go_up(walk) == LEFT_SYSROOT ? LEFT_SYSROOT : is_last ? ARRIVED : GOES_ON;
    }
    return is_last ? ARRIVED : GOES_ON;
}

static int end_inside(Walk *walk)
{
    size_t room = PATH_MAX - walk->length;
    return g_strlcpy(walk->place + walk->length, walk->rest, room) < room ? 1 : -ENAMETOOLONG;
}

static int end_outside(Walk *walk, const char *path)
{
    return g_snprintf(walk->place, PATH_MAX, "/%s", skip_slashes(path)) < PATH_MAX ? 1
                                                                                   : -ENAMETOOLONG;
}

static bool exists(const char *path)
{
    return faccessat(AT_FDCWD, path, F_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0;
}

/* Walks `path` from the top of the sysroot. A file that is nowhere may be about to be made: that
 * happens in the sysroot only if the guest named something there, such as a link to it. */
static int walk_from_top(const char *sysroot, const char *path, bool is_literal, bool follow,
                         char host[PATH_MAX])
{
    Walk walk;
    start_walk(&walk, host, g_strlcpy(host, sysroot, PATH_MAX), path, is_literal);
    int result = GOES_ON;
    bool names_something = is_literal;
    while (result == GOES_ON) {
        bool is_last = !*skip_slashes(strchrnul(skip_slashes(walk.rest), '/'));
        result = step(&walk, follow);
        names_something |= is_last && result != MISSING;
    }
    if (result < 0 || walk.is_literal)
        return MIN(result, 0);
    if (result == LEFT_SYSROOT)
        return end_outside(&walk, walk.rest);
    if (result == MISSING && walk.target && exists(walk.target))
        return end_outside(&walk, walk.target);
    return names_something ? end_inside(&walk) : 0;
}

/* A path of the host's can lead into the sysroot, by a link or by "..". `base` is "" for the top.
 */
static int walk_from_outside(const char *sysroot, const char *base, const char *path, bool follow,
                             char host[PATH_MAX])
{
    Walk walk;
    g_strlcpy(host, base, PATH_MAX);
    start_walk(&walk, host, 0, path, false);
    while (step(&walk, follow) == GOES_ON)
        if (strcmp(walk.place, sysroot) == 0)
            return walk_from_top(sysroot, walk.rest, true, follow, host);
    return 0;
}

/* What follows the sysroot in the path, or NULL. */
static const char *within(const char *sysroot, const char *path)
{
    size_t length = strlen(sysroot);
    return strncmp(path, sysroot, length) == 0 && path[length] == '/' ? path + length : NULL;
}

/* The guest learns paths that start with the sysroot's own, from /proc/self/exe and getcwd. */
int sysroot_look_up(const char *sysroot, const char *base, const char *name, bool follow,
                    char host[PATH_MAX])
{
    if (name[0] == '/') {
        const char *inside = within(sysroot, name);
        int result = walk_from_top(sysroot, inside ?: name, inside != NULL, follow, host);
        return result || inside ? result : walk_from_outside(sysroot, "", name, follow, host);
    }
    while (starts_with_name(name, ".") && name[1])
        name = skip_slashes(name + 1);
    if (base[0] != '/') /* as for a pipe, or a folder that is out of reach */
        return 0;
    base = base[1] ? base : "";
    char whole[PATH_MAX];
    bool fits = g_snprintf(whole, PATH_MAX, "%s/%s", base, name) < PATH_MAX;
    const char *inside = fits ? within(sysroot, whole) : NULL;
    return inside ? walk_from_top(sysroot, inside, true, follow, host)
                  : walk_from_outside(sysroot, base, name, follow, host);
}
