/* Everything that hardware capture asks of the processor and the kernel, so that tests can stand in
 * for both. Each member is as thin as the call behind it, and sets errno as that does. */
#ifndef PT_CAPTURE_KERNEL_H
#define PT_CAPTURE_KERNEL_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} PtCpuid;

typedef struct {
    PtCpuid (*cpuid)(uint32_t leaf); /* subleaf 0; zeros for a leaf that does not exist */
    bool (*read_number)(const char *path, int base, long *number);
    int (*open)(const struct perf_event_attr *attr); /* for the calling thread */
    int (*control)(int fd, unsigned long request, void *argument);
    int (*enable_own)(bool enabled); /* every event that the calling thread opened */
    void *(*map)(int fd, size_t offset, size_t size, bool writable); /* NULL on failure */
    void (*unmap)(void *memory, size_t size);
    void (*close)(int fd);
    void (*ptwrite)(uint32_t payload);
    bool (*ptwrite_traps)(void);
    uint64_t (*lockable)(void); /* bytes of rings that this process may have */
} PtKernel;

/* The real one, unless a test has replaced it. */
extern const PtKernel *pt_kernel;

#endif
