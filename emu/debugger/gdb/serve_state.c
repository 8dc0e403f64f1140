/* The requests that read and write a stopped guest: its registers and memory, and the documents
 * that describe it. */
#include "emu/debugger/gdb/session.h"

#include "base/text.h"
#include "emu/linux/memory/access.h"

#include <sys/mman.h>
#include <unistd.h>

/* --- Registers --- */

static const Register *register_at(const Session *session, uint64_t index)
{
    return &g_array_index(session->registers, Register, index);
}

/* gdb shows x for what is not to be had. */
static void read_registers(Session *session, uint64_t first, uint64_t end)
{
    const IrCpu *cpu = control_registers(session->thread);
    for (uint64_t i = first; i < end; i++) {
        const Register *reg = register_at(session, i);
        uint8_t value[REGISTER_MAX_BYTES];
        if (cpu) {
            register_read(reg, cpu, value);
            packet_put_hex(session->reply, value, reg->size);
        }
        for (unsigned byte = 0; !cpu && byte < reg->size; byte++)
            g_string_append(session->reply, "xx");
    }
}

static bool write_registers(Session *session, uint64_t first, uint64_t end, const GString *data)
{
    size_t size = 0;
    for (uint64_t i = first; i < end; i++)
        size += register_at(session, i)->size;
    IrCpu *cpu = size == data->len ? control_registers(session->thread) : NULL;
    for (uint64_t i = first, offset = 0; cpu && i < end; offset += register_at(session, i++)->size)
        register_write(register_at(session, i), cpu, data->str + offset);
    return cpu != NULL;
}

void serve_read_registers(Session *session, const Request *request G_GNUC_UNUSED)
{
    read_registers(session, 0, session->registers->len);
}

void serve_write_registers(Session *session, const Request *request)
{
    session_reply(session, write_registers(session, 0, session->registers->len, request->data));
}

void serve_read_register(Session *session, const Request *request)
{
    uint64_t index = request_number(request, 0);
    if (index < session->registers->len)
        read_registers(session, index, index + 1);
    else
        session_reply(session, false);
}

void serve_write_register(Session *session, const Request *request)
{
    uint64_t index = request_number(request, 0);
    session_reply(session, index < session->registers->len &&
                               write_registers(session, index, index + 1, request->data));
}

/* --- Memory --- */

static size_t part_in_page(uint64_t address, uint64_t size)
{
    return MIN(size, GUEST_PAGE - address % GUEST_PAGE);
}

/* As much as can be read. */
void serve_read_memory(Session *session, const Request *request)
{
    uint64_t address = request_number(request, 0);
    uint8_t bytes[GUEST_PAGE];
    for (uint64_t left = MIN(request_number(request, 1), SESSION_MAX_DATA), size; left;
         address += size, left -= size) {
        size = part_in_page(address, left);
        if (!copy_in(bytes, address, size))
            break;
        packet_put_hex(session->reply, bytes, size);
    }
    if (!session->reply->len)
        session_reply(session, false);
}

/* As with ptrace, code and constants can be written, in a private copy. */
static bool write_in_page(Jit *jit, uint64_t address, const char *bytes, size_t size)
{
    Mapping mapping;
    if (!space_find(address, &mapping))
        return false;
    bool unlocks = !(mapping.prot & PROT_WRITE) && !mapping.shared;
    if (unlocks)
        space_mprotect(page_down(address), GUEST_PAGE, mapping.prot | PROT_WRITE);
    bool written = copy_out(address, bytes, size);
    if (unlocks)
        space_mprotect(page_down(address), GUEST_PAGE, mapping.prot);
    jit_recheck(jit, address, address + size);
    return written;
}

void serve_write_memory(Session *session, const Request *request)
{
    const GString *data = request->data;
    uint64_t address = request_number(request, 0);
    bool written = request_number(request, 1) == data->len;
    for (size_t done = 0, size; written && done < data->len; done += size) {
        size = part_in_page(address + done, data->len - done);
        written = write_in_page(session->image->jit, address + done, data->str + done, size);
    }
    session_reply(session, written);
}

/* --- Documents, which gdb reads a part at a time --- */

static void give_part(Session *session, const Request *request, const void *bytes, size_t size)
{
    size_t offset = MIN(request_number(request, 0), size);
    size_t part = MIN(MIN(request_number(request, 1), SESSION_MAX_DATA), size - offset);
    g_string_assign(session->reply, offset + part < size ? "m" : "l");
    packet_put_binary(session->reply, (const char *)bytes + offset, part);
}

void serve_read_target(Session *session, const Request *request)
{
    const RegisterTable *table = session->image->guest->registers;
    if (strcmp(request->data->str, "target.xml") != 0) {
        session_reply(session, false);
        return;
    }
    g_autoptr(GString) xml = g_string_new(NULL);
    g_string_printf(xml,
                    "<?xml version='1.0'?><target version='1.0'><architecture>%s</architecture>"
                    "<osabi>GNU/Linux</osabi>",
                    table->architecture);
    const RegisterRow *last = NULL;
    for (unsigned i = 0; i < session->registers->len; last = register_at(session, i++)->row) {
        const Register *reg = register_at(session, i);
        if (!last || strcmp(last->feature, reg->row->feature) != 0)
            g_string_append_printf(xml, "%s<feature name='%s'>", last ? "</feature>" : "",
                                   reg->row->feature);
        if (!reg->row->size && reg->row != last)
            table->define_vector(xml);
        g_string_append_printf(xml, "<reg name='%s' bitsize='%u' type='%s'/>", reg->name,
                               8 * reg->size, reg->row->type);
    }
    g_string_append(xml, "</feature></target>");
    give_part(session, request, xml->str, xml->len);
}

void serve_read_auxv(Session *session, const Request *request)
{
    const ProcessImage *image = session->image;
    g_autofree void *auxv = g_malloc0(image->auxv_size);
    copy_in(auxv, image->auxv, image->auxv_size);
    give_part(session, request, auxv, image->auxv_size);
}

void serve_read_program(Session *session, const Request *request)
{
    give_part(session, request, session->image->program, strlen(session->image->program));
}

void serve_read_siginfo(Session *session, const Request *request)
{
    siginfo_t info;
    if (control_siginfo(session->thread, &info))
        give_part(session, request, &info, sizeof info);
    else
        session_reply(session, false);
}

static void put_thread_name(GString *xml, pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/comm", tid), *name = NULL;
    if (!g_file_get_contents(path, &name, NULL, NULL))
        return;
    g_autofree char *plain = text_plain(g_strchomp(name));
    g_autofree char *escaped = g_markup_escape_text(plain, -1);
    g_string_append_printf(xml, " name='%s'", escaped);
}

void serve_read_threads(Session *session, const Request *request)
{
    GString *xml = session->thread_list;
    if (!request_number(request, 0)) {
        g_autoptr(GArray) tids = control_threads();
        g_string_assign(xml, "<threads>");
        for (unsigned i = 0; i < tids->len; i++) {
            session_put_thread(session, g_string_append(xml, "<thread id='"),
                               g_array_index(tids, pid_t, i));
            put_thread_name(g_string_append_c(xml, '\''), g_array_index(tids, pid_t, i));
            g_string_append(xml, "/>");
        }
        g_string_append(xml, "</threads>");
    }
    give_part(session, request, xml->str, xml->len);
}
