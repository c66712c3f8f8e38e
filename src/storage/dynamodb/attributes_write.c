#include "storage/dynamodb/attributes.h"

#include "clients/aws/dynamodb.h"
#include "codec/base64.h"
#include "types/text_parse.h"

#include <math.h>

static void open_wrapper(Buffer *json, AttributeKind kind, Spelling spelling) {
    buffer_append_text(json, "{\"");
    buffer_append_text(json, attribute_kind_name(kind, spelling));
    buffer_append_text(json, "\":");
}

// Before each member of an array or an object.
static void separate(Buffer *json) {
    if (json->data[json->length - 1] != '[' && json->data[json->length - 1] != '{')
        buffer_append_byte(json, ',');
}

static bool has_shape_of(const JsonNode *node, AttributeKind kind) {
    if (kind <= ATTRIBUTE_BINARY)
        return node->kind == JSON_STRING;
    if (kind == ATTRIBUTE_BOOLEAN || kind == ATTRIBUTE_NULL)
        return node->kind == JSON_TRUE || node->kind == JSON_FALSE;
    if (attribute_is_set(kind))
        FOR_EACH_JSON_CHILD (member, node)
            if (member->kind != JSON_STRING)
                return false;
    return kind != ATTRIBUTE_UNKNOWN &&
           node->kind == (kind == ATTRIBUTE_MAP ? JSON_OBJECT : JSON_ARRAY);
}

static bool respell_members(Buffer *json, const JsonNode *node, Spelling spelling) {
    buffer_append_byte(json, node->kind == JSON_OBJECT ? '{' : '[');
    FOR_EACH_JSON_CHILD (member, node) {
        separate(json);
        if (node->kind == JSON_OBJECT) {
            json_append_quoted(json, member->key);
            buffer_append_byte(json, ':');
        }
        if (!attribute_respell(json, member, spelling))
            return false;
    }
    buffer_append_byte(json, node->kind == JSON_OBJECT ? '}' : ']');
    return true;
}

bool attribute_respell(Buffer *json, const JsonNode *wrapped, Spelling spelling) {
    if (!wrapped || wrapped->kind != JSON_OBJECT || json_child_count(wrapped) != 1)
        return false;
    const JsonNode *node = wrapped + 1;
    AttributeKind kind = attribute_kind_named(node->key);
    if (!has_shape_of(node, kind))
        return false;
    open_wrapper(json, kind, spelling);
    if (kind != ATTRIBUTE_LIST && kind != ATTRIBUTE_MAP)
        dynamo_append_json(json, node);
    else if (!respell_members(json, node, spelling))
        return false;
    buffer_append_byte(json, '}');
    return true;
}

static bool append_utf8(Buffer *json, Bytes text, Error *error) {
    json_append_quoted(json, text);
    if (bytes_are_utf8(text))
        return true;
    error_format(error, "DynamoDB takes only UTF-8 as a string");
    return error_hint(error, "store other bytes in a BINARY column.");
}

// Without its wrapper.
static bool append_scalar(ItemEncoder *encoder, AttributeKind kind, const Column *column,
                          size_t row, Error *error) {
    Buffer *text = encoder->text;
    text->length = 0;
    if (kind == ATTRIBUTE_BINARY)
        base64_append(text, column_bytes(column, row), true);
    else
        value_append_text(text, column, row, encoder->zone);
    double number = 0;
    if (kind == ATTRIBUTE_NUMBER && column->type->layout != LAYOUT_INTEGER &&
        !(text_parse_double(buffer_bytes(text), &number) && isfinite(number)))
        return error_set(error, "\"%.60s\" is not a number that DynamoDB can hold",
                         buffer_text(text));
    return append_utf8(encoder->json, buffer_bytes(text), error);
}

// DynamoDB refuses a set that repeats a member.
static bool append_set(ItemEncoder *encoder, AttributeKind kind, const Column *column, size_t row,
                       Error *error) {
    ListEntry list = column_list(column, row);
    Buffer *json = encoder->json;
    Map seen = {0};
    buffer_append_byte(json, '[');
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (column_is_null(column->children[0], i))
            return error_set(error, "a set cannot hold NULL");
        size_t before = json->length;
        separate(json);
        if (!append_scalar(encoder, attribute_member_kind(kind), column->children[0], i, error))
            return false;
        if (map_get(&seen, buffer_bytes(encoder->text)))
            json->length = before;
        map_put(encoder->row_arena, &seen, buffer_bytes(encoder->text), column);
    }
    buffer_append_byte(json, ']');
    return true;
}

static bool append_value(ItemEncoder *encoder, AttributeKind kind, const Column *column, size_t row,
                         Error *error);

static bool append_part(ItemEncoder *encoder, const Column *column, size_t row, Error *error) {
    return append_value(
        encoder, column_is_null(column, row) ? ATTRIBUTE_NULL : attribute_kind_of(column->type),
        column, row, error);
}

static bool append_list(ItemEncoder *encoder, const Column *column, size_t row, Error *error) {
    ListEntry list = column_list(column, row);
    buffer_append_byte(encoder->json, '[');
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        separate(encoder->json);
        if (!append_part(encoder, column->children[0], i, error))
            return false;
    }
    buffer_append_byte(encoder->json, ']');
    return true;
}

