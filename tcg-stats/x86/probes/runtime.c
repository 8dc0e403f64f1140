/* The C side of probes: what their stubs call, and their faults. */
#include "x86/core/context.h"
#include "x86/probes/probes.h"

void x86_init_probes(const X86 *x86, X86Frame *frame)
{
    X86ProbeState *state = x86_probe_state(frame);
    memcpy(&state->model.range, &x86->stubs.model_range, sizeof state->model.range);
    state->next_entry = state->entries;
    state->entries_end = state->entries + X86_ENTRIES;
}

static void call_back(X86Frame *frame, void (*function)(X86Frame *))
{
    unsigned mxcsr = _mm_getcsr();
    bool rounds_otherwise = (mxcsr & ~MXCSR_FLAGS) != MXCSR_DEFAULT;
    if (rounds_otherwise)
        _mm_setcsr(MXCSR_DEFAULT);
    function(frame);
    if (_mm_getcsr() != mxcsr)
        _mm_setcsr(mxcsr);
}

uint64_t x86_run_follow(X86Frame *frame)
{
    call_back(frame, x86_probe_state(frame)->follow);
    return x86_probe_state(frame)->transfer.target;
}

void x86_run_drain(X86Frame *frame)
{
    call_back(frame, x86_probe_state(frame)->drain);
}

static bool step_over(void *context, const char *instruction)
{
    size_t size = strlen(instruction);
    if (memcmp((const void *)context_registers(context)[REG_RIP], instruction, size) != 0)
        return false;
    context_registers(context)[REG_RIP] += (greg_t)size;
    return true;
}

unsigned x86_context_ptwrite(void *context, uint64_t *payload)
{
    *payload = (uint64_t)context_registers(context)[REG_RAX];
    if (step_over(context, "\xf3\x0f\xae\xe0")) /* ptwrite eax */
        return sizeof(uint32_t);
    return step_over(context, "\xf3\x48\x0f\xae\xe0") ? sizeof(uint64_t) : 0;
}

bool x86_context_skip_peek(void *context)
{
    if (!step_over(context, "\x3e\x48\x8b")) /* ds mov rax, [rax], less its last byte, a zero */
        return false;
    context_registers(context)[REG_RIP]++;
    context_registers(context)[REG_RAX] = 0;
    return true;
}
