#include "base/characters.h"
#include "serde/avro/values.h"
#include "serde/hadoop_wire.h"

static bool append_symbol(Buffer *buffer, const AvroSchema *schema, Bytes text) {
    FOR_EACH (symbol, schema->symbols) {
        if (bytes_equal(*symbol, text)) {
            avro_write_long(buffer, symbol - schema->symbols.items);
            return true;
        }
    }
    return false;
}

static bool append_bytes(Buffer *buffer, const AvroSchema *schema, Bytes bytes) {
    if (schema->kind == AVRO_ENUM)
        return append_symbol(buffer, schema, bytes);
    (schema->kind == AVRO_FIXED ? buffer_append : avro_write_bytes)(buffer, bytes);
    return schema->kind != AVRO_FIXED || bytes.length == schema->size;
}

static bool append_decimal(Buffer *buffer, const AvroSchema *schema, Int128 value) {
    size_t width = big_integer_width(value);
    if (schema->kind == AVRO_BYTES)
        avro_write_long(buffer, (int64_t)width);
    else if (schema->size >= width && schema->size <= UINT16_MAX)
        buffer_append_repeated(buffer, (char)(value < 0 ? 0xFF : 0), schema->size - width);
    else
        return false;
    big_integer_write(buffer, value, width);
    return true;
}

static bool encode_flat(AvroEncoder *encoder, const AvroSchema *schema, const Column *column,
                        size_t row) {
    const Type *type = column->type;
    Buffer *buffer = encoder->buffer;
    if (type->layout == LAYOUT_STRING)
        return append_bytes(buffer, schema, column_bytes(column, row));
    if (type->kind == TYPE_DECIMAL)
        return append_decimal(buffer, schema, column_integer(column, row));
    if (type->layout == LAYOUT_REAL || type->kind == TYPE_BOOLEAN) {
        buffer_append(buffer, (Bytes){(const char *)column->values + row * type->width_bytes,
                                      type->width_bytes});
        return true;
    }
    Int128 value = column_integer(column, row);
    if (type->kind == TYPE_TIMESTAMP) {
        Int128 rest = value % schema->unit_nanoseconds;
        encoder->has_cut_time |= rest != 0;
        value = value / schema->unit_nanoseconds - (rest < 0);
    }
    avro_write_long(buffer, (int64_t)value);
    return true;
}

static bool encode_items(AvroEncoder *encoder, const AvroSchema *schema, const Column *column,
                         size_t row, Error *error) {
    ListEntry list = column_list(column, row);
    const Column *items = column->children[0];
    bool is_map = schema->kind == AVRO_MAP;
    if (list.length)
        avro_write_long(encoder->buffer, (int64_t)list.length);
    for (size_t item = list.offset; item < list.offset + list.length; item++) {
        if (is_map && column_is_null(items->children[0], item))
            return error_set(error, "Avro cannot hold a map with a NULL key");
        if (is_map)
            avro_write_bytes(encoder->buffer, column_bytes(items->children[0], item));
        if (!avro_encode(encoder, schema->parts.items[0].schema,
                         is_map ? items->children[1] : items, item, error))
            return false;
    }
    avro_write_long(encoder->buffer, 0);
    return true;
}

static bool encode_null(Buffer *buffer, const AvroSchema *schema) {
    for (size_t i = 0; schema->kind == AVRO_UNION && i < schema->parts.count; i++) {
        if (schema->parts.items[i].schema->kind == AVRO_NULL) {
            avro_write_long(buffer, (int64_t)i);
            return true;
        }
    }
    return schema->kind == AVRO_NULL;
}

