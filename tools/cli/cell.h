/* The insides of a Table, shared by the files that implement table.h. */
#ifndef TOOLS_CLI_CELL_H
#define TOOLS_CLI_CELL_H

#include "tools/cli/table.h"

typedef enum {
    CELL_NULL,
    CELL_TEXT,
    CELL_ADDRESS,
    CELL_ID,
    CELL_COUNT,
    CELL_REAL,
    CELL_PERCENT,
} CellKind;

typedef struct {
    CellKind kind;
    int decimals;
    union {
        const char *text;
        uint64_t number;
        double real;
    };
    Look look;
    bool blank;     /* in text */
    bool with_sign; /* in text; a count is then an int64_t in every format */
} Cell;

typedef struct {
    size_t row, column; /* it comes before the one, and starts under the other */
    Look look;
    const char *text;
} Remark;

typedef struct {
    const char *name;
    const char *section; /* in a record, the heading before it; or NULL */
    unsigned optional;   /* its turn to be left out of text, from 1; or 0 */
    unsigned width;      /* in the text that has been flushed */
    bool hidden, holds_names;
} Column;

struct Table {
    TableShape shape;
    const char *name, *title;
    GArray *columns, *cells, *remarks;
    GPtrArray *notes;
    GStringChunk *strings, *cell_strings;
    bool streaming, started; /* table_flush has been called; it has printed rows */
    const char *next_section;
    unsigned optional_count;
};

static inline Column *table_column_at(const Table *table, size_t column)
{
    return &g_array_index(table->columns, Column, column);
}

static inline const Cell *table_cell_at(const Table *table, size_t row, size_t column)
{
    return &g_array_index(table->cells, Cell, row * table->columns->len + column);
}

/* Appends a cell that is a number, with no separator or unit. */
void cell_append_number(const Cell *cell, GString *out);

/* The plain text of a cell. The caller frees it. */
char *cell_text(const Cell *cell);

/* Whether text has this field of a record. */
bool table_shows_field(const Table *table, size_t column);

void table_render_text(const Table *table, TableStyle style, GString *out);
/* The same without the notes, for table_flush. */
void table_flush_text(Table *table, TableStyle style, GString *out);

void table_render_markdown(const Table *table, GString *out);
void table_flush_markdown(const Table *table, GString *out);

void table_render_csv(const Table *table, GString *out);
void table_render_json(const Table *table, GString *out);
/* The same with the array left open, for table_flush. */
void table_flush_json(const Table *table, GString *out);

#endif
