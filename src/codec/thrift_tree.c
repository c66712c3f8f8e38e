#include "codec/thrift_tree.h"

ThriftValue thrift_of_texts(Arena *arena, int id, TextList texts) {
    ThriftValueList items = {0};
    FOR_EACH (text, texts)
        LIST_PUSH(arena, items, thrift_of_text(0, *text));
    return thrift_of_items(id, THRIFT_LIST, items);
}

ThriftValue thrift_with_field(Arena *arena, const ThriftValue *structure, ThriftValue field) {
    ThriftValueList fields = {0};
    FOR_EACH_THRIFT_ITEM (old, structure)
        if (old->id != field.id)
            LIST_PUSH(arena, fields, *old);
    LIST_PUSH(arena, fields, field);
    return thrift_of_items(structure->id, THRIFT_STRUCT, fields);
}

bool thrift_equal(const ThriftValue *left, const ThriftValue *right) {
    ThriftType type = left ? left->type : THRIFT_STOP;
    if (type != (right ? right->type : THRIFT_STOP))
        return false;
    if (type < THRIFT_STRUCT)
        return type == THRIFT_STOP ||
               (type == THRIFT_STRING ? bytes_equal(left->bytes, right->bytes)
                                      : left->integer == right->integer);
    for (size_t i = 0; i < left->count && left->count == right->count; i++)
        if ((type == THRIFT_STRUCT && left->items[i].id != right->items[i].id) ||
            !thrift_equal(&left->items[i], &right->items[i]))
            return false;
    return left->count == right->count;
}

static ThriftType item_type(const ThriftValue *collection, size_t index) {
    return index < collection->count ? collection->items[index].type : THRIFT_STRING;
}

static void write_items(ThriftWriter *writer, int id, const ThriftValue *value) {
    bool is_struct = value->type == THRIFT_STRUCT;
    if (is_struct)
        thrift_begin_struct(writer, id);
    else if (value->type == THRIFT_MAP)
        thrift_begin_map(writer, id, item_type(value, 0), item_type(value, 1), value->count / 2);
    else
        thrift_begin_collection(writer, id, value->type, item_type(value, 0), value->count);
    FOR_EACH_THRIFT_ITEM (item, value)
        thrift_write_value(writer, is_struct ? item->id : THRIFT_ELEMENT, item);
    if (is_struct)
        thrift_end_struct(writer);
}

void thrift_write_value(ThriftWriter *writer, int id, const ThriftValue *value) {
    if (value->type >= THRIFT_STRUCT)
        write_items(writer, id, value);
    else if (value->type == THRIFT_STRING)
        thrift_write_bytes(writer, id, value->bytes);
    else if (value->type == THRIFT_DOUBLE)
        thrift_write_double(writer, id, value->real);
    else if (value->type != THRIFT_STOP)
        thrift_write_integer(writer, id, value->type, value->integer);
}
