// Casts from and to STRING, VARCHAR, CHAR and BINARY.
#include "functions/casts/cast.h"
#include "functions/row.h"
#include "serde/lazy_flat.h"
#include "types/row_bits.h"
#include "types/text_cells.h"
#include "types/text_format.h"
#include "types/text_parse.h"

void cast_append_text(Buffer *buffer, const Column *column, size_t row, const Zone *zone) {
    if (column->type->kind == TYPE_BOOLEAN)
        buffer_append_text(buffer, column_integer(column, row) ? "TRUE" : "FALSE");
    else if (column->type->layout == LAYOUT_STRING)
        buffer_append(buffer, column_bytes(column, row));
    else
        text_append_value(buffer, column, row, zone);
}

static bool cast_plain_to_text(const Column *source, Buffer *buffer, Column *result) {
    size_t ends[BATCH_ROWS];
    buffer->length = 0;
    if (result->count > BATCH_ROWS || result->type->length || source->type->kind == TYPE_BOOLEAN ||
        !text_append_cells(buffer, source, (Selection){.count = result->count}, bytes_of(""), ends))
        return false;
    char *text = arena_allocate(result->arena, buffer->length + sizeof(StringView));
    memcpy(text, buffer->data, buffer->length);
    StringView *views = result->values;
    for (size_t row = 0, start = 0, count = result->count; row < count; start = ends[row++])
        views[row] = string_view_of_padded(text + start, ends[row] - start);
    return true;
}

static bool cast_to_text(const Invocation *invocation, Column *result, Error *error UNUSED) {
    const Column *source = invocation->arguments[0];
    Buffer *buffer = invocation_buffer(invocation);
    if (cast_plain_to_text(source, buffer, result))
        return true;
    FOR_EACH_VALID_ROW (row, result) {
        buffer->length = 0;
        if (source->type->kind == TYPE_CHAR) // as BINARY, it has its padding
            text_append_value(buffer, source, row, NULL);
        else
            cast_append_text(buffer, source, row, invocation->call->data);
        Bytes text = buffer_bytes(buffer);
        column_set_copy(result, row, result->type->length ? text_fit(text, result->type) : text);
    }
    return true;
}

static bool cast_to_fit(const Invocation *invocation, Column *result, Error *error UNUSED) {
    FOR_EACH_VALID_ROW (row, result)
        column_set_bytes(result, row,
                         text_fit(column_bytes(invocation->arguments[0], row), result->type));
    return true;
}

static bool is_true_text(Bytes text) {
    static const char *const false_texts[] = {"", "false", "off", "no", "0"};
    for (size_t i = 0; i < COUNT_OF(false_texts); i++) {
        if (bytes_equal_ignoring_case(text, false_texts[i]))
            return false;
    }
    return true;
}

static bool is_white_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static Bytes without_white_space(Bytes text) {
    while (text.length && is_white_space(text.data[0]))
        text = bytes_after(text, 1);
    while (text.length && is_white_space(text.data[text.length - 1]))
        text.length--;
    return text;
}

static bool parse(Bytes text, const Zone *zone, Column *result, size_t row) {
    if (result->type->kind == TYPE_TIMESTAMP)
        return text_parse_timestamp(text, (Int128 *)result->values + row);
    if (result->type->kind != TYPE_BOOLEAN)
        return text_parse_field(text, zone, result, row);
    column_set_integer(result, row, is_true_text(text));
    return true;
}

// HH:mm, HH:mm:ss or HH:mm:ss.SSS is that time on the day of the statement.
static bool parse_time_of_today(const Invocation *invocation, Bytes text, Column *result,
                                size_t row) {
    TypeKind kind = result->type->kind;
    bool has_length = text.length == strlen("HH:mm") || text.length == strlen("HH:mm:ss") ||
                      text.length == strlen("HH:mm:ss.SSS");
    if ((kind != TYPE_DATE && kind != TYPE_TIMESTAMP) || !has_length || text.data[2] != ':' ||
        !ascii_is_digit(text.data[4]))
        return false;
    const Moment *moment = &invocation->call->context->moment;
    const char *stamp = arena_format(invocation->arena, "1970-01-01 %.*s%s", BYTES_FORMAT(text),
                                     text.length == strlen("HH:mm") ? ":00" : "");
    const Zone *zone = zone_find(invocation->arena, bytes_of(moment->zone_name));
    Int128 time;
    if (!zone || !text_parse_whole_timestamp(bytes_of(stamp), &time) || time >= NANOSECONDS_PER_DAY)
        return false;
    Int128 today = timestamp_split(zone_to_local(zone, (Int128)moment->now_ms * 1000000)).days;
    column_set_integer(result, row, kind == TYPE_DATE ? today : today * NANOSECONDS_PER_DAY + time);
    return true;
}

static bool cast_from_text(const Invocation *invocation, Column *result, Error *error UNUSED) {
    // Hive trims a constant that it makes an integer, but not the values of a column.
    bool trims = type_is_integer(result->type) && invocation->call->constants[0];
    const uint64_t *unusual =
        lazy_parse_usual(invocation->call->context, invocation->arguments[0], result);
    FOR_EACH_MARKED_ROW (row, unusual, result->count) {
        if (column_is_null(result, row))
            continue;
        Bytes text = column_bytes(invocation->arguments[0], row);
        if (trims)
            text = without_white_space(text);
        if (!parse(text, invocation->call->data, result, row) &&
            !parse_time_of_today(invocation, text, result, row))
            column_set_null(result, row);
    }
    return true;
}

Kernel *text_cast_kernel(const Type *from, const Type *to) {
    if (from->layout != LAYOUT_STRING)
        return type_is_text(to) ? cast_to_text : NULL;
    if (to->layout != LAYOUT_STRING)
        return type_is_text(from) && to->kind != TYPE_VOID ? cast_from_text : NULL;
    if (from->kind == TYPE_CHAR && to->kind == TYPE_BINARY)
        return cast_to_text;
    bool always_fits = !to->length || (from->kind == to->kind && from->length <= to->length);
    return always_fits ? kernel_view : cast_to_fit;
}
