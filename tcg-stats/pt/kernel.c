#include "pt/kernel.h"

#include <cpuid.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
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

static const PtKernel host = {host_cpuid, host_read_number, host_open,  host_control,
                              host_map,   host_unmap,       host_close, host_ptwrite};

const PtKernel *pt_kernel = &host;
