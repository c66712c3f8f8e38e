// The one interface to everything that holds rows: files, HBase, and a plug-in's store.
#pragma once

#include "base/context.h"
#include "storage/table.h"
#include "types/domain.h"

typedef struct Handler Handler;

// How a scan's `limit` is meant. With a column, the rows wanted are the first in its order, so a
// handler must ignore the limit unless it can give them, with any NULLs where they belong.
typedef struct ScanOrder {
    bool has_column;
    size_t column;
    bool is_descending;
    bool nulls_first;
} ScanOrder;

typedef enum TotalKind {
    TOTAL_ROWS, // has no column
    TOTAL_COUNT,
    TOTAL_SUM,
    TOTAL_MIN,
    TOTAL_MAX,
} TotalKind;

// An aggregate of one column over all the rows.
typedef struct Total {
    TotalKind kind;
    size_t column;
} Total;

typedef LIST(Total) TotalList;

// What crossed the wire, for EXPLAIN ANALYZE. Readers add to it from any thread.
typedef struct Traffic {
    atomic_uint_fast64_t regions; // of a store that has them
    atomic_uint_fast64_t calls;
    atomic_uint_fast64_t rows;
    atomic_uint_fast64_t bytes;
} Traffic;

// A read of one table. Columns are numbered through the table's own columns, then its partition
// columns, then the handler's virtual columns.
typedef struct Scan {
    // Given to the handler.
    const Context *context;
    Arena *arena; // lasts as long as the scan; only for the thread that plans it
    const Table *table;
    PartitionList partitions;       // those left after pruning
    IndexList columns;              // those that read_column may be asked for, in rising order
    const Predicate *predicate;     // no row outside it is wanted; never NULL
    bool predicate_is_whole_filter; // nothing else will drop a row of this scan
    size_t limit;                   // enough rows that pass the whole filter, or SIZE_MAX
    ScanOrder order;
    TotalList totals; // if there are any, they are all that is wanted of the predicate's rows
    Traffic *traffic; // never NULL

    // Set by plan_scan. They are all that a reader may depend on, since it may run elsewhere.
    BytesList splits;        // in the table's own order
    Bytes shared;            // what all the splits need
    uint64_t estimated_rows; // 0 if unknown
    uint64_t stored_bytes;   // in all the splits; 0 if unknown
    bool absorbed_predicate; // the splits give exactly the predicate's rows, so it is not rechecked
    // Each split gives one row, of its part of the totals, and `columns` are then their numbers.
    bool gives_totals;
    bool is_paced;        // its readers share a rate
    TextList explanation; // lines for EXPLAIN: what was pruned and pushed down
    // The columns by whose values rows can be looked up. A join on one of them may run its other
    // side first, and plan the scan again with up to `lookup_limit` values added to the predicate.
    IndexList lookup_columns;
    size_t lookup_limit;
} Scan;

// Reads splits one after another. One thread uses it at a time, though not always the same one.
// The columns of a batch are decoded only when asked for, and only for the rows still wanted, so a
// row that one condition drops costs nothing more.
typedef struct ReaderMethods {
    // The reader's memory and resources belong to `arena`.
    void *(*open)(const Scan *scan, Arena *arena, Error *error);
    // The split before may not have been read to its end.
    bool (*start_split)(void *reader, Bytes split, Error *error);
    // Moves to the next batch, of at most BATCH_ROWS rows. Zero rows end the split.
    bool (*next_batch)(void *reader, size_t *row_count, Error *error);
    // Gives the chosen rows, which are in rising order, of one column of the batch. The column may
    // point into the reader, and is not used after the next call of next_batch.
    const Column *(*read_column)(void *reader, size_t column, Selection rows, Arena *arena,
                                 Error *error);
} ReaderMethods;

typedef enum WriteKind {
    WRITE_INSERT, // a NULL writes nothing
    WRITE_UPDATE, // only the key and the `assigned` columns count, and a NULL removes the value
    WRITE_DELETE, // only the key counts
} WriteKind;

typedef enum Spread {
    SPREAD_NEVER,
    SPREAD_DIRECT, // rows take effect as they are written, and writing one again changes nothing
    SPREAD_STAGED, // nothing takes effect but what `commit` gets a message about
} Spread;

