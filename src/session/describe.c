// DESCRIBE, for tables, databases and functions.
#include "functions/function.h"
#include "parse/quote.h"
#include "session/functions.h"
#include "session/partitions.h"
#include "session/secrets.h"
#include "session/statements.h"

#include <time.h>

// Each further line of a comment gets a row of its own.
static void add_columns(Run *run, FieldList columns, const char *fixed_comment) {
    FOR_EACH (column, columns) {
        const char *comment = fixed_comment ? fixed_comment : column->comment;
        Bytes rest = bytes_of(comment ? comment : "");
        Bytes line;
        for (bool is_first = true; bytes_next_part(&rest, '\n', &line); is_first = false)
            RESULT_ROW(run, is_first ? column->name : "",
                       is_first ? type_name(run->arena, column->type) : "",
                       arena_copy_text(run->arena, line));
    }
}

static void add_heading(Run *run, const char *heading) {
    RESULT_ROW(run, "", NULL, NULL);
    RESULT_ROW(run, heading, NULL, NULL);
}

static const char *padded(Run *run, const char *text) {
    return arena_format(run->arena, "%-20s", text);
}

static void add_fact(Run *run, const char *label, const char *value) {
    RESULT_ROW(run, padded(run, label), padded(run, value ? value : "null"), NULL);
}

static void add_properties(Run *run, const char *heading, const Properties *properties) {
    Properties shown = properties_shown(run->arena, properties);
    if (shown.count)
        RESULT_ROW(run, heading, NULL, NULL);
    FOR_EACH (property, shown) {
        Buffer *value = buffer_create(run->arena);
        quote_escape(value, property->value);
        RESULT_ROW(run, "", padded(run, property->key), padded(run, buffer_text(value)));
    }
}

static const char *bracketed(Run *run, TextList items) {
    Buffer *text = buffer_create(run->arena);
    FOR_EACH (item, items)
        buffer_format(text, "%s%s", item == items.items ? "" : ", ", *item);
    return arena_format(run->arena, "[%s]", buffer_text(text));
}

static void add_storage(Run *run, const Storage *storage) {
    TextList order = {0};
    FOR_EACH (key, storage->bucket_order)
        LIST_PUSH(
            run->arena, order,
            arena_format(run->arena, "Order(col:%s, order:%d)", key->column, !key->is_descending));
    add_heading(run, "# Storage Information");
    add_fact(run, "SerDe Library:", storage->serde);
    add_fact(run, "InputFormat:", storage->input_format);
    add_fact(run, "OutputFormat:", storage->output_format);
    add_fact(run, "Compressed:", "No");
    add_fact(run, "Num Buckets:",
             storage->bucket_count ? arena_format(run->arena, "%zu", storage->bucket_count) : "-1");
    add_fact(run, "Bucket Columns:", bracketed(run, storage->bucket_columns));
    add_fact(run, "Sort Columns:", bracketed(run, order));
    add_properties(run, "Storage Desc Params:", &storage->serde_properties);
}

static const char *creation_time(Run *run, const Table *table) {
    time_t seconds = table->created_seconds;
    struct tm parts;
    char text[64];
    return arena_copy_text(run->arena,
                           (Bytes){text, strftime(text, sizeof text, "%a %b %d %H:%M:%S UTC %Y",
                                                  gmtime_r(&seconds, &parts))});
}

static void add_table_details(Run *run, const Table *table) {

    Table *shown = table_copy(run, table);
    if (table->handler)
        properties_set(run->arena, &shown->properties, "storage_handler", bytes_of(table->handler));
    add_heading(run, "# Detailed Table Information");
    add_fact(run, "Database:", table->database);
    add_fact(run, "OwnerType:", "USER");
    add_fact(run, "Owner:", table->owner);
    add_fact(run, "CreateTime:", creation_time(run, table));
    add_fact(run, "LastAccessTime:", "UNKNOWN");
    add_fact(run, "Retention:", "0");
    if (table->storage.location)
        add_fact(run, "Location:", fs_uri(run->arena, table->storage.location));
    add_fact(run, "Table Type:", table_type_name(table));
    add_properties(run, "Table Parameters:", &shown->properties);
    add_storage(run, &table->storage);
    if (table->kind != TABLE_VIEW)
        return;
    add_heading(run, "# View Information");
    Bytes rest = bytes_of(table->view_text);
    Bytes line;
    for (const char *label = "Original Query:"; bytes_next_part(&rest, '\n', &line); label = "")
        add_fact(run, label, arena_copy_text(run->arena, line));
}

