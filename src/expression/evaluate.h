// Works out an expression over batches.
#pragma once

#include "expression/expression.h"
#include "expression/rows.h"

// An expression with what it keeps between batches. One thread uses it at a time.
typedef struct Evaluator Evaluator;

// A column is read from the slot that is its place in `slots`. The expression has no subquery.
Evaluator *evaluator_create(Arena *arena, const Expression *expression, const ColumnSet *slots);
// The result lasts as long as the rows' arena, or until the evaluator next runs.
const Column *evaluate(Evaluator *evaluator, Rows *rows, Error *error);

// Runs the closing kernel of the call that the evaluator is for.
const Column *evaluate_closing(Evaluator *evaluator, Arena *arena, Error *error);

typedef LIST(Evaluator *) EvaluatorList;

EvaluatorList evaluators_create(Arena *arena, ExpressionList expressions, const ColumnSet *slots);
// A column for each evaluator.
MUST_CHECK bool evaluate_all(EvaluatorList evaluators, Rows *rows, Batch *results, Error *error);
