/* The file has a header, a segment of notes, and a segment for each mapping. Pages of zeros are
 * left as holes, which as under Linux do not count against the limit. */
#include "emu/debugger/core.h"

#include "emu/debugger/core_memory.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/task/roster.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/procfs.h>
#include <time.h>
#include <unistd.h>

/* --- Notes --- */

static void append_padded(GByteArray *out, const void *bytes, size_t size)
{
    g_byte_array_append(out, bytes, (unsigned)size);
    g_byte_array_append(out, (const uint8_t[3]){0}, -size % 4);
}

static void add_note(GByteArray *notes, const char *owner, uint32_t type, const void *bytes,
                     size_t size)
{
    Elf64_Nhdr header = {(uint32_t)strlen(owner) + 1, (uint32_t)size, type};
    append_padded(notes, &header, sizeof header);
    append_padded(notes, owner, header.n_namesz);
    append_padded(notes, bytes, size);
}

/* Up to its registers, this struct is the same on every 64-bit Linux. */
static void begin_status(GByteArray *out, const Thread *thread, int signal)
{
    struct elf_prstatus status;
    memset(&status, 0, sizeof status);
    status.pr_info.si_signo = status.pr_cursig = (short)signal;
    status.pr_sigpend = thread->signals.pending;
    status.pr_sighold = thread->signals.mask;
    status.pr_pid = thread->tid;
    status.pr_ppid = getppid();
    status.pr_pgrp = getpgrp();
    status.pr_sid = getsid(0);
    g_byte_array_append(out, (const uint8_t *)&status, offsetof(struct elf_prstatus, pr_reg));
}

static void add_thread(GByteArray *notes, const Thread *thread, const GArray *registers, int signal)
{
    const uint64_t has_floats = 1;
    for (const RegisterNote *note = thread->image->guest->registers->notes; note->type; note++) {
        g_autoptr(GByteArray) content = g_byte_array_new();
        if (note->type == NT_PRSTATUS)
            begin_status(content, thread, signal);
        if (!registers_append_note(content, registers, note, thread->cpu))
            continue;
        if (note->type == NT_PRSTATUS)
            g_byte_array_append(content, (const uint8_t *)&has_floats, sizeof has_floats);
        add_note(notes, note->owner, note->type, content->data, content->len);
    }
}

static void add_process(GByteArray *notes, const ProcessImage *image)
{
    struct elf_prpsinfo process;
    memset(&process, 0, sizeof process);
    process.pr_sname = 'R';
    process.pr_uid = getuid();
    process.pr_gid = getgid();
    process.pr_pid = getpid();
    process.pr_ppid = getppid();
    process.pr_pgrp = getpgrp();
    process.pr_sid = getsid(0);
    g_strlcpy(process.pr_fname, basename(image->program), sizeof process.pr_fname);
    size_t size = MIN(image->environment - image->arguments, sizeof process.pr_psargs - 1);
    copy_in(process.pr_psargs, image->arguments, size);
    for (size_t i = 0; i + 1 < size; i++)
        process.pr_psargs[i] = process.pr_psargs[i] ?: ' ';
    add_note(notes, "CORE", NT_PRPSINFO, &process, sizeof process);

    g_autofree void *auxv = g_malloc0(image->auxv_size);
    copy_in(auxv, image->auxv, image->auxv_size);
    add_note(notes, "CORE", NT_AUXV, auxv, image->auxv_size);
}

static void add_files(GByteArray *notes, const GArray *segments)
{
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_append_vals(words, (uint64_t[]){0, GUEST_PAGE}, 2);
    for (unsigned i = 0; i < segments->len; i++) {
        const CoreSegment *segment = &g_array_index(segments, CoreSegment, i);
        if (!segment->path)
            continue;
        uint64_t place[] = {segment->start, segment->end, segment->offset / GUEST_PAGE};
        g_array_append_vals(words, place, G_N_ELEMENTS(place));
        g_array_index(words, uint64_t, 0)++;
        g_string_append_len(text, segment->path, (gssize)strlen(segment->path) + 1);
    }
    g_string_prepend_len(text, words->data, (gssize)(words->len * sizeof(uint64_t)));
    add_note(notes, "CORE", NT_FILE, text->str, text->len);
}

/* A debugger takes the first thread for the one that had the signal, and the notes that follow a
 * thread's for that thread's. */
