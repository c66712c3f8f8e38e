// Hive's types, and how the values of each are laid out in a column.
#pragma once

#include "base/buffer.h"
#include "base/list.h"

typedef enum TypeKind {
    TYPE_VOID,                // of a bare NULL; one byte, never valid
    TYPE_BOOLEAN,             // uint8_t, 0 or 1
    TYPE_TINYINT,             // int8_t
    TYPE_SMALLINT,            // int16_t
    TYPE_INT,                 // int32_t
    TYPE_BIGINT,              // int64_t
    TYPE_DECIMAL,             // unscaled: int64_t up to 18 digits, else Int128
    TYPE_FLOAT,               // float
    TYPE_DOUBLE,              // double
    TYPE_STRING,              // StringView; any bytes
    TYPE_VARCHAR,             // StringView
    TYPE_CHAR,                // StringView, without its padding
    TYPE_BINARY,              // StringView
    TYPE_DATE,                // int32_t days since 1970-01-01, proleptic Gregorian
    TYPE_TIMESTAMP,           // Int128 nanoseconds since 1970-01-01 00:00:00, in no zone
    TYPE_TIMESTAMP_LOCAL,     // WITH LOCAL TIME ZONE: Int128 nanoseconds since the epoch
    TYPE_INTERVAL_YEAR_MONTH, // int32_t months
    TYPE_INTERVAL_DAY_TIME,   // Int128 nanoseconds
    TYPE_ARRAY,               // ListEntry into one child, the elements
    TYPE_MAP,                 // ListEntry into one child, a struct of key and value
    TYPE_STRUCT,              // a child for each field
    TYPE_UNION, // children: a TINYINT tag, then the alternatives, NULL but for the one tagged
    TYPE_KIND_COUNT,
} TypeKind;

typedef enum Layout {
    LAYOUT_INTEGER, // signed, of any width
    LAYOUT_REAL,
    LAYOUT_STRING,
    LAYOUT_LIST,
    LAYOUT_STRUCT,
} Layout;

enum {
    DECIMAL_MAX_PRECISION = 38,
    DECIMAL_MAX_NARROW_PRECISION = 18,
    CHAR_MAX_LENGTH = 255,
    VARCHAR_MAX_LENGTH = 65535,
};

typedef struct Type Type;

typedef struct Field {
    const char *name; // in lower case
    const Type *type;
    const char *comment; // or NULL
} Field;

typedef LIST(Field) FieldList;

// Never changed once made.
struct Type {
    TypeKind kind;
    Layout layout;
    uint8_t width_bytes; // of one value; 0 for LAYOUT_STRUCT
    uint8_t precision;   // DECIMAL
    uint8_t scale;       // DECIMAL
    uint32_t length;     // CHAR and VARCHAR, in characters
    FieldList children;
};

// A type that takes no parameters. DECIMAL, CHAR and VARCHAR get (10,0) and their longest lengths.
const Type *type_of(TypeKind kind);
const Type *type_decimal(Arena *arena, int precision, int scale);
const Type *type_with_length(Arena *arena, TypeKind kind, uint32_t length);
const Type *type_array(Arena *arena, const Type *element);
const Type *type_map(Arena *arena, const Type *key, const Type *value);
const Type *type_struct(Arena *arena, FieldList fields);
// The alternatives' names are not used.
const Type *type_union(Arena *arena, FieldList alternatives);

static inline const Type *type_child(const Type *type, size_t index) {
    return type->children.items[index].type;
}

static inline const Type *type_map_key(const Type *map) {
    return type_child(type_child(map, 0), 0);
}

static inline const Type *type_map_value(const Type *map) {
    return type_child(type_child(map, 0), 1);
}

static inline bool type_is_integer(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_BIGINT;
}

static inline bool type_is_numeric(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_DOUBLE;
}

// STRING, VARCHAR or CHAR.
static inline bool type_is_text(const Type *type) {
    return type->kind >= TYPE_STRING && type->kind <= TYPE_CHAR;
}

static inline bool type_is_nested(const Type *type) {
    return type->kind >= TYPE_ARRAY;
}

bool type_equal(const Type *left, const Type *right);
// As Hive spells it: "map<string,decimal(5,2)>".
void type_append_name(Buffer *buffer, const Type *type);
const char *type_name(Arena *arena, const Type *type);

// Without its parameters.
const char *type_kind_name(TypeKind kind);
// The other way round from type_name. NULL if the name is not one of a type.
const Type *type_parse(Arena *arena, const char *name);

// Finds a field by its name in any case.
bool fields_find(const FieldList *fields, const char *name, size_t *index);
