#include "store/db/wait.h"

#include <glib.h>

/* SQLite's own handler backs off to 100 ms, far longer than most saves take. */
enum { SHORT_STEP_MS = 2, LONG_STEP_MS = 50, LONG_WAIT_SECONDS = 2 };

static const int ending_signals[STORE_ENDING_SIGNALS] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static void (*announce)(const char *format, ...);

void store_announce_waits(void (*say)(const char *format, ...))
{
    announce = say;
}

/* The emulator saves with signals blocked, and its handlers are for a guest that has ended. To die
 * here loses nothing: the journal undoes the change, and the recording stays. */
static void obey_signals(StoreWait *wait)
{
    sigset_t obeyed;
    sigemptyset(&obeyed);
    pthread_sigmask(SIG_BLOCK, NULL, &wait->blocked);
    for (int i = 0; i < STORE_ENDING_SIGNALS; i++) {
        int signal = ending_signals[i];
        sigaction(signal, NULL, &wait->actions[i]);
        if (sigismember(&wait->blocked, signal) && wait->actions[i].sa_handler != SIG_IGN) {
            sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
            sigaddset(&obeyed, signal);
        }
    }
    pthread_sigmask(SIG_UNBLOCK, &obeyed, NULL);
}

void store_wait_clear(const StoreWait *wait)
{
    if (!wait->announced)
        return;
    pthread_sigmask(SIG_BLOCK, &wait->blocked, NULL);
    for (int i = 0; i < STORE_ENDING_SIGNALS; i++)
        if (sigismember(&wait->blocked, ending_signals[i]))
            sigaction(ending_signals[i], &wait->actions[i], NULL);
}

bool store_wait(StoreWait *wait, const char *path, int attempts)
{
    int64_t now = g_get_monotonic_time();
    if (attempts == 0)
        wait->since = now;
    if (now - wait->since < LONG_WAIT_SECONDS * G_TIME_SPAN_SECOND) {
        g_usleep(SHORT_STEP_MS * G_TIME_SPAN_MILLISECOND);
        return true;
    }
    if (!wait->announced)
        obey_signals(wait);
    if (announce && !wait->announced)
        announce(
            "%s: waiting, for up to %d minutes, for another process that is reading or writing "
            "it; interrupting loses nothing",
            path, STORE_LONGEST_WAIT_MINUTES);
    wait->announced = true;
    g_usleep(LONG_STEP_MS * G_TIME_SPAN_MILLISECOND);
    return now - wait->since < STORE_LONGEST_WAIT_MINUTES * G_TIME_SPAN_MINUTE;
}
