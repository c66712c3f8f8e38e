#include "serde/lazy_flat.h"

#include "codec/base64.h"
#include "types/row_bits.h"
#include "types/text_parse.h"

static Bytes unescape(const LazyDecoder *decoder, Bytes text) {
    char escape = decoder->codec->escape;
    if (!decoder->has_escapes || !memchr(text.data, escape, text.length))
        return text;
    char *plain = arena_allocate(decoder->arena, text.length);
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (byte == escape && i + 1 < text.length) {
            byte = text.data[++i];
            if (byte == 'n' || byte == 'r')
                byte = byte == 'n' ? '\n' : '\r';
        }
        plain[length++] = byte;
    }
    return (Bytes){plain, length};
}

// Text that is not Base64 stands for itself.
static Bytes decode_binary(const LazyDecoder *decoder, Bytes text) {
    if (!decoder->codec->decodes_base64)
        return text;
    char *bytes = arena_allocate(decoder->arena, text.length);
    size_t length;
    return base64_decode(text, bytes, &length) ? (Bytes){bytes, length} : text;
}

static Bytes lengthen_boolean(Bytes text) {
    char letter = ascii_lower(text.data[0]);
    if (letter == 't' || letter == '1')
        return bytes_of("true");
    return letter == 'f' || letter == '0' ? bytes_of("false") : text;
}

// The whole rule for one field. Everything else in this file is a short cut.
static void decode_field(LazyDecoder *decoder, Column *column, size_t row, Span span) {
    if (lazy_is_null(decoder, span)) {
        column_set_null(column, row);
        return;
    }
    Bytes text = span_bytes(decoder->data, span);
    const TimestampFormats *formats = decoder->codec->timestamp_formats;
    if (formats && column->type->kind == TYPE_TIMESTAMP &&
        timestamp_formats_parse(formats, text, decoder->arena, (Int128 *)column->values + row))
        return;
    if (type_is_text(column->type))
        text = unescape(decoder, text);
    else if (column->type->kind == TYPE_BINARY)
        text = decode_binary(decoder, text);
    else if (column->type->kind == TYPE_BOOLEAN && text.length == 1 &&
             decoder->codec->has_short_booleans)
        text = lengthen_boolean(text);
    if ((!text.length && column->type->layout != LAYOUT_STRING) ||
        !text_parse_field(text, decoder->codec->zone, column, row)) {
        column_set_null(column, row);
        lazy_count_unreadable(decoder, text);
    }
}

static void decline_row(FieldRun run, size_t row, bool declines) {
    run.declined[row / 64] |= (uint64_t)declines << (row % 64);
}

static void make_views(const LazyDecoder *decoder, FieldRun run, Column *column) {
    const LazyCodec *codec = decoder->codec;
    const Type *type = column->type;
    codec->kernels->make_views(run, type->kind == TYPE_STRING ? STRING_MAX_BYTES : type->length,
                               string_view_of(codec->null_text).words[0], column->values);
    for (size_t row = 0; type->kind == TYPE_CHAR && row < run.count; row++) {
        if (*(run.data + run.spans[row].next - 2) == ' ')
            decline_row(run, row, true);
    }
    for (size_t row = 0; decoder->has_escapes && row < run.count; row++) {
        Bytes text = span_bytes(run.data, run.spans[row]);
        decline_row(run, row, run.spans[row].next && memchr(text.data, codec->escape, text.length));
    }
}

static uint64_t largest_magnitude(const Type *type) {
    if (type->kind != TYPE_DECIMAL)
        return INT64_MAX >> (64 - 8 * type->width_bytes);
    uint64_t most = 0;
    for (size_t i = 0; i < min_size(type->precision, DECIMAL_MAX_NARROW_PRECISION); i++)
        most = most * 10 + 9;
    return most;
}

#define CONVERT(Value, wide)                     \
    for (size_t row = 0; row < run.count; row++) \
    ((Value *)values)[row] = (Value)(wide)[row]

static void parse_scaled(const LazyDecoder *decoder, FieldRun run, const Type *type,
                         void *restrict values) {
    size_t width = type->width_bytes;
    int64_t *wide = width == 8
                        ? values
                        : arena_allocate(decoder->arena, (run.count + KERNEL_SLACK) * sizeof *wide);
    decoder->codec->kernels->parse_scaled(run, type->kind == TYPE_DECIMAL ? type->scale : 0,
                                          largest_magnitude(type), wide);
    if (width == 1)
        CONVERT(int8_t, wide);
    else if (width == 2)
        CONVERT(int16_t, wide);
    else if (width == 4)
        CONVERT(int32_t, wide);
    else if (width == 16)
        CONVERT(Int128, wide);
}

static void parse_floats(const LazyDecoder *decoder, FieldRun run, void *restrict values) {
    double *wide = arena_allocate(decoder->arena, (run.count + KERNEL_SLACK) * sizeof *wide);
    decoder->codec->kernels->parse_reals(run, true, wide);
    CONVERT(float, wide);
}

static void parse_booleans(FieldRun run, uint8_t *values) {
    for (size_t row = 0; row < run.count; row++) {
        const char *text = run.data + run.spans[row].start;
        uint32_t length = run.spans[row].next - run.spans[row].start - 1;
        bool is_true = (length == 4) & (memcmp(text, "true", 4) == 0);
        bool is_false = (length == 5) & (memcmp(text, "false", 5) == 0);
        values[row] = is_true;
        if (!(is_true | is_false))
            decline_row(run, row, true);
    }
}

