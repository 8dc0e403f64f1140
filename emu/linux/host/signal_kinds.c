#include "emu/linux/host/signal_kinds.h"

#include <glib.h>
#include <string.h>

bool signals_dump_core(int signal)
{
    return signal_bit(signal) &
           (signal_bit(SIGQUIT) | signal_bit(SIGILL) | signal_bit(SIGTRAP) | signal_bit(SIGABRT) |
            signal_bit(SIGBUS) | signal_bit(SIGFPE) | signal_bit(SIGSEGV) | signal_bit(SIGXCPU) |
            signal_bit(SIGXFSZ) | signal_bit(SIGSYS));
}

bool signals_stop(int signal)
{
    return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

bool signals_are_fatal(int signal)
{
    return !signals_stop(signal) && signal != SIGCHLD && signal != SIGCONT && signal != SIGURG &&
           signal != SIGWINCH;
}

char *signals_describe(const siginfo_t *info)
{
    static const struct {
        int signal, code;
        const char *text;
    } faults[] = {
        {SIGSEGV, SEGV_MAPERR, "nothing is mapped at"},
        {SIGSEGV, SEGV_ACCERR, "no permission for"},
        {SIGBUS, BUS_ADRERR, "the mapped file ends before"},
        {SIGBUS, BUS_ADRALN, "misaligned access to"},
    };
    int signal = info->si_signo;
    const char *name = sigabbrev_np(signal);
    if (!name)
        return g_strdup_printf("signal %d", signal);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (faults[i].signal == signal && faults[i].code == info->si_code)
            return g_strdup_printf("SIG%s (%s 0x%lx)", name, faults[i].text,
                                   (uintptr_t)info->si_addr);
    const char *text = sigdescr_np(signal);
    return g_strdup_printf("SIG%s (%c%s)", name,
                           g_ascii_islower(text[1]) ? g_ascii_tolower(text[0]) : text[0], text + 1);
}
