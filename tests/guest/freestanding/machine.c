/* A bytecode interpreter: a jump table, cases that fall into each other, and system calls in a hot
 * loop. It follows the Collatz sequence, and exits from the middle of that loop. */
#include "freestanding.h"

enum { IF_ONE, IF_ODD, HALVE, TRIPLE_AND_STEP, STEP, JUMP, PRINT, NEXT, QUIT_ABOVE };

static const uint8_t program[][2] = {
    {IF_ONE, 6}, {IF_ODD, 4}, {HALVE, 0}, {JUMP, 0},        {TRIPLE_AND_STEP, 0},
    {JUMP, 0},   {PRINT, 0},  {NEXT, 0},  {QUIT_ABOVE, 32}, {JUMP, 0},
};

int main(void)
{
    uint64_t start = 1, value = 1, halvings = 0;
    for (int at = 0;;) {
        const uint8_t *instruction = program[at++];
        switch (instruction[0]) {
        case IF_ONE:
            at = value == 1 ? instruction[1] : at;
            break;
        case IF_ODD:
            if (value % 2 == 0)
                break;
            __attribute__((fallthrough));
        case JUMP:
            at = instruction[1];
            break;
        case HALVE:
            value /= 2;
            halvings++;
            break;
        case TRIPLE_AND_STEP:
            value *= 3;
            __attribute__((fallthrough));
        case STEP:
            value++;
            break;
        case PRINT:
            print_hex(halvings);
            break;
        case NEXT:
            value = ++start;
            break;
        case QUIT_ABOVE:
            if (start > instruction[1])
                system_call(__NR_exit_group, 0, 0, 0, 0);
            break;
        default:
            return 1;
        }
    }
}
