// Sorts records by their row keys, through runs in a scratch file. Records with one key keep their
// order.
#pragma once

#include "clients/hbase/cell.h"
#include "storage/scratch_file.h"

// Where a record with this key starts.
typedef struct Landmark {
    Bytes key;
    uint64_t offset;
} Landmark;

enum {
    LANDMARK_SPACING_BYTES = 128 << 10
};

typedef struct SortedRun {
    const ScratchFile *file;
    uint64_t end;
    LIST(Landmark) landmarks; // the first is the run's start
} SortedRun;

typedef LIST(SortedRun) SortedRunList;
typedef struct Sorter Sorter;

// The runs last as long as the arena.
Sorter *sorter_create(const Context *context, Arena *arena);
// Append a record to the buffer that this gives, and then keep it or else cut it off again.
Buffer *sorter_start_record(Sorter *sorter);
MUST_CHECK bool sorter_keep_record(Sorter *sorter, Error *error);
void sorter_drop_record(Sorter *sorter);
// Adds its runs to the list, which grows in `arena`, and frees its memory.
MUST_CHECK bool sorter_finish(Sorter *sorter, Arena *arena, SortedRunList *runs, Error *error);

// merger.c

typedef struct Merger Merger;

Merger *merger_create(const Context *context, SortedRunList runs, KeyRange range, Arena *arena,
                      Error *error);
// The record lasts until the next call, and is empty after the last.
MUST_CHECK bool merger_next(Merger *merger, Bytes *record, Error *error);

// In a run, each record comes after four bytes with its length.
static inline Bytes run_record(const char *start) {
    uint32_t length;
    memcpy(&length, start, sizeof length);
    return (Bytes){start + sizeof length, length};
}

static inline Bytes record_key(Bytes record) {
    return (Bytes){record.data + 2, cell_number_at(record.data, 2)};
}
