/* Makes code, names it for perf as its argument says, and runs it. Each function is a loop that
 * retires twice its argument and a return. It prints the path of the file that it wrote. */
#include "pick.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* addi a0, a0, -1; bnez a0, -4; ret */
static const uint32_t loop[] = {PICK(0xfff50513, 0xd1000400), PICK(0xfe051ee3, 0xb5ffffe0),
                                RET_WORD};

static FILE *file;
static int dumps;

static void put_record(uint32_t kind, const uint64_t *fields, size_t count, const char *name)
{
    size_t extra = name ? strlen(name) + 1 + sizeof loop : 0;
    const uint32_t head[] = {kind, 24 + 8 * count + extra, 0, 0, getpid(), getpid()};
    fwrite(head, sizeof head, 1, file);
    fwrite(fields, 8, count, file);
    if (name) {
        fwrite(name, strlen(name) + 1, 1, file);
        fwrite(loop, sizeof loop, 1, file);
    }
}

static void name_code(const char *at, const char *name, uint64_t index)
{
    uint64_t address = (uintptr_t)at;
    if (dumps)
        put_record(0, (uint64_t[]){address, address, sizeof loop, index}, 4, name);
    else
        fprintf(file, "%s%lx %zx %s\nnot a line\n", index % 2 ? "0x" : "", address, sizeof loop,
                name);
}

static void run(char *at, long turns)
{
    memcpy(at, loop, sizeof loop);
    __builtin___clear_cache(at, at + sizeof loop);
    ((void (*)(long))at)(turns);
}

int main(int argc, char **argv)
{
    char path[64];
    dumps = strcmp(argv[argc - 1], "dump") == 0;
    snprintf(path, sizeof path, dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    file = fopen(path, "w+");
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!file || code == MAP_FAILED)
        return 1;
    if (dumps) {
        if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
            return 1;
        fwrite((uint32_t[10]){0x4a695444, 1, 40, 243, 0, getpid()}, 40, 1, file);
    }

    name_code(code, "JS:*hot script.js:1:2", 1);
    run(code, 5000);
    name_code(code + sizeof loop, "next", 2);
    run(code + sizeof loop, 300);
    name_code(code + 64, "first", 3);
    run(code + 64, 20);
    name_code(code + 64, "second", 4);
    run(code + 64, 30);
    uint64_t from = (uintptr_t)code + sizeof loop;
    uint64_t to = (uintptr_t)code + 128;
    if (dumps)
        put_record(1, (uint64_t[]){to, from, to, sizeof loop, 2}, 5, NULL);
    else
        name_code(code + 128, "next", 2);
    run(code + 128, 7);
    run(code + 256, 1);
    fprintf(file, "%lx c cut", (uintptr_t)code + 256);

    fflush(file);
    if (strcmp(argv[argc - 1], "stale") == 0)
        futimens(fileno(file), (struct timespec[2]){{1, 0}, {1, 0}});
    return puts(path) < 0;
}
