// SHOW, for lists of names and properties.
#include "parse/synthesis.h"
#include "session/functions.h"
#include "session/partitions.h"
#include "session/secrets.h"
#include "session/settings.h"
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
    if (!database || !table_names(run, database->name, &names))
        return false;
    const char *type = statement->is_view ? "VIRTUAL_VIEW" : statement->table_type.text;
    if (!type && !statement->is_extended)
        return show_names(run, statement, "tab_name", names);
    result_begin(run, statement->is_extended ? "tab_name,table_type" : "tab_name");
    FOR_EACH (name, names) {
        if (!matches(run, statement->name.text, *name))
            continue;
        const Table *table =
            table_find(run, (TableName){database->name, *name, statement->position});
        if (!table)
            return false;
        if (!type || bytes_equal_ignoring_case(bytes_of(type), table_type_name(table)))
            RESULT_ROW(run, *name, table_type_name(table));
    }
    return true;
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

static const char *shown_name(Run *run, const Table *table, const Partition *partition) {
    if (!setting_is_on(run->session, "hive.decode.partition.name"))
        return partition_name(run->arena, &table->partition_columns, partition->values);
    Buffer *name = buffer_create(run->arena);
    for (size_t i = 0; i < partition->values.count; i++)
        buffer_format(name, "%s%s=%s", i ? "/" : "", table->partition_columns.items[i].name,
                      partition->values.items[i]);
    return buffer_text(name);
}

// The partition's name, then its values in their types.
static ExpressionSyntaxList partition_row(Run *run, Synthesis synthesis, const Table *table,
                                          const Partition *partition) {
    ExpressionSyntaxList row = {0};
    LIST_PUSH(run->arena, row, SYNTAX(synthesis, SYNTAX_STRING, shown_name(run, table, partition)));
    for (size_t i = 0; i < partition->values.count; i++) {
        const char *text = partition->values.items[i];
        const Type *type = table->partition_columns.items[i].type;
        bool is_null = type->kind != TYPE_STRING && is_default_partition(&run->context, text);
        ExpressionSyntax *value =
            SYNTAX(synthesis, SYNTAX_CAST, NULL,
                   SYNTAX(synthesis, is_null ? SYNTAX_NULL : SYNTAX_STRING, text));
        value->type = type;
        LIST_PUSH(run->arena, row, value);
    }
    return row;
}

// WHERE, ORDER BY and LIMIT are those of a query over a row for each partition.
static bool query_partitions(Run *run, const Statement *statement, const Table *table,
                             PartitionList partitions) {
    Synthesis synthesis = {run->arena, statement->position};
    QuerySyntax *values = ARENA_MAKE(run->arena, QuerySyntax, .kind = QUERY_VALUES);
    LIST_PUSH(run->arena, values->aliases, "partition name");
    FOR_EACH (column, table->partition_columns)
        LIST_PUSH(run->arena, values->aliases, column->name);
    FOR_EACH (partition, partitions)
        LIST_PUSH(run->arena, values->rows, partition_row(run, synthesis, table, partition));
    QuerySyntax *syntax = arena_copy(run->arena, statement->query, sizeof *syntax);
    syntax->select.from = synthesize_subquery(synthesis, values, table->name);
    synthesize_item(synthesis, syntax, synthesize_column(synthesis, NULL, "partition name"),
                    "partition");
    return run_query(run, &(Statement){.query = syntax});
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
    if (statement->query && partitions.count)
        return query_partitions(run, statement, table, partitions);
    result_begin(run, "partition");
    FOR_EACH (partition, partitions)
        RESULT_ROW(run, shown_name(run, table, partition));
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
