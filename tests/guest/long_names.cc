/* Methods of std::_Rb_tree, whose names first differ after several hundred characters. */
#include <map>
#include <string>

int main()
{
    std::map<std::string, int> counts;
    for (int i = 0; i < 2000; i++)
        counts[std::to_string(i * 31 % 503)]++;
    return counts.size() != 503;
}
