// A SerDe turns records into columns and back. It knows nothing of where the records are: in a
// file of any container, or on a script's pipe.
#pragma once

#include "base/context.h"
#include "serde/records.h"

// What rows look like. It outlives everything that is opened with it.
typedef struct RowSchema {
    const Context *context;
    const char *table_name; // for messages
    FieldList columns;
    Properties options;
    const char *serde; // its class
} RowSchema;

// Where written records go.
typedef struct RecordSink {
    Buffer *buffer;
    // Follows each record, and may be empty. If it is "\n", a record can hold neither LF nor CR,
    // unless they are quoted.
    Bytes terminator;
    size_t *ends; // if set, gets the buffer's length after each record and its terminator
} RecordSink;

// One thread at a time uses what `open` returns. A SerDe of records needs `name`, `open` and
// `read_column`. One of RCFile's cells has `read_cells` in place of that. One that only names a
// format with columns of its own has neither.
typedef struct Serde {
    const char *name;
    const char *only_format; // the one STORED AS that it suits, if it has no `read_column`
    bool is_binary;          // its records are not text, so they have no character set or lines
    bool drops_records;      // start_batch may, so even a count of rows needs it
    bool quotes_line_breaks; // its FieldSyntax has a quote
    // For records that need nothing between them: the length of the first, or 0 if more must come.
    size_t (*measure_record)(Bytes bytes);
    // Replaces the declared columns, which may be none, with those that the SerDe really gives.
    bool (*derive_columns)(RowSchema *schema, Arena *arena, Error *error);
    // Fails if the options are wrong or do not suit the columns.
    void *(*open)(const RowSchema *schema, Arena *arena, Error *error);
    // Says which columns read_column may be asked for.
    void (*choose_columns)(void *serde, IndexList columns);
    // How a container can find the fields, for Records.has_fields.
    FieldSyntax (*field_syntax)(const void *serde);
    // Work that the columns of a batch share. It may put other records in the place of these.
    bool (*start_batch)(void *serde, Records *records, Error *error);
    // Decodes one column of the chosen records. The column may point into them.
    const Column *(*read_column)(void *serde, const Records *records, size_t column, Selection rows,
                                 Arena *arena, Error *error);
    // Writes a record for each chosen row. The batch may have more columns than the schema.
    bool (*write)(void *serde, const Batch *batch, Selection rows, RecordSink sink, Error *error);
    // In place of `write`: appends one record, without its terminator.
    bool (*write_record)(void *serde, const Batch *batch, size_t row, RecordSink sink,
                         Error *error);
    // `data` is padded, and `cells` has KERNEL_SLACK.
    const Column *(*read_cells)(void *serde, const char *data, Span *cells, size_t count,
                                size_t column, Arena *arena, Error *error);
    // Gives the buffer's length after each cell.
    bool (*write_cells)(void *serde, const Column *column, Selection rows, Buffer *cells,
                        size_t *ends, Error *error);
} Serde;

#define LAZY_SIMPLE_SERDE_CLASS "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

void serdes_register(Arena *arena, Registry *registry);
const Serde *serde_find(const RowSchema *schema, Error *error);
// The table's property if it has one, and otherwise the setting. NULL if there is neither.
const Property *schema_option(const RowSchema *schema, const char *key);
// The same for "true" or "false".
bool schema_flag(const RowSchema *schema, const char *key, bool fallback);
