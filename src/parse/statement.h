// The syntax of whole statements. Queries are in syntax.h.
#pragma once

#include "parse/constraint.h"
#include "storage/table.h"

typedef enum StatementKind {
    STATEMENT_NOTHING, // only comments, or one that changes nothing here, such as RELOAD
    STATEMENT_QUERY,
    STATEMENT_INSERT,
    STATEMENT_CHANGE, // UPDATE, DELETE and MERGE
    STATEMENT_LOAD,
    STATEMENT_EXPLAIN,
    STATEMENT_ANALYZE,
    STATEMENT_USE,
    STATEMENT_CREATE_DATABASE,
    STATEMENT_ALTER_DATABASE,
    STATEMENT_DROP_DATABASE,
    STATEMENT_CREATE_TABLE,
    STATEMENT_CREATE_VIEW,
    STATEMENT_CREATE_MACRO,
    STATEMENT_DROP_MACRO,
    STATEMENT_CREATE_FUNCTION,
    STATEMENT_DROP_FUNCTION,
    STATEMENT_DROP_TABLE,
    STATEMENT_TRUNCATE,
    STATEMENT_ALTER_TABLE,
    STATEMENT_RENAME_TABLE,
    STATEMENT_ADD_PARTITIONS,
    STATEMENT_DROP_PARTITIONS,
    STATEMENT_RENAME_PARTITION,
    STATEMENT_EXCHANGE_PARTITIONS,
    STATEMENT_REPAIR,
    STATEMENT_SHOW_DATABASES, // from here on they only look
    STATEMENT_SHOW_TABLES,
    STATEMENT_SHOW_COLUMNS,
    STATEMENT_SHOW_PARTITIONS,
    STATEMENT_SHOW_PROPERTIES,
    STATEMENT_SHOW_FUNCTIONS,
    STATEMENT_SHOW_CREATE_TABLE,
    STATEMENT_SHOW_CREATE_DATABASE,
    STATEMENT_DESCRIBE_TABLE,
    STATEMENT_DESCRIBE_DATABASE,
    STATEMENT_DESCRIBE_FUNCTION,
    STATEMENT_KIND_COUNT,
} StatementKind;

// A name or a string, and where it stands. `text` is NULL if the statement has none.
typedef struct Mention {
    const char *text;
    size_t position;
} Mention;

// One of the columns in PARTITION (...).
typedef struct PartitionTerm {
    Mention column;
    const char *comparison; // "=" and so on; NULL for a column with no value
    const char *value;      // NULL for CURRENT_DATE
} PartitionTerm;

typedef struct PartitionSyntax {
    size_t position;
    LIST(PartitionTerm) terms; // none without a PARTITION clause
    Mention location;          // in ADD PARTITION
} PartitionSyntax;

// ROW FORMAT, STORED AS and STORED BY.
typedef struct StorageSyntax {
    Mention serde;
    Properties serde_properties;
    Mention format; // the name in STORED AS
    const char *input_format;
    const char *output_format;
    Mention handler;
} StorageSyntax;

typedef struct InsertSyntax {
    size_t position;
    bool overwrites;
    TableName table;
    PartitionSyntax partition;
    bool if_not_exists;
    TextList columns;
    Mention directory; // instead of a table
    bool is_local;
    StorageSyntax storage;
    const QuerySyntax *query;
} InsertSyntax;

typedef struct Assignment {
    Mention column;
    const ExpressionSyntax *value;
} Assignment;

// What becomes of the rows that match: they are deleted, or get the assignments.
typedef struct MatchSyntax {
    bool deletes;
    const ExpressionSyntax *condition; // may be NULL
} MatchSyntax;

// UPDATE and DELETE are a MERGE with no source, in which every row matches.
typedef struct ChangeSyntax {
    const SourceSyntax *target; // always has an alias
    const SourceSyntax *source;
    const ExpressionSyntax *on;
    LIST(MatchSyntax) matches; // the first that fits a row decides
    LIST(Assignment) assignments;
    const ExpressionSyntax *insert_condition;
    TextList insert_columns;
    ExpressionSyntaxList insert_values; // none without WHEN NOT MATCHED
} ChangeSyntax;

typedef enum Alteration {
    ALTER_SET_PROPERTIES,
    ALTER_UNSET_PROPERTIES,
    ALTER_ADD_CONSTRAINT,
    ALTER_DROP_CONSTRAINT,
    ALTER_SET_OWNER,
    ALTER_ADD_COLUMNS,
    ALTER_REPLACE_COLUMNS,
    ALTER_CHANGE_COLUMN,
    ALTER_UPDATE_COLUMNS, // to those that the SerDe derives
    ALTER_PARTITION_COLUMN,
    ALTER_SET_STORAGE,
    ALTER_UNSET_SERDE_PROPERTIES,
    ALTER_SET_LOCATION,
    ALTER_SET_BUCKETS,
    ALTER_NOTHING, // such as TOUCH and CONCATENATE, which change no row
} Alteration;

// Each kind fills the fields that its grammar has. The rest are zero.
typedef struct Statement {
    StatementKind kind;
    size_t position;
    const struct Statement *explained;
    const QuerySyntax *query;
    const ExpressionSyntax *body; // of a macro
    Bytes query_text;             // of a view, or a macro's body
    LIST(InsertSyntax) inserts;
    ChangeSyntax change;

    // What it is about.
    Mention database;
    TableName table;
    bool is_view; // it says VIEW where it could say TABLE
    PartitionSyntax partition;
    LIST(PartitionSyntax) partitions; // to add or drop, or the new name of one
    TableName other_table;            // after LIKE or RENAME TO
    Mention name;                     // of a column, function, property or owner; or a pattern
    Mention table_type;               // in SHOW TABLES
    TextList field_path;              // in DESCRIBE t column.field

    // What it defines.
    FieldList columns;           // a view's have no types
    FieldList partition_columns; // those of CREATE TABLE AS SELECT have no types
    ConstraintList constraints;
    const char *comment;
    Mention class_name;
    Properties properties; // for a function, its resources: "jar" and so on, by their paths
    StorageSyntax storage;
    Storage buckets; // only the bucket fields
    Mention location;
    Alteration alteration;
    Mention after_column;

    // Its other words.
    bool if_exists;
    bool if_not_exists;
    bool or_replace;
    bool must_exist; // ALTER VIEW ... AS
    bool runs;       // EXPLAIN ANALYZE
    bool is_external;
    bool is_temporary;
    bool is_local;
    bool is_first;
    bool is_sorted;
    bool is_extended;
    bool is_formatted;
    bool overwrites;
    bool cascades;
    bool purges;
    bool repairs;
    bool adds_partitions;
    bool drops_partitions;
} Statement;

// The statement lives in the arena, and points into the text.
const Statement *parse_statement(Arena *arena, Bytes text, Error *error);
