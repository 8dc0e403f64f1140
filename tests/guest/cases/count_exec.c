// flags: -O2 -static
// Counts survive a successful exec and are not doubled by a failed one.
//
// count: first_loop 1100
// count: second_loop 50
#include "spin.h"

SPIN(first);
SPIN(second);

int main(int argc, char **argv)
{
    if (argc > 1) {
        check("new image", second(50), 150);
        return done();
    }
    check("old image", first(1000), 3000);
    check("failed exec", ERR(execl("/nonexistent/absent", "absent", NULL)), ENOENT);
    check("old image again", first(100), 300);
    check("exec", ERR(execl(argv[0], argv[0], "again", NULL)), 0);
    return done();
}
