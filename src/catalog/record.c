#include "catalog/record.h"

#include "fs/fs.h"

enum {
    MAX_TYPE_DEPTH = 4000
};

// The stored number of a kind of type is its place here, so this list only grows at its end.
static const TypeKind stored_kinds[] = {
    TYPE_VOID,
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INT,
    TYPE_BIGINT,
    TYPE_DECIMAL,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_STRING,
    TYPE_VARCHAR,
    TYPE_CHAR,
    TYPE_BINARY,
    TYPE_DATE,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMP_LOCAL,
    TYPE_INTERVAL_YEAR_MONTH,
    TYPE_INTERVAL_DAY_TIME,
    TYPE_ARRAY,
    TYPE_MAP,
    TYPE_STRUCT,
    TYPE_UNION,
};
_Static_assert(COUNT_OF(stored_kinds) == TYPE_KIND_COUNT, "every kind of type can be stored");

const char *location_relative(Buffer *room, const char *location, const char *root) {
    if (!fs_is_within(location, root))
        return location;
    room->length = 0;
    buffer_append_byte(room, '.');
    buffer_append_text(room, location + strlen(root));
    return buffer_text(room);
}

const char *location_absolute(Arena *arena, const char *location, const char *root) {
    return location && *location == '.' ? arena_format(arena, "%s%s", root, location + 1)
                                        : location;
}

void record_write_text(const RecordWriter *writer, const char *text) {
    wire_write_varint(writer->out, text ? strlen(text) + 1 : 0);
    if (text)
        buffer_append_text(writer->out, text);
}

const char *record_read_text(RecordReader *reader) {
    uint64_t size = wire_read_varint(&reader->wire);
    return size ? arena_copy_text(reader->arena, wire_read_bytes(&reader->wire, size - 1)) : NULL;
}

static const char *read_name(RecordReader *reader) {
    const char *name = record_read_text(reader);
    reader->wire.failed |= !name;
    return name ? name : "";
}

void record_write_location(const RecordWriter *writer, const char *location) {
    Buffer stored = {0};
    record_write_text(writer, location ? location_relative(&stored, location, writer->root) : NULL);
    buffer_free(&stored);
}

const char *record_read_location(RecordReader *reader) {
    return location_absolute(reader->arena, record_read_text(reader), reader->root);
}

size_t record_read_count(RecordReader *reader) {
    uint64_t count = wire_read_varint(&reader->wire);
    reader->wire.failed |= count > wire_remaining(&reader->wire);
    return reader->wire.failed ? 0 : count;
}

static uint64_t read_at_most(RecordReader *reader, uint64_t most) {
    uint64_t value = wire_read_varint(&reader->wire);
    reader->wire.failed |= value > most;
    return reader->wire.failed ? 0 : value;
}

static void write_texts(const RecordWriter *writer, TextList texts) {
    wire_write_varint(writer->out, texts.count);
    FOR_EACH (text, texts)
        record_write_text(writer, *text);
}

static TextList read_texts(RecordReader *reader) {
    TextList texts = {0};
    for (size_t left = record_read_count(reader); left; left--)
        LIST_PUSH(reader->arena, texts, read_name(reader));
    return texts;
}

static void write_properties(const RecordWriter *writer, Properties properties) {
    wire_write_varint(writer->out, properties.count);
    FOR_EACH (property, properties) {
        record_write_text(writer, property->key);
        wire_write_sized(writer->out, property->value);
    }
}

static Properties read_properties(RecordReader *reader) {
    Properties properties = {0};
    for (size_t left = record_read_count(reader); left; left--) {
        Property property = {.key = read_name(reader)};
        property.value = arena_copy_bytes(reader->arena, wire_read_sized(&reader->wire));
        LIST_PUSH(reader->arena, properties, property);
    }
    return properties;
}

static void write_fields(const RecordWriter *writer, const Field *fields, size_t count);
static FieldList read_fields(RecordReader *reader, size_t depth);

static void write_type(const RecordWriter *writer, const Type *type) {
    size_t number = 0;
    while (stored_kinds[number] != type->kind)
        number++;
    wire_write_varint(writer->out, number);
    if (type->kind == TYPE_DECIMAL) {
        wire_write_varint(writer->out, type->precision);
        wire_write_varint(writer->out, type->scale);
    } else if (type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR) {
        wire_write_varint(writer->out, type->length);
    } else if (type_is_nested(type)) {
        FieldList parts = type->kind == TYPE_MAP ? type_child(type, 0)->children : type->children;
        size_t tag_count = type->kind == TYPE_UNION;
        write_fields(writer, parts.items + tag_count, parts.count - tag_count);
    }
}

