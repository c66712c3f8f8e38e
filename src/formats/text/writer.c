#include "codec/base64.h"
#include "formats/output_codec.h"
#include "formats/text/text.h"
#include "serde/kernels.h"

enum {
    COMPRESSED_PIECE_BYTES = 880 << 10
};

// Lines collect in the file's pending bytes, unless they need no more work.
typedef struct TextWriting {
    const RowSchema *schema;
    TextLayout layout;
    RecordEncoder encoder;
    Coder coder;
    Charset *stream_charset; // if line breaks are converted too
    bool is_base64;
    Bytes signature;
    Buffer *scratch;
    Buffer *signed_record;
} TextWriting;

static TextWriting *open_text(const RowSchema *schema, Arena *arena, Error *error) {
    TextWriting *text =
        ARENA_MAKE(arena, TextWriting, .schema = schema, .scratch = buffer_create(arena),
                   .signed_record = buffer_create(arena));
    return text_layout_read(schema, &text->layout, error) &&
                   record_encoder_open(&text->encoder, schema, arena, error) &&
                   output_coder_open(schema->context, &text->coder, arena, error)
               ? text
               : NULL;
}

void *text_open_writer(const RowSchema *schema, Arena *arena, Error *error) {
    TextWriting *text = open_text(schema, arena, error);
    if (!text)
        return NULL;
    Charset *charset = text->encoder.charset;
    if (charset && charset_is_foreign(charset) && !charset_marks_records(charset)) {
        text->stream_charset = charset;
        text->encoder.charset = NULL;
    }
    return text;
}

void *text_open_base64_writer(const RowSchema *schema, Arena *arena, Error *error) {
    TextWriting *text = open_text(schema, arena, error);
    if (!text)
        return NULL;
    const Property *signature = schema_option(schema, "base64.text.output.format.signature");
    text->is_base64 = true;
    text->signature = signature ? signature->value : bytes_of("");
    return text;
}

const char *text_suffix(const void *writer) {
    const Codec *codec = ((const TextWriting *)writer)->coder.codec;
    return codec ? codec->suffix : "";
}

static Buffer *lines_of(const TextWriting *text, FormatFile *file) {
    return text->coder.codec || text->stream_charset ? &file->pending : &file->bytes;
}

static Bytes terminator_of(const TextWriting *text) {
    return text->layout.delimiter.length ? text->layout.delimiter : bytes_of("\n");
}

// Writes lines that no reader takes for rows. All but the first are blank.
static bool append_skipped_lines(const TextWriting *text, Bytes first, int64_t count, Buffer *lines,
                                 Error *error) {
    for (int64_t i = 0; i < count; i++, first.length = 0) {
        if (text->is_base64 || !text->encoder.charset)
            buffer_append(lines, first);
        else if (!charset_encode(text->encoder.charset, first, lines, error))
            return false;
        buffer_append(lines, terminator_of(text));
    }
    return true;
}

