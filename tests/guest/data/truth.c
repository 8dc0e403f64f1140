/* Every way for C to reach a field, and the neighbours that each could be mistaken for. */
#include "truth.h"

#include <stdlib.h>

struct vm {
    volatile long pc, sp;
    volatile long stack[64];
    volatile int depth;
    volatile int marks[40];
};

struct meta {
    volatile short kind;
    volatile int hits;
};

struct entry {
    volatile long key;
    struct meta meta;
    struct entry *volatile next;
};

typedef struct {
    volatile char tag;
    union {
        volatile long whole;
        void *volatile pointer;
        volatile double real;
        volatile char byte;
    } as;
} Cell;

struct flags {
    volatile unsigned ready : 1, mode : 3;
};

struct text {
    volatile long length;
    volatile long letters[];
};

struct link {
    struct link *volatile after;
};

struct item {
    volatile long weight;
    struct link link;
};

struct grid {
    volatile int width;
    volatile int cells[6][5];
    struct meta corners[4];
};

volatile long total;
static volatile int before[8], history[32];
struct entry table[10];
struct grid grid;
__thread volatile int per_thread;
static __thread struct meta thread_meta;

APART void add(struct vm *vm)
{
    long sp = READ("vm.sp", vm->sp);
    long sum = READ("vm.stack[]", vm->stack[sp - 1]);
    sum += READ("vm.stack[]", vm->stack[sp - 2]);
    WRITE("vm.stack[]", vm->stack[sp - 2], sum);
    WRITE("vm.sp", vm->sp, sp - 1);
}

APART void push(struct vm *vm, long value)
{
    long sp = READ("vm.sp", vm->sp);
    WRITE("vm.stack[]", vm->stack[sp], value);
    WRITE("vm.sp", vm->sp, sp + 1);
}

APART void interpret(struct vm *vm, const char *code)
{
    for (int depth = 1; *code; code++, depth++) {
        WRITE("vm.pc", vm->pc, depth);
        switch (*code) {
        case 'a':
            add(vm);
            break;
        case 'b':
            push(vm, depth);
            break;
        case 'c':
            WRITE("vm.marks[]", vm->marks[depth - 1], 1);
            /* fall through */
        case 'd':
            WRITE("vm.depth", vm->depth, depth);
            break;
        case 'e':
            push(vm, READ("vm.depth", vm->depth));
            break;
        case 'f':
            push(vm, READ("vm.marks[]", vm->marks[3]));
            break;
        default:
            abort();
        }
    }
}

static inline void bump(struct meta *meta)
{
    int hits = READ("meta.hits", meta->hits);
    WRITE("meta.hits", meta->hits, hits + 1);
}

APART struct entry *find(long key)
{
    struct entry *entry = table;
    while (entry && READ("entry.key", entry->key) != key)
        entry = READ("entry.next", entry->next);
    return entry;
}

APART void use_table(int count)
{
    for (int i = 0; i < count; i++) {
        WRITE("entry.key", table[i].key, i);
        WRITE("entry.next", table[i].next, i + 1 < count ? &table[i + 1] : NULL);
    }
    for (int i = 0; i < count; i++) {
        bump(&find(i)->meta);
        WRITE("meta.kind", find(i)->meta.kind, 2);
    }
}

APART long use_cell(Cell *cells, long index, const struct flags *flags)
{
    WRITE("Cell.tag", cells[index].tag, 1);
    WRITE("Cell.as.{whole|pointer|real}", cells[index].as.whole, 7);
    long sum = READ("Cell.as.byte", cells[index].as.byte);
    sum += READ("Cell.as.real", cells[index].as.real) > 1;
    return sum + READ("flags.{ready|mode}", flags->mode);
}

APART void use_text(struct text *text, long length)
{
    WRITE("text.length", text->length, length);
    for (long i = 0; i < length; i++)
        WRITE("text.letters[]", text->letters[i], i);
}

/* The weight is not a neighbouring link's `after`. */
APART long weigh(const struct link *link)
{
    return READ("link.after", link->after) ? 0 : ((const volatile long *)link)[-1];
}

APART void use_globals(long row, long column)
{
    static volatile int calls;
    WRITE("calls", calls, 1);
    WRITE("total", total, row);
    WRITE("before", before[row], 1);
    WRITE("history", history[column], 1);
    WRITE("grid.cells[][]", grid.cells[row][column], 1);
    WRITE("grid.width", grid.width, 5);
    tally_up(&tallies[__COUNTER__], "grid.width", 0);
    tally_up(&tallies[__COUNTER__], "grid.width", 1);
    __atomic_fetch_add(&grid.width, 1, __ATOMIC_RELAXED);
    bump(&grid.corners[column]);
    WRITE("per_thread", per_thread, 3);
    bump(&thread_meta);
}

/* With -fstack-protector-all, the canary lies just above the buffer. */
APART long use_stack(int count)
{
    volatile char buffer[24];
    struct meta local;
    long sum = 0;
    for (int i = 0; i < count; i++)
        WRITE("buffer", buffer[i], (char)i);
    for (int i = 0; i < count; i++)
        sum += READ("buffer", buffer[i]);
    __asm__ volatile("" : : "r"(&local)); /* or GCC may keep it in a register all the same */
    WRITE("meta.kind", local.kind, 1);
    return sum + READ("meta.kind", local.kind);
}

int main(int argc, char **argv)
{
    (void)argv;
    static Cell cells[4];
    static struct flags flags;
    static struct item item;
    struct link *volatile link = &item.link;
    struct vm *vm = calloc(1, sizeof *vm);
    struct text *text = malloc(sizeof *text + 9 * sizeof(long));
    long sum = 0;
    for (int i = 0; i < 2 + argc; i++) {
        interpret(vm, argc ? "bbacdbefaaa" : "b");
        use_table(9 + argc);
        use_text(text, 8 + argc);
        use_globals(i + 1, i);
        sum += use_cell(cells + argc, i, &flags) + weigh(link) + use_stack(23 + argc);
    }
    free(text);
    free(vm);
    print_tallies();
    return sum < 0;
}
