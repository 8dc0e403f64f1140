#include "tests/unit/pt_driver.h"

#include "pt/packets/packet.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    FIRST_FD = 600,
    MOST_EVENTS = 256,
    PSB_PERIOD = 2048,
    SKID = 300, /* bytes between a mark and its interrupt */
};

Driver driver;
static DriverEvent events[MOST_EVENTS];
static int event_count;

/* --- Transactions --- */

void driver_record(uint32_t type, uint16_t misc, const void *body, size_t size)
{
    DriverEvent *event = driver.event;
    struct perf_event_mmap_page *page = event->page;
    struct perf_event_header header = {type, misc, sizeof header + size};
    uint8_t record[64];
    memcpy(mempcpy(record, &header, sizeof header), body, size);
    if (page->data_head + header.size - page->data_tail >= event->records_size)
        return;
    for (size_t i = 0; i < header.size; i++)
        ((uint8_t *)page)[PAGE + page->data_head++ % event->records_size] = record[i];
}

/* Only this moves the head. */
static void end_transaction(DriverEvent *event, bool truncated)
{
    struct perf_event_mmap_page *page = event->page;
    const uint64_t body[6] = {page->aux_head, event->written - page->aux_head,
                              truncated ? PERF_AUX_FLAG_TRUNCATED : 0};
    if (!event->overwrites && (body[1] || truncated))
        driver_record(PERF_RECORD_AUX, 0, body, sizeof body);
    page->aux_head = event->overwrites ? event->written % page->aux_size : event->written;
    event->in_transaction = false;
    event->doomed |= truncated;
}

/* The ring is made of regions of the watermark's size, and a mark is at the end of the region
 * before the one that holds its page. One that falls behind the head is met a lap later. */
static uint64_t place_mark(const DriverEvent *event, uint64_t page_number)
{
    uint64_t at = page_number * PAGE;
    at -= at % event->attr.aux_watermark;
    return at > event->written ? at : at + event->page->aux_size;
}

/* Only this reads the tail. */
static void begin_transaction(DriverEvent *event)
{
    event->stop_at = event->interrupt_at = UINT64_MAX;
    event->needs_time = true;
    if (!event->overwrites) {
        uint64_t head = event->written, region = event->attr.aux_watermark;
        uint64_t end = event->page->aux_tail + event->page->aux_size;
        if (head + 1 >= end) { /* full, and no record says so */
            event->doomed = true;
            return;
        }
        if (head / region == end / region) {
            end_transaction(event, true);
            return;
        }
        uint64_t stop_page = head / PAGE + (end - head - 1) / PAGE + (end % PAGE == 0);
        uint64_t wake_page = (head / region + 1) * region / PAGE;
        event->stop_at = place_mark(event, stop_page);
        event->interrupt_at = place_mark(event, MIN(stop_page - 1, wake_page)) + SKID;
    }
    event->in_transaction = true;
}

/* --- States --- */

static void schedule_in(DriverEvent *event)
{
    if (event->state != EVENT_INACTIVE)
        return;
    begin_transaction(event);
    event->state = event->in_transaction ? EVENT_ACTIVE : EVENT_INACTIVE;
}

static void schedule_out(DriverEvent *event)
{
    if (event->state != EVENT_ACTIVE)
        return;
    if (event->in_transaction)
        end_transaction(event, false);
    event->state = event->doomed ? EVENT_OFF : EVENT_INACTIVE;
    event->doomed = false;
}

static void set_enabled(DriverEvent *event, bool enabled)
{
    if (!enabled) {
        schedule_out(event);
        event->state = EVENT_OFF;
    } else if (event->state == EVENT_OFF && event->task) {
        event->state = EVENT_INACTIVE;
        schedule_in(event);
    }
}

static void interrupt(DriverEvent *event)
{
    end_transaction(event, event->written == event->stop_at);
    begin_transaction(event);
    if (event->doomed && !driver.machine.disables_late)
        set_enabled(event, false);
}

void driver_feed(const uint8_t *bytes, size_t size)
{
    DriverEvent *event = driver.event;
    for (size_t i = 0; i < size && event->in_transaction; i++) {
        event->aux[event->written++ & (event->page->aux_size - 1)] = bytes[i];
        if (event->written == event->stop_at || event->written == event->interrupt_at)
            interrupt(event);
    }
}

void driver_switch(int cpu)
{
    DriverEvent *event = driver.event;
    uint64_t body[] = {getpid() | (uint64_t)gettid() << 32, ++driver.now, cpu};
    if (event->state != EVENT_OFF)
        driver_record(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, body, sizeof body);
    schedule_out(event);
    schedule_in(event);
    if (event->state != EVENT_OFF)
        driver_record(PERF_RECORD_SWITCH, 0, body, sizeof body);
}

void driver_exec(void)
{
    for (DriverEvent *event = events; event < events + event_count; event++) {
        if (event->task != driver.task)
            continue;
        event->has_descriptor = false;
        if (event->attr.remove_on_exec) {
            set_enabled(event, false);
            event->task = 0;
        }
    }
}

/* --- The processor --- */

