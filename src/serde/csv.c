// OpenCSVSerde: fields that may be quoted. All of its columns are strings.
#include "serde/builtins.h"
#include "serde/field_table.h"
#include "serde/quoting.h"
#include "types/text_cells.h"
#include "types/text_format.h"

typedef struct Csv {
    FieldTable table; // for a batch whose fields the container did not find
    FieldSyntax syntax;
    char quote_escape; // what is written before a quote
    bool quotes_all;
    bool has_null_text; // which counts only without quotes
    bool is_regular;    // each record of the batch has a field for each column
    Buffer *unquoted;
    const Batch *batch; // that is being written
} Csv;

static bool derive_columns(RowSchema *schema, Arena *arena, UNUSED Error *error) {
    FieldList strings = {0};
    FOR_EACH (field, schema->columns)
        LIST_PUSH(arena, strings, {field->name, type_of(TYPE_STRING), field->comment});
    schema->columns = strings;
    return true;
}

// An empty value turns the character off.
static bool read_character(const Properties *options, const char *key, char fallback, bool *is_on,
                           char *character, Error *error) {
    const Property *property = properties_find(options, key);
    *character = (char)(property ? property->value.data[0] : fallback);
    *is_on = *character != '\0';
    return ((uint8_t)*character < 0x80 && *character != '\n' && *character != '\r') ||
           error_set(error, "%s must be an ASCII character other than a line break", key);
}

static bool read_syntax(const Properties *options, Csv *csv, Error *error) {
    FieldSyntax *syntax = &csv->syntax;
    if (!read_character(options, "separatorChar", ',', &syntax->has_separator, &syntax->separator,
                        error) ||
        !read_character(options, "quoteChar", '"', &syntax->has_quote, &syntax->quote, error) ||
        !read_character(options, "escapeChar", '\\', &syntax->has_escape, &syntax->escape, error))
        return false;
    syntax->has_separator = true;
    syntax->has_escape &= syntax->escape != syntax->quote;
    csv->quote_escape =
        (char)(syntax->has_escape && properties_find(options, "escapeChar") ? syntax->escape
                                                                            : syntax->quote);

    if ((syntax->has_quote && syntax->separator == syntax->quote) ||
        (syntax->has_escape && syntax->separator == syntax->escape))
        return error_set(error, "separatorChar must differ from quoteChar and escapeChar");
    return properties_read_boolean(options, "applyQuotesToAll", &csv->quotes_all, error);
}

static void *open_serde(const RowSchema *schema, Arena *arena, Error *error) {
    LazyCodec *codec = lazy_codec_create_plain(schema->context, &schema->options, arena, error);
    if (!codec)
        return NULL;
    FOR_EACH (field, schema->columns) {
        if (type_is_nested(field->type)) {
            error_set(error, "OpenCSVSerde cannot have column \"%s\" of a nested type",
                      field->name);
            return NULL;
        }
    }
    Csv *csv = ARENA_MAKE(arena, Csv, .table = field_table_create(schema, codec, arena),
                          .quotes_all = true, .has_null_text = codec->has_null_text,
                          .unquoted = buffer_create(arena));
    codec->has_null_text = false;
    return read_syntax(&schema->options, csv, error) ? csv : NULL;
}

static FieldSyntax field_syntax(const void *csv) {
    return ((const Csv *)csv)->syntax;
}

// Reading any record, a byte at a time, as the opencsv library does.

typedef struct FieldReading {
    const FieldSyntax *syntax;
    Bytes record;
    size_t place;
    bool takes_stray_quotes; // as text, when they would leave the record's last quote open
    char *start;             // of the field's value
    char *next;
} FieldReading;

static bool is_blank(Bytes text) {
    return text.length && !bytes_trim(text).length;
}

// A quote that neither starts nor ends its field is kept, or else drops the spaces before it.
static void take_quote(FieldReading *reading, bool is_stray) {
    const char *here = reading->record.data + reading->place;
    char separator = reading->syntax->separator;
    bool is_inner = reading->place > 2 && here[-1] != separator &&
                    reading->place + 1 < reading->record.length && here[1] != separator;
    if (is_inner && is_blank(bytes_between(reading->start, reading->next)))
        reading->next = reading->start;
    else if (is_inner || is_stray)
        *reading->next++ = *here;
}

