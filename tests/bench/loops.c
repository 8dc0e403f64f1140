/* Loops of the kinds that compilers vectorise. Each prints a checksum.
 *
 *     loops NAME [DIVISOR of the repeats]
 *
 * Floating-point values are small integers, so every processor and vector length gives the same
 * answer. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 4099, SIDE = 96 };
#define LOOP __attribute__((noinline)) static uint32_t

static float fa[N], fb[N], fc[N];
static double grid[2][SIDE][SIDE];
static uint8_t ua[3 * N], ub[N], uc[N];
static int8_t sa[N], sb[N];
static int32_t ia[N], ib[N], table[256];

LOOP axpy(int turn)
{
    float scale = turn & 7;
    for (int i = 0; i < N; i++)
        fc[i] = scale * fa[i] + fb[i];
    return (uint32_t)fc[turn % N];
}

LOOP stencil(int turn)
{
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++)
            grid[1][y][x] = 0.25 * (grid[0][y - 1][x] + grid[0][y + 1][x] + grid[0][y][x - 1] +
                                    grid[0][y][x + 1]);
    return (uint32_t)grid[1][1 + turn % 90][1 + turn % 83];
}

/* Widening and narrowing. */
LOOP blend(int turn)
{
    uint8_t alpha = turn;
    for (int i = 0; i < N; i++)
        uc[i] = (ua[i] * alpha + ub[i] * (255 - alpha) + 128) >> 8;
    return uc[turn % N];
}

/* Segment or strided loads. */
LOOP grey(int turn)
{
    for (int i = 0; i < N; i++)
        uc[i] = (77 * ua[3 * i] + 150 * ua[3 * i + 1] + 29 * ua[3 * i + 2] + (turn & 127)) >> 8;
    return uc[turn % N];
}

/* A widening reduction. */
LOOP dot(int turn)
{
    int32_t sum = 0;
    for (int i = 0; i < N - (turn & 3); i++)
        sum += sa[i] * sb[i];
    return sum;
}

/* Masked stores. */
LOOP clip(int turn)
{
    for (int i = 0; i < N; i++)
        if (ia[i] > (turn & 1023))
            ib[i] = ia[i] - turn;
    return ib[turn % N];
}

/* Indexed loads. */
LOOP lookup(int turn)
{
    uint32_t sum = 0;
    for (int i = 0; i < N; i++)
        sum += table[(ia[i] + turn) & 255];
    return sum;
}

/* Short loops of changing length. */
LOOP rows(int turn)
{
    uint32_t sum = 0;
    for (int start = 0, length = 1 + turn % 37; start + length < N;
         start += length, length = 1 + (length * 5 + 3) % 37)
        for (int i = 0; i < length; i++)
            sum += abs(ua[start + i] - ub[start + i]);
    return sum;
}

static const struct {
    const char *name;
    uint32_t (*run)(int);
    int turns;
} loops[] = {
    {"axpy", axpy, 300000},    {"stencil", stencil, 40000}, {"blend", blend, 400000},
    {"grey", grey, 120000},    {"dot", dot, 400000},        {"clip", clip, 150000},
    {"lookup", lookup, 60000}, {"rows", rows, 60000},
};

int main(int argc, char **argv)
{
    uint32_t seed = 1, sum = 0;
    for (int i = 0; i < 3 * N; i++) {
        uint32_t r = (seed = seed * 1664525 + 1013904223) >> 12;
        int n = i % N;
        ua[i] = r, ub[n] = r >> 3, sa[n] = r >> 5, sb[n] = r >> 7, ia[n] = r & 2047,
        table[i & 255] = r;
        fa[n] = r & 255, fb[n] = r >> 12, grid[0][i / SIDE % SIDE][i % SIDE] = r & 1023;
    }
    for (size_t k = 0; argc > 1 && k < sizeof loops / sizeof *loops; k++)
        if (!strcmp(argv[1], loops[k].name)) {
            for (int turn = 0,
                     turns = loops[k].turns / (argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1);
                 turn < turns; turn++)
                sum = sum * 31 + loops[k].run(turn);
            printf("%08x\n", sum);
            return 0;
        }
    fputs("usage: loops NAME [DIVISOR]\n", stderr);
    return 2;
}