bool avro_encode(AvroEncoder *encoder, const AvroSchema *schema, const Column *column, size_t row,
                 Error *error) {
    size_t tag = 0;
    if (column->type->kind == TYPE_UNION && !column_is_null(column, row)) {
        tag = (size_t)column_integer(column->children[0], row);
        column = column->children[tag + 1];
    }
    if (column_is_null(column, row) || schema->type->kind == TYPE_VOID)
        return encode_null(encoder->buffer, schema) ||
               error_set(error, "the Avro schema does not allow NULL");
    if (schema->kind == AVRO_UNION) {
        size_t branch;
        schema = avro_alternative(schema, tag, &branch);
        avro_write_long(encoder->buffer, (int64_t)branch);
    }
    if (schema->kind == AVRO_ARRAY || schema->kind == AVRO_MAP)
        return encode_items(encoder, schema, column, row, error);
    if (schema->kind != AVRO_RECORD)
        return encode_flat(encoder, schema, column, row) ||
               error_set(
                   error,
                   "a value is not one of the Avro schema's symbols, or not of its fixed size");
    for (size_t i = 0; i < schema->parts.count; i++) {
        if (!avro_encode(encoder, schema->parts.items[i].schema, column->children[i], row, error))
            return error_prefix(error, "field \"%s\"", column->type->children.items[i].name);
    }
    return true;
}

// Defaults.

// Each character of the string is one byte.
static bool encode_default_bytes(Buffer *buffer, const AvroSchema *schema, Bytes text) {
    Buffer bytes = {0};
    while (text.length)
        buffer_append_byte(&bytes, (char)code_point_of(take_character(&text)));
    bool suits = append_bytes(buffer, schema, buffer_bytes(&bytes));
    buffer_free(&bytes);
    return suits;
}

static bool encode_default_items(Buffer *buffer, const AvroSchema *schema, const JsonNode *value) {
    FOR_EACH_JSON_CHILD (item, value) {
        avro_write_long(buffer, 1);
        if (schema->kind == AVRO_MAP)
            avro_write_bytes(buffer, item->key);
        if (!avro_encode_default(buffer, schema->parts.items[0].schema, item))
            return false;
    }
    avro_write_long(buffer, 0);
    return true;
}

static bool encode_default_record(Buffer *buffer, const AvroSchema *schema, const JsonNode *value) {
    FOR_EACH (part, schema->parts) {
        const JsonNode *given = part->fallback;
        FOR_EACH_JSON_CHILD (member, value)
            given = bytes_equal(member->key, part->name) ? member : given;
        if (!given || !avro_encode_default(buffer, part->schema, given))
            return false;
    }
    return true;
}

static bool encode_default_branch(Buffer *buffer, const AvroSchema *schema, const JsonNode *value) {
    size_t start = buffer->length;
    for (size_t i = 0; i < schema->parts.count; i++) {
        buffer->length = start;
        avro_write_long(buffer, (int64_t)i);
        if (avro_encode_default(buffer, schema->parts.items[i].schema, value))
            return true;
    }
    return false;
}

bool avro_encode_default(Buffer *buffer, const AvroSchema *schema, const JsonNode *value) {
    double wide = json_number(value);
    float narrow = (float)wide;
    switch (schema->kind) {
    case AVRO_NULL:
        return value->kind == JSON_NULL;
    case AVRO_BOOLEAN:
        buffer_append_byte(buffer, (char)(value->kind == JSON_TRUE));
        return value->kind == JSON_TRUE || value->kind == JSON_FALSE;
    case AVRO_INT:
    case AVRO_LONG:
        avro_write_long(buffer, value->kind == JSON_INTEGER ? value->integer : 0);
        return value->kind == JSON_INTEGER;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        buffer_append(buffer, schema->kind == AVRO_FLOAT
                                  ? (Bytes){(const char *)&narrow, sizeof narrow}
                                  : (Bytes){(const char *)&wide, sizeof wide});
        return value->kind >= JSON_INTEGER && value->kind <= JSON_REAL;
    case AVRO_STRING:
    case AVRO_ENUM:
        return value->kind == JSON_STRING && append_bytes(buffer, schema, value->text);
    case AVRO_BYTES:
    case AVRO_FIXED:
        return value->kind == JSON_STRING && encode_default_bytes(buffer, schema, value->text);
    case AVRO_ARRAY:
    case AVRO_MAP:
        return value->kind == (schema->kind == AVRO_MAP ? JSON_OBJECT : JSON_ARRAY) &&
               encode_default_items(buffer, schema, value);
    case AVRO_RECORD:
        return value->kind == JSON_OBJECT && encode_default_record(buffer, schema, value);
    default:
        return encode_default_branch(buffer, schema, value);
    }
}
