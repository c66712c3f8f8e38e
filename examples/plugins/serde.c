// A SerDe that reads records such as "user=ann status=200", matching keys to columns by name.
#include <osmia/plugin.h>

static void *open_serde(const RowSchema *schema, UNUSED Arena *arena, Error *error) {
    FOR_EACH (column, schema->columns) {
        if (type_is_nested(column->type) || column->type->kind == TYPE_TIMESTAMP_LOCAL) {
            error_format(error, "column \"%s\" is not of a plain type", column->name);
            return NULL;
        }
    }
    return (void *)schema;
}

static bool find_value(Bytes record, const char *name, Bytes *value) {
    for (Bytes key; bytes_next_part(&record, ' ', value);) {
        if (bytes_next_part(value, '=', &key) && bytes_equal_ignoring_case(key, name))
            return true;
    }
    return false;
}

// Called only for the columns that a query uses, and the rows that its conditions have left.
static const Column *read_column(void *serde, const Records *records, size_t column, Selection rows,
                                 Arena *arena, UNUSED Error *error) {
    const Field *field = &((const RowSchema *)serde)->columns.items[column];
    Column *values = column_create(arena, field->type, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        Bytes value;
        if (!find_value(records_bytes(records, selection_row(rows, i)), field->name, &value) ||
            !text_parse_field(value, NULL, values, i))
            column_set_null(values, i);
    }
    return values;
}

static const Serde serde = {.name = "Pairs", .open = open_serde, .read_column = read_column};

static void add_to(Arena *arena, Registry *registry) {
    registry_add(arena, registry, REGISTRY_SERDE, "example.Pairs", &serde);
}

const OsmiaPlugin osmia_plugin = {OSMIA_PLUGIN_VERSION, "serde", add_to};
