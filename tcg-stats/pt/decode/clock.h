/* Time in a hardware trace: from TSC, TMA, MTC, CBR and CYC packets to ns and ticks. Plain data. */
#ifndef PT_DECODE_CLOCK_H
#define PT_DECODE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct pt_packet;

/* What the recording machine says about its clocks. All zeros means that the TSC counts ns. */
typedef struct {
    uint64_t zero; /* ns = zero + (tsc * mult >> shift), as perf_event_open gives them */
    uint32_t mult, shift;
    uint32_t tsc_per_crystal, crystal_per_tsc; /* a ratio; without it MTC packets are ignored */
    uint32_t mtc_period;                       /* one MTC every 2^n crystal cycles */
    uint32_t tsc_ratio;                        /* to the bus clock; without it CYCs are ignored */
} PtRates;

uint64_t pt_rates_ns(const PtRates *rates, uint64_t tsc);

typedef struct {
    PtRates rates;
    uint64_t reference; /* a TSC value from near by, for the top byte that packets lack; or 0 */
    uint64_t tsc;       /* now, or 0 before the first TSC packet */
    uint64_t stamp;     /* the last TSC packet */
    uint64_t last_tick;
    bool may_go_back;
    /* Since the last TMA: */
    bool aligned, counting;
    uint64_t crystal_base; /* the TSC at its crystal cycle */
    uint32_t crystal_low;  /* that cycle's number, modulo 2^16 */
    uint64_t crystal_since;
    /* Since the last TSC, MTC or CBR: */
    uint64_t cycle_base, cycles;
    uint32_t core_ratio;
} PtClock;

/* Takes any packet. Returns true if it is a tick, and sets *ns to the time since the last one. */
bool pt_clock_packet(PtClock *clock, const struct pt_packet *packet, uint64_t *ns);

/* Packets were lost, so nothing counts until the next TSC packet. */
void pt_clock_lose(PtClock *clock);

/* In ns, or 0 if unknown. */
uint64_t pt_clock_now(const PtClock *clock);

#endif
