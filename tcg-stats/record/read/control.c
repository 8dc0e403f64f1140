#include "record/read/control.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static uint32_t obeying(uint32_t word, RecOrder order)
{
    if (order == REC_RESET)
        return (word + (1U << REC_EPOCH_SHIFT)) | REC_CONTROL_USED;
    uint32_t changed = order == REC_PAUSE ? word | REC_CONTROL_PAUSED : word & ~REC_CONTROL_PAUSED;
    return changed == word ? word : changed | REC_CONTROL_USED;
}

bool rec_control_order(Recording *recording, const char *folder, RecOrder order, GError **error)
{
    int fd = rec_log_open(folder, O_RDWR);
    RecHeader *header =
        fd < 0 ? MAP_FAILED : mmap(NULL, REC_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int cause = errno;
    if (fd >= 0)
        close(fd);
    if (header == MAP_FAILED)
        return fail(error, "%s: cannot write to the recording: %s", folder, g_strerror(cause));
    uint32_t word = header->control;
    bool spent;
    do
        spent = order == REC_RESET && word >> REC_EPOCH_SHIFT == UINT16_MAX;
    while (!spent && !atomic_compare_exchange_weak(&header->control, &word, obeying(word, order)));
    munmap(header, REC_PAGE);
    recording->control = word;
    return !spent || fail(error, "a run can be reset only %d times", UINT16_MAX);
}

/* A process that was killed could not say that it had ended. */
static bool is_alive(const RecProcessEntry *process)
{
    return process && process->end == REC_END_NONE &&
           (kill((pid_t)process->pid, 0) == 0 || errno == EPERM);
}

unsigned rec_control_laggards(Recording *recording)
{
    uint32_t wanted = recording->header->control | REC_CONTROL_RUNNING;
    unsigned count = 0;
    recording_read(recording);
    for (size_t i = 0; i < recording_count(recording, REC_ENTRY_THREAD); i++) {
        const RecThreadEntry *thread = recording_item(recording, REC_ENTRY_THREAD, i);
        uint32_t obeys = thread->obeys;
        count += obeys && obeys != wanted &&
                 is_alive(recording_find(recording, REC_ENTRY_PROCESS, thread->process));
    }
    return count;
}
