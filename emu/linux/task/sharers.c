#include "emu/linux/task/sharers.h"

#include "base/lock.h"

static Lock lock;
static Process *first;

void sharers_start(Process *process)
{
    lock_release(&lock); /* a thread of the parent may have had it */
    process->next_sharer = NULL;
    first = process;
}

void sharers_join(Process *borrower)
{
    borrower->next_sharer = sharers_lock();
    first = borrower;
    sharers_unlock();
}

void sharers_retire(Process *borrower)
{
    sharers_lock();
    borrower->threads = NULL;
    borrower->has_left = true;
    sharers_unlock();
}

void sharers_leave(const Process *borrower)
{
    sharers_lock();
    for (Process **link = &first; *link;) {
        if ((*link)->lender == borrower)
            (*link)->lender = NULL;
        if (*link == borrower)
            *link = borrower->next_sharer;
        else
            link = &(*link)->next_sharer;
    }
    sharers_unlock();
}

Process *sharers_lock(void)
{
    lock_take(&lock);
    return first;
}

void sharers_unlock(void)
{
    lock_release(&lock);
}

Process *const *sharers_anchor(void)
{
    return &first;
}
