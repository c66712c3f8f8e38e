#include "formats/parquet/values.h"

#include "formats/columnar/group_reader.h"
#include "serde/convert.h"
#include "serde/hadoop_wire.h"
#include "types/calendar.h"

enum {
    UNSIGNED_64_DIGITS = 20
};

static bool find_decimal(const ThriftValue *element, ParquetMeaning *meaning, Arena *arena,
                         Error *error) {
    const ThriftValue *logical =
        thrift_field(thrift_field(element, ELEMENT_LOGICAL), LOGICAL_DECIMAL);
    int64_t precision =
        thrift_integer(logical, LOGICAL_PRECISION, thrift_integer(element, ELEMENT_PRECISION, 0));
    int64_t scale =
        thrift_integer(logical, LOGICAL_SCALE, thrift_integer(element, ELEMENT_SCALE, 0));
    if (precision < 1 || scale < 0 || scale > precision || scale > DECIMAL_MAX_PRECISION)
        return error_set(
            error, "the file's decimal type is corrupt, or has more than %d digits after the point",
            DECIMAL_MAX_PRECISION);
    meaning->stored =
        type_decimal(arena, (int)min_size((size_t)precision, DECIMAL_MAX_PRECISION), (int)scale);
    return true;
}

static void find_timestamp(const ThriftValue *logical, int64_t converted, const Type *wanted,
                           const ParquetTime *time, ParquetMeaning *meaning) {
    const ThriftValue *unit = thrift_item(thrift_field(logical, LOGICAL_UNIT), 0);
    bool is_instant = thrift_integer(logical, LOGICAL_IS_INSTANT, true);
    int64_t rank = unit ? unit->id : 1 + converted - CONVERTED_TIMESTAMP_MILLIS;
    meaning->unit_nanoseconds = rank == 1 ? 1000000 : 1;
    if (rank == 2)
        meaning->unit_nanoseconds = 1000;
    meaning->stored =
        is_instant && wanted->kind == TYPE_TIMESTAMP_LOCAL ? wanted : type_of(TYPE_TIMESTAMP);
    meaning->clock =
        is_instant && wanted->kind != TYPE_TIMESTAMP_LOCAL ? time->session_clock : NULL;
    meaning->has_hybrid_calendar = time->has_hybrid_timestamps;
}

// As in Hive, a date or time that the table calls a number is the number that the file has.
static void find_integer(const ThriftValue *element, const Type *wanted, const ParquetTime *time,
                         ParquetMeaning *meaning, Arena *arena) {
    const ThriftValue *logical = thrift_field(element, ELEMENT_LOGICAL);
    const ThriftValue *timestamp = thrift_field(logical, LOGICAL_TIMESTAMP);
    int64_t converted = thrift_integer(element, ELEMENT_CONVERTED, CONVERTED_NONE);
    bool is_wide = meaning->physical == PARQUET_INT64;
    meaning->is_unsigned =
        (converted >= CONVERTED_UINT_8 && converted <= CONVERTED_UINT_64) ||
        !thrift_integer(thrift_field(logical, LOGICAL_INTEGER), LOGICAL_IS_SIGNED, true);
    if (meaning->is_unsigned) {
        meaning->stored =
            is_wide ? type_decimal(arena, UNSIGNED_64_DIGITS, 0) : type_of(TYPE_BIGINT);
    } else if (!is_wide && (wanted->kind == TYPE_DATE ||
                            (!type_is_numeric(wanted) && (converted == CONVERTED_DATE ||
                                                          thrift_field(logical, LOGICAL_DATE))))) {
        meaning->stored = type_of(TYPE_DATE);
        meaning->has_hybrid_calendar = time->has_hybrid_dates;
    } else if (is_wide && !type_is_numeric(wanted) &&
               (timestamp || converted == CONVERTED_TIMESTAMP_MILLIS ||
                converted == CONVERTED_TIMESTAMP_MICROS)) {
        find_timestamp(timestamp, converted, wanted, time, meaning);
    }
}

bool parquet_find_meaning(const ThriftValue *element, const Type *wanted, const ParquetTime *time,
                          ParquetMeaning *meaning, Arena *arena, Error *error) {
    static const struct {
        TypeKind kind;
        size_t width;
    } plain[] = {{TYPE_BOOLEAN, 1},
                 {TYPE_INT, 4},
                 {TYPE_BIGINT, 8},
                 {TYPE_TIMESTAMP, INT96_BYTES},
                 {TYPE_FLOAT, 4},
                 {TYPE_DOUBLE, 8},
                 {TYPE_STRING, sizeof(StringView)},
                 {TYPE_STRING, 0}};
    const ThriftValue *logical = thrift_field(element, ELEMENT_LOGICAL);
    uint64_t physical = (uint64_t)thrift_integer(element, ELEMENT_PHYSICAL, -1);
    size_t length = (size_t)thrift_integer(element, ELEMENT_LENGTH, 0);
    if (physical >= COUNT_OF(plain) ||
        (physical == PARQUET_FIXED_BYTES && (!length || length > BLOCK_MAX_BYTES)) ||
        thrift_field(logical, LOGICAL_HALF_FLOAT))
        return error_set(error, "its type in the file is corrupt, or is not supported");
    *meaning = (ParquetMeaning){.physical = (ParquetPhysical)physical,
                                .width = plain[physical].width ? plain[physical].width : length,
                                .stored = type_of(plain[physical].kind)};
    bool is_integer = physical == PARQUET_INT32 || physical == PARQUET_INT64;
    if ((is_integer || physical >= PARQUET_BYTES) &&
        (thrift_integer(element, ELEMENT_CONVERTED, CONVERTED_NONE) == CONVERTED_DECIMAL ||
         thrift_field(logical, LOGICAL_DECIMAL)))
        return find_decimal(element, meaning, arena, error);
    if (is_integer)
        find_integer(element, wanted, time, meaning, arena);
    if (physical == PARQUET_INT96) {
        meaning->stored = wanted->kind == TYPE_TIMESTAMP_LOCAL ? wanted : meaning->stored;
        meaning->clock = wanted->kind == TYPE_TIMESTAMP_LOCAL ? NULL : time->int96_clock;
        meaning->has_hybrid_calendar = time->has_hybrid_int96;
    }
    return true;
}

