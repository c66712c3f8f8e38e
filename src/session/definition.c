#include "session/definition.h"

#include "session/constraints.h"

#include "base/suggest.h"
#include "session/settings.h"
#include "storage/files/files.h"

#include <ctype.h>

enum {
    MAX_FOLDER_NAME_BYTES = 250,
    MAX_COLUMNS = 20000
};

const char *folder_name(Arena *arena, const char *name) {
    Buffer *folder = buffer_create(arena);
    for (const unsigned char *next = (const unsigned char *)name; *next; next++)
        buffer_format(folder, *next >= 0x80 || isalnum(*next) || *next == '_' ? "%c" : "%%%02X",
                      *next);
    return buffer_text(folder);
}

bool check_name(Run *run, const char *what, const char *name, size_t position) {
    if (!*name || strpbrk(name, ".\t\r\n"))
        error_format(run->error,
                     "the name of a %s cannot be empty, or hold a dot, a tab or a line break",
                     what);
    else if (strlen(folder_name(run->arena, name)) > MAX_FOLDER_NAME_BYTES)
        error_format(run->error, "the name of a %s can have at most %d bytes", what,
                     MAX_FOLDER_NAME_BYTES);
    else
        return true;
    return error_at(run->error, position);
}

const char *default_location(Run *run, const Database *database, const char *table_name) {
    return fs_join(run->arena, database->location, folder_name(run->arena, table_name));
}

const char *location_of(Run *run, Mention location, bool is_local, Access access) {
    const char *normal = is_local ? fs_normalize(location.text, run->arena, run->error)
                                  : fs_locate(&run->context, location.text, run->arena, run->error);
    if (normal && context_allows(&run->context, access, normal, run->error))
        return normal;
    error_at(run->error, location.position);
    return NULL;
}

static Properties properties_copy(Run *run, Properties properties) {
    Properties copy = {0};
    FOR_EACH (property, properties)
        LIST_PUSH(run->arena, copy, *property);
    return copy;
}

Storage storage_copy(Run *run, const Storage *storage) {
    Storage copy = *storage;
    copy.serde_properties = properties_copy(run, storage->serde_properties);
    copy.columns = (FieldList){0};
    FOR_EACH (column, storage->columns)
        LIST_PUSH(run->arena, copy.columns, *column);
    return copy;
}

Table *table_copy(Run *run, const Table *table) {
    Table *copy = arena_copy(run->arena, table, sizeof *table);
    copy->storage = storage_copy(run, &table->storage);
    copy->properties = properties_copy(run, table->properties);
    return copy;
}

bool storage_apply(Run *run, const StorageSyntax *syntax, Storage *storage) {
    if (syntax->format.text) {
        storage->serde = NULL;
        if (!files_set_format(&run->context, syntax->format.text, storage, run->error))
            return error_at(run->error, syntax->format.position);
    }
    if (!storage->input_format &&
        !files_set_format(&run->context, setting_text(run->session, "hive.default.fileformat"),
                          storage, run->error))
        return false;
    if (syntax->input_format) {
        storage->input_format = syntax->input_format;
        storage->output_format = syntax->output_format;
    }
    if (syntax->serde.text)
        storage->serde = syntax->serde.text;
    properties_set_all(run->arena, &storage->serde_properties, &syntax->serde_properties);
    return true;
}

static bool holds_void(const Type *type) {
    FOR_EACH (child, type->children)
        if (holds_void(child->type))
            return true;
    return type->kind == TYPE_VOID;
}

static bool check_columns(Run *run, const Table *table, FieldList columns, Map *seen) {
    FOR_EACH (column, columns) {
        if (map_get(seen, bytes_of(column->name)))
            return error_set(run->error, "\"%s\" has two columns named \"%s\"", table->name,
                             column->name);
        map_put(run->arena, seen, bytes_of(column->name), column);
        if (table->kind != TABLE_VIEW && holds_void(column->type)) {
            error_format(run->error, "column \"%s\" has a NULL of no type", column->name);
            return error_hint(run->error, "give it one, as in CAST(NULL AS string).");
        }
    }
    return true;
}

