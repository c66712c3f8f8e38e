// What the files handler's own sources share.
#pragma once

#include "formats/format.h"
#include "storage/files/files.h"

typedef enum FilesVirtualColumn {
    VIRTUAL_FILE_NAME,
    VIRTUAL_OFFSET,
} FilesVirtualColumn;

// The rows of the table's own storage, or of a partition's. Columns go by position: those that
// the table has take its names, and the others are never read. A SerDe reads the partition's own
// types.
const RowSchema *files_schema(const Context *context, const Table *table, const Storage *storage,
                              Arena *arena);
// The table's own storage if it has no partition columns.
const Storage *files_scanned_storage(const Scan *scan, size_t partition);

bool files_plan_scan(Scan *scan, Error *error);
// Reads what files_plan_scan wrote. `partition` is an index into the scan's.
MUST_CHECK bool files_read_split(Bytes bytes, Arena *arena, size_t *partition, FileSplit *split,
                                 Error *error);

extern const ReaderMethods files_reader;
extern const WriterMethods files_writer;
