// What a Java SerDe and a Java file format share: a task that has the table's SerDe.
#pragma once

#include "java/channel.h"

typedef struct JavaStorage {
    JavaChannel *channel;
    RowCoder rows;
    const Type *own_type; // of the rows as the SerDe sees them
    Arena *arena;
    size_t file_count;
} JavaStorage;

void *java_storage_open(const RowSchema *schema, Arena *arena, Error *error);
// Of the rows that were last received.
const Column *java_storage_column(void *storage, size_t column, Selection rows, Arena *arena,
                                  Error *error);
