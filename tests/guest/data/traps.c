/* Accesses that invite a wrong name. Each may be unknown, or the field that its line names. */
#include "truth.h"

#include <alloca.h>
#include <stdlib.h>

struct buffers {
    volatile int front[16], back[16];
    volatile char name[12], path[12];
    volatile long left, right, after[4];
    volatile short pair[2], letters[26];
    volatile int last;
};

struct header {
    volatile long kind, size;
};

struct node {
    struct header header;
    volatile long value, extra;
};

struct list {
    struct header header;
    volatile long ends[6];
};

struct particle {
    volatile int x, y, z;
};

static struct buffers shared;

/* Inlined for a pointer, a global and a local, which are addressed in different ways. */
static inline __attribute__((always_inline)) void exercise(struct buffers *b, long n, long letter)
{
    volatile int *side = n & 1 ? b->front : b->back;
    WRITE("either", side[n], 1);
    WRITE("buffers.back[]", b->back[n - 1], 1);
    WRITE("buffers.back[]", b->back[n - 2], 1);
    WRITE("buffers.path[]", b->path[n - 1], 1);
    WRITE("buffers.name[]", b->name[n + 2], 1);
    WRITE("buffers.letters[]", b->letters[letter - 'a'], 1);
    WRITE("buffers.letters[]", b->letters[n - 2], 1);
    for (volatile int *at = b->front + 16; at > b->front;)
        WRITE("buffers.front[]", *--at, 0);
    for (long i = n; i > 0; i--)
        WRITE("buffers.back[]", b->back[i - 1], 0);
    WRITE("buffers.letters[]", b->letters[25 - n], 1);
    WRITE("either", *(n & 1 ? &b->left : &b->right), 1);
}

APART void through_pointer(struct buffers *b, long n, long letter)
{
    exercise(b, n, letter);
}

APART void in_global(long n, long letter)
{
    exercise(&shared, n, letter);
}

APART void in_local(long n, long letter)
{
    struct buffers local;
    exercise(&local, n, letter);
}

APART long downcast(struct header *header)
{
    WRITE("header.size", header->size, 1);
    return READ("node.extra", ((struct node *)header)->extra);
}

/* Its stride is also that of an array of headers. */
APART void downcast_and_index(struct header *header, long count)
{
    struct list *list = (struct list *)header;
    for (long i = 0; i < count; i += 2)
        WRITE("list.ends[]", list->ends[i], 1);
}

APART void copy(struct particle *to, const struct node *from, long count)
{
    for (long i = 0; i < count; i++) {
        int value = (int)READ("node.value", from[i].value);
        WRITE("particle.z", to[i].z, value);
    }
}

APART void share_slots(long n)
{
    if (n & 1) {
        struct particle first[4];
        WRITE("particle.y", first[n & 3].y, 1);
    } else {
        struct header second[3];
        WRITE("header.kind", second[n & 2].kind, 1);
    }
    struct particle varying[n];
    struct node *grown = alloca(n * sizeof *grown);
    WRITE("particle.x", varying[n - 1].x, 1);
    WRITE("node.extra", grown[n - 1].extra, 1);
}

int main(int argc, char **argv)
{
    (void)argv;
    struct buffers *buffers = calloc(1, sizeof *buffers);
    struct node *nodes = calloc(8, sizeof *nodes);
    struct particle *particles = calloc(8, sizeof *particles);
    for (long n = 2; n < 7 + argc; n++) {
        through_pointer(buffers, n, 'a' + n);
        in_global(n, 'a' + n);
        in_local(n, 'a' + n);
        downcast(&nodes[n].header);
        downcast_and_index(&nodes->header, n - 2);
        copy(particles, nodes, n);
        share_slots(n);
    }
    free(particles);
    free(nodes);
    free(buffers);
    print_tallies();
    return 0;
}
