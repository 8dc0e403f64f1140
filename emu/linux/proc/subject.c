#include "emu/linux/proc/subject.h"

#include "base/descriptors.h"
#include "emu/linux/host/host.h"
#include "emu/linux/proc/lines.h"
#include "emu/linux/task/sharers.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Lists that change while they are read could seem to have no end. */
enum { MOST_LINKS = 1 << 16 };

typedef enum { FOUND, NOT_YET, NEVER } Outcome;

typedef struct {
    Subject *subject;
    pid_t tid;      /* as the thread itself knows it */
    int memory;     /* its `mem`, or -1 for this process's */
    uint64_t shift; /* from the address of a variable here to its address there */
    Outcome outcome;
} Search;

static bool peek(const Search *search, void *to, uintptr_t from, size_t size)
{
    if (search->memory >= 0)
        return pread(search->memory, to, size, (off_t)from) == (ssize_t)size;
    return from && host_copy(to, guest_pointer(from), size) == 0;
}

#define PEEK(search, variable, pointer) \
    peek(search, &(variable), (uintptr_t)(pointer), sizeof(typeof(variable)))
#define PEEK_FIELD(search, variable, pointer, field) \
    PEEK(search, variable, (uintptr_t)(pointer) + offsetof(typeof(*(pointer)), field))

/* --- From its memory --- */

static const Thread *find_thread(const Search *search, const Process *process)
{
    const Thread *thread = NULL, *found = NULL;
    PEEK_FIELD(search, thread, process, threads);
    g_array_set_size(search->subject->timers, 0);
    for (int left = MOST_LINKS; thread && left; left--) {
        pid_t tid = 0;
        Sampler sampler = {0};
        PEEK_FIELD(search, tid, thread, tid);
        found = tid == search->tid ? thread : found;
        if (PEEK_FIELD(search, sampler, thread, sampler) && sampler.running)
            g_array_append_val(search->subject->timers, sampler.timer);
        if (!PEEK_FIELD(search, thread, thread, older))
            break;
    }
    return found;
}

/* The debugger's, the keepers, and those that have ended as far as the guest can tell. */
static void find_host_threads(const Search *search, const Process *sharer, const Process *lender)
{
    const Process *copy = &search->subject->process;
    GArray *ids = search->subject->host_threads;
    pid_t stub = copy->stub;
    g_array_append_val(ids, stub);
    g_array_append_vals(ids, copy->departing, G_N_ELEMENTS(copy->departing));
    for (int left = MOST_LINKS; sharer && left; left--) {
        const Process *its_lender = NULL;
        pid_t keeper = 0;
        if (PEEK_FIELD(search, its_lender, sharer, lender) && its_lender == lender &&
            PEEK_FIELD(search, keeper, sharer, keeper) && keeper)
            g_array_append_val(ids, keeper);
        if (!PEEK_FIELD(search, sharer, sharer, next_sharer))
            break;
    }
}

static bool copy_thread(const Search *search, const Thread *thread)
{
    Subject *subject = search->subject;
    if (!PEEK(search, subject->thread, thread))
        return false;
    const Filter *filters = subject->thread.filters;
    subject->is_whole =
        PEEK(search, subject->process, subject->thread.process) &&
        PEEK(search, subject->image, subject->thread.image) &&
        PEEK(search, subject->guest, subject->image.guest) &&
        PEEK(search, subject->cpu, subject->thread.cpu) &&
        PEEK(search, subject->actions, subject->process.actions) &&
        PEEK(search, subject->hidden, subject->process.hidden) &&
        PEEK(search, subject->heap_end, (uintptr_t)space_heap_end() + search->shift) &&
        (!filters || PEEK_FIELD(search, subject->filter_count, filters, count));
    /* The process is not trusted. */
    subject->image.program[PATH_MAX - 1] = '\0';
    const Guest *guest = &subject->guest;
    return subject->is_whole &&
           MAX(MAX(guest->stack_pointer, guest->syscall_number), guest->syscall_args) <=
               G_N_ELEMENTS(subject->cpu.globals) - SYSCALL_MAX_ARGS;
}

static Outcome search_memory(const Search *search)
{
    const Process *first = NULL;
    PEEK(search, first, (uintptr_t)sharers_anchor() + search->shift);
    const Process *process = first;
    for (int left = MOST_LINKS; process && left; left--) {
        const Thread *thread = find_thread(search, process);
        if (thread && copy_thread(search, thread)) {
            find_host_threads(search, first, process);
            return FOUND;
        }
        if (!PEEK_FIELD(search, process, process, next_sharer))
            break;
    }
    return NOT_YET;
}

/* The lock keeps this process's threads in the list. */
static Outcome search_here(Search *search, Process *process)
{
    search->memory = -1;
    sharers_lock();
    lock_take(&process->lock);
    Outcome outcome = search_memory(search);
    lock_release(&process->lock);
    sharers_unlock();
    return outcome == FOUND ? FOUND : NEVER;
}

/* --- From its other files --- */

static int open_beside(const ProcPlace *place, const char *name)
{
    char path[PATH_MAX];
    return open(proc_place_beside(place, name, path), O_RDONLY | O_CLOEXEC);
}

