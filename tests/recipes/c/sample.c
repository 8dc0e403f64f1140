// A project's test, for the guide's recipes. The folder above has the same in Rust and in Go.
#include <stdlib.h>

__attribute__((noinline)) int tested(int number)
{
    return number % 2;
}

int main(void)
{
    int sum = 0;
    for (int i = 0; i < 1000; i++)
        sum += tested(i);
    return sum != 500 || getenv("SAMPLE_FAILS");
}