static bool append_entries(ItemEncoder *encoder, const Column *column, size_t row, Error *error) {
    ListEntry list = column_list(column, row);
    Column *const *entries = column->children[0]->children;
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (column_is_null(entries[0], i))
            return error_set(error, "the key of a map cannot be NULL");
        separate(encoder->json);
        if (!append_scalar(encoder, ATTRIBUTE_STRING, entries[0], i, error))
            return false;
        buffer_append_byte(encoder->json, ':');
        if (!append_part(encoder, entries[1], i, error))
            return false;
    }
    return true;
}

static bool append_fields(ItemEncoder *encoder, const Column *column, size_t row, Error *error) {
    for (size_t i = 0; i < column->type->children.count; i++) {
        if (column_is_null(column->children[i], row) && !encoder->mapping->writes_nulls)
            continue;
        separate(encoder->json);
        json_append_quoted(encoder->json, bytes_of(column->type->children.items[i].name));
        buffer_append_byte(encoder->json, ':');
        if (!append_part(encoder, column->children[i], row, error))
            return false;
    }
    return true;
}

static bool append_value(ItemEncoder *encoder, AttributeKind kind, const Column *column, size_t row,
                         Error *error) {
    Buffer *json = encoder->json;
    bool is_written = true;
    open_wrapper(json, kind, encoder->spelling);
    if (kind == ATTRIBUTE_NULL || kind == ATTRIBUTE_BOOLEAN) {
        buffer_append_text(json, kind == ATTRIBUTE_NULL || column_integer(column, row) ? "true"
                                                                                       : "false");
    } else if (kind == ATTRIBUTE_MAP) {
        buffer_append_byte(json, '{');
        is_written = (column->type->kind == TYPE_MAP ? append_entries
                                                     : append_fields)(encoder, column, row, error);
        buffer_append_byte(json, '}');
    } else if (kind == ATTRIBUTE_LIST) {
        is_written = append_list(encoder, column, row, error);
    } else {
        is_written = (attribute_is_set(kind) ? append_set : append_scalar)(encoder, kind, column,
                                                                           row, error);
    }
    buffer_append_byte(json, '}');
    return is_written;
}

ItemEncoder *item_encoder_create(const Context *context, const ItemMapping *mapping,
                                 Spelling spelling, Arena *arena) {
    return ARENA_MAKE(arena, ItemEncoder, mapping, spelling,
                      zone_find(arena, bytes_of(context->moment.zone_name)),
                      json_parser_create(arena), buffer_create(arena), buffer_create(arena),
                      arena_create_child(arena));
}

bool item_encode_value(ItemEncoder *encoder, const MappedColumn *mapped, const Column *column,
                       size_t row, Bytes *value, Error *error) {
    // DynamoDB has no empty sets.
    bool is_null = column_is_null(column, row) ||
                   (attribute_is_set(mapped->kind) && !column_list(column, row).length);
    encoder->json->length = 0;
    if ((!is_null || (encoder->mapping->writes_nulls && !mapped->is_key)) &&
        !append_value(encoder, is_null ? ATTRIBUTE_NULL : mapped->kind, column, row, error))
        return error_prefix(error, "column \"%s\"", mapped->name);
    *value = arena_copy_bytes(encoder->row_arena, buffer_bytes(encoder->json));
    return true;
}

static bool encode_entry(ItemEncoder *encoder, Bytes name, Bytes text, AttributeList *attributes,
                         Error *error) {
    FOR_EACH (earlier, *attributes)
        if (earlier->column && earlier->value.length && bytes_equal(earlier->name, name))
            return true;
    encoder->json->length = 0;
    if (!attribute_respell(encoder->json, json_parse_strictly(encoder->parser, text),
                           encoder->spelling)) {
        error_format(error, "the entry \"%.*s\" of column \"%s\" is not in DynamoDB's JSON",
                     BYTES_FORMAT(name), encoder->mapping->whole_item->name);
        return error_hint(
            error, "write each value with its kind, as in {\"S\":\"text\"} or {\"N\":\"1\"}.");
    }
    LIST_PUSH(encoder->row_arena, *attributes,
              {name, arena_copy_bytes(encoder->row_arena, buffer_bytes(encoder->json)), NULL});
    return true;
}

static bool encode_whole_item(ItemEncoder *encoder, const Column *column, size_t row,
                              AttributeList *attributes, Error *error) {
    ListEntry list = column_is_null(column, row) ? (ListEntry){0} : column_list(column, row);
    Column *const *entries = column->children[0]->children;
    for (size_t i = list.offset; i < list.offset + list.length; i++)
        if (!column_is_null(entries[0], i) && !column_is_null(entries[1], i) &&
            !encode_entry(encoder, column_bytes(entries[0], i), column_bytes(entries[1], i),
                          attributes, error))
            return false;
    return true;
}

bool item_encode_row(ItemEncoder *encoder, const Batch *batch, size_t row, const bool *wanted,
                     AttributeList *attributes, Error *error) {
    const ItemMapping *mapping = encoder->mapping;
    const Column *whole = NULL;
    arena_reset(encoder->row_arena);
    *attributes = (AttributeList){0};
    for (size_t i = 0; i < mapping->columns.count; i++) {
        const MappedColumn *mapped = &mapping->columns.items[i];
        Bytes value;
        if (wanted && !wanted[i])
            continue;
        if (!mapped->attribute)
            whole = batch->columns[i];
        else if (item_encode_value(encoder, mapped, batch->columns[i], row, &value, error))
            LIST_PUSH(encoder->row_arena, *attributes,
                      {bytes_of(mapped->attribute), value, mapped});
        else
            return false;
    }
    return !whole || encode_whole_item(encoder, whole, row, attributes, error);
}
