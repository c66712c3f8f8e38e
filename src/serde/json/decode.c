#include "codec/json_tree.h"
#include "serde/convert.h"
#include "serde/json/json.h"
#include "serde/lazy_flat.h"
#include "types/text_parse.h"

enum {
    MOST_GUESSES = 1024,
    GUESS_BYTES = 48,
    NO_FIELD = -1,
};

// A key as it was spelt, with its quotes, colon and spaces.
typedef struct KeyGuess {
    uint64_t head[2];
    uint64_t head_mask[2];
    size_t length; // 0 if there is no guess yet
    ptrdiff_t field;
    char text[GUESS_BYTES];
} KeyGuess;

// Shapes.

static void add_key(JsonShape *shape, const char *key, size_t field) {
    map_put(shape->arena, &shape->fields_by_key,
            bytes_of(arena_copy_lower(shape->arena, bytes_of(key))), &shape->children[field]);
}

// Hive also takes the names that it gives to columns by their places.
static void add_keys(JsonShape *shape, const Properties *options) {
    Arena *arena = shape->arena;
    const FieldList *fields = &shape->type->children;
    shape->key = buffer_create(arena);
    shape->prefixes = ARENA_ARRAY(arena, Bytes, fields->count);
    for (size_t i = 0; i < fields->count; i++)
        add_key(shape, arena_format(arena, "_col%zu", i), i);
    for (size_t i = 0; i < fields->count; i++) {
        const char *key =
            properties_get(options, arena_format(arena, "mapping.%s", fields->items[i].name),
                           fields->items[i].name);
        add_key(shape, key, i);
        shape->key->length = 0;
        json_append_quoted(shape->key, bytes_of(key));
        buffer_append_byte(shape->key, ':');
        buffer_reserve(shape->key, CELL_MOVE_BYTES);
        shape->prefixes[i] =
            (Bytes){arena_copy(arena, shape->key->data, shape->key->length + CELL_MOVE_BYTES),
                    shape->key->length};
    }
}

JsonShape *json_shape_create(Arena *arena, const Type *type, const Properties *options) {
    JsonShape *shape =
        ARENA_MAKE(arena, JsonShape, .type = type, .arena = arena,
                   .children = ARENA_ARRAY(arena, JsonShape *, type->children.count));
    for (size_t i = 0; i < type->children.count; i++)
        shape->children[i] = json_shape_create(arena, type_child(type, i), options);
    if (type->kind == TYPE_STRUCT)
        add_keys(shape, options);
    return shape;
}

// Objects.

static size_t guess_count(const JsonShape *shape) {
    return min_size(4 * shape->type->children.count + 32, MOST_GUESSES);
}

static ptrdiff_t find_field(const JsonShape *shape, Bytes key) {
    Buffer *lower = shape->key;
    lower->length = 0;
    json_append_unescaped(lower, key);
    for (size_t i = 0; i < lower->length; i++)
        lower->data[i] = ascii_lower(lower->data[i]);
    JsonShape **child = map_get(&shape->fields_by_key, buffer_bytes(lower));
    return child ? child - shape->children : NO_FIELD;
}

static const char *learn_key(const JsonShape *shape, JsonScan *scan, const char *next,
                             KeyGuess *guess) {
    Bytes key;
    const char *value = json_pass_key(scan, next, &key);
    if (!value)
        return NULL;
    size_t length = value - next <= GUESS_BYTES ? (size_t)(value - next) : 0;
    *guess = (KeyGuess){.length = length, .field = find_field(shape, key)};
    memcpy(guess->text, next, length);
    memcpy(guess->head, guess->text, sizeof guess->head);
    memset(guess->head_mask, 0xFF, min_size(length, sizeof guess->head_mask));
    return value;
}

static inline bool is_guessed(const KeyGuess *guess, const char *next) {
    uint64_t head[2];
    memcpy(head, next, sizeof head);
    bool starts_so = !(((head[0] ^ guess->head[0]) & guess->head_mask[0]) |
                       ((head[1] ^ guess->head[1]) & guess->head_mask[1]));
    return starts_so && guess->length &&
           (guess->length <= sizeof head || memcmp(next, guess->text, guess->length) == 0);
}

