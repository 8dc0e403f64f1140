/* The functions in a .gopclntab section, which Go 1.18 and later keep even in a stripped program.
 */
#ifndef DEBUG_GO_TABLE_H
#define DEBUG_GO_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* `name` points into the section. */
typedef void GoFunctionVisitor(uint64_t start, uint64_t size, const char *name, void *context);

/* Visits each function of a 64-bit little-endian section, up to the first that is damaged. */
void go_table_visit(const uint8_t *section, size_t size, GoFunctionVisitor *visit, void *context);

#endif
