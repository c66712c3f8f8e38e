// The built-in functions, and Hive's rules for casts.
#pragma once

#include "functions/function.h"

// An aggregate whose name is another's with this after it takes that one's place over a window.
#define OVER_WINDOW_SUFFIX " OVER"

void functions_register(Arena *arena, Registry *registry);

// CAST. It is bound with `result_type` already set, and fails if Hive has no such cast.
// It also converts nested values part by part, as an INSERT and a UNION need.
extern const Function cast_function;

// Whether Hive converts `from` to `to` without being asked, as for a function's argument.
bool type_converts_implicitly(const Type *from, const Type *to);

// The type that both are converted to, or NULL if Hive has none.
const Type *type_common(Arena *arena, const Type *left, const Type *right); // CASE, coalesce, array
const Type *type_common_for_union(Arena *arena, const Type *left, const Type *right);
const Type *type_common_for_comparison(Arena *arena, const Type *left, const Type *right);
