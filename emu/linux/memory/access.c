#include "emu/linux/memory/access.h"

_Atomic unsigned access_tag_bits;

uint64_t access_untag(uint64_t address)
{
    unsigned bits = access_tag_bits;
    uint64_t bare = address << bits >> bits;
    return bits && bare >= GUEST_PAGE && bare < space_limit() ? bare : address;
}

bool copy_in(void *to, uint64_t from, size_t size)
{
    from = access_untag(from);
    return space_holds(from, size) && host_copy(to, guest_pointer(from), size) == 0;
}

bool copy_out(uint64_t to, const void *from, size_t size)
{
    to = access_untag(to);
    return space_holds(to, size) && host_copy(guest_pointer(to), from, size) == 0;
}

int64_t copy_result(int64_t result, uint64_t to, const void *from, size_t size)
{
    return host_failed(result) || copy_out(to, from, size) ? result : -EFAULT;
}

int64_t copy_extensible_in(void *to, size_t size, uint64_t from, uint64_t guest_size)
{
    uint8_t bytes[GUEST_PAGE] = {0};
    if (guest_size > sizeof bytes)
        return -E2BIG;
    if (!copy_in(bytes, from, guest_size))
        return -EFAULT;
    for (size_t i = size; i < guest_size; i++)
        if (bytes[i])
            return -E2BIG;
    memcpy(to, bytes, size);
    return 0;
}

int64_t copy_string_in(char *to, uint64_t from, size_t room)
{
    enum { STEP = 256 }; /* aligned steps never reach into a page that the string does not */
    for (size_t done = 0; done < room;) {
        size_t size = MIN(room - done, STEP - (from + done) % STEP);
        if (!copy_in(to + done, from + done, size))
            return -EFAULT;
        const char *end = memchr(to + done, '\0', size);
        if (end)
            return end - to;
        done += size;
    }
    return -ENAMETOOLONG;
}
