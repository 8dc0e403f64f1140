/* What C++ adds: namespaces, bases, references, templates, static members and landing pads. */
#include "truth.h"

// NOLINTBEGIN(misc-non-private-member-variables-in-classes): resize() writes them

namespace shapes
{
struct Empty {
};

class Shape : public Empty
{
  public:
    virtual long area() const = 0;
    volatile int id;
    static volatile long made;
};

volatile long Shape::made;

class Box : public Shape
{
  public:
    APART long area() const override
    {
        long width = READ("shapes::Box.width", this->width);
        return width * READ("shapes::Box.height", height);
    }
    volatile int width; /* in the base's padding */
    volatile long height;
};
} // namespace shapes
// NOLINTEND(misc-non-private-member-variables-in-classes)

template <typename T> struct Pair {
    volatile T first, second;
};

APART void resize(shapes::Box &box, const Pair<int> &size)
{
    int width = READ("Pair<int>.first", size.first);
    WRITE("shapes::Box.width", box.width, width);
    WRITE("shapes::Box.height", box.height, 3);
    WRITE("shapes::Shape.id", box.id, 1);
    WRITE("shapes::Shape::made", shapes::Shape::made, 1);
}

APART void refuse(int code)
{
    if (code)
        throw code;
}

APART long survive(int code)
{
    Pair<char> local;
    __asm__ volatile("" : : "r"(&local)); // or GCC may keep it in a register all the same
    try {
        refuse(code);
    } catch (int) {
        WRITE("Pair<char>.second", local.second, 1);
        return READ("Pair<char>.second", local.second);
    }
    return 0;
}

int main(int argc, char **)
{
    static Pair<int> size;
    static shapes::Box the_box;
    shapes::Box *volatile box = &the_box;
    long sum = 0;
    for (int i = 0; i < 4 + argc; i++) {
        resize(*box, size);
        sum += box->area() + survive(i & 1);
    }
    print_tallies();
    return sum < 0;
}
