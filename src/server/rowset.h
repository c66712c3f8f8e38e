// Rows that wait to be fetched, kept as the columns of a TRowSet will have them.
#pragma once

#include "codec/thrift.h"
#include "types/arrow.h"

#include <stdio.h>

// What clients are told of a Hive type.
typedef struct ClientType {
    const char *name;
    int id;    // a TTypeId
    int field; // of a TColumn
    ThriftType wire;
    int jdbc_type; // as java.sql.Types numbers it
    int precision; // 0 if it has none, or if its name gives it
} ClientType;

// Ends with one that has no name.
extern const ClientType client_types[];
// For a type as HiveQL spells it. `numbers` gets those in its parentheses, or zeros.
const ClientType *client_type_of(const char *type, int numbers[2]);

typedef struct RowsetColumn {
    const char *name;
    const char *type_name;
    const ClientType *type;
    Buffer *values; // in Thrift's binary protocol
    Buffer *sizes;  // a uint32_t for each value
    size_t given_bytes;
} RowsetColumn;

typedef struct Rowset {
    LIST(RowsetColumn) columns;
    size_t row_count;
    size_t given_count; // of those
} Rowset;

void rowset_add_column(Rowset *rowset, const char *name, const char *type, Arena *arena);
// Frees the rows, and keeps the columns.
void rowset_clear(Rowset *rowset);
// From OSMIA_NUMBERS_AND_STRINGS.
void rowset_add_arrow(Rowset *rowset, const struct ArrowArray *rows);
// A text for each column, which for a number is its digits. NULL is NULL.
void rowset_add_row(Rowset *rowset, const char *const *cells);
static inline size_t rowset_waiting(const Rowset *rowset) {
    return rowset->row_count - rowset->given_count;
}
size_t rowset_waiting_bytes(const Rowset *rowset);

// Moves the waiting rows to a file, and some of them back. Both set errno when they fail.
MUST_CHECK bool rowset_save(Rowset *rowset, FILE *file);
MUST_CHECK bool rowset_load(Rowset *rowset, FILE *file);

void rowset_write_schema(const Rowset *rowset, ThriftWriter *writer, int id);
// Gives the next rows.
void rowset_write_rows(Rowset *rowset, size_t count, ThriftWriter *writer, int id);
