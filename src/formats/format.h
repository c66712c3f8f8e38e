// A format is a kind of file: it frames records for a SerDe, or holds columns of its own.
#pragma once

#include "fs/fs.h"
#include "serde/serde.h"
#include "types/domain.h"

// The rows of a file that start in a range of its bytes. The format decides where a row starts,
// so that ranges which cover the file give each row once.
typedef struct FileSplit {
    FileEntry file;
    uint64_t start;
    uint64_t end;
} FileSplit;

typedef struct ReadRequest {
    IndexList columns;  // that read_column may be asked for
    bool wants_offsets; // whether row_offset may be
    // Rows outside it may be left out. It can be NULL, and can name columns past the schema's.
    const Predicate *predicate;
} ReadRequest;

// As handler.h's ReaderMethods, for the columns of one schema. The caller names the file in errors.
typedef struct FormatReader {
    void *(*open)(const RowSchema *schema, const ReadRequest *request, Arena *arena, Error *error);
    // `arena` lasts until the next split.
    bool (*start_split)(void *reader, const FileSplit *split, Arena *arena, Error *error);
    bool (*next_batch)(void *reader, size_t *row_count, Error *error);
    const Column *(*read_column)(void *reader, size_t column, Selection rows, Arena *arena,
                                 Error *error);
    // Where a row of the batch, or the block that holds it, starts in the file.
    uint64_t (*row_offset)(const void *reader, size_t row);
} FormatReader;

// A file that is being written. A format only appends to `bytes`, which its caller drains.
typedef struct FormatFile {
    Buffer bytes;
    uint64_t drained_bytes;
    uint64_t row_count; // before the rows being written
    // Rows that wait for their block or group to fill, as bytes or as columns.
    size_t pending_rows;
    Buffer pending;
    Arena *group_arena;
    Column **group;
    void *state; // the format's own
} FormatFile;

// One writer may have many files under way. Only `open` and `write` are required.
typedef struct FormatWriter {
    void *(*open)(const RowSchema *schema, Arena *arena, Error *error);
    // What the files' names must end in.
    const char *(*suffix)(const void *writer);
    bool (*start_file)(void *writer, FormatFile *file, Error *error);
    bool (*write)(void *writer, FormatFile *file, const Batch *batch, Selection rows, Error *error);
    // Writes the pending rows: when memory is short, and before finish_file.
    bool (*flush)(void *writer, FormatFile *file, Error *error);
    bool (*finish_file)(void *writer, FormatFile *file, Error *error);
} FormatWriter;

typedef struct Format {
    const char *name; // in STORED AS, in lower case; or NULL
    const char *input_class;
    const char *output_class;
    const char *default_serde;
    const char *serde_setting; // that may name another default
    // Optional. How many times the usual size the file's splits should be, or 0 if it has only one.
    size_t (*split_scale)(const RowSchema *schema, const FileEntry *file);
    // Optional. A quick guess, or 0. Without it, the first batch is taken as a sample.
    uint64_t (*estimate_rows)(const RowSchema *schema, const FileEntry *file, Arena *arena);
    FormatReader reader;
    FormatWriter writer;
} Format;

void formats_register(Arena *arena, Registry *registry);
// By its name or one of its classes.
const Format *format_find(const Context *context, const char *name, Error *error);

// Where the next byte that is appended will be.
static inline uint64_t format_file_offset(const FormatFile *file) {
    return file->drained_bytes + file->bytes.length;
}

// Fails if a block or group of this size could not be read back.
MUST_CHECK bool format_check_block(size_t size, Error *error);
// False. `expected` is like "an ORC file", and `offset` is where its mark should be.
bool refuse_other_format(const char *expected, uint64_t offset, Error *error);