// Most objects have the same keys, in the same order, as the one before.
const char *json_find_members(JsonShape *shape, JsonScan *scan, const char *data, const char *next,
                              Span *const *spans, size_t row) {
    if (!shape->guesses)
        shape->guesses = ARENA_ARRAY(shape->arena, KeyGuess, guess_count(shape));
    KeyGuess *last = shape->guesses + guess_count(shape) - 1;
    bool has_ended;
    next = json_next_item(scan, next + 1, true, '}', &has_ended);
    for (KeyGuess *guess = shape->guesses; next && !has_ended; guess += guess < last) {
        const char *value = is_guessed(guess, next) ? json_pass_spaces(scan, next + guess->length)
                                                    : learn_key(shape, scan, next, guess);
        next = value && value < scan->end ? json_pass_value(scan, value, 1) : NULL;
        if (!next)
            break;
        if (guess->field != NO_FIELD && spans[guess->field])
            spans[guess->field][row] = span_between(data, value, next);
        next = next[0] == ',' && next[1] == '"' && next < scan->end
                   ? next + 1
                   : json_next_item(scan, next, false, '}', &has_ended);
    }
    return next;
}

// Flat values.

static Span *allocate_spans(Arena *arena, size_t count) {
    return ARENA_ARRAY(arena, Span, count + KERNEL_SLACK);
}

static bool has_escaped_string(const char *data, const Span *spans, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (spans[row].next &&
            memchr(data + spans[row].start, '\\', spans[row].next - spans[row].start - 1))
            return true;
    }
    return false;
}

// Gives the data that the spans are in afterwards. No escape is shorter than what it stands for.
static const char *unescape(const char *data, Span *spans, size_t count, Arena *arena) {
    Buffer *copy = buffer_create(arena);
    padded_clear(copy);
    for (Span *span = spans; span < spans + count; span++) {
        if (!span->next)
            continue;
        uint32_t start = (uint32_t)(copy->length - RECORDS_PADDING);
        Bytes text = span_bytes(data, *span);
        (text.data[-1] == '"' ? json_append_unescaped : buffer_append)(copy, text);
        *span = (Span){start, (uint32_t)(copy->length - RECORDS_PADDING) + 1};
    }
    return padded_bytes(copy).data;
}

// A value of any kind is read from its text, so that "1" can be an INT, and an object a STRING.
static Column *decode_flat(LazyDecoder *decoder, const Type *type, Span *spans, size_t count) {
    for (size_t row = 0; row < count; row++) {
        char first = decoder->data[spans[row].start];
        uint32_t is_string = (first == '"') & (spans[row].next != 0);
        spans[row] = first == 'n'
                         ? (Span){0}
                         : (Span){spans[row].start + is_string, spans[row].next - is_string};
    }
    LazyDecoder plain = *decoder;
    plain.has_escapes = false;
    if (decoder->has_escapes && has_escaped_string(decoder->data, spans, count))
        plain.data = unescape(decoder->data, spans, count, decoder->arena);
    Column *column = lazy_decode(&plain, type, 0, spans, count);
    decoder->unreadable = plain.unreadable;
    return column;
}

// Nested values.

// Makes the row NULL unless its value opens so.
static bool is_opened_by(LazyDecoder *decoder, Column *column, size_t row, Span span, char opener) {
    if (span.next && decoder->data[span.start] == opener)
        return true;
    if (span.next && decoder->data[span.start] != 'n')
        lazy_count_unreadable(decoder, span_bytes(decoder->data, span));
    column_set_null(column, row);
    return false;
}

static void decode_struct(LazyDecoder *decoder, JsonShape *shape, Column *column,
                          const Span *spans) {
    size_t field_count = shape->type->children.count;
    Span **parts = ARENA_ARRAY(decoder->arena, Span *, field_count);
    for (size_t i = 0; i < field_count; i++)
        parts[i] = allocate_spans(decoder->arena, column->count);
    for (size_t row = 0; row < column->count; row++) {
        if (is_opened_by(decoder, column, row, spans[row], '{'))
            json_find_members(shape, &(JsonScan){.end = decoder->data + spans[row].next - 1},
                              decoder->data, decoder->data + spans[row].start, parts, row);
    }
    for (size_t i = 0; i < field_count; i++)
        column->children[i] = json_decode(decoder, shape->children[i], parts[i], column->count);
}

