#include "serde/convert.h"

#include "types/calendar.h"
#include "types/compare.h"
#include "types/text_format.h"
#include "types/text_parse.h"

#include <math.h>

enum {
    FARTHEST_DAY = 1 << 30,
    LARGEST_SCALE = 1000,
};

void column_set_decimal(Column *column, size_t row, Decimal value) {
    const Type *type = column->type;
    Int128 unscaled = value.unscaled;
    bool fits = value.scale == type->scale
                    ? decimal_fits(unscaled, type->precision)
                    : decimal_fits(unscaled, DECIMAL_MAX_PRECISION) &&
                          value.scale > -LARGEST_SCALE && value.scale < LARGEST_SCALE &&
                          decimal_convert(value, type, &unscaled);
    if (fits)
        column_set_integer(column, row, unscaled);
    else
        column_set_null(column, row);
}

void column_set_date(Column *column, size_t row, int64_t days) {
    ((int32_t *)column->values)[row] = (int32_t)days;
    if (days <= -FARTHEST_DAY || days >= FARTHEST_DAY)
        column_set_null(column, row);
}

static bool is_near(Int128 nanoseconds) {
    Int128 limit = (Int128)FARTHEST_DAY * NANOSECONDS_PER_DAY;
    return nanoseconds > -limit && nanoseconds < limit;
}

void column_set_timestamp(Column *column, size_t row, Int128 nanoseconds) {
    ((Int128 *)column->values)[row] = nanoseconds;
    if (!is_near(nanoseconds))
        column_set_null(column, row);
}

void column_set_narrowed(Column *column, const int64_t *values) {
    size_t count = column->count;
    if (column->type->width_bytes == sizeof(int16_t)) {
        for (size_t row = 0; row < count; row++)
            ((int16_t *)column->values)[row] = (int16_t)values[row];
        return;
    }
    int32_t *narrow = column->values;
    for (size_t row = 0; row < count; row++)
        narrow[row] = (int32_t)values[row];
    if (column->type->kind == TYPE_DATE)
        column_drop_far_dates(column);
}

void column_drop_far_dates(Column *column) {
    const int32_t *days = column->values;
    uint32_t signs = 0;
    for (size_t row = 0, count = column->count; row < count; row++)
        signs |= (uint32_t)days[row] + FARTHEST_DAY;
    for (size_t row = 0; signs >> 31 && row < column->count; row++)
        column_set_date(column, row, days[row]);
}

Column *column_choose(Column *column, size_t row, size_t tag) {
    column_set_integer(column->children[0], row, tag);
    for (size_t i = 1; i < column->type->children.count; i++) {
        if (i != tag + 1)
            column_set_null(column->children[i], row);
    }
    return column->children[tag + 1];
}

Decimal column_short_decimal(const Column *column, size_t row) {
    Decimal value = {column_integer(column, row), column->type->scale};
    for (; value.scale && (int128_is_narrow(value.unscaled) ? (int64_t)value.unscaled % 10
                                                            : value.unscaled % 10) == 0;
         value.scale--)
        value.unscaled =
            int128_is_narrow(value.unscaled) ? (int64_t)value.unscaled / 10 : value.unscaled / 10;
    return value;
}

bool type_is_convertible(const Type *from, const Type *to) {
    if (!type_is_nested(from) && !type_is_nested(to))
        return true;
    if (from->kind != to->kind ||
        (to->kind == TYPE_UNION && from->children.count > to->children.count))
        return false;
    for (size_t i = 0; i < min_size(from->children.count, to->children.count); i++) {
        if (!type_is_convertible(type_child(from, i), type_child(to, i)))
            return false;
    }
    return true;
}

static bool is_number(const Type *type) {
    return type->kind == TYPE_BOOLEAN || type_is_numeric(type);
}

static bool is_moment(const Type *type) {
    return type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_LOCAL;
}

static void set_exact(Column *column, size_t row, Decimal value) {
    const Type *type = column->type;
    if (type->kind == TYPE_DECIMAL) {
        column_set_decimal(column, row, value);
    } else if (type->layout == LAYOUT_REAL) {
        column_set_real(column, row, decimal_to_real(value, type->kind == TYPE_FLOAT));
    } else if (type->kind == TYPE_BOOLEAN) {
        column_set_integer(column, row, value.unscaled != 0);
    } else {
        Int128 whole =
            value.scale ? decimal_round(value, 0, ROUND_TO_ZERO).unscaled : value.unscaled;
        column_set_integer(column, row, whole);
        if (column_integer(column, row) != whole)
            column_set_null(column, row);
    }
}

static void set_real(Column *column, size_t row, double value, bool is_float) {
    if (column->type->layout == LAYOUT_REAL)
        column_set_real(column, row, value);
    else if (isfinite(value) && column->type->kind == TYPE_DECIMAL)
        column_set_decimal(column, row, decimal_of_real(value, is_float));
    else if (fabs(value) < 0x1p64)
        set_exact(column, row, (Decimal){(Int128)value, 0});
    else
        column_set_null(column, row);
}

static void convert_moment(const Zone *zone, const Column *source, Column *column, size_t row) {
    Int128 time = column_integer(source, row);
    if (source->type->kind == TYPE_DATE)
        time *= NANOSECONDS_PER_DAY;
    if (source->type->kind == TYPE_TIMESTAMP_LOCAL)
        time = zone_to_local(zone, time);
    if (column->type->kind == TYPE_TIMESTAMP_LOCAL)
        time = zone_to_instant(zone, time);
    column_set_integer(column, row,
                       column->type->kind == TYPE_DATE ? timestamp_split(time).days : time);
}

