// Reads the cells of an HFile of version 2 or 3, in order, from any row on.
#pragma once

#include "clients/hbase/cell.h"
#include "formats/hfile/encodings.h"
#include "fs/fs.h"
#include "serde/hadoop_wire.h"

// A cell, which points into its block.
typedef struct FileCell {
    Bytes whole; // from its lengths to the end of its value; no `data` after the file's last cell
    Bytes row;
    Bytes qualifier;
    int64_t timestamp;
    int64_t sequence; // of the write that made it, or 0
    uint8_t kind;
    Bytes tags;
} FileCell;

typedef struct HFileReader {
    FileCell cell;
    Bytes rest; // of the block
    CellExtras extras;
    int64_t last_sequence; // of any of its cells; -1 if it does not say
    bool was_bulk_loaded;
    struct HFile *file;
} HFileReader;

// It is closed with the arena, and has no cell before the first seek. Errors do not name the file.
HFileReader *hfile_open(const Context *context, const FileEntry *entry, Arena *arena, Error *error);
// Moves on to the first cell of this row or a later one. It never moves back.
MUST_CHECK bool hfile_seek(HFileReader *reader, Bytes row, Error *error);
// Where the next block is. Another reader of the file can go on from there, at its first cell.
uint64_t hfile_next_offset(const HFileReader *reader);
MUST_CHECK bool hfile_resume(HFileReader *reader, uint64_t offset, Error *error);
// Adds rows that start about every so many bytes.
MUST_CHECK bool hfile_sample_rows(HFileReader *reader, size_t spacing, Arena *arena,
                                  BytesList *rows, Error *error);

// What hfile_next leaves to be done out of line.
MUST_CHECK bool hfile_next_block(HFileReader *reader, Error *error);
bool hfile_refuse_cell(const HFileReader *reader, Error *error);

// The cells that it gave before last until `rest` is empty at the time of a call.
MUST_CHECK static inline bool hfile_next(HFileReader *reader, Error *error) {
    enum {
        LEAST_KEY_BYTES = 12
    };
    if (!reader->rest.length)
        return hfile_next_block(reader, error);
    if (reader->rest.length < 8 + LEAST_KEY_BYTES)
        return hfile_refuse_cell(reader, error);
    FileCell *cell = &reader->cell;
    const char *key = reader->rest.data + 8;
    size_t key_length = cell_number_at(key - 8, 4);
    size_t row_length = cell_number_at(key, 2);
    WireReader block = {reader->rest, 8 + key_length + cell_number_at(key - 4, 4), false};
    if (block.offset > block.bytes.length || LEAST_KEY_BYTES + row_length > key_length)
        return hfile_refuse_cell(reader, error);
    size_t before_qualifier = 3 + row_length + (uint8_t)key[2 + row_length];
    cell->whole = (Bytes){reader->rest.data, block.offset};
    cell->row = (Bytes){key + 2, row_length};
    cell->qualifier = (Bytes){key + before_qualifier, key_length - 9 - before_qualifier};
    cell->timestamp = (int64_t)cell_number_at(key + key_length - 9, 8);
    cell->kind = (uint8_t)key[key_length - 1];
    if (reader->extras.has_tags)
        cell->tags = wire_read_bytes(&block, wire_read_big_endian(&block, 2));
    if (reader->extras.has_sequences)
        cell->sequence = wire_read_vlong(&block);
    reader->rest = bytes_after(block.bytes, block.offset);
    return (!block.failed && before_qualifier + 9 <= key_length) ||
           hfile_refuse_cell(reader, error);
}
