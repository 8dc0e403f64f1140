/* Classic BPF, as far as seccomp allows it. A program reads aligned words of its input, and jumps
 * only forwards. */
#ifndef EMU_LINUX_TASK_BPF_H
#define EMU_LINUX_TASK_BPF_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether Linux would take the program, for an input of `input_size` bytes. */
bool bpf_is_valid(const struct sock_filter *code, size_t length, size_t input_size);

/* What a valid program returns. */
uint32_t bpf_run(const struct sock_filter *code, const void *input, size_t input_size);

#endif
