// Makes calls and casts, and works out at once whatever is constant.
#pragma once

#include "expression/expression.h"

// Binds with the arguments as they are. Only a cast reads `result_type`.
const Call *call_bind(const Context *context, Arena *arena, const Function *function,
                      ExpressionList arguments, const Type *result_type, Error *error);
// Casts the arguments to the types that the function asks for. It may be a function of any kind.
const Expression *expression_call(const Context *context, Arena *arena, const Function *function,
                                  ExpressionList arguments, Error *error);
const Expression *expression_call_named(const Context *context, Arena *arena, const char *name,
                                        ExpressionList arguments, Error *error);
const Expression *expression_cast(const Context *context, Arena *arena, const Expression *value,
                                  const Type *type, Error *error);

// The expression's value if it is constant, and otherwise the expression. One that fails is also
// left as it is, since the statement may never come to it.
const Expression *expression_fold(Arena *arena, const Expression *expression);
// The value, as one row, of an expression that has no columns or subqueries.
const Column *expression_value(Arena *arena, const Expression *expression, Error *error);
