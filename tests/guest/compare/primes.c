// flags: -O0 -g -static
/* Branches, loops, recursion and code that never runs. The argument is the limit. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static int is_prime(int number)
{
    if (number < 2)
        return 0;
    for (int divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0)
            return 0;
    }
    return 1;
}

__attribute__((noinline)) int digits(int number)
{
    if (number < 10)
        return 1;
    return 1 + digits(number / 10);
}

__attribute__((noinline)) void complain(int limit)
{
    printf("%d is negative\n", limit);
    abort();
}

int main(int argc, char **argv)
{
    int limit = 200;
    int count = 0;
    if (argc > 1)
        limit = (int)strtol(argv[1], NULL, 10);
    if (limit < 0)
        complain(limit);
    for (int number = 0; number < limit; number++) {
        if (is_prime(number))
            count += digits(number);
    }
    printf("%d\n", count);
    return 0;
}
