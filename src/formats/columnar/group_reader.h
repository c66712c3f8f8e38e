// What the readers of ORC and Parquet share: a footer lists groups of rows, statistics rule some
// out, and each column of the rest is decoded only as far as it is asked for.
#pragma once

#include "formats/columnar/statistics.h"
#include "formats/file_window.h"
#include "formats/format.h"
#include "types/zone.h"

enum {
    // In one batch of one column, counting the elements of its arrays and maps.
    MOST_BATCH_VALUES = 1 << 26
};

// The split that holds a group's offset reads it. A long group is shared among the splits that it
// lies in, if its columns can skip rows at little cost.
typedef struct RowGroup {
    uint64_t offset;
    uint64_t row_count;
    uint64_t cut_rows; // it can be cut at the multiples of this; nowhere if it is 0
} RowGroup;

// Each takes the format's reader, which starts with a GroupReader.
typedef struct GroupMethods {
    const char *group_name; // for messages: "the stripe"
    // Lists the groups, and matches the wanted columns to the file's.
    bool (*read_footer)(void *reader, Error *error);
    // These are about the current group.
    StatisticsSource *describe;
    bool (*start_group)(void *reader, Error *error);
    // Optional. Moves `first` past rows that the predicate rules out, and may lower `end`.
    void (*narrow)(void *reader, uint64_t *first, uint64_t *end);
    // Moves a column forward, from one row to another.
    bool (*skip)(void *reader, size_t column, uint64_t from, uint64_t to, Error *error);
    // The next rows of a column, in the batch's arena. They may be a dictionary.
    const Column *(*decode)(void *reader, size_t column, size_t count, Error *error);
} GroupMethods;

typedef struct GroupReader {
    const GroupMethods *methods;
    const RowSchema *schema;
    const ReadRequest *request;
    const Zone *zone;
    FileWindow window;
    // Each is reset when the reader moves to the next of its kind.
    Arena *file_arena;
    Arena *group_arena;
    Arena *batch_arena;

    FileEntry file; // whose footer has been read; without a location if there is none
    LIST(RowGroup) groups;
    const FileSplit *split;
    size_t group;
    size_t next_group;
    size_t started_group; // that the columns are in, or SIZE_MAX
    uint64_t group_rows;
    uint64_t end_row; // of the split's share of the group
    uint64_t batch_start;
    uint64_t batch_end;
    uint64_t *positions;    // for each column, the row that it would decode next
    const Column **decoded; // for each column, the rows that end at its position
} GroupReader;

void group_reader_init(GroupReader *reader, const GroupMethods *methods, const RowSchema *schema,
                       const ReadRequest *request, Arena *arena);
bool group_reader_wants(const GroupReader *reader, size_t column);
// Whether other splits have some of the current group.
bool group_reader_shares_group(const GroupReader *reader);
// These fill the slots of a FormatReader.
bool group_reader_start_split(void *opaque, const FileSplit *split, Arena *arena, Error *error);
bool group_reader_next_batch(void *opaque, size_t *row_count, Error *error);
const Column *group_reader_read_column(void *opaque, size_t column, Selection rows, Arena *arena,
                                       Error *error);
uint64_t group_reader_row_offset(const void *opaque, size_t row);
// From the footer, through a reader that was opened for no columns, or NULL.
uint64_t group_reader_count_rows(void *opaque, const FileEntry *file, Arena *arena);

// False. `stored` says what the file has: "a list".
bool refuse_stored_type(const char *stored, const Type *wanted, Error *error);
// False.
bool refuse_many_values(Error *error);

// Puts a column's values at the set bits of `validity`, and NULL in the other rows.
const Column *column_spread(Arena *arena, const Column *dense, uint64_t *validity, size_t count);
// Row r is entry indexes[r], which must exist.
const Column *column_of_entries(Arena *arena, const Column *entries, const uint32_t *indexes,
                                size_t count);
