#include "formats/builtins.h"
#include "serde/builtins.h"
#include "serde/convert.h"
#include "storage/files/parts.h"

const RowSchema *files_schema(const Context *context, const Table *table, const Storage *storage,
                              Arena *arena) {
    // Avro reads old partitions by the table's present schema.
    const Serde *serde = registry_find(context->registry, REGISTRY_SERDE, storage->serde);
    bool has_table_schema =
        serde == &avro_serde && text_equal(storage->serde, table->storage.serde);
    RowSchema *schema = ARENA_MAKE(
        arena, RowSchema, .context = context, .table_name = table->name,
        .options = table_options(arena, table, has_table_schema ? &table->storage : storage),
        .serde = storage->serde);
    properties_set(arena, &schema->options, "file.inputformat", bytes_of(storage->input_format));
    properties_set(arena, &schema->options, "file.outputformat", bytes_of(storage->output_format));
    for (size_t i = 0; i < (has_table_schema ? &table->storage : storage)->columns.count; i++) {
        Field field =
            (i < table->storage.columns.count ? &table->storage : storage)->columns.items[i];
        if (serde && (serde->read_column || serde->read_cells) && !has_table_schema &&
            type_is_convertible(storage->columns.items[i].type, field.type))
            field.type = storage->columns.items[i].type;
        LIST_PUSH(arena, schema->columns, field);
    }
    return schema;
}

const Storage *files_scanned_storage(const Scan *scan, size_t partition) {
    return scan->table->partition_columns.count ? &scan->partitions.items[partition].storage
                                                : &scan->table->storage;
}

static bool check_table(const Context *context, const Table *table, Arena *arena, Error *error) {
    const Format *format = format_find(context, table->storage.input_format, error);
    if (!format || !format_find(context, table->storage.output_format, error))
        return false;
    const RowSchema *schema = files_schema(context, table, &table->storage, arena);
    const Serde *serde = serde_find(schema, error);
    // ALTER TABLE changes the SerDe and the format one at a time, so they need not suit each other
    // yet.
    if (!serde ||
        (serde->only_format &&
         !(format->name &&
           bytes_equal_ignoring_case(bytes_of(serde->only_format), format->name))) ||
        (!serde->only_format && format == &rc_file_format))
        return serde != NULL;
    return format->reader.open(schema, &(ReadRequest){0}, arena, error) != NULL;
}

bool files_derive_columns(const Context *context, Table *table, Arena *arena, Error *error) {
    RowSchema schema = *files_schema(context, table, &table->storage, arena);
    const Serde *serde = serde_find(&schema, error);
    if (!serde || (serde->derive_columns && !serde->derive_columns(&schema, arena, error)))
        return false;
    table->storage.columns = schema.columns;
    return true;
}

static bool are_written_alike(const Serde *serde, const Type *from, const Type *to) {
    if (!type_is_nested(from) || from->kind != to->kind)
        return from->kind == to->kind || (type_is_text(from) && type_is_text(to)) ||
               (from->kind == TYPE_INT && to->kind == TYPE_BIGINT &&
                serde != &binary_sortable_serde);
    for (size_t i = 0; i < min_size(from->children.count, to->children.count); i++) {
        if (!are_written_alike(serde, type_child(from, i), type_child(to, i)))
            return false;
    }
    return from->children.count == to->children.count || serde != &binary_sortable_serde;
}

bool files_check_retyping(const Context *context, const Storage *storage, FieldList columns,
                          Error *error) {
    const Serde *serde =
        storage->serde ? registry_find(context->registry, REGISTRY_SERDE, storage->serde) : NULL;
    if (serde != &lazy_binary_serde && serde != &lazy_binary_columnar_serde &&
        serde != &binary_sortable_serde)
        return true;
    for (size_t i = 0; i < min_size(storage->columns.count, columns.count); i++) {
        if (are_written_alike(serde, storage->columns.items[i].type, columns.items[i].type))
            continue;
        error_set(error,
                  "%s does not record types, so the old values of column \"%s\" would be misread",
                  serde->name, columns.items[i].name);
        return error_hint(error, "copy the rows with INSERT OVERWRITE or CREATE TABLE AS SELECT.");
    }
    return true;
}

void files_register(Arena *arena, Registry *registry) {
    const Field virtual_columns[] = {
        [VIRTUAL_FILE_NAME] = {.name = "input__file__name", .type = type_of(TYPE_STRING)},
        [VIRTUAL_OFFSET] = {.name = "block__offset__inside__file", .type = type_of(TYPE_BIGINT)},
    };
    const Handler *handler =
        ARENA_MAKE(arena, Handler, .name = "files",
                   .virtual_columns = arena_copy(arena, virtual_columns, sizeof virtual_columns),
                   .virtual_column_count = COUNT_OF(virtual_columns), .check = check_table,
                   .plan_scan = files_plan_scan, .reader = &files_reader, .writer = &files_writer);
    registry_add(arena, registry, REGISTRY_HANDLER, FILES_HANDLER_CLASS, handler);
    formats_register(arena, registry);
    serdes_register(arena, registry);
}

bool files_set_format(const Context *context, const char *stored_as, Storage *storage,
                      Error *error) {
    Arena *arena = arena_create();
    const Format *format =
        format_find(context, arena_copy_lower(arena, bytes_of(stored_as)), error);
    arena_destroy(arena);
    if (!format)
        return false;
    storage->input_format = format->input_class;
    storage->output_format = format->output_class;
    if (!storage->serde)
        storage->serde =
            format->serde_setting
                ? properties_get(context->settings, format->serde_setting, format->default_serde)
                : format->default_serde;
    return true;
}
