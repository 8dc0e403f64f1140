// flags: -O2 -static
// MAP_GROWSDOWN, with which a runtime makes a stack of its own.
#include "../cases/check.h"

enum { ROOM = 2048, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

/* A page that grows, with nothing under it. */
static char *new_stack(void)
{
    char *room = pages(ROOM, PROT_NONE), *top = room + (ROOM - 1) * PAGE;
    munmap(room, ROOM * PAGE);
    return mmap(top, PAGE, RW, ANONYMOUS | MAP_FIXED | MAP_GROWSDOWN, -1, 0);
}

static int status_of_writing(char *address)
{
    pid_t child = fork();
    if (!child) {
        close(STDERR_FILENO);
        *(volatile char *)address = 1;
        _exit(0);
    }
    return reap(child);
}

static int is_listed(const char *start)
{
    char line[512];
    int found = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        found |= strtoul(line, NULL, 16) == (u64)start;
    fclose(maps);
    return found;
}

static void what_has_grown_is_memory(void)
{
    char *top = new_stack();
    *(volatile char *)(top - 16 * PAGE) = 1;
    check("it is listed", is_listed(top - 16 * PAGE), 1);
    char *low = top - 700 * PAGE;
    *(volatile char *)low = 7;
    check("a hint there is passed over", mmap(low, PAGE, RW, ANONYMOUS, -1, 0) == low, 0);
    for (int i = 0; i < 1000; i++)
        *pages(1, RW) = 0;
    check("no new mapping lands on it", *low, 7);
    check("it can be protected", ERR(mprotect(low + PAGE, PAGE, PROT_READ)), 0);
    check("which holds", status_of_writing(low + PAGE), 0x100 + SIGSEGV);
    check("and unmapped", ERR(munmap(low, top + PAGE - low)), 0);
    check("which holds", status_of_writing(low), 0x100 + SIGSEGV);
}

static void system_calls_grow_it(void)
{
    char *top = new_stack();
    check("getcwd", ERR(syscall(SYS_getcwd, top - 3 * PAGE, PAGE)), 0);
    check("fstat", ERR(fstat(STDIN_FILENO, (struct stat *)(top - 9 * PAGE))), 0);
    check("PROT_GROWSDOWN", ERR(mprotect(top, PAGE, PROT_READ | PROT_GROWSDOWN)), 0);
    check("reaches the lowest page", status_of_writing(top - 9 * PAGE), 0x100 + SIGSEGV);
    check("other memory refuses it", ERR(mprotect(pages(1, RW), PAGE, RW | PROT_GROWSDOWN)),
          EINVAL);
}

static void it_stops_short_of_a_neighbour(void)
{
    char *top = new_stack();
    char *neighbour = mmap(top - 1024 * PAGE, PAGE, RW, ANONYMOUS | MAP_FIXED, -1, 0);
    check("far from it", status_of_writing(neighbour + 512 * PAGE), 0);
    check("near it", status_of_writing(neighbour + 2 * PAGE), 0x100 + SIGSEGV);
}

int main(void)
{
    what_has_grown_is_memory();
    system_calls_grow_it();
    it_stops_short_of_a_neighbour();
    check("shared", ERR(mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS | MAP_GROWSDOWN, -1, 0)),
          EINVAL);
    return done();
}
