// Constraints, which a table keeps as text and which are read again when it is written.
#pragma once

#include "parse/parser.h"

typedef enum ConstraintKind {
    CONSTRAINT_KEY, // PRIMARY KEY, FOREIGN KEY and UNIQUE, which are never enforced
    CONSTRAINT_NOT_NULL,
    CONSTRAINT_CHECK,
    CONSTRAINT_DEFAULT,
} ConstraintKind;

typedef struct Constraint {
    ConstraintKind kind;
    const char *name;   // NULL if it was given none
    const char *column; // that it follows; NULL for one of the table
    TextList key_columns;
    const ExpressionSyntax *expression; // what must not be false, or the default value
    bool is_enforced;
    const char *text; // for constraint_read
} Constraint;

typedef LIST(Constraint) ConstraintList;

// Adds the constraint that is next, if one is. `column` may be NULL.
bool parse_constraint(Parser *parser, const char *column, ConstraintList *constraints);
bool parser_at_table_constraint(const Parser *parser);

MUST_CHECK bool constraint_read(Arena *arena, const char *text, Constraint *constraint,
                                Error *error);
// The text, with another name for a column.
const char *constraint_rename_column(Arena *arena, const char *text, const char *from,
                                     const char *to);
