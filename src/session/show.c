// SHOW, for lists of names and properties.
#include "session/functions.h"
#include "session/partitions.h"
#include "session/secrets.h"
#include "session/statements.h"

#include <fnmatch.h>

// Takes the wildcards of old Hive, "*" and "|", and those of LIKE, "%" and "_".
static bool matches(Run *run, const char *pattern, const char *name) {
    if (!pattern)
        return true;
    Buffer *glob = buffer_create(run->arena);
    for (const char *next = pattern;; next++) {
        if (*next && *next != '|') {
            buffer_append_byte(glob, (char)(*next == '%' ? '*' : *next == '_' ? '?' : *next));
            if (*next == '\\' && next[1])
                buffer_append_byte(glob, *++next);
            continue;
        }
        if (fnmatch(arena_copy_text(run->arena, bytes_trim(buffer_bytes(glob))), name,
                    FNM_CASEFOLD) == 0)
            return true;
        if (!*next)
            return false;
        glob->length = 0;
    }
}

static bool show_names(Run *run, const Statement *statement, const char *heading, TextList names) {
    result_begin(run, heading);
    FOR_EACH (name, names)
        if (matches(run, statement->name.text, *name))
            RESULT_ROW(run, *name);
    return true;
}

bool run_show_databases(Run *run, const Statement *statement) {
    Catalog *catalog = snapshot_take(run, LOCK_SHARED);
    TextList names = {0};
    return catalog && catalog->list_databases(catalog, run->arena, &names, run->error) &&
           show_names(run, statement, "database_name", names);
}

bool run_show_tables(Run *run, const Statement *statement) {
    const Database *database = database_find(
        run, statement->database.text ? statement->database
                                      : (Mention){run->session->database, statement->position});
    TextList names = {0};
    TextList views = {0};
    if (!database || !table_names(run, database->name, &names))
        return false;
    for (size_t i = 0; statement->is_view && i < names.count; i++) {
        const Table *table =
            table_find(run, (TableName){database->name, names.items[i], statement->position});
        if (!table)
            return false;
        if (table->kind == TABLE_VIEW)
            LIST_PUSH(run->arena, views, table->name);
    }
    return show_names(run, statement, "tab_name", statement->is_view ? views : names);
}

bool run_show_columns(Run *run, const Statement *statement) {
    const Table *table = table_find(run, statement->table);
    TextList names = {0};
    if (!table)
        return false;
    FOR_EACH (column, table->storage.columns)
        LIST_PUSH(run->arena, names, column->name);
    FOR_EACH (column, table->partition_columns)
        LIST_PUSH(run->arena, names, column->name);
    if (statement->is_sorted)
        texts_sort_unique(&names);
    return show_names(run, statement, "field", names);
}

bool run_show_functions(Run *run, const Statement *statement) {
    TextList names = {0};
    FOR_EACH (name, run->context.registry->names[REGISTRY_FUNCTION])
        if (**name != '$')
            LIST_PUSH(run->arena, names, *name);
    if (!user_function_names(run, &names))
        return false;
    texts_sort_unique(&names);
    return show_names(run, statement, "tab_name", names);
}

bool run_show_partitions(Run *run, const Statement *statement) {
    const Table *table = table_find(run, statement->table);
    PartitionList partitions;
    if (!table)
        return false;
    if (!table->partition_columns.count) {
        error_format(run->error, "table \"%s\" is not partitioned", table->name);
        return error_at(run->error, statement->table.position);
    }
    if (!partitions_select_values(run, table, &statement->partition, &partitions))
        return false;
    result_begin(run, "partition");
    FOR_EACH (partition, partitions)
        RESULT_ROW(run, partition_name(run->arena, &table->partition_columns, partition->values));
    return true;
}

bool run_show_properties(Run *run, const Statement *statement) {
    const Table *table = table_find(run, statement->table);
    const char *wanted = statement->name.text;
    if (!table)
        return false;
    Properties properties = properties_shown(run->arena, &table->properties);
    result_begin(run, "prpt_name,prpt_value");
    FOR_EACH (property, properties)
        if (!wanted || text_equal(wanted, property->key))
            RESULT_ROW(run, property->key, property->value.data);
    if (wanted && !properties_find(&properties, wanted))
        RESULT_ROW(run,
                   arena_format(run->arena, "Table %s.%s does not have property: %s",
                                table->database, table->name, wanted),
                   NULL);
    return true;
}
