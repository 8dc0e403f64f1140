// flags: -O2 -static
// `ic ivau` and `dsb` bring in the new code of the lines that they name, wherever it is.
#include "cases/check.h"

#define NOP 0xd503201fU
#define RET 0xd65f03c0U

static uint32_t *own, *written, *executed;
static unsigned version;

static uint32_t next_move(void)
{
    return 0xd2800000 | ++version << 5; /* mov x0, #version */
}

static void flush(const void *first, const void *second)
{
    asm volatile("dsb ish; ic ivau, %0; ic ivau, %1; dsb ish; isb"
                 :
                 : "r"(first), "r"(second)
                 : "memory");
}

static void expect_new(const char *what, const uint32_t *code)
{
    check(what, ((u64(*)(void))code)() == version, 1);
}

static void change_own(void)
{
    uint32_t *edge = own + PAGE / 4, *far = edge + PAGE / 8;
    edge[-1] = NOP, edge[1] = far[1] = RET;
    flush(edge - 1, edge);
    edge[0] = far[0] = next_move();
    flush(far, edge);
    expect_new("a block that starts on the page before", edge - 1);
    expect_new("a distant line", far);
}

static void change_shared(void)
{
    written[0] = next_move(), written[1] = RET;
    flush(executed, executed);
    expect_new("shared, named where it runs", executed);
    written[0] = next_move();
    flush(written, written);
    expect_new("shared, named where it was written", executed);
}

/* It stores w1 at x0, its own last instruction but one, with no branch in between. */
static void change_next(void)
{
    static const uint32_t code[] = {0xb9000001, 0xd5033b9f, 0xd50b7520, 0xd5033b9f,
                                    0xd5033fdf, NOP,        RET};
    if (!own[0]) {
        memcpy(own, code, sizeof code);
        flush(own, own);
    }
    uint32_t move = next_move();
    check("the next instruction", ((u64(*)(void *, uint32_t))own)(&own[5], move) == version, 1);
}

static void changes(void)
{
    change_own();
    change_shared();
    change_next();
}

int main(void)
{
    int file = memfd_create("code", 0);
    check("a file", ftruncate(file, PAGE), 0);
    written = mmap(NULL, PAGE, RW, MAP_SHARED, file, 0);
    executed = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    own = (uint32_t *)pages(2, RW | PROT_EXEC);
    repeat(changes);
    return done();
}
