#include "formats/line_reader.h"

#include "base/memory.h"
#include "serde/quoting.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    // With its marks, a block stays in the second-level cache.
    BLOCK_BYTES = 192 << 10,
    // Very wide lines get larger blocks, since each column of a batch has a cost of its own.
    LARGEST_BLOCK_BYTES = 8 * BLOCK_BYTES,
    FEWEST_BLOCK_LINES = 100,
    WIDE_LINE_FIELDS = 200,
    // For a header, or the rest of the last line.
    SMALL_READ_BYTES = 4 << 10,
    MARK_BYTES = 3,
};

struct LineReader {
    LineOptions options;
    char *memory;
    char *data; // in `memory`, aligned and padded
    size_t capacity;
    size_t block_bytes;
    LineIndex index;
    uint32_t *own_lasts; // for records that do not follow each other's last mark

    ByteStream stream;
    uint64_t base; // the stream offset of data[0]
    uint64_t end;
    size_t length;
    size_t rest; // where the bytes after this block's records start
    bool stream_has_ended;
    bool has_byte_order_mark;
    bool is_done; // no block comes after this one

    const uint32_t *lasts;
    bool has_fields;
    size_t count; // of records in the block
    size_t batch_start;
    size_t next;
};

static void release_reader(void *opaque) {
    LineReader *reader = opaque;
    free(reader->memory);
    free(reader->index.marks);
}

LineReader *line_reader_create(Arena *arena, LineOptions options) {
    LineReader *reader =
        ARENA_MAKE(arena, LineReader, .options = options, .block_bytes = BLOCK_BYTES);
    arena_on_release(arena, release_reader, reader);
    return reader;
}

// The arrays are sized for the worst case, but only the part in use is ever touched.
static void grow(LineReader *reader, size_t capacity) {
    char *memory = memory_allocate(capacity + (size_t)4 * RECORDS_PADDING);
    char *data = memory + RECORDS_PADDING + -(uintptr_t)memory % KERNEL_BLOCK_BYTES;
    if (reader->capacity)
        memcpy(data, reader->data, reader->length);
    release_reader(reader);
    size_t items = capacity + (size_t)2 * KERNEL_SLACK;
    reader->memory = memory;
    reader->data = data;
    reader->capacity = capacity;
    reader->index.marks = memory_allocate(4 * items * sizeof(uint32_t));
    reader->index.line_marks = reader->index.marks + 2 * items;
    reader->own_lasts = reader->index.marks + 3 * items;
}

void line_reader_start(LineReader *reader, ByteStream stream, uint64_t offset, uint64_t end) {
    reader->stream = stream;
    reader->base = offset;
    reader->end = end;
    reader->length = reader->rest = reader->count = reader->next = 0;
    reader->stream_has_ended = reader->has_byte_order_mark = reader->is_done = false;
    if (!reader->capacity)
        grow(reader, BLOCK_BYTES + 4 * SMALL_READ_BYTES);
}

// Keeps each byte as far from a cache line's start as it is in the file, which copies fastest.
static void keep_rest(LineReader *reader) {
    size_t kept = reader->length - reader->rest;
    size_t start = (reader->base + reader->rest) % KERNEL_BLOCK_BYTES;
    memmove(reader->data + start, reader->data + reader->rest, kept);
    reader->base += reader->rest - start;
    reader->rest = start;
    reader->length = start + kept;
}

static bool inspect_start(LineReader *reader, Error *error) {
    Bytes start = {reader->data, reader->length};
    reader->has_byte_order_mark = bytes_start_with(start, bytes_of("\xEF\xBB\xBF"));
    if (reader->has_byte_order_mark)
        reader->rest = MARK_BYTES;
    return !reader->options.check_start || reader->options.check_start(start, error);
}

// Reads at least as much as is kept, so that a long line is scanned only a few times over.
static bool read_more(LineReader *reader, size_t block_bytes, Error *error) {
    keep_rest(reader);
    size_t kept = reader->length - reader->rest;
    uint64_t offset = reader->base + reader->length;
    if (kept > LINE_MAX_BYTES) {
        error_set(error, "the line at byte %" PRIu64 " is longer than the limit of %d MiB",
                  offset - kept, LINE_MAX_BYTES >> 20);
        return error_hint(error, "check that the file is text, and what ends its lines.");
    }
    size_t to_end = offset < reader->end ? min_size(reader->end - offset, block_bytes) : 0;
    size_t least = min_size(max_size(kept, offset ? 1 : MARK_BYTES), LINE_MAX_BYTES + 2 - kept);
    size_t wanted = max_size(min_size(to_end + SMALL_READ_BYTES, block_bytes), least);
    if (reader->length + wanted > reader->capacity)
        grow(reader,
             max_size(reader->length + wanted, min_size(2 * reader->capacity, LINE_MAX_BYTES)));
    size_t added;
    if (!byte_stream_read(reader->stream, reader->data + reader->length, least, wanted, &added,
                          error))
        return false;
    reader->length += added;
    reader->stream_has_ended = added < least;
    return offset || inspect_start(reader, error);
}

