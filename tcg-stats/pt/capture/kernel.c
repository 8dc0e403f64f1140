#include "pt/capture/kernel.h"

#include <cpuid.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Guests expect the lowest free descriptor to be theirs. */
enum { HIGH_DESCRIPTOR = 512 };

static PtCpuid host_cpuid(uint32_t leaf)
{
    PtCpuid result = {0};
    __get_cpuid_count(leaf, 0, &result.eax, &result.ebx, &result.ecx, &result.edx);
    return result;
}

static bool host_read_number(const char *path, int base, long *number)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char text[32] = {0};
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    *number = strtol(text, NULL, base);
    return size > 0;
}

static int host_open(const struct perf_event_attr *attr)
{
    int low = (int)syscall(SYS_perf_event_open, attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    int high = low < 0 ? -1 : fcntl(low, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (high < 0)
        return low;
    close(low);
    return high;
}

static int host_control(int fd, unsigned long request, void *argument)
{
    return ioctl(fd, request, argument);
}

static int host_enable_own(bool enabled)
{
    return prctl(enabled ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
}

static void *host_map(int fd, size_t offset, size_t size, bool writable)
{
    int protection = writable ? PROT_READ | PROT_WRITE : PROT_READ;
    void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, (off_t)offset);
    return memory == MAP_FAILED ? NULL : memory;
}

static void host_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

static void host_close(int fd)
{
    close(fd);
}

static void host_ptwrite(uint32_t payload)
{
    __asm__ volatile("ptwrite %0" : : "a"(payload));
}

static sigjmp_buf trapped;

static void on_trap(int number)
{
    siglongjmp(trapped, number);
}

/* CPUID cannot tell: a virtual machine can hide PTWRITE, and the processor then still runs it. */
static bool host_ptwrite_traps(void)
{
    struct sigaction before;
    sigset_t only, mask;
    sigemptyset(&only);
    sigaddset(&only, SIGILL);
    sigaction(SIGILL, &(struct sigaction){.sa_handler = on_trap}, &before);
    sigprocmask(SIG_UNBLOCK, &only, &mask);
    volatile bool traps = true;
    if (!sigsetjmp(trapped, false)) {
        host_ptwrite(0);
        traps = false;
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    sigaction(SIGILL, &before, NULL);
    return traps;
}

static bool may_lock_any(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective >> CAP_IPC_LOCK & 1;
}

/* The user's allowance for each cpu and the process's own limit, or a quarter of all memory. */
static uint64_t host_lockable(void)
{
    uint64_t most = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 4;
    struct rlimit limit;
    if (may_lock_any() || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur > most)
        return most;
    long kib = 0;
    host_read_number("/proc/sys/kernel/perf_event_mlock_kb", 10, &kib);
    return limit.rlim_cur + ((uint64_t)kib << 10) * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

static const PtKernel host = {host_cpuid,      host_read_number,   host_open,    host_control,
                              host_enable_own, host_map,           host_unmap,   host_close,
                              host_ptwrite,    host_ptwrite_traps, host_lockable};

const PtKernel *pt_kernel = &host;