/* Where the host's kernel has put tbemu, or 0. */
static uint64_t entry_point(const ProcPlace *place)
{
    uint64_t pairs[64][2] = {{0}};
    int fd = open_beside(place, "auxv");
    bool has_pairs = fd >= 0 && read(fd, pairs, sizeof pairs) > 0;
    if (fd >= 0)
        close(fd);
    for (size_t i = 0; has_pairs && i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i][0] == AT_ENTRY)
            return pairs[i][1];
    return 0;
}

static Outcome search_published(Subject *subject)
{
    ImageBounds *bounds = &subject->image.bounds;
    g_auto(GStrv) stat = proc_lines_beside(subject->place, "stat");
    g_auto(GStrv) fields = proc_stat_fields(stat, NULL);
    if (!fields)
        return NEVER;
    *bounds = (ImageBounds){.code = proc_stat_field(fields, STAT_CODE),
                            .code_end = proc_stat_field(fields, STAT_CODE + 1),
                            .stack_pointer = proc_stat_field(fields, STAT_CODE + 2),
                            .limit = space_limit()};
    if (!bounds->code || bounds->code >= bounds->limit)
        return NOT_YET;
    g_auto(GStrv) maps = proc_areas_beside(subject->place, "maps", bounds->limit);
    for (char **line = maps; *line; line++)
        if (strtoull(*line, NULL, 16) <= bounds->code && strchr(*line, '/'))
            g_strlcpy(subject->image.program, strchr(*line, '/'), sizeof subject->image.program);
    for (Hidden which = 0; which < HIDDEN_COUNT; which++)
        subject->hidden.fd[which] = HIDDEN_NONE;
    subject->image.is_published = true;
    return FOUND;
}

/* Sets search->tid, which is the last of NSpid. False for a thread that will not get any further.
 */
static bool read_status(Search *search)
{
    g_auto(GStrv) lines = proc_lines_beside(search->subject->place, "status");
    const char *ids = proc_value(lines, "NSpid:"), *state = proc_value(lines, "State:");
    if (ids && strrchr(ids, '\t'))
        search->tid = (pid_t)strtol(strrchr(ids, '\t'), NULL, 10);
    return state && strpbrk(state, "RSD");
}

static void find_own_id(void *search)
{
    read_status(search);
}

static void search_there(void *data)
{
    Search *search = data;
    const ProcPlace *place = search->subject->place;
    bool goes_on = read_status(search);
    search->shift = entry_point(place) - getauxval(AT_ENTRY);
    search->memory = open_beside(place, "mem");
    search->outcome =
        search->memory >= 0 ? search_memory(search) : search_published(search->subject);
    if (search->memory >= 0)
        close(search->memory);
    if (search->outcome == NOT_YET && !goes_on)
        search->outcome = NEVER;
}

static bool runs_this_emulator(const ProcPlace *place)
{
    char path[PATH_MAX];
    return proc_is_emulator(AT_FDCWD, proc_place_beside(place, "exe", path));
}

static Outcome search_elsewhere(Search *search)
{
    enum { PATIENCE_MS = 2000 };
    for (int waited = 0; waited < PATIENCE_MS && runs_this_emulator(search->subject->place);
         waited++) {
        with_spare_descriptors(search_there, search);
        if (search->outcome != NOT_YET)
            return search->outcome;
        g_usleep(1000);
    }
    return NEVER;
}

Subject *subject_find(const ProcPlace *place, Process *own)
{
    if (!place->tid || (!place->is_own && !runs_this_emulator(place)))
        return NULL;
    g_autoptr(Subject) subject = g_new0(Subject, 1);
    subject->place = place;
    subject->host_threads = g_array_new(false, false, sizeof(int));
    subject->timers = g_array_new(false, false, sizeof(int));
    Search search = {subject, place->tid, .memory = -1};
    if (place->is_own && !proc_place_has_own_ids(place))
        with_spare_descriptors(find_own_id, &search);
    Outcome outcome = place->is_own ? search_here(&search, own) : search_elsewhere(&search);
    return outcome == FOUND ? g_steal_pointer(&subject) : NULL;
}

void subject_free(Subject *subject)
{
    g_array_unref(subject->host_threads);
    g_array_unref(subject->timers);
    g_free(subject);
}

bool subject_has_id(const GArray *ids, int id)
{
    for (unsigned i = 0; i < ids->len; i++)
        if (g_array_index(ids, int, i) == id)
            return true;
    return false;
}

void subject_append_memory(const Subject *subject, GString *out, uint64_t address, uint64_t size)
{
    Search search = {.memory = subject->place->is_own ? -1 : open_beside(subject->place, "mem")};
    if (search.memory < 0 && !subject->place->is_own)
        return;
    char chunk[GUEST_PAGE];
    for (uint64_t end = address + size; address < end; address += size) {
        size = MIN(end, page_down(address) + GUEST_PAGE) - address;
        if (!peek(&search, chunk, address, size))
            break;
        g_string_append_len(out, chunk, (gssize)size);
    }
    if (search.memory >= 0)
        close(search.memory);
}
