#include "codec/base64.h"
#include "formats/file_window.h"
#include "formats/line_reader.h"
#include "formats/text/bzip2_split.h"
#include "formats/text/quoted_split.h"
#include "formats/text/text.h"

#include <inttypes.h>

enum {
    LEAST_BYTES_TO_READ_AHEAD = 1 << 20,
    BZIP2_OFFSET_SCALE = 1 << 20,
};

typedef struct TextReader {
    const RowSchema *schema;
    TextLayout layout;
    RecordDecoder decoder;
    FieldSyntax syntax;
    Charset *stream_charset; // if whole files are converted, and not each record
    LineReader *lines;
    RecordList *decoded; // from Base64
    Bytes signature;     // that each such record starts with

    const FileSplit *split;
    InputFile *file;
    Arena *split_arena;
} TextReader;

static TextReader *open_text(const RowSchema *schema, const ReadRequest *request, bool is_base64,
                             Arena *arena, Error *error) {
    TextReader *text = ARENA_MAKE(arena, TextReader, .schema = schema,
                                  .decoded = is_base64 ? record_list_create(arena) : NULL);
    RecordDecoder *decoder = &text->decoder;
    const TextKernels *kernels = text_kernels_choose(schema->context, error);
    if (!kernels || !text_layout_read(schema, &text->layout, error) ||
        !record_decoder_open(decoder, schema, request->columns, arena, error))
        return NULL;
    if (!is_base64 && decoder->charset &&
        (charset_is_foreign(decoder->charset) || decoder->serde->quotes_line_breaks)) {
        text->stream_charset = decoder->charset;
        decoder->charset = NULL;
    }
    if (!is_base64 && !text->layout.delimiter.length)
        text->syntax = record_decoder_syntax(decoder);
    decoder->notices_odd_lines = decoder->serde->field_syntax &&
                                 !decoder->serde->quotes_line_breaks && schema->columns.count > 1;
    bool only_counts = !decoder->needs_records && !request->wants_offsets && !is_base64;
    text->lines = line_reader_create(
        arena, (LineOptions){
                   .kernels = kernels,
                   .delimiter = text->layout.delimiter,
                   .syntax = decoder->needs_records || text->syntax.has_quote ? text->syntax
                                                                              : (FieldSyntax){0},
                   .footer_count = (size_t)text->layout.footer_count,
                   .only_counts = only_counts,
                   .check_start = text_check_start,
               });
    return text;
}

void *text_open_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                       Error *error) {
    return open_text(schema, request, false, arena, error);
}

void *text_open_base64_reader(const RowSchema *schema, const ReadRequest *request, Arena *arena,
                              Error *error) {
    TextReader *text = open_text(schema, request, true, arena, error);
    const Property *signature = schema_option(schema, "base64.text.input.format.signature");
    if (text)
        text->signature = signature ? signature->value : bytes_of("");
    return text;
}

// The stream has an arena and a handle of its own, so that another thread can read it.
static bool open_contents(const TextReader *text, bool reads_ahead, ByteStream *stream,
                          Error *error) {
    const FileEntry *entry = &text->split->file;
    const Context *context = text->schema->context;
    const Codec *codec = codec_of_file(entry->location);
    Arena *arena = codec ? arena_create_child(text->split_arena) : text->split_arena;
    InputFile *file = codec ? fs_open(context, entry, arena, error) : text->file;
    Coder coder;
    if (!file || !coder_open(&coder, codec, arena, error))
        return false;
    fs_expect_end(file, text->split->end);
    *stream = byte_stream_of_file(arena, file, 0, entry->size);
    if (codec)
        *stream = byte_stream_decompress(arena, *stream, coder);
    if (codec && reads_ahead && context->thread_count > 1 &&
        entry->size >= LEAST_BYTES_TO_READ_AHEAD)
        *stream = byte_stream_read_ahead(text->split_arena, *stream);
    if (text->stream_charset)
        *stream =
            byte_stream_convert(text->split_arena, *stream, text->stream_charset, text->schema);
    return true;
}

static void start_at(const TextReader *text, uint64_t offset, uint64_t end) {
    line_reader_start(
        text->lines,
        byte_stream_of_file(text->split_arena, text->file, offset, text->split->file.size), offset,
        end);
}

