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
    bool lists_areas;
} ProcessFile;

static const ProcessFile process_files[] = {
    {"auxv", print_auxv, IF_WHOLE, false},
    {"cmdline", print_cmdline, UNLESS_PUBLISHED, false},
    {"environ", print_environ, UNLESS_PUBLISHED, false},
    {"limits", proc_print_limits, IF_WHOLE, false},
    {"maps", proc_print_maps, ALWAYS, true},
    {"numa_maps", proc_print_numa_maps, ALWAYS, true},
    {"smaps", proc_print_maps, ALWAYS, true},
    {"smaps_rollup", proc_print_rollup, ALWAYS, false},
    {"stat", proc_print_stat, ALWAYS, false},
    {"statm", proc_print_statm, ALWAYS, false},
    {"status", proc_print_status, ALWAYS, false},
    {"syscall", proc_print_syscall, IF_WHOLE, false},
    {"timers", proc_print_timers, IF_WHOLE, false},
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
    if (!subject || !applies(file->when, subject))
        return NULL;
    g_auto(GStrv) lines =
        file->lists_areas ? proc_areas_of(fd, subject->image.bounds.limit) : proc_lines_of(fd);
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

typedef struct {
    GBytes *text;
    int64_t position; /* of the last read */
} Kept;

static void kept_free(void *data)
{
    Kept *kept = data;
    g_bytes_unref(kept->text);
    g_free(kept);
}

/* Reads at the end go on too, or a text that has grown would seem to have a second tail. */
static bool goes_on(const Kept *kept, int64_t position)
{
    return position > kept->position ||
           (position > 0 && (size_t)position >= g_bytes_get_size(kept->text));
}

static GBytes *recall(Process *process, int fd, int64_t position)
{
    GBytes *text = NULL;
    lock_take(&process->lock);
    Kept *kept =
        process->proc_texts ? g_hash_table_lookup(process->proc_texts, GINT_TO_POINTER(fd)) : NULL;
    if (kept && goes_on(kept, position)) {
        kept->position = position;
        text = g_bytes_ref(kept->text);
    }
    lock_release(&process->lock);
    return text;
}

static void remember(Process *process, int fd, int64_t position, GBytes *text)
{
    Kept *kept = g_new(Kept, 1);
    *kept = (Kept){g_bytes_ref(text), position};
    lock_take(&process->lock);
    if (!process->proc_texts)
        process->proc_texts = g_hash_table_new_full(NULL, NULL, NULL, kept_free);
    g_hash_table_insert(process->proc_texts, GINT_TO_POINTER(fd), kept);
    lock_release(&process->lock);
}

GBytes *proc_text(const Thread *thread, int fd, int64_t position)
{
    Process *process = thread->process;
    bool can_note =
        !process->distrusts_numbers && (unsigned)fd < G_N_ELEMENTS(process->reads_as_it_is);
    if (can_note && process->reads_as_it_is[fd])
        return NULL;
    ProcPlace place;
    GBytes *text = NULL;
    errno = 0;
    bool is_in_proc = proc_place_of_descriptor(&place, fd);
    can_note &= errno != EBADF;
    if (is_in_proc) {
        position = position < 0 ? lseek(fd, 0, SEEK_CUR) : position;
        if ((text = recall(process, fd, position)))
            return text;
        can_note &= !place.tid; /* the process may yet become a guest */
        text = place.tid ? make_process_file(process, &place, fd)
                         : make_machine_file(thread->image, &place, fd);
    }
    if (text)
        remember(process, fd, position, text);
    else if (can_note)
        process->reads_as_it_is[fd] = true;
    return text;
}

void proc_distrust_numbers(Process *process)
{
    process->distrusts_numbers = true;
}

static gboolean is_in_range(void *fd, void *kept G_GNUC_UNUSED, void *data)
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
    lock_take(&process->lock);
    g_hash_table_foreach_remove(process->proc_texts, is_in_range, (uint32_t[]){first, last});
    lock_release(&process->lock);
}