// Stops at the separator or the end. False if a quote is open there.
static bool read_field(FieldReading *reading) {
    FieldSyntax syntax = *reading->syntax;
    Bytes record = reading->record;
    bool is_in_quotes = false;
    bool has_text = false;
    for (; reading->place < record.length; reading->place++) {
        const char *here = record.data + reading->place;
        bool is_quote = syntax.has_quote && *here == syntax.quote;
        bool is_escape = syntax.has_escape && *here == syntax.escape;
        if (*here == syntax.separator && !is_in_quotes)
            break;
        if (!is_quote && !is_escape) {
            *reading->next++ = *here;
            has_text = true;
        } else if ((is_in_quotes || has_text) && reading->place + 1 < record.length &&
                   ((syntax.has_quote && here[1] == syntax.quote) ||
                    (is_escape && here[1] == syntax.escape))) {
            *reading->next++ = record.data[++reading->place];
        } else if (is_quote) {
            bool is_stray = reading->takes_stray_quotes && !is_in_quotes &&
                            bytes_trim(bytes_between(reading->start, reading->next)).length;
            take_quote(reading, is_stray);
            is_in_quotes ^= !is_stray;
        }
    }
    return !is_in_quotes;
}

static bool is_null_text(const Csv *csv, Bytes field) {
    return csv->has_null_text && bytes_equal(field, csv->table.codec->null_text);
}

// The values go to the end of `unquoted`.
static bool read_record(const Csv *csv, Bytes record, size_t row, bool takes_stray_quotes,
                        uint32_t *field_count) {
    FieldReading reading = {.syntax = &csv->syntax,
                            .record = record,
                            .takes_stray_quotes = takes_stray_quotes,
                            .next = buffer_reserve(csv->unquoted, record.length)};
    const char *data = csv->unquoted->data + RECORDS_PADDING;
    size_t column = 0;
    for (; record.length && reading.place <= record.length; reading.place++, column++) {
        size_t first = reading.place;
        reading.start = reading.next;
        if (!read_field(&reading) && !takes_stray_quotes)
            return false;
        if (column < csv->table.needed_count)
            field_table_set(&csv->table, row, column,
                            is_null_text(csv, (Bytes){record.data + first, reading.place - first})
                                ? (Span){0}
                                : span_between(data, reading.start, reading.next));
    }
    field_table_clear(&csv->table, row, column);
    *field_count = (uint32_t)column;
    csv->unquoted->length = (size_t)(reading.next - csv->unquoted->data);
    return true;
}

// These are the signs of a value that lacks its quotes, and of another separator or a title.
static void notice_odd_records(const Csv *csv, const Records *records,
                               const uint32_t *field_counts) {
    const RowSchema *schema = csv->table.schema;
    Unreadable long_records = {0};
    bool has_short = false;
    for (size_t row = 0; row < records->count; row++) {
        has_short |= field_counts[row] < schema->columns.count;
        if (field_counts[row] > schema->columns.count && !long_records.count++)
            long_records.example = records_bytes(records, row);
    }
    notices_count_records(schema->context->notices, schema->table_name,
                          "had more fields than there are columns", long_records.count,
                          long_records.example);
    if (has_short)
        notices_add(schema->context->notices,
                    "\"%s\" has lines that are blank or have too few fields for separatorChar "
                    "'%c', so their last columns are NULL",
                    schema->table_name, csv->syntax.separator);
}

static bool start_batch(void *opaque, Records *records, UNUSED Error *error) {
    Csv *csv = opaque;
    // Without quotes, the container does not look for escapes.
    records->has_fields &= csv->syntax.has_quote || !csv->syntax.has_escape;
    uint32_t field_counts[BATCH_ROWS];
    uint32_t differences = 0;
    padded_clear(csv->unquoted);
    for (size_t row = 0; records->has_fields && row < records->count; row++)
        field_counts[row] = records->lasts[row] - records->firsts[row];
    for (size_t row = 0; !records->has_fields && row < records->count; row++) {
        if (!read_record(csv, records_bytes(records, row), row, false, &field_counts[row]))
            read_record(csv, records_bytes(records, row), row, true, &field_counts[row]);
    }
    csv->table.data = padded_bytes(csv->unquoted).data;
    for (size_t row = 0; row < records->count; row++)
        differences |= field_counts[row] ^ (uint32_t)csv->table.schema->columns.count;
    csv->is_regular = !differences;
    if (differences)
        notice_odd_records(csv, records, field_counts);
    return true;
}

// Reading records whose fields have been found.

static inline Span strip_quotes(FieldSyntax syntax, const char *data, Span span) {
    uint32_t is_quoted = syntax.has_quote & (data[span.start] == syntax.quote);
    return (Span){span.start + is_quoted, span.next - is_quoted};
}

