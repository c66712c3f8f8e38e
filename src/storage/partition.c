#include "storage/partition.h"

#include "types/text_format.h"
#include "types/text_parse.h"

static const Zone *zone_for(const Context *context, Arena *arena, const Type *type) {
    return type->kind == TYPE_TIMESTAMP_LOCAL
               ? zone_find(arena, bytes_of(context->moment.zone_name))
               : NULL;
}

static bool parse_value(Bytes text, const Zone *zone, Column *column, size_t row) {
    if (column->type->kind == TYPE_TIMESTAMP)
        return text_parse_timestamp(text, (Int128 *)column->values + row);
    return text_parse_field(text, zone, column, row);
}

const char *default_partition_name(const Context *context) {
    return properties_get(context->settings, "hive.exec.default.partition.name",
                          DEFAULT_PARTITION_NAME);
}

bool is_default_partition(const Context *context, const char *value) {
    return text_equal(value, DEFAULT_PARTITION_NAME) ||
           text_equal(value, default_partition_name(context));
}

Column *partition_values(const Context *context, Arena *arena, const Table *table,
                         PartitionList partitions, size_t partition_column) {
    const Field *field = &table->partition_columns.items[partition_column];
    Column *column = column_create(arena, field->type, partitions.count);
    const Zone *zone = zone_for(context, arena, field->type);
    for (size_t row = 0; row < partitions.count; row++) {
        const char *text = partitions.items[row].values.items[partition_column];
        // Scripts look for the default partition of a STRING column by its name, as Hive shows it.
        if ((field->type->kind != TYPE_STRING && is_default_partition(context, text)) ||
            !parse_value(arena_copy_bytes(arena, bytes_of(text)), zone, column, row))
            column_set_null(column, row);
    }
    return column;
}

bool partition_value_text(const Context *context, Arena *arena, const Column *column, size_t row,
                          const char **text, Error *error) {
    *text = default_partition_name(context);
    if (column_is_null(column, row))
        return true;
    Buffer buffer = {0};
    if (column->type->kind == TYPE_DECIMAL)
        text_append_short_decimal(&buffer, column, row);
    else
        text_append_value(&buffer, column, row, zone_for(context, arena, column->type));
    Bytes value = arena_copy_bytes(arena, buffer_bytes(&buffer));
    buffer_free(&buffer);
    if (strlen(value.data) != value.length)
        return error_set(error,
                         "a partition's value cannot hold a NUL byte, as the one after \"%.60s\"",
                         value.data);
    if (value.length)
        *text = value.data;
    return true;
}

static void append_escaped(Buffer *buffer, const char *text) {
    for (; *text; text++) {
        if ((uint8_t)*text < ' ' || strchr("\"#%'*/:=?\\\x7F{[]^", *text))
            buffer_format(buffer, "%%%02X", *text);
        else
            buffer_append_byte(buffer, *text);
    }
}

const char *partition_name(Arena *arena, const FieldList *columns, TextList values) {
    Buffer buffer = {0};
    for (size_t i = 0; i < values.count; i++) {
        if (i)
            buffer_append_byte(&buffer, '/');
        append_escaped(&buffer, columns->items[i].name);
        buffer_append_byte(&buffer, '=');
        append_escaped(&buffer, values.items[i] && *values.items[i] ? values.items[i]
                                                                    : DEFAULT_PARTITION_NAME);
    }
    const char *name = arena_copy_text(arena, buffer_bytes(&buffer));
    buffer_free(&buffer);
    return name;
}

// Negative if it is no digit.
static int hex_digit(char letter) {
    if (ascii_is_digit(letter))
        return letter - '0';
    letter = ascii_lower(letter);
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -256;
}

// A "%" that starts no escape stands for itself, and so does "%00", which text cannot hold.
static const char *unescape(Arena *arena, Bytes text) {
    char *plain = arena_allocate_zeroed(arena, text.length + 1);
    char *next = plain;
    for (size_t i = 0; i < text.length; i++) {
        int code = 0;
        if (text.data[i] == '%' && i + 2 < text.length)
            code = hex_digit(text.data[i + 1]) * 16 + hex_digit(text.data[i + 2]);
        *next++ = (char)(code > 0 ? code : text.data[i]);
        i += code > 0 ? 2 : 0;
    }
    return plain;
}

bool partition_parse_folder(Arena *arena, const Field *column, Bytes folder, const char **value) {
    Bytes key;
    if (!bytes_next_part(&folder, '=', &key) || !folder.length ||
        !bytes_equal_ignoring_case(bytes_of(unescape(arena, key)), column->name))
        return false;
    *value = unescape(arena, folder);
    return true;
}

bool partition_parse_name(Arena *arena, const FieldList *columns, Bytes name, TextList *values) {
    *values = (TextList){0};
    FOR_EACH (column, *columns) {
        Bytes folder;
        const char *value;
        if (!bytes_next_part(&name, '/', &folder) ||
            !partition_parse_folder(arena, column, folder, &value))
            return false;
        LIST_PUSH(arena, *values, value);
    }
    return !name.length;
}
