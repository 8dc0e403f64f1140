#include "emu/linux/proc/listing.h"

static bool lists(const ProcListing *listing, const char *name)
{
    return strcmp(listing->place.name, name) == 0;
}

static bool lists_descriptors(const ProcListing *listing)
{
    return lists(listing, "fd") || lists(listing, "fdinfo");
}

static void identify(ProcListing *listing)
{
    listing->is_known = true;
    if (proc_place_of_descriptor(&listing->place, listing->fd) &&
        (lists_descriptors(listing) || lists(listing, "task") || lists(listing, "map_files")))
        listing->subject = subject_find(&listing->place, listing->reader);
}

bool proc_listing_hides(ProcListing *listing, const char *name)
{
    if (!g_ascii_isxdigit(name[0]) || name[strspn(name, "0123456789abcdef-")])
        return false;
    if (!listing->is_known)
        identify(listing);
    const Subject *subject = listing->subject;
    if (!subject)
        return false;
    if (lists(listing, "map_files"))
        return strtoull(name, NULL, 16) >= subject->image.bounds.limit;
    int number = (int)strtol(name, NULL, 10);
    if (!lists_descriptors(listing))
        return subject_has_id(subject->host_threads, number);
    for (Hidden which = 0; which < HIDDEN_COUNT; which++)
        if (number == subject->hidden.fd[which])
            return true;
    return false;
}

void proc_listing_clear(ProcListing *listing)
{
    g_clear_pointer(&listing->subject, subject_free);
}
