// Typed expressions. Every cast is explicit and every function is bound. An expression is never
// changed once made, so trees share their parts.
#pragma once

#include "expression/column_set.h"
#include "functions/function.h"

typedef struct Expression Expression;
typedef struct Plan Plan;
typedef LIST(const Expression *) ExpressionList;

typedef enum ExpressionKind {
    EXPRESSION_CONSTANT,
    EXPRESSION_COLUMN,
    EXPRESSION_CALL,
    EXPRESSION_FIELD, // of a struct, or of each struct in an array
    // These four work out an operand only for the rows that need it.
    EXPRESSION_AND,
    EXPRESSION_OR,
    EXPRESSION_CASE, // condition, value, ..., else value
    EXPRESSION_COALESCE,
    // Only the engine can work these out.
    EXPRESSION_SUBQUERY,
    EXPRESSION_EXISTS,
    EXPRESSION_ANY, // the operands compare so with some row of the subquery
} ExpressionKind;

typedef struct Subquery {
    Plan *plan;
    IndexList columns;       // of its result
    ColumnSet outer_columns; // those of enclosing queries that it reads
    const char *comparison;  // for EXPRESSION_ANY
    size_t use_count;        // in the query, once the planner has counted
    bool is_planned;
} Subquery;

struct Expression {
    ExpressionKind kind;
    const Type *type;
    ExpressionList operands;
    const Column *constant; // one row
    ColumnId column;
    size_t position; // of a column's name in the statement
    size_t field;
    const Call *call;
    Subquery *subquery;

    // Worked out by expression_make.
    uint64_t hash;
    size_t size; // nodes in the tree, counting a shared part each time
    size_t height;
    CallState state; // the most that any of its calls has
    bool is_volatile;
    bool has_subquery;
    bool is_constant; // it reads no column, and always gives the same value
};

const Expression *expression_make(Arena *arena, Expression parts);
const Expression *expression_constant(Arena *arena, const Column *value);
const Expression *expression_null(Arena *arena, const Type *type);
// For any LAYOUT_INTEGER type.
const Expression *expression_integer(Arena *arena, const Type *type, Int128 value);
// The text must last as long as the arena.
const Expression *expression_string(Arena *arena, Bytes text);
const Expression *expression_column(Arena *arena, ColumnId column, const Type *type);
// AND or OR of any number of conditions.
const Expression *expression_chain(Arena *arena, ExpressionKind kind, ExpressionList conditions);
// A list of one or two; `second` may be NULL.
ExpressionList expression_pair(Arena *arena, const Expression *first, const Expression *second);

// Two calls of a volatile function are equal only if they are one call in the statement.
bool expression_equal(const Expression *left, const Expression *right);
bool expression_is_call(const Expression *expression, const char *name);
// =, <>, <, <=, > or >=.
bool expression_is_comparison(const Expression *expression);
// The two columns of `a = b`.
bool expression_is_column_equality(const Expression *condition, ColumnId *left, ColumnId *right);
bool expression_is_true(const Expression *expression);
void expression_add_columns(Arena *arena, const Expression *expression, ColumnSet *columns);
ColumnSet expression_columns(Arena *arena, const Expression *expression);
// Adds the conditions that must all hold for this one to hold.
void expression_add_conjuncts(Arena *arena, const Expression *condition, ExpressionList *conjuncts);

// Finds expressions by what they say. A zeroed map is empty.
typedef struct ExpressionMap {
    Map by_hash;
} ExpressionMap;

const Expression *expression_map_get(const ExpressionMap *map, const Expression *key);
void expression_map_put(Arena *arena, ExpressionMap *map, const Expression *key,
                        const Expression *value);
// Replaces each largest part that is in the map. It does not look inside subqueries.
const Expression *expression_replace(Arena *arena, const Expression *expression,
                                     const ExpressionMap *replacements);