static Span locate_field(const Csv *csv, const Records *records, size_t row, size_t column) {
    size_t mark = records->firsts[row] + column;
    if (mark >= records->lasts[row])
        return (Span){0};
    Span span = {records->marks[mark], records->marks[mark + 1]};
    bool is_blank_line = !column && span.next == span.start + 1 && mark + 1 == records->lasts[row];
    if (is_blank_line || is_null_text(csv, span_bytes(records->data, span)))
        return (Span){0};
    return strip_quotes(csv->syntax, records->data, span);
}

static void locate_fields(const Csv *csv, const Records *records, size_t column, Selection rows,
                          Span *restrict spans) {
    if (!csv->is_regular || csv->has_null_text || csv->table.schema->columns.count == 1) {
        for (size_t i = 0; i < rows.count; i++)
            spans[i] = locate_field(csv, records, selection_row(rows, i), column);
        return;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t *marks = records->marks + records->firsts[selection_row(rows, i)] + column;
        spans[i] = strip_quotes(csv->syntax, records->data, (Span){marks[0], marks[1]});
    }
}

// Gives the data that the spans are in afterwards.
static const char *halve_quotes(char quote, const char *data, Span *spans, size_t count,
                                Arena *arena) {
    size_t size = 0;
    bool has_any = false;
    for (size_t row = 0; row < count; row++) {
        Bytes text = spans[row].next ? span_bytes(data, spans[row]) : bytes_of("");
        size += text.length;
        has_any = has_any || memchr(text.data, quote, text.length);
    }
    if (!has_any)
        return data;
    char *copy =
        (char *)arena_allocate(arena, RECORDS_PADDING + size + RECORDS_PADDING) + RECORDS_PADDING;
    char *next = copy;
    for (Span *span = spans; span < spans + count; span++) {
        char *start = next;
        for (size_t place = span->start; place + 1 < span->next;
             place += 1 + (data[place] == quote))
            *next++ = data[place];
        *span = span->next ? span_between(copy, start, next) : *span;
    }
    return copy;
}

static const Column *read_column(void *opaque, const Records *records, size_t column,
                                 Selection rows, Arena *arena, Error *error) {
    const Csv *csv = opaque;
    if (!records->has_fields)
        return field_table_read_column(opaque, records, column, rows, arena, error);
    Span *restrict spans = arena_allocate(arena, (rows.count + KERNEL_SLACK) * sizeof *spans);
    locate_fields(csv, records, column, rows, spans);
    LazyDecoder decoder = {.codec = csv->table.codec, .data = records->data, .arena = arena};
    if (records->has_doubled_quotes)
        decoder.data = halve_quotes(csv->syntax.quote, records->data, spans, rows.count, arena);
    return lazy_decode_column(&decoder, csv->table.schema, column, spans, rows.count);
}

// Writing.

typedef char Block __attribute__((vector_size(16)));

// What a value holds.
typedef struct Specials {
    bool has_ender;   // a separator or a line break
    bool has_escaped; // a quote or an escape
} Specials;

static inline bool has_any(Block found) {
    uint64_t words[2];
    memcpy(words, &found, sizeof words);
    return words[0] | words[1];
}

// The text is padded.
static inline Specials find_specials(FieldSyntax syntax, Bytes text) {
    const Block places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Block enders = {0};
    Block escaped = {0};
    for (size_t done = 0; done < text.length; done += sizeof(Block)) {
        Block block;
        memcpy(&block, text.data + done, sizeof block);
        Block inside = places < (char)min_size(text.length - done, sizeof block);
        enders |= ((block == syntax.separator) | (block == '\n') | (block == '\r')) & inside;
        escaped |= (((block == syntax.quote) & (char)-syntax.has_quote) |
                    ((block == syntax.escape) & (char)-syntax.has_escape)) &
                   inside;
    }
    return (Specials){has_any(enders), has_any(escaped)};
}

static char *copy_escaped(const Csv *csv, char *next, Bytes text) {
    FieldSyntax syntax = csv->syntax;
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == syntax.quote)
            *next++ = csv->quote_escape;
        else if (syntax.has_escape && text.data[i] == syntax.escape)
            *next++ = syntax.escape;
        *next++ = text.data[i];
    }
    return next;
}

static Bytes null_text_of(const Csv *csv) {
    return csv->has_null_text ? csv->table.codec->null_text : bytes_of("");
}