static void add_partition_details(Run *run, const Table *table, const Partition *partition) {
    add_heading(run, "# Detailed Partition Information");
    add_fact(run, "Partition Value:", bracketed(run, partition->values));
    add_fact(run, "Database:", table->database);
    add_fact(run, "Table:", table->name);
    add_fact(run, "Location:", fs_uri(run->arena, partition->storage.location));
    add_storage(run, &partition->storage);
}

// A struct is described by its fields.
static bool describe_column(Run *run, const Table *table, const Storage *storage,
                            const Statement *statement) {
    FieldList candidates = storage_copy(run, storage).columns;
    FOR_EACH (column, table->partition_columns)
        LIST_PUSH(run->arena, candidates, *column);
    FieldList described = {0};
    FOR_EACH (name, statement->field_path) {
        size_t index;
        if (!candidates.items || !fields_find(&candidates, *name, &index))
            return fail_missing_column(run, table, (Mention){*name, statement->name.position});
        Field *field = &candidates.items[index];
        candidates = field->type->kind == TYPE_STRUCT ? field->type->children : (FieldList){0};
        described = candidates.count ? candidates : (FieldList){field, 1, 1};
    }
    add_columns(run, described, "from deserializer");
    return true;
}

bool run_describe_table(Run *run, const Statement *statement) {
    const Table *table = table_find(run, statement->table);
    const Partition *partition = table && statement->partition.terms.count
                                     ? partition_find(run, table, &statement->partition)
                                     : NULL;
    if (!table || (statement->partition.terms.count && !partition))
        return false;
    const Storage *storage = partition ? &partition->storage : &table->storage;
    result_begin(run, "col_name,data_type,comment");
    if (statement->field_path.count)
        return describe_column(run, table, storage, statement);
    add_columns(run, storage->columns, NULL);
    if (!statement->is_formatted)
        add_columns(run, table->partition_columns, NULL);
    if (table->partition_columns.count) {
        add_heading(run, "# Partition Information");
        RESULT_ROW(run, "# col_name", "data_type", "comment");
        add_columns(run, table->partition_columns, NULL);
    }
    if (!statement->is_formatted && !statement->is_extended)
        return true;
    if (partition)
        add_partition_details(run, table, partition);
    else
        add_table_details(run, table);
    return true;
}

bool run_describe_database(Run *run, const Statement *statement) {
    const Database *database = database_find(run, statement->database);
    if (!database)
        return false;
    Properties properties = properties_shown(run->arena, &database->properties);
    Buffer *parameters = buffer_create(run->arena);
    FOR_EACH (property, properties)
        buffer_format(parameters, "%s%s=%s", parameters->length ? ", " : "{", property->key,
                      property->value.data);
    if (properties.count)
        buffer_append_byte(parameters, '}');
    const char *location = fs_uri(run->arena, database->location);
    result_begin(run, arena_format(run->arena,
                                   "db_name,comment,location,managedlocation,owner_name,owner_type,"
                                   "connector_name,remote_dbname%s",
                                   statement->is_extended ? ",parameters" : ""));
    RESULT_ROW(run, database->name, database->comment ? database->comment : "", location, location,
               database->owner, text_equal(database->owner, "public") ? "ROLE" : "USER", "", "",
               buffer_text(parameters));
    return true;
}

bool run_describe_function(Run *run, const Statement *statement) {
    const char *name = arena_copy_lower(run->arena, bytes_of(statement->name.text));
    const Function *function =
        *name == '$' ? NULL : registry_find(run->context.registry, REGISTRY_FUNCTION, name);
    const StoredFunction *created = NULL;
    result_begin(run, "tab_name");
    if (!function && !user_function_lookup(run, name, &created))
        return false;
    if (created)
        RESULT_ROW(run,
                   arena_format(run->arena, "%s - The Java class %s.", name, created->class_name));
    else if (!function)
        RESULT_ROW(run,
                   arena_format(run->arena, "Function '%s' does not exist.", statement->name.text));
    else
        RESULT_ROW(run, arena_format(run->arena, "%s - %s", function->usage, function->summary));
    if (function && statement->is_extended)
        RESULT_ROW(run, "Function type:BUILTIN");
    return true;
}
