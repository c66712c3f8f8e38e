// A format is a kind of file: it frames records for a SerDe, or holds columns of its own.
#pragma once

#include "fs/fs.h"
#include "serde/serde.h"

// The rows of a file that start in a range of its bytes. The format decides where a row starts,
// so that ranges which cover the file give each row once.
typedef struct FileSplit {
    FileEntry file;
    uint64_t start;
    uint64_t end;
} FileSplit;

// As handler.h's ReaderMethods, for the columns of one schema. The caller names the file in errors.
typedef struct FormatReader {
    // `columns` are those that read_column may be asked for, and `wants_offsets` says
    // whether row_offset may be.
    void *(*open)(const RowSchema *schema, IndexList columns, bool wants_offsets, Arena *arena,
                  Error *error);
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
    uint64_t row_count; // before the rows being written
    void *state;        // the format's own
} FormatFile;

// One writer may have many files under way.
typedef struct FormatWriter {
    void *(*open)(const RowSchema *schema, Arena *arena, Error *error);
    bool (*start_file)(void *writer, FormatFile *file, Error *error);
    bool (*write)(void *writer, FormatFile *file, const Batch *batch, Selection rows, Error *error);
    bool (*finish_file)(void *writer, FormatFile *file, Error *error);
} FormatWriter;

typedef struct Format {
    const char *name; // in STORED AS, in lower case
    const char *input_class;
    const char *output_class;
    const char *default_serde;
    // Whether parts of the file can be read apart. Fails if it cannot be read at all.
    bool (*is_splittable)(const RowSchema *schema, const FileEntry *file, bool *is_splittable,
                          Error *error);
    // A quick guess, from a sample. 0 if there is none.
    uint64_t (*estimate_rows)(const RowSchema *schema, const FileEntry *file, Arena *arena);
    FormatReader reader;
    FormatWriter writer;
} Format;

void formats_register(Arena *arena, Registry *registry);
// By its name or one of its classes.
const Format *format_find(const Context *context, const char *name, Error *error);
