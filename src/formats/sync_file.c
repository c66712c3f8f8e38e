#include "formats/sync_file.h"

enum {
    FIRST_HEADER_BYTES = 4 << 10,
    MOST_HEADER_BYTES = 1 << 20,
};

#define SYNC_ESCAPE "\xFF\xFF\xFF\xFF"

// Gives the codec's class, and the value's, which is empty in an RCFile's new header.
static void read_header(SyncFile *file, WireReader *reader, Bytes *value_class,
                        Bytes *codec_class) {
    bool is_new = bytes_equal(wire_read_bytes(reader, 4), bytes_of(RC_FILE_SIGNATURE));
    *value_class = *codec_class = bytes_of("");
    if (!is_new) {
        wire_read_text(reader);
        *value_class = wire_read_text(reader);
    }
    bool is_compressed = wire_read_big_endian(reader, 1);
    file->has_blocks = !is_new && wire_read_big_endian(reader, 1);
    if (is_compressed)
        *codec_class = wire_read_text(reader);
    for (size_t texts = 2 * wire_read_big_endian(reader, 4); texts && !reader->failed; texts--)
        wire_read_text(reader);
    Bytes sync = wire_read_bytes(reader, SYNC_BYTES);
    memset(file->mark, 0xFF, SYNC_ESCAPE_BYTES);
    memcpy(file->mark + SYNC_ESCAPE_BYTES, sync.data, sync.length);
}

static bool check_values(SyncFile *file, Bytes value_class, Error *error) {
    bool is_rc_file = !value_class.length || bytes_start_with(value_class, bytes_of(RC_FILE_CLASS));
    if (is_rc_file != file->is_rc_file)
        return refuse_other_format(file->is_rc_file ? "an RCFile" : "a SequenceFile", 0, error);
    file->has_text_values = bytes_equal(value_class, bytes_of("org.apache.hadoop.io.Text"));
    return is_rc_file || file->has_text_values ||
           bytes_equal(value_class, bytes_of("org.apache.hadoop.io.BytesWritable")) ||
           error_set(
               error,
               "its values are of the class %.*s, and only Text and BytesWritable are supported",
               BYTES_FORMAT(value_class));
}

static bool open_header(SyncFile *file, Arena *arena, Error *error) {
    WireReader reader = {.failed = true};
    Bytes value_class;
    Bytes codec_class;
    for (size_t size = FIRST_HEADER_BYTES; reader.failed; size *= 16) {
        reader = (WireReader){0};
        if (size > MOST_HEADER_BYTES)
            return refuse_corrupt("the header", 0, error);
        if (!file_window_peek(&file->window, 0, size, &reader.bytes, error))
            return false;
        if (!bytes_start_with(reader.bytes, bytes_of(SEQUENCE_FILE_SIGNATURE)) &&
            !bytes_start_with(reader.bytes, bytes_of(RC_FILE_SIGNATURE)))
            return refuse_other_format(file->is_rc_file ? "an RCFile" : "a SequenceFile", 0, error);
        read_header(file, &reader, &value_class, &codec_class);
    }
    file->offset = reader.offset;
    const Codec *codec = codec_class.length ? codec_of_class(codec_class, error) : NULL;
    return (codec || !codec_class.length) && check_values(file, value_class, error) &&
           coder_open(&file->coder, codec, arena, error);
}

bool sync_file_start(SyncFile *file, const Context *context, const FileSplit *split,
                     bool is_rc_file, Arena *arena, Error *error) {
    InputFile *input = fs_open(context, &split->file, arena, error);
    if (!input)
        return false;
    fs_expect_end(input, split->end);
    file_window_attach(&file->window, input, split->file.size);
    file->is_rc_file = is_rc_file;
    file->end = split->end;
    return open_header(file, arena, error) &&
           (!split->start || file_window_find(&file->window, (Bytes){file->mark, SYNC_MARK_BYTES},
                                              max_size(split->start, file->offset), split->end,
                                              &file->offset, error));
}

bool sync_file_pass_marks(SyncFile *file, Error *error) {
    while (!sync_file_has_ended(file)) {
        Bytes bytes;
        if (!file_window_peek(&file->window, file->offset, SYNC_MARK_BYTES, &bytes, error))
            return false;
        if (!bytes_start_with(bytes, bytes_of(SYNC_ESCAPE)))
            break;
        if (!bytes_start_with(bytes, (Bytes){file->mark, SYNC_MARK_BYTES}))
            return refuse_corrupt("the sync mark", file->offset, error);
        file->offset =
            file->offset < file->end ? file->offset + SYNC_MARK_BYTES : file->window.file_size;
    }
    return true;
}

void sync_file_write_mark(Buffer *buffer) {
    buffer_append_text(buffer, SYNC_ESCAPE WRITTEN_SYNC);
}
