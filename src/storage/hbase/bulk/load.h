// What the files of a bulk load share. Rows are sorted, cut into pieces that each lie within one
// region, and written as an HFile for each family. Then HBase adopts the files.
#pragma once

#include "formats/hfile/writer.h"
#include "storage/hbase/bulk/sorter.h"
#include "storage/hbase/encoder.h"

#include <pthread.h>

typedef struct Family {
    const char *name;
    HFileOptions options;
    const char *folder; // for its files
} Family;

typedef struct Piece {
    KeyRange keys;
    Arena *arena;
    // Once it is written.
    TextList files; // for each family; NULL for one that has no cell here
    Bytes last_key;
    size_t row_count;
    TextList sources; // if a task wrote it: its files, which stand in for the sorted rows
} Piece;

typedef LIST(Piece) PieceList;

// The rows that could not be made into cells.
typedef struct Rejects {
    int64_t most;
    pthread_mutex_t lock; // guards the rest
    Arena *arena;
    size_t count;
    size_t counts[FAULT_COUNT];
    const char *examples[FAULT_COUNT];
    const char *location;
    OutputFile *file;
    Buffer *for_driver; // in a task, in place of the file
} Rejects;

typedef struct Load {
    const Write *write;
    const Table *table; // with a mapping
    HBaseTable *stored;
    bool knows_regions; // otherwise no cluster is involved
    int64_t now_ms;
    LIST(Family) families;
    size_t *family_of_slot;
    const char *staging_uri; // NULL if the files are left for the user to load
    BytesList region_starts; // if the load is spread
    SortedRunList runs;
    PieceList pieces;
    atomic_size_t file_count;
    atomic_size_t read_count;
    atomic_size_t written_count;
    atomic_size_t doubtful_count;
    Rejects rejects;
} Load;

// pieces.c

MUST_CHECK bool load_cut_pieces(Load *load, Error *error);
// These two are for any thread. `flips_zstd` writes Zstandard in its other form.
MUST_CHECK bool piece_write(Load *load, Piece *piece, bool flips_zstd, Error *error);
void piece_remove_files(const Load *load, Piece *piece);

// spread.c

MUST_CHECK bool load_issue_ticket(Load *load, Spreading *spreading, Error *error);
// These three are for a task.
void load_read_ticket(Load *load);
size_t load_find_region(const Load *load, Bytes key);
Bytes load_pack_result(const Load *load);
// Adds the pieces and the rejects of the tasks, if there were any.
MUST_CHECK bool load_add_results(Load *load, BytesList messages, Error *error);

typedef struct CellTaker {
    void *owner;
    bool (*take)(void *owner, size_t family, const Cell *cell, Error *error);
} CellTaker;

// Gives the cells of one of the piece's sources that lie within its keys.
MUST_CHECK bool piece_copy_family(const Load *load, const Piece *piece, size_t family,
                                  CellTaker taker, Arena *arena, Error *error);

// adoption.c

// Makes the staging folder, which goes when the write's arena does.
MUST_CHECK bool load_open_staging(Load *load, Error *error);
MUST_CHECK bool load_adopt_pieces(Load *load, Error *error);

// rejects.c

MUST_CHECK bool rejects_start(Load *load, Error *error);
// For any thread. `error` holds the cause, and stays so if no more rows may be rejected.
MUST_CHECK bool rejects_add(Load *load, const Batch *batch, size_t row, RowFault fault,
                            Error *error);
// Adds those that a task has kept.
MUST_CHECK bool rejects_merge(Load *load, Bytes kept, Error *error);
MUST_CHECK bool rejects_finish(Load *load, Error *error);
void load_report(const Load *load);

// In the warehouse's own folder. NULL if there is no warehouse.
const char *load_state_folder(const Load *load, const char *name);
