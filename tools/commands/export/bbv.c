/* SimPoint's frequency vectors: a line for each interval, of block ids and their instructions. */
#include "store/profile/calls.h"
#include "tools/commands/export/export.h"

#include <inttypes.h>

typedef struct {
    FILE *out;
    unsigned threads;
} Vectors;

static void put_interval(const Interval *interval, void *context)
{
    Vectors *vectors = context;
    vectors->threads += interval->number == 0;
    fputc('T', vectors->out);
    for (size_t i = 0; i < interval->block_count; i++)
        fprintf(vectors->out, ":%" PRIu32 ":%" PRIu64 " ", interval->blocks[i].block + 1,
                interval->blocks[i].retired);
    fputc('\n', vectors->out);
}

bool export_bbv(const Export *export, GError **error)
{
    const Invocation *call = export->call;
    Vectors vectors = {export->out, 0};
    if (!intervals_visit(call->store, export->profile, export->scope->threads, put_interval,
                         &vectors, error))
        return false;
    if (vectors.threads > 1)
        command_warn("the intervals of %u threads follow one another; --thread N chooses one",
                     vectors.threads);
    return true;
}
