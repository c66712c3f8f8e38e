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
    // Follows each record, and may be empty. If it is "\n", a record can hold neither LF nor CR.
    Bytes terminator;
    size_t *ends; // if set, gets the buffer's length after each record and its terminator
} RecordSink;

// One thread at a time uses what `open` returns. Only `name`, `open` and `read_column` are
// required.
typedef struct Serde {
    const char *name;
    // Fails if the options are wrong or do not suit the columns.
    void *(*open)(const RowSchema *schema, Arena *arena, Error *error);
    // The byte that Records.has_fields is about, or NO_SEPARATOR.
    int (*field_separator)(const void *serde);
    // Work that the columns of a batch share. It may put other records in the place of these.
    bool (*start_batch)(void *serde, Records *records, Error *error);
    // Decodes one column of the chosen records. The column may point into them.
    const Column *(*read_column)(void *serde, const Records *records, size_t column, Selection rows,
                                 Arena *arena, Error *error);
    // Writes a record for each chosen row. The batch may have more columns than the schema.
    bool (*write)(void *serde, const Batch *batch, Selection rows, RecordSink sink, Error *error);
} Serde;

#define LAZY_SIMPLE_SERDE_CLASS "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

void serdes_register(Arena *arena, Registry *registry);
const Serde *serde_find(const RowSchema *schema, Error *error);
