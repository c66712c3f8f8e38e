// Nested values are cut into the spans of their parts, which are then decoded a column at a time.
#include "serde/convert.h"
#include "serde/lazy_flat.h"
#include "types/text_parse.h"

static Span *allocate_spans(Arena *arena, size_t count) {
    return arena_allocate(arena, (count + KERNEL_SLACK) * sizeof(Span));
}

static inline const char *find_separator(const LazyDecoder *decoder, const char *start,
                                         const char *end, char separator) {
    if (decoder->has_escapes) {
        for (; start < end && *start != separator; start++)
            start += *start == decoder->codec->escape && start + 1 < end;
        return start;
    }
    // Parts are mostly short, so eight bytes at a time beats a call of memchr.
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (; start < end; start += sizeof ones) {
        uint64_t word;
        memcpy(&word, start, sizeof word);
        word ^= ones * (uint8_t)separator;
        uint64_t found = (word - ones) & ~word & ones << 7;
        if (found)
            return start + min_size((size_t)__builtin_ctzll(found) / 8, (size_t)(end - start));
    }
    return end;
}

const char *lazy_find_separator(const LazyDecoder *decoder, const char *start, const char *end,
                                char separator) {
    return find_separator(decoder, start, end, separator);
}

// Cuts the first part off `rest`, which is missing once it has no more.
static inline Span take_part(const LazyDecoder *decoder, Span *rest, size_t level) {
    if (!rest->next)
        return *rest;
    const char *start = decoder->data + rest->start;
    const char *end = find_separator(decoder, start, decoder->data + rest->next - 1,
                                     decoder->codec->separators[level]);
    Span part = span_between(decoder->data, start, end);
    *rest = part.next == rest->next ? (Span){0} : (Span){part.next, rest->next};
    return part;
}

// A column whose children are still to come. The spans of its NULL rows become missing.
static Column *start_nested(const LazyDecoder *decoder, const Type *type, Span *spans,
                            size_t count) {
    Column *column = column_of_parent(decoder->arena, type, count);
    for (size_t row = 0; spans && row < count; row++) {
        if (lazy_is_null(decoder, spans[row])) {
            column_set_null(column, row);
            spans[row] = (Span){0};
        }
    }
    return column;
}

static Column *decode_first_parts(LazyDecoder *decoder, const Type *type, size_t level, Span *rests,
                                  size_t count) {
    Span *parts = allocate_spans(decoder->arena, count);
    for (size_t row = 0; row < count; row++)
        parts[row] = take_part(decoder, &rests[row], level);
    return lazy_decode(decoder, type, level + 1, parts, count);
}

static void decode_struct(LazyDecoder *decoder, Column *column, size_t level, Span *spans) {
    for (size_t i = 0; i < column->type->children.count; i++)
        column->children[i] =
            decode_first_parts(decoder, type_child(column->type, i), level, spans, column->count);
}

static void decode_union(LazyDecoder *decoder, Column *column, size_t level, Span *spans) {
    size_t count = column->count;
    int64_t last_tag = (int64_t)column->type->children.count - 2;
    Column *tags = column->children[0] =
        column_create(decoder->arena, type_child(column->type, 0), count);
    for (size_t row = 0; row < count; row++) {
        Span whole = spans[row];
        int64_t tag = 0;
        if (whole.next &&
            !text_parse_integer(span_bytes(decoder->data, take_part(decoder, &spans[row], level)),
                                0, last_tag, &tag)) {
            lazy_count_unreadable(decoder, span_bytes(decoder->data, whole));
            column_set_null(column, row);
            spans[row] = (Span){0};
        }
        column_set_integer(tags, row, tag);
    }
    for (size_t child = 1; child < column->type->children.count; child++) {
        Span *parts = allocate_spans(decoder->arena, count);
        for (size_t row = 0; row < count; row++)
            parts[row] = column_integer(tags, row) + 1 == (Int128)child ? spans[row] : (Span){0};
        column->children[child] =
            lazy_decode(decoder, type_child(column->type, child), level + 1, parts, count);
    }
}

