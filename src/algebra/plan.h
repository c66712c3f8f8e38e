// A query as a tree of relational operators. It is data: it holds no thread, file or engine.
#pragma once

#include "expression/expression.h"
#include "parse/syntax.h"
#include "storage/handler.h"
#include "types/compare.h"

typedef enum PlanKind {
    PLAN_VALUES,
    PLAN_SCAN,
    PLAN_FILTER,    // keeps the rows for which all the expressions hold
    PLAN_PROJECT,   // adds a column for each expression
    PLAN_GENERATE,  // repeats each row for the structs that its expression gives, and adds their
                    // fields
    PLAN_JOIN,      // on all the expressions
    PLAN_AGGREGATE, // gives its keys, a column for each call and, with grouping sets, the set's
                    // mask
    PLAN_WINDOW,    // adds a column for each call
    PLAN_SORT,
    PLAN_LIMIT,
    PLAN_EXCHANGE, // brings rows with equal keys together, or all rows if it has no keys
    PLAN_UNION,    // of all the rows
    PLAN_INTERSECT,
    PLAN_EXCEPT,
    PLAN_SCRIPT,  // sends its keys to a program, and gives what that prints
    PLAN_RECEIVE, // the rows that another stage made. It is given a scan just before it runs.
    PLAN_KIND_COUNT,
} PlanKind;

typedef struct SortKey {
    ColumnId column;
    bool is_descending;
    bool nulls_first;
} SortKey;

typedef LIST(SortKey) SortKeyList;

static inline int compare_by_key(SortKey key, const Column *left, size_t left_row,
                                 const Column *right, size_t right_row) {
    int nulls = column_is_null(left, left_row) - column_is_null(right, right_row);
    if (nulls)
        return key.nulls_first ? -nulls : nulls;
    int order = compare_rows(left, left_row, right, right_row);
    return key.is_descending ? -order : order;
}

// A call of an aggregate or window function, whose arguments are columns and constants.
typedef struct GroupCall {
    const Expression *expression;
    const Expression *unsplit; // for one that merges a partial aggregate: the two in one step
    bool is_distinct;
    bool ignores_nulls;
    // For PLAN_WINDOW.
    ColumnSet partition;
    SortKeyList order;
    Frame frame;
} GroupCall;

typedef LIST(GroupCall) GroupCallList;
typedef LIST(Plan *) PlanList;
typedef LIST(Batch) BatchList;

// The rows on one side of a script.
typedef struct Pipe {
    const char *serde;
    Properties options;
    FieldList columns;
} Pipe;

typedef struct Script {
    const char *command;
    Pipe input;
    Pipe output;
} Script;

enum {
    MAX_GROUPING_KEYS = 63
};

struct Plan {
    PlanKind kind;
    PlanList inputs;
    IndexList defines; // the columns that it makes
    ColumnSet outputs; // those that it gives: all it has or, once planned, those that are wanted
    ExpressionList expressions;
    IndexList keys; // to group or exchange by, or to send to a script
    Script *script;
    SortKeyList order;
    GroupCallList calls;
    // For each set, a bit for each key that is not in it. The last key is the lowest bit.
    IndexList grouping_sets;
    LIST(IndexList) input_columns; // of a set operation: each input's, in the order of `defines`
    BatchList batches;
    Scan *scan; // reads scan->columns into `defines`
    const Handler *handler;
    const SampleSyntax *sample; // by size, until the scan is planned
    size_t partition_count;     // the table's, before pruning
    size_t stage;               // the one that is received from
    JoinKind join;
    size_t limit; // also of a partial sort
    size_t offset;
    bool is_outer;         // a row that generates nothing is kept
    bool keeps_duplicates; // INTERSECT ALL and EXCEPT ALL
    // An aggregate or sort that only lessens the rows, a part at a time, for a whole one above it.
    bool is_partial;
    size_t height;
    size_t likeness; // unless it is 0, the nodes with this number give the same rows
};

typedef struct Output {
    const char *name;
    const char *heading;
    ColumnId column;
} Output;

typedef struct Query {
    Arena *arena;
    Moment moment;
    Plan *root;
    FieldList columns; // by ColumnId. The names are only for EXPLAIN, and may be NULL.
    LIST(Output) outputs;
} Query;

ColumnId query_add_column(Query *query, const char *name, const Type *type);
const Type *query_column_type(const Query *query, ColumnId column);
const Expression *query_column(const Query *query, ColumnId column);
// The columns of the result, in its order.
IndexList query_output_columns(const Query *query);

// Makes a node from `parts` and its inputs, which may be NULL, and works out its outputs.
Plan *plan_make(Arena *arena, Plan parts, Plan *first_input, Plan *second_input);
// Works out the outputs and height again, after a change of inputs.
void plan_refresh(Arena *arena, Plan *plan);
// The input itself when there are no conditions.
Plan *plan_filter(Arena *arena, Plan *input, ExpressionList conditions);

// The inner join on every condition that the two are enough for. `rest` gets the others, and the
// join gives the columns that those need too.
Plan *join_on_conditions(Arena *arena, Plan *left, Plan *right, ExpressionList conditions,
                         const ColumnSet *wanted, ExpressionList *rest);

static inline Plan *plan_input(const Plan *plan) {
    return plan->inputs.items[0];
}

// Whether the rows of a join's side (0 or 1) matter only when they have a partner.
static inline bool join_side_needs_match(JoinKind kind, size_t side) {
    return side ? kind != JOIN_RIGHT && kind != JOIN_FULL
                : kind == JOIN_INNER || kind == JOIN_RIGHT || kind == JOIN_SEMI;
}

// The columns that the node itself reads, from its inputs or from an enclosing query.
ColumnSet plan_reads(Arena *arena, const Plan *plan);
// The columns of enclosing queries that the tree reads.
ColumnSet plan_outer_columns(Arena *arena, const Plan *plan);
// Whether its expressions can be worked out from its input alone, without the engine.
bool plan_is_self_contained(Arena *arena, const Plan *plan);
// Calls `visit` for each subquery in the node's own expressions, until one call is false.
bool plan_visit_subqueries(const Plan *plan, bool (*visit)(void *owner, Subquery *subquery),
                           void *owner);

// The order that the node's rows are in, if any.
SortKeyList plan_order(const Plan *plan);
// Whether rows with equal values of some keys are known to be together, and if so which keys.
bool plan_distribution(const Plan *plan, IndexList *keys);
// The order that the node needs its input in, because its result depends on it.
SortKeyList plan_needed_order(const Plan *plan);
// Whether one instance of users' code has to see all the node's rows, in their order.
bool plan_takes_rows_in_turn(const Plan *plan);
// Whether the node is a table function that may give more rows after its last.
bool plan_has_closing_rows(const Plan *plan);
