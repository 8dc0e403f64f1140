/* Passes and returns values in each way of AAPCS64, and prints each as `tbstats vars` should. */
#include "apart.h"

#include <arm_neon.h>
#include <stdio.h>

typedef struct {
    float x, y, z;
} Point;

typedef struct {
    struct {
        double low, high;
    } sides[2];
} Box;

typedef struct {
    float x;
    double y;
} Uneven;

typedef struct {
    long a, b;
} Pair;

typedef struct {
    long a, b, c;
} Triple;

APART Point t_point(Point p, float scale)
{
    return (Point){p.x * scale, p.y * scale, p.z * scale};
}

/* `late` does not fit in the vector registers, and `after` may not use the one that is left. */
APART Box t_box(Box box, Point p, Point late, double after, int n)
{
    box.sides[1].high += p.x + late.z + after + n;
    return box;
}

APART Uneven t_uneven(Uneven u)
{
    return (Uneven){-u.x, -u.y};
}

APART int32x4_t t_vector(int32x4_t v, int32x2_t half)
{
    return v + vcombine_s32(half, half);
}

/* `wide` starts at an even register, and `pair` is not split between x7 and the stack. */
APART Pair t_words(int a, __int128 wide, long b, long c, long d, Pair pair, char last)
{
    return (Pair){a + (long)wide + b + c + d, pair.b + last};
}

/* The result's address is in x8, so `first` is in x0. */
APART Triple t_large(long first)
{
    return (Triple){first, first, first};
}

int main(void)
{
    const Point p = {1, 2, 3};
    t_point(p, 0.5F);
    puts("arg p {x = 1, y = 2, z = 3}\narg scale 0.5\nreturn t_point() {x = 0.5, y = 1, z = 1.5}");
    t_box((Box){{{1, 2}, {3, 4}}}, p, (Point){4, 5, 6}, 7, 8);
    puts("arg box {sides = {{low = 1, high = 2}, {low = 3, high = 4}}}\n"
         "arg p {x = 1, y = 2, z = 3}\narg late {x = 4, y = 5, z = 6}\narg after 7\narg n 8\n"
         "return t_box() {sides = {{low = 1, high = 2}, {low = 3, high = 26}}}");
    t_uneven((Uneven){1.5F, 2.5});
    puts("arg u {x = 1.5, y = 2.5}\nreturn t_uneven() {x = -1.5, y = -2.5}");
    t_vector((int32x4_t){1, 2, 3, 4}, (int32x2_t){10, 20});
    puts("arg v {1, 2, 3, 4}\narg half {10, 20}\nreturn t_vector() {11, 22, 13, 24}");
    t_words(1, 2, 3, 4, 5, (Pair){6, 7}, 'A');
    puts("arg a 1\narg wide 2\narg b 3\narg c 4\narg d 5\narg pair {a = 6, b = 7}\n"
         "arg last 65 'A'\nreturn t_words() {a = 15, b = 72}");
    t_large(9);
    puts("arg first 9");
    return 0;
}
