/* The guest of "make demo": four small jobs whose share of instructions is not their share of time.
 * chase_pointers runs few instructions and waits for memory; count_primes waits for the divider. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Keeps each job a function of its own in the reports. */
#define JOB __attribute__((noinline))

enum { NUMBERS = 200000, LINKS = 1 << 22, STEPS = 3000000, SIDE = 400, DEPTH = 250 };

static uint32_t numbers[NUMBERS], links[LINKS];

/* A full-period generator: modulo any power of two, it visits every value before it repeats. */
static uint32_t scramble(uint32_t value)
{
    return value * 1664525 + 1013904223;
}

static int compare_numbers(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

JOB uint32_t find_median(void)
{
    for (int i = 1; i < NUMBERS; i++)
        numbers[i] = scramble(numbers[i - 1]);
    qsort(numbers, NUMBERS, sizeof *numbers, compare_numbers);
    return numbers[NUMBERS / 2];
}

JOB void link_pointers(void)
{
    for (uint32_t i = 0; i < LINKS; i++)
        links[i] = scramble(i) % LINKS;
}

JOB uint32_t chase_pointers(void)
{
    uint32_t at = 0;
    for (int i = 0; i < STEPS; i++)
        at = links[at];
    return at;
}

JOB int count_primes(unsigned below)
{
    int primes = 1;
    for (unsigned n = 3; n < below; n += 2) {
        unsigned divisor = 3;
        while (divisor * divisor <= n && n % divisor)
            divisor += 2;
        primes += divisor * divisor > n;
    }
    return primes;
}

JOB double mandelbrot_area(void)
{
    const double pixel = 3.0 / SIDE;
    int inside = 0;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            double x = 0, y = 0;
            int step = 0;
            for (; step < DEPTH && x * x + y * y <= 4; step++) {
                double next = x * x - y * y + (column * pixel - 2);
                y = 2 * x * y + (row * pixel - 1.5);
                x = next;
            }
            inside += step == DEPTH;
        }
    }
    return inside * pixel * pixel;
}

int main(void)
{
    printf("median of %d numbers: %u; ", NUMBERS, find_median());
    link_pointers();
    printf("after %d links: at %u\n", STEPS, chase_pointers());
    printf("primes below %d: %d; ", NUMBERS, count_primes(NUMBERS));
    printf("area of the Mandelbrot set: %.2f\n", mandelbrot_area());
    return 0;
}
