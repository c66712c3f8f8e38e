// What the analyzer's files share. A function that gives an expression gives NULL after an error,
// and takes NULL to mean that there has been one, so calls can be nested without checks between.
#pragma once

#include "algebra/plan.h"
#include "analyze/analyze.h"

// The WITH clauses in force, innermost first. A query sees all the others of its clause, even later
// ones, but in its own text its name means whatever it meant before.
typedef struct CommonTables {
    CommonTableList tables;
    bool *are_open; // for each, whether it is being read
    const struct CommonTables *outer;
} CommonTables;

typedef struct Analyzer {
    const Context *context;
    const TableSource *tables;
    Query *query;
    Arena *arena;
    Error *error;
    const char *database; // for a table name without one
    const CommonTables *common_tables;
    ColumnSet *string_partition_columns;
    ColumnSet *outer_aggregates; // that a subquery has added to an enclosing query
    size_t depth;
    size_t steps;
} Analyzer;

typedef struct NamedColumn {
    const char *table; // its alias, or NULL
    const char *name;
    ColumnId column;
    bool is_virtual;   // * leaves it out
    bool is_partition; // * leaves it out of a call's arguments
    bool needs_table;  // a side's own copy of a USING column
    bool came_from_star;
} NamedColumn;

typedef LIST(NamedColumn) NamedColumnList;

// A plan, and the names by which the clause above it knows its columns.
typedef struct Relation {
    Plan *plan;
    NamedColumnList columns;
} Relation;

// An entry of a select list, over the columns of the FROM clause.
typedef struct Item {
    NamedColumn named;
    const Expression *value;
} Item;

typedef LIST(Item) ItemList;

// A key to sort by that is not yet a column.
typedef struct OrderTerm {
    const Expression *value;
    SortKey key;
} OrderTerm;

typedef LIST(OrderTerm) OrderTermList;

// A call of an aggregate or window function that is not yet in the plan.
typedef struct PendingCall {
    ColumnId column;
    GroupCall call;
    ExpressionList partition;
    OrderTermList order;
    bool is_inner; // it is in the arguments of a window function
} PendingCall;

typedef LIST(PendingCall) PendingCallList;

// One SELECT, whose plan grows a clause at a time.
typedef struct Block {
    Plan *plan;
    ColumnId first_column;         // those before it belong to enclosing queries
    ExpressionMap computed;        // what the plan already has as a column
    const char *lost_column_cause; // why a column of the FROM clause is no longer there
    const SelectSyntax *syntax;
    ItemList items;
    ExpressionList group_keys;
    const Expression *grouping_mask; // with grouping sets
    PendingCallList aggregates;
    PendingCallList inner_windows; // in the arguments of the others
    PendingCallList windows;
} Block;

typedef enum AliasRule {
    ALIASES_HIDDEN,
    ALIASES_LAST,
    ALIASES_UNLESS_GROUPED, // first, except against a column that is a group key
    ALIASES_FIRST,
} AliasRule;

// What an expression may refer to and contain.
typedef struct Scope {
    const NamedColumnList *columns;
    const struct Scope *outer;
    Block *block;
    const char *clause; // for messages: "WHERE"
    AliasRule aliases;
    bool allows_aggregates;
    bool allows_windows;
    const WindowSyntax *window; // of the call whose arguments these are
} Scope;

// analyzer.c

// Always NULL.
PRINTF_LIKE(3, 4) void *analyzer_fail(Analyzer *analyzer, size_t position, const char *format, ...);
// Bounds the depth and the work, which views and WITH queries can multiply.
MUST_CHECK bool analyzer_enter(Analyzer *analyzer, size_t position);
void analyzer_leave(Analyzer *analyzer);
// A setting that the session has already checked.
bool analyzer_flag(const Analyzer *analyzer, const char *key, bool fallback);
const Expression *analyzer_call(Analyzer *analyzer, size_t position, const char *name,
                                ExpressionList arguments);