static GByteArray *make_notes(const Thread *thread, const siginfo_t *info, const GArray *segments)
{
    const ProcessImage *image = thread->image;
    g_autoptr(GArray) registers = registers_list(image->guest->registers, image->model.features);
    GByteArray *notes = g_byte_array_new();
    add_thread(notes, thread, registers, info->si_signo);
    add_note(notes, "CORE", NT_SIGINFO, info, sizeof *info);
    add_process(notes, image);
    add_files(notes, segments);
    lock_take(&thread->process->lock);
    ROSTER_EACH (other, thread->process)
        if (other != thread)
            add_thread(notes, other, registers, info->si_signo);
    lock_release(&thread->process->lock);
    return notes;
}

/* --- The file --- */

typedef struct {
    int fd;
    uint64_t limit, written;
    uint64_t segment_offset; /* of the one that is being written */
    GError **error;
} Output;

static bool put(Output *out, uint64_t offset, const void *bytes, size_t size)
{
    out->written += size;
    if (out->written > out->limit)
        return fail(out->error, "it would be larger than ulimit -c allows, %" PRIu64 " bytes",
                    out->limit);
    errno = ENOSPC; /* if only a part is written */
    return pwrite(out->fd, bytes, size, (off_t)offset) == (ssize_t)size ||
           fail(out->error, "%s", g_strerror(errno));
}

static bool put_page(uint64_t offset, const void *page, void *context)
{
    Output *out = context;
    return put(out, out->segment_offset + offset, page, GUEST_PAGE);
}

static bool put_header(Output *out, const Guest *guest, unsigned segments)
{
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = guest->machine,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_flags = guest->registers->core_flags,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = (uint16_t)segments,
    };
    if (segments >= PN_XNUM)
        return fail(out->error, "the program has too many mappings");
    return put(out, 0, &header, sizeof header);
}

static bool put_all(Output *out, const Thread *thread, const siginfo_t *info)
{
    g_auto(CoreMemory) memory;
    if (!core_memory_open(&memory, out->error))
        return false;
    g_autoptr(GByteArray) notes = make_notes(thread, info, memory.segments);
    unsigned count = 1 + memory.segments->len;
    g_autofree Elf64_Phdr *headers = g_new(Elf64_Phdr, count);
    size_t headers_size = count * sizeof *headers;
    headers[0] = (Elf64_Phdr){PT_NOTE, .p_offset = sizeof(Elf64_Ehdr) + headers_size,
                              .p_filesz = notes->len, .p_align = 4};
    if (!put_header(out, thread->image->guest, count) ||
        !put(out, headers->p_offset, notes->data, notes->len))
        return false;
    out->segment_offset = page_up(headers->p_offset + notes->len);
    for (unsigned i = 1; i < count; i++) {
        const CoreSegment *segment = &g_array_index(memory.segments, CoreSegment, i - 1);
        headers[i] = (Elf64_Phdr){PT_LOAD,
                                  segment->flags,
                                  out->segment_offset,
                                  segment->start,
                                  .p_filesz = segment->kept,
                                  .p_memsz = segment->end - segment->start,
                                  .p_align = GUEST_PAGE};
        if (!core_memory_visit(&memory, segment, put_page, out))
            return false;
        out->segment_offset += segment->kept;
    }
    return put(out, sizeof(Elf64_Ehdr), headers, headers_size) &&
           (ftruncate(out->fd, (off_t)out->segment_offset) == 0 ||
            fail(out->error, "%s", g_strerror(errno)));
}

static char *make_name(const ProcessImage *image)
{
    char date[sizeof "19700101-000000"] = "";
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(date, sizeof date, "%Y%m%d-%H%M%S", &now);
    return g_strdup_printf("tbemu_%.200s_%s_%d.core", basename(image->program), date, getpid());
}

char *core_write(const Thread *thread, const siginfo_t *info, GError **error)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_CORE, &limit);
    if (limit.rlim_cur < GUEST_PAGE || prctl(PR_GET_DUMPABLE) != 1)
        return NULL;
    g_autofree char *name = make_name(thread->image);
    Output out = {open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), limit.rlim_cur,
                  .error = error};
    if (out.fd < 0) {
        (void)fail(error, "%s: %s", name, g_strerror(errno));
        return NULL;
    }
    bool written = put_all(&out, thread, info);
    close(out.fd);
    if (!written)
        unlink(name);
    return written ? g_steal_pointer(&name) : NULL;
}
