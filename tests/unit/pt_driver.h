/* A stand-in for a processor with Intel PT and for Linux's driver, behind pt/capture/kernel.h. It
 * behaves as Linux 6.12's arch/x86/events/intel/pt.c and kernel/events/ do. One cpu runs the event
 * that was opened last. It owns its events until driver_start is called again. */
#ifndef TESTS_UNIT_PT_DRIVER_H
#define TESTS_UNIT_PT_DRIVER_H

#include "pt/capture/kernel.h"
#include "pt/decode/clock.h"

typedef struct {
    bool hides_ptwrite; /* from CPUID, and runs it all the same */
    bool amd, virtual, no_pt, no_ptwrite, no_driver, unstable_clock;
    /* The fault of Linux 6.12: an event that fills its ring stays active, so that enabling it does
     * nothing, until its thread is switched out. */
    bool disables_late;
    bool silent; /* it writes no packets of its own: the test feeds it a whole trace */
    int open_error;
    long paranoid;
    size_t lockable; /* 0 for 1 MiB */
    size_t locked;   /* of that, by any process */
    PtRates rates;
} Machine;

typedef enum { EVENT_OFF, EVENT_INACTIVE, EVENT_ACTIVE } EventState;

typedef struct {
    struct perf_event_attr attr;
    int task; /* 0 once it has been removed from its task */
    EventState state;
    struct perf_event_mmap_page *page;
    size_t records_size;
    uint8_t *aux;
    uint64_t written, since_psb;
    /* The processor writes within a *transaction*, whose two marks are set as it begins. */
    uint64_t stop_at, interrupt_at;
    bool in_transaction;
    bool needs_time; /* tracing has restarted, which gives a TSC packet and no PSB */
    bool doomed;     /* it is turned off when it next stops being active */
    bool has_descriptor, overwrites;
} DriverEvent;

typedef struct {
    Machine machine;
    int task;           /* that makes the calls; the test may change it */
    DriverEvent *event; /* the one that was opened last */
    uint64_t now;       /* the TSC */
} Driver;

extern Driver driver;

/* Makes pt_kernel the stand-in, with no events. */
void driver_start(Machine machine);

/* Whether any event still has a descriptor or a ring. */
bool driver_has_events(void);

/* The processor has these bytes to write. What finds no transaction is lost. */
void driver_feed(const uint8_t *bytes, size_t size);

/* The thread is switched out, and in again on `cpu`. */
void driver_switch(int cpu);

/* The task calls execve. */
void driver_exec(void);

/* Lost if the ring of records has no room. */
void driver_record(uint32_t type, uint16_t misc, const void *body, size_t size);

#endif