// Without the lines that readers skip, they would skip rows. The first gets the columns' names.
bool text_start_file(void *writer, FormatFile *file, Error *error) {
    const TextWriting *text = writer;
    const Serde *serde = text->encoder.serde;
    FieldSyntax syntax =
        serde->field_syntax ? serde->field_syntax(text->encoder.state) : (FieldSyntax){0};
    Buffer *names = text->scratch;
    names->length = 0;
    for (size_t i = 0;
         syntax.has_separator && !text->layout.delimiter.length && i < text->schema->columns.count;
         i++) {
        const char *name = text->schema->columns.items[i].name;
        if (i)
            buffer_append_byte(names, syntax.separator);
        buffer_append(names,
                      (Bytes){name, strcspn(name, (char[]){'\r', '\n', syntax.quote, '\0'})});
    }
    if (text->coder.codec)
        buffer_append(&file->bytes, text->coder.codec->header);
    return append_skipped_lines(text, buffer_bytes(names), text->layout.header_count,
                                lines_of(text, file), error);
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

static bool check_binary_lines(Bytes lines, size_t count, Error *error) {
    if (portable_kernels.count_bytes(lines, '\n', '\r', '\r') == count)
        return true;
    error_set(error, "a row could not be read back, because its binary record holds a line break");
    return error_hint(error, "use STORED AS SEQUENCEFILE.");
}

// Readers drop one byte-order mark, and refuse what looks like another kind of file. A mark in
// front keeps a first row from either.
static void protect_start(Buffer *buffer) {
    Bytes mark = bytes_of("\xEF\xBB\xBF");
    Error ignored;
    Bytes start = {buffer->data, buffer->length};
    if (!bytes_start_with(start, mark) && text_check_start(start, &ignored))
        return;
    buffer_reserve(buffer, mark.length);
    memmove(buffer->data + mark.length, buffer->data, buffer->length);
    memcpy(buffer->data, mark.data, mark.length);
    buffer->length += mark.length;
}

static bool write_lines(const TextWriting *text, Buffer *lines, const Batch *batch, Selection rows,
                        Error *error) {
    size_t ends[BATCH_ROWS];
    RecordSink sink = {lines, terminator_of(text), text->layout.delimiter.length ? ends : NULL};
    size_t start = lines->length;
    if (!record_encoder_write(&text->encoder, batch, rows, sink, error))
        return false;
    if (sink.ends)
        return check_delimiters(&sink, start, rows.count, error);
    return !text->encoder.serde->is_binary ||
           check_binary_lines(bytes_after(buffer_bytes(lines), start), rows.count, error);
}

static bool write_base64(const TextWriting *text, Buffer *lines, const Batch *batch, Selection rows,
                         Error *error) {
    size_t ends[BATCH_ROWS];
    text->scratch->length = 0;
    if (!record_encoder_write(&text->encoder, batch, rows,
                              (RecordSink){text->scratch, bytes_of(""), ends}, error))
        return false;
    for (size_t i = 0, start = 0; i < rows.count; start = ends[i++]) {
        text->signed_record->length = 0;
        buffer_append(text->signed_record, text->signature);
        buffer_append(text->signed_record,
                      (Bytes){buffer_bytes(text->scratch).data + start, ends[i] - start});
        base64_append(lines, buffer_bytes(text->signed_record), true);
        buffer_append(lines, terminator_of(text));
    }
    return true;
}

bool text_write(void *writer, FormatFile *file, const Batch *batch, Selection rows, Error *error) {
    const TextWriting *text = writer;
    Buffer *lines = lines_of(text, file);
    if (!(text->is_base64 ? write_base64 : write_lines)(text, lines, batch, rows, error))
        return false;
    if (!file->row_count && !text->encoder.charset)
        protect_start(lines);
    return file->pending.length < COMPRESSED_PIECE_BYTES || text_flush(writer, file, error);
}

bool text_flush(void *writer, FormatFile *file, Error *error) {
    const TextWriting *text = writer;
    Bytes contents = buffer_bytes(&file->pending);
    file->pending.length = text->scratch->length = 0;
    if (!contents.length)
        return true;
    if (text->stream_charset) {
        if (!charset_encode(text->stream_charset, contents, text->scratch, error))
            return false;
        contents = buffer_bytes(text->scratch);
    }
    if (text->coder.codec && !format_check_block(contents.length, error))
        return false;
    if (text->coder.codec)
        text->coder.codec->compress(text->coder.state, contents, &file->bytes);
    else
        buffer_append(&file->bytes, contents);
    return true;
}

bool text_finish_file(void *writer, FormatFile *file, Error *error) {
    const TextWriting *text = writer;
    if (!append_skipped_lines(text, bytes_of(""), text->layout.footer_count, lines_of(text, file),
                              error) ||
        !text_flush(writer, file, error))
        return false;
    if (text->coder.codec)
        buffer_append(&file->bytes, text->coder.codec->trailer);
    return true;
}
