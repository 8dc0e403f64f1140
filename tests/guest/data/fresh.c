/* Memory from an allocator, used through the register that it came in. No variable gives its type,
 * but the place where the pointer is stored. */
#include <stdlib.h>

#define APART __attribute__((noinline))

struct conf {
    volatile long limit;
    long *volatile table;
};

struct link {
    volatile long weight;
    struct link *volatile next;
};

struct apple {
    volatile long pips;
};

struct pear {
    volatile long stalk;
};

struct conf *conf;
struct link *head, *tail;
struct apple *apple;
struct pear *pear;
long table[4];

APART void *allocate(size_t size)
{
    return calloc(1, size) ?: table;
}

APART void from_libc(void)
{
    conf = calloc(1, sizeof *conf);
    conf->table = table;
}

APART void from_own(long limit)
{
    conf = allocate(sizeof *conf);
    if (limit)
        conf->limit = limit;
}

APART void from_argument(void *memory)
{
    head = tail = memory;
    head->weight = 1;
}

APART void into_field(struct link *last)
{
    (last->next = malloc(sizeof *last))->weight = 2;
}

APART void either(void *memory, int is_apple)
{
    if (!memory)
        return;
    if (is_apple)
        (apple = memory)->pips = 5;
    else
        (pear = memory)->stalk = is_apple;
}

int main(int argc, char **argv)
{
    (void)argv;
    from_libc();
    from_own(argc);
    from_argument(allocate(sizeof *head));
    into_field(head);
    either(allocate(sizeof *apple), argc);
    either(allocate(sizeof *pear), argc - 1);
    return 0;
}
