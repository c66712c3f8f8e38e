// The grammar of ALTER.
#include "parse/clauses.h"

// After SET OWNER: ( USER | ROLE | GROUP ) name
static void parse_owner(Parser *parser, Statement *statement) {
    if (!parser_accept(parser, "role") && !parser_accept(parser, "group"))
        parser_expect(parser, "user");
    statement->alteration = ALTER_SET_OWNER;
    statement->name = parse_mentioned_name(parser);
}

// After ALTER DATABASE: name SET ( DBPROPERTIES properties | OWNER ... | LOCATION string )
static void parse_alter_database(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_ALTER_DATABASE;
    statement->database = parse_mentioned_name(parser);
    parser_expect(parser, "set");
    if (parser_accept(parser, "dbproperties"))
        statement->properties = parse_properties(parser);
    else if (parser_accept(parser, "owner"))
        parse_owner(parser, statement);
    else if (parser_accept(parser, "location") || parser_accept(parser, "managedlocation"))
        statement->location = parse_mentioned_string(parser);
    else
        parser_expected(parser, "DBPROPERTIES, OWNER or LOCATION");
}

// After ADD: [ IF NOT EXISTS ] partition [ LOCATION string ] { ... }
static void parse_add_partitions(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_ADD_PARTITIONS;
    statement->if_not_exists = parser_accept(parser, "if not exists");
    do {
        if (!parser_at(parser, "partition ("))
            parser_expected(parser, "PARTITION (...) or COLUMNS (...)");
        PartitionSyntax partition = parse_partition(parser, false);
        if (parser_accept(parser, "location"))
            partition.location = parse_mentioned_string(parser);
        LIST_PUSH(parser->arena, statement->partitions, partition);
    } while (parser_accept(parser, ",") || parser_at(parser, "partition"));
}

// After DROP: [ IF EXISTS ] partition { "," partition } [ PURGE ]
static void parse_drop_partitions(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_DROP_PARTITIONS;
    statement->if_exists = parser_accept(parser, "if exists");
    do {
        if (!parser_at(parser, "partition ("))
            parser_expected(parser, "PARTITION (...)");
        LIST_PUSH(parser->arena, statement->partitions, parse_partition(parser, true));
    } while (parser_accept(parser, ","));
    statement->purges = parser_accept(parser, "purge");
}

// After RENAME TO: table | partition
static void parse_rename(Parser *parser, Statement *statement) {
    if (!statement->partition.terms.count) {
        statement->kind = STATEMENT_RENAME_TABLE;
        statement->other_table = parse_table_name(parser);
        return;
    }
    statement->kind = STATEMENT_RENAME_PARTITION;
    if (!parser_at(parser, "partition ("))
        parser_expected(parser, "PARTITION (...)");
    LIST_PUSH(parser->arena, statement->partitions, parse_partition(parser, false));
}

// EXCHANGE partition WITH TABLE table
static void parse_exchange(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_EXCHANGE_PARTITIONS;
    parser_take(parser);
    statement->partition = parse_partition(parser, false);
    parser_expect(parser, "with table");
    statement->other_table = parse_table_name(parser);
}

// After CHANGE: [ COLUMN ] name column [ FIRST | AFTER name ]
static void parse_change_column(Parser *parser, Statement *statement) {
    statement->alteration = ALTER_CHANGE_COLUMN;
    parser_accept(parser, "column");
    statement->name = parse_mentioned_name(parser);
    LIST_PUSH(parser->arena, statement->columns, parse_column(parser, &statement->constraints));
    statement->is_first = parser_accept(parser, "first");
    if (!statement->is_first && parser_accept(parser, "after"))
        statement->after_column = parse_mentioned_name(parser);
}

// ( ADD COLUMNS columns | REPLACE COLUMNS columns | CHANGE ... ) [ CASCADE | RESTRICT ]
static bool parse_column_alteration(Parser *parser, Statement *statement) {
    bool adds = parser_accept(parser, "add columns");
    if (adds || parser_accept(parser, "replace columns")) {
        statement->alteration = adds ? ALTER_ADD_COLUMNS : ALTER_REPLACE_COLUMNS;
        statement->columns = parse_columns(parser, &statement->constraints);
    } else if (parser_accept(parser, "change")) {
        parse_change_column(parser, statement);
    } else {
        return false;
    }
    statement->cascades = !parser_accept(parser, "restrict") && parser_accept(parser, "cascade");
    return true;
}

static void parse_set(Parser *parser, Statement *statement) {
    StorageSyntax *storage = &statement->storage;
    statement->alteration = ALTER_SET_STORAGE;
    if (parser_accept(parser, "tblproperties")) {
        statement->alteration = ALTER_SET_PROPERTIES;
        statement->properties = parse_properties(parser);
    } else if (parser_accept(parser, "serde")) {
        storage->serde = parse_mentioned_string(parser);
        if (parser_accept(parser, "with serdeproperties"))
            storage->serde_properties = parse_properties(parser);
    } else if (parser_accept(parser, "serdeproperties")) {
        storage->serde_properties = parse_properties(parser);
    } else if (parser_accept(parser, "fileformat")) {
        parse_file_format(parser, storage);
        if (storage->input_format && !storage->serde.text)
            parser_expected(parser, "SERDE and its class");
    } else if (parser_accept(parser, "location")) {
        statement->alteration = ALTER_SET_LOCATION;
        statement->location = parse_mentioned_string(parser);
    } else if (parser_accept(parser, "owner")) {
        parse_owner(parser, statement);
    } else {
        parser_expected(parser,
                        "TBLPROPERTIES, SERDE, SERDEPROPERTIES, FILEFORMAT, LOCATION or OWNER");
    }
}

