#include "formats/text_file.h"

#include "formats/line_reader.h"

enum {
    MOST_SKIPPED_LINES = 1000000,
    // Each split reads the header to learn where it ends.
    MOST_SKIPPED_LINES_TO_SPLIT = 1000,
    SAMPLE_BYTES = 32 << 10,
};

typedef struct TextLayout {
    int64_t header_count;
    int64_t footer_count;
    Bytes delimiter; // empty for line breaks
} TextLayout;

typedef struct TextFile {
    const RowSchema *schema;
    TextLayout layout;
    const Serde *serde;
    void *serde_state;
    LineReader *lines;
    Records records; // as the SerDe has them
    bool decodes;    // any column
} TextFile;

static bool read_layout(const RowSchema *schema, TextLayout *layout, Error *error) {
    const char *key = "textinputformat.record.delimiter";
    const Property *delimiter = properties_find(&schema->options, key);
    if (!delimiter)
        delimiter = properties_find(schema->context->settings, key);
    *layout = (TextLayout){.delimiter = delimiter ? delimiter->value : (Bytes){"", 0}};
    return properties_read_integer(&schema->options, "skip.header.line.count", 0,
                                   MOST_SKIPPED_LINES, &layout->header_count, error) &&
           properties_read_integer(&schema->options, "skip.footer.line.count", 0,
                                   MOST_SKIPPED_LINES, &layout->footer_count, error);
}

static void *open_text(const RowSchema *schema, Arena *arena, Error *error) {
    TextFile *text =
        ARENA_MAKE(arena, TextFile, .schema = schema, .serde = serde_find(schema, error));
    if (!text->serde || !read_layout(schema, &text->layout, error))
        return NULL;
    text->serde_state = text->serde->open(schema, arena, error);
    return text->serde_state ? text : NULL;
}

// Planning.

// With a delimiter such as "||", where records start depends on where reading does.
static bool overlaps_itself(Bytes delimiter) {
    for (size_t shift = 1; shift < delimiter.length; shift++) {
        if (bytes_start_with(delimiter, bytes_after(delimiter, shift)))
            return true;
    }
    return false;
}

static bool is_splittable(const RowSchema *schema, const FileEntry *file, bool *splits,
                          Error *error) {
    const Codec *codec;
    TextLayout layout;
    if (!codec_of_file(file->location, &codec, error) || !read_layout(schema, &layout, error))
        return false;
    *splits = !codec && !overlaps_itself(layout.delimiter) &&
              layout.header_count + layout.footer_count <= MOST_SKIPPED_LINES_TO_SPLIT;
    return true;
}