// Sets the column's lists, and gives the spans of all their elements.
static Span *cut_lists(const LazyDecoder *decoder, Column *column, size_t level, const Span *spans,
                       size_t *element_count) {
    LIST(Span) elements = {0};
    elements.capacity = column->count * 4;
    elements.items = arena_allocate(decoder->arena, elements.capacity * sizeof(Span));
    ListEntry *lists = column->values;
    for (size_t row = 0; row < column->count; row++) {
        size_t first = elements.count;
        Span rest = spans[row];
        bool is_empty = rest.next == rest.start + 1;
        while (rest.next && !is_empty)
            LIST_PUSH(decoder->arena, elements, take_part(decoder, &rest, level));
        lists[row] = (ListEntry){first, elements.count - first};
    }
    *element_count = elements.count;
    for (size_t i = 0; i < KERNEL_SLACK; i++)
        LIST_PUSH(decoder->arena, elements, {0});
    return elements.items;
}

static void decode_list(LazyDecoder *decoder, Column *column, size_t level, const Span *spans) {
    const Type *element = type_child(column->type, 0);
    size_t count;
    Span *elements = cut_lists(decoder, column, level, spans, &count);
    if (column->type->kind == TYPE_ARRAY) {
        column->children[0] = lazy_decode(decoder, element, level + 1, elements, count);
        return;
    }
    // A value is all that follows its key.
    Column *entries = column->children[0] = start_nested(decoder, element, NULL, count);
    entries->children[0] =
        decode_first_parts(decoder, type_child(element, 0), level + 1, elements, count);
    entries->children[1] = lazy_decode(decoder, type_child(element, 1), level + 2, elements, count);
    map_drop_repeated_keys(decoder->arena, column);
}

Column *lazy_decode(LazyDecoder *decoder, const Type *type, size_t level, Span *spans,
                    size_t count) {
    if (!type_is_nested(type)) {
        Column *column = column_create(decoder->arena, type, count + KERNEL_SLACK);
        column->count = count;
        lazy_decode_flat(decoder, column, spans);
        return column;
    }
    Column *column = start_nested(decoder, type, spans, count);
    if (type->layout == LAYOUT_LIST)
        decode_list(decoder, column, level, spans);
    else if (type->kind == TYPE_STRUCT)
        decode_struct(decoder, column, level, spans);
    else
        decode_union(decoder, column, level, spans);
    return column;
}

void unreadable_report(Unreadable unreadable, const RowSchema *schema, size_t column) {
    notices_count_unreadable(schema->context->notices, schema->table_name,
                             schema->columns.items[column].name, unreadable.count,
                             unreadable.example);
}

Column *lazy_decode_column(LazyDecoder *decoder, const RowSchema *schema, size_t column,
                           Span *spans, size_t count) {
    const Field *field = &schema->columns.items[column];
    Column *values = lazy_decode(decoder, field->type, LAZY_COLUMN_LEVEL, spans, count);
    unreadable_report(decoder->unreadable, schema, column);
    return values;
}

Column *lazy_decode_values(const LazyCodec *codec, const Type *type, size_t level,
                           const Bytes *values, size_t count, Arena *arena, Unreadable *unreadable,
                           Error *error) {
    size_t size = 0;
    for (size_t row = 0; row < count; row++)
        size += values[row].data ? values[row].length : 0;
    if (size > STRING_MAX_BYTES) {
        error_set(error, "a batch of values has %zu bytes, and the limit is %d", size,
                  STRING_MAX_BYTES);
        return NULL;
    }
    char *data =
        (char *)arena_allocate(arena, RECORDS_PADDING + size + RECORDS_PADDING) + RECORDS_PADDING;
    Span *spans = allocate_spans(arena, count);
    char *next = data;
    for (size_t row = 0; row < count; row++) {
        spans[row] =
            values[row].data ? span_between(data, next, next + values[row].length) : (Span){0};
        if (values[row].data)
            next = mempcpy(next, values[row].data, values[row].length);
    }
    LazyDecoder decoder = {codec, data, codec->has_escape, arena, *unreadable};
    Column *column = lazy_decode(&decoder, type, level, spans, count);
    *unreadable = decoder.unreadable;
    return column;
}
