// The handler of tables whose rows are files in folders.
#pragma once

#include "storage/handler.h"

// Adds the handler, under FILES_HANDLER_CLASS, and the built-in formats and SerDes.
void files_register(Arena *arena, Registry *registry);

// Sets `input_format`, `output_format` and, unless it is already set, `serde`, from the name in
// STORED AS, which may be in any case.
MUST_CHECK bool files_set_format(const Context *context, const char *stored_as, Storage *storage,
                                 Error *error);

// Gives a new or altered table the columns that its SerDe has, such as those of an Avro schema.
MUST_CHECK bool files_derive_columns(const Context *context, Table *table, Arena *arena,
                                     Error *error);

// Fails if files that were written for the storage's columns would be misread as `columns`.
MUST_CHECK bool files_check_retyping(const Context *context, const Storage *storage,
                                     FieldList columns, Error *error);

// A file that a writer left in the staging folder.
typedef struct StagedFile {
    const char *partition; // its folder there, as partition_name gives it; "" without partitions
    const char *name;      // "000000_0"
    uint64_t row_count;
    uint64_t size;
} StagedFile;

typedef LIST(StagedFile) StagedFileList;

// Adds the files that a writer's commit message lists. A writer that got no rows made none.
MUST_CHECK bool files_read_commit_message(Bytes message, Arena *arena, StagedFileList *files,
                                          Error *error);
