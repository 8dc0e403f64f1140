// Prints what a program is told of its processor.
#include <errno.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#define PRINT(name)                                      \
    do {                                                 \
        unsigned long value;                             \
        __asm__ volatile("mrs %0, " name : "=r"(value)); \
        printf(name " %#lx\n", value);                   \
    } while (0)

int main(void)
{
    struct utsname names;
    uname(&names);
    printf("machine %s\nplatform %s\nhwcap %#lx\n", names.machine, (char *)getauxval(AT_PLATFORM),
           getauxval(AT_HWCAP));
    errno = 0;
    unsigned long hwcap2 = getauxval(AT_HWCAP2);
    printf(errno ? "hwcap2 absent\n" : "hwcap2 %#lx\n", hwcap2);
    PRINT("midr_el1");
    PRINT("mpidr_el1");
    PRINT("revidr_el1");
    PRINT("id_aa64pfr0_el1");
    PRINT("id_aa64pfr1_el1");
    PRINT("id_aa64dfr0_el1");
    PRINT("id_aa64isar0_el1");
    PRINT("id_aa64isar1_el1");
    PRINT("id_aa64mmfr0_el1");
    PRINT("id_aa64mmfr1_el1");
    PRINT("id_aa64mmfr2_el1");
    PRINT("dczid_el0");

    char line[256];
    FILE *cpuinfo = fopen("/proc/cpuinfo", "r");
    while (cpuinfo && fgets(line, sizeof line, cpuinfo) && line[0] != '\n')
        fputs(line, stdout);
    return 0;
}