typedef struct Items {
    LIST(Span) keys; // with their quotes
    LIST(Span) values;
} Items;

static void add_items(const LazyDecoder *decoder, Span span, Items *items) {
    const char *data = decoder->data;
    JsonScan scan = {.end = data + span.next - 1};
    char closer = data[span.start] == '{' ? '}' : ']';
    bool has_ended;
    const char *next = json_next_item(&scan, data + span.start + 1, true, closer, &has_ended);
    for (Bytes key = {0}; next && !has_ended;
         next = json_next_item(&scan, next, false, closer, &has_ended)) {
        const char *value = closer == '}' ? json_pass_key(&scan, next, &key) : next;
        next = value ? json_pass_value(&scan, value, 1) : NULL;
        if (!next)
            return;
        if (key.data)
            LIST_PUSH(decoder->arena, items->keys,
                      span_between(data, key.data - 1, key.data + key.length + 1));
        LIST_PUSH(decoder->arena, items->values, span_between(data, value, next));
    }
}

static void decode_list(LazyDecoder *decoder, const JsonShape *shape, Column *column,
                        const Span *spans) {
    bool is_map = column->type->kind == TYPE_MAP;
    JsonShape *element = shape->children[0];
    Items items = {0};
    for (size_t row = 0; row < column->count; row++) {
        size_t first = items.values.count;
        if (is_opened_by(decoder, column, row, spans[row], is_map ? '{' : '['))
            add_items(decoder, spans[row], &items);
        ((ListEntry *)column->values)[row] = (ListEntry){first, items.values.count - first};
    }
    size_t count = items.values.count;
    for (size_t i = 0; i < KERNEL_SLACK; i++) {
        LIST_PUSH(decoder->arena, items.keys, {0});
        LIST_PUSH(decoder->arena, items.values, {0});
    }
    if (!is_map) {
        column->children[0] = json_decode(decoder, element, items.values.items, count);
        return;
    }
    Column *entries = column->children[0] = column_of_parent(decoder->arena, element->type, count);
    entries->children[0] = json_decode(decoder, element->children[0], items.keys.items, count);
    entries->children[1] = json_decode(decoder, element->children[1], items.values.items, count);
    map_drop_repeated_keys(decoder->arena, column);
}

// A union is an object with its tag as the one key.
static void decode_union(LazyDecoder *decoder, const JsonShape *shape, Column *column,
                         const Span *spans) {
    size_t child_count = column->type->children.count;
    Span *parts = allocate_spans(decoder->arena, child_count * (column->count + KERNEL_SLACK));
    column->children[0] = column_create(decoder->arena, type_child(column->type, 0), column->count);
    for (size_t row = 0; row < column->count; row++) {
        Items items = {0};
        int64_t tag = 0;
        if (is_opened_by(decoder, column, row, spans[row], '{'))
            add_items(decoder, spans[row], &items);
        Span key = items.keys.count == 1 ? items.keys.items[0] : (Span){0};
        if (key.next &&
            text_parse_integer(span_bytes(decoder->data, (Span){key.start + 1, key.next - 1}), 0,
                               (int64_t)child_count - 2, &tag))
            parts[(size_t)(tag + 1) * (column->count + KERNEL_SLACK) + row] = items.values.items[0];
        else if (!column_is_null(column, row))
            is_opened_by(decoder, column, row, spans[row], '\0');
        column_set_integer(column->children[0], row, tag);
    }
    for (size_t i = 1; i < child_count; i++)
        column->children[i] = json_decode(
            decoder, shape->children[i], parts + i * (column->count + KERNEL_SLACK), column->count);
}

Column *json_decode(LazyDecoder *decoder, JsonShape *shape, Span *spans, size_t count) {
    const Type *type = shape->type;
    if (!type_is_nested(type))
        return decode_flat(decoder, type, spans, count);
    Column *column = column_of_parent(decoder->arena, type, count);
    if (type->layout == LAYOUT_LIST)
        decode_list(decoder, shape, column, spans);
    else if (type->kind == TYPE_STRUCT)
        decode_struct(decoder, shape, column, spans);
    else
        decode_union(decoder, shape, column, spans);
    return column;
}
