// C++ names, templates and inlining, for the reports that read source lines.
#include <algorithm>
#include <cstdio>
#include <map>
#include <vector>

namespace geometry
{

struct Point {
    long x, y;
};

static inline bool operator<(const Point &a, const Point &b)
{
    return a.x < b.x;
}

static inline long square(long side)
{
    return side * side; // square
}

static inline long norm(const Point &point)
{
    return square(point.x) + point.y; // norm
}

__attribute__((weak)) long total(const Point *points, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += norm(points[i]); // total
    return sum;
}

__attribute__((weak)) long total(long only)
{
    return square(only + 1) ^ only;
}

} // namespace geometry

int main()
{
    std::vector<geometry::Point> points;
    std::map<long, geometry::Point> seen;
    for (long i = 0; i < 3000; i++)
        points.push_back(seen[i] = {i * 7919 % 3001, i});
    std::sort(points.begin(), points.end());
    std::printf("%ld\n", geometry::total(points.data(), 3000) + geometry::total(5));
}
