/* The part of `tbstats summary` that tells of a crash. */
#include "tools/commands/tables.h"

#include "base/text.h"
#include "debug/demangle.h"

static void add_frame(Table *table, sqlite3_stmt *row)
{
    enum { FRAME, PC, MODULE, ADDR, FUNCTION, FILE_NAME, LINE, INLINED };
    const char *symbol = store_text(row, FUNCTION), *file = store_text(row, FILE_NAME);
    g_autofree char *name = symbol ? demangle(symbol) : NULL;
    table_id(table, sqlite3_column_int64(row, FRAME));
    table_address(table, (uint64_t)sqlite3_column_int64(row, PC));
    table_text(table, store_text(row, MODULE));
    if (store_text(row, MODULE))
        table_address(table, (uint64_t)sqlite3_column_int64(row, ADDR));
    else
        table_null(table);
    table_textf(table, "%s%s", name ?: symbol ?: "??",
                sqlite3_column_int(row, INLINED) ? " [inlined]" : "");
    if (file)
        table_textf(table, "%s:%d", file, sqlite3_column_int(row, LINE));
    else
        table_null(table);
}

static Table *backtrace_table(const Invocation *call, const ProfileProcess *process,
                              const char *cause)
{
    g_autofree char *title = g_strdup_printf("Crash of process %u (%s): %s", process->id,
                                             basename(process->program), cause ?: "");
    Table *table = table_new(TABLE_ROWS, "crash", title, "frame pc module addr function file");
    g_autoptr(sqlite3_stmt) row =
        store_query(call->store,
                    "SELECT frame, pc, module, addr, function, file, line, inlined FROM backtraces"
                    " WHERE run = %d AND process = %u ORDER BY frame",
                    call->run->run, process->id);
    while (store_step(call->store, row))
        add_frame(table, row);
    table_optional(table, "pc addr module file");
    return table;
}

Table *summary_crash(const Invocation *call, const Scope *scope)
{
    enum { PROCESS, THREAD, CAUSE, REGISTERS };
    const Profile *profile = scope->profile;
    if (call->joined)
        return NULL;
    g_autoptr(sqlite3_stmt) row = store_query(
        call->store,
        "SELECT process, thread, cause, registers FROM crashes WHERE run = %d ORDER BY process",
        call->run->run);
    Table *table = NULL;
    uint64_t others = 0;
    while (store_step(call->store, row)) {
        const ProfileProcess *process = profile_process(profile, sqlite3_column_int(row, PROCESS));
        const ProfileThread *thread = profile_thread(profile, sqlite3_column_int(row, THREAD));
        if (!process || !thread || !scope->threads[thread - profile->threads])
            continue;
        others += table != NULL;
        if (table)
            continue;
        table = backtrace_table(call, process, store_text(row, CAUSE));
        table_note(table, "Registers: %s", store_text(row, REGISTERS) ?: "");
    }
    if (others)
        table_note(table, "%s crashed too; `tbstats runs --processes` lists them, for --process.",
                   text_amount(others, "more process").text);
    return table;
}
