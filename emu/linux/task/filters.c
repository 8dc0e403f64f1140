#include "emu/linux/task/filters.h"

#include <errno.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Linux's limit on a chain's instructions, and what it charges for each filter besides. */
enum { MOST_WEIGHT = 32768, FILTER_WEIGHT = 4 };

int filters_add(Filter **chain, Filter *earlier, const struct sock_filter *code, unsigned length)
{
    if (!bpf_is_valid(code, length, sizeof(struct seccomp_data)))
        return -EINVAL;
    unsigned weight = length + (earlier ? earlier->weight + FILTER_WEIGHT : 0);
    if (weight > MOST_WEIGHT)
        return -ENOMEM;
    Filter *filter = g_atomic_rc_box_alloc(sizeof *filter + length * sizeof *code);
    *filter = (Filter){filters_share(earlier), earlier ? earlier->count + 1 : 1, weight, length};
    memcpy(filter->code, code, length * sizeof *code);
    *chain = filter;
    return 0;
}

Filter *filters_share(Filter *chain)
{
    return chain ? g_atomic_rc_box_acquire(chain) : NULL;
}

static void release_earlier(void *filter)
{
    filters_release(((Filter *)filter)->earlier);
}

void filters_release(Filter *chain)
{
    if (chain)
        g_atomic_rc_box_release_full(chain, release_earlier);
}

bool filters_extend(const Filter *chain, const Filter *earlier)
{
    while (chain && chain != earlier)
        chain = chain->earlier;
    return chain == earlier;
}

/* The lower, the harsher. */
static int32_t mildness(uint32_t verdict)
{
    return (int32_t)(verdict & SECCOMP_RET_ACTION_FULL);
}

uint32_t filters_judge(const Filter *chain, const struct seccomp_data *call)
{
    uint32_t harshest = SECCOMP_RET_ALLOW;
    for (; chain; chain = chain->earlier) {
        uint32_t verdict = bpf_run(chain->code, call, sizeof *call);
        if (mildness(verdict) < mildness(harshest))
            harshest = verdict;
    }
    return harshest;
}

/* The file has each filter's code and then its length, the newest first, and is read backwards. */
int filters_save(const Filter *chain)
{
    int fd = memfd_create("filters", 0);
    if (fd < 0)
        return -errno;
    for (; chain; chain = chain->earlier) {
        size_t size = chain->length * sizeof *chain->code;
        if (write(fd, chain->code, size) != (ssize_t)size ||
            write(fd, &chain->length, sizeof chain->length) != sizeof chain->length) {
            close(fd);
            return -ENOMEM;
        }
    }
    return fd;
}

static bool read_before(int fd, off_t *end, void *data, size_t size)
{
    *end -= (off_t)size;
    return pread(fd, data, size, *end) == (ssize_t)size;
}

Filter *filters_load(int fd)
{
    struct sock_filter code[BPF_MAXINSNS];
    Filter *chain = NULL;
    unsigned length = 0;
    for (off_t end = lseek(fd, 0, SEEK_END); end > 0;) {
        Filter *earlier = chain;
        if (!read_before(fd, &end, &length, sizeof length) || length > BPF_MAXINSNS ||
            !read_before(fd, &end, code, length * sizeof *code) ||
            filters_add(&chain, earlier, code, length) != 0)
            g_error("the seccomp filters did not survive an exec");
        filters_release(earlier);
    }
    close(fd);
    return chain;
}