// A file that cannot be read has no estimate, and fails when it is scanned.
static uint64_t estimate_rows(const RowSchema *schema, const FileEntry *file, Arena *arena) {
    Error ignored;
    const Codec *codec;
    TextLayout layout;
    InputFile *input = fs_open(schema->context, file, arena, &ignored);
    if (!input || !codec_of_file(file->location, &codec, &ignored) ||
        !read_layout(schema, &layout, &ignored))
        return 0;
    ByteStream stream = byte_stream_of_file(arena, input, 0, file->size);
    size_t size = SAMPLE_BYTES;
    if (codec) {
        stream = byte_stream_decompress(arena, stream, codec);
        size *= 8; // a codec works ahead of what it gives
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
    uint64_t sampled = codec ? byte_stream_compressed_offset(stream) : length;
    return (uint64_t)((UInt128)max_size(count, 1) * file->size / max_size(sampled, 1));
}

// Reading.

static bool is_wide_text(Bytes start) {
    return start.length >= 4 &&
           ((bytes_start_with(start, bytes_of("\xFF\xFE")) && !start.data[3]) ||
            (bytes_start_with(start, bytes_of("\xFE\xFF")) && !start.data[2]));
}

static bool check_is_text(Bytes start, Error *error) {
    // Only starts that no table's first row is likely to have.
    static const struct {
        const char *signature;
        const char *kind;
        const char *hint;
    } others[] = {
        {"\x1F\x8B\x08", "compressed with gzip", "end its name with .gz."},
        {"\x28\xB5\x2F\xFD", "compressed with Zstandard", "decompress it."},
        {"\x04\x22\x4D\x18", "compressed with LZ4", "decompress it."},
        {"\xFD"
         "7zXZ",
         "compressed with xz", "decompress it."},
        {"BZh91AY&SY", "compressed with bzip2", "decompress it."},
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
    error_set(error, "it is in UTF-16 or UTF-32, which is not supported");
    return error_hint(error, "save it as UTF-8.");
}

static void *open_reader(const RowSchema *schema, IndexList columns, bool wants_offsets,
                         Arena *arena, Error *error) {
    TextFile *text = open_text(schema, arena, error);
    const TextKernels *kernels = text ? text_kernels_choose(schema->context, error) : NULL;
    if (!kernels)
        return NULL;
    text->decodes = columns.count > 0;
    bool finds_fields = text->decodes && text->serde->field_separator;
    text->lines = line_reader_create(
        arena, (LineOptions){
                   .kernels = kernels,
                   .delimiter = text->layout.delimiter,
                   .separator = finds_fields ? text->serde->field_separator(text->serde_state)
                                             : NO_SEPARATOR,
                   .footer_count = (size_t)text->layout.footer_count,
                   .only_counts = !text->decodes && !wants_offsets,
                   .check_start = check_is_text,
               });
    return text;
}

static bool start_split(void *reader, const FileSplit *split, Arena *arena, Error *error) {
    TextFile *text = reader;
    const Codec *codec;
    InputFile *file = fs_open(text->schema->context, &split->file, arena, error);
    if (!file || !codec_of_file(split->file.location, &codec, error))
        return false;
    ByteStream stream = byte_stream_of_file(arena, file, 0, split->file.size);
    if (codec)
        line_reader_start(text->lines, byte_stream_decompress(arena, stream, codec), 0, UINT64_MAX);
    else
        line_reader_start(text->lines, stream, 0, split->end);
    uint64_t first_offset;
    if (!line_reader_skip(text->lines, (size_t)text->layout.header_count, &first_offset, error))
        return false;
    if (first_offset >= split->start)
        return true;
    // The record that is under way just before the split belongs to an earlier one.
    uint64_t before =
        split->start - min_size(max_size(text->layout.delimiter.length, 1), split->start);
    line_reader_start(text->lines, byte_stream_of_file(arena, file, before, split->file.size),
                      before, split->end);
    return line_reader_skip(text->lines, 1, &first_offset, error);
}

static bool next_batch(void *reader, size_t *row_count, Error *error) {
    TextFile *text = reader;
    if (!line_reader_next(text->lines, &text->records, error))
        return false;
    *row_count = text->records.count;
    return !*row_count || !text->decodes || !text->serde->start_batch ||
           text->serde->start_batch(text->serde_state, &text->records, error);
}

static const Column *read_column(void *reader, size_t column, Selection rows, Arena *arena,
                                 Error *error) {
    TextFile *text = reader;
    return text->serde->read_column(text->serde_state, &text->records, column, rows, arena, error);
}

static uint64_t row_offset(const void *reader, size_t row) {
    return line_reader_offset(((const TextFile *)reader)->lines, row);
}

// Writing.

static void *open_writer(const RowSchema *schema, Arena *arena, Error *error) {
    TextFile *text = open_text(schema, arena, error);
    if (!text || text->serde->write)
        return text;
    error_set(error, "%s can only read", text->serde->name);
    return NULL;
}

static Bytes terminator_of(const TextFile *text) {
    return text->layout.delimiter.length ? text->layout.delimiter : bytes_of("\n");
}

static void append_blank_lines(const TextFile *text, int64_t count, Buffer *buffer) {
    for (int64_t i = 0; i < count; i++)
        buffer_append(buffer, terminator_of(text));
}

// Without the lines that readers skip, they would skip rows. The first gets the columns' names.
static bool start_file(void *writer, FormatFile *file, UNUSED Error *error) {
    const TextFile *text = writer;
    int separator = text->serde->field_separator ? text->serde->field_separator(text->serde_state)
                                                 : NO_SEPARATOR;
    bool names_columns =
        text->layout.header_count && !text->layout.delimiter.length && separator != NO_SEPARATOR;
    for (size_t i = 0; names_columns && i < text->schema->columns.count; i++) {
        const char *name = text->schema->columns.items[i].name;
        if (i)
            buffer_append_byte(&file->bytes, (char)separator);
        buffer_append(&file->bytes, (Bytes){name, strcspn(name, "\r\n")});
    }
    append_blank_lines(text, text->layout.header_count, &file->bytes);
    return true;
}

static bool check_delimiters(const RecordSink *sink, size_t start, size_t count, Error *error) {
    Bytes delimiter = sink->terminator;
    for (size_t i = 0; i < count; start = sink->ends[i++]) {
        if (memmem(sink->buffer->data + start, sink->ends[i] - start - 1, delimiter.data,
                   delimiter.length)) {
            error_set(error, "a row could not be read back, because it holds the record delimiter");
            return error_hint(error, "choose another textinputformat.record.delimiter.");
        }
    }
    return true;
}

// Readers drop one byte-order mark, and refuse what looks like another kind of file. A mark in
// front keeps a first row from either.
static void protect_start(Buffer *buffer) {
    Bytes mark = bytes_of("\xEF\xBB\xBF");
    Error ignored;
    Bytes start = {buffer->data, buffer->length};
    if (!bytes_start_with(start, mark) && check_is_text(start, &ignored))
        return;
    buffer_reserve(buffer, mark.length);
    memmove(buffer->data + mark.length, buffer->data, buffer->length);
    memcpy(buffer->data, mark.data, mark.length);
    buffer->length += mark.length;
}

static bool write_rows(void *writer, FormatFile *file, const Batch *batch, Selection rows,
                       Error *error) {
    TextFile *text = writer;
    size_t ends[BATCH_ROWS];
    RecordSink sink = {&file->bytes, terminator_of(text),
                       text->layout.delimiter.length ? ends : NULL};
    size_t start = file->bytes.length;
    if (!text->serde->write(text->serde_state, batch, rows, sink, error) ||
        (sink.ends && !check_delimiters(&sink, start, rows.count, error)))
        return false;
    if (!file->row_count)
        protect_start(&file->bytes);
    return true;
}

static bool finish_file(void *writer, FormatFile *file, UNUSED Error *error) {
    const TextFile *text = writer;
    append_blank_lines(text, text->layout.footer_count, &file->bytes);
    return true;
}

const Format text_file_format = {
    .name = "textfile",
    .input_class = "org.apache.hadoop.mapred.TextInputFormat",
    .output_class = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
    .default_serde = LAZY_SIMPLE_SERDE_CLASS,
    .is_splittable = is_splittable,
    .estimate_rows = estimate_rows,
    .reader = {open_reader, start_split, next_batch, read_column, row_offset},
    .writer = {open_writer, start_file, write_rows, finish_file},
};
