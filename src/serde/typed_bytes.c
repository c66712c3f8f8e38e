// contrib's TypedBytesSerDe, for scripts: each value has a byte for its type, and another byte ends
// the record. A value of another type than its column's is converted through its text.
#include "serde/builtins.h"
#include "serde/field_table.h"
#include "serde/hadoop_wire.h"
#include "types/text_format.h"

enum {
    CODE_STRING = 7,
    CODE_NULL = 12,
    CODE_END = 177,
};

// By code. TYPE_VOID stands for one that Hive does not use.
static const TypeKind kinds[] = {TYPE_BINARY, TYPE_TINYINT, TYPE_BOOLEAN, TYPE_INT,
                                 TYPE_BIGINT, TYPE_FLOAT,   TYPE_DOUBLE,  TYPE_STRING,
                                 TYPE_VOID,   TYPE_VOID,    TYPE_VOID,    TYPE_SMALLINT};

typedef struct TypedBytes {
    FieldTable table;
    Buffer *text;
} TypedBytes;

static void *open_serde(const RowSchema *schema, Arena *arena, Error *error) {
    LazyCodec *codec = lazy_codec_create_plain(schema->context, &(Properties){0}, arena, error);
    if (!codec)
        return NULL;
    codec->has_short_booleans = true;
    return ARENA_MAKE(arena, TypedBytes, field_table_create(schema, codec, arena),
                      buffer_create(arena));
}

// NULL for a code that has no value after it.
static const Type *read_value(WireReader *reader, size_t code, Bytes *value) {
    const Type *type =
        code < COUNT_OF(kinds) && kinds[code] != TYPE_VOID ? type_of(kinds[code]) : NULL;
    if (type)
        *value =
            wire_read_bytes(reader, type->layout == LAYOUT_STRING ? wire_read_big_endian(reader, 4)
                                                                  : type->width_bytes);
    return type;
}

// A code that is not known ends the record too, which then fails when it is read.
static size_t measure_record(Bytes bytes) {
    WireReader reader = {.bytes = bytes};
    Bytes value;
    for (size_t code = CODE_NULL;
         !reader.failed && (code == CODE_NULL || read_value(&reader, code, &value));)
        code = wire_read_big_endian(&reader, 1);
    return reader.failed ? 0 : reader.offset;
}

static void append_text(Buffer *text, const Type *type, Bytes value) {
    if (type->layout == LAYOUT_STRING) {
        buffer_append(text, value);
        return;
    }
    _Alignas(uint64_t) char number[sizeof(uint64_t)];
    for (size_t i = 0; i < value.length; i++)
        number[i] = (char)(type->kind == TYPE_BOOLEAN ? value.data[0] != 0
                                                      : value.data[value.length - 1 - i]);
    text_append_value(text, &(Column){.type = type, .count = 1, .values = number}, 0, NULL);
}

static bool read_record(const TypedBytes *serde, Bytes record, size_t row) {
    WireReader reader = {.bytes = record};
    field_table_clear(&serde->table, row, 0);
    for (size_t column = 0, code; (code = wire_read_big_endian(&reader, 1)) != CODE_END; column++) {
        Bytes value;
        const Type *type = read_value(&reader, code, &value);
        if (reader.failed || (!type && code != CODE_NULL))
            return false;
        if (!type || column >= serde->table.needed_count)
            continue;
        uint32_t start = (uint32_t)(serde->text->length - RECORDS_PADDING);
        append_text(serde->text, type, value);
        field_table_set(&serde->table, row, column,
                        (Span){start, (uint32_t)(serde->text->length - RECORDS_PADDING) + 1});
    }
    return true;
}

static bool start_batch(void *opaque, Records *records, Error *error) {
    TypedBytes *serde = opaque;
    FOR_EACH (field, serde->table.schema->columns) {
        if (type_is_nested(field->type))
            return error_set(error, "TypedBytesSerDe cannot read column \"%s\" of a nested type",
                             field->name);
    }
    padded_clear(serde->text);
    for (records->failed = 0; records->failed < records->count; records->failed++) {
        if (!read_record(serde, records_bytes(records, records->failed), records->failed))
            return error_set(
                error, "a record of typed bytes is cut short, or has a type that is not supported");
    }
    serde->table.data = padded_bytes(serde->text).data;
    return true;
}

// A type that has no code is a string: JSON, if it is nested.
static void write_value(Buffer *buffer, const Column *column, size_t row, const Zone *zone) {
    const Type *type = column->type;
    size_t code = 1;
    while (code < COUNT_OF(kinds) && kinds[code] != type->kind)
        code++;
    if (code < COUNT_OF(kinds) && code != CODE_STRING) {
        buffer_append_byte(buffer, (char)code);
        wire_write_big_endian(buffer, real_bits(column->values, type->width_bytes, row),
                              type->width_bytes);
        return;
    }
    wire_write_big_endian(buffer, (uint64_t)CODE_STRING << 32, 5);
    size_t start = buffer->length;
    (type_is_nested(type) ? text_append_json : text_append_value)(buffer, column, row, zone);
    wire_patch_size(buffer, start - 4, buffer->length - start);
}

static bool write_record(void *opaque, const Batch *batch, size_t row, RecordSink sink,
                         UNUSED Error *error) {
    const FieldTable *table = opaque;
    for (size_t i = 0; i < table->schema->columns.count; i++) {
        if (column_is_null(batch->columns[i], row))
            buffer_append_byte(sink.buffer, CODE_NULL);
        else
            write_value(sink.buffer, batch->columns[i], row, table->codec->zone);
    }
    buffer_append_byte(sink.buffer, (char)CODE_END);
    return true;
}

const Serde typed_bytes_serde = {
    .name = "TypedBytesSerDe",
    .is_binary = true,
    .measure_record = measure_record,
    .open = open_serde,
    .choose_columns = field_table_choose_columns,
    .start_batch = start_batch,
    .read_column = field_table_read_column,
    .write_record = write_record,
};
