#include "types/type.h"

#include <strings.h>

static const struct {
    const char *name;
    Type type;
} kinds[TYPE_KIND_COUNT] = {
#define KIND(of_kind, name, of_layout, width, ...) \
    [of_kind] = {name,                             \
                 {.kind = (of_kind), .layout = (of_layout), .width_bytes = (width), __VA_ARGS__}}
    KIND(TYPE_VOID, "void", LAYOUT_INTEGER, 1),
    KIND(TYPE_BOOLEAN, "boolean", LAYOUT_INTEGER, 1),
    KIND(TYPE_TINYINT, "tinyint", LAYOUT_INTEGER, 1),
    KIND(TYPE_SMALLINT, "smallint", LAYOUT_INTEGER, 2),
    KIND(TYPE_INT, "int", LAYOUT_INTEGER, 4),
    KIND(TYPE_BIGINT, "bigint", LAYOUT_INTEGER, 8),
    KIND(TYPE_DECIMAL, "decimal", LAYOUT_INTEGER, 8, .precision = 10),
    KIND(TYPE_FLOAT, "float", LAYOUT_REAL, 4),
    KIND(TYPE_DOUBLE, "double", LAYOUT_REAL, 8),
    KIND(TYPE_STRING, "string", LAYOUT_STRING, 16),
    KIND(TYPE_VARCHAR, "varchar", LAYOUT_STRING, 16, .length = VARCHAR_MAX_LENGTH),
    KIND(TYPE_CHAR, "char", LAYOUT_STRING, 16, .length = CHAR_MAX_LENGTH),
    KIND(TYPE_BINARY, "binary", LAYOUT_STRING, 16),
    KIND(TYPE_DATE, "date", LAYOUT_INTEGER, 4),
    KIND(TYPE_TIMESTAMP, "timestamp", LAYOUT_INTEGER, 16),
    KIND(TYPE_TIMESTAMP_LOCAL, "timestamp with local time zone", LAYOUT_INTEGER, 16),
    KIND(TYPE_INTERVAL_YEAR_MONTH, "interval_year_month", LAYOUT_INTEGER, 4),
    KIND(TYPE_INTERVAL_DAY_TIME, "interval_day_time", LAYOUT_INTEGER, 16),
    KIND(TYPE_ARRAY, "array", LAYOUT_LIST, 16),
    KIND(TYPE_MAP, "map", LAYOUT_LIST, 16),
    KIND(TYPE_STRUCT, "struct", LAYOUT_STRUCT, 0),
    KIND(TYPE_UNION, "uniontype", LAYOUT_STRUCT, 0),
#undef KIND
};

const Type *type_of(TypeKind kind) {
    return &kinds[kind].type;
}

const char *type_kind_name(TypeKind kind) {
    return kinds[kind].name;
}

static Type *new_type(Arena *arena, TypeKind kind) {
    return arena_copy(arena, type_of(kind), sizeof(Type));
}

const Type *type_decimal(Arena *arena, int precision, int scale) {
    Type *type = new_type(arena, TYPE_DECIMAL);
    type->precision = (uint8_t)precision;
    type->scale = (uint8_t)scale;
    type->width_bytes = precision <= DECIMAL_MAX_NARROW_PRECISION ? 8 : 16;
    return type;
}

const Type *type_with_length(Arena *arena, TypeKind kind, uint32_t length) {
    Type *type = new_type(arena, kind);
    type->length = length;
    return type;
}

const Type *type_array(Arena *arena, const Type *element) {
    Type *type = new_type(arena, TYPE_ARRAY);
    LIST_PUSH(arena, type->children, {.name = "element", .type = element});
    return type;
}

const Type *type_map(Arena *arena, const Type *key, const Type *value) {
    FieldList entry = {0};
    LIST_PUSH(arena, entry, {.name = "key", .type = key});
    LIST_PUSH(arena, entry, {.name = "value", .type = value});
    Type *type = new_type(arena, TYPE_MAP);
    LIST_PUSH(arena, type->children, {.name = "entry", .type = type_struct(arena, entry)});
    return type;
}

const Type *type_struct(Arena *arena, FieldList fields) {
    Type *type = new_type(arena, TYPE_STRUCT);
    type->children = fields;
    return type;
}

const Type *type_union(Arena *arena, FieldList alternatives) {
    Type *type = new_type(arena, TYPE_UNION);
    LIST_PUSH(arena, type->children, {.name = "tag", .type = type_of(TYPE_TINYINT)});
    for (size_t i = 0; i < alternatives.count; i++)
        LIST_PUSH(arena, type->children,
                  {.name = arena_format(arena, "tag_%zu", i), .type = alternatives.items[i].type});
    return type;
}

bool type_equal(const Type *left, const Type *right) {
    if (left->kind != right->kind || left->precision != right->precision ||
        left->scale != right->scale || left->length != right->length ||
        left->children.count != right->children.count)
        return false;
    for (size_t i = 0; i < left->children.count; i++) {
        if (!text_equal(left->children.items[i].name, right->children.items[i].name) ||
            !type_equal(type_child(left, i), type_child(right, i)))
            return false;
    }
    return true;
}

static void append_children(Buffer *buffer, const Type *type) {
    const FieldList *fields =
        type->kind == TYPE_MAP ? &type_child(type, 0)->children : &type->children;
    size_t first = type->kind == TYPE_UNION;
    buffer_append_byte(buffer, '<');
    for (size_t i = first; i < fields->count; i++) {
        if (i > first)
            buffer_append_byte(buffer, ',');
        if (type->kind == TYPE_STRUCT)
            buffer_format(buffer, "%s:", fields->items[i].name);
        type_append_name(buffer, fields->items[i].type);
    }
    buffer_append_byte(buffer, '>');
}

void type_append_name(Buffer *buffer, const Type *type) {
    buffer_append_text(buffer, kinds[type->kind].name);
    if (type->kind == TYPE_DECIMAL)
        buffer_format(buffer, "(%d,%d)", type->precision, type->scale);
    else if (type->length)
        buffer_format(buffer, "(%u)", type->length);
    else if (type_is_nested(type))
        append_children(buffer, type);
}

const char *type_name(Arena *arena, const Type *type) {
    Buffer *name = buffer_create(arena);
    type_append_name(name, type);
    return buffer_text(name);
}

bool fields_find(const FieldList *fields, const char *name, size_t *index) {
    for (size_t i = 0; i < fields->count; i++) {
        if (strcasecmp(fields->items[i].name, name) == 0) {
            *index = i;
            return true;
        }
    }
    return false;
}
