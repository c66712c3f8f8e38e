#include "storage/cassandra/values.h"

enum {
    DECIMAL_SCALE = 18 // Cassandra's decimals each have a scale of their own
};

static const TypeKind natural_kinds[CQL_LIST] = {
    [CQL_CUSTOM] = TYPE_BINARY,       [CQL_ASCII] = TYPE_STRING,
    [CQL_TEXT] = TYPE_STRING,         [CQL_BLOB] = TYPE_BINARY,
    [CQL_BOOLEAN] = TYPE_BOOLEAN,     [CQL_TINYINT] = TYPE_TINYINT,
    [CQL_SMALLINT] = TYPE_SMALLINT,   [CQL_INT] = TYPE_INT,
    [CQL_BIGINT] = TYPE_BIGINT,       [CQL_COUNTER] = TYPE_BIGINT,
    [CQL_VARINT] = TYPE_DECIMAL,      [CQL_DECIMAL] = TYPE_DECIMAL,
    [CQL_FLOAT] = TYPE_FLOAT,         [CQL_DOUBLE] = TYPE_DOUBLE,
    [CQL_DATE] = TYPE_DATE,           [CQL_TIME] = TYPE_STRING,
    [CQL_TIMESTAMP] = TYPE_TIMESTAMP, [CQL_DURATION] = TYPE_STRING,
    [CQL_UUID] = TYPE_STRING,         [CQL_TIMEUUID] = TYPE_STRING,
    [CQL_INET] = TYPE_STRING,
};

const Type *natural_type(const CqlType *stored, Arena *arena) {
    if (stored->kind == CQL_VARINT || stored->kind == CQL_DECIMAL)
        return type_decimal(arena, DECIMAL_MAX_PRECISION,
                            stored->kind == CQL_DECIMAL ? DECIMAL_SCALE : 0);
    if (!cql_is_nested(stored))
        return type_of(natural_kinds[stored->kind]);
    FieldList parts = {0};
    FOR_EACH (part, stored->parts)
        LIST_PUSH(arena, parts,
                  {*part->name ? arena_copy_lower(arena, bytes_of(part->name))
                               : arena_format(arena, "col%zu", parts.count + 1),
                   natural_type(part->type, arena), NULL});
    if (stored->kind >= CQL_TUPLE || !parts.count)
        return type_struct(arena, parts);
    return stored->kind == CQL_MAP ? type_map(arena, parts.items[0].type, LIST_LAST(parts).type)
                                   : type_array(arena, parts.items[0].type);
}

static const char *stored_part_for(const Type *type, Arena *arena) {
    const char *name = stored_type_for(type, arena);
    return name && type_is_nested(type) ? arena_format(arena, "frozen<%s>", name) : name;
}

const char *stored_type_for(const Type *type, Arena *arena) {
    static const CqlKind same[] = {CQL_BLOB,   CQL_BOOLEAN, CQL_TINYINT,  CQL_SMALLINT,
                                   CQL_INT,    CQL_BIGINT,  CQL_DECIMAL,  CQL_FLOAT,
                                   CQL_DOUBLE, CQL_DATE,    CQL_TIMESTAMP};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        if (natural_kinds[same[i]] == type->kind)
            return cql_kind_name(same[i]);
    if (!type_is_nested(type))
        return type->kind == TYPE_TIMESTAMP_LOCAL ? "timestamp" : "text";
    const char *name = type->kind == TYPE_ARRAY ? "list<"
                       : type->kind == TYPE_MAP ? "map<"
                                                : "tuple<";
    FieldList parts = type->kind == TYPE_MAP ? type_child(type, 0)->children : type->children;
    FOR_EACH (part, parts) {
        const char *part_name = stored_part_for(part->type, arena);
        if (!part_name || type->kind == TYPE_UNION)
            return NULL;
        name =
            arena_format(arena, "%s%s%s", name, part_name, part == &LIST_LAST(parts) ? ">" : ", ");
    }
    return name;
}

size_t pair_field(const CqlType *stored, size_t part, const Type *type) {
    size_t field = part;
    bool is_found = stored->kind == CQL_TUPLE
                        ? part < type->children.count
                        : fields_find(&type->children, stored->parts.items[part].name, &field);
    return is_found ? field : SIZE_MAX;
}

static bool holds_for_parts(const CqlType *stored, const Type *type,
                            bool (*holds)(const CqlType *, const Type *)) {
    if (stored->kind < CQL_MAP)
        return type->kind == TYPE_ARRAY && holds(cql_part(stored, 0), type_child(type, 0));
    if (stored->kind == CQL_MAP)
        return type->kind == TYPE_MAP && holds(cql_part(stored, 0), type_map_key(type)) &&
               holds(cql_part(stored, 1), type_map_value(type));
    size_t count = 0;
    for (size_t part = 0; type->kind == TYPE_STRUCT && part < stored->parts.count; part++) {
        size_t field = pair_field(stored, part, type);
        count += field != SIZE_MAX && holds(cql_part(stored, part), type_child(type, field));
    }
    return type->kind == TYPE_STRUCT && count == type->children.count;
}

bool pair_can_be_read(const CqlType *stored, const Type *type) {
    return type->layout == LAYOUT_STRING ||
           (cql_is_nested(stored) ? holds_for_parts(stored, type, pair_can_be_read)
                                  : !type_is_nested(type));
}

bool pair_is_direct(const CqlType *stored, const Type *type) {
    switch (stored->kind) {
    case CQL_FLOAT:
    case CQL_DOUBLE:
    case CQL_BOOLEAN:
    case CQL_DATE:
        return type->kind == natural_kinds[stored->kind];
    case CQL_TIMESTAMP:
        return type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_LOCAL ||
               type->kind == TYPE_BIGINT;
    case CQL_TIME:
        return type->kind == TYPE_BIGINT;
    default:
        return cql_is_integer(stored) && type_is_integer(type);
    }
}

bool pair_is_exact(const CqlType *stored, const Type *type) {
    if (cql_is_nested(stored))
        return holds_for_parts(stored, type, pair_is_exact) &&
               (stored->kind < CQL_TUPLE || stored->parts.count == type->children.count);
    if (type->kind == TYPE_BINARY)
        return stored->kind <= CQL_BLOB || cql_kind_width(stored->kind);
    return type->kind == TYPE_STRING || pair_keeps_order(stored, type);
}

bool pair_keeps_order(const CqlType *stored, const Type *type) {
    if (stored->kind == CQL_ASCII || stored->kind == CQL_TEXT || stored->kind == CQL_BLOB)
        return type->kind == TYPE_STRING || type->kind == TYPE_BINARY;
    bool is_whole = type_is_integer(type) || (type->kind == TYPE_DECIMAL && !type->scale);
    return pair_is_direct(stored, type) ||
           (is_whole && (stored->kind == CQL_VARINT || cql_is_integer(stored)));
}

Converter *converter_create(const Context *context, Arena *arena) {
    return ARENA_MAKE(arena, Converter, arena, value_reader_create(context, arena),
                      .text = buffer_create(arena));
}

Column *converter_natural(Converter *converter, const CqlType *stored) {
    Column **column = &converter->natural[stored->kind];
    if (!*column)
        *column = column_create(converter->arena, natural_type(stored, converter->arena), 1);
    return *column;
}