const Expression *analyzer_call_two(Analyzer *analyzer, size_t position, const char *name,
                                    const Expression *left, const Expression *right);
const Expression *analyzer_cast(Analyzer *analyzer, size_t position, const Expression *value,
                                const Type *type);

// Expressions.

const Expression *analyze_expression(Analyzer *analyzer, const Scope *scope,
                                     const ExpressionSyntax *syntax);
// One that may name no column.
const Expression *analyze_lone(Analyzer *analyzer, const ExpressionSyntax *syntax);
const Expression *expand_macro(Analyzer *analyzer, size_t position, const Function *function,
                               ExpressionList arguments);
// A `*` among them stands for its columns, but for partition columns.
MUST_CHECK bool analyze_expressions(Analyzer *analyzer, const Scope *scope,
                                    ExpressionSyntaxList syntax, ExpressionList *expressions);
// Converts to BOOLEAN, as WHERE does.
const Expression *analyze_condition(Analyzer *analyzer, const Scope *scope,
                                    const ExpressionSyntax *syntax);
const Expression *analyze_literal(Analyzer *analyzer, const ExpressionSyntax *syntax);
// SYNTAX_NAME and SYNTAX_FIELD.
const Expression *analyze_name(Analyzer *analyzer, const Scope *scope,
                               const ExpressionSyntax *syntax);
MUST_CHECK bool analyze_star(Analyzer *analyzer, const Scope *scope, const ExpressionSyntax *syntax,
                             ItemList *items);
// With hive.support.quoted.identifiers=none, a name in back quotes is a regular expression.
bool is_column_pattern(const Analyzer *analyzer, const Scope *scope,
                       const ExpressionSyntax *syntax);
MUST_CHECK bool analyze_column_pattern(Analyzer *analyzer, const Scope *scope,
                                       const ExpressionSyntax *syntax, ItemList *items);
// The one column with this name that needs no table name.
const NamedColumn *find_column(Analyzer *analyzer, const NamedColumnList *columns, const char *name,
                               size_t position);
const Expression *analyze_subquery(Analyzer *analyzer, const Scope *scope,
                                   const ExpressionSyntax *syntax);
const Expression *analyze_call(Analyzer *analyzer, const Scope *scope,
                               const ExpressionSyntax *syntax);
const Expression *analyze_table_call(Analyzer *analyzer, const Scope *scope,
                                     const ExpressionSyntax *syntax);
bool is_table_call(const Analyzer *analyzer, const ExpressionSyntax *syntax);
// An aggregate or a window function, which becomes a column that the block is to compute.
const Expression *analyze_group_call(Analyzer *analyzer, const Scope *scope,
                                     const ExpressionSyntax *syntax, const Function *function);
const Expression *analyze_grouping(Analyzer *analyzer, size_t position, const Scope *scope,
                                   ExpressionList keys);
OrderTerm order_term(const Analyzer *analyzer, const OrderSyntax *syntax, const Expression *value);

const Expression *take_field(Analyzer *analyzer, const Expression *value, size_t field);

// derived_aggregate.c

// Whether the call is of an aggregate that is written in terms of others.
bool is_derived_aggregate(const ExpressionSyntax *syntax, const Function *function);
const Expression *analyze_derived_aggregate(Analyzer *analyzer, const Scope *scope,
                                            const ExpressionSyntax *syntax,
                                            const Function *function);

// rewrite.c

typedef const Expression *Rewriter(Analyzer *analyzer, size_t position, ExpressionList arguments);

// What writes a call in terms of other expressions, or NULL if it is bound as it is.
Rewriter *find_rewriter(const Function *function, size_t argument_count);

// conditional.c

const Expression *make_logic(Analyzer *analyzer, size_t position, ExpressionKind kind,
                             ExpressionList terms);
