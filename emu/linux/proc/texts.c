#include "emu/linux/proc/texts.h"

#include "emu/linux/proc/lines.h"
#include "emu/linux/proc/memory.h"
#include "emu/linux/proc/state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

void proc_publish(ProcessImage *image)
{
    const ImageBounds *bounds = &image->bounds;
    uint64_t host_heap = (uintptr_t)sbrk(0); /* malloc goes on using it */
    struct prctl_mm_map map = {
        .start_code = bounds->code,
        .end_code = bounds->code_end,
        .start_data = bounds->data,
        .end_data = bounds->data_end,
        .start_brk = host_heap,
        .brk = host_heap,
        .start_stack = bounds->stack_pointer,
        .arg_start = image->arguments,
        .arg_end = image->environment,
        .env_start = image->environment,
        .env_end = image->environment_end,
        .exe_fd = UINT32_MAX,
    };
    image->is_published = prctl(PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map, 0) == 0;
}

/* --- A process's files --- */

static void print_auxv(GString *out, const Subject *subject, char **lines G_GNUC_UNUSED)
{
    subject_append_memory(subject, out, subject->image.auxv, subject->image.auxv_size);
}

static void print_cmdline(GString *out, const Subject *subject, char **lines G_GNUC_UNUSED)
{
    const ProcessImage *image = &subject->image;
    subject_append_memory(subject, out, image->arguments, image->environment - image->arguments);
}

static void print_environ(GString *out, const Subject *subject, char **lines G_GNUC_UNUSED)
{
    const ProcessImage *image = &subject->image;
    subject_append_memory(subject, out, image->environment,
                          image->environment_end - image->environment);
}

typedef enum { ALWAYS, IF_WHOLE, UNLESS_PUBLISHED } When;

typedef struct {
    const char *name;
    void (*print)(GString *out, const Subject *subject, char **lines);
    When when;
} ProcessFile;

static const ProcessFile process_files[] = {
    {"auxv", print_auxv, IF_WHOLE},
    {"cmdline", print_cmdline, UNLESS_PUBLISHED},
    {"environ", print_environ, UNLESS_PUBLISHED},
    {"limits", proc_print_limits, IF_WHOLE},
    {"maps", proc_print_maps, ALWAYS},
    {"numa_maps", proc_print_numa_maps, ALWAYS},
    {"smaps", proc_print_maps, ALWAYS},
    {"smaps_rollup", proc_print_rollup, ALWAYS},
    {"stat", proc_print_stat, ALWAYS},
    {"statm", proc_print_statm, ALWAYS},
    {"status", proc_print_status, ALWAYS},
    {"syscall", proc_print_syscall, IF_WHOLE},
    {"timers", proc_print_timers, IF_WHOLE},
};

static bool applies(When when, const Subject *subject)
{
    return when == ALWAYS || (when == IF_WHOLE ? subject->is_whole : !subject->image.is_published);
}

static GBytes *make_process_file(Process *reader, const ProcPlace *place, int fd)
{
    const ProcessFile *file = process_files, *end = file + G_N_ELEMENTS(process_files);
    while (file < end && strcmp(file->name, place->name) != 0)
        file++;
    g_autoptr(Subject) subject = file < end ? subject_find(place, reader) : NULL;
    g_auto(GStrv) lines = subject && applies(file->when, subject) ? proc_lines_of(fd) : NULL;
    if (!lines)
        return NULL;
    GString *out = g_string_new(NULL);
    file->print(out, subject, lines);
    return g_string_free_to_bytes(out);
}

GBytes *proc_text_apart(Process *reader, const char *path, int fd)
{
    ProcPlace place;
    return proc_place_of_path(&place, AT_FDCWD, path) && place.tid
               ? make_process_file(reader, &place, fd)
               : NULL;
}

/* --- The machine's files --- */

static void print_cpuinfo(FILE *out, const ProcessImage *image)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    for (unsigned processor = 0; processor < count; processor++)
        image->guest->print_cpuinfo(out, &image->model, processor);
}

static GBytes *make_machine_file(const ProcessImage *image, const ProcPlace *place, int fd)
{
    bool is_kernels = g_str_has_suffix(place->folder, "/sys/kernel");
    const char *word = !is_kernels                             ? ""
                       : strcmp(place->name, "arch") == 0      ? image->guest->ir->name
                       : strcmp(place->name, "osrelease") == 0 ? image->settings.release
                                                               : "";
    char *text = NULL;
    size_t size = 0;
    bool differs = *word || strcmp(place->name, "cpuinfo") == 0;
    FILE *out = differs && pread(fd, NULL, 0, 0) == 0 ? open_memstream(&text, &size) : NULL;
    if (!out)
        return NULL;
    if (*word)
        fprintf(out, "%s\n", word);
    else
        print_cpuinfo(out, image);
    fclose(out);
    return g_bytes_new_with_free_func(text, size, free, text);
}

/* --- Texts that are being read --- */

static GBytes *recall(Process *process, int fd)
{
    pthread_mutex_lock(&process->lock);
    GBytes *text =
        process->proc_texts ? g_hash_table_lookup(process->proc_texts, GINT_TO_POINTER(fd)) : NULL;
    if (text)
        g_bytes_ref(text);
    pthread_mutex_unlock(&process->lock);
    return text;
}

static void remember(Process *process, int fd, GBytes *text)
{
    pthread_mutex_lock(&process->lock);
    if (!process->proc_texts)
        process->proc_texts =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    g_hash_table_insert(process->proc_texts, GINT_TO_POINTER(fd), g_bytes_ref(text));
    pthread_mutex_unlock(&process->lock);
}

GBytes *proc_text(const Thread *thread, int fd, int64_t position)
{
    Process *process = thread->process;
    bool can_note =
        !process->shares_descriptors && (unsigned)fd < G_N_ELEMENTS(process->reads_as_it_is);
    if (can_note && process->reads_as_it_is[fd])
        return NULL;
    ProcPlace place;
    GBytes *text = NULL;
    errno = 0;
    bool is_in_proc = proc_place_of_descriptor(&place, fd);
    can_note &= errno != EBADF;
    if (is_in_proc) {
        bool goes_on = (position < 0 ? lseek(fd, 0, SEEK_CUR) : position) > 0;
        if (goes_on && (text = recall(process, fd)))
            return text;
        can_note &= !place.tid; /* the process may yet become a guest */
        text = place.tid ? make_process_file(process, &place, fd)
                         : make_machine_file(thread->image, &place, fd);
    }
    if (text)
        remember(process, fd, text);
    else if (can_note)
        process->reads_as_it_is[fd] = true;
    return text;
}

static gboolean is_in_range(void *fd, void *text G_GNUC_UNUSED, void *data)
{
    const uint32_t *range = data;
    return GPOINTER_TO_UINT(fd) >= range[0] && GPOINTER_TO_UINT(fd) <= range[1];
}

void proc_forget(Process *process, uint32_t first, uint32_t last)
{
    for (size_t fd = first; fd <= last && fd < G_N_ELEMENTS(process->reads_as_it_is); fd++)
        if (process->reads_as_it_is[fd])
            process->reads_as_it_is[fd] = false;
    if (!process->proc_texts)
        return;
    pthread_mutex_lock(&process->lock);
    g_hash_table_foreach_remove(process->proc_texts, is_in_range, (uint32_t[]){first, last});
    pthread_mutex_unlock(&process->lock);
}
