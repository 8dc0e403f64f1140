// flags: -O2
// Opens, calls and closes each library that it is given; they all land at one address.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        int (*value)(void) = (int (*)(void))dlsym(library, "value");
        int sum = 0;
        for (int calls = 0; calls < 1000; calls++)
            sum += value();
        printf("%p %d\n", (void *)value, sum);
        dlclose(library);
    }
    return 0;
}
