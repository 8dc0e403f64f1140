#include "emu/linux/proc/exe.h"

#include "emu/linux/proc/subject.h"

#include <unistd.h>

/* Leads to the program by its hidden descriptor in `folder`, or else by its first name. */
static bool lead_to(const char *folder, int fd, const char *program, char file[PATH_MAX])
{
    g_snprintf(file, PATH_MAX, "%s/fd/%d", folder, fd);
    bool is_open = access(file, F_OK) == 0;
    if (!is_open)
        g_strlcpy(file, program, PATH_MAX);
    return is_open;
}

/* The usual name works even with no /proc. */
static bool place_of_path(ProcPlace *place, int folder, const char *path)
{
    place->is_own = true;
    return strcmp(basename(path), "exe") == 0 &&
           (strcmp(path, "/proc/self/exe") == 0 || proc_place_of_path(place, folder, path));
}

static bool find(const ProcessImage *image, const ProcPlace *place, char file[PATH_MAX],
                 bool *is_open)
{
    if (place->is_own) {
        *is_open = lead_to("/proc/thread-self", hidden_get(HIDDEN_PROGRAM), image->program, file);
        return true;
    }
    g_autoptr(Subject) subject = subject_find(place, NULL);
    if (subject)
        *is_open = lead_to(place->folder, subject->hidden.fd[HIDDEN_PROGRAM],
                           subject->image.program, file);
    return subject != NULL;
}

bool proc_exe_follow(const ProcessImage *image, int folder, const char *path, char file[PATH_MAX])
{
    ProcPlace place;
    bool is_open = false;
    return place_of_path(&place, folder, path) && find(image, &place, file, &is_open);
}

bool proc_exe_follow_links(const ProcessImage *image, int folder, const char *path,
                           char file[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    if (!proc_is_emulator(folder, path))
        return false;
    g_autofree char *link = g_strdup(path);
    for (int left = MOST_LINKS; left; left--) {
        char target[PATH_MAX] = "";
        if (readlinkat(folder, link, target, sizeof target - 1) <= 0)
            return false;
        g_autofree char *above = g_path_get_dirname(link);
        g_free(link);
        link = g_build_filename(target[0] == '/' ? "" : above, target, NULL);
        if (proc_exe_follow(image, folder, link, file))
            return true;
    }
    return false;
}

bool proc_exe_read(const ProcessImage *image, int folder, const char *path, char text[PATH_MAX])
{
    ProcPlace place;
    bool is_open = false;
    /* With no path, `folder` is the link itself, opened with O_PATH. */
    bool is_exe = *path ? place_of_path(&place, folder, path)
                        : proc_place_of_descriptor(&place, folder) && !strcmp(place.name, "exe");
    if (!is_exe || !find(image, &place, text, &is_open))
        return false;
    g_autofree char *target = is_open ? g_file_read_link(text, NULL) : NULL;
    if (target)
        g_strlcpy(text, target, PATH_MAX);
    return true;
}
