// Hive's two hashes, by which it puts rows into buckets.
#include "functions/row.h"
#include "functions/tables.h"

#include <math.h>

enum {
    MURMUR_SEED = 104729
};

static uint32_t fold(uint64_t value) {
    return (uint32_t)(value >> 32 ^ value);
}

// With the one NaN that Java knows.
static uint64_t real_bits(double value, bool is_float) {
    union {
        float narrow;
        uint32_t bits;
    } single = {isnan(value) ? NAN : (float)value};
    union {
        double wide;
        uint64_t bits;
    } twice = {isnan(value) ? NAN : value};
    return is_float ? single.bits : twice.bits;
}

static uint32_t java_hash_bytes(uint32_t hash, Bytes bytes) {
    for (size_t i = 0; i < bytes.length; i++)
        hash = hash * 31 + (uint32_t)(int8_t)bytes.data[i];
    return hash;
}

// That of a BigDecimal with no zeros at the end of its fraction.
static uint32_t java_hash_decimal(Int128 unscaled, uint32_t scale) {
    for (; scale && unscaled % 10 == 0; scale--)
        unscaled /= 10;
    UInt128 magnitude = (UInt128)(unscaled < 0 ? -unscaled : unscaled);
    uint32_t hash = 0;
    for (int shift = 96; shift >= 0; shift -= 32)
        hash = hash * 31 + (uint32_t)(magnitude >> shift);
    return (unscaled < 0 ? -hash : hash) * 31 + scale;
}

static uint32_t java_hash_time(Int128 value, TypeKind kind) {
    if (kind == TYPE_INTERVAL_DAY_TIME)
        return (17 * 37 + fold((uint64_t)(value / NANOSECONDS_PER_SECOND))) * 37 +
               (uint32_t)(value % NANOSECONDS_PER_SECOND);
    DayTime time = timestamp_split(value);
    return fold((uint64_t)(time.days * SECONDS_PER_DAY + time.second_of_day) << 30 |
                (uint32_t)time.nanosecond);
}

static uint32_t java_hash(const Column *column, size_t row) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_STRING)
        return java_hash_bytes(type->kind != TYPE_STRING, column_bytes(column, row));
    if (type->layout == LAYOUT_REAL)
        return fold(real_bits(column_real(column, row), type->kind == TYPE_FLOAT));
    Int128 value = column_integer(column, row);
    if (type->kind == TYPE_DECIMAL)
        return java_hash_decimal(value, type->scale);
    if (type->width_bytes == sizeof value)
        return java_hash_time(value, type->kind);
    return type->kind == TYPE_BIGINT ? fold((uint64_t)value) : (uint32_t)value;
}

static uint32_t rotate_left(uint32_t value, int distance) {
    return value << distance | value >> (32 - distance);
}

static uint32_t scramble(uint32_t word) {
    return rotate_left(word * 0xCC9E2D51, 15) * 0x1B873593;
}

// MurmurHash3 of 32 bits, except that Hive takes the last few bytes as signed.
static uint32_t murmur_bytes(Bytes bytes) {
    uint32_t hash = MURMUR_SEED;
    size_t i = 0;
    for (uint32_t word; i + sizeof word <= bytes.length; i += sizeof word) {
        memcpy(&word, bytes.data + i, sizeof word);
        hash = rotate_left(hash ^ scramble(word), 13) * 5 + 0xE6546B64;
    }
    uint32_t tail = 0;
    for (; i < bytes.length; i++)
        tail ^= (uint32_t)(int8_t)bytes.data[i] << (i % 4 * 8);
    hash ^= scramble(tail) ^ (uint32_t)bytes.length;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

static uint32_t murmur_hash(const Column *column, size_t row) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_STRING)
        return murmur_bytes(column_bytes(column, row));
    if (type->width_bytes == 1)
        return (uint32_t)column_integer(column, row);
    uint64_t bits;
    if (type->layout == LAYOUT_REAL) {
        // Hive takes the bits as an integer, makes that a real number, and takes the bits again.
        bool is_float = type->kind == TYPE_FLOAT;
        bits = real_bits(column_real(column, row), is_float);
        bits = real_bits(is_float ? (float)(int32_t)bits : (double)(int64_t)bits, is_float);
    } else {
        bits = (uint64_t)column_integer(column, row);
    }
    bits = __builtin_bswap64(bits);
    return murmur_bytes(
        (Bytes){(const char *)&bits + sizeof bits - type->width_bytes, type->width_bytes});
}

static uint32_t hash_value(const Column *column, size_t row, bool is_murmur) {
    if (column_is_null(column, row))
        return 0;
    TypeKind kind = column->type->kind;
    if (kind == TYPE_UNION)
        return hash_value(column->children[1 + column_integer(column->children[0], row)], row,
                          is_murmur);
    if (!type_is_nested(column->type))
        return is_murmur ? murmur_hash(column, row) : java_hash(column, row);
    uint32_t hash = 0;
    if (kind == TYPE_STRUCT) {
        for (size_t i = 0; i < column->type->children.count; i++)
            hash = hash * 31 + hash_value(column->children[i], row, is_murmur);
        return hash;
    }
    const Column *child = column->children[0];
    ListEntry list = column_list(column, row);
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (kind == TYPE_MAP)
            hash += hash_value(child->children[0], i, is_murmur) ^
                    hash_value(child->children[1], i, false);
        else
            hash = hash * 31 + hash_value(child, i, is_murmur);
    }
    return hash;
}

static bool hash_arguments(Row *row) {
    uint32_t hash = 0;
    for (size_t i = 0; i < row->argument_count; i++)
        hash =
            hash * 31 + hash_value(row->arguments[i], row->index, *(const bool *)row_detail(row));
    return return_integer(row, hash);
}

// Hive hashes the insides of its Java objects for the other types.
static bool has_murmur_hash(const Type *type) {
    bool has = type->kind != TYPE_DECIMAL &&
               (type->layout != LAYOUT_INTEGER || type->width_bytes <= sizeof(int64_t));
    for (size_t i = 0; has && i < type->children.count; i++)
        has = has_murmur_hash(type_child(type, i));
    return has;
}

static bool refine_murmur(Call *call, Error *error) {
    for (size_t i = 0; i < call->argument_count; i++) {
        if (!has_murmur_hash(call->argument_types[i]))
            return call_refuses(call, i, "free of decimals, timestamps and day-time intervals",
                                error);
    }
    return true;
}

const Function hash_functions[] = {
    SCALAR("hash", "hash(a, ...)", "The hash of Hive's first bucketing version.", "any* -> int",
           hash_arguments, .detail = &(const bool){false}, .sees_nulls = true),
    SCALAR("murmur_hash", "murmur_hash(a, ...)", "The hash of Hive's second bucketing version.",
           "any* -> int", hash_arguments, .refine = refine_murmur, .detail = &(const bool){true},
           .sees_nulls = true),
    {0},
};