// The scan takes each CRLF for two breaks with an empty line between them.
static void join_crlf(LineReader *reader) {
    const uint32_t *marks = reader->index.marks;
    uint32_t *firsts = reader->index.line_marks;
    uint32_t *lasts = reader->own_lasts;
    size_t break_count = reader->index.break_count;
    size_t count = 0;
    for (size_t line = 0; line < break_count; line++) {
        const char *start = reader->data + marks[firsts[line]];
        lasts[count] = firsts[line + 1];
        firsts[count] = firsts[line];
        count += !(line && start[-1] == '\r' && start[0] == '\n');
    }
    reader->lasts = lasts;
    reader->count = count;
}

static size_t record_start(const LineReader *reader, size_t record) {
    return reader->index.marks[reader->index.line_marks[record]];
}

static bool refuse_open_quote(const LineReader *reader, size_t start, Error *error) {
    error_set(error,
              "the record at byte %" PRIu64
              " has a quote that is not closed within %d MiB, or before the file ends",
              reader->base + start, QUOTED_MAX_BYTES >> 20);
    return error_hint(error,
                      "check the table's quoteChar and escapeChar, and that the file is whole.");
}

// Makes one record of the lines that a quote stays open over.
static bool join_quoted(LineReader *reader, Error *error) {
    const uint32_t *marks = reader->index.marks;
    uint32_t *firsts = reader->index.line_marks;
    size_t count = 0;
    size_t first_line = 0;
    size_t start = 0;
    size_t first_end = 0;
    for (size_t line = 0; line < reader->count; line++) {
        Span span = {marks[firsts[line]], marks[reader->lasts[line]]};
        if (line == first_line) {
            start = span.start;
            first_end = span.next;
        } else if (span.start - first_end > QUOTED_MAX_BYTES) {
            return refuse_open_quote(reader, start, error);
        }
        if (quoting_pass_line(reader->options.syntax, span_bytes(reader->data, span),
                              line > first_line))
            continue;
        reader->own_lasts[count] = reader->lasts[line];
        firsts[count++] = firsts[first_line];
        first_line = line + 1;
    }
    bool is_open = first_line < reader->count;
    if (is_open)
        reader->rest = start;
    reader->lasts = reader->own_lasts;
    reader->count = count;
    return !is_open || !reader->stream_has_ended || reader->base + start >= reader->end ||
           refuse_open_quote(reader, start, error);
}

static bool frame_lines(LineReader *reader, Error *error) {
    size_t end = reader->length;
    char last = (char)(end > reader->rest ? reader->data[end - 1] : '\n');
    if (reader->stream_has_ended && last != '\n')
        reader->data[end++] = '\n';
    else if (last == '\r') // an LF may follow
        end--;
    const TextKernels *kernels = reader->options.kernels;
    FieldSyntax syntax = reader->options.syntax;
    LineIndex *index = &reader->index;
    reader->has_fields = syntax.has_quote ? kernels->index_quoted_lines(reader->data, reader->rest,
                                                                        end, syntax, index)
                                          : syntax.has_separator;
    if (!syntax.has_quote || !reader->has_fields)
        kernels->index_lines(reader->data, reader->rest, end,
                             (char)(reader->has_fields ? syntax.separator : '\n'), index);
    reader->rest = min_size(record_start(reader, index->break_count), reader->length);
    reader->lasts = index->line_marks + 1;
    reader->count = index->break_count;
    if (index->has_return)
        join_crlf(reader);
    return !syntax.has_quote || reader->has_fields || join_quoted(reader, error);
}

static bool has_lines(const LineOptions *options) {
    return !options->delimiter.length && !options->measure_record;
}

static const char *find_record_end(const LineOptions *options, Bytes rest) {
    if (!options->measure_record)
        return memmem(rest.data, rest.length, options->delimiter.data, options->delimiter.length);
    size_t length = options->measure_record(rest);
    return length ? rest.data + length : NULL;
}

static void frame_delimited(LineReader *reader) {
    Bytes delimiter = reader->options.delimiter;
    uint32_t count = 0;
    for (; reader->rest < reader->length; count++) {
        const char *start = reader->data + reader->rest;
        const char *found =
            find_record_end(&reader->options, (Bytes){start, reader->length - reader->rest});
        if (!found && !reader->stream_has_ended)
            break;
        Span span =
            span_between(reader->data, start, found ? found : reader->data + reader->length);
        memcpy(reader->index.marks + (size_t)2 * count, &span, sizeof span);
        reader->index.line_marks[count] = 2 * count;
        reader->own_lasts[count] = 2 * count + 1;
        reader->rest = found ? span.next - 1 + delimiter.length : reader->length;
    }
    reader->lasts = reader->own_lasts;
    reader->count = count;
}