static void run_kernel(const LazyDecoder *decoder, FieldRun run, Column *column) {
    const TextKernels *kernels = decoder->codec->kernels;
    TypeKind kind = column->type->kind;
    if (type_is_text(column->type))
        make_views(decoder, run, column);
    else if (kind == TYPE_DOUBLE)
        kernels->parse_reals(run, false, column->values);
    else if (kind == TYPE_FLOAT)
        parse_floats(decoder, run, column->values);
    else if (kind == TYPE_DATE)
        kernels->parse_dates(run, column->values);
    else if (kind == TYPE_TIMESTAMP && !decoder->codec->timestamp_formats)
        kernels->parse_timestamps(run, column->values);
    else if (kind == TYPE_BOOLEAN)
        parse_booleans(run, column->values);
    else if (type_is_numeric(column->type))
        parse_scaled(decoder, run, column->type, column->values);
    else
        memset(run.declined, 0xFF, validity_words(run.count) * sizeof *run.declined);
}

// Whether a kernel might take the text of NULL for a value, as with "-999".
static bool null_looks_like_value(const LazyCodec *codec) {
    return codec->null_text.length && strchr("0123456789-.tf", codec->null_text.data[0]);
}

// Settles the declined fields that are missing, or are a text for NULL that fits in a word.
static void take_nulls(const LazyCodec *codec, FieldRun run, Column *column) {
    uint64_t null_word = 0;
    Bytes text = codec->null_text;
    if (text.length >= sizeof null_word)
        return;
    for (size_t i = 0; i < text.length; i++)
        null_word |= (uint64_t)(uint8_t)text.data[i] << 8 * i;
    uint64_t mask = ~(UINT64_MAX << 8 * text.length);
    for (size_t word = 0; word < validity_words(run.count); word++) {
        uint64_t nulls = 0;
        for (uint64_t bits = row_bits_word(run.declined, word, run.count); bits; bits &= bits - 1) {
            Span span = run.spans[word * 64 + (size_t)__builtin_ctzll(bits)];
            uint64_t start;
            memcpy(&start, run.data + span.start, sizeof start);
            bool is_null = (span.next == 0) |
                           (codec->has_null_text & (span.next - span.start - 1 == text.length) &
                            ((start & mask) == null_word));
            nulls |= bits & -bits & -(uint64_t)is_null;
        }
        if (nulls)
            column_validity(column)[word] &= ~nulls;
        run.declined[word] &= ~nulls;
    }
}

void lazy_decode_flat(LazyDecoder *decoder, Column *column, Span *spans) {
    size_t count = column->count;
    memset(spans + count, 0, KERNEL_SLACK * sizeof *spans);
    FieldRun run = {decoder->data, spans, count,
                    ARENA_ARRAY(decoder->arena, uint64_t, validity_words(count))};
    run_kernel(decoder, run, column);
    if (null_looks_like_value(decoder->codec)) {
        for (size_t row = 0; row < count; row++)
            decline_row(run, row, lazy_is_null(decoder, spans[row]));
    }
    take_nulls(decoder->codec, run, column);
    FOR_EACH_MARKED_ROW (row, run.declined, count)
        decode_field(decoder, column, row, spans[row]);
}

// Puts the strings in one piece of padded memory: the views, which hold the short ones, and then
// the others. A string that is too long for any kernel gets no span.
static const char *gather_texts(const Column *strings, const Column *column, Span *restrict spans) {
    enum {
        SLOT_BYTES = 32
    };
    const StringView *views = strings->values;
    uint32_t used = (uint32_t)(column->count * sizeof *views);
    char *data =
        (char *)arena_allocate(column->arena, RECORDS_PADDING + used + column->count * SLOT_BYTES +
                                                  RECORDS_PADDING) +
        RECORDS_PADDING;
    memcpy(data, views, used);
    for (uint32_t row = 0, count = (uint32_t)column->count; row < count; row++) {
        uint32_t length = views[row].length;
        uint32_t start = row * (uint32_t)sizeof *views + (uint32_t)offsetof(StringView, inlined);
        spans[row] = (Span){start, start + length + 1};
        if (length <= STRING_INLINE_BYTES)
            continue;
        spans[row] = (Span){0};
        if (length < SLOT_BYTES && !column_is_null(column, row)) {
            memcpy(data + used, views[row].outside.data, length);
            spans[row] = (Span){used, used + length + 1};
            used += length;
        }
    }
    memset(spans + column->count, 0, KERNEL_SLACK * sizeof *spans);
    return data;
}

const uint64_t *lazy_parse_usual(const Context *context, const Column *strings, Column *column) {
    enum {
        FEWEST_ROWS = 64,
        MOST_ROWS = 1 << 24, // whose offsets fit in a Span
    };
    const Type *type = column->type;
    size_t count = column->count;
    Error ignored;
    if (count < FEWEST_ROWS || count > MOST_ROWS ||
        !(type_is_numeric(type) || type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP))
        return NULL;
    LazyCodec codec = {.kernels = text_kernels_choose(context, &ignored)};
    if (!codec.kernels)
        return NULL;
    Arena *arena = column->arena;
    Span *spans = arena_allocate(arena, (count + KERNEL_SLACK) * sizeof *spans);
    const char *data = gather_texts(strings, column, spans);
    FieldRun run = {data, spans, count, ARENA_ARRAY(arena, uint64_t, validity_words(count))};
    Column *parsed = column_create(arena, type, count + KERNEL_SLACK);
    run_kernel(&(LazyDecoder){.codec = &codec, .data = data, .arena = arena}, run, parsed);
    memcpy(column->values, parsed->values, count * type->width_bytes);
    return run.declined;
}
