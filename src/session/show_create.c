// SHOW CREATE TABLE and SHOW CREATE DATABASE, laid out as Hive's, trailing spaces included.
#include "parse/quote.h"
#include "session/definition.h"
#include "session/secrets.h"
#include "session/statements.h"

static void append_clause(Buffer *out, const char *before, const char *text, const char *after) {
    buffer_append_text(out, before);
    quote_string(out, bytes_of(text));
    buffer_append_text(out, after);
}

// As type_append_name, but for the names of fields, which may be reserved words.
static void append_type(Buffer *out, const Type *type) {
    static const char *const openings[TYPE_KIND_COUNT] = {[TYPE_ARRAY] = "array<",
                                                          [TYPE_MAP] = "map<",
                                                          [TYPE_STRUCT] = "struct<",
                                                          [TYPE_UNION] = "uniontype<"};
    if (!type_is_nested(type)) {
        type_append_name(out, type);
        return;
    }
    FieldList parts = type->kind == TYPE_MAP ? type_child(type, 0)->children : type->children;
    size_t first = type->kind == TYPE_UNION;
    buffer_append_text(out, openings[type->kind]);
    for (size_t i = first; i < parts.count; i++) {
        if (i > first)
            buffer_append_text(out, type->kind == TYPE_STRUCT ? ", " : ",");
        if (type->kind == TYPE_STRUCT) {
            quote_name(out, parts.items[i].name);
            buffer_append_byte(out, ':');
        }
        append_type(out, parts.items[i].type);
    }
    buffer_append_byte(out, '>');
}

static void append_columns(Buffer *out, FieldList columns, bool with_types) {
    FOR_EACH (column, columns) {
        buffer_append_text(out, column == columns.items ? "\n  " : ", \n  ");
        quote_name(out, column->name);
        if (with_types) {
            buffer_append_byte(out, ' ');
            append_type(out, column->type);
        }
        if (column->comment)
            append_clause(out, " COMMENT ", column->comment, "");
    }
    buffer_append_byte(out, ')');
}

static void append_properties(Buffer *out, const char *before, Properties properties,
                              const char *after) {
    FOR_EACH (property, properties) {
        buffer_append_text(out, property == properties.items ? before : ", ");
        append_clause(out, "\n  ", property->key, "=");
        quote_string(out, property->value);
    }
    if (properties.count)
        buffer_append_text(out, after);
}

static void append_buckets(Buffer *out, const Storage *storage) {
    FOR_EACH (name, storage->bucket_columns) {
        buffer_append_text(out, name == storage->bucket_columns.items ? "\nCLUSTERED BY (\n  "
                                                                      : ",\n  ");
        quote_name(out, *name);
    }
    FOR_EACH (order, storage->bucket_order) {
        buffer_append_text(out,
                           order == storage->bucket_order.items ? ")\nSORTED BY ( \n  " : ", \n  ");
        quote_name(out, order->column);
        buffer_append_text(out, order->is_descending ? " DESC" : " ASC");
    }
    if (storage->bucket_count)
        buffer_format(out, ")%s\nINTO %zu BUCKETS", storage->bucket_order.count ? " " : "",
                      storage->bucket_count);
}

static void append_storage(Arena *arena, Buffer *out, const Table *table) {
    const Storage *storage = &table->storage;
    if (storage->serde)
        append_clause(out, "\nROW FORMAT SERDE \n  ", storage->serde, " ");
    if (table->handler)
        append_clause(out, "\nSTORED BY \n  ", table->handler, " ");
    append_properties(out, "\nWITH SERDEPROPERTIES ( ",
                      properties_shown(arena, &storage->serde_properties),
                      table->handler ? ")" : ") ");
    if (table->handler)
        return;
    append_clause(out, "\nSTORED AS INPUTFORMAT \n  ", storage->input_format, " ");
    append_clause(out, "\nOUTPUTFORMAT \n  ", storage->output_format, "");
    append_clause(out, "\nLOCATION\n  ", fs_uri(arena, storage->location), "");
}

static void append_table(Arena *arena, Buffer *out, const Table *table) {
    bool is_view = table->kind == TABLE_VIEW;
    Properties properties = properties_shown(arena, &table->properties);
    const char *comment = properties_get(&properties, "comment", NULL);
    properties_remove(&properties, "comment");
    properties_remove(&properties, "EXTERNAL");
    buffer_append_byte(out, '(');
    append_columns(out, table->storage.columns, !is_view);
    if (comment)
        append_clause(out, "\nCOMMENT ", comment, "");
    if (table->partition_columns.count) {
        buffer_append_text(out, "\nPARTITIONED BY ( ");
        append_columns(out, table->partition_columns, true);
    }
    append_buckets(out, &table->storage);
    if (!is_view)
        append_storage(arena, out, table);
    append_properties(out, "\nTBLPROPERTIES (", properties, ")");
    if (is_view)
        buffer_format(out, "\nAS %s", table->view_text);
}

bool run_show_create_table(Run *run, const Statement *statement) {
    const Table *table = table_find(run, statement->table);
    if (!table)
        return false;
    Buffer *out = buffer_create(run->arena);
    buffer_format(out, "CREATE %s%s%s ", table_is_temporary(table) ? "TEMPORARY " : "",
                  table->kind == TABLE_EXTERNAL ? "EXTERNAL " : "",
                  table->kind == TABLE_VIEW ? "VIEW" : "TABLE");
    if (statement->table.database) {
        quote_name(out, table->database);
        buffer_append_byte(out, '.');
    }
    quote_name(out, table->name);
    append_table(run->arena, out, table);
    result_begin(run, "createtab_stmt");
    result_add_lines(run, buffer_bytes(out));
    return true;
}

bool run_show_create_database(Run *run, const Statement *statement) {
    const Database *database = database_find(run, statement->database);
    if (!database)
        return false;
    Buffer *out = buffer_create(run->arena);
    buffer_append_text(out, "CREATE DATABASE ");
    quote_name(out, database->name);
    if (database->comment)
        append_clause(out, "\nCOMMENT\n  ", database->comment, "");
    append_clause(out, "\nLOCATION\n  ", fs_uri(run->arena, database->location), "");
    append_properties(out, "\nWITH DBPROPERTIES (",
                      properties_shown(run->arena, &database->properties), ")");
    result_begin(run, "createdb_stmt");
    result_add_lines(run, buffer_bytes(out));
    return true;
}
