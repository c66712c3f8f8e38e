// Which attribute each column is, and of what kind.
#include "storage/dynamodb/attributes.h"

static const char *const kind_names[][2] = {
    [ATTRIBUTE_STRING] = {"S", "s"},        [ATTRIBUTE_NUMBER] = {"N", "n"},
    [ATTRIBUTE_BINARY] = {"B", "b"},        [ATTRIBUTE_STRING_SET] = {"SS", "sS"},
    [ATTRIBUTE_NUMBER_SET] = {"NS", "nS"},  [ATTRIBUTE_BINARY_SET] = {"BS", "bS"},
    [ATTRIBUTE_BOOLEAN] = {"BOOL", "bOOL"}, [ATTRIBUTE_NULL] = {"NULL", "nULLValue"},
    [ATTRIBUTE_LIST] = {"L", "l"},          [ATTRIBUTE_MAP] = {"M", "m"},
    [ATTRIBUTE_UNKNOWN] = {"?", "?"},
};

const char *attribute_kind_name(AttributeKind kind, Spelling spelling) {
    return kind_names[kind][spelling];
}

AttributeKind attribute_kind_named(Bytes name) {
    for (AttributeKind kind = 0; kind < ATTRIBUTE_UNKNOWN; kind++)
        if (name.length == 1 ? !kind_names[kind][0][1] &&
                                   ascii_lower(*name.data) == *kind_names[kind][SPELLING_EMR]
                             : bytes_equal_ignoring_case(name, kind_names[kind][SPELLING_EMR]))
            return kind;
    return bytes_equal_ignoring_case(name, "null") ? ATTRIBUTE_NULL : ATTRIBUTE_UNKNOWN;
}

AttributeKind attribute_kind_of(const Type *type) {
    if (type_is_nested(type))
        return type->kind == TYPE_ARRAY ? ATTRIBUTE_LIST : ATTRIBUTE_MAP;
    if (type_is_numeric(type))
        return ATTRIBUTE_NUMBER;
    if (type->kind == TYPE_BOOLEAN)
        return ATTRIBUTE_BOOLEAN;
    return type->kind == TYPE_BINARY ? ATTRIBUTE_BINARY : ATTRIBUTE_STRING;
}

static bool can_be_stored_as(const Type *type, AttributeKind kind) {
    if (attribute_is_set(kind))
        return type->kind == TYPE_ARRAY &&
               can_be_stored_as(type_child(type, 0), attribute_member_kind(kind));
    return kind == attribute_kind_of(type) || (kind == ATTRIBUTE_STRING && type_is_numeric(type)) ||
           (kind == ATTRIBUTE_NUMBER && type_is_text(type));
}

static bool has_union(const Type *type) {
    FOR_EACH (child, type->children)
        if (has_union(child->type))
            return true;
    return type->kind == TYPE_UNION;
}

// Splits "column:rest".
static MappedColumn *read_entry(ItemMapping *mapping, const char *key, const char *entry,
                                Bytes *rest, Error *error) {
    const char *colon = strchrnul(entry, ':');
    Bytes name = bytes_trim(bytes_between(entry, colon));
    *rest = bytes_trim(bytes_of(colon + (*colon != '\0')));
    if (!rest->length) {
        error_format(error, "the entry \"%s\" of %s is not a column, a colon and a name", entry,
                     key);
        return NULL;
    }
    FOR_EACH (column, mapping->columns)
        if (bytes_equal_ignoring_case(name, column->name))
            return column;
    error_format(error, "%s names \"%.*s\", which is not a column of the table", key,
                 BYTES_FORMAT(name));
    return NULL;
}

static bool read_attributes(ItemMapping *mapping, const Properties *options, Arena *arena,
                            Error *error) {
    const char *key = "dynamodb.column.mapping";
    TextList entries = store_entries(arena, properties_get(options, key, ""));
    FOR_EACH (entry, entries) {
        Bytes attribute;
        MappedColumn *column = read_entry(mapping, key, *entry, &attribute, error);
        if (!column)
            return false;
        if (column->attribute || map_get(&mapping->by_attribute, attribute))
            return error_set(error, "the entry \"%s\" of %s repeats a column or an attribute",
                             *entry, key);
        column->attribute = arena_copy_text(arena, attribute);
        map_put(arena, &mapping->by_attribute, attribute, column);
    }
    return true;
}

static bool read_kinds(ItemMapping *mapping, const Properties *options, Arena *arena,
                       Error *error) {
    const char *key = "dynamodb.type.mapping";
    TextList entries = store_entries(arena, properties_get(options, key, ""));
    FOR_EACH (entry, entries) {
        Bytes kind;
        MappedColumn *column = read_entry(mapping, key, *entry, &kind, error);
        if (!column)
            return false;
        column->kind = attribute_kind_named(kind);
        if (!can_be_stored_as(column->type, column->kind))
            return error_set(error, "%s cannot store column \"%s\" of type %s as %.*s", key,
                             column->name, type_name(arena, column->type), BYTES_FORMAT(kind));
    }
    return true;
}

static bool find_whole_item(ItemMapping *mapping, Error *error) {
    FOR_EACH (column, mapping->columns) {
        const Type *type = column->type;
        if (has_union(type))
            return error_set(error, "column \"%s\" has a UNIONTYPE, which DynamoDB cannot hold",
                             column->name);
        if (column->attribute)
            continue;
        if (mapping->whole_item || type->kind != TYPE_MAP ||
            type_map_key(type)->kind != TYPE_STRING || type_map_value(type)->kind != TYPE_STRING) {
            error_format(error, "column \"%s\" is not in dynamodb.column.mapping", column->name);
            return error_hint(error, "add an entry such as \"%s:%s\".", column->name, column->name);
        }
        mapping->whole_item = column;
    }
    return true;
}

ItemMapping *item_mapping_read(FieldList columns, const Properties *options, Arena *arena,
                               Error *error) {
    ItemMapping *mapping = ARENA_NEW(arena, ItemMapping);
    FOR_EACH (field, columns)
        LIST_PUSH(arena, mapping->columns,
                  {field->name, field->type, .kind = attribute_kind_of(field->type)});
    bool is_read = read_attributes(mapping, options, arena, error) &&
                   read_kinds(mapping, options, arena, error) && find_whole_item(mapping, error) &&
                   properties_read_boolean(options, "dynamodb.null.serialization",
                                           &mapping->writes_nulls, error);
    return is_read ? mapping : NULL;
}
