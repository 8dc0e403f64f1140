#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static GChecksum *tried; /* of all inputs, in order */

/* The linker's --wrap puts the second between libFuzzer and the target. */
int target_input(const uint8_t *data, size_t size) __asm__("__real_LLVMFuzzerTestOneInput");
int note_input(const uint8_t *data, size_t size) __asm__("__wrap_LLVMFuzzerTestOneInput");

int note_input(const uint8_t *data, size_t size)
{
    g_checksum_update(tried, (const uint8_t *)&size, sizeof size);
    g_checksum_update(tried, data, (gssize)size);
    return target_input(data, size);
}

static void print_digest(void)
{
    fprintf(stderr, "INFO: digest %.12s\n", g_checksum_get_string(tried));
}

/* In place of GLib's: threads would share out work, and so cover it, differently each time. */
guint g_get_num_processors(void)
{
    return 1;
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED, 1, NULL);
    tried = g_checksum_new(G_CHECKSUM_MD5);
    atexit(print_digest);
    fuzz_start();
    return 0;
}

void fuzz_write(const char *path, const void *data, size_t size)
{
    unlink(path); /* ext4 would flush a file that is truncated and written again */
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        g_error("cannot write %s", path);
    close(fd);
}

void fuzz_verdict(bool accepted, GError **error)
{
    g_assert_true(accepted ? !*error : *error && *(*error)->message);
    g_clear_error(error);
}