static const Type *read_type(RecordReader *reader, size_t depth) {
    Arena *arena = reader->arena;
    TypeKind kind = stored_kinds[read_at_most(reader, COUNT_OF(stored_kinds) - 1)];
    if (kind == TYPE_DECIMAL) {
        uint64_t precision = read_at_most(reader, DECIMAL_MAX_PRECISION);
        return type_decimal(arena, (int)precision, (int)read_at_most(reader, precision));
    }
    if (kind == TYPE_CHAR || kind == TYPE_VARCHAR)
        return type_with_length(arena, kind, (uint32_t)read_at_most(reader, VARCHAR_MAX_LENGTH));
    if (kind < TYPE_ARRAY)
        return type_of(kind);
    reader->wire.failed |= depth > MAX_TYPE_DEPTH;
    FieldList parts = read_fields(reader, depth + 1);
    if (kind == TYPE_STRUCT || kind == TYPE_UNION)
        return kind == TYPE_STRUCT ? type_struct(arena, parts) : type_union(arena, parts);
    if (kind == TYPE_ARRAY && parts.count == 1)
        return type_array(arena, parts.items[0].type);
    if (kind == TYPE_MAP && parts.count == 2)
        return type_map(arena, parts.items[0].type, parts.items[1].type);
    reader->wire.failed = true;
    return type_of(TYPE_VOID);
}

static void write_fields(const RecordWriter *writer, const Field *fields, size_t count) {
    wire_write_varint(writer->out, count);
    for (size_t i = 0; i < count; i++) {
        record_write_text(writer, fields[i].name ? fields[i].name : "");
        record_write_text(writer, fields[i].comment);
        write_type(writer, fields[i].type);
    }
}

static FieldList read_fields(RecordReader *reader, size_t depth) {
    FieldList fields = {0};
    for (size_t left = record_read_count(reader); left && !reader->wire.failed; left--) {
        Field field = {.name = read_name(reader)};
        field.comment = record_read_text(reader);
        field.type = read_type(reader, depth);
        LIST_PUSH(reader->arena, fields, field);
    }
    return fields;
}

// The layout, which is all but the location, comes last, so that it can be compared as a whole.
static void write_storage(const RecordWriter *writer, const Storage *storage) {
    record_write_location(writer, storage->location);
    write_fields(writer, storage->columns.items, storage->columns.count);
    record_write_text(writer, storage->input_format);
    record_write_text(writer, storage->output_format);
    record_write_text(writer, storage->serde);
    write_properties(writer, storage->serde_properties);
    wire_write_varint(writer->out, storage->bucket_count);
    write_texts(writer, storage->bucket_columns);
    wire_write_varint(writer->out, storage->bucket_order.count);
    FOR_EACH (order, storage->bucket_order) {
        record_write_text(writer, order->column);
        wire_write_varint(writer->out, order->is_descending);
    }
}

static Storage read_layout(RecordReader *reader) {
    Storage storage = {.columns = read_fields(reader, 0)};
    storage.input_format = record_read_text(reader);
    storage.output_format = record_read_text(reader);
    storage.serde = record_read_text(reader);
    storage.serde_properties = read_properties(reader);
    storage.bucket_count = wire_read_varint(&reader->wire);
    storage.bucket_columns = read_texts(reader);
    for (size_t left = record_read_count(reader); left; left--) {
        BucketOrder order = {.column = read_name(reader)};
        order.is_descending = read_at_most(reader, 1);
        LIST_PUSH(reader->arena, storage.bucket_order, order);
    }
    return storage;
}

static Storage read_storage(RecordReader *reader) {
    const char *location = record_read_location(reader);
    size_t start = reader->wire.offset;
    Bytes rest = bytes_after(reader->wire.bytes, start);
    if (reader->last_layout.length && bytes_start_with(rest, reader->last_layout)) {
        wire_read_bytes(&reader->wire, reader->last_layout.length);
    } else {
        reader->last_storage = read_layout(reader);
        reader->last_layout =
            arena_copy_bytes(reader->arena, (Bytes){rest.data, reader->wire.offset - start});
    }
    Storage storage = reader->last_storage;
    storage.location = location;
    return storage;
}

static void write_database(const RecordWriter *writer, const Database *database) {
    record_write_text(writer, database->name);
    record_write_location(writer, database->location);
    record_write_text(writer, database->comment);
    record_write_text(writer, database->owner);
    write_properties(writer, database->properties);
}

