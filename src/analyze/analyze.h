// Gives a query's syntax its meaning: resolves names, types every expression and makes each
// implicit cast explicit. Errors point into the statement.
#pragma once

#include "base/context.h"
#include "catalog/table_source.h"
#include "parse/syntax.h"
#include "types/column.h"

typedef struct Query Query;

// A column of the table that an INSERT writes, and where its values come from.
typedef struct TargetColumn {
    Field field;
    size_t source; // the index of a column of the query, or SIZE_MAX for `constant`
    const ExpressionSyntax *constant; // a default or a static partition value; NULL gives NULL
} TargetColumn;

typedef struct TargetCheck {
    const ExpressionSyntax *condition; // over the target's columns; no row may make it false
    const char *message;
} TargetCheck;

typedef struct Target {
    const char *name; // for messages: table "t"
    size_t position;  // in the statement, likewise
    LIST(TargetColumn) columns;
    LIST(TargetCheck) checks;
    const Table *bucketed; // if set, one more column gives each row's bucket in this table
} Target;

// The column's default if the value is the word DEFAULT, and otherwise the value.
const ExpressionSyntax *target_resolve_default(Arena *arena, const TargetColumn *column,
                                               const ExpressionSyntax *value);

// The `definition` of a FUNCTION_MACRO.
typedef struct Macro {
    FieldList parameters;
    Bytes body;
} Macro;

// With a target, the query gives the target's columns, cast to their types, and must have exactly
// as many columns as the target takes from it. The query lives in the arena.
Query *analyze_query(const Context *context, const TableSource *tables, const QuerySyntax *syntax,
                     const Target *target, Arena *arena, Error *error);

// The value, as one row of `type`, of an expression that names no column.
const Column *analyze_constant(const Context *context, const ExpressionSyntax *syntax,
                               const Type *type, Arena *arena, Error *error);

// The names and types of the query's result. A column with no name is _c0, _c1 and so on.
FieldList query_fields(const Query *query);
// The names in a header line: as query_fields, but "t.k" for a column that came from `*`.
TextList query_headings(const Query *query);
