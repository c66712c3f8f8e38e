// Merges the files of a snapshot's region into the rows that a region server would give.
#pragma once

#include "storage/hbase/queries.h"
#include "storage/hbase/snapshot/manifest.h"
#include "storage/hbase/work.h"

typedef struct SnapshotScanner SnapshotScanner;

// For a split's `files`.
Bytes store_files_pack(Arena *arena, StoreFileList files);

SnapshotScanner *snapshot_scanner_create(const HBaseTable *table, const ReadPlan *plan, Needs needs,
                                         Arena *arena);
// What the split points to must last until the next one.
MUST_CHECK bool snapshot_scanner_start(SnapshotScanner *scanner, const Split *split, Error *error);
// Gives the needed cells of each of some rows, which last until the next call. No rows end the
// split.
MUST_CHECK bool snapshot_scanner_next(SnapshotScanner *scanner, BytesList *rows, Error *error);