// Puts the plain text of the rows in `unquoted`, with padding after it.
static void write_unquoted(const Csv *csv, const Column *column, Selection rows, size_t *ends) {
    Bytes null_text = null_text_of(csv);
    Buffer *plain = csv->unquoted;
    plain->length = 0;
    bool is_done = text_append_cells(plain, column, rows, null_text, ends);
    for (size_t i = 0; !is_done && i < rows.count; ends[i++] = plain->length) {
        if (column_is_null(column, selection_row(rows, i)))
            buffer_append(plain, null_text);
        else
            text_append_value(plain, column, selection_row(rows, i), csv->table.codec->zone);
    }
    buffer_reserve(plain, RECORDS_PADDING);
}

// A short cut for cells that are all quoted or all bare, with no escapes. False writes nothing.
static bool write_alike(const Csv *csv, const Column *column, Selection rows, Buffer *cells,
                        size_t *ends) {
    FieldSyntax syntax = csv->syntax;
    char quote = (char)(csv->quotes_all ? syntax.quote : '\0');
    size_t first = cells->length;
    if ((!quote && (csv->has_null_text || csv->table.schema->columns.count == 1)) ||
        !text_append_quoted_cells(cells, column, rows, null_text_of(csv), quote, ends))
        return false;
    const TextKernels *kernels = csv->table.codec->kernels;
    Bytes text = bytes_after(buffer_bytes(cells), first);
    bool are_alike = (quote || !kernels->count_bytes(text, syntax.separator, '\n', '\r')) &&
                     kernels->count_bytes(text, syntax.quote, syntax.escape, syntax.escape) ==
                         (quote ? cells_count_quotes(column, rows) : 0);
    cells->length = are_alike ? cells->length : first;
    return are_alike;
}

static bool write_cells(void *opaque, size_t index, Selection rows, Buffer *cells, size_t *ends,
                        Error *error) {
    const Csv *csv = opaque;
    const FieldSyntax syntax = csv->syntax;
    const FieldList *fields = &csv->table.schema->columns;
    const Column *column = csv->batch->columns[index];
    if (write_alike(csv, column, rows, cells, ends))
        return true;
    write_unquoted(csv, column, rows, ends);
    const char *plain = csv->unquoted->data;
    char *next = buffer_reserve(cells, 2 * (csv->unquoted->length + rows.count + sizeof(Block)));
    for (size_t i = 0, start = 0; i < rows.count; i++) {
        Bytes text = {plain + start, ends[i] - start};
        bool is_value = !column_is_null(column, selection_row(rows, i));
        Specials specials = find_specials(syntax, text);
        bool needs_quotes =
            is_value & (specials.has_ender | specials.has_escaped | is_null_text(csv, text));
        if (!syntax.has_quote && needs_quotes)
            return error_set(
                error,
                "cannot write column \"%s\": a value could not be read back without a quoteChar",
                fields->items[index].name);
        bool is_quoted = syntax.has_quote & is_value &
                         (needs_quotes | csv->quotes_all | (fields->count + text.length == 1));
        *next = syntax.quote;
        next += is_quoted;
        if (is_value & specials.has_escaped)
            next = copy_escaped(csv, next, text);
        else if (text.length <= 2 * sizeof(Block))
            next = (char *)memcpy(next, text.data, 2 * sizeof(Block)) + text.length;
        else
            next = mempcpy(next, text.data, text.length);
        *next = syntax.quote;
        next += is_quoted;
        start = ends[i];
        ends[i] = (size_t)(next - cells->data);
    }
    cells->length = (size_t)(next - cells->data);
    return true;
}

static bool write_records(void *opaque, const Batch *batch, Selection rows, RecordSink sink,
                          Error *error) {
    Csv *csv = opaque;
    CellSource source = {write_cells, csv, csv->table.schema->columns.count, csv->syntax.separator,
                         .terminator = sink.terminator};
    size_t own_ends[BATCH_ROWS];
    size_t *ends = sink.ends ? sink.ends : own_ends;
    size_t start = sink.buffer->length;
    csv->batch = batch;
    if (!cells_append_rows(&source, rows, sink.buffer, ends, error))
        return false;
    for (size_t i = 0; i < rows.count; start = ends[i++]) {
        Bytes record = {sink.buffer->data + start, ends[i] - start - sink.terminator.length};
        if (record.length > QUOTED_MAX_BYTES && !sink_check_line(sink, record, error))
            return false;
    }
    return true;
}

const Serde csv_serde = {
    .name = "OpenCSVSerde",
    .quotes_line_breaks = true,
    .derive_columns = derive_columns,
    .open = open_serde,
    .choose_columns = field_table_choose_columns,
    .field_syntax = field_syntax,
    .start_batch = start_batch,
    .read_column = read_column,
    .write = write_records,
};
