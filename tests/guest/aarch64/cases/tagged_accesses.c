// flags: -O2 -static -march=armv8.2-a
// Every kind of access ignores a tag, even as a thread's first one, and in code that had grown hot
// with none. Each is tried in a new thread, since main never uses a tag.
#include "cases/check.h"

enum { BYTES = 128, ROUNDS = 50 };

typedef struct {
    _Alignas(64) uint8_t memory[BYTES];
    uint8_t vectors[64];
    u64 words[8]; /* only four are used, but this leaves no padding */
} State;

typedef struct {
    const char *text;
    void (*run)(State *state, u64 address, u64 bare);
} Access;

/* x9 is the address, and x10 the same with no tag. */
#define ACCESSES(X)                                                                \
    X(ldrsb, "ldrsb x4, [x9, 3]")                                                  \
    X(strh, "strh w4, [x9], 2")                                                    \
    X(indexed, "eor x9, x9, x10; ldr x4, [x10, x9]; mov x9, x10")                  \
    X(ldp, "ldp x4, x9, [x9, 8]")                                                  \
    X(stp, "stp w4, w5, [x9, 8]!")                                                 \
    X(ldr_b, "ldr b0, [x9, 1]")                                                    \
    X(str_h, "str h1, [x9, 2]")                                                    \
    X(str_s, "fadd s1, s1, s2; str s1, [x9]")                                      \
    X(ldr_d, "fmul d1, d1, d2; ldr d0, [x9]")                                      \
    X(ldp_q, "ldp q0, q1, [x9], 32")                                               \
    X(stp_q, "stp q2, q3, [x9, 16]")                                               \
    X(ld3, "ld3 {v0.8b-v2.8b}, [x9], 24")                                          \
    X(st4, "st4 {v0.8h-v3.8h}, [x9]")                                              \
    X(ld1r, "ld1r {v0.8h}, [x9]")                                                  \
    X(st1_lane, "st1 {v1.b}[9], [x9], 1")                                          \
    X(ldar, "ldar w4, [x9]")                                                       \
    X(stlrb, "stlrb w4, [x9]")                                                     \
    X(exclusive, "1: ldxr x4, [x9]; stxr w6, x5, [x9]; cbnz w6, 1b")               \
    X(exclusive_store, "1: ldxr x4, [x10]; stxr w6, x5, [x9]; cbnz w6, 1b")        \
    X(exclusive_byte, "1: ldxrb w4, [x10]; stxrb w6, w5, [x9]; cbnz w6, 1b")       \
    X(exclusive_pair, "1: ldxp x4, x5, [x9]; stxp w6, x5, x4, [x10]; cbnz w6, 1b") \
    X(cas, "ldr x4, [x10]; cas x4, x5, [x9]")                                      \
    X(cash, "ldrh w4, [x10]; cash w4, w5, [x9]")                                   \
    X(casp, "ldp x4, x5, [x10]; casp x4, x5, x6, x7, [x9]")                        \
    X(swp, "swp x4, x5, [x9]")                                                     \
    X(ldset, "ldset w4, w5, [x9]")                                                 \
    X(ldaddb, "ldaddb w4, w5, [x9]")                                               \
    X(zero_line, "dc zva, x9")                                                     \
    X(clean_line, "dc cvau, x9; ic ivau, x9; dsb ish")

#define DEFINE(name, text)                                                                     \
    static void name(State *state, u64 address, u64 bare)                                      \
    {                                                                                          \
        asm volatile("mov x9, %0; mov x10, %1; ld1 {v0.16b-v3.16b}, [%2];"                     \
                     "ldp x4, x5, [%3]; ldp x6, x7, [%3, 16];" text ";"                        \
                     "st1 {v0.16b-v3.16b}, [%2]; stp x4, x5, [%3]; stp x6, x7, [%3, 16]"       \
                     :                                                                         \
                     : "r"(address), "r"(bare), "r"(state->vectors), "r"(state->words)         \
                     : "x4", "x5", "x6", "x7", "x9", "x10", "v0", "v1", "v2", "v3", "memory"); \
    }
ACCESSES(DEFINE)

#define LIST(name, text) {text, name},
static const Access accesses[] = {ACCESSES(LIST)};

static void run_afresh(const Access *access, State *state, u64 tag)
{
    for (size_t i = 0; i < sizeof *state; i++)
        ((uint8_t *)state)[i] = 0x31 + 7 * i;
    access->run(state, (u64)state->memory | tag << 56, (u64)state->memory);
}

static void *try_tags(void *argument)
{
    const Access *access = argument;
    State bare, tagged;
    int same = 0;
    for (u64 round = 0; round < ROUNDS; round++)
        run_afresh(access, &bare, 0);
    for (u64 tag = 255; tag > 255 - ROUNDS; tag--) {
        run_afresh(access, &tagged, tag);
        same += !memcmp(&bare, &tagged, sizeof bare);
    }
    check(access->text, same == ROUNDS, 1);
    return NULL;
}

int main(void)
{
    for (size_t i = 0; i < sizeof accesses / sizeof *accesses; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, try_tags, (void *)&accesses[i]);
        pthread_join(thread, NULL);
    }
    return done();
}
