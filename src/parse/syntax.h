// The syntax tree of queries. Every node keeps its position, so every error has a caret.
// Names are in lower case.
#pragma once

#include "base/properties.h"
#include "types/type.h"

typedef struct ExpressionSyntax ExpressionSyntax;
typedef struct QuerySyntax QuerySyntax;
typedef struct SourceSyntax SourceSyntax;
typedef LIST(const ExpressionSyntax *) ExpressionSyntaxList;

typedef struct TableName {
    const char *database; // NULL for the current one
    const char *name;
    size_t position;
} TableName;

typedef struct OrderSyntax {
    const ExpressionSyntax *key;
    bool is_descending;
    enum {
        NULLS_DEFAULT,
        NULLS_FIRST,
        NULLS_LAST
    } nulls;
} OrderSyntax;

typedef LIST(OrderSyntax) OrderSyntaxList;

typedef enum FrameBoundKind {
    FRAME_UNBOUNDED_PRECEDING,
    FRAME_PRECEDING,
    FRAME_CURRENT_ROW,
    FRAME_FOLLOWING,
    FRAME_UNBOUNDED_FOLLOWING,
} FrameBoundKind;

typedef struct FrameBound {
    FrameBoundKind kind;
    uint64_t offset;
} FrameBound;

typedef struct Frame {
    enum {
        FRAME_DEFAULT,
        FRAME_ROWS,
        FRAME_RANGE
    } unit;
    FrameBound start;
    FrameBound end;
} Frame;

typedef struct WindowSyntax {
    size_t position;
    const char *name; // in a WINDOW clause
    const char *base; // the window that this one builds on
    ExpressionSyntaxList partition;
    OrderSyntaxList order;
    Frame frame;
} WindowSyntax;

typedef enum ExpressionSyntaxKind {
    SYNTAX_NULL,
    SYNTAX_BOOLEAN,       // text
    SYNTAX_NUMBER,        // text, with its sign and suffix
    SYNTAX_STRING,        // text
    SYNTAX_TYPED_LITERAL, // text and type: DATE '...'
    SYNTAX_NAME,          // text
    SYNTAX_FIELD,         // operands[0].text: a field, or a table's column
    SYNTAX_STAR,          // operands: what comes before the dot, if anything does
    SYNTAX_CALL,          // text(operands); an operator is a call too
    SYNTAX_CAST,          // operands[0] AS type
    SYNTAX_AND,
    SYNTAX_OR,
    SYNTAX_CASE, // operands: perhaps a subject, then condition, value, ..., else value
    SYNTAX_SUBQUERY,
    SYNTAX_EXISTS,
    SYNTAX_QUANTIFIED, // operands[0] text ANY (query); IN is = ANY
} ExpressionSyntaxKind;

struct ExpressionSyntax {
    ExpressionSyntaxKind kind;
    size_t position;
    size_t height; // of the tree below
    Bytes text;    // followed by a NUL
    ExpressionSyntaxList operands;
    const Type *type;
    const QuerySyntax *query;
    // For a call.
    bool is_distinct;
    bool ignores_nulls;
    OrderSyntaxList within_group;
    const ExpressionSyntax *filter;
    const WindowSyntax *window;
};

typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
} JoinKind;

typedef enum SourceSyntaxKind {
    SOURCE_TABLE,
    SOURCE_QUERY,
    SOURCE_JOIN,         // left, right, and expression or names
    SOURCE_LATERAL_VIEW, // left, and the call in expression
    SOURCE_UNIQUE_JOIN,  // members
} SourceSyntaxKind;

typedef struct SampleSyntax {
    enum {
        SAMPLE_BUCKET,
        SAMPLE_ROWS,
        SAMPLE_BYTES,
        SAMPLE_PERCENT
    } kind;
    size_t position;
    uint64_t amount; // the bucket, from 1, or so many rows or bytes
    double percent;
    uint64_t bucket_count;
    ExpressionSyntaxList keys; // to hash, in place of the table's bucket columns
} SampleSyntax;

typedef struct UniqueJoinMember {
    const SourceSyntax *source;
    ExpressionSyntaxList keys;
    bool is_preserved;
} UniqueJoinMember;

struct SourceSyntax {
    SourceSyntaxKind kind;
    size_t position;
    const char *alias;
    TextList names; // column aliases, or the columns in USING
    TableName table;
    const SampleSyntax *sample;
    const QuerySyntax *query;
    JoinKind join;
    bool is_outer; // LATERAL VIEW OUTER
    const SourceSyntax *left;
    const SourceSyntax *right;
    const ExpressionSyntax *expression;
    LIST(UniqueJoinMember) members;
};

typedef struct SelectItem {
    const ExpressionSyntax *expression;
    TextList aliases; // several only for a table function
} SelectItem;

// The ROW FORMAT on one side of a script.
typedef struct PipeSyntax {
    bool has_format;
    const char *serde; // NULL for DELIMITED
    Properties options;
} PipeSyntax;

typedef struct ScriptSyntax {
    size_t position;
    const char *command;
    PipeSyntax input;
    PipeSyntax output;
    FieldList columns; // none without AS
} ScriptSyntax;

typedef struct SelectSyntax {
    bool is_distinct;
    LIST(SelectItem) items;
    const ScriptSyntax *script; // that the items are sent to
    const SourceSyntax *from;
    const ExpressionSyntax *where;
    ExpressionSyntaxList group_by;
    enum {
        GROUPING_PLAIN,
        GROUPING_ROLLUP,
        GROUPING_CUBE,
        GROUPING_SETS
    } grouping;
    LIST(ExpressionSyntaxList) grouping_sets;
    const ExpressionSyntax *having;
    LIST(const WindowSyntax *) windows;
    const ExpressionSyntax *qualify;
} SelectSyntax;

typedef struct CommonTableSyntax {
    const char *name;
    size_t position;
    TextList column_names;
    const QuerySyntax *query;
} CommonTableSyntax;

typedef LIST(CommonTableSyntax) CommonTableList;

typedef enum QuerySyntaxKind {
    QUERY_SELECT,
    QUERY_VALUES,
    QUERY_NESTED, // one operand, in parentheses
    QUERY_UNION,
    QUERY_INTERSECT,
    QUERY_EXCEPT,
} QuerySyntaxKind;

struct QuerySyntax {
    QuerySyntaxKind kind;
    size_t position;
    CommonTableList with;
    SelectSyntax select;
    LIST(ExpressionSyntaxList) rows;
    TextList aliases; // of the values in the first row; NULL for one that has none
    LIST(const QuerySyntax *) operands;
    bool keeps_duplicates; // ALL
    OrderSyntaxList order_by;
    ExpressionSyntaxList distribute_by; // CLUSTER BY fills this and the next
    OrderSyntaxList sort_by;
    bool has_limit;
    uint64_t limit;
    uint64_t offset;
};
