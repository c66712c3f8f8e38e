// ThriftDeserializer and contrib's ThriftSerDe: each record is a Thrift struct. No Java class is
// loaded: the fields are the table's columns in their order, or those of a .thrift file.
#include "serde/builtins.h"
#include "serde/convert.h"
#include "serde/lazy.h"
#include "serde/schema_text.h"
#include "serde/thrift/idl.h"
#include "types/text_format.h"
#include "types/text_parse.h"

typedef struct ThriftSerde {
    const RowSchema *schema;
    const Zone *zone;
    ThriftProtocol protocol;
    ThriftShape root;
    Arena *batch_arena;
    Buffer *text;
    const ThriftValue *rows[BATCH_ROWS];
} ThriftSerde;

static bool read_protocol(const Properties *options, ThriftProtocol *protocol, Error *error) {
    const char *format = properties_get(options, "serialization.format", "1");
    const char *name = format;
    static const char *const packages[] = {"org.apache.thrift.protocol.",
                                           "com.facebook.thrift.protocol."};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        name += bytes_start_with(bytes_of(name), bytes_of(packages[i])) ? strlen(packages[i]) : 0;
    *protocol = text_equal(name, "TCompactProtocol") ? THRIFT_COMPACT : THRIFT_BINARY;
    if (*protocol == THRIFT_COMPACT || text_equal(name, "TBinaryProtocol") || text_equal(name, "1"))
        return true;
    error_set(error, "the Thrift protocol %s is not supported", format);
    return error_hint(error, "set serialization.format to %sTBinaryProtocol or %sTCompactProtocol.",
                      packages[0], packages[0]);
}

static size_t depth_of(const ThriftShape *shape) {
    size_t deepest = 0;
    FOR_EACH (child, shape->children)
        deepest = max_size(deepest, depth_of(child));
    return deepest + 1;
}

static bool read_shape(const RowSchema *schema, ThriftShape *root, Arena *arena, Error *error) {
    Bytes idl;
    if (!schema_text_read(schema->context, &schema->options, "thrift.schema", arena, &idl, error))
        return false;
    if (idl.data)
        return thrift_shape_of_idl(
            idl, properties_get(&schema->options, "serialization.class", schema->table_name), root,
            arena, error);
    if (!schema->columns.count) {
        error_set(error, "the columns of the Thrift table are not known");
        return error_hint(error, "list them, ADD JAR with its serialization.class, or name a "
                                 ".thrift file in the SerDe property thrift.schema.url.");
    }
    return thrift_shape_of_type(type_struct(arena, schema->columns), root, arena, error) &&
           (depth_of(root) <= THRIFT_MAX_DEPTH ||
            error_set(error, "Thrift values nest at most %d deep", THRIFT_MAX_DEPTH));
}

static bool derive_columns(RowSchema *schema, Arena *arena, Error *error) {
    ThriftShape root;
    if (!read_shape(schema, &root, arena, error))
        return false;
    schema->columns = root.type->children;
    return true;
}

static void *open_serde(const RowSchema *schema, Arena *arena, Error *error) {
    ThriftSerde *serde = ARENA_NEW(arena, ThriftSerde);
    serde->schema = schema;
    serde->zone = zone_find(arena, bytes_of(schema->context->moment.zone_name));
    serde->batch_arena = arena_create_child(arena);
    serde->text = buffer_create(arena);
    return read_protocol(&schema->options, &serde->protocol, error) &&
                   read_shape(schema, &serde->root, arena, error) &&
                   schema_check_current(schema, serde->root.type, error)
               ? serde
               : NULL;
}

// Reading.

static bool start_batch(void *opaque, Records *records, Error *error) {
    ThriftSerde *serde = opaque;
    arena_reset(serde->batch_arena);
    for (size_t row = 0; row < records->count; row++) {
        WireReader reader = {.bytes = records_bytes(records, row)};
        serde->rows[row] = thrift_read_struct(&reader, serde->protocol, serde->batch_arena);
        records->failed = row;
        if (!serde->rows[row] || wire_remaining(&reader))
            return error_set(error, "it is not one whole struct in Thrift's %s protocol",
                             serde->protocol == THRIFT_COMPACT ? "compact" : "binary");
    }
    return true;
}

// Old definitions gave no ids, so their fields have -1, -2 and so on.
static const ThriftValue *find_field(const ThriftValue *structure, const ThriftShape *shape,
                                     size_t place) {
    int id = shape->children.items[place].id;
    const ThriftValue *likely = thrift_item(structure, place);
    const ThriftValue *field = likely && likely->id == id ? likely : thrift_field(structure, id);
    return field || !structure->count || structure->items[0].id >= 0 ||
                   LIST_LAST(shape->children).id != (int)shape->children.count
               ? field
               : thrift_field(structure, -id);
}

typedef struct Reading {
    const Zone *zone;
    size_t mismatch_count;
} Reading;

static void read_value(Reading *reading, const ThriftShape *shape, const ThriftValue *value,
                       Column *column, size_t row);

static bool read_flat(const Reading *reading, const ThriftValue *value, Column *column,
                      size_t row) {
    const Type *type = column->type;
    if (value->type == THRIFT_STRING)
        return text_parse_field(value->bytes, reading->zone, column, row);
    if (type->layout == LAYOUT_REAL && value->type < THRIFT_STRING) {
        column_set_real(column, row,
                        value->type == THRIFT_DOUBLE ? value->real : (double)value->integer);
        return true;
    }
    if (!thrift_is_integer(value->type) ||
        (type->kind == TYPE_BOOLEAN ? value->type != THRIFT_BOOL : !type_is_integer(type)))
        return false;
    column_set_integer(column, row, value->integer);
    return column_integer(column, row) == value->integer;
}

