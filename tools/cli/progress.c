#include "tools/cli/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { QUIET_US = 1000000, REDRAW_US = 100000, BAR_COLUMNS = 30, USUAL_WIDTH = 80 };

static bool on_screen;

Progress progress_start(const char *what, uint64_t total)
{
    bool enabled = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (Progress){what, total, g_get_monotonic_time() + QUIET_US, enabled, NULL};
}

static void append_bar(GString *line, uint64_t done, uint64_t total)
{
    double share = (double)MIN(done, total) / (double)total;
    g_string_append(line, " [");
    for (int column = 0; column < BAR_COLUMNS; column++)
        g_string_append_c(line, column < (int)(share * BAR_COLUMNS) ? '#' : '.');
    g_string_append_printf(line, "] %3d%%", (int)(100 * share));
}

void progress_update(Progress *progress, uint64_t done)
{
    int64_t now = progress->enabled ? g_get_monotonic_time() : 0;
    if (now < progress->next_draw)
        return;
    progress->next_draw = now + REDRAW_US;
    g_autoptr(GString) line = g_string_new(progress->what);
    if (progress->total)
        append_bar(line, done, progress->total);
    else
        g_string_append_printf(line, " %c", "|/-\\"[now / REDRAW_US % 4]);
    struct winsize size;
    bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col;
    fprintf(stderr, "\r%.*s\033[K", (sized ? size.ws_col : USUAL_WIDTH) - 1, line->str);
    on_screen = true;
}

static int show_life(void *progress)
{
    progress_update(progress, 0);
    return 0;
}

void progress_attach(Progress *progress, sqlite3 *connection)
{
    enum { STEPS_BETWEEN_UPDATES = 10000 };
    progress->connection = connection;
    sqlite3_progress_handler(connection, STEPS_BETWEEN_UPDATES, show_life, progress);
}

void progress_wipe(void)
{
    if (on_screen)
        fputs("\r\033[K", stderr);
    on_screen = false;
}

void progress_end(Progress *progress)
{
    if (progress->connection)
        sqlite3_progress_handler(g_steal_pointer(&progress->connection), 0, NULL, NULL);
    progress->enabled = false;
    progress_wipe();
}
