/* Floating point in nested loops with two exits each, and a block of the greatest length. */
#include "freestanding.h"

static int escape_time(double x0, double y0)
{
    double x = 0, y = 0;
    int steps = 0;
    for (; steps < 40 && x * x + y * y < 4; steps++) {
        double next = x * x - y * y + x0;
        y = 2 * x * y + y0;
        x = next;
    }
    return steps;
}

int main(void)
{
    for (int row = 0; row < 12; row++) {
        uint64_t hash = 0;
        for (int column = 0; column < 20; column++)
            hash = hash * 41 + escape_time(column / 8.0 - 2, (float)row / 5 - 1.1F);
        __asm__(".rept 1500; " PICK("addi", "add") " %0, %0, 1; .endr" : "+r"(hash));
        print_hex(hash);
    }
    return 0;
}