static bool read_nested(Reading *reading, const ThriftShape *shape, const ThriftValue *value,
                        Column *column, size_t row) {
    size_t parts = shape->children.count;
    if (value->type != shape->wire_type &&
        (value->type < THRIFT_SET || shape->wire_type < THRIFT_SET))
        return false;
    if (value->type == THRIFT_STRUCT) {
        for (size_t i = 0; i < parts; i++)
            read_value(reading, &shape->children.items[i], find_field(value, shape, i),
                       column->children[i], row);
        return true;
    }
    size_t first = column_set_list(column, row, value->count / parts);
    Column **targets = value->type == THRIFT_MAP ? column->children[0]->children : column->children;
    for (size_t i = 0; i < value->count; i++)
        read_value(reading, &shape->children.items[i % parts], &value->items[i], targets[i % parts],
                   first + i / parts);
    return true;
}

static void read_value(Reading *reading, const ThriftShape *shape, const ThriftValue *value,
                       Column *column, size_t row) {
    if (value && (type_is_nested(column->type) ? read_nested(reading, shape, value, column, row)
                                               : read_flat(reading, value, column, row)))
        return;
    reading->mismatch_count += value != NULL;
    column_set_null(column, row);
}

static const Column *read_column(void *opaque, UNUSED const Records *records, size_t column,
                                 Selection rows, Arena *arena, UNUSED Error *error) {
    const ThriftSerde *serde = opaque;
    Reading reading = {.zone = serde->zone};
    Column *values = column_create(arena, serde->schema->columns.items[column].type, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        read_value(&reading, &serde->root.children.items[column],
                   find_field(serde->rows[selection_row(rows, i)], &serde->root, column), values,
                   i);
    unreadable_report(
        (Unreadable){reading.mismatch_count, bytes_of("a field of another Thrift type")},
        serde->schema, column);
    return values;
}

// Writing. A field that is NULL is left out.

static bool write_value(const ThriftSerde *serde, ThriftWriter *writer, int id,
                        const ThriftShape *shape, const Column *column, size_t row);

static bool write_struct(const ThriftSerde *serde, ThriftWriter *writer, int id,
                         const ThriftShape *shape, const Column *const *columns, size_t row) {
    bool is_written = true;
    thrift_begin_struct(writer, id);
    for (size_t i = 0; i < shape->children.count; i++) {
        const ThriftShape *field = &shape->children.items[i];
        is_written &= column_is_null(columns[i], row) ||
                      write_value(serde, writer, field->id, field, columns[i], row);
    }
    thrift_end_struct(writer);
    return is_written;
}

static bool write_collection(const ThriftSerde *serde, ThriftWriter *writer, int id,
                             const ThriftShape *shape, const Column *column, size_t row) {
    ListEntry list = column_list(column, row);
    const ThriftShape *parts = shape->children.items;
    size_t part_count = shape->children.count;
    Column *const *sources =
        shape->wire_type == THRIFT_MAP ? column->children[0]->children : column->children;
    if (shape->wire_type == THRIFT_MAP)
        thrift_begin_map(writer, id, parts[0].wire_type, parts[1].wire_type, list.length);
    else
        thrift_begin_collection(writer, id, shape->wire_type, parts[0].wire_type, list.length);
    for (size_t i = 0; i < list.length * part_count; i++) {
        const Column *source = sources[i % part_count];
        size_t element = list.offset + i / part_count;
        if (column_is_null(source, element) ||
            !write_value(serde, writer, THRIFT_ELEMENT, &parts[i % part_count], source, element))
            return false;
    }
    return true;
}

static bool write_value(const ThriftSerde *serde, ThriftWriter *writer, int id,
                        const ThriftShape *shape, const Column *column, size_t row) {
    if (shape->wire_type == THRIFT_STRUCT)
        return write_struct(serde, writer, id, shape, (const Column *const *)column->children, row);
    if (shape->wire_type > THRIFT_STRUCT)
        return write_collection(serde, writer, id, shape, column, row);
    if (shape->wire_type == THRIFT_STRING) {
        serde->text->length = 0;
        text_append_value(serde->text, column, row, serde->zone);
        thrift_write_bytes(writer, id, buffer_bytes(serde->text));
    } else if (shape->wire_type == THRIFT_DOUBLE) {
        thrift_write_double(writer, id, column_real(column, row));
    } else {
        thrift_write_integer(writer, id, shape->wire_type, (int64_t)column_integer(column, row));
    }
    return true;
}

static bool write_record(void *opaque, const Batch *batch, size_t row, RecordSink sink,
                         Error *error) {
    const ThriftSerde *serde = opaque;
    return write_struct(serde, &(ThriftWriter){.buffer = sink.buffer, .protocol = serde->protocol},
                        THRIFT_ELEMENT, &serde->root, batch->columns, row) ||
           error_set(error, "Thrift cannot hold a NULL in an array or a map");
}

const Serde thrift_serde = {
    .name = "ThriftSerDe",
    .is_binary = true,
    .derive_columns = derive_columns,
    .open = open_serde,
    .start_batch = start_batch,
    .read_column = read_column,
    .write_record = write_record,
};
