// Types from the names that type_name and Hive's metastore give them.
#include "types/type.h"

#include <stdlib.h>

enum {
    MOST_DEPTH = 100
};

typedef struct TypeReader {
    Arena *arena;
    const char *next;
} TypeReader;

static bool take(TypeReader *reader, char mark) {
    reader->next += strspn(reader->next, " ");
    bool is_there = *reader->next == mark;
    reader->next += is_there;
    return is_there;
}

static Bytes take_until(TypeReader *reader, const char *marks) {
    Bytes word = {reader->next, strcspn(reader->next, marks)};
    reader->next += word.length;
    return bytes_trim(word);
}

static long take_number(TypeReader *reader) {
    return strtol(take_until(reader, ",)").data, NULL, 10);
}

static const Type *read_parameters(TypeReader *reader, TypeKind kind) {
    if (!take(reader, '('))
        return type_of(kind);
    long first = take_number(reader);
    long second = take(reader, ',') ? take_number(reader) : 0;
    if (!take(reader, ')'))
        return NULL;
    if (kind == TYPE_DECIMAL)
        return first > 0 && first <= DECIMAL_MAX_PRECISION && second >= 0 && second <= first
                   ? type_decimal(reader->arena, (int)first, (int)second)
                   : NULL;
    if (kind == TYPE_TIMESTAMP_LOCAL)
        return type_of(kind);
    return first > 0 && first <= type_of(kind)->length
               ? type_with_length(reader->arena, kind, (uint32_t)first)
               : NULL;
}

static const Type *read_type(TypeReader *reader, size_t depth);

static const Type *read_nested(TypeReader *reader, TypeKind kind, size_t depth) {
    Arena *arena = reader->arena;
    FieldList parts = {0};
    if (depth == MOST_DEPTH || !take(reader, '<'))
        return NULL;
    do {
        const char *name =
            kind == TYPE_STRUCT ? arena_copy_lower(arena, take_until(reader, ":")) : "";
        const Type *part =
            kind != TYPE_STRUCT || take(reader, ':') ? read_type(reader, depth + 1) : NULL;
        if (!part)
            return NULL;
        LIST_PUSH(arena, parts, {name, part, NULL});
    } while (take(reader, ','));
    if (!take(reader, '>'))
        return NULL;
    if (kind == TYPE_ARRAY)
        return parts.count == 1 ? type_array(arena, parts.items[0].type) : NULL;
    if (kind == TYPE_MAP)
        return parts.count == 2 ? type_map(arena, parts.items[0].type, parts.items[1].type) : NULL;
    return kind == TYPE_STRUCT ? type_struct(arena, parts) : type_union(arena, parts);
}

static const Type *read_type(TypeReader *reader, size_t depth) {
    Bytes name = take_until(reader, "<>(,");
    for (TypeKind kind = 0; kind < TYPE_KIND_COUNT; kind++)
        if (bytes_equal_ignoring_case(name, type_kind_name(kind)))
            return kind >= TYPE_ARRAY ? read_nested(reader, kind, depth)
                                      : read_parameters(reader, kind);
    return NULL;
}

const Type *type_parse(Arena *arena, const char *name) {
    TypeReader reader = {arena, name};
    const Type *type = read_type(&reader, 0);
    return take(&reader, '\0') ? type : NULL;
}
