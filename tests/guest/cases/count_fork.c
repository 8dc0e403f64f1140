// flags: -O2 -static
// Summed over both processes, work before a fork counts once and neither side's later work is lost.
//
// count: before_loop 1000
// count: child_loop 200
// count: both_loop 73
#include "spin.h"

SPIN(before);
SPIN(child);
SPIN(both);

int main(void)
{
    check("before", before(1000) + both(3), 3009);
    pid_t pid = fork();
    if (!pid)
        _exit(child(200) + both(30) != 690);
    check("child", reap(pid), 0);
    check("parent", both(40), 120);
    return done();
}