static const Database *read_database(RecordReader *reader) {
    Database *database = ARENA_NEW(reader->arena, Database);
    database->name = read_name(reader);
    database->location = record_read_location(reader);
    database->comment = record_read_text(reader);
    database->owner = read_name(reader);
    database->properties = read_properties(reader);
    reader->wire.failed |= !database->location;
    return database;
}

static void write_table(const RecordWriter *writer, const Table *table) {
    record_write_text(writer, table->database);
    record_write_text(writer, table->name);
    wire_write_varint(writer->out, table->kind);
    write_fields(writer, table->partition_columns.items, table->partition_columns.count);
    record_write_text(writer, table->handler);
    write_properties(writer, table->properties);
    record_write_text(writer, table->view_text);
    record_write_text(writer, table->view_database);
    record_write_text(writer, table->owner);
    wire_write_varint(writer->out, (uint64_t)table->created_seconds);
    write_storage(writer, &table->storage);
}

static const Table *read_table(RecordReader *reader) {
    Table *table = ARENA_NEW(reader->arena, Table);
    table->database = read_name(reader);
    table->name = read_name(reader);
    table->kind = (TableKind)read_at_most(reader, TABLE_VIEW);
    table->partition_columns = read_fields(reader, 0);
    table->handler = record_read_text(reader);
    table->properties = read_properties(reader);
    table->view_text = record_read_text(reader);
    table->view_database = record_read_text(reader);
    table->owner = read_name(reader);
    table->created_seconds = (int64_t)wire_read_varint(&reader->wire);
    table->storage = read_storage(reader);
    return table;
}

static void write_function(const RecordWriter *writer, const StoredFunction *function) {
    record_write_text(writer, function->database);
    record_write_text(writer, function->name);
    record_write_text(writer, function->class_name);
    record_write_text(writer, function->owner);
    write_properties(writer, function->resources);
}

static const StoredFunction *read_function(RecordReader *reader) {
    StoredFunction *function = ARENA_NEW(reader->arena, StoredFunction);
    function->database = read_name(reader);
    function->name = read_name(reader);
    function->class_name = read_name(reader);
    function->owner = read_name(reader);
    function->resources = read_properties(reader);
    return function;
}

void record_write_entry(const RecordWriter *writer, EntryKind kind, const void *entry) {
    if (kind == ENTRY_FUNCTION) {
        write_function(writer, entry);
    } else if (kind == ENTRY_DATABASE) {
        write_database(writer, entry);
    } else if (kind == ENTRY_TABLE) {
        write_table(writer, entry);
    } else {
        const Partition *partition = entry;
        write_texts(writer, partition->values);
        write_storage(writer, &partition->storage);
    }
}

const void *record_read_entry(RecordReader *reader, EntryKind kind) {
    if (kind == ENTRY_DATABASE)
        return read_database(reader);
    if (kind == ENTRY_TABLE)
        return read_table(reader);
    if (kind == ENTRY_FUNCTION)
        return read_function(reader);
    Partition *partition = ARENA_NEW(reader->arena, Partition);
    partition->values = read_texts(reader);
    partition->storage = read_storage(reader);
    return partition;
}

static void write_optional_entry(const RecordWriter *writer, EntryKind kind, const void *entry) {
    wire_write_varint(writer->out, entry != NULL);
    if (entry)
        record_write_entry(writer, kind, entry);
}

static const void *read_optional_entry(RecordReader *reader, EntryKind kind) {
    return read_at_most(reader, 1) ? record_read_entry(reader, kind) : NULL;
}

void record_write_change(const RecordWriter *writer, const CatalogChange *change) {
    wire_write_varint(writer->out, change->key.kind);
    record_write_text(writer, change->key.database);
    record_write_text(writer, change->key.table);
    record_write_text(writer, change->key.partition);
    write_optional_entry(writer, change->key.kind, change->before);
    write_optional_entry(writer, change->key.kind, change->after);
}

CatalogChange record_read_change(RecordReader *reader) {
    CatalogChange change = {.key.kind = (EntryKind)read_at_most(reader, ENTRY_FUNCTION)};
    change.key.database = read_name(reader);
    change.key.table = read_name(reader);
    change.key.partition = read_name(reader);
    change.before = read_optional_entry(reader, change.key.kind);
    change.after = read_optional_entry(reader, change.key.kind);
    return change;
}
