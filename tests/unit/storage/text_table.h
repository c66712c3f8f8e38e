// A text table in a temporary folder, for the tests of the files handler.
#pragma once

#include "storage/files/files.h"
#include "support.h"

typedef struct TextTable {
    Arena *arena;
    Context *context;
    Table table;
    PartitionList partitions;
} TextTable;

// It has commas between its fields, and no columns yet.
TextTable *text_table_create(Arena *arena);
void text_table_add_column(TextTable *text, const Type *type);
// Both as a setting and as a property.
void text_table_set(TextTable *text, const char *key, const char *value);
// Replaces a file in the table's folder.
void text_table_put(TextTable *text, const char *name, Bytes bytes);
// The first `column_count` columns as the command line prints them, or the message of an error.
// With no columns, each row is an empty line.
const char *text_table_read(TextTable *text, size_t column_count);
// Writes the batches into the table's folder, and gives the message of an error or "".
const char *text_table_write(TextTable *text, const Batch *batches, size_t count,
                             StagedFileList *files);
