#include "formats/text/text.h"

#include "formats/builtins.h"
#include "formats/byte_stream.h"

enum {
    MOST_SKIPPED_LINES = 1000000,
    // Each split reads the header to learn where it ends.
    MOST_SKIPPED_LINES_TO_SPLIT = 1000,
    SAMPLE_BYTES = 32 << 10,
    // Finding where such a split starts can take a long read.
    QUOTED_SPLIT_SCALE = 4,
};

bool text_layout_read(const RowSchema *schema, TextLayout *layout, Error *error) {
    const Property *delimiter = schema_option(schema, "textinputformat.record.delimiter");
    *layout = (TextLayout){.delimiter = delimiter ? delimiter->value : (Bytes){"", 0}};
    return properties_read_integer(&schema->options, "skip.header.line.count", 0,
                                   MOST_SKIPPED_LINES, &layout->header_count, error) &&
           properties_read_integer(&schema->options, "skip.footer.line.count", 0,
                                   MOST_SKIPPED_LINES, &layout->footer_count, error);
}

static bool is_wide_text(Bytes start) {
    return start.length >= 4 &&
           ((bytes_start_with(start, bytes_of("\xFF\xFE")) && !start.data[3]) ||
            (bytes_start_with(start, bytes_of("\xFE\xFF")) && !start.data[2]));
}

bool text_check_start(Bytes start, Error *error) {
    // Only starts that no table's first row is likely to have.
    static const struct {
        const char *signature;
        const char *kind;
        const char *hint;
    } others[] = {
        {"\x1F\x8B\x08", "compressed with gzip", "end its name with .gz."},
        {"\x28\xB5\x2F\xFD", "compressed with Zstandard", "end its name with .zst."},
        {"\x04\x22\x4D\x18", "compressed with LZ4", "decompress it."},
        {"\3757zXZ", "compressed with xz", "decompress it."},
        {"BZh91AY&SY", "compressed with bzip2", "end its name with .bz2."},
        {"PK\x03\x04\x14", "a zip archive or a spreadsheet", "unpack it, or save it as text."},
        {"PAR1\x15", "a Parquet file", "check the table's STORED AS."},
        {"SEQ\x06", "a SequenceFile", "check the table's STORED AS."},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (bytes_start_with(start, bytes_of(others[i].signature))) {
            error_set(error, "it is not text, but %s", others[i].kind);
            return error_hint(error, "%s", others[i].hint);
        }
    }
    if (!is_wide_text(start))
        return true;
    error_set(error, "it is in UTF-16 or UTF-32, and the table is not");
    return error_hint(error,
                      "set the SerDe property serialization.encoding, or save the file as UTF-8.");
}

// With a delimiter such as "||", where records start depends on where reading does.
static bool overlaps_itself(Bytes delimiter) {
    for (size_t shift = 1; shift < delimiter.length; shift++) {
        if (bytes_start_with(delimiter, bytes_after(delimiter, shift)))
            return true;
    }
    return false;
}

// A table whose options are wrong fails when it is read.
static size_t split_scale(const RowSchema *schema, const FileEntry *file) {
    Error ignored;
    TextLayout layout;
    const Serde *serde = serde_find(schema, &ignored);
    const Codec *codec = codec_of_file(file->location);
    if (!serde || (codec && codec != &bzip2_codec) ||
        !text_layout_read(schema, &layout, &ignored) || overlaps_itself(layout.delimiter) ||
        layout.header_count + layout.footer_count > MOST_SKIPPED_LINES_TO_SPLIT)
        return 0;
    Arena *arena = arena_create();
    Charset *charset;
    bool is_whole = !charset_open(&schema->options, arena, &charset, &ignored) ||
                    (charset && (charset_is_foreign(charset) || serde->quotes_line_breaks));
    arena_destroy(arena);
    bool needs_context = serde->quotes_line_breaks || layout.delimiter.length ||
                         layout.header_count || layout.footer_count;
    if (is_whole || (codec && needs_context))
        return 0;
    return serde->quotes_line_breaks ? QUOTED_SPLIT_SCALE : 1;
}

// A file that cannot be read has no estimate, and fails when it is scanned.
static uint64_t estimate_rows(const RowSchema *schema, const FileEntry *file, Arena *arena) {
    Error ignored;
    Coder coder;
    TextLayout layout;
    InputFile *input = fs_open(schema->context, file, arena, &ignored);
    if (!input || !coder_open(&coder, codec_of_file(file->location), arena, &ignored) ||
        !text_layout_read(schema, &layout, &ignored))
        return 0;
    ByteStream stream = byte_stream_of_file(arena, input, 0, file->size);
    size_t size = SAMPLE_BYTES;
    if (coder.codec) {
        stream = byte_stream_decompress(arena, stream, coder);
        size *= 32; // a codec works ahead of what it gives
    }
    char *sample = arena_allocate(arena, size);
    size_t length;
    if (!byte_stream_read(stream, sample, size, size, &length, &ignored) || !length)
        return 0;
    Bytes end = layout.delimiter.length ? layout.delimiter
                                        : bytes_of(memchr(sample, '\n', length) ? "\n" : "\r");
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += sample[i] == end.data[end.length - 1];
    uint64_t sampled = coder.codec ? byte_stream_compressed_offset(stream) : length;
    return (uint64_t)((UInt128)max_size(count, 1) * file->size / max_size(sampled, 1));
}

#define TEXT_CLASSES                                           \
    .input_class = "org.apache.hadoop.mapred.TextInputFormat", \
    .output_class = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
#define TEXT_METHODS(open_reader, open_writer)                                                     \
    .split_scale = split_scale, .estimate_rows = estimate_rows,                                    \
    .reader = {open_reader, text_start_split, text_next_batch, text_read_column, text_row_offset}, \
    .writer = {                                                                                    \
        open_writer, text_suffix, text_start_file, text_write, text_flush, text_finish_file}

const Format text_file_format = {
    .name = "textfile",
    .default_serde = LAZY_SIMPLE_SERDE_CLASS,
    .serde_setting = "hive.default.serde",
    TEXT_CLASSES,
    TEXT_METHODS(text_open_reader, text_open_writer),
};

const Format json_file_format = {
    .name = "jsonfile",
    .default_serde = "org.apache.hadoop.hive.serde2.JsonSerDe",
    TEXT_CLASSES,
    TEXT_METHODS(text_open_reader, text_open_writer),
};

const Format base64_text_format = {
    .input_class = "org.apache.hadoop.hive.contrib.fileformat.base64.Base64TextInputFormat",
    .output_class = "org.apache.hadoop.hive.contrib.fileformat.base64.Base64TextOutputFormat",
    .default_serde = LAZY_SIMPLE_SERDE_CLASS,
    TEXT_METHODS(text_open_base64_reader, text_open_base64_writer),
};
