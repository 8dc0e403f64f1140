#include "emu/linux/observe/strace.h"
#include "emu/linux/host/signal_kinds.h"

#include "emu/common/log.h"
#include "emu/linux/memory/access.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

G_GNUC_PRINTF(2, 3) static void add(StraceLine *line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length =
        g_vsnprintf(line->text + line->length, sizeof line->text - line->length, format, args);
    va_end(args);
    line->length = MIN(line->length + (size_t)length, sizeof line->text - 1);
}

static void add_address(StraceLine *line, uint64_t value)
{
    add(line, "%#" PRIx64, value);
}

static void add_string(StraceLine *line, uint64_t address)
{
    char text[256];
    int64_t length = copy_string_in(text, address, sizeof text);
    if (length == -EFAULT) {
        add_address(line, address);
        return;
    }
    text[sizeof text - 1] = '\0';
    g_autofree char *escaped = g_strescape(text, NULL);
    add(line, "\"%s\"%s", escaped, length < 0 ? "..." : "");
}

static void add_signal(StraceLine *line, int signal)
{
    if (signal > 0 && sigabbrev_np(signal))
        add(line, "SIG%s", sigabbrev_np(signal));
    else
        add(line, "%d", signal);
}

static void add_argument(StraceLine *line, char kind, uint64_t value)
{
    if (kind == 'd' && (int)value == AT_FDCWD)
        add(line, "AT_FDCWD");
    else if (strchr("ifd", kind))
        add(line, "%d", (int)value);
    else if (strchr("sPL", kind))
        add_string(line, value);
    else if (kind == 'k')
        add_signal(line, (int)value);
    else if (kind == 'l')
        add(line, "%" PRId64, (int64_t)value);
    else if (kind == 'u')
        add(line, "%" PRIu64, value);
    else if (kind == 'o')
        add(line, "%#o", (unsigned)value);
    else
        add_address(line, value);
}

void strace_begin(StraceLine *line, const Syscall *call, uint64_t number, const uint64_t *args)
{
    line->length = 0;
    if (!call) {
        add(line, "syscall_%" PRIu64 "()", number);
        return;
    }
    add(line, "%s(", call->name);
    for (size_t i = 0; call->args[i]; i++) {
        add(line, "%s", i ? "," : "");
        add_argument(line, call->args[i], args[i]);
    }
    add(line, ")");
    if (call->flags & SYSCALL_LEAVES)
        log_printf("%d %s\n", gettid(), line->text);
}

void strace_end(const StraceLine *line, const Syscall *call, int64_t result)
{
    if (result == HOST_RESTART)
        log_printf("%d %s = ? (to be restarted)\n", gettid(), line->text);
    else if (host_failed(result))
        log_printf("%d %s = -1 errno=%d (%s)\n", gettid(), line->text, (int)-result,
                   strerrordesc_np((int)-result) ?: "Unknown error");
    else if (call->flags & SYSCALL_ADDRESS)
        log_printf("%d %s = 0x%016" PRIx64 "\n", gettid(), line->text, result);
    else
        log_printf("%d %s = %" PRId64 "\n", gettid(), line->text, result);
}

void strace_signal(const siginfo_t *info)
{
    g_autofree char *what = signals_describe(info);
    log_printf("%d --- %s, si_code=%d ---\n", gettid(), what, info->si_code);
}