static void convert_through_text(const Zone *zone, const Column *source, Column *column, size_t row,
                                 Buffer *room) {
    room->length = 0;
    if (source->type->layout == LAYOUT_STRING)
        buffer_append(room, column_bytes(source, row));
    else if (source->type->kind == TYPE_DECIMAL)
        text_append_short_decimal(room, source, row);
    else if (source->type->kind == TYPE_BOOLEAN)
        buffer_append_text(room, column_integer(source, row) ? "TRUE" : "FALSE");
    else
        text_append_value(room, source, row, zone);
    Bytes text = buffer_bytes(room);
    if (column->type->layout == LAYOUT_STRING)
        column_set_copy(column, row, text_fit(text, column->type));
    else if (column->type->kind == TYPE_TIMESTAMP
                 ? !text_parse_timestamp(text, (Int128 *)column->values + row)
                 : !text_parse_field(text, zone, column, row))
        column_set_null(column, row);
}

static const Column *convert_flat(Arena *arena, const Zone *zone, const Column *source,
                                  const Type *type) {
    const Type *from = source->type;
    if (from->layout == LAYOUT_STRING && (type->kind == TYPE_STRING || type->kind == TYPE_BINARY))
        return column_view(arena, source, type, source->count);
    Column *column = column_create(arena, type, source->count);
    column_add_nulls(column, source);
    Buffer room = {0};
    FOR_EACH_VALID_ROW (row, source) {
        if (from->layout == LAYOUT_STRING && type->layout == LAYOUT_STRING)
            column_set_bytes(column, row, text_fit(column_bytes(source, row), type));
        else if (from->layout == LAYOUT_REAL && is_number(type))
            set_real(column, row, column_real(source, row), from->kind == TYPE_FLOAT);
        else if (is_number(from) && is_number(type))
            set_exact(column, row,
                      (Decimal){column_integer(source, row),
                                from->kind == TYPE_DECIMAL ? from->scale : 0});
        else if (is_moment(from) && is_moment(type))
            convert_moment(zone, source, column, row);
        else
            convert_through_text(zone, source, column, row, &room);
    }
    buffer_free(&room);
    return column;
}

const Column *column_convert(Arena *arena, const Zone *zone, const Column *column,
                             const Type *type) {
    if (type_equal(column->type, type))
        return column->type == type ? column : column_view(arena, column, type, column->count);
    column = column_flatten(arena, column);
    if (!type_is_nested(type))
        return convert_flat(arena, zone, column, type);
    Column *converted = column_view(arena, column, column->type, column->count);
    converted->type = type;
    converted->children = ARENA_ARRAY(arena, Column *, type->children.count);
    for (size_t i = 0; i < type->children.count; i++) {
        const Type *child = type_child(type, i);
        if (i >= column->type->children.count)
            converted->children[i] = column_of_nulls(arena, child, column->count);
        else
            converted->children[i] = (Column *)column_convert(
                arena, zone,
                type->layout == LAYOUT_LIST ? column->children[0] : column_field(arena, column, i),
                child);
    }
    return converted;
}

Column *column_of_parent(Arena *arena, const Type *type, size_t count) {
    return ARENA_MAKE(arena, Column, .type = type, .count = count, .capacity = count,
                      .values = arena_allocate(arena, count * type->width_bytes),
                      .children = ARENA_ARRAY(arena, Column *, type->children.count),
                      .arena = arena);
}

// Adds the entries of one map whose keys are not NULL and are new. `slots` is scratch.
static size_t keep_first_keys(const Column *keys, const uint64_t *hashes, ListEntry map,
                              Buffer *slots, uint32_t *kept) {
    size_t slot_count = 8;
    while (slot_count < map.length * 4)
        slot_count *= 2;
    uint32_t *seen =
        memset(buffer_reserve(slots, slot_count * sizeof *seen), 0xFF, slot_count * sizeof *seen);
    size_t count = 0;
    for (size_t entry = map.offset; entry < map.offset + map.length; entry++) {
        if (column_is_null(keys, entry))
            continue;
        size_t slot = hashes[entry] & (slot_count - 1);
        while (seen[slot] != UINT32_MAX &&
               (hashes[seen[slot]] != hashes[entry] || compare_rows(keys, seen[slot], keys, entry)))
            slot = (slot + 1) & (slot_count - 1);
        if (seen[slot] == UINT32_MAX)
            seen[slot] = kept[count++] = (uint32_t)entry;
    }
    return count;
}

void map_drop_repeated_keys(Arena *arena, Column *column) {
    Column *entries = column->children[0];
    uint64_t *hashes = ARENA_ARRAY(arena, uint64_t, entries->count);
    hash_column(entries->children[0], entries->count, hashes);
    uint32_t *kept = arena_allocate(arena, entries->count * sizeof *kept);
    size_t kept_count = 0;
    Buffer slots = {0};
    for (size_t row = 0; row < column->count; row++) {
        ListEntry *map = (ListEntry *)column->values + row;
        *map = (ListEntry){kept_count, keep_first_keys(entries->children[0], hashes, *map, &slots,
                                                       kept + kept_count)};
        kept_count += map->length;
    }
    buffer_free(&slots);
    if (kept_count < entries->count)
        column->children[0] =
            (Column *)column_gather(arena, entries, (Selection){kept, kept_count});
}
