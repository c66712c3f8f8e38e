#include "serde/lazy_flat.h"

#include "codec/base64.h"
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

static inline StringView make_view(const char *text, uint32_t length) {
    // For each length, the bits to keep of the bytes from four before the text to twelve into it.
    static const uint8_t masks[STRING_INLINE_BYTES + sizeof(StringView)] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    StringView view;
    StringView mask;
    memcpy(&view, text - sizeof length, sizeof view);
    memcpy(&mask, masks + STRING_INLINE_BYTES - min_size(length, STRING_INLINE_BYTES), sizeof mask);
    uint64_t is_outside = -(uint64_t)(length > STRING_INLINE_BYTES);
    view.words[0] = (view.words[0] & mask.words[0] & ~(uint64_t)UINT32_MAX) | length;
    view.words[1] = (view.words[1] & mask.words[1] & ~is_outside) | ((uintptr_t)text & is_outside);
    return view;
}

static inline __attribute__((always_inline)) void decode_texts(LazyDecoder *decoder, Column *column,
                                                               const Span *spans, bool is_char,
                                                               bool has_escapes) {
    const char *data = decoder->data;
    StringView *views = column->values;
    size_t count = column->count;
    uint64_t null_head = string_view_of(decoder->codec->null_text).words[0];
    uint32_t longest = column->type->kind == TYPE_STRING ? STRING_MAX_BYTES : column->type->length;
    for (size_t row = 0; row < count; row++) {
        const char *text = data + spans[row].start;
        uint32_t length = spans[row].next - spans[row].start - 1;
        StringView view = make_view(text, length);
        views[row].words[0] = view.words[0];
        views[row].words[1] = view.words[1];
        if (__builtin_expect(length > longest || view.words[0] == null_head ||
                                 (is_char && *(text + length - 1) == ' ') ||
                                 (has_escapes && memchr(text, decoder->codec->escape, length)),
                             0))
            decode_field(decoder, column, row, spans[row]);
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
        StringView view = make_view(text, run.spans[row].next - run.spans[row].start - 1);
        values[row] = view.words[0] == string_view_of(bytes_of("true")).words[0];
        bool is_false =
            (view.words[0] == string_view_of(bytes_of("false")).words[0]) & (text[4] == 'e');
        run.declined[row / 64] |= (uint64_t)!(values[row] | is_false) << (row % 64);
    }
}

static void run_kernel(const LazyDecoder *decoder, FieldRun run, Column *column) {
    const TextKernels *kernels = decoder->codec->kernels;
    TypeKind kind = column->type->kind;
    if (kind == TYPE_DOUBLE)
        kernels->parse_reals(run, false, column->values);
    else if (kind == TYPE_FLOAT)
        parse_floats(decoder, run, column->values);
    else if (kind == TYPE_DATE)
        kernels->parse_dates(run, column->values);
    else if (kind == TYPE_TIMESTAMP)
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

static void decode_with_kernel(LazyDecoder *decoder, Column *column, Span *spans) {
    size_t count = column->count;
    memset(spans + count, 0, KERNEL_SLACK * sizeof *spans);
    FieldRun run = {decoder->data, spans, count,
                    ARENA_ARRAY(decoder->arena, uint64_t, validity_words(count))};
    run_kernel(decoder, run, column);
    if (null_looks_like_value(decoder->codec)) {
        for (size_t row = 0; row < count; row++)
            run.declined[row / 64] |= (uint64_t)lazy_is_null(decoder, spans[row]) << (row % 64);
    }
    for (size_t word = 0; word < validity_words(count); word++) {
        for (uint64_t bits = run.declined[word]; bits; bits &= bits - 1) {
            size_t row = word * 64 + (size_t)__builtin_ctzll(bits);
            if (row < count)
                decode_field(decoder, column, row, spans[row]);
        }
    }
}

void lazy_decode_flat(LazyDecoder *decoder, Column *column, Span *spans) {
    if (!type_is_text(column->type))
        decode_with_kernel(decoder, column, spans);
    else if (column->type->kind == TYPE_CHAR || decoder->has_escapes)
        decode_texts(decoder, column, spans, column->type->kind == TYPE_CHAR, decoder->has_escapes);
    else
        decode_texts(decoder, column, spans, false, false);
}