static void fake_ptwrite(uint32_t payload)
{
    DriverEvent *event = driver.event;
    if (driver.machine.silent || !event || !event->in_transaction)
        return;
    uint8_t packets[64];
    uint8_t *end = packets;
    driver.now++;
    if (event->since_psb >= PSB_PERIOD) {
        for (int i = 0; i < PT_PSB_SIZE / 2; i++)
            end = pt_put_bytes(end, 0x8202, 2);
        end = pt_put_bytes(pt_put_tsc(end, driver.now), 0x2302, 2);
        event->since_psb = 0;
    } else if (event->needs_time) {
        end = pt_put_tsc(end, driver.now);
    }
    event->needs_time = false;
    end = pt_put_ptw(end, payload, 4, false);
    event->since_psb += end - packets;
    driver_feed(packets, end - packets);
}

static PtCpuid fake_cpuid(uint32_t leaf)
{
    const Machine *machine = &driver.machine;
    PtCpuid leaves[0x16] = {
        [1].ecx = (uint32_t)machine->virtual << 31,
        [7].ebx = !machine->no_pt << 25,
        [0x14].ebx = !(machine->no_pt || machine->no_ptwrite) << 4,
        [0x15] = {.eax = driver.machine.rates.crystal_per_tsc,
                  .ebx = driver.machine.rates.tsc_per_crystal},
    };
    memcpy(&leaves[0].ebx, machine->amd ? "Auth" : "Genu", 4);
    return leaves[leaf];
}

static bool fake_ptwrite_traps(void)
{
    return !driver.machine.hides_ptwrite && !fake_cpuid(0x14).ebx;
}

/* --- System calls --- */

static bool fake_read_number(const char *path, G_GNUC_UNUSED int base, long *number)
{
    *number = g_str_has_suffix(path, "paranoid")      ? driver.machine.paranoid
              : g_str_has_suffix(path, "mtc_periods") ? 0x249
                                                      : 1;
    return !driver.machine.no_driver;
}

static uint64_t fake_lockable(void)
{
    return driver.machine.lockable ?: 1 << 20;
}

static bool is_alive(const DriverEvent *event)
{
    return event->has_descriptor || event->page || event->aux;
}

static int fake_open(const struct perf_event_attr *attr)
{
    errno = driver.machine.open_error;
    for (const DriverEvent *event = events; event < events + event_count; event++)
        if (is_alive(event) && event->task == driver.task)
            errno = EBUSY;
    if (errno)
        return -1;
    g_assert_cmpint(event_count, <, MOST_EVENTS);
    g_assert_true(attr->disabled);
    driver.event = &events[event_count];
    *driver.event = (DriverEvent){
        .attr = *attr, .task = driver.task, .has_descriptor = true, .since_psb = PSB_PERIOD};
    return FIRST_FD + event_count++;
}

static int fake_control(int fd, unsigned long request, void *argument)
{
    DriverEvent *event = &events[fd - FIRST_FD];
    if (!event->has_descriptor) {
        errno = EBADF;
        return -1;
    }
    if (request == PERF_EVENT_IOC_ID)
        *(uint64_t *)argument = fd;
    else
        set_enabled(event, request == PERF_EVENT_IOC_ENABLE);
    return 0;
}

static int fake_enable_own(bool enabled)
{
    for (DriverEvent *event = events; event < events + event_count; event++)
        if (is_alive(event) && event->task == driver.task)
            set_enabled(event, enabled);
    return 0;
}

static void *fake_map(int fd, size_t offset, size_t size, bool writable)
{
    DriverEvent *event = &events[fd - FIRST_FD];
    size_t ring = offset ? size : size - PAGE;
    g_assert_cmpuint(ring & (ring - 1), ==, 0);
    errno = driver.machine.locked + size > fake_lockable() ? EPERM : size > 2U << 30 ? ENOMEM : 0;
    if (errno)
        return NULL;
    driver.machine.locked += size;
    if (offset) {
        g_assert_cmpuint(offset, ==, event->page->aux_offset);
        g_assert_cmpuint(size, ==, event->page->aux_size);
        event->overwrites = !writable;
        return event->aux = g_malloc0(size);
    }
    event->records_size = ring;
    event->page = g_malloc0(size);
    event->page->cap_user_time_zero = !driver.machine.unstable_clock;
    event->page->time_zero = driver.machine.rates.zero;
    event->page->time_mult = driver.machine.rates.mult;
    event->page->time_shift = driver.machine.rates.shift;
    return event->page;
}

static void fake_unmap(void *memory, size_t size)
{
    driver.machine.locked -= size;
    for (DriverEvent *event = events; event < events + event_count; event++) {
        if (memory == event->aux) {
            set_enabled(event, false);
            event->aux = NULL;
        } else if (memory == event->page) {
            event->page = NULL;
        }
    }
    g_free(memory);
}

static void fake_close(int fd)
{
    g_assert_true(events[fd - FIRST_FD].has_descriptor);
    events[fd - FIRST_FD].has_descriptor = false;
}

void driver_start(Machine machine)
{
    static const PtKernel kernel = {fake_cpuid,      fake_read_number,   fake_open,    fake_control,
                                    fake_enable_own, fake_map,           fake_unmap,   fake_close,
                                    fake_ptwrite,    fake_ptwrite_traps, fake_lockable};
    driver = (Driver){machine, .task = 1, .now = 1000};
    event_count = 0;
    pt_kernel = &kernel;
}

bool driver_has_events(void)
{
    for (const DriverEvent *event = events; event < events + event_count; event++)
        if (is_alive(event))
            return true;
    return false;
}
