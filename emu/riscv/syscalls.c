#include "emu/riscv/syscalls.h"

#include "base/clock.h"
#include "emu/linux/memory/access.h"
#include "emu/linux/syscall/syscall.h"
#include "emu/riscv/isa/extensions.h"
#include "emu/riscv/isa/registers.h"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
    int64_t key;
    uint64_t value;
} Probe;

typedef enum {
    KEY_VENDOR,
    KEY_ARCHITECTURE,
    KEY_IMPLEMENTATION,
    KEY_BASE,
    KEY_EXTENSIONS,
    KEY_PERFORMANCE,
    KEY_ZERO_BLOCK_SIZE,
    KEY_HIGHEST_ADDRESS,
    KEY_TIME_FREQUENCY,
    KEY_MISALIGNED_SCALAR,
    KEY_MISALIGNED_VECTOR,
    KEY_THEAD_EXTENSIONS,
    KEY_FLUSH_BLOCK_SIZE,
    KEY_COUNT,
} ProbeKey;

/* Zicntr has a bit in later kernels, but the default processor's answer must stay as it is. */
static uint64_t probe_bits(RvExtensions told)
{
    uint64_t bits = 0;
    IR_EACH (extension, told)
        if (rv_extensions[extension].probe >= 0)
            bits |= UINT64_C(1) << rv_extensions[extension].probe;
    return bits;
}

static Probe answer_probe(const CpuModel *model, int64_t key)
{
    enum { BASE_IMA = 1, MISALIGNED_FAST = 3, MISALIGNED_UNSUPPORTED = 4 };
    const RvExtensions ima = RV_WITH(I) | RV_WITH(M) | RV_WITH(A), told = model->features;
    const uint64_t values[KEY_COUNT] = {
        [KEY_BASE] = (told & ima) == ima ? BASE_IMA : 0,
        [KEY_EXTENSIONS] = probe_bits(told),
        [KEY_PERFORMANCE] = MISALIGNED_FAST,
        [KEY_ZERO_BLOCK_SIZE] = told & RV_WITH(ZICBOZ) ? RV_CACHE_BLOCK : 0,
        [KEY_HIGHEST_ADDRESS] = space_limit() - 1,
        [KEY_TIME_FREQUENCY] = NS_PER_SECOND,
        [KEY_MISALIGNED_SCALAR] = MISALIGNED_FAST,
        [KEY_MISALIGNED_VECTOR] = told & RV_WITH(ZVE32X) ? MISALIGNED_FAST : MISALIGNED_UNSUPPORTED,
        [KEY_FLUSH_BLOCK_SIZE] = told & RV_WITH(ZICBOM) ? RV_CACHE_BLOCK : 0,
    };
    return key >= 0 && key < KEY_COUNT ? (Probe){key, values[key]} : (Probe){-1, 0};
}

static bool satisfies(Probe answer, uint64_t wanted)
{
    if (answer.key == KEY_BASE || answer.key == KEY_EXTENSIONS || answer.key == KEY_PERFORMANCE ||
        answer.key == KEY_THEAD_EXTENSIONS)
        return !(wanted & ~answer.value);
    return answer.key >= 0 && answer.value == wanted;
}

/* Narrows `set` to the processors that exist. With `empty_is_all` an empty one means all of them.
 */
static void keep_online(cpu_set_t *set, bool empty_is_all)
{
    cpu_set_t online = {0};
    for (long processor = sysconf(_SC_NPROCESSORS_ONLN); processor-- > 0;)
        CPU_SET(processor, &online);
    if (empty_is_all && !CPU_COUNT(set))
        *set = online;
    CPU_AND(set, set, &online);
}

/* Every processor is alike, so a question about which of them match has all or none for answer. */
static int64_t sys_riscv_hwprobe(Thread *thread, const uint64_t *args)
{
    enum { WHICH_CPUS = 1 };
    cpu_set_t set = {0};
    size_t set_size = MIN(args[2], sizeof set);
    bool which = (uint32_t)args[4] == WHICH_CPUS;
    if (which ? !args[2] || !args[3] : (uint32_t)args[4])
        return -EINVAL;
    if (args[2] || args[3]) {
        if (!copy_in(&set, args[3], set_size))
            return -EFAULT;
        keep_online(&set, which);
        if (!which && !CPU_COUNT(&set))
            return -EINVAL;
    }
    for (uint64_t i = 0; i < args[1]; i++) {
        uint64_t address = args[0] + i * sizeof(Probe);
        Probe question;
        if (!copy_in(&question, address, sizeof question))
            return -EFAULT;
        Probe answer = answer_probe(&thread->image->model, question.key);
        if (which && !satisfies(answer, question.value))
            CPU_ZERO(&set);
        if ((!which || answer.key < 0) && !copy_out(address, &answer, sizeof answer))
            return -EFAULT;
    }
    return which ? copy_result(0, args[3], &set, set_size) : 0;
}

/* Linux ignores the range too, and programs have come to rely on that. */
static int64_t sys_riscv_flush_icache(Thread *thread, const uint64_t *args)
{
    const uint64_t this_thread_only = 1;
    if (args[2] & ~this_thread_only)
        return -EINVAL;
    jit_sync_code(thread->image->jit);
    if (args[0] < args[1])
        jit_sync_read_only(thread->image->jit, args[0], args[1]);
    return 0;
}

enum { PMLEN_SHIFT = 24, SHORT_TAG = 7, LONG_TAG = 16 };

/* The thread gets the shortest mask that covers as many bits as it asks for. */
static int64_t set_masking(IrCpu *cpu, uint64_t control)
{
    uint64_t wanted = control >> PMLEN_SHIFT, flags = control % (1U << PMLEN_SHIFT);
    if (wanted > LONG_TAG || flags > (wanted ? PR_TAGGED_ADDR_ENABLE : 0))
        return -EINVAL;
    unsigned bits = wanted > SHORT_TAG ? LONG_TAG : wanted ? SHORT_TAG : 0;
    cpu->globals[RV_MASKED_BITS] = bits;
    access_tag_bits = flags ? bits : 0;
    return 0;
}

int64_t riscv_prctl(Thread *thread, const uint64_t *args)
{
    enum { GET_VECTOR_CONTROL = 70, VECTORS_ARE_ON = 2 };
    bool masks = rv_runs(RV_EXT_SUPM) && !(args[2] | args[3] | args[4]);
    switch ((int)args[0]) {
    case PR_SET_TAGGED_ADDR_CTRL:
        return masks ? set_masking(thread->cpu, args[1]) : -EINVAL;
    case PR_GET_TAGGED_ADDR_CTRL:
        if (!masks || args[1])
            return -EINVAL;
        return (int64_t)thread->cpu->globals[RV_MASKED_BITS] << PMLEN_SHIFT |
               (access_tag_bits ? PR_TAGGED_ADDR_ENABLE : 0);
    case GET_VECTOR_CONTROL:
        return thread->image->model.features & RV_WITH(ZVE32X) ? VECTORS_ARE_ON : -EINVAL;
    default:
        return -ENOSYS;
    }
}

const Syscall *riscv_find_syscall(uint64_t number)
{
    enum { FIRST = 258 };
    static const Syscall calls[] = {
        {"riscv_hwprobe", "xuuxx", sys_riscv_hwprobe, 0, 0},
        {"riscv_flush_icache", "xxx", sys_riscv_flush_icache, 0, 0},
    };
    return number - FIRST < G_N_ELEMENTS(calls) ? &calls[number - FIRST] : NULL;
}
