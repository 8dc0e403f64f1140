#include "emu/linux/task/repeatable.h"

#include "emu/linux/memory/access.h"

#define STEP_NS INT64_C(100000)
#define EPOCH_SECONDS INT64_C(1704067200) /* the start of 2024 */
#define LONGEST_SECONDS (INT64_MAX / NS_PER_SECOND / 2)

static bool is_on;
static _Atomic int64_t elapsed_ns;
static _Atomic uint64_t random_state;

RepeatableState repeatable_save(void)
{
    return (RepeatableState){is_on, elapsed_ns, repeatable_next_seed()};
}

void repeatable_load(RepeatableState state)
{
    is_on = state.is_on;
    elapsed_ns = state.elapsed_ns;
    random_state = state.random;
}

bool repeatable_is_on(void)
{
    return is_on;
}

void repeatable_seed(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64. */
uint64_t repeatable_next_seed(void)
{
    const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t value = atomic_fetch_add(&random_state, step) + step;
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

void repeatable_overwrite(uint64_t address, uint64_t size)
{
    for (uint64_t done = 0; done < size; done += sizeof(uint64_t))
        copy_out(address + done, &(uint64_t){repeatable_next_seed()},
                 MIN(size - done, sizeof(uint64_t)));
}

uint64_t repeatable_now(void)
{
    return (uint64_t)(atomic_fetch_add(&elapsed_ns, STEP_NS) + STEP_NS);
}

static int64_t to_ns(struct timespec time)
{
    return CLAMP(time.tv_sec, 0, LONGEST_SECONDS) * NS_PER_SECOND + time.tv_nsec % NS_PER_SECOND;
}

struct timespec repeatable_read(clockid_t clock)
{
    bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
                   clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
    return clock_from_ns((int64_t)repeatable_now() + (is_date ? EPOCH_SECONDS * NS_PER_SECOND : 0));
}

/* No run lasts until the epoch, so a time's size tells which kind of clock it is on. */
static int64_t to_elapsed_ns(struct timespec time)
{
    time.tv_sec -= time.tv_sec >= EPOCH_SECONDS / 2 ? EPOCH_SECONDS : 0;
    return to_ns(time);
}

struct timespec repeatable_time_left(struct timespec time)
{
    int64_t left = to_elapsed_ns(time) - elapsed_ns;
    return clock_from_ns(MAX(left, 1));
}

static bool read_time(uint64_t address, struct timespec *time)
{
    return is_on && address && copy_in(time, address, sizeof *time) && time->tv_sec >= 0 &&
           time->tv_nsec >= 0 && time->tv_nsec < NS_PER_SECOND;
}

int64_t repeatable_after(int64_t nanoseconds)
{
    return is_on ? elapsed_ns + nanoseconds : 0;
}

int64_t repeatable_timeout(uint64_t address)
{
    struct timespec time;
    return read_time(address, &time) ? repeatable_after(to_ns(time)) : 0;
}

int64_t repeatable_deadline(clockid_t clock, uint64_t *address, struct timespec *real)
{
    struct timespec time;
    if (!read_time(*address, &time) || clock_gettime(clock, real) != 0)
        return 0;
    *real = clock_from_ns(to_ns(*real) + to_ns(repeatable_time_left(time)));
    *address = (uintptr_t)real;
    return to_elapsed_ns(time);
}

void repeatable_reach(int64_t deadline)
{
    int64_t now = elapsed_ns;
    while (now < deadline && !atomic_compare_exchange_weak(&elapsed_ns, &now, deadline))
        continue;
}
