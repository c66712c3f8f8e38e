// What SequenceFile and RCFile have in common: their header, and the marks that they are split at.
#pragma once

#include "formats/file_window.h"
#include "formats/format.h"
#include "formats/output_codec.h"
#include "serde/hadoop_wire.h"

enum {
    SYNC_BYTES = 16,
    // In place of a record's size, this says that the file's sync bytes follow.
    SYNC_ESCAPE_BYTES = 4,
    SYNC_MARK_BYTES = SYNC_ESCAPE_BYTES + SYNC_BYTES,
};

#define SEQUENCE_FILE_SIGNATURE "SEQ\x06"
#define RC_FILE_CLASS "org.apache.hadoop.hive.ql.io.RCFile"
#define RC_FILE_SIGNATURE "RCF\x01"
// The files that Osmia writes all have the same. It is no more likely in data than any other.
#define WRITTEN_SYNC "\x9D\x4F\x73\x6D\xE1\x07\xB6\x52\xC8\x3B\xFA\x60\x15\xAE\x84\xD3"

typedef struct SyncFile {
    FileWindow window;
    bool is_rc_file;
    bool has_text_values;
    bool has_blocks;
    Coder coder;
    char mark[SYNC_MARK_BYTES];
    uint64_t offset; // of what is read next; at the split's end, the file's size
    uint64_t end;    // of the split
} SyncFile;

// Reads the header, and moves to the first record of the split. `window` is already made.
MUST_CHECK bool sync_file_start(SyncFile *file, const Context *context, const FileSplit *split,
                                bool is_rc_file, Arena *arena, Error *error);
// Passes the marks at the offset, if any. One that is the next split's ends this one.
MUST_CHECK bool sync_file_pass_marks(SyncFile *file, Error *error);

static inline bool sync_file_has_ended(const SyncFile *file) {
    return file->offset >= file->window.file_size;
}

void sync_file_write_mark(Buffer *buffer);
