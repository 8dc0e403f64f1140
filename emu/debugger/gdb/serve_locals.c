/* The requests by which gdb finds a thread-local variable. A module that was loaded with the
 * program has its variables at a fixed distance from the thread pointer. The ABI gives the
 * program's own, and glibc keeps a library's in its link map. */
#include "emu/debugger/gdb/session.h"

#include "emu/linux/memory/access.h"

#include <elf.h>
#include <inttypes.h>
#include <link.h>

/* glibc's description of that field, which it has for debuggers. */
static const char FIELD_SYMBOL[] = "_thread_db_link_map_l_tls_offset";
typedef struct {
    uint32_t bits, count, offset;
} FieldPlace;

/* gdb offers this whenever it has read a module's symbols, and names a symbol that it lacks. */
void serve_offer_symbols(Session *session, const Request *request)
{
    if (request->data->len || session->locals_field)
        session_reply(session, true);
    else
        packet_put_hex(g_string_assign(session->reply, "qSymbol:"), FIELD_SYMBOL,
                       strlen(FIELD_SYMBOL));
}

void serve_symbol(Session *session, const Request *request)
{
    session->locals_field = request_number(request, 0);
    session_reply(session, true);
}

static uint64_t auxv_value(const ProcessImage *image, uint64_t type)
{
    Elf64_auxv_t entry;
    for (uint64_t at = 0; at < image->auxv_size; at += sizeof entry)
        if (copy_in(&entry, image->auxv + at, sizeof entry) && entry.a_type == type)
            return entry.a_un.a_val;
    return 0;
}

/* These give the distance, or less than the ABI's header if there is none. */

static int64_t distance_of_program(const ProcessImage *image)
{
    uint64_t headers = auxv_value(image, AT_PHDR), count = auxv_value(image, AT_PHNUM);
    unsigned header = image->guest->abi->tls_header;
    Elf64_Phdr segment;
    for (uint64_t i = 0;
         i < count && copy_in(&segment, headers + i * sizeof segment, sizeof segment); i++)
        if (segment.p_type == PT_TLS)
            return header ? (int64_t)MAX(segment.p_align, header) : 0;
    return -1;
}

static int64_t distance_of_library(const Session *session, uint64_t link_map)
{
    FieldPlace field;
    int64_t distance = 0;
    bool is_known = copy_in(&field, session->locals_field, sizeof field) &&
                    copy_in(&distance, link_map + field.offset, sizeof distance);
    return is_known ? distance : -1;
}

/* A static program has no link map, and any other comes first in the list. */
static bool is_program(uint64_t link_map)
{
    struct link_map map;
    return !link_map || (copy_in(&map, link_map, sizeof map) && !map.l_prev);
}

void serve_find_local(Session *session, const Request *request)
{
    const Guest *guest = session->image->guest;
    const IrCpu *cpu = control_registers((pid_t)request->thread);
    uint64_t pointer = cpu ? cpu->globals[guest->thread_pointer] : 0;
    uint64_t link_map = request_number(request, 1);
    int64_t distance = is_program(link_map) ? distance_of_program(session->image)
                                            : distance_of_library(session, link_map);
    if (pointer && distance >= (int64_t)guest->abi->tls_header)
        g_string_printf(session->reply, "%" PRIx64,
                        pointer + (uint64_t)distance + request_number(request, 0));
    else
        session_reply(session, false);
}
