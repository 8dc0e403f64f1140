#include "pt/decode/clock.h"

#include <glib.h>
#include <intel-pt.h>

enum {
    TSC_PACKET_BITS = 56,
    TMA_BITS = 16,
    MTC_BITS = 8,
    /* A TSC packet that comes this many MTC periods after the last tick ends a pause. */
    PAUSE_PERIODS = 4,
};

static uint64_t scale(uint64_t value, uint32_t times, uint32_t over)
{
    return (unsigned __int128)value * times / over;
}

uint64_t pt_rates_ns(const PtRates *rates, uint64_t tsc)
{
    if (!rates->mult)
        return tsc;
    return rates->zero + (uint64_t)((unsigned __int128)tsc * rates->mult >> (rates->shift & 63));
}

uint64_t pt_clock_now(const PtClock *clock)
{
    return clock->tsc ? pt_rates_ns(&clock->rates, clock->tsc) : 0;
}

void pt_clock_lose(PtClock *clock)
{
    clock->aligned = false;
    clock->cycle_base = 0;
    clock->last_tick = 0;
    clock->may_go_back = true;
}

static uint64_t crystal_to_tsc(const PtRates *rates, uint64_t cycles)
{
    if (!rates->crystal_per_tsc)
        return 0;
    return scale(cycles, rates->tsc_per_crystal, rates->crystal_per_tsc);
}

static void restart_cycles(PtClock *clock, uint64_t tsc)
{
    clock->cycle_base = tsc;
    clock->cycles = 0;
}

/* The TSC value nearest to the reference that has these low bits. */
static uint64_t widen(uint64_t low, uint64_t reference)
{
    const uint64_t lap = UINT64_C(1) << TSC_PACKET_BITS;
    uint64_t tsc = (reference & ~(lap - 1)) | low;
    if (tsc > reference && tsc - reference > lap / 2 && tsc >= lap)
        return tsc - lap;
    if (tsc < reference && reference - tsc > lap / 2)
        return tsc + lap;
    return tsc;
}

static void take_tsc(PtClock *clock, uint64_t low)
{
    clock->stamp = widen(low, clock->reference);
    if (clock->stamp > clock->tsc || clock->may_go_back)
        clock->tsc = clock->stamp;
    clock->may_go_back = false;
    clock->aligned = false;
    restart_cycles(clock, clock->stamp);

    /* A thread that is switched out is not traced, and its trace goes on with a TSC packet. */
    uint64_t pause = crystal_to_tsc(&clock->rates, PAUSE_PERIODS << (clock->rates.mtc_period & 15));
    if (!clock->last_tick || clock->tsc - clock->last_tick > pause)
        clock->last_tick = clock->tsc;
}

static void take_tma(PtClock *clock, const struct pt_packet_tma *tma)
{
    clock->aligned = clock->stamp && clock->rates.crystal_per_tsc;
    clock->counting = false;
    clock->crystal_base = clock->stamp - tma->fc;
    clock->crystal_low = tma->ctc;
    clock->crystal_since = 0;
}

/* An MTC holds eight bits of the crystal clock, of which a TMA may lack the top ones. */
static uint64_t mtc_time(PtClock *clock, uint8_t bits)
{
    unsigned period = clock->rates.mtc_period & 15;
    unsigned width = clock->counting ? period + MTC_BITS : MIN(period + MTC_BITS, TMA_BITS);
    uint32_t mask = (1U << width) - 1;
    uint32_t low = (uint32_t)bits << period;
    uint32_t step = (low - clock->crystal_low) & mask;
    /* The MTC for the period in which the TMA lies can follow it. */
    if (!clock->counting && mask - step < (1U << period) - 1)
        return clock->crystal_base;
    clock->counting = true;
    clock->crystal_low = low;
    clock->crystal_since += step;
    return clock->crystal_base + crystal_to_tsc(&clock->rates, clock->crystal_since);
}

static bool tick(PtClock *clock, uint64_t tsc, uint64_t *ns)
{
    clock->tsc = MAX(clock->tsc, tsc);
    uint64_t since = clock->last_tick;
    clock->last_tick = clock->tsc;
    *ns = pt_clock_now(clock) - pt_rates_ns(&clock->rates, since);
    return since != 0;
}

bool pt_clock_packet(PtClock *clock, const struct pt_packet *packet, uint64_t *ns)
{
    switch (packet->type) {
    case ppt_tsc:
        take_tsc(clock, packet->payload.tsc.tsc);
        return false;
    case ppt_tma:
        take_tma(clock, &packet->payload.tma);
        return false;
    case ppt_cbr:
        if (clock->cycle_base && clock->core_ratio != packet->payload.cbr.ratio)
            restart_cycles(clock, clock->tsc);
        clock->core_ratio = packet->payload.cbr.ratio;
        return false;
    case ppt_mtc:
        if (!clock->aligned)
            return false;
        restart_cycles(clock, mtc_time(clock, packet->payload.mtc.ctc));
        return tick(clock, clock->cycle_base, ns);
    case ppt_cyc:
        if (!clock->cycle_base || !clock->core_ratio || !clock->rates.tsc_ratio)
            return false;
        clock->cycles += packet->payload.cyc.value;
        return tick(clock,
                    clock->cycle_base +
                        scale(clock->cycles, clock->rates.tsc_ratio, clock->core_ratio),
                    ns);
    default:
        return false;
    }
}
