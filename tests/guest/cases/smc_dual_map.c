// flags: -O2 -static
// Code changed through a second mapping, or through its file, takes effect after a cache flush.
#include "code.h"

int main(void)
{
    int fd = memfd_create("code", 0);
    check("file", ftruncate(fd, PAGE), 0);
    char *w = mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0);
    char *x = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    char buf[8];
    emit(w, 1);
    sync_code(x, 8);
    check("first version", call(x), 1);
    emit(w, 2);
    sync_code(x, 8);
    check("through the other mapping", call(x), 2);
    emit(buf, 3);
    check("pwrite", pwrite(fd, buf, 8, 0), 8);
    sync_code(x, 8);
    check("through the file", call(x), 3);
    return done();
}