// The offsets of its lines are only distinct, since where they are in the whole text is unknown.
static bool start_bzip2_split(const TextReader *text, Error *error) {
    ByteStream stream;
    InputFile *file = fs_open(text->schema->context, &text->split->file, text->split_arena, error);
    if (!file || !bzip2_split_open(file, text->split, &stream, text->split_arena, error))
        return false;
    line_reader_start(text->lines, stream, text->split->start * BZIP2_OFFSET_SCALE, UINT64_MAX);
    return true;
}

bool text_start_split(void *reader, const FileSplit *split, Arena *arena, Error *error) {
    TextReader *text = reader;
    text->split = split;
    text->split_arena = arena;
    bool is_compressed = codec_of_file(split->file.location);
    if (is_compressed && split->end - split->start < split->file.size)
        return start_bzip2_split(text, error);
    text->file = is_compressed ? NULL : fs_open(text->schema->context, &split->file, arena, error);
    ByteStream stream;
    if ((!is_compressed && !text->file) || !open_contents(text, true, &stream, error))
        return false;
    uint64_t start = split->start;
    uint64_t end = split->end < split->file.size ? split->end : UINT64_MAX;
    if (text->syntax.has_quote && !quoted_split_settle(text->file, split->file.size, text->syntax,
                                                       &start, &end, arena, error))
        return false;
    line_reader_start(text->lines, stream, 0, end);
    uint64_t first_offset = 0;
    if (text->layout.header_count &&
        !line_reader_skip(text->lines, (size_t)text->layout.header_count, &first_offset, error))
        return false;
    if (first_offset >= start)
        return true;
    if (text->syntax.has_quote) {
        start_at(text, start, end);
        return true;
    }
    // The record that is under way just before the split belongs to an earlier one.
    start_at(text, start - min_size(max_size(text->layout.delimiter.length, 1), start), end);
    return line_reader_skip(text->lines, 1, &first_offset, error);
}

// Only an error needs the number, so the lines before it are counted only then.
static bool name_line(const TextReader *text, size_t record, Error *error) {
    uint64_t offset = line_reader_offset(text->lines, record);
    ByteStream stream;
    Error ignored;
    uint64_t breaks;
    if (!text->file && text->split->start)
        return name_offset("a line in the blocks that start", text->split->start, error);
    if (text->layout.delimiter.length || !open_contents(text, false, &stream, &ignored) ||
        !byte_stream_count(stream, offset, '\n', &breaks, &ignored))
        return name_offset("the record", offset, error);
    return error_prefix(error, "line %" PRIu64 ", at byte %" PRIu64, breaks + 1, offset);
}

static bool decode_base64(TextReader *text, Error *error) {
    Records *records = &text->decoder.records;
    RecordList *list = text->decoded;
    record_list_clear(list);
    for (size_t row = 0; row < records->count; row++) {
        Bytes line = bytes_trim(records_bytes(records, row));
        size_t start = list->bytes->length;
        char *room = buffer_reserve(list->bytes, line.length);
        size_t length;
        records->failed = row;
        if (!base64_decode(line, room, &length))
            return error_set(error, "it is not Base64");
        list->bytes->length += length;
        record_list_end_record(list,
                               start + (bytes_start_with((Bytes){room, length}, text->signature)
                                            ? text->signature.length
                                            : 0));
    }
    *records = record_list_records(list);
    return true;
}

bool text_next_batch(void *reader, size_t *row_count, Error *error) {
    TextReader *text = reader;
    Records *records = &text->decoder.records;
    for (*row_count = 0; !*row_count; *row_count = records->count) {
        if (!line_reader_next(text->lines, records, error))
            return false;
        if (!records->count)
            break;
        if ((text->decoded && !decode_base64(text, error)) ||
            !record_decoder_start_batch(&text->decoder, error))
            return name_line(text, records->failed, error);
    }
    return true;
}

const Column *text_read_column(void *reader, size_t column, Selection rows, Arena *arena,
                               Error *error) {
    TextReader *text = reader;
    const Column *values = record_decoder_read(&text->decoder, column, rows, arena, error);
    if (!values)
        name_offset("in the lines that start", line_reader_offset(text->lines, 0), error);
    return values;
}

uint64_t text_row_offset(const void *reader, size_t row) {
    const TextReader *text = reader;
    return line_reader_offset(text->lines, records_origin(&text->decoder.records, row));
}