// With an even number of operands, the first is the subject.
const Expression *make_case(Analyzer *analyzer, size_t position, ExpressionList operands);
const Expression *make_coalesce(Analyzer *analyzer, size_t position, ExpressionList operands);

// block.c

Block block_start(const Analyzer *analyzer);
// Makes each value a column of the block's plan, and adds the columns to the list.
MUST_CHECK bool block_compute(Analyzer *analyzer, Block *block, ExpressionList values,
                              IndexList *columns);
MUST_CHECK bool block_compute_order(Analyzer *analyzer, Block *block, OrderTermList terms,
                                    SortKeyList *order);
MUST_CHECK bool block_filter(Analyzer *analyzer, Block *block, const Expression *condition);
// Adds the rows and columns of a table function. `names` may be empty.
MUST_CHECK bool block_generate(Analyzer *analyzer, Block *block, size_t position,
                               const Expression *call, TextList names, bool is_outer,
                               NamedColumnList *columns);
MUST_CHECK bool block_aggregate(Analyzer *analyzer, Block *block, IndexList grouping_sets);
MUST_CHECK bool block_windows(Analyzer *analyzer, Block *block);

// Queries.

// ORDER BY, DISTRIBUTE BY and SORT BY, over the scope's columns and its block's items.
typedef struct Ordering {
    ExpressionList distribution;
    OrderTermList terms;
} Ordering;

MUST_CHECK bool analyze_ordering(Analyzer *analyzer, Scope scope, const QuerySyntax *syntax,
                                 Ordering *ordering);
// Also adds the LIMIT.
MUST_CHECK bool block_order(Analyzer *analyzer, Block *block, const QuerySyntax *syntax,
                            const Ordering *ordering);
// The same for a query whose keys can name only its result's columns.
MUST_CHECK bool order_result(Analyzer *analyzer, const Scope *outer, const QuerySyntax *syntax,
                             Relation *relation);

MUST_CHECK bool analyze_source(Analyzer *analyzer, const Scope *outer, const SourceSyntax *syntax,
                               Relation *relation);
MUST_CHECK bool analyze_unique_join(Analyzer *analyzer, const Scope *outer,
                                    const SourceSyntax *syntax, Relation *relation);
MUST_CHECK bool analyze_table(Analyzer *analyzer, const TableName *name, Relation *relation);
// Sends the relation's columns through the script.
MUST_CHECK bool analyze_script(Analyzer *analyzer, const ScriptSyntax *syntax, Relation *relation);
MUST_CHECK bool analyze_sample(Analyzer *analyzer, const SampleSyntax *sample, Relation *relation);
// From 0, by the hash that the table, which may be NULL, is bucketed with.
const Expression *make_bucket_number(Analyzer *analyzer, size_t position, const Table *table,
                                     ExpressionList keys, size_t bucket_count);
MUST_CHECK bool analyze_insert(Analyzer *analyzer, const QuerySyntax *syntax, const Target *target,
                               Relation *relation);
MUST_CHECK bool analyze_select(Analyzer *analyzer, const Scope *outer, const QuerySyntax *syntax,
                               Relation *relation);
// `types` has an entry for each column that must be of a certain type, or is empty.
MUST_CHECK bool analyze_values(Analyzer *analyzer, const QuerySyntax *syntax, FieldList types,
                               Relation *relation);
MUST_CHECK bool analyze_set_operation(Analyzer *analyzer, const Scope *outer,
                                      const QuerySyntax *syntax, Relation *relation);
MUST_CHECK bool analyze_relation(Analyzer *analyzer, const Scope *outer, const QuerySyntax *syntax,
                                 Relation *relation);
// Its name in a header line.
const char *column_heading(const Analyzer *analyzer, const NamedColumn *column);
// Gives the columns the names in a list such as `t (a, b)`, which may be empty.
MUST_CHECK bool rename_columns(Analyzer *analyzer, size_t position, TextList names,
                               NamedColumnList *columns);
