#include "storage/store.h"

#include "base/suggest.h"
#include "types/text_format.h"
#include "types/text_parse.h"

#include <stdlib.h>
#include <utf8proc.h>

Properties store_options(const Context *context, const Table *table, const char *prefix,
                         Arena *arena) {
    Properties options = {0};
    Properties own = table_options(arena, table, &table->storage);
    FOR_EACH (setting, *context->settings)
        if (bytes_start_with(bytes_of(setting->key), bytes_of(prefix)))
            properties_set(arena, &options, setting->key, setting->value);
    properties_set_all(arena, &options, &own);
    return options;
}

void store_warn_of_unknown(const Context *context, const Table *table, const char *prefix,
                           const char *const *known, Arena *arena) {
    Properties options = table_options(arena, table, &table->storage);
    FOR_EACH (option, options) {
        if (!bytes_start_with(bytes_of(option->key), bytes_of(prefix)))
            continue;
        Suggestion suggestion = {.wanted = option->key + strlen(prefix)};
        const char *const *name = known;
        for (; *name && !text_equal(*name, suggestion.wanted); name++)
            suggestion_consider(&suggestion, *name);
        if (!*name)
            notices_add(context->notices, "the property %s is not known, and has no effect%s",
                        option->key,
                        suggestion.nearest ? arena_format(arena, "; did you mean %s%s?", prefix,
                                                          suggestion.nearest)
                                           : "");
    }
}

void store_pin(Table *table, const char *key, const char *value, Arena *arena) {
    if (!properties_find(&table->properties, key) &&
        !properties_find(&table->storage.serde_properties, key))
        properties_set(arena, &table->properties, key, bytes_of(value));
}

TextList store_entries(Arena *arena, const char *list) {
    TextList entries = {0};
    Bytes rest = bytes_of(list);
    Bytes entry;
    while (bytes_next_part(&rest, ',', &entry))
        if (bytes_trim(entry).length)
            LIST_PUSH(arena, entries, arena_copy_text(arena, bytes_trim(entry)));
    return entries;
}

ValueReader value_reader_create(const Context *context, Arena *arena) {
    return (ValueReader){.zone = zone_find(arena, bytes_of(context->moment.zone_name)),
                         .text = buffer_create(arena)};
}

static bool read_whole_number(Bytes text, Column *column, size_t row) {
    int64_t most = INT64_MAX >> (64 - 8 * column->type->width_bytes);
    int64_t plain;
    Int128 value;
    if (!memchr(text.data, '.', text.length) && text_parse_integer(text, -most - 1, most, &plain))
        value = plain;
    else if (!text_parse_decimal(text, DECIMAL_MAX_PRECISION, 0, &value) ||
             !number_fits_scale(text, 0) || value > most || value < -most - 1)
        return false;
    column_set_integer(column, row, value);
    return true;
}

static bool read_zoned_timestamp(Bytes text, Column *column, size_t row) {
    Int128 instant;
    if (!text_parse_timestamp_local(text, zone_find(column->arena, bytes_of("UTC")), &instant))
        return false;
    column_set_integer(column, row, instant);
    return true;
}

bool value_from_text(const ValueReader *reader, Bytes text, Column *column, size_t row) {
    if (column->type->layout == LAYOUT_STRING) {
        column_set_copy(column, row, text_fit(text, column->type));
        return true;
    }
    if (type_is_integer(column->type))
        return read_whole_number(text, column, row);
    if (type_is_nested(column->type))
        return false;
    return text_parse_field(text, reader->zone, column, row) ||
           (column->type->kind == TYPE_TIMESTAMP && read_zoned_timestamp(text, column, row));
}

void value_is_unreadable(ValueReader *reader, Bytes shown, Column *column, size_t row) {
    column_set_null(column, row);
    if (!reader->unreadable_count++)
        reader->example = arena_copy_bytes(column->arena, shown);
}

void value_reader_report(ValueReader *reader, const Context *context, const char *table,
                         const char *column) {
    notices_count_unreadable(context->notices, table, column, reader->unreadable_count,
                             reader->example);
    reader->unreadable_count = 0;
}

void value_append_text(Buffer *buffer, const Column *column, size_t row, const Zone *zone) {
    if (column->type->layout == LAYOUT_STRING)
        buffer_append(buffer, column_bytes(column, row));
    else if (column->type->kind == TYPE_DECIMAL)
        text_append_short_decimal(buffer, column, row);
    else
        text_append_value(buffer, column, row, zone);
}

const Column *scalar_column(Arena *arena, const Type *type, Scalar value) {
    Column *column = column_create(arena, type, 1);
    if (type->layout == LAYOUT_STRING)
        column_set_bytes(column, 0, value.bytes);
    else if (type->layout == LAYOUT_REAL)
        column_set_real(column, 0, value.real);
    else
        column_set_integer(column, 0, value.integer);
    return column;
}

bool number_fits_scale(Bytes text, int scale) {
    size_t length = 0;
    while (length < text.length && ascii_lower(text.data[length]) != 'e')
        length++;
    int64_t exponent = 0;
    if (length < text.length &&
        !text_parse_integer(bytes_after(text, length + 1), INT32_MIN, INT32_MAX, &exponent))
        return false;
    const char *point = memchr(text.data, '.', length);
    point = point ? point : text.data + length;
    while (length && (text.data[length - 1] < '1' || text.data[length - 1] > '9'))
        length--;
    const char *end = text.data + length;
    return !length || (end > point ? end - point - 1 : end - point) - exponent <= scale;
}

bool bytes_are_utf8(Bytes bytes) {
    for (size_t offset = 0; offset < bytes.length;) {
        const uint8_t *next = (const uint8_t *)bytes.data + offset;
        utf8proc_ssize_t length =
            *next < 0x80
                ? 1
                : utf8proc_iterate(next, (utf8proc_ssize_t)(bytes.length - offset), &(int32_t){0});
        if (length < 0)
            return false;
        offset += (size_t)length;
    }
    return true;
}

// SIZE_MAX if there are more. Neighbouring integers are always one range.
static size_t count_values(const Type *type, const Range *range) {
    if (range_is_point(type, range))
        return 1;
    if (type->layout != LAYOUT_INTEGER || range->low.kind == BOUND_NONE ||
        range->high.kind == BOUND_NONE)
        return SIZE_MAX;
    UInt128 span = (UInt128)range->high.value.integer - (UInt128)range->low.value.integer;
    return span < SIZE_MAX ? (size_t)span + 1 : SIZE_MAX;
}

bool domain_list_values(Arena *arena, const Domain *domain, size_t most, ScalarList *values) {
    FOR_EACH (range, domain->ranges) {
        size_t count = count_values(domain->type, range);
        if (count > most || domain->has_null)
            return false;
        most -= count;
    }
    FOR_EACH (range, domain->ranges) {
        LIST_PUSH(arena, *values, range->low.value);
        for (size_t i = 1; i < count_values(domain->type, range); i++)
            LIST_PUSH(arena, *values, {.integer = range->low.value.integer + (Int128)i});
    }
    return !domain->has_null;
}

Range domain_hull(const Domain *domain) {
    return (Range){domain->ranges.items[0].low, LIST_LAST(domain->ranges).high};
}

bool bound_orders_stored_text(const Type *type, Bytes bound) {
    return type->kind != TYPE_CHAR && (type->kind != TYPE_VARCHAR || bound.length < type->length);
}
