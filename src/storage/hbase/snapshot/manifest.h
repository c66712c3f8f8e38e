// A snapshot as it lies under HBase's root folder.
#pragma once

#include "formats/hfile/reader.h"
#include "storage/hbase/table.h"

typedef struct StoreFile {
    Bytes family;
    Bytes path; // namespace/table/region/family/file, of the HFile that any link or reference is to
    uint64_t size; // UINT64_MAX if the manifest does not say
} StoreFile;

typedef LIST(StoreFile) StoreFileList;

// A file may hold rows of other regions too.
typedef struct SnapshotRegion {
    KeyRange keys;
    StoreFileList files;
} SnapshotRegion;

typedef struct Snapshot {
    const char *name;
    const char *root;
    Bytes schema;                 // HBase's message
    LIST(SnapshotRegion) regions; // in order, and with every key
} Snapshot;

// Whether the statement names a snapshot of this table.
MUST_CHECK bool snapshot_is_named(const HBaseTable *table, Arena *arena, bool *is_named,
                                  Error *error);
// The snapshot that the statement reads the table from, or NULL. One that is taken for it is
// deleted with the arena.
MUST_CHECK bool snapshot_find(const HBaseTable *table, Arena *arena, const Snapshot **snapshot,
                              Error *error);
// Opens the file wherever HBase has it by now.
HFileReader *store_file_open(const Context *context, Bytes root, Bytes path, Arena *arena,
                             Error *error);