// After UNSET: ( TBLPROPERTIES | SERDEPROPERTIES ) [ IF EXISTS ] properties
static void parse_unset(Parser *parser, Statement *statement) {
    bool is_serde = parser_accept(parser, "serdeproperties");
    if (!is_serde)
        parser_expect(parser, "tblproperties");
    statement->alteration = is_serde ? ALTER_UNSET_SERDE_PROPERTIES : ALTER_UNSET_PROPERTIES;
    statement->if_exists = parser_accept(parser, "if exists");
    statement->properties = parse_properties(parser);
}

// After PARTITION COLUMN "(": column ")"
static void parse_partition_column(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_ALTER_TABLE;
    statement->alteration = ALTER_PARTITION_COLUMN;
    statement->name.position = parser->token->position;
    LIST_PUSH(parser->arena, statement->columns, parse_column(parser, &statement->constraints));
    statement->name.text = statement->columns.items[0].name;
    parser_expect(parser, ")");
}

// What may follow a table or one of its partitions.
static void parse_alteration(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_ALTER_TABLE;
    if (parse_column_alteration(parser, statement))
        return;
    if (parser_accept(parser, "rename to")) {
        parse_rename(parser, statement);
    } else if (parser_accept(parser, "update statistics") || parser_accept(parser, "skewed by") ||
               parser_accept(parser, "set skewed location")) {
        statement->alteration = ALTER_NOTHING;
        parser->token = parser->end;
    } else if (parser_accept(parser, "update columns")) {
        statement->alteration = ALTER_UPDATE_COLUMNS;
        statement->cascades =
            !parser_accept(parser, "restrict") && parser_accept(parser, "cascade");
    } else if (parser_accept(parser, "set")) {
        parse_set(parser, statement);
    } else if (parser_accept(parser, "unset")) {
        parse_unset(parser, statement);
    } else if (parser_accept(parser, "not clustered") || parser_at(parser, "clustered by")) {
        statement->alteration = ALTER_SET_BUCKETS;
        parse_buckets(parser, &statement->buckets);
    } else if (parser_accept(parser, "touch")) {
        statement->alteration = ALTER_NOTHING;
        statement->partition = parse_partition(parser, false);
    } else if (parser_accept(parser, "concatenate") || parser_accept(parser, "not skewed") ||
               parser_accept(parser, "not stored as directories")) {
        statement->alteration = ALTER_NOTHING;
    } else {
        parser_expected(parser, "RENAME TO, ADD, DROP, CHANGE, REPLACE COLUMNS, SET or UNSET");
    }
}

void parse_alter(Parser *parser, Statement *statement) {
    static const char *const lacking[] = {"drop column", "archive", "unarchive", "compact",
                                          "not sorted",  "into",    "execute",   "convert"};
    if (parser_accept_database(parser)) {
        parse_alter_database(parser, statement);
        return;
    }
    statement->is_view = parser_accept(parser, "view");
    if (!statement->is_view && !parser_accept(parser, "table"))
        parser_expected(parser, "TABLE, VIEW or DATABASE");
    statement->table = parse_table_name(parser);
    if (parser_accept(parser, "partition column (")) {
        parse_partition_column(parser, statement);
        return;
    }
    statement->partition = parse_partition(parser, false);
    parser_refuse(parser, "ALTER TABLE ... ", lacking, COUNT_OF(lacking));
    bool is_whole = !statement->partition.terms.count;
    if (statement->is_view && parser_at(parser, "as")) {
        statement->or_replace = statement->must_exist = true;
        parse_view_query(parser, statement);
    } else if (is_whole && parser_at(parser, "add constraint")) {
        statement->kind = STATEMENT_ALTER_TABLE;
        statement->alteration = ALTER_ADD_CONSTRAINT;
        parser_take(parser);
        parse_constraint(parser, NULL, &statement->constraints);
    } else if (is_whole && parser_accept(parser, "drop constraint")) {
        statement->kind = STATEMENT_ALTER_TABLE;
        statement->alteration = ALTER_DROP_CONSTRAINT;
        statement->name = parse_mentioned_name(parser);
    } else if (is_whole && !parser_at(parser, "add columns") && parser_accept(parser, "add")) {
        parse_add_partitions(parser, statement);
    } else if (is_whole && parser_accept(parser, "drop")) {
        parse_drop_partitions(parser, statement);
    } else if (is_whole && parser_at(parser, "exchange partition (")) {
        parse_exchange(parser, statement);
    } else if (is_whole && parser_accept(parser, "recover partitions")) {
        statement->kind = STATEMENT_REPAIR;
        statement->repairs = statement->adds_partitions = true;
    } else {
        parse_alteration(parser, statement);
    }
    // A view's partitions only label it, so these change none of its properties.
    if (statement->is_view && (statement->kind == STATEMENT_ADD_PARTITIONS ||
                               statement->kind == STATEMENT_DROP_PARTITIONS))
        statement->kind = STATEMENT_ALTER_TABLE;
}