static bool check_bucket_column(Run *run, const Table *table, const char *name) {
    return fields_find(&table->storage.columns, name, &(size_t){0}) ||
           error_set(
               run->error,
               "table \"%s\" is clustered or sorted by \"%s\", which is not one of its columns",
               table->name, name);
}

static bool check_layout(Run *run, const Table *table) {
    FOR_EACH (column, table->partition_columns)
        if (type_is_nested(column->type))
            return error_set(run->error, "partition column \"%s\" cannot be of the nested type %s",
                             column->name, type_name(run->arena, column->type));
    FOR_EACH (name, table->storage.bucket_columns)
        if (!check_bucket_column(run, table, *name))
            return false;
    FOR_EACH (order, table->storage.bucket_order)
        if (!check_bucket_column(run, table, order->column))
            return false;
    if (table->handler && table->partition_columns.count)
        return error_set(run->error,
                         "table \"%s\" has a storage handler, so it cannot be partitioned",
                         table->name);
    return true;
}

bool table_check(Run *run, const Table *table) {
    Map seen = {0};
    if (!table->storage.columns.count)
        return error_set(run->error, "table \"%s\" needs at least one column%s", table->name,
                         table->partition_columns.count ? " that it is not partitioned by" : "");
    if (table->storage.columns.count + table->partition_columns.count > MAX_COLUMNS)
        return error_set(run->error, "a table can have at most %d columns", MAX_COLUMNS);
    if (!check_columns(run, table, table->storage.columns, &seen) ||
        !check_columns(run, table, table->partition_columns, &seen) || !check_layout(run, table))
        return false;
    if (table->kind == TABLE_VIEW)
        return true;
    const Handler *handler = handler_find(&run->context, table, run->error);
    return handler && handler->check(&run->context, table, run->arena, run->error) &&
           constraints_check(run, table);
}

bool fail_missing_column(Run *run, const Table *table, Mention column) {
    Suggestion suggestion = {.wanted = column.text};
    FOR_EACH (candidate, table->storage.columns)
        suggestion_consider(&suggestion, candidate->name);
    if (fields_find(&table->partition_columns, column.text, &(size_t){0}))
        error_format(run->error,
                     "\"%s\" is a partition column of table \"%s\", which cannot stand here",
                     column.text, table->name);
    else
        error_format(run->error, "table \"%s\" has no column \"%s\"", table->name, column.text);
    if (suggestion.nearest)
        error_format_hint(run->error, "did you mean \"%s\"?", suggestion.nearest);
    return error_at(run->error, column.position);
}

const char *table_type_name(const Table *table) {
    static const char *const names[] = {[TABLE_MANAGED] = "MANAGED_TABLE",
                                        [TABLE_EXTERNAL] = "EXTERNAL_TABLE",
                                        [TABLE_VIEW] = "VIRTUAL_VIEW"};
    return names[table->kind];
}

bool table_has_flag(const Table *table, const char *property) {
    return bytes_equal_ignoring_case(bytes_of(properties_get(&table->properties, property, "")),
                                     "true");
}

const Table *table_if_bucketed(const Table *table) {
    return table->storage.bucket_count && !table->handler ? table : NULL;
}

bool table_owns_files(const Table *table) {
    return table->storage.location &&
           (table->kind == TABLE_MANAGED || table_has_flag(table, "external.table.purge"));
}

bool table_purges(const Table *table) {
    return table_has_flag(table, "auto.purge") || table_has_flag(table, "skip.trash");
}

const Table *table_find_of_files(Run *run, TableName name, const char *action) {
    const Table *table = table_find_stored(run, name, action);
    if (!table || !table->handler)
        return table;
    const Handler *handler = handler_find(&run->context, table, run->error);
    if (handler)
        handler_refuse(handler, table, action, run->error);
    error_at(run->error, name.position);
    return NULL;
}
