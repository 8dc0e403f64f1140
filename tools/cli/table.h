/* The one writer of results: text, CSV or JSON. A Table copies what it is given. Any bytes
 * may be in a cell; they come out as plain text in every format. */
#ifndef TOOLS_CLI_TABLE_H
#define TOOLS_CLI_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* FORMAT_TABLE is text, for people: aligned, or after table_use_markdown as Markdown. */
typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

typedef enum {
    TABLE_ROWS,   /* JSON: an array of objects */
    TABLE_RECORD, /* one row. Text: a line for each column. JSON: an object */
} TableShape;

typedef struct Table Table;

/* `name` is its key among several tables in JSON, and `title`, or NULL, its heading in text.
 * `columns` is their names, separated by spaces, or NULL. */
Table *table_new(TableShape shape, const char *name, const char *title, const char *columns);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Adds a column, before any row is complete. */
void table_column(Table *table, const char *name);

/* For a TABLE_RECORD: adds a column and returns the table, as in
 * table_count(table_field(record, "blocks"), count). */
Table *table_field(Table *table, const char *name);

/* For a TABLE_RECORD in text: a heading before the next field. */
void table_section(Table *table, const char *title);

/* Leaves these columns out of text. */
void table_hide(Table *table, const char *columns);

/* Says that text may leave these columns out, the first named first, to fit a terminal. If that is
 * not enough, the longest text is cut, and then the last columns go. One that holds only nulls is
 * always left out. Cutting keeps the end of a column named function, caller, callee, file, path or
 * program. */
void table_optional(Table *table, const char *columns);

/* Says that these columns hold names of code, which are cut as `function` is. */
void table_names(Table *table, const char *columns);

/* Undoes hiding and being optional for one column, such as the sort key. */
void table_keep(Table *table, const char *column);

/* Each fills the next cell, row by row. */
void table_null(Table *table);                   /* "-" in text, empty in CSV */
void table_text(Table *table, const char *text); /* NULL gives a null */
void table_textf(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_id(Table *table, int64_t number);
void table_count(Table *table, uint64_t count);              /* with thousands separators in text */
void table_address(Table *table, uint64_t address);          /* 0x1f; a string in JSON */
void table_real(Table *table, double number, int decimals);  /* NaN gives a null */
void table_percent(Table *table, double part, double whole); /* null if `whole` is 0 */
void table_delta(Table *table, int64_t difference);          /* +1,234 in text */
void table_change(Table *table, double part, double whole);  /* +2.00% in text */
/* A percentage for the margin of a listing: blank in text if it is 0, and coloured if large. */
void table_share(Table *table, uint64_t part, uint64_t whole);
/* For each of the names, a null that is blank in text. */
void table_blanks(Table *table, const char *columns);

enum { TABLE_ALL_DECIMALS = -1 };

/* A count if it was `recorded`, else a null. */
void table_count_if(Table *table, bool recorded, uint64_t count);

typedef enum { LOOK_PLAIN, LOOK_FAINT, LOOK_BOLD, LOOK_SOURCE, LOOK_WARM, LOOK_HOT } Look;

/* How the latest cell looks on a terminal. */
void table_look(Table *table, Look look);

/* Leaves the latest cell blank in text. */
void table_blank_latest(Table *table);

/* In text alone, a line before the next row. It starts under `column`, and widens none. */
void table_remark(Table *table, const char *column, Look look, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A remark under the table in text. Other formats send it to standard error. */
void table_note(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

size_t table_row_count(const Table *table);

/* Where text goes. */
typedef struct {
    Format format;
    unsigned width; /* 0 for no limit */
    bool colour, markdown;
} TableStyle;

/* For all text on standard output from now on. */
void table_use_markdown(void);

/* Width and colour are for a terminal only; NO_COLOR and COLUMNS are obeyed. */
TableStyle table_stdout_style(Format format);

void table_render(const Table *table, TableStyle style, GString *out);

/* The columns that the table needs as text, with nothing left out or cut. */
unsigned table_text_width(const Table *table);

/* To standard output. */
void table_print(const Table *table, Format format);

/* For more rows than memory holds: between rows, prints those so far and forgets them. table_print
 * prints the rest. In text no column is left out or cut, and columns only grow. */
void table_flush(Table *table, Format format);

/* A report of several tables, of which any may be NULL. Text shows each, JSON is an object that
 * holds each under its name, and CSV is `csv` alone. */
void table_print_all(Table *const *tables, size_t count, const Table *csv, Format format);

#endif