static inline int64_t load_integer(const char *values, size_t width, size_t row) {
    int32_t narrow;
    int64_t wide;
    if (width == sizeof narrow) {
        memcpy(&narrow, values + row * width, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, values + row * width, sizeof wide);
    return wide;
}

static void set_narrow_decimals(const ParquetMeaning *meaning, const char *values, Column *column) {
    size_t width = meaning->width;
    size_t count = column->count;
    int64_t *unscaled = column->values;
    if (meaning->physical == PARQUET_FIXED_BYTES) {
        for (size_t row = 0; row < count; row++)
            unscaled[row] = (int64_t)__builtin_bswap64((uint64_t)load_integer(
                                values + row * width, sizeof *unscaled, 0)) >>
                            (64 - 8 * width);
    } else if (width == sizeof *unscaled) {
        memcpy(unscaled, values, count * width);
    } else {
        for (size_t row = 0; row < count; row++)
            unscaled[row] = load_integer(values, sizeof(int32_t), row);
    }
    uint64_t most = (uint64_t)decimal_powers[column->type->precision] - 1;
    uint64_t signs = 0;
    for (size_t row = 0; row < count; row++)
        signs |= (most + (uint64_t)unscaled[row]) | (most - (uint64_t)unscaled[row]);
    for (size_t row = 0; signs >> 63 && row < count; row++)
        column_set_decimal(column, row, (Decimal){unscaled[row], column->type->scale});
}

static void set_decimals(const ParquetMeaning *meaning, const char *values, Column *column) {
    size_t width = meaning->width;
    if (width <= sizeof(int64_t) && column->type->width_bytes == sizeof(int64_t)) {
        set_narrow_decimals(meaning, values, column);
        return;
    }
    for (size_t row = 0; row < column->count; row++) {
        Decimal value = {.scale = column->type->scale};
        if (meaning->physical == PARQUET_BYTES)
            value.unscaled = big_integer_read(string_view_bytes((const StringView *)values + row));
        else if (meaning->physical == PARQUET_FIXED_BYTES)
            value.unscaled = big_integer_read((Bytes){values + row * width, width});
        else
            value.unscaled = load_integer(values, width, row);
        column_set_decimal(column, row, value);
    }
}

static void set_timestamps(const ParquetMeaning *meaning, const char *values, Column *column) {
    for (size_t row = 0; row < column->count; row++) {
        const char *value = values + row * meaning->width;
        Int128 time = load_integer(value, sizeof(int64_t), 0);
        if (meaning->physical == PARQUET_INT96)
            time += (Int128)(load_integer(value + sizeof(int64_t), sizeof(int32_t), 0) -
                             JULIAN_DAY_OF_1970) *
                    NANOSECONDS_PER_DAY;
        else
            time *= meaning->unit_nanoseconds;
        column_set_timestamp(column, row, time);
    }
    wall_clock_apply(meaning->clock, column, 0);
}

Column *parquet_interpret(const ParquetMeaning *meaning, const char *values, size_t count,
                          Arena *arena) {
    const Type *type = meaning->stored;
    size_t width = meaning->width;
    if (meaning->physical == PARQUET_BYTES && type->layout == LAYOUT_STRING)
        return ARENA_MAKE(arena, Column, .type = type, .count = count, .capacity = count,
                          .values = (void *)values, .arena = arena);
    Column *column = column_create(arena, type, count);
    if (meaning->is_unsigned) {
        for (size_t row = 0; row < count; row++)
            column_set_integer(column, row,
                               (uint64_t)load_integer(values, width, row) &
                                   UINT64_MAX >> (64 - 8 * width));
    } else if (type->kind == TYPE_DECIMAL) {
        set_decimals(meaning, values, column);
    } else if (type->layout == LAYOUT_STRING) {
        for (size_t row = 0; row < count; row++)
            ((StringView *)column->values)[row] =
                string_view_of_padded(values + row * width, width);
    } else if (type->width_bytes == sizeof(Int128)) {
        set_timestamps(meaning, values, column);
    } else {
        memcpy(column->values, values, count * width);
    }
    if (type->kind == TYPE_DATE)
        column_drop_far_dates(column);
    if (meaning->has_hybrid_calendar)
        column_leave_hybrid_calendar(column, 0);
    return column;
}
