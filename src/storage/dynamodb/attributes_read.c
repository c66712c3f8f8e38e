#include "storage/dynamodb/attributes.h"

#include "clients/aws/dynamodb.h"
#include "codec/base64.h"
#include "types/text_parse.h"

// What is inside a wrapped value.
typedef struct Value {
    AttributeKind kind;
    const JsonNode *node;
} Value;

static Value unwrap(const JsonNode *wrapped) {
    if (wrapped->kind != JSON_OBJECT || wrapped->size < 2)
        return (Value){ATTRIBUTE_UNKNOWN, wrapped};
    return (Value){attribute_kind_named(wrapped[1].key), wrapped + 1};
}

static void read_value(ValueReader *reader, Value value, Column *column, size_t row);

static bool read_binary(Bytes text, Column *column, size_t row) {
    char *bytes = arena_allocate(column->arena, text.length);
    size_t length;
    if (column->type->layout != LAYOUT_STRING || !base64_decode(text, bytes, &length))
        return false;
    column_set_bytes(column, row, text_fit((Bytes){bytes, length}, column->type));
    return true;
}

static bool read_list(ValueReader *reader, Value value, Column *column, size_t row) {
    if (column->type->kind != TYPE_ARRAY || value.node->kind != JSON_ARRAY)
        return false;
    size_t next = column_set_list(column, row, json_child_count(value.node));
    FOR_EACH_JSON_CHILD (child, value.node)
        read_value(reader,
                   value.kind == ATTRIBUTE_LIST ? unwrap(child)
                                                : (Value){attribute_member_kind(value.kind), child},
                   column->children[0], next++);
    return true;
}

static bool read_map(ValueReader *reader, const JsonNode *members, Column *column, size_t row) {
    size_t next = column_set_list(column, row, json_child_count(members));
    Column *const *entries = column->children[0]->children;
    FOR_EACH_JSON_CHILD (member, members) {
        if (!value_from_text(reader, member->key, entries[0], next))
            return false;
        read_value(reader, unwrap(member), entries[1], next++);
    }
    return true;
}

static void read_struct(ValueReader *reader, const JsonNode *members, Column *column, size_t row) {
    for (size_t i = 0; i < column->type->children.count; i++) {
        const char *name = column->type->children.items[i].name;
        const JsonNode *found = json_member(members, name);
        FOR_EACH_JSON_CHILD (member, members)
            found = !found && bytes_equal_ignoring_case(member->key, name) ? member : found;
        read_value(reader, found ? unwrap(found) : (Value){.kind = ATTRIBUTE_NULL},
                   column->children[i], row);
    }
}

static bool try_value(ValueReader *reader, Value value, Column *column, size_t row) {
    switch (value.kind) {
    case ATTRIBUTE_NULL:
        column_set_null(column, row);
        return true;
    case ATTRIBUTE_STRING:
    case ATTRIBUTE_NUMBER:
        return value.node->kind == JSON_STRING &&
               value_from_text(reader, value.node->text, column, row);
    case ATTRIBUTE_BINARY:
        return read_binary(json_string(value.node), column, row);
    case ATTRIBUTE_BOOLEAN:
        return value_from_text(reader, bytes_of(value.node->kind == JSON_TRUE ? "true" : "false"),
                               column, row);
    case ATTRIBUTE_MAP:
        if (column->type->kind != TYPE_STRUCT)
            return column->type->kind == TYPE_MAP && read_map(reader, value.node, column, row);
        read_struct(reader, value.node, column, row);
        return true;
    case ATTRIBUTE_UNKNOWN:
        return false;
    default:
        return read_list(reader, value, column, row);
    }
}

static void refuse_value(ValueReader *reader, Value value, Column *column, size_t row) {
    reader->text->length = 0;
    if (!reader->unreadable_count) {
        buffer_format(reader->text, "%s:", attribute_kind_name(value.kind, SPELLING_DYNAMODB));
        if (value.node->kind == JSON_STRING)
            buffer_append(reader->text, value.node->text);
        else
            dynamo_append_json(reader->text, value.node);
    }
    value_is_unreadable(reader, buffer_bytes(reader->text), column, row);
}

static void read_value(ValueReader *reader, Value value, Column *column, size_t row) {
    if (!try_value(reader, value, column, row))
        refuse_value(reader, value, column, row);
}

// Conditions that are sent to DynamoDB rely on this: a column sees only attributes of its kind.
static bool suits(const MappedColumn *mapped, Value value) {
    const Type *type = mapped->type;
    if (value.kind == ATTRIBUTE_NULL || type_is_nested(type))
        return true;
    if (value.kind != mapped->kind || !mapped->is_key)
        return value.kind == mapped->kind;
    Bytes text = json_string(value.node);
    return type->kind == TYPE_DECIMAL
               ? number_fits_scale(text, type->scale)
               : type->kind != TYPE_VARCHAR || text_fit(text, type).length == text.length;
}

static void read_whole_item(ValueReader *reader, const JsonNode *item, Column *column, size_t row) {
    size_t next = column_set_list(column, row, json_child_count(item));
    Column *const *entries = column->children[0]->children;
    FOR_EACH_JSON_CHILD (member, item) {
        column_set_copy(entries[0], next, member->key);
        reader->text->length = 0;
        if (attribute_respell(reader->text, member, SPELLING_DYNAMODB))
            column_set_copy(entries[1], next, buffer_bytes(reader->text));
        else
            refuse_value(reader, unwrap(member), entries[1], next);
        next++;
    }
}

ItemBatch *item_batch_create(const Context *context, const char *table_name,
                             const ItemMapping *mapping, Arena *arena) {
    return ARENA_MAKE(
        arena, ItemBatch, context, table_name, mapping, value_reader_create(context, arena),
        .items = arena_allocate(arena, BATCH_ROWS * sizeof(JsonNode *)),
        .cells = arena_allocate(arena, BATCH_ROWS * mapping->columns.count * sizeof(JsonNode *)));
}

void item_batch_add(ItemBatch *batch, const JsonNode *item) {
    const ItemMapping *mapping = batch->mapping;
    const JsonNode **cells = batch->cells + batch->count * mapping->columns.count;
    memset(cells, 0, mapping->columns.count * sizeof *cells);
    FOR_EACH_JSON_CHILD (member, item) {
        const MappedColumn *column = map_get(&mapping->by_attribute, member->key);
        if (column)
            cells[column - mapping->columns.items] = member;
    }
    batch->items[batch->count++] = item;
}

const Column *item_batch_column(ItemBatch *batch, size_t column, Selection rows, Arena *arena) {
    const MappedColumn *mapped = &batch->mapping->columns.items[column];
    Column *result = column_create(arena, mapped->type, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = selection_row(rows, i);
        const JsonNode *cell = batch->cells[row * batch->mapping->columns.count + column];
        Value value = cell ? unwrap(cell) : (Value){.kind = ATTRIBUTE_NULL};
        if (!mapped->attribute)
            read_whole_item(&batch->values, batch->items[row], result, i);
        else if (suits(mapped, value))
            read_value(&batch->values, value, result, i);
        else
            refuse_value(&batch->values, value, result, i);
    }
    value_reader_report(&batch->values, batch->context, batch->table_name, mapped->name);
    return result;
}