// Counts whole lines that all end in LF and are all wanted, without finding where they are.
static bool count_lines(LineReader *reader) {
    const LineOptions *options = &reader->options;
    Bytes text = {reader->data + reader->rest, reader->length - reader->rest};
    if (!options->only_counts || options->footer_count || !has_lines(options) ||
        reader->stream_has_ended || reader->base + reader->length > reader->end ||
        memchr(text.data, '\r', text.length) ||
        (options->syntax.has_quote && memchr(text.data, options->syntax.quote, text.length)))
        return false;
    reader->count = options->kernels->count_bytes(text, '\n', '\n', '\n');
    if (reader->count)
        reader->rest =
            (size_t)((const char *)memrchr(text.data, '\n', text.length) + 1 - reader->data);
    return true;
}

static uint64_t offset_of(const LineReader *reader, size_t place) {
    uint64_t offset = reader->base + place;
    return reader->has_byte_order_mark && offset == MARK_BYTES ? 0 : offset;
}

// A record is known not to be of the footer only once enough others have followed it.
static void hold_back(LineReader *reader) {
    size_t held = min_size(reader->options.footer_count, reader->count);
    reader->count -= held;
    if (held)
        reader->rest = record_start(reader, reader->count);
    reader->is_done = reader->stream_has_ended || offset_of(reader, reader->rest) >= reader->end;
    while (reader->count &&
           offset_of(reader, record_start(reader, reader->count - 1)) >= reader->end)
        reader->count--;
}

static void fit_block_to_lines(LineReader *reader) {
    if (!reader->has_fields || !reader->count ||
        reader->lasts[0] - reader->index.line_marks[0] < WIDE_LINE_FIELDS)
        return;
    size_t line_bytes = reader->rest / reader->count;
    reader->block_bytes =
        min_size(max_size(line_bytes * FEWEST_BLOCK_LINES, BLOCK_BYTES), LARGEST_BLOCK_BYTES);
}

static bool next_block(LineReader *reader, bool is_skipping, Error *error) {
    reader->count = reader->next = 0;
    if (!read_more(reader, is_skipping ? SMALL_READ_BYTES : reader->block_bytes, error))
        return false;
    if (!is_skipping && count_lines(reader))
        return true;
    if (!has_lines(&reader->options))
        frame_delimited(reader);
    else if (!frame_lines(reader, error))
        return false;
    fit_block_to_lines(reader);
    // What comes after a record that reaches the end is not ours, however long that record is.
    bool skips_the_end =
        is_skipping && !reader->count && reader->base + reader->length > reader->end;
    hold_back(reader);
    reader->is_done |= skips_the_end;
    return true;
}

static bool find_records(LineReader *reader, bool is_skipping, Error *error) {
    while (reader->next == reader->count && !reader->is_done) {
        if (!next_block(reader, is_skipping, error))
            return false;
    }
    return true;
}

bool line_reader_skip(LineReader *reader, size_t count, uint64_t *next_offset, Error *error) {
    *next_offset = UINT64_MAX;
    while (count) {
        if (!find_records(reader, true, error))
            return false;
        size_t step = min_size(count, reader->count - reader->next);
        if (!step)
            return true;
        reader->next += step;
        count -= step;
    }
    if (reader->next < reader->count)
        *next_offset = offset_of(reader, record_start(reader, reader->next));
    else if (!reader->is_done)
        *next_offset = offset_of(reader, reader->rest);
    return true;
}

bool line_reader_next(LineReader *reader, Records *records, Error *error) {
    if (!find_records(reader, false, error))
        return false;
    // Batches of one size, so that a block never ends in a tiny one.
    size_t left = reader->count - reader->next;
    size_t batch_count = max_size((left + BATCH_ROWS - 1) / BATCH_ROWS, 1);
    *records = (Records){.count = (left + batch_count - 1) / batch_count};
    reader->batch_start = reader->next;
    reader->next += records->count;
    if (reader->options.only_counts || !records->count)
        return true;
    records->data = reader->data;
    records->marks = reader->index.marks;
    records->firsts = reader->index.line_marks + reader->batch_start;
    records->lasts = reader->lasts + reader->batch_start;
    records->has_fields = reader->has_fields;
    records->has_doubled_quotes = reader->index.has_doubled_quotes;
    return true;
}

uint64_t line_reader_offset(const LineReader *reader, size_t record) {
    return offset_of(reader, record_start(reader, reader->batch_start + record));
}