// How the writers may run in other processes, each perhaps more than once. There `begin` is called
// again, and then one writer is opened and closed.
typedef struct Spreading {
    bool is_offered; // to the first `begin`; otherwise the rest is not used
    bool is_task;    // this is such a process
    // Set by the first `begin`, and given to the others.
    Spread kind;
    Bytes ticket;      // what they need to know
    size_t part_count; // if not 0, the rows of each part go to one writer
    bool is_paced;     // the writers share a rate
} Spreading;

// A write to one table. Its batches hold the table's columns and then its partition columns, each
// already of its declared type. For a bucketed table an INT column follows, with each row's bucket.
typedef struct Write {
    const Context *context;
    Arena *arena; // lasts as long as the write; only for the thread that begins it
    const Table *table;
    WriteKind kind;
    IndexList assigned; // in rising order, and never part of the key
    bool overwrites;
    bool reads_its_target;      // then a store must not change until every writer has closed
    const char *staging_folder; // for files: an empty folder on the target's file system
    void *shared;               // the handler's own, from `begin`
    Spreading spreading;
} Write;

typedef struct WriterMethods {
    bool (*begin)(Write *write, Error *error);
    // Writers work at once, each numbered from 0. A writer's resources belong to `arena`.
    void *(*open)(const Write *write, size_t number, Arena *arena, Error *error);
    bool (*write)(void *writer, const Batch *batch, Error *error);
    // Makes the rows durable, and says what was written in a message that lives in the arena.
    bool (*close)(void *writer, Bytes *commit_message, Error *error);
    // Optional. Runs once when every writer has closed. Staged files are published by the session.
    bool (*commit)(Write *write, BytesList commit_messages, Error *error);
    // Optional. Runs instead of `commit`, and may add what became of the rows to `cause`.
    void (*abort)(Write *write, Error *cause);
    // For a write that has parts: gives each row's. The writer is used for nothing else.
    void (*find_parts)(void *writer, const Batch *batch, uint32_t *parts);
} WriterMethods;

// Only `name`, `check`, `plan_scan` and `reader` are required.
struct Handler {
    const char *name; // for messages: "HBase"
    bool reads_here;  // its rows are in this process, so no other can read a split
    const Field *virtual_columns;
    size_t virtual_column_count;
    // Optional. The virtual column that tells a row from others with the same values. The batches
    // of an UPDATE or a DELETE then end with it, and an UPDATE's also have the old values.
    const Field *identity;
    // Checks a new or altered table's columns and properties, without contacting the store.
    bool (*check)(const Context *context, const Table *table, Arena *arena, Error *error);
    // Gives a new table that has no column list its columns, and any properties that map them. It
    // runs before `check`.
    bool (*propose_columns)(const Context *context, Table *table, Arena *arena, Error *error);
    // The columns that identify a row. A handler that has this takes UPDATE and DELETE.
    bool (*find_key)(const Context *context, const Table *table, Arena *arena, IndexList *key,
                     Error *error);
    // Makes what a new table needs in the store. It may add properties to the table.
    bool (*create)(const Context *context, Table *table, Arena *arena, Error *error);
    // Deletes the table's data from the store if that is the table's to delete. `undoes_create`
    // says that the table never reached the catalog, and then only what `create` made may go.
    bool (*drop)(const Context *context, const Table *table, bool undoes_create, Arena *arena,
                 Error *error);
    // If the store lacks the table, the error says that it "has no table".
    bool (*plan_scan)(Scan *scan, Error *error);
    const ReaderMethods *reader;
    const WriterMethods *writer;
    // In place of `writer`, for a handler with more than one way to write.
    const WriterMethods *(*choose_writer)(const Write *write);
};

// The name that the handler of tables without STORED BY is registered under.
#define FILES_HANDLER_CLASS "org.apache.hadoop.hive.ql.metadata.DefaultStorageHandler"

const Handler *handler_find(const Context *context, const Table *table, Error *error);
// The standard refusal for a slot that a handler leaves empty. `action` is like "write to".
bool handler_refuse(const Handler *handler, const Table *table, const char *action, Error *error);
// NULL if it cannot write.
const WriterMethods *handler_writer(const Handler *handler, const Write *write);
// The column with this number in a Scan.
const Field *handler_column(const Handler *handler, const Table *table, size_t column);
// The values of one partition column for each of the partitions.
Column *partition_values(const Context *context, Arena *arena, const Table *table,
                         PartitionList partitions, size_t partition_column);
// The table's properties over its SerDe's, since Hive takes any property in either place.
Properties table_options(Arena *arena, const Table *table, const Storage *storage);
